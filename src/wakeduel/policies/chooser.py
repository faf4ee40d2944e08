"""One policy, run against a stream of votes on named items: for learners and arenas alike."""

import math
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import filterfalse
from typing import Any

import numpy as np

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.compiled import entry
from wakeduel.core.counts import Counts, check_item_count
from wakeduel.core.names import twins
from wakeduel.core.streams import Stream, new_stream, uniform
from wakeduel.policies import own
from wakeduel.policies.contract import Choose, Items, Update
from wakeduel.policies.registry import AnySpec, PolicySpec
from wakeduel.policies.remembering import Memory, replayed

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
    """Holds the counts, and a state that is rebuilt from them when needed. Not thread-safe.

    Rebuilding may take seconds. A caller that holds a lock checks `is_ready` first, and calls
    `prepare` once it has let go.
    """

    def __init__(
        self, policy: AnySpec, counts: Counts, seed: int, memory: Memory | None = None
    ) -> None:
        self.policy, self.votes = policy, counts.votes
        #: The duels that await their votes. New ones spread to other pairs.
        self.waiting: deque[Pair] = deque(maxlen=MOST_WAITING)
        self._settled, self._seed = counts, seed
        self._changes: dict[tuple[int, int], Record] = {}
        self._index = {name: i for i, name in enumerate(counts.items)}
        self._state: Any = None
        self._ordered = isinstance(policy, PolicySpec) and policy.policy.ordered
        self._memory = memory if memory and (memory.half_life or self._ordered) else None
        self._expiry = math.inf
        self._choose: Choose = own.choose_sides
        self._update: Update = own.update
        if isinstance(policy, PolicySpec):
            self._choose, self._update = _entries(policy.policy.choose, policy.policy.update)

    @property
    def is_ready(self) -> bool:
        return self._state is not None

    def prepare(self) -> None:
        """Build the state from the counts, unless it is up to date."""
        if self._state is not None:
            return
        counts = self.counts()
        if self._memory:
            log, weights, self._expiry = self._memory.weighed(self._index)
            if isinstance(self.policy, PolicySpec) and self._ordered:
                self._state = replayed(self.policy, log, weights)
                return
            counts = log.counts(weights)
        if isinstance(self.policy, PolicySpec):
            self._state = self.policy.init(counts)
        else:
            stream = new_stream(self._seed, self.votes, len(self._index))
            self._state = own.taught(self.policy.factory, counts, stream)

    def join(self, names: Iterable[str]) -> tuple[str, ...]:
        """Add the names that are new. Returns warnings of twins."""
        if not (new := dict.fromkeys(filterfalse(self._index.__contains__, names))):
            return ()
        check_item_count(len(self._index) + len(new))
        warnings = twins(new, self._index)
        self._index |= {name: i for i, name in enumerate(new, len(self._index))}
        self._state = None
        return warnings

    def add(self, left: str, right: str, wins: int = 0, losses: int = 0, ties: int = 0) -> None:
        """Change the record of `left` against `right`. A negative change takes votes back."""
        i, j = self.places(left, right)
        if i == j:
            return
        pair, change = ((i, j), (wins, losses)) if i < j else ((j, i), (losses, wins))
        won, lost, tied = self._changes.get(pair, (0, 0, 0))
        self._changes[pair] = (won + change[0], lost + change[1], tied + ties)
        self.votes += wins + losses + ties
        if min(wins, losses, ties) < 0 or wins + losses + ties > _LARGEST_UPDATE:
            self._state = None
        if self._memory and self._memory.clock(self.votes) > self._expiry:
            self._state = None
        if self._state is not None:
            with blas_threads_for(len(self._index)):
                for score in _interleaved(wins, losses, ties):
                    self._update(self._state, i, j, score, 1.0 - score)

    def catch_up(self, left: str, right: str, record: Sequence[int]) -> None:
        """Take a pair's whole record as it stands elsewhere."""
        known = self._record(left, right)
        self.add(left, right, *(new - old for new, old in zip(record, known, strict=True)))

    def counts(self) -> Counts:
        old = self._settled
        if self._changes or len(old.items) < len(self._index):
            rows = [pair + change for pair, change in self._changes.items()]
            changes = np.array(rows, np.int64).reshape(-1, 5).T
            columns = np.hstack([(old.first, old.second, old.wins, old.losses, old.ties), changes])
            self._settled, self._changes = Counts.from_pairs(tuple(self._index), *columns), {}
        return self._settled

    def choose(self, names: Sequence[str], stream: Stream, distinct: bool, rounds: int = 0) -> Pair:
        """A pair of these items, on random sides. `rounds` have begun, if more than have votes."""
        self.join(names)
        if len(names) == 1:
            return names[0], names[0]
        self.prepare()
        round_number = max(rounds, self.votes + len(self.waiting) + 1)
        crowding: dict[Pair, float] = {}
        for _ in range(min(_SPREADING_TRIES, len(names) - 1)):
            pair, waiting = self._draw(names, round_number, bool(distinct), stream)
            wins, losses, ties = self._record(*pair) if waiting else (0, 0, 0)
            crowding[pair] = waiting / (wins + losses + ties + 1)
            if crowding[pair] <= _CROWDED:
                break
            # The awaited votes may well change the policy's mind: see what it wants next.
            weaker = pair[0] if wins < losses else pair[1]
            names = [name for name in names if name != weaker]
        return min(crowding, key=crowding.__getitem__)

    def choose_avoiding(
        self, names: Sequence[str], stream: Stream, avoid: Collection[frozenset[str]]
    ) -> Pair:
        """As `choose`, but none of these pairs, unless there is no other."""
        field = set(names)
        while True:
            pair = self.choose(names, stream, True)
            if frozenset(pair) not in avoid:
                return pair
            avoid = {other for other in avoid if other <= field}
            if len(avoid) == math.comb(len(names), 2):
                return pair
            # Without whichever of the two has fewer partners left, some pair always remains.
            spent = Counter(name for other in avoid for name in other)
            field.remove(max(pair, key=spent.__getitem__))
            names = [name for name in names if name in field]

    def _draw(
        self, available: Sequence[str], round_number: int, distinct: bool, stream: Stream
    ) -> tuple[Pair, int]:
        """The policy's pair, drawn again while it is waiting; and how many of its duels wait."""
        names = {self._index[name]: name for name in available}
        # Sorted, so that the order in which the caller lists the items cannot matter.
        items = np.array(sorted(names), np.uint32)
        drawn: dict[Pair, int] = {}
        for _ in range(_DRAWS):
            left, right = self._choose(self._state, items, round_number, distinct, stream)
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

    def _record(self, left: str, right: str) -> Record:
        old, (i, j) = self._settled, sorted(places := self.places(left, right))
        wins, losses, ties = self._changes.get((i, j), (0, 0, 0))
        start, end = bisect_left(old.first, i), bisect_left(old.first, i + 1)
        if (at := bisect_left(old.second, j, start, end)) < end and old.second[at] == j:
            wins, losses = wins + int(old.wins[at]), losses + int(old.losses[at])
            ties += int(old.ties[at])
        return (wins, losses, ties) if places[0] == i else (losses, wins, ties)


@cache
def warm_up(policy: PolicySpec) -> None:
    """Compile or load now, on made-up counts, what the first duel and vote would wait for."""
    rehearsal = Chooser(policy, Counts.from_pairs("ab", [0], [1], [1], [0], [0]), 0)
    rehearsal.add(*rehearsal.choose("ab", new_stream(0), True), wins=1)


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


def _interleaved(wins: int, losses: int, ties: int) -> list[float]:
    """The votes' scores, evenly mixed: a false streak would mislead a step-by-step fit."""
    kinds = ((1.0, wins), (0.0, losses), (0.5, ties))
    places = [((k + 0.5) / count, score) for score, count in kinds for k in range(count)]
    return [score for _, score in sorted(places)]
