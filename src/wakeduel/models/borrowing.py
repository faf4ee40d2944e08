"""What the votes of other segments are worth to a policy in one segment.

    strength[segment, item] = shared[item] + N(0, spread²)

A vote elsewhere speaks of the shared strengths only through its own segment's terms, and those
speak of this segment only through its terms. Each step caps what any number of votes can say, so
each shrinks their weight. With no spread all votes count fully; with a large one, only a segment's
own. The spread is estimated from how far the segments' results stray from the shared fit. A few
odd segments may have one of their own, so that the many which agree cannot drown them.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, logsumexp, softmax

from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.votes import VoteLog
from wakeduel.models.fit import fit_strengths

_SPREADS = np.geomspace(0.005, 4.0, 24)
# The means of exponential priors: on the common spread, and on that of an odd segment.
_MEAN_SPREADS, _ODD = (0.25, 0.5), 0.1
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
        segment_of = entries // size
        likelihoods = _evidence(
            entries % size, segment_of, ends, won - votes * chance, self._information
        )
        #: In log-odds, for each segment from -1 up; and last, for one that has no votes.
        self.spreads = _spreads(likelihoods)
        self._to_shared = _passed_on(ends, self._information, self.spreads[self._segment])

    def counts(self, segment: int) -> Counts:
        """What all votes count for in this segment, which may have none. A tie is half of each.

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
        spread = self.spreads[min(segment + 1, len(self.spreads) - 1)]
        passed = self._to_shared * _passed_on(self._ends, shared, spread)[self._pair]
        return np.where(own, 1.0, passed)


def _passed_on(ends: Ints, information: Floats, spread: Floats | float) -> Floats:
    """The share of each pair's information that gets through the items' own terms.

    It is exact where all items meet one leader, and where all meet each other equally often.
    """
    of_items = _totals(ends, information)[ends].min(axis=0)
    return np.asarray(1 / (1 + spread**2 * (of_items + information)))


def _sums(groups: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(groups, values), np.float64)


def _totals(ends: Ints, values: Floats) -> Floats:
    return _sums(ends.ravel(), np.tile(values, 2))


def _evidence(
    items: Ints, segments: Ints, ends: Ints, surprises: Floats, information: Floats
) -> Floats:
    """Each segment's log-likelihood of each spread.

    `ends` index those entries, whose `items` and `segments` are given.
    """
    surprise = np.bincount(ends.ravel(), np.append(surprises, -surprises))
    held = np.maximum(_totals(ends, information), 1e-12)
    share = held / np.bincount(items, held)[items]
    telling, scores = share < 0.999, np.zeros(len(share))
    # The shared fit has absorbed this segment's share. What is left holds its own terms for the
    # item and for the item's opponents, and those of the other segments.
    others = (np.bincount(items, share**2)[items] - share**2)[telling] / (1 - share[telling]) ** 2
    opponents = (_totals(ends, information**2) / held**2)[telling]
    chance = (held * (1 - share))[telling]
    scores[telling] = surprise[telling] / np.sqrt(chance)
    exposure, squares, rows = (
        chance * (1 + others) * (1 + opponents),
        scores[telling] ** 2,
        segments[telling],
    )
    # Two items that only met each other have one surprise between them, and so do two segments.
    worth, count = -0.5 / (1 + opponents) / (1 + others), segments[-1] + 2
    variances = (1 + spread**2 * exposure for spread in _SPREADS)
    likelihoods = [np.bincount(rows, worth * (np.log(x) + squares / x), count) for x in variances]
    return np.transpose(likelihoods)


def _spreads(likelihoods: Floats) -> Floats:
    """Each segment's posterior spread: the common one, unless it is an odd segment."""
    common, odd = (log_softmax(np.log(_SPREADS) - _SPREADS / mean) for mean in _MEAN_SPREADS)
    as_odd = logsumexp(likelihoods + odd, axis=1, keepdims=True) + math.log(_ODD)
    either = np.logaddexp(likelihoods + math.log(1 - _ODD), as_odd)
    density = softmax(common + either.sum(axis=0))
    is_odd = np.exp(as_odd - either)
    own = softmax(likelihoods + odd, axis=1) @ _SPREADS**2
    return np.asarray(np.sqrt((is_odd * own[:, None] + (1 - is_odd) * _SPREADS**2) @ density))
