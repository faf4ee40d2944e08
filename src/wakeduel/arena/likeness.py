"""Whether two runs of votes have more in common than independent ones would."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.counts import Ints
from wakeduel.outcome import RIGHT, TIE

# A shared stretch counts once chance would give it in one comparison of this many.
_STRETCH_ODDS = 10**6
_MIXER = np.uint64(0x9E3779B97F4A7C15)
#: Among few votes, so many may have been corrected.
FEW = 3


class Run(NamedTuple):
    """Votes in order. Equal `kinds` have the same winner and loser, or tie the same two."""

    kinds: Ints
    times: Ints

    @classmethod
    def of(cls, left: Ints, right: Ints, outcome: Ints, times: Ints) -> "Run":
        turned = np.where(outcome == TIE, left > right, outcome == RIGHT)
        first, second = np.where(turned, right, left), np.where(turned, left, right)
        return cls((first << 32) + (second << 1) + (outcome == TIE), times)

    def part(self, rows: slice) -> "Run":
        return Run(self.kinds[rows], self.times[rows])


def tallies(old: Run, new: Run) -> tuple[Ints, Ints, Ints]:
    """How many votes of each kind either has, and the place of each new row's kind."""
    kinds, places = np.unique(np.append(old.kinds, new.kinds), return_inverse=True)
    of_old, of_new = np.split(places, [len(old.kinds)])
    before = np.bincount(of_old, old.times, len(kinds)).astype(np.int64)
    return before, np.bincount(of_new, new.times, len(kinds)).astype(np.int64), of_new


def shared_stretch(old: Run, new: Run) -> tuple[int, int] | None:
    """The first row of `old` to start a stretch that `new` has too, and the same row of `new`."""
    if not len(old.kinds):
        return None
    (old_rows, old_steps), (new_rows, new_steps) = _steps(old), _steps(new)
    chance = _chance_of_equal(np.append(old_steps, new_steps))
    odds = _STRETCH_ODDS * len(old_steps) * len(new_steps)
    # Neighbouring steps differ in kind, which leaves less to chance than their numbers suggest.
    length = math.ceil(math.log(odds) / -math.log(min(1.5 * chance, 0.9)))
    if length > min(len(old_steps), len(new_steps)):
        return None
    stretches = _stretches(old_steps, length), _stretches(new_steps, length)
    _, in_old, in_new = np.intersect1d(*stretches, return_indices=True)
    if not len(in_old):
        return None
    return int(old_rows[in_old.min()]), int(new_rows[in_new[in_old.argmin()]])


def agree_in_place(old: Run, new: Run) -> bool:
    """Whether most rows of the shorter are the other's, laid side by side from either end."""
    rows = min(len(old.kinds), len(new.kinds))
    one, other = _hashed(old), _hashed(new)
    equal = max(np.mean(one[:rows] == other[:rows]), np.mean(one[-rows:] == other[-rows:]))
    return bool(equal >= min(0.9, (1 + _chance_of_equal(np.append(one, other))) / 2))


def too_close(before: Ints, now: Ints) -> bool:
    """Whether two tallies differ far less than the same votes, dealt out at random, ever do."""
    pooled, smaller = before + now, int(min(before.sum(), now.sum()))
    if pooled.sum() >= 10**9:  # more than NumPy can deal
        return False
    apart, random = smaller - np.minimum(before, now).sum(), np.random.default_rng(0)
    for deals in (10, max(10, min(2_000, 10**6 // len(pooled)))):
        dealt = random.multivariate_hypergeometric(pooled, smaller, deals)
        by_chance = smaller - np.minimum(dealt, pooled - dealt).sum(axis=1)
        if apart >= min(by_chance.min(), by_chance.mean() / 2):
            return False
    return True


def _hashed(run: Run) -> NDArray[np.uint64]:
    return np.asarray(run.kinds.astype(np.uint64) * _MIXER + run.times.astype(np.uint64))


def _steps(run: Run) -> tuple[Ints, NDArray[np.uint64]]:
    """Equal neighbours as one step, or all sorted files would look alike. And each step's row."""
    rows = np.flatnonzero(np.diff(run.kinds, prepend=-1))
    return rows, _hashed(Run(run.kinds[rows], np.add.reduceat(run.times, rows)))


def _stretches(steps: NDArray[np.uint64], length: int) -> NDArray[np.uint64]:
    hashes = np.zeros(len(steps) - length + 1, np.uint64)
    for offset in range(length):
        hashes = (hashes ^ (hashes >> np.uint64(29))) * _MIXER + steps[offset:][: len(hashes)]
    return hashes


def _chance_of_equal(values: NDArray[np.uint64]) -> float:
    return float(np.sum((np.unique(values, return_counts=True)[1] / len(values)) ** 2))
