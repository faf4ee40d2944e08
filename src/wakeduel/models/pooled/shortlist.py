"""One item against a catalogue: its closest rivals, and its chance against all the others.

Given the item's own strength, the others count as independent of each other and of the shortlist.
Votes only ever correlate strengths positively, so by Slepian's inequality that cannot raise the
chance of beating them all.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from wakeduel.core.counts import Floats, Ints
from wakeduel.models.pooled.posterior import Posterior
from wakeduel.models.pooled.precision import DENSE_ITEMS, SOLVED_ITEMS, Precision

# Each place on the shortlist costs two solves, and each solve a few passes over the counts.
_SHORTEST, _WORK = 16, 20_000_000
_GRID = np.linspace(-3.5, 3.5, 29)


class Field(NamedTuple):
    #: Places among the available items: the item's own, then those of its closest rivals.
    shortlist: Ints
    #: The item's logit against each available item, and the same in standard deviations.
    logits: Floats
    leads: Floats
    #: Its chance to beat all that were left off, given its strength in standard deviations.
    beats_rest: Callable[[Floats], Floats]


def shortlist_length(posterior: Posterior) -> int:
    """How many items can be judged together, with their exact covariance."""
    if (size := len(posterior.counts.items)) <= DENSE_ITEMS:
        return size
    return min(max(_WORK // (len(posterior.counts.first) + 10 * size), _SHORTEST), SOLVED_ITEMS)


def draw_up(posterior: Posterior, indices: Ints, item: int) -> Field:
    """For the item at this place in `indices`."""
    length, own = shortlist_length(posterior), int(indices[item])
    logits, keep = (row[indices] for row in posterior.against(own))
    shared, apart = (x[indices] for x in _given(posterior.precision, own, length))
    slopes = keep * (shared[item] - shared)
    spreads = np.sqrt(keep**2 * apart + keep * posterior.fit.misfit)
    leads = logits / np.hypot(slopes, spreads)
    leads[item] = -np.inf
    closest = np.argsort(leads.round(9), kind="stable")
    rest = closest[length:]
    rest = rest[leads[rest] < 7]  # a million further off would add up to one chance in a million
    level, rise = logits[rest] / spreads[rest], slopes[rest] / spreads[rest]
    logarithms = [log_ndtr(level + rise * point).sum() for point in _GRID]
    return Field(closest[:length], logits, leads, lambda z: np.exp(np.interp(z, _GRID, logarithms)))


def _given(precision: Precision, item: int, draws: int) -> tuple[Floats, Floats]:
    """How far each strength moves with a standard deviation of the item's; and its variance then.

    The diagonal gives what is left once all other strengths are known, so draws only have to
    measure what its opponents add. That is little, unless a group has few links to the rest.
    """
    column = next(precision.columns(np.array([item])))
    follows, added = column / column[item], []
    for drawn in precision.deviations(draws):
        expected = precision.from_neighbours(drawn) / precision.diagonal[:, None]
        added.append(np.mean((expected - follows * drawn[item]) ** 2, axis=1))
    return column[:, 0] / np.sqrt(column[item]), 1 / precision.diagonal + np.mean(added, axis=0)
