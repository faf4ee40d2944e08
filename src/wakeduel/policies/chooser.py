"""A policy over item names, for learners and arenas, on the kernels that the simulator runs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.compiled import entry
from wakeduel.core.counts import Counts, check_item_count
from wakeduel.core.names import twins
from wakeduel.core.streams import Stream, uniform
from wakeduel.policies.contract import Choose, Items, Update
from wakeduel.policies.registry import parse_policy

# Up to this many votes at once are fed in one by one; more are cheaper to rebuild from.
_LARGEST_UPDATE = 32
# Draws made before accepting a pair that is already waiting for its vote.
_DRAWS_WHEN_PENDING = 4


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


class LivePolicy:
    """Holds the counts, and a state that is rebuilt from them when needed. Not thread-safe."""

    def __init__(self, spec: str, counts: Counts | None = None) -> None:
        self._spec = parse_policy(spec)
        self._settled = counts or Counts.empty()
        self._changes: dict[tuple[int, int], tuple[int, int, int]] = {}
        self._index = {name: i for i, name in enumerate(self._settled.items)}
        self._state: Any = None
        policy = self._spec.policy
        self._choose: Callable[..., tuple[int, int]]
        self._choose, self._update = _entries(policy.choose, policy.update)

    def join(self, names: Iterable[str]) -> tuple[str, ...]:
        """Add the names that are new. Returns warnings of twins."""
        new = dict.fromkeys(name for name in names if name not in self._index)
        warnings = twins(new, self._index) if new else ()
        if new:
            check_item_count(len(self._index) + len(new))
            self._index |= {name: i for i, name in enumerate(new, len(self._index))}
            self._state = None
        return warnings

    def add(self, left: str, right: str, wins: int = 0, losses: int = 0, ties: int = 0) -> None:
        """Change the record of `left` against `right`. A negative change takes votes back."""
        self.join((left, right))
        i, j = self._index[left], self._index[right]
        if i == j:
            return
        pair, change = ((i, j), (wins, losses)) if i < j else ((j, i), (losses, wins))
        won, lost, tied = self._changes.get(pair, (0, 0, 0))
        self._changes[pair] = (won + change[0], lost + change[1], tied + ties)
        if min(wins, losses, ties) < 0 or wins + losses + ties > _LARGEST_UPDATE:
            self._state = None
        if self._state is not None:
            with blas_threads_for(len(self._index)):
                for score in _interleaved(wins, losses, ties):
                    self._update(self._state, i, j, score, 1.0 - score)

    def counts(self) -> Counts:
        old = self._settled
        if self._changes or len(old.items) < len(self._index):
            rows = [pair + change for pair, change in self._changes.items()]
            changes = np.array(rows, np.int64).reshape(-1, 5).T
            columns = np.hstack([(old.first, old.second, old.wins, old.losses, old.ties), changes])
            self._settled, self._changes = Counts.from_pairs(tuple(self._index), *columns), {}
        return self._settled

    def choose(
        self,
        available: Sequence[str],
        *,
        round_number: int,
        stream: Stream,
        distinct: bool,
        pending: Iterable[tuple[str, str]] = (),
    ) -> tuple[str, str]:
        """A pair from `available`, which names each item once. `pending` duels await votes."""
        self.join(available)
        if len(available) == 1:
            return available[0], available[0]
        if self._state is None:
            self._state = self._spec.init(self.counts())
        names = {self._index[name]: name for name in available}
        # Sorted, so that the order in which the caller lists the items cannot matter.
        items = np.array(sorted(names), np.uint32)
        waiting = Counter(map(frozenset, pending))
        drawn = []
        for _ in range(_DRAWS_WHEN_PENDING):
            left, right = self._choose(self._state, items, round_number, bool(distinct), stream)
            drawn.append((names[left], names[right]))
            if not waiting[frozenset(drawn[-1])]:
                break
        return min(drawn, key=lambda pair: waiting[frozenset(pair)])


def _interleaved(wins: int, losses: int, ties: int) -> list[float]:
    """The votes' scores, evenly mixed: a false streak would mislead a step-by-step fit."""
    kinds = ((1.0, wins), (0.0, losses), (0.5, ties))
    places = [((k + 0.5) / count, score) for score, count in kinds for k in range(count)]
    return [score for _, score in sorted(places)]
