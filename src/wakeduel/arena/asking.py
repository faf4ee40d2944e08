"""Asking for a duel: the policy, kept level with what every process has stored."""

import secrets
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection, bindparam, or_, select

from wakeduel.arena.records import Duel
from wakeduel.arena.storage import queries
from wakeduel.arena.storage.arena_row import Head, Roster
from wakeduel.arena.storage.ledger import DuelRow, Ledger
from wakeduel.arena.storage.schema import duels
from wakeduel.arena.values import new_id, now
from wakeduel.core.counts import Counts, check_item_count
from wakeduel.core.errors import ConflictError, WakeduelError, quoted
from wakeduel.core.names import check_available

# A duel counts as pending only while it is recent: an older one has probably been abandoned.
_PENDING_DUELS = 256
_PENDING_MICROSECONDS = 3600 * 10**6
# A pair is crowded when its pending duels are more than this share of its votes.
_CROWDED = 0.4
_SPREADING_TRIES = 4

# A skip teaches nothing, so a deterministic policy would offer that pair again and again.
_PENDING = (
    select(duels.c.left_item, duels.c.right_item)
    .where(
        duels.c.arena == bindparam("arena"),
        duels.c.number > bindparam("after"),
        duels.c.asked_at > bindparam("since"),
        or_(duels.c.outcome.is_(None), duels.c.outcome == "skip"),
    )
    .order_by(duels.c.number)
)


class Chooser:
    """A policy that has seen the arena's counts as of one committed version."""

    def __init__(self, connection: Connection, head: Head, roster: Roster) -> None:
        self.spec = head.policy
        self._pending: deque[tuple[str, str]] = deque(maxlen=_PENDING_DUELS)
        self._level_with: Head | None = None
        self._load(connection, head, roster)

    def _load(self, connection: Connection, head: Head, roster: Roster) -> None:
        from wakeduel.policies.chooser import LivePolicy

        self._version = head.version
        self._loaded = counts = queries.read_counts(connection, head.id, roster.names)
        self._keys = counts.first * len(counts.items) + counts.second
        self._changed: dict[tuple[int, int], Sequence[int]] = {}
        self._votes = counts.votes
        self._policy: LivePolicy = LivePolicy(head.policy, counts)

    def warm_up(self) -> None:
        """Compile and fit now, rather than while other writers wait for the arena's lock."""
        from wakeduel.core.streams import new_stream
        from wakeduel.policies.chooser import LivePolicy

        rehearsal = LivePolicy(self.spec, Counts.from_pairs("ab", [0], [1], [1], [0], [0]))
        for policy, names in ((rehearsal, ("a", "b")), (self._policy, self._loaded.items[:2])):
            if len(names) == 2:
                policy.choose(names, round_number=1, stream=new_stream(0), distinct=True)
        rehearsal.add("a", "b", wins=1)

    def choose(self, ledger: Ledger, names: Sequence[str], seed: int | None) -> tuple[str, str]:
        from wakeduel.core.streams import new_stream

        if self._level_with is not ledger.before:
            self._catch_up(ledger)
        # No two duels of an arena share a number, whichever process asks and whenever it started.
        stream = new_stream(secrets.randbits(63) if seed is None else seed, ledger.head.last_duel)
        crowding: dict[tuple[str, str], float] = {}
        for _ in range(min(_SPREADING_TRIES, len(names) - 1)):
            left, right = pair = self._policy.choose(
                names,
                round_number=self._votes + len(self._pending) + 1,
                stream=stream,
                distinct=True,
                pending=self._pending,
            )
            waiting = self._pending.count(pair) + self._pending.count((right, left))
            wins, losses, ties = self._record(ledger.roster, left, right) if waiting else (0, 0, 0)
            crowding[pair] = waiting / (wins + losses + ties + 1)
            if crowding[pair] <= _CROWDED:
                break
            # The awaited votes may well change the policy's mind: see what it wants next.
            weaker = left if wins < losses else right
            names = [name for name in names if name != weaker]
        pair = min(crowding, key=crowding.__getitem__)
        self._pending.append(pair)
        return pair

    def _catch_up(self, ledger: Ledger) -> None:
        connection, head, names = ledger.connection, ledger.before, ledger.roster.names
        if head.version > self._version:
            changed = queries.changed_pairs(connection, head.id, self._version)
            for first, second, *counts in sorted(map(tuple, changed)):
                seen = self._seen(first, second)
                change = [new - old for new, old in zip(counts, seen, strict=True)]
                if min(change) < 0:  # no policy can unlearn a retracted vote
                    self._load(connection, head, ledger.roster)
                    break
                self._policy.add(names[first], names[second], *change)
                self._changed[first, second] = counts
                self._votes += sum(change)
            self._version = head.version
        recent = {"after": head.last_duel - _PENDING_DUELS, "since": now() - _PENDING_MICROSECONDS}
        rows = connection.execute(_PENDING, {"arena": head.id, **recent}).all()
        self._pending.clear()
        self._pending.extend((names[left], names[right]) for left, right in rows)
        self._level_with = head

    def _record(self, roster: Roster, left: str, right: str) -> tuple[int, int, int]:
        i, j = roster.numbers[left], roster.numbers[right]
        wins, losses, ties = self._seen(min(i, j), max(i, j))
        return (wins, losses, ties) if i < j else (losses, wins, ties)

    def _seen(self, first: int, second: int) -> Sequence[int]:
        if (first, second) in self._changed:
            return self._changed[first, second]
        loaded = self._loaded
        at = self._keys.searchsorted(first * len(loaded.items) + second)
        if at < len(self._keys) and (loaded.first[at], loaded.second[at]) == (first, second):
            return int(loaded.wins[at]), int(loaded.losses[at]), int(loaded.ties[at])
        return 0, 0, 0


def check_choice(available: Iterable[str]) -> list[str]:
    names = check_available(available)
    if len(names) < 2:
        raise WakeduelError(
            f"A duel needs two different items, but only {quoted(names[0])} is available."
        )
    return names


def _candidates(roster: Roster, available: list[str] | None) -> list[str]:
    if available is None:
        if len(names := roster.active()) < 2:
            raise ConflictError(
                f"A duel needs two active items, and the arena has {len(names)}. "
                "Name the available items, or add or resume some."
            )
        return names
    names = [name for name in available if roster.states.get(name, "active") == "active"]
    if len(names) < 2:
        away = next(name for name in available if name not in names)
        raise ConflictError(
            f"A duel needs two available items that are active, but {quoted(away)} is "
            f"{roster.states[away]}. Resume it, or name other items."
        )
    check_item_count(len(roster.names) + sum(name not in roster.numbers for name in names))
    return names


def ask(
    ledger: Ledger,
    chooser: Chooser,
    seed: int | None,
    available: list[str] | None,
    request_id: str | None,
    metadata: str | None,
) -> Duel:
    roster = ledger.roster
    if request_id and (
        row := queries.find_requested(ledger.connection, ledger.head.id, request_id)
    ):
        return queries.as_duel(row, roster.names)
    names = _candidates(roster, available)
    left, right = chooser.choose(ledger, names, seed)
    warnings = ledger.join(names)
    sides = roster.numbers[left], roster.numbers[right]
    row = DuelRow(new_id(), *sides, None, now(), request_id, metadata)
    ledger.add_duels([row])
    return replace(queries.as_duel(row, roster.names), warnings=warnings)
