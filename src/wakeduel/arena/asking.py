"""Asking for a duel: a chooser, kept level with what every process has stored."""

import secrets
import threading
from collections.abc import Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection

from wakeduel.arena import settings
from wakeduel.arena.catching_up import catch_up
from wakeduel.arena.context import StoredContext
from wakeduel.arena.records import Duel
from wakeduel.arena.storage import queries
from wakeduel.arena.storage.arena_row import Head, Roster, read_head
from wakeduel.arena.storage.ledger import Ledger
from wakeduel.arena.storage.rows import DuelRow, list_text
from wakeduel.arena.storage.vote_columns import VoteColumns
from wakeduel.arena.storage.writer import Writer
from wakeduel.arena.values import encode_metadata, new_id, now, split_metadata
from wakeduel.arena.voting import check_sides
from wakeduel.core.context import Wanted
from wakeduel.core.counts import check_item_count
from wakeduel.core.errors import ConflictError, WakeduelError, quoted
from wakeduel.core.forks import gate
from wakeduel.core.views import read_half_life
from wakeduel.policies.registry import AnySpec, PolicySpec, check_group_policy, stored_policy

if TYPE_CHECKING:
    from wakeduel.policies.chooser import Chooser

# In a busy arena, each rebuilding may be outdated before it ends. The last try holds the lock.
_TRIES = 4


class Question(NamedTuple):
    available: list[str] | None
    request_id: str | None
    metadata: str | None
    #: Replaces the arena's.
    policy: str | None
    context: StoredContext
    avoid: frozenset[frozenset[str]]
    size: int


class _Need(NamedTuple):
    policy: str
    settings: str | None
    names: list[str]
    segment: str | None
    #: Whether it must choose or learn from more than two items, which has code of its own to load.
    groups: bool


class _UnpreparedError(WakeduelError):
    """The chooser needs slow work, which must not hold up votes. Holds the `_Need`."""


class Asker:
    def __init__(self, writer: Writer, seed: int | None, specs: dict[str, AnySpec]) -> None:
        """`specs` holds the policies that this process was given, by their stored names."""
        self.writer, self._seed, self._specs = writer, seed, specs
        self._lock = threading.Lock()
        self._chooser: Chooser | None = None
        self._made_for: tuple[AnySpec, str | None, int] | None = None
        # The arena as the chooser has counted it, and the transaction whose waiting duels it has.
        self._head, self._names = Head(0, "", 0, 0, 0, 0), list[str]()
        self._level_with: Head | None = None
        self._columns = writer.epoch, VoteColumns(writer.store)
        self._warm_for_groups: set[str] = set()

    def ask(self, question: Question) -> Duel:
        for _ in range(_TRIES - 1):
            try:
                return self.writer.submit(partial(self._ask, question, False))
            except _UnpreparedError as need:
                self._prepare(*need.args)
        return self.writer.submit(partial(self._ask, question, True))

    def _spec(self, text: str) -> AnySpec:
        return self._specs.get(text) or self._specs.setdefault(text, stored_policy(text))

    def _prepare(self, need: _Need) -> None:
        from wakeduel.policies.chooser import warm_up

        store, policy = self.writer.store, self._spec(need.policy)
        # In this order, because a fork waits for a last try, which waits for the lock.
        with gate, self._lock:
            if (chooser := self._current(need)) is None:
                with store.reading() as connection:
                    head = read_head(store, connection, self.writer.name)
                    chooser = self._load(policy, connection, head)
            chooser.join(need.names)
            chooser.prepare(need.segment)
            if isinstance(chooser.policy, PolicySpec):
                warm_up(chooser.policy, need.groups)
            if need.groups:
                self._warm_for_groups.add(need.policy)

    def _current(self, need: _Need) -> "Chooser | None":
        """The chooser, if it is for this policy and these stored settings."""
        current = self._specs.get(need.policy), need.settings, self.writer.epoch
        return self._chooser if self._made_for == current else None

    def _load(self, policy: AnySpec, connection: Connection, head: Head) -> "Chooser":
        from wakeduel.policies.chooser import Chooser
        from wakeduel.policies.remembering import Memory

        epoch = self.writer.epoch  # before the counts, which may be outdated while they are read
        names = Roster().catch_up(connection, head).names
        counts = queries.read_counts(connection, head, names)
        if self._columns[0] != epoch:
            self._columns = epoch, VoteColumns(self.writer.store)
        columns = self._columns[1]
        goal, half_life = settings.decode(head.settings)
        memory = Memory(
            lambda: columns.log(self._head, tuple(self._names), Wanted()), read_half_life(half_life)
        )
        seed, ranked = self._next_seed(), head.rankings > 0
        self._chooser = Chooser(policy.for_goal(goal), counts, seed, memory, ranked)
        self._made_for = policy, head.settings, epoch
        self._head, self._names, self._level_with = head, names, None
        return self._chooser

    def _next_seed(self) -> int:
        return secrets.randbits(63) if self._seed is None else self._seed

    def _ask(self, question: Question, must: bool, ledger: Ledger) -> Duel:
        roster, request_id = ledger.roster, question.request_id
        warnings: tuple[str, ...] = ()
        text = question.policy or ledger.head.policy
        row = request_id and queries.find_requested(ledger.connection, ledger.head.id, request_id)
        if row:
            _check_same_size(row, question.size)
        else:
            if question.size > 2:
                goal = settings.decode(ledger.before.settings).goal
                check_group_policy(self._spec(text).for_goal(goal))
            names = _candidates(roster, question.available)
            question.context.check_size(min(question.size, len(names)))
            context_names = ledger.names_with(question.context)
            groups = question.size > 2 or ledger.before.rankings > 0
            need = _Need(text, ledger.before.settings, names, question.context.segment(), groups)
            if not self._lock.acquire(blocking=must):
                raise _UnpreparedError(need)
            try:
                if (chooser := self._prepared(ledger, need, must)) is None:
                    raise _UnpreparedError(need)
                chosen = self._choose(chooser, ledger.head, need, question)
            finally:
                self._lock.release()
            warnings = ledger.join(names)
            left, right, *more = (roster.numbers[name] for name in chosen)
            given = request_id, question.metadata, *question.context, list_text(more), None
            size = question.size if question.size > 2 else None
            row = DuelRow(new_id(), left, right, None, now(), *given, size)
            ledger.set_context_names(context_names)
            ledger.add_duels([row])
        ledger.set_policy(text)
        return queries.as_duel(row, roster.names, warnings)

    def _prepared(self, ledger: Ledger, need: _Need, must: bool) -> "Chooser | None":
        """The chooser, level with the store. Unless it `must`, only if that needs no slow work."""
        if need.groups and not (must or need.policy in self._warm_for_groups):
            return None
        chooser = self._current(need)
        if chooser is None or not self._catch_up(chooser, ledger):
            self._made_for = None
            if not must:
                return None
            chooser = self._load(self._spec(need.policy), ledger.connection, ledger.before)
            self._catch_up(chooser, ledger)
        chooser.join(need.names)
        return chooser if must or chooser.is_ready(need.segment) else None

    def _choose(
        self, chooser: "Chooser", head: Head, need: _Need, question: Question
    ) -> tuple[str, ...]:
        from wakeduel.core.streams import new_stream  # only now, since it loads Numba

        # No two duels of an arena share a number, whichever process asks and whenever it started.
        stream = new_stream(self._next_seed(), head.last_duel)
        if (size := min(question.size, len(need.names))) > 2:
            return chooser.choose_group(need.names, stream, size, need.segment)
        pair = chooser.choose_avoiding(need.names, stream, question.avoid, need.segment)
        chooser.waiting.append(pair)
        return pair

    def _catch_up(self, chooser: "Chooser", ledger: Ledger) -> bool:
        """Whether that could be done. If not, it takes a fresh chooser."""
        from wakeduel.policies.chooser import MOST_WAITING

        connection, head, names = ledger.connection, ledger.before, ledger.roster.names
        if self._level_with is head:
            return True
        if head.version > self._head.version:
            if not catch_up(chooser, ledger, self._head):
                return False
            self._head, self._names = head, names
        waiting = queries.waiting_duels(connection, head.id, head.last_duel - MOST_WAITING)
        chooser.waiting.clear()
        chooser.waiting.extend((names[left], names[right]) for left, right in waiting)
        self._level_with = head
        return True


def _check_same_size(earlier: DuelRow, size: int) -> None:
    if (asked := earlier.size or 2) != size:
        raise ConflictError(
            f"The request_id {quoted(earlier.request_id)} already asked for {asked} items, so it "
            f"cannot ask for {size}. Give each request its own id."
        )


def check_pairs(pairs: object) -> frozenset[frozenset[str]]:
    given = pairs if isinstance(pairs, Iterable) and not isinstance(pairs, str) else [pairs]
    checked = set()
    for pair in given:
        if isinstance(pair, str) or not (isinstance(pair, Collection) and len(pair) == 2):
            raise WakeduelError(f'avoid takes pairs, as in [("a", "b")], not {quoted(pair)}.')
        checked.add(frozenset(check_sides(*pair)))
    return frozenset(checked)


def ask_again(ledger: Ledger, duel_id: str, request_id: str | None) -> Duel:
    connection, arena = ledger.connection, ledger.head.id
    row = request_id and queries.find_requested(connection, arena, request_id)
    first = queries.find_duel(connection, arena, duel_id)
    if row:
        _check_same_size(row, (first and first.size) or 2)
    elif first is None:
        raise queries.unknown("duel", duel_id)
    else:
        metadata = encode_metadata(split_metadata(first.metadata)[0])
        fresh = first._replace(id=new_id(), outcome=None, places=None, asked_at=now())
        ledger.add_duels([row := fresh._replace(request_id=request_id, metadata=metadata)])
    return queries.as_duel(row, ledger.roster.names)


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
