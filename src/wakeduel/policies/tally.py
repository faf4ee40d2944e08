"""Counts that take one vote at a time."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from wakeduel.core.counts import Counts

_FEW_CHANGES = 4096


class Tally:
    def __init__(self, counts: Counts) -> None:
        #: By number. Append those that join.
        self.names, self.votes = list(counts.items), counts.votes
        self._settled, self._changes = counts, dict[tuple[int, int], list[int]]()
        self._settled_votes = self.votes

    def add(self, shown: Sequence[int], places: Sequence[int]) -> None:
        """Items that share a place tie only in a duel of two."""
        for (i, one), (j, other) in combinations(sorted(zip(shown, places, strict=True)), 2):
            if one != other or len(shown) == 2:
                self._changes.setdefault((i, j), [0, 0, 0])[2 if one == other else one > other] += 1
        self.votes += 1
        if len(self._changes) > _FEW_CHANGES + len(self._settled.first) // 4:
            self.counts()  # which takes far less memory

    def counts(self) -> Counts:
        old = self._settled
        if self.votes > self._settled_votes:
            rows = [(*pair, *change) for pair, change in self._changes.items()]
            changes = np.array(rows, np.int64).reshape(-1, 5).T
            columns = np.hstack([(old.first, old.second, old.wins, old.losses, old.ties), changes])
            new = Counts.from_pairs(self.names, *columns)
            self._settled, self._changes = replace(new, surplus=new.votes - self.votes), {}
            self._settled_votes = self.votes
        elif len(old.items) < len(self.names):
            self._settled = replace(old, items=tuple(self.names))
        return self._settled

    def record(self, left: int, right: int) -> tuple[int, int, int]:
        """The wins, losses and ties of `left`."""
        old, (i, j) = self._settled, sorted((left, right))
        wins, losses, ties = self._changes.get((i, j), (0, 0, 0))
        start, end = bisect_left(old.first, i), bisect_left(old.first, i + 1)
        if (at := bisect_left(old.second, j, start, end)) < end and old.second[at] == j:
            wins, losses = wins + int(old.wins[at]), losses + int(old.losses[at])
            ties += int(old.ties[at])
        return (wins, losses, ties) if left == i else (losses, wins, ties)
