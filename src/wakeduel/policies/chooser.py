"""One policy, run against a stream of votes on named items: for learners and arenas alike."""

import math
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse
from typing import Any

import numpy as np

from wakeduel.core.counts import MAX_ITEMS, Counts, check_catalogue
from wakeduel.core.names import Looks
from wakeduel.core.rankings import Ranking
from wakeduel.core.streams import Stream, new_stream
from wakeduel.policies.contract import Items
from wakeduel.policies.registry import AnySpec, PolicySpec, check_group_policy
from wakeduel.policies.remembering import Memory
from wakeduel.policies.states import States

Pair = tuple[str, str]
#: Wins, losses and ties.
Record = tuple[int, int, int]

#: An older duel without a vote has probably been abandoned.
MOST_WAITING = 256
# Up to this many votes at once are fed in one by one; more are cheaper to rebuild from.
_LARGEST_UPDATE = 32
# Draws made before accepting a pair that is waiting; and items then set aside, less one.
_DRAWS = _SPREADING_TRIES = 4
# A pair is crowded when its waiting duels are more than this share of its votes.
_CROWDED = 0.4


class Chooser:
    """Holds the counts, and states that are rebuilt when needed. Not thread-safe.

    Rebuilding may take seconds. A caller that holds a lock checks `is_ready` first, and calls
    `prepare` once it has let go. Segments and rankings need a `memory`; `ranked` says that some
    of the counted votes are rankings. Unless it `warns`, it does not look for twins.
    """

    def __init__(
        self,
        policy: AnySpec,
        counts: Counts,
        seed: int,
        memory: Memory | None = None,
        ranked: bool = False,
        *,
        warns: bool = True,
    ) -> None:
        self.policy, self.votes = policy, counts.votes
        #: The duels that await their votes. New ones spread to other pairs.
        self.waiting: deque[Pair] = deque(maxlen=MOST_WAITING)
        self._settled, self._seed = counts, seed
        self._changes: dict[tuple[int, int], Record] = {}
        self._names = list(counts.items)
        self._index = {name: i for i, name in enumerate(counts.items)}
        self._states = States(policy.for_items(len(self._index)), memory, ranked)
        self._looks = Looks(self._index) if warns else None
        self._last_field: tuple[Sequence[str], Items] | None = None

    @property
    def size(self) -> int:
        """How many items have joined."""
        return len(self._index)

    def is_ready(self, segment: str | None = None) -> bool:
        return segment in self._states.held

    def prepare(self, segment: str | None = None) -> Any:
        """The state, which is built unless it is up to date."""
        if not self.is_ready(segment):
            stream = new_stream(self._seed, self.votes, len(self._index))
            self._states.build(segment, self._index, self.counts, self.votes, stream)
        return self._states.held[segment]

    def join(self, names: Iterable[str]) -> tuple[str, ...]:
        """Add the names that are new. Returns warnings of twins."""
        if self._last_field and names is self._last_field[0]:
            return ()
        if not (new := dict.fromkeys(filterfalse(self._index.__contains__, names))):
            return ()
        check_catalogue(len(self._index) + len(new))
        self._states.make_room(len(self._index) + len(new))
        warnings = self._looks.twins(new) if self._looks else ()
        self._names += new
        self._index |= {name: i for i, name in enumerate(new, len(self._index))}
        return warnings

    def add(
        self,
        left: str,
        right: str,
        wins: int = 0,
        losses: int = 0,
        ties: int = 0,
        segment: str | None = None,
    ) -> None:
        """Change the record of `left` against `right`. A negative change takes votes back."""
        i, j = self.places(left, right)
        if i == j or not (wins or losses or ties):
            return
        self._count(i, j, wins, losses, ties)
        self.votes += wins + losses + ties
        if min(wins, losses, ties) < 0 or wins + losses + ties > _LARGEST_UPDATE:
            self._states.drop()
            return

        update = self._states.entries.update

        def lesson(state: Any) -> None:
            for score in _interleaved(wins, losses, ties):
                update(state, i, j, score, 1.0 - score)

        self._states.teach(lesson, segment, self.votes, len(self._index))

    def add_ranking(self, ranking: Ranking, segment: str | None = None) -> None:
        """One vote on three items or more."""
        self.join(ranking.items)
        for winner, loser in ranking.beaten():
            self._count(*self.places(winner, loser), 1, 0, 0)
        self.votes, self._states.ranked = self.votes + 1, True
        shown, entries = np.array(self.numbers(ranking.items), np.uint32), self._states.entries

        def lesson(state: Any) -> None:
            if entries.groups:
                entries.groups.update(state, shown, np.array(ranking.places, np.int64))
                return
            # A policy of pairs hears the wins, with the weights that equal strengths would give.
            wins = [self.places(*pair) for pair in ranking.beaten()]
            behind = Counter(winner for winner, _ in wins)
            for winner, loser in wins:
                entries.update(state, winner, loser, 2 / (1 + behind[winner]), 0.0)

        self._states.teach(lesson, segment, self.votes, len(self._index))

    def _count(self, i: int, j: int, wins: int, losses: int, ties: int) -> None:
        pair, change = ((i, j), (wins, losses)) if i < j else ((j, i), (losses, wins))
        won, lost, tied = self._changes.get(pair, (0, 0, 0))
        self._changes[pair] = (won + change[0], lost + change[1], tied + ties)

    def catch_up(self, left: str, right: str, record: Sequence[int]) -> None:
        """Take a pair's whole record as it stands elsewhere."""
        known = self._record(left, right)
        wins, losses, ties = (new - old for new, old in zip(record, known, strict=True))
        self.add(left, right, wins, losses, ties)

    def counts(self) -> Counts:
        old = self._settled
        if self._changes or len(old.items) < len(self._index) or old.votes != self.votes:
            rows = [pair + change for pair, change in self._changes.items()]
            changes = np.array(rows, np.int64).reshape(-1, 5).T
            columns = np.hstack([(old.first, old.second, old.wins, old.losses, old.ties), changes])
            new = Counts.from_pairs(tuple(self._index), *columns)
            self._settled, self._changes = replace(new, surplus=new.votes - self.votes), {}
        return self._settled

    def choose(
        self,
        names: Sequence[str],
        stream: Stream,
        distinct: bool,
        rounds: int = 0,
        segment: str | None = None,
    ) -> Pair:
        """A pair of these items, on random sides. `rounds` have begun, if more than have votes."""
        self.join(names)
        if len(names) == 1:
            return names[0], names[0]
        state = self.prepare(segment)
        round_number = max(rounds, self.votes + len(self.waiting) + 1)
        crowding: dict[Pair, float] = {}
        for _ in range(min(_SPREADING_TRIES, len(names) - 1)):
            pair, waiting = self._draw(state, names, round_number, bool(distinct), stream)
            wins, losses, ties = self._record(*pair) if waiting else (0, 0, 0)
            crowding[pair] = waiting / (wins + losses + ties + 1)
            if crowding[pair] <= _CROWDED:
                break
            # The awaited votes may well change the policy's mind: see what it wants next.
            weaker = pair[0] if wins < losses else pair[1]
            names = [name for name in names if name != weaker]
        return min(crowding, key=crowding.__getitem__)

    def choose_avoiding(
        self,
        names: Sequence[str],
        stream: Stream,
        avoid: Collection[frozenset[str]],
        segment: str | None = None,
    ) -> Pair:
        """As `choose`, but none of these pairs, unless there is no other."""
        while True:
            pair = self.choose(names, stream, True, segment=segment)
            if frozenset(pair) not in avoid:
                return pair
            field = set(names)
            avoid = {other for other in avoid if other <= field}
            if len(avoid) == math.comb(len(names), 2):
                return pair
            # Without whichever of the two has fewer partners left, some pair always remains.
            spent = Counter(name for other in avoid for name in other)
            field.remove(max(pair, key=spent.__getitem__))
            names = [name for name in names if name in field]

    def choose_group(
        self, names: Sequence[str], stream: Stream, size: int, segment: str | None = None
    ) -> tuple[str, ...]:
        """So many of these items, or all of them, in a random order."""
        check_group_policy(self.policy)
        self.join(names)
        shown, groups = np.zeros(min(size, len(names)), np.uint32), self._states.entries.groups
        assert groups is not None
        groups.choose(self.prepare(segment), self._field(names), shown, stream)
        return tuple(self._names[item] for item in shown.tolist())

    def _draw(
        self,
        state: Any,
        available: Sequence[str],
        round_number: int,
        distinct: bool,
        stream: Stream,
    ) -> tuple[Pair, int]:
        """The policy's pair, drawn again while it is waiting; and how many of its duels wait."""
        items, names, choose = self._field(available), self._names, self._states.entries.choose
        drawn: dict[Pair, int] = {}
        for _ in range(_DRAWS):
            left, right = choose(state, items, round_number, distinct, stream)
            pair = names[left], names[right]
            drawn[pair] = self.waiting.count(pair) + self.waiting.count(pair[::-1])
            if not drawn[pair]:
                break
        return min(drawn.items(), key=lambda found: found[1])

    def _field(self, names: Sequence[str]) -> Items:
        """Sorted, so that the order in which the caller lists the items cannot matter.

        A caller with very many items spares the work by giving the same tuple again.
        """
        if self._last_field and names is self._last_field[0]:
            return self._last_field[1]
        items = np.array(sorted(map(self._index.__getitem__, names)), np.uint32)
        if isinstance(names, tuple):
            self._last_field = names, items
        return items

    def places(self, left: str, right: str) -> tuple[int, int]:
        """Among the items of `counts`."""
        if left not in self._index or right not in self._index:
            self.join((left, right))
        return self._index[left], self._index[right]

    def numbers(self, names: Iterable[str]) -> list[int]:
        """The same, of items that have joined."""
        return [self._index[name] for name in names]

    def _record(self, left: str, right: str) -> Record:
        old, (i, j) = self._settled, sorted(places := self.places(left, right))
        wins, losses, ties = self._changes.get((i, j), (0, 0, 0))
        start, end = bisect_left(old.first, i), bisect_left(old.first, i + 1)
        if (at := bisect_left(old.second, j, start, end)) < end and old.second[at] == j:
            wins, losses = wins + int(old.wins[at]), losses + int(old.losses[at])
            ties += int(old.ties[at])
        return (wins, losses, ties) if places[0] == i else (losses, wins, ties)


def warm_up(policy: PolicySpec, groups: bool = False, items: int = 2) -> None:
    """Compile or load now, on made-up counts, what the first duel and vote would wait for."""
    _rehearse(policy, groups, MAX_ITEMS if policy.for_items(items).large else 3)


@cache
def _rehearse(policy: PolicySpec, groups: bool, items: int) -> None:
    names = ["a", "b", "c", *map(str, range(items - 3))]
    rehearsal = Chooser(policy, Counts.from_pairs(names, [0], [1], [1], [0], [0]), 0)
    rehearsal.add(*rehearsal.choose("ab", new_stream(0), True), wins=1)
    if groups and policy.policy.groups:
        rehearsal.add_ranking(Ranking(rehearsal.choose_group("abc", new_stream(0), 3), (1, 2, 2)))


def _interleaved(wins: int, losses: int, ties: int) -> list[float]:
    """The votes' scores, evenly mixed: a false streak would mislead a step-by-step fit."""
    kinds = ((1.0, wins), (0.0, losses), (0.5, ties))
    places = [((k + 0.5) / count, score) for score, count in kinds for k in range(count)]
    return [score for _, score in sorted(places)]
