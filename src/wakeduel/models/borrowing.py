"""What the votes of other segments are worth in one segment.

    strength[segment, item] = shared[item] + N(0, spread²)

A vote elsewhere speaks of the shared strengths only through its own segment's terms, and those
speak of this segment only through its terms. Each step caps what any number of votes can say, so
each shrinks their weight. With no spread all votes count fully; with a large one, only a segment's
own. The spread is estimated from how far the segments' results stray from the shared fit.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.votes import VoteLog
from wakeduel.models.bradley_terry import fit_strengths

_SPREADS = np.geomspace(0.005, 4.0, 48)
# The mean of the spread's exponential prior.
_USUAL_SPREAD = 0.25
# What a segment has borrowed is worked out again once all votes have grown by this share.
_GROWTH = 0.1


def next_review(votes: int) -> int:
    return votes + max(1, int(_GROWTH * votes))


class Borrowing:
    def __init__(self, log: VoteLog, weights: Floats, segments: NDArray[Any]) -> None:
        """One pair vote or more, what each counts for, and its segment's number, from -1 up."""
        size = len(log.items)
        self._items = log.items
        first, second = np.minimum(log.left, log.right), np.maximum(log.left, log.right)
        pairs, pair = np.unique(first.astype(np.int64) * size + second, return_inverse=True)
        # A cell holds the votes of one segment on one pair.
        keys = pair + len(pairs) * (segments.astype(np.int64) + 1)
        cells, self._cell = np.unique(keys, return_inverse=True)
        self._segment, self._pair = np.divmod(cells, len(pairs))
        self._ends = np.array(np.divmod(pairs, size))
        points = np.where(log.left == first, log.scores, 1 - log.scores)
        self._votes = votes = _sums(self._cell, weights)
        self._won = won = _sums(self._cell, weights * points)

        strengths, ends = fit_strengths(self._counted(1.0)), self._ends[:, self._pair]
        chance = expit(strengths[ends[0]] - strengths[ends[1]])
        self._information: Floats = votes * chance * (1 - chance)
        entries, ends = np.unique(ends + size * self._segment, return_inverse=True)
        ends = ends.reshape(2, -1)
        #: The spread in log-odds; and for each segment, from -1 up, its largest surprise in
        #: standard deviations.
        self.spread, scores = _spread(entries % size, ends, won - votes * chance, self._information)
        self.straying = np.zeros(self._segment[-1] + 1)
        np.maximum.at(self.straying, entries // size, np.abs(scores))
        self._to_shared = self._passed_on(ends, self._information)

    def shares(self, segment: int) -> Floats:
        """How much of each vote counts in this segment, which may have none of its own."""
        return np.asarray(self._of_cells(segment)[self._cell])

    def counts(self, segment: int) -> Counts:
        """The same, added up. A tie is half a win and half a loss.

        Their `votes` are all of them, since a policy sets those against all the rounds.
        """
        counts = self._counted(self._of_cells(segment))
        return replace(counts, surplus=counts.votes - round(self._votes.sum()))

    def _counted(self, shares: Floats | float) -> Counts:
        won, lost = (
            np.bincount(self._pair, x * shares) for x in (self._won, self._votes - self._won)
        )
        return Counts(
            self._items, self._ends[0], self._ends[1], won, np.maximum(lost, 0), np.zeros(len(won))
        )

    def _of_cells(self, segment: int) -> Floats:
        own = self._segment == segment + 1
        shared = _sums(self._pair, self._information * self._to_shared * ~own)
        passed = self._to_shared * self._passed_on(self._ends, shared)[self._pair]
        return np.where(own, 1.0, passed)

    def _passed_on(self, ends: Ints, information: Floats) -> Floats:
        """The share of each pair's information that gets through the items' own terms.

        It is exact where all items meet one leader, and where all meet each other equally often.
        """
        of_items = _totals(ends, information)[ends].min(axis=0)
        return np.asarray(1 / (1 + self.spread**2 * (of_items + information)))


def _sums(groups: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(groups, values), np.float64)


def _totals(ends: Ints, values: Floats) -> Floats:
    return _sums(ends.ravel(), np.tile(values, 2))


def _spread(
    items: Ints, ends: Ints, surprises: Floats, information: Floats
) -> tuple[float, Floats]:
    """The posterior mean, and each item's surprise in each segment. `ends` index those entries."""
    surprise = np.bincount(ends.ravel(), np.append(surprises, -surprises))
    held = np.maximum(_totals(ends, information), 1e-12)
    share = held / np.bincount(items, held)[items]
    telling, scores = share < 0.999, np.zeros(len(share))
    # The shared fit has absorbed this segment's share. What is left holds its own terms for the
    # item and for the item's opponents, and those of the other segments.
    others = (np.bincount(items, share**2)[items] - share**2)[telling] / (1 - share[telling]) ** 2
    opponents = (_totals(ends, information**2) / held**2)[telling]
    chance = (held * (1 - share))[telling]
    variance = 1 + _SPREADS[:, None] ** 2 * chance * (1 + others) * (1 + opponents)
    scores[telling] = surprise[telling] / np.sqrt(chance)
    misfit = np.log(variance) + scores[telling] ** 2 / variance
    # Two items that only met each other have one surprise between them, and so do two segments.
    log_density = -0.5 * misfit @ (1 / (1 + opponents) / (1 + others))
    log_density += np.log(_SPREADS) - _SPREADS / _USUAL_SPREAD
    density = np.exp(log_density - log_density.max())
    return float(density @ _SPREADS / density.sum()), scores
