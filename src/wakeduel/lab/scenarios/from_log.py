"""The scenario that a vote log suggests.

A log holds only the pairs that were asked, so other pairs' votes have to be simulated.
"""

import numpy as np

from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.votes import VoteLog
from wakeduel.lab.scenarios.availability import Availability, stretches
from wakeduel.models.bradley_terry import fit_strengths

# A pair's own record is blended with this many imaginary votes that follow the ratings.
_PRIOR_VOTES = 10


def estimate_preferences(counts: Counts) -> Floats:
    """`(w + 10 p) / (n + 10)`, with `p` from the Bradley-Terry fit and ties as halves."""
    strengths, points = fit_strengths(counts), counts.points()
    fitted = 0.5 + 0.5 * np.tanh((strengths[:, None] - strengths) / 2)
    return np.asarray((points + _PRIOR_VOTES * fitted) / (points + points.T + _PRIOR_VOTES))


def lifetimes(log: VoteLog) -> tuple[Ints, Ints]:
    """The first and last round of each item, where one row is one round."""
    rounds = np.arange(1, len(log.left) + 1)
    first, last = np.full(len(log.items), len(rounds) + 1), np.zeros(len(log.items), np.int64)
    for side in (log.left, log.right):
        np.minimum.at(first, side, rounds)
        np.maximum.at(last, side, rounds)
    return first, last


def between(first: Ints, last: Ints) -> Availability:
    """Each item is available from its first round to its last."""
    ends = np.unique(np.concatenate([first - 1, last]))
    ends = ends[ends > 0]
    sets = [np.flatnonzero((first <= end) & (end <= last)).astype(np.uint16) for end in ends]
    return stretches(ends, [len(members) for members in sets], np.concatenate(sets))
