"""The spread of the pooled model's strengths, for a policy that estimates it."""

import math

from wakeduel.core.compiled import rare_kernel
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.totals import Totals
from wakeduel.models.fit import fit_items
from wakeduel.models.pooled.model import PIN, Model
from wakeduel.models.terms import Prior

#: In log-odds, before any vote. It also stands as one imaginary item in every later estimate.
_FIRST_SPREAD = 0.3


def spread_of(counts: Counts) -> float:
    """The one to start from: as a leaderboard of these counts has it."""
    if not len(counts.first):
        return _FIRST_SPREAD
    return fit_items(Totals.of_counts(counts), prior=Prior()).spreads[0].typical


@rare_kernel
def estimate_spread(model: Model) -> None:
    """Set the prior of the next fit from the last one, by MacKay's update."""
    size, precision = len(model.strength), model.prior.strength_precision
    # The votes say nothing of the mean, and the pin is no vote.
    squares, freedom = _FIRST_SPREAD**2, precision / (precision + PIN)
    for i in range(size):
        squares += model.strength[i] ** 2
        freedom += 1.0 - precision * model.last_fit.covariance[i, i]
    model.prior.strength_precision = max(freedom, 1.0) / squares


@rare_kernel
def spread_doubt(model: Model, moves: Floats) -> None:
    """How far each strength would move, if the spread were one standard error wider."""
    information = 0.5
    for i in range(len(moves)):
        held = model.prior.strength_precision * model.last_fit.covariance[i, i]
        moves[i] = min(held, 1.0) * model.strength[i]
        information += 0.5 * max(1.0 - held, 0.0) ** 2
    for i in range(len(moves)):
        moves[i] /= math.sqrt(information)
