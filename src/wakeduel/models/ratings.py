"""Strengths on the Elo scale, with their intervals and the ranks that they allow."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.models.bradley_terry import PRIOR_VARIANCE
from wakeduel.models.covariance import Covariance, Table
from wakeduel.models.field import Field
from wakeduel.models.solved import Solved

CENTRE = 1000.0
#: Rating points for one unit of log-strength: 400 for a factor of ten in the odds.
SCALE = 400 / math.log(10)
_TAIL = 0.025
#: Rating points either way in an interval, for one standard deviation of log-strength.
REACH = -float(ndtri(_TAIL)) * SCALE
# With fewer points won, or fewer lost, an item's likelihood is far from normal.
_FEW_POINTS = 5
# Without a table, rivals are counted in classes whose variances differ by this factor at most.
_CLASS_WIDTH = 1.1


class Estimate(NamedTuple):
    strengths: Floats
    #: If votes were independent.
    covariance: Covariance
    #: How many times larger each item's variance is for clusters.
    inflation: Floats
    #: The votes, as the fit weighed them.
    counts: Counts


class Ratings(NamedTuple):
    """One entry for each item. An interval is `rating ± margin`."""

    rating: Floats
    margin: Floats
    best_rank: Ints
    worst_rank: Ints


def rate(estimate: Estimate, field: Field) -> Ratings:
    strengths, centred = estimate.strengths, np.zeros(len(estimate.strengths))
    independent = estimate.covariance.variances(field)[: len(strengths)]
    variance = inflated(independent, estimate.inflation)
    most_ranked = np.bincount(field.groups, field.ranked).max()
    for members, ranked in field.members():
        centred[members] = strengths[members] - strengths[ranked if len(ranked) else members].mean()
        if len(ranked) < most_ranked:  # only the prior places this group beside the main one
            variance[members] += PRIOR_VARIANCE / len(members)
    ranges = _rank_ranges(estimate, independent, field.groups)
    return Ratings(CENTRE + SCALE * centred, REACH * np.sqrt(variance), *ranges)


def inflated(variance: Floats, inflation: Floats) -> Floats:
    """Votes never leave less known than the prior does."""
    return np.maximum(variance, np.minimum(variance * inflation, PRIOR_VARIANCE))


def pair_inflation(inflation: Floats, variance: Floats, first: Ints, second: Ints) -> Floats:
    """For the difference of two items: theirs, weighed by what each adds to it."""
    weight = variance + 1e-300
    excess = weight * (inflation - 1)
    return np.asarray(1 + (excess[first] + excess[second]) / (weight[first] + weight[second]))


def _rank_ranges(estimate: Estimate, centred: Floats, groups: Ints) -> tuple[Ints, Ints]:
    """Count the rivals surely above and below each item, at 95% over all its comparisons."""
    strengths, covariance, inflation, counts = estimate
    size = len(strengths)
    critical = ndtri(_TAIL / max(size - 1, 1)) ** 2
    rising, falling = (_overstated(counts, strengths, critical, way) for way in (1, -1))
    if isinstance(covariance, Table):
        table = covariance.matrix[:size, :size]
        above, below = _sure_pairs(estimate, table, centred, groups, critical, rising, falling)
        return 1 + above, size - below
    assert isinstance(covariance, Solved)
    whole = covariance.parts_in_gaps(centred)
    up, down = (critical * inflation * np.maximum(whole - x, whole / 4) for x in (rising, falling))
    whole = critical * inflation * whole
    above, below = (
        np.maximum(_sure_above(x, groups, own, whole), _sure_above(x, groups, whole, theirs))
        for x, own, theirs in ((strengths, up, down), (-strengths, down, up))
    )
    return 1 + above, size - below


def _sure_above(strengths: Floats, groups: Ints, own: Floats, theirs: Floats) -> Ints:
    """How many of each item's group lead it by more than `sqrt(own[item] + theirs[rival])`."""
    # The groups lie along one line, so that a search counts within all of them at once.
    span = np.ptp(strengths) + 1
    places = strengths - strengths.min() + groups * span
    order = np.argsort(places, kind="stable")
    places, ends, own, theirs = (x[order] for x in (places, (groups + 1) * span - 0.5, own, theirs))
    classes = np.floor(np.log(np.maximum(theirs, 1e-12)) / math.log(_CLASS_WIDTH))
    count = np.zeros(len(order), np.int64)
    for each in np.unique(classes):
        rivals = places[among := classes == each]
        bar = np.minimum(places + np.sqrt(own + theirs[among].max()), ends)
        count += np.searchsorted(rivals, ends, "right") - np.searchsorted(rivals, bar, "right")
    count[order] = count.copy()
    return count


def _sure_pairs(
    estimate: Estimate,
    covariance: Floats,
    centred: Floats,
    groups: Ints,
    critical: float,
    rising: Floats,
    falling: Floats,
) -> tuple[Ints, Ints]:
    strengths, inflation, variance = estimate.strengths, estimate.inflation, covariance.diagonal()
    items = np.arange(size := len(strengths))
    above, below = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for start in range(0, size, 256):  # in bands, to need no second table of all pairs
        band = slice(start, start + 256)
        lead = strengths[band, None] - strengths
        spread = variance[band, None] + variance - 2 * covariance[band]
        if rising.any() or falling.any():
            # Only one of the two items' parts, since they may be the same uncertainty.
            as_weaker = np.maximum(rising[band, None], falling)
            as_stronger = np.maximum(falling[band, None], rising)
            spread = np.maximum(spread - np.where(lead < 0, as_weaker, as_stronger), spread / 4)
        if (inflation > 1).any():
            spread *= pair_inflation(inflation, centred, items[band, None], items)
        sure = (lead**2 > critical * spread) & (groups[band, None] == groups)
        above[band], below[band] = (sure & (lead < 0)).sum(axis=1), (sure & (lead > 0)).sum(axis=1)
    return above, below


def _overstated(counts: Counts, strengths: Floats, critical: float, way: int) -> Floats:
    """How much of each item's variance does not apply to a rise (`way` is 1) or a fall (-1).

    An item that never won may be far weaker than rated, but not far stronger. So find the move at
    which its likelihood ratio reaches `critical`, and the variance that would give the same.
    """
    items, others = np.append(counts.first, counts.second), np.append(counts.second, counts.first)
    votes, size = np.tile(counts.pair_votes, 2), len(strengths)
    won = np.append(counts.pair_points, counts.pair_votes - counts.pair_points)
    lopsided = np.bincount(items, won if way > 0 else votes - won, size) < _FEW_POINTS
    items, others, votes = (x[lopsided[items]] for x in (items, others, votes))
    gap = way * (strengths[items] - strengths[others])

    def total(values: Floats) -> Floats:
        return np.asarray(np.bincount(items, votes * values, size), np.float64)

    variance = 1 / (total(expit(gap) * expit(-gap)) + 1 / PRIOR_VARIANCE)
    move = np.sqrt(critical * variance)
    for _ in range(8):  # Newton's method
        moved = gap + move[items]
        slope = total(expit(moved) - expit(gap)) + move / PRIOR_VARIANCE
        drop = total(np.logaddexp(0, moved) - np.logaddexp(0, gap) - expit(gap) * move[items])
        move -= (drop + move**2 / (2 * PRIOR_VARIANCE) - critical / 2) / slope
    return np.asarray(np.maximum(variance - move**2 / critical, 0) * lopsided)
