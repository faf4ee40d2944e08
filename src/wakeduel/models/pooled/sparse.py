"""The pooled model fitted from counts, with no compiler and no table of all pairs.

`model` has the mathematics, and takes the same steps in compiled code for the policies.
"""

from typing import NamedTuple

import numpy as np

from wakeduel.core.blas_threads import one_blas_thread
from wakeduel.core.counts import Counts, Floats
from wakeduel.models.graph import item_totals
from wakeduel.models.pooled.precision import DENSE_ITEMS, Precision

#: Of each strength. It is narrow, so that an item with few votes is not taken for the best.
POOLED_PRIOR_VARIANCE = 1.0
#: σ² before any vote. It also stands as one imaginary pair in every later estimate.
PRIOR_MISFIT = 0.05
#: The least and the most that σ² may become.
MISFIT_RANGE = (0.003, 25.0)


class SparseFit(NamedTuple):
    """A pair's logit is `own + keep · (θ[first] − θ[second])`. Without votes they are 0 and 1."""

    strength: Floats  # θ, by item
    precision: Floats  # the diagonal of θ's precision matrix
    misfit: float  # σ²
    own: Floats  # by pair, in the order of the counts
    keep: Floats


def fit_sparse(
    counts: Counts,
    misfit_range: tuple[float, float] = MISFIT_RANGE,
) -> SparseFit:
    """The counts may hold fractions. Time and memory follow the items and the pairs with votes."""
    steps = _Steps(counts, misfit_range, POOLED_PRIOR_VARIANCE)
    if len(counts.first):
        with one_blas_thread:
            (_settle if len(counts.items) <= DENSE_ITEMS else _settle_by_secants)(steps)
    return SparseFit(steps.strength, steps.matrix.diagonal, steps.misfit, steps.own, steps.keep)


class _Steps:
    def __init__(self, counts: Counts, limits: tuple[float, float], variance: float) -> None:
        self.counts, self.limits = counts, limits
        self.won, self.votes = counts.pair_points, counts.pair_votes.astype(np.float64)
        self.misfit = min(PRIOR_MISFIT, limits[1])
        self.strength = np.zeros(len(counts.items))
        self.gap, self.own = np.zeros((2, len(self.won)))
        self.keep = np.ones(len(self.won))
        self.matrix = Precision(counts, self.own, 1 / variance)

    def newton(self, misfit: float) -> float:
        """Move every pair and strength one step, with σ² = `misfit`. Return the largest move."""
        counts, gap = self.counts, self.gap
        before = self.own + self.keep * gap
        chance = 0.5 + 0.5 * np.tanh(0.5 * before)
        expected = self.votes * chance
        surprise = self.won - expected
        # The extra curvature bounds the step after an upset, and vanishes with the gradient.
        bound = 0.5 * np.abs(surprise - (before - gap) / misfit) - 1 / (misfit + 2)
        curvature = np.maximum(expected * (1 - chance), bound)
        self.misfit, self.keep = misfit, 1 / (1 + misfit * curvature)
        self.own = misfit * self.keep * (curvature * before + surprise)
        logit = self.own + self.keep * gap
        pull = (logit - gap) / misfit
        self.matrix.weigh(curvature * self.keep)
        step = self.matrix.solve(
            item_totals(counts, pull, -pull) - self.strength * self.matrix.prior, 1e-3
        )
        self.strength += step
        self.gap = self.strength[counts.first] - self.strength[counts.second]
        return float(max(np.abs(logit - before).max(), np.abs(step).max()))

    def estimate(self, covariance: Floats | None = None) -> float:
        """The next σ², by MacKay's update. The diagonal precision stands in for no `covariance`."""
        first, second, share = self.counts.first, self.counts.second, 1 - self.keep
        variance = 1 / self.matrix.diagonal if covariance is None else covariance.diagonal()
        spread = variance[first] + variance[second]
        if covariance is not None:
            spread -= 2 * covariance[first, second]
        apart = self.own - share * self.gap
        freedom = share @ np.maximum(1 - share * spread / self.misfit, 0)
        return float((PRIOR_MISFIT + apart @ apart) / (1 + freedom))

    def limited(self, misfit: float) -> float:
        return min(max(misfit, self.limits[0]), self.limits[1])


def _settle(steps: _Steps) -> None:
    misfit, covariance = steps.misfit, None
    for _ in range(5):
        for _ in range(100):
            moved = steps.newton(misfit)
            if moved < 0.1:  # σ² means nothing while the logits are far from their places
                misfit = steps.limited(steps.estimate(covariance))
            if moved < 1e-3 and abs(misfit / steps.misfit - 1) < 0.003:
                break
        misfit = steps.limited(steps.estimate(covariance := steps.matrix.inverse()))
        if abs(misfit / steps.misfit - 1) < 0.01 + 1e-4 * len(steps.strength):
            break


def _settle_by_secants(steps: _Steps) -> None:
    """With a vote or two on each pair, MacKay's update creeps for a hundred steps.

    But σ² over its next estimate is nearly linear in σ², so a secant finds where they meet.
    """
    misfit, last = steps.misfit, None
    for _ in range(20):
        steps.newton(misfit)  # the first step under a new σ² has the extra curvature
        for _ in range(100):
            if steps.newton(misfit) < 0.03:
                break
        excess = misfit / (wanted := steps.estimate()) - 1
        if last and (slope := (excess - last[1]) / (misfit - last[0])) > 0:
            wanted = min(max(misfit - excess / slope, misfit / 20), misfit * 20)
        else:  # no secant yet, or none that leads anywhere: go far enough to draw one
            wanted = min(wanted, misfit / 1.5) if excess > 0 else max(wanted, misfit * 1.5)
        last, misfit = (misfit, excess), steps.limited(wanted)
        if abs(misfit - steps.misfit) <= 0.03 * misfit:
            break
