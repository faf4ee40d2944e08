"""The policies' compiled fit: from counts, and vote by vote. `model` has the mathematics."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.compiled import entry, kernel, rare_kernel, signed
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.models.pooled.model import (
    LastFit,
    Model,
    Prior,
    Seen,
    absorb,
    estimate_misfit,
    invert_precision,
    newton_step,
)
from wakeduel.models.pooled.sparse import MISFIT_RANGE, POOLED_PRIOR_VARIANCE, PRIOR_MISFIT


def fit(
    counts: Counts,
    misfit_range: tuple[float, float] = MISFIT_RANGE,
    refit_growth: float = 0.02,
    variance: float = POOLED_PRIOR_VARIANCE,
) -> Model:
    """The model of these counts, fitted from scratch."""
    size, pair_count = len(counts.items), len(counts.first)
    pairs = np.zeros((size * (size - 1) // 2, 2), np.uint16)
    pairs[:pair_count, 0], pairs[:pair_count, 1] = counts.first, counts.second
    least, most = misfit_range
    model = Model(
        prior=Prior(1 / variance, min(PRIOR_MISFIT, most), least, most, refit_growth),
        seen=Seen(pair_count, counts.votes),
        points=counts.points(),
        pairs=pairs,
        strength=np.zeros(size),
        own=np.zeros((size, size)),
        keep=np.ones((size, size)),
        precision=np.full(size, 1 / variance),
        last_fit=LastFit(
            np.full(size, 1 / variance),
            variance * np.eye(size),
            math.sqrt(variance) * np.eye(size, dtype=np.float32),
        ),
        scratch=np.zeros((3, size)),
    )
    if pair_count:
        with blas_threads_for(size):
            _settle(model)
    return model


@entry
def _settle(model: Model) -> None:
    misfit = model.prior.misfit
    for inversions in range(5):
        for _ in range(100):
            moved = newton_step(model, misfit)
            if inversions == 0:  # a cheap stand-in, so that one inversion is usually enough
                for i in range(len(model.strength)):
                    model.last_fit.covariance[i, i] = 1.0 / model.precision[i]
            if moved < 0.1:  # σ² means nothing while the logits are far from their places
                misfit = estimate_misfit(model)
            if moved < 1e-3 and abs(misfit / model.prior.misfit - 1.0) < 0.003:
                break
        invert_precision(model)
        misfit = estimate_misfit(model)
        if abs(misfit / model.prior.misfit - 1.0) < 0.01 + 1e-4 * len(model.strength):
            break


@kernel
def learn(model: Model, i: int, j: int, won: float, lost: float) -> None:
    """Take one vote. It counts at once for its own items, and for the rest at the next refit."""
    absorb(model, i, j, won, lost)
    fresh = model.seen.votes - model.seen.votes_at_fit
    # Waiting for K²/2000 votes holds a refit's cubic cost to a linear one per vote.
    if 2000 * fresh >= len(model.strength) ** 2 and (
        fresh >= model.prior.refit_growth * model.seen.votes_at_fit
        or model.precision[i] > 1.5 * model.last_fit.precision[i]
        or model.precision[j] > 1.5 * model.last_fit.precision[j]
    ):
        refit(model)


def ranking_learner(learn: Callable[[Any, int, int, float, float], None]) -> Callable[..., None]:
    """For a model with a `strength`, and this way to take a vote."""

    @kernel
    def learn_ranking(model: Any, shown: NDArray[np.uint32], places: Ints, odds: Floats) -> None:
        """Take a ranking as its wins, with Plackett-Luce's weights at the present strengths.

        Items that share a place are taken to have each of their turns equally often, which is
        exact if they are equally strong. `odds` is scratch.
        """
        for a, item in enumerate(shown):
            odds[a] = math.exp(model.strength[item])
        for a, winner in enumerate(shown):
            behind, beside, tied = 0.0, 0.0, 0
            for b in range(len(shown)):
                behind += odds[b] * (places[b] > places[a])
                beside += odds[b] * (places[b] == places[a] and b != a)
                tied += places[b] == places[a]
            share = 0.0
            for waiting in range(tied):
                share += 1.0 / (tied * (behind + odds[a] + beside * waiting / max(tied - 1, 1)))
            for b, loser in enumerate(shown):
                if places[b] > places[a]:
                    learn(model, signed(winner), signed(loser), (odds[a] + odds[b]) * share, 0.0)

    return learn_ranking


learn_ranking = ranking_learner(learn)


@rare_kernel
def refit(model: Model) -> None:
    misfit = estimate_misfit(model)
    for _ in range(10):
        if newton_step(model, misfit) < 0.1:
            break
    invert_precision(model)
