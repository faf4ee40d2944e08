"""Whether two runs of votes have more in common than independent ones would."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.context import NO_TIME
from wakeduel.core.counts import Ints
from wakeduel.core.rankings import Rankings
from wakeduel.core.votes import RIGHT, TIE

# A shared stretch counts once chance would give it in one comparison of this many.
_STRETCH_ODDS = 10**6
_RARELY = 0.01
_MIXER = np.uint64(0x9E3779B97F4A7C15)
#: Among few votes, so many may have been corrected.
FEW = 3
_LONGEST_CORRECTION, _LONGEST_EDITED = 30, 200

Mask = NDArray[np.bool_]


class Votes(NamedTuple):
    #: The left items, the right items, the outcomes, and how many votes each stands for.
    table: Ints
    #: The times, and hashes of the voters and the prompts, which are 0 where there is none.
    marks: Ints
    rankings: Rankings | None = None

    @property
    def timed(self) -> Mask:
        return np.asarray(self.marks[0] != NO_TIME)

    def take(self, rows: Ints) -> "Votes":
        ranked = self.rankings and self.rankings.take(rows)
        return Votes(self.table[:, rows], self.marks[:, rows], ranked)

    def items(self) -> list[int]:
        entrants = self.rankings.items if self.rankings else np.zeros(0, np.int64)
        return list(np.union1d(self.table[:2], entrants).tolist())


class Run(NamedTuple):
    """Votes in order. Equal `kinds` give the same items the same places."""

    kinds: Ints
    times: Ints

    @classmethod
    def of(cls, votes: "Votes", numbers: Ints) -> "Run":
        """With these `numbers` for the items."""
        (left, right), (outcome, times) = numbers[votes.table[:2]], votes.table[2:]
        turned = np.where(outcome == TIE, left > right, outcome == RIGHT)
        first, second = np.where(turned, right, left), np.where(turned, left, right)
        kinds = (first << 32) + (second << 1) + (outcome == TIE)
        if ranked := votes.rankings:
            kinds[ranked.sizes > 0] = _kinds_of_rankings(ranked, numbers)
        return cls(kinds, times)

    def backwards(self) -> "Run":
        return Run(self.kinds[::-1], self.times[::-1])

    def first(self, votes: int) -> "Run":
        """With only its first so many votes."""
        return self.part(np.cumsum(self.times) <= votes)

    def part(self, rows: Mask) -> "Run":
        """With no votes in the other rows."""
        return Run(self.kinds, self.times * rows)


def tallies(old: Run, new: Run) -> tuple[Ints, Ints, Ints]:
    """How many votes of each kind either has, and the place of each new row's kind."""
    kinds, places = np.unique(np.append(old.kinds, new.kinds), return_inverse=True)
    of_old, of_new = np.split(places, [len(old.kinds)])
    before = np.bincount(of_old, old.times, len(kinds)).astype(np.int64)
    return before, np.bincount(of_new, new.times, len(kinds)).astype(np.int64), of_new


def shared_stretches(old: Run, new: Run) -> tuple[Mask, Mask]:
    """The rows of each that lie in a stretch which the other has too."""
    (old_rows, old_steps), (new_rows, new_steps) = _steps(old), _steps(new)
    chance = _chance_of_equal(np.append(old_steps, new_steps))
    odds = _STRETCH_ODDS * max(len(old_steps), 1) * len(new_steps)
    # Neighbouring steps differ in kind, which leaves less to chance than their numbers suggest.
    length = math.ceil(math.log(odds) / -math.log(min(1.5 * chance, 0.9)))
    ours, theirs = _stretches(old_steps, length), _stretches(new_steps, length)

    def covered(starts: Mask, rows: Ints, run: Run) -> Mask:
        steps = np.convolve(np.append(starts, False), np.ones(length))[: len(rows)] > 0
        return np.repeat(steps, np.diff(rows, append=len(run.kinds)))

    in_old, in_new = np.isin(ours, theirs), np.isin(theirs, ours)
    return covered(in_old, old_rows, old), covered(in_new, new_rows, new)


def shared_rows(old: Run, new: Run) -> int:
    """How many new rows lie in a stretch that the old ones have too, forwards or backwards."""
    return max(int(shared_stretches(x, new)[1].sum()) for x in (old, old.backwards()))


def outside(in_old: Mask, in_new: Mask) -> tuple[Mask, Mask]:
    """Given the shared stretches of two extracts, the rows of each that the other does not span."""
    gaps = np.cumsum(in_old)
    old_far = ~in_old & (np.bincount(gaps, ~in_old)[gaps] > _LONGEST_CORRECTION)
    new_far = np.zeros(len(in_new), np.bool_)
    for step in (1, -1):
        edited = _lead(in_old[::step])  # rows that both may have, too much edited for a stretch
        lead = _lead(in_new[::step]) - edited * (edited < _LONGEST_EDITED)
        if lead > _LONGEST_CORRECTION:
            new_far[::step][:lead] = True
    return old_far, new_far


def is_sorted(table: Ints) -> bool:
    """Whether the rows are grouped by an item or the outcome, so that their order tells nothing."""
    runs = ((np.count_nonzero(np.diff(column)) + 1, len(np.unique(column))) for column in table[:3])
    return any(1 < kinds == count <= table.shape[1] / 3 for count, kinds in runs)


def agree_in_place(old: Run, new: Run) -> bool:
    """Whether most rows of the shorter are the other's, laid side by side from either end."""
    rows = min(len(old.kinds), len(new.kinds))
    one, other = _hashed(old), _hashed(new)
    equal = max(np.mean(one[:rows] == other[:rows]), np.mean(one[-rows:] == other[-rows:]))
    return bool(equal >= min(0.9, (3 + _chance_of_equal(np.append(one, other))) / 4))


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


def included_beyond_chance(before: Ints, now: Ints) -> bool:
    """Whether `now` includes all of `before`, as it rarely would with the votes dealt at random."""
    if (before > now).any():
        return False
    from scipy.special import betainc

    pooled = (before + now)[now > 0]
    most = pooled // 2  # of each kind, so many may be dealt to the earlier side
    chances = betainc(pooled - most, most + 1, now.sum() / pooled.sum())
    return bool(chances.prod() < _RARELY)


def _kinds_of_rankings(ranked: Rankings, numbers: Ints) -> Ints:
    """Hashes, above any kind of pair. As sums, they do not depend on the order shown."""
    order, level, rows, sizes, ends, _, _ = ranked.levels
    ahead = (ends - sizes - ranked.starts[rows])[level]
    mixed = ((numbers[ranked.items[order]] + 1 << 32) + ahead).astype(np.uint64)
    for _round in range(3):
        mixed = (mixed ^ (mixed >> np.uint64(29))) * _MIXER
    sums = np.add.reduceat(mixed, ranked.starts[ranked.sizes > 0])
    return np.asarray((sums >> np.uint64(2)).astype(np.int64) | 1 << 62)


def _lead(shared: Mask) -> int:
    return int(shared.argmax()) if shared.any() else 0


def _hashed(run: Run) -> NDArray[np.uint64]:
    return np.asarray(run.kinds.astype(np.uint64) * _MIXER + run.times.astype(np.uint64))


def _steps(run: Run) -> tuple[Ints, NDArray[np.uint64]]:
    """Equal neighbours as one step, or all sorted files would look alike. And each step's row."""
    rows = np.flatnonzero(np.diff(run.kinds, prepend=-1))
    return rows, _hashed(Run(run.kinds[rows], np.add.reduceat(run.times, rows)))


def _stretches(steps: NDArray[np.uint64], length: int) -> NDArray[np.uint64]:
    hashes = np.zeros(max(len(steps) - length + 1, 0), np.uint64)
    for offset in range(length):
        hashes = (hashes ^ (hashes >> np.uint64(29))) * _MIXER + steps[offset:][: len(hashes)]
    return hashes


def _chance_of_equal(values: NDArray[np.uint64]) -> float:
    return float(np.sum((np.unique(values, return_counts=True)[1] / len(values)) ** 2))
