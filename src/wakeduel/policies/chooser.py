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

from wakeduel.core.compiled import entry
from wakeduel.core.counts import Counts, Ints, check_item_count
from wakeduel.core.names import twins
from wakeduel.core.rankings import Ranking
from wakeduel.core.streams import Stream, below, new_stream, uniform
from wakeduel.policies import own
from wakeduel.policies.contract import Choose, Groups, Items, Update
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
    of the counted votes are rankings.
    """

    def __init__(
        self,
        policy: AnySpec,
        counts: Counts,
        seed: int,
        memory: Memory | None = None,
        ranked: bool = False,
    ) -> None:
        self.policy, self.votes = policy, counts.votes
        #: The duels that await their votes. New ones spread to other pairs.
        self.waiting: deque[Pair] = deque(maxlen=MOST_WAITING)
        self._settled, self._seed = counts, seed
        self._changes: dict[tuple[int, int], Record] = {}
        self._index = {name: i for i, name in enumerate(counts.items)}
        self._states = States(policy, memory, ranked)
        self._choose: Choose = own.choose_sides
        self._update: Update = own.update
        if isinstance(policy, PolicySpec):
            self._choose, self._update = _entries(policy.policy.choose, policy.policy.update)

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
        if not (new := dict.fromkeys(filterfalse(self._index.__contains__, names))):
            return ()
        check_item_count(len(self._index) + len(new))
        warnings = twins(new, self._index)
        self._index |= {name: i for i, name in enumerate(new, len(self._index))}
        self._states.drop()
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

        def lesson(state: Any) -> None:
            for score in _interleaved(wins, losses, ties):
                self._update(state, i, j, score, 1.0 - score)

        self._states.teach(lesson, segment, self.votes, len(self._index))

    def add_ranking(self, ranking: Ranking, segment: str | None = None) -> None:
        """One vote on three items or more."""
        self.join(ranking.items)
        for winner, loser in ranking.beaten():
            self._count(*self.places(winner, loser), 1, 0, 0)
        self.votes, self._states.ranked = self.votes + 1, True
        if not (isinstance(self.policy, PolicySpec) and (groups := self.policy.policy.groups)):
            self._states.drop()
            return
        shown = np.array(self.numbers(ranking.items), np.uint32)
        places, update = np.array(ranking.places, np.int64), _group_entries(groups).update
        self._states.teach(
            lambda x: update(x, shown, places), segment, self.votes, len(self._index)
        )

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
        field = set(names)
        while True:
            pair = self.choose(names, stream, True, segment=segment)
            if frozenset(pair) not in avoid:
                return pair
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
        choose = _group_entries(check_group_policy(self.policy)).choose
        self.join(names)
        named, shown = (
            {self._index[x]: x for x in names},
            np.zeros(min(size, len(names)), np.uint32),
        )
        choose(self.prepare(segment), np.array(sorted(named), np.uint32), shown, stream)
        return tuple(named[item] for item in shown.tolist())

    def _draw(
        self,
        state: Any,
        available: Sequence[str],
        round_number: int,
        distinct: bool,
        stream: Stream,
    ) -> tuple[Pair, int]:
        """The policy's pair, drawn again while it is waiting; and how many of its duels wait."""
        names = {self._index[name]: name for name in available}
        # Sorted, so that the order in which the caller lists the items cannot matter.
        items = np.array(sorted(names), np.uint32)
        drawn: dict[Pair, int] = {}
        for _ in range(_DRAWS):
            left, right = self._choose(state, items, round_number, distinct, stream)
            pair = names[left], names[right]
            drawn[pair] = self.waiting.count(pair) + self.waiting.count(pair[::-1])
            if not drawn[pair]:
                break
        return min(drawn.items(), key=lambda found: found[1])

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


@cache
def warm_up(policy: PolicySpec, groups: bool = False) -> None:
    """Compile or load now, on made-up counts, what the first duel and vote would wait for."""
    rehearsal = Chooser(policy, Counts.from_pairs("ab", [0], [1], [1], [0], [0]), 0)
    rehearsal.add(*rehearsal.choose("ab", new_stream(0), True), wins=1)
    if groups and policy.policy.groups:
        rehearsal.add_ranking(Ranking(rehearsal.choose_group("abc", new_stream(0), 3), (1, 2, 2)))


@cache
def _entries(choose: Choose, update: Update) -> tuple[Choose, Update]:
    @entry
    def choose_sides(
        state: Any, available: Items, round_number: int, distinct: bool, stream: Stream
    ) -> tuple[int, int]:
        first, second = choose(state, available, round_number, distinct, stream)
        # Voters favour a side, so the likely winner must not always stand on the same one.
        return (first, second) if uniform(stream) < 0.5 else (second, first)

    @entry
    def take_vote(state: Any, left: int, right: int, won: float, lost: float) -> None:
        update(state, left, right, won, lost)

    return choose_sides, take_vote


@cache
def _group_entries(groups: Groups) -> Groups:
    choose, update = groups

    @entry
    def choose_shuffled(state: Any, available: Items, shown: Items, stream: Stream) -> None:
        choose(state, available, shown, stream)
        for a in range(1, len(shown)):
            b = below(stream, a + 1)
            shown[a], shown[b] = shown[b], shown[a]

    @entry
    def take_ranking(state: Any, shown: Items, places: Ints) -> None:
        update(state, shown, places)

    return Groups(choose_shuffled, take_ranking)


def _interleaved(wins: int, losses: int, ties: int) -> list[float]:
    """The votes' scores, evenly mixed: a false streak would mislead a step-by-step fit."""
    kinds = ((1.0, wins), (0.0, losses), (0.5, ties))
    places = [((k + 0.5) / count, score) for score, count in kinds for k in range(count)]
    return [score for _, score in sorted(places)]
