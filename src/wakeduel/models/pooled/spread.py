"""The spread of the pooled model's strengths, for a policy that estimates it."""

import math

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.compiled import entry, rare_kernel
from wakeduel.core.counts import Counts, Floats
from wakeduel.models.pooled.fitting import fit, refit
from wakeduel.models.pooled.model import PIN, Model

#: In log-odds, before any vote. It also stands as one imaginary item in every later estimate.
_FIRST_SPREAD = 0.3
_MOST_FITS, _AGREED = 20, 0.005


def fit_with_spread(counts: Counts, misfit_range: tuple[float, float]) -> Model:
    model = fit(counts, misfit_range, variance=_FIRST_SPREAD**2)
    if len(counts.first):
        with blas_threads_for(len(counts.items)):
            _follow_from_python(model)
    return model


@entry
def _follow_from_python(model: Model) -> None:
    follow_spread(model)


@rare_kernel
def follow_spread(model: Model) -> None:
    """After a fit: estimate the spread and fit again, until the two agree."""
    for _ in range(_MOST_FITS):
        earlier = model.prior.strength_precision
        _estimate_spread(model)
        if abs(model.prior.strength_precision / earlier - 1.0) < _AGREED:
            break
        refit(model)


@rare_kernel
def _estimate_spread(model: Model) -> None:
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
