"""Strengths on the Elo scale, with their intervals and the ranks that they allow."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.models.bradley_terry import PRIOR_VARIANCE, fit_strengths, strength_covariance

CENTRE = 1000.0
#: Rating points for one unit of log-strength: 400 for a factor of ten in the odds.
SCALE = 400 / math.log(10)
_TAIL = 0.025


class Ratings(NamedTuple):
    """One entry for each item. An interval is `rating ± margin`."""

    rating: Floats
    margin: Floats
    best_rank: Ints
    worst_rank: Ints


def rate(counts: Counts, ranked: NDArray[np.bool_], groups: Ints) -> Ratings:
    """Rate every item. Only the `ranked` ones set the centre and count towards others' ranks."""
    strengths = fit_strengths(counts)
    with blas_threads_for(len(strengths)):
        covariance = strength_covariance(counts, strengths)
    centred = np.zeros(len(strengths))
    variance = np.full(len(strengths), PRIOR_VARIANCE)
    most_ranked = np.bincount(groups, ranked).max()
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = np.flatnonzero(groups == group)
        core = members[ranked[members]]
        centred[members] = strengths[members] - strengths[core if len(core) else members].mean()
        # Measured against itself alone, an item would seem to be known exactly.
        variance[members] = _variance_about(covariance, members, core if len(core) > 1 else members)
        if len(core) < most_ranked:  # only the prior places this group beside the main one
            variance[members] += PRIOR_VARIANCE / len(members)
    margin = -ndtri(_TAIL) * SCALE * np.sqrt(variance)
    return Ratings(
        CENTRE + SCALE * centred, margin, *_rank_ranges(strengths, covariance, ranked, groups)
    )


def _variance_about(covariance: Floats, members: Ints, core: Ints) -> Floats:
    """The variance of each member's strength less the mean strength of the core."""
    with_mean = covariance[np.ix_(members, core)].mean(axis=1)
    of_mean = with_mean[np.searchsorted(members, core)].mean()
    variance: Floats = covariance.diagonal()[members] - 2 * with_mean + of_mean
    return np.maximum(variance, 0)


def _rank_ranges(
    strengths: Floats, covariance: Floats, ranked: NDArray[np.bool_], groups: Ints
) -> tuple[Ints, Ints]:
    """Count the rivals surely above and below each item, at 95% over all its comparisons."""
    size = len(strengths)
    field = np.where(ranked, np.count_nonzero(ranked), size)
    critical = ndtri(_TAIL / np.maximum(field - 1, 1)) ** 2
    variance = covariance.diagonal()
    above, below = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for start in range(0, size, 256):  # in bands, to need no second table of all pairs
        band = slice(start, start + 256)
        lead = strengths[band, None] - strengths
        spread = variance[band, None] + variance - 2 * covariance[band]
        sure = lead**2 > critical[band, None] * spread
        sure &= (groups[band, None] == groups) & (ranked | ~ranked[band, None])
        above[band], below[band] = (sure & (lead < 0)).sum(axis=1), (sure & (lead > 0)).sum(axis=1)
    return 1 + above, field - below
