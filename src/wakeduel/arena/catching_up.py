"""A chooser, kept level with what every process has stored. Slow work never holds up votes."""

import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection

from wakeduel.arena import settings
from wakeduel.arena.storage import queries
from wakeduel.arena.storage.arena_row import Head, read_head
from wakeduel.arena.storage.ledger import Ledger
from wakeduel.arena.storage.roster import SharedRoster
from wakeduel.arena.storage.vote_columns import VoteColumns
from wakeduel.arena.storage.writer import Writer
from wakeduel.core.context import Wanted
from wakeduel.core.views import read_half_life
from wakeduel.policies.registry import AnySpec, PolicySpec

if TYPE_CHECKING:
    from wakeduel.policies.chooser import Chooser

# More new votes than this are not fed in one by one while the arena is locked.
_MOST_FED = 256
# Feeding in a vote costs about as much as starting afresh does for so many.
_FEEDING_COST = 8


class Need(NamedTuple):
    """What an ask wants of a chooser."""

    policy: AnySpec
    settings: str | None
    names: Sequence[str]
    segment: str | None
    #: Whether it must choose or learn from more than two items, which has code of its own to load.
    groups: bool


class Follower:
    """Not thread-safe."""

    def __init__(self, writer: Writer, roster: SharedRoster, seed: int | None) -> None:
        self._writer, self._roster, self._seed = writer, roster, seed
        self.chooser: Chooser | None = None
        self._made_for: tuple[AnySpec, str | None, int] | None = None
        # The arena as the chooser has counted it, and the transaction whose waiting duels it has.
        self._head, self._names = Head(0, "", 0, 0, 0, 0), list[str]()
        self._level_with: Head | None = None
        self._is_behind = False
        self._columns = writer.epoch, VoteColumns(writer.store)
        self._warm_for_groups: set[str] = set()

    def next_seed(self) -> int:
        return secrets.randbits(63) if self._seed is None else self._seed

    def if_ready(self, need: Need, ledger: Ledger) -> "Chooser | None":
        """The chooser, level with the start of this transaction, if that takes no slow work."""
        chooser = self._current(need)
        if chooser is None or (need.groups and need.policy.text not in self._warm_for_groups):
            return None
        if not self._feed(
            chooser, ledger.connection, ledger.before, ledger.roster.names, _MOST_FED
        ):
            return None
        chooser.join(need.names)
        return chooser if chooser.is_ready(need.segment) else None

    def prepare(self, need: Need, *, afresh: bool = False) -> "Chooser":
        """The slow work, for a caller outside any transaction. `afresh` looks for new votes."""
        from wakeduel.policies.chooser import warm_up

        store, chooser = self._writer.store, self._current(need)
        if chooser is None or afresh or self._is_behind or not chooser.is_ready(need.segment):
            epoch = self._writer.epoch  # before the counts, which may be outdated while being read
            with store.reading() as connection:
                head = read_head(store, connection, self._writer.name)
                names = self._roster.names(connection, head)
                most = _MOST_FED + self._head.last_vote // _FEEDING_COST
                if chooser is None or not self._feed(chooser, connection, head, names, most):
                    chooser = self._load(need, epoch, connection, head, names)
        chooser.join(need.names)
        chooser.prepare(need.segment)
        groups = need.groups or need.policy.text in self._warm_for_groups
        if isinstance(chooser.policy, PolicySpec):
            warm_up(chooser.policy, groups, chooser.size)
        if groups:
            self._warm_for_groups.add(need.policy.text)
        return chooser

    def note_waiting(self, chooser: "Chooser", ledger: Ledger) -> None:
        from wakeduel.policies.chooser import MOST_WAITING

        head, names = ledger.before, ledger.roster.names
        if self._level_with is not head:
            after = head.last_duel - MOST_WAITING
            waiting = queries.waiting_duels(ledger.connection, head.id, after)
            chooser.waiting.clear()
            chooser.waiting.extend((names[left], names[right]) for left, right in waiting)
            self._level_with = head

    def _current(self, need: Need) -> "Chooser | None":
        """The chooser, if it is for this policy and these stored settings."""
        current = need.policy, need.settings, self._writer.epoch
        return self.chooser if self._made_for == current else None

    def _load(
        self, need: Need, epoch: int, connection: Connection, head: Head, names: list[str]
    ) -> "Chooser":
        from wakeduel.policies.chooser import Chooser
        from wakeduel.policies.remembering import Memory

        self.chooser = None  # so that two are never in memory
        counts = queries.read_counts(connection, head, tuple(names))
        if self._columns[0] != epoch:
            self._columns = epoch, VoteColumns(self._writer.store)
        columns = self._columns[1]
        goal, half_life = settings.decode(need.settings)
        memory = Memory(
            lambda: columns.log(self._head, tuple(self._names), Wanted()), read_half_life(half_life)
        )
        policy, ranked = need.policy.for_goal(goal), head.rankings > 0
        self.chooser = Chooser(policy, counts, self.next_seed(), memory, ranked, warns=False)
        self._made_for, self._is_behind = (need.policy, need.settings, epoch), False
        self._head, self._names, self._level_with = head, names, None
        return self.chooser

    def _feed(
        self, chooser: "Chooser", connection: Connection, head: Head, names: list[str], most: int
    ) -> bool:
        """False, with nothing fed, if there is more than `most` or it takes a fresh chooser."""
        if head.version > self._head.version:
            made_for, self._made_for = self._made_for, None  # an error leaves it half fed
            self._is_behind = not _catch_up(chooser, connection, self._head, head, names, most)
            self._made_for = made_for
            if self._is_behind:
                return False
            self._head, self._names = head, names
        return True


def _catch_up(
    chooser: "Chooser", connection: Connection, seen: Head, head: Head, names: list[str], most: int
) -> bool:
    if not (seen.rankings or head.outgrows_counts()):
        changed = queries.changed_pairs(connection, head.id, seen.version, most)
        for first, second, *record in changed or ():
            chooser.catch_up(names[first], names[second], record)
        return changed is not None
    if head.last_vote - seen.last_vote > most:
        return False
    new = queries.votes_between(connection, seen, head)
    if new is None or any(vote.times > 1 for vote in new):
        return False
    for vote in new:
        segment = vote.context().segment()
        if ranking := vote.named_ranking(names):
            chooser.add_ranking(ranking, segment)
        else:
            wins, losses, ties = (int(vote.outcome == x) for x in ("left", "right", "tie"))
            chooser.add(names[vote.left_item], names[vote.right_item], wins, losses, ties, segment)
    return True
