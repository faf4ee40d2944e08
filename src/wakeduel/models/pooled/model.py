"""The pooled model's state, and the compiled steps that fit it.

    logit P[i, j] = θ[i] − θ[j] + ε[i, j],   θ ~ N(0, 1),   ε ~ N(0, σ²), antisymmetric

The posterior is Laplace's approximation. Around its current logit η, a pair with n votes and w
wins looks like one observation z = η + (w − n p) / h of precision h = n p (1 − p). Its logit is
then `own + keep · (θ[i] − θ[j])`, with `keep = 1 / (1 + σ² h)` and `own = (1 − keep) z`: a pair
with few votes keeps to θ, and a pair with many speaks for itself.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import Record, kernel, lapack, rare_kernel
from wakeduel.core.counts import Floats
from wakeduel.models.pooled.sparse import PRIOR_MISFIT

# LAPACK reads by columns, so its lower triangle is our upper one.
_cholesky, _square_triangle = lapack("dpotrf", "L"), lapack("dlauum", "L")
_invert_triangle = lapack("dtrtri", "LN")
#: Only differences of θ matter. A constant in every cell pins the mean and leaves them alone.
PIN = 100.0


class Prior(Record):
    strength_precision: float
    misfit: float  # σ², which is learnt between the next two
    least_misfit: float
    most_misfit: float
    refit_growth: float  # the share of new votes that brings a refit


class Seen(Record):
    pairs: int
    votes: int
    votes_at_fit: int


class LastFit(NamedTuple):
    precision: Floats
    covariance: Floats  # of θ about its mean; upper triangle only
    factor: NDArray[np.float32]  # upper triangular, with factor · factorᵀ = covariance


class Model(NamedTuple):
    prior: Prior
    seen: Seen
    points: Floats  # wins of row over column, ties as halves
    pairs: NDArray[np.uint16]  # the pairs with votes, in the first `seen.pairs` rows
    strength: Floats  # θ
    own: Floats
    keep: Floats
    precision: Floats  # the diagonal of θ's precision matrix, kept current vote by vote
    last_fit: LastFit
    scratch: Floats


@kernel
def logit_at(model: Model, strength: Floats, i: int, j: int) -> float:
    return float(model.own[i, j] + model.keep[i, j] * (strength[i] - strength[j]))


@kernel
def covariance_of(model: Model, i: int, j: int) -> float:
    return float(model.last_fit.covariance[min(i, j), max(i, j)])


@kernel
def _relinearise(model: Model, i: int, j: int, misfit: float) -> None:
    """One Newton step for the pair's own term, under the variance `misfit`."""
    logit = logit_at(model, model.strength, i, j)
    votes = model.points[i, j] + model.points[j, i]
    p = 1.0 / (1.0 + math.exp(-logit))
    surprise = model.points[i, j] - votes * p
    # An upset in a one-sided pair would throw the step far past the answer. Extra curvature
    # bounds the step, and vanishes with the gradient, so the answer stays the same.
    gradient = surprise - (logit - model.strength[i] + model.strength[j]) / misfit
    curvature = max(votes * p * (1.0 - p), 0.5 * abs(gradient) - 1.0 / (misfit + 2.0))
    keep = 1.0 / (1.0 + misfit * curvature)
    own = misfit * keep * (curvature * logit + surprise)
    model.keep[i, j] = model.keep[j, i] = keep
    model.own[i, j], model.own[j, i] = own, -own


@kernel
def absorb(model: Model, i: int, j: int, won: float, lost: float) -> None:
    """Count a vote, and move its own pair and two items at once, holding the rest still."""
    if model.points[i, j] + model.points[j, i] == 0.0:
        model.pairs[model.seen.pairs, 0], model.pairs[model.seen.pairs, 1] = i, j
        model.seen.pairs += 1
    model.points[i, j] += won
    model.points[j, i] += lost
    model.seen.votes += 1

    misfit = model.prior.misfit
    logit_before, keep_before = logit_at(model, model.strength, i, j), model.keep[i, j]
    _relinearise(model, i, j, misfit)
    pull = (logit_at(model, model.strength, i, j) - logit_before) / misfit
    gained = (keep_before - model.keep[i, j]) / misfit
    model.precision[i] += gained
    model.precision[j] += gained
    link = (1.0 - model.keep[i, j]) / misfit
    step = pull / (model.precision[i] * model.precision[j] - link * link)
    model.strength[i] += step * (model.precision[j] - link)
    model.strength[j] -= step * (model.precision[i] - link)


@rare_kernel
def newton_step(model: Model, misfit: float) -> float:
    """Move every pair and strength one step, with σ² = `misfit`. Return the largest move."""
    residual = model.scratch[0]
    for i in range(len(residual)):
        residual[i] = -model.strength[i] * model.prior.strength_precision
        model.precision[i] = model.prior.strength_precision
    model.prior.misfit = misfit
    largest = 0.0
    for row in range(model.seen.pairs):
        i, j = model.pairs[row, 0], model.pairs[row, 1]
        before = logit_at(model, model.strength, i, j)
        _relinearise(model, i, j, misfit)
        logit = logit_at(model, model.strength, i, j)
        largest = max(largest, abs(logit - before))
        pull = (logit - model.strength[i] + model.strength[j]) / misfit
        residual[i] += pull
        residual[j] -= pull
        link = (1.0 - model.keep[i, j]) / misfit
        model.precision[i] += link
        model.precision[j] += link
    return max(largest, _move_strengths(model))


@rare_kernel
def _move_strengths(model: Model) -> float:
    """Solve for the strengths' step by conjugate gradients, which visit only pairs with votes."""
    residual, direction, image = model.scratch[0], model.scratch[1], model.scratch[2]
    size, per_misfit = len(residual), 1.0 / model.prior.misfit
    error = 0.0
    for i in range(size):
        direction[i] = residual[i] / model.precision[i]
        error += residual[i] * direction[i]
    enough, moved = max(1e-6 * error, 1e-14), 0.0
    for _ in range(2 * size + 10):
        if error <= enough:
            break
        for i in range(size):
            image[i] = direction[i] * model.prior.strength_precision
        for row in range(model.seen.pairs):
            a, b = model.pairs[row, 0], model.pairs[row, 1]
            flow = (1.0 - model.keep[a, b]) * per_misfit * (direction[a] - direction[b])
            image[a] += flow
            image[b] -= flow
        curvature = 0.0
        for i in range(size):
            curvature += direction[i] * image[i]
        step, previous, error = error / curvature, error, 0.0
        for i in range(size):
            model.strength[i] += step * direction[i]
            moved = max(moved, abs(step * direction[i]))
            residual[i] -= step * image[i]
            error += residual[i] * residual[i] / model.precision[i]
        for i in range(size):
            direction[i] = residual[i] / model.precision[i] + error / previous * direction[i]
    return moved


@rare_kernel
def invert_precision(model: Model) -> None:
    """Bring `covariance` and `factor` up to date: the one step whose cost is cubic in the items."""
    size, table = len(model.strength), model.last_fit.covariance
    pin = PIN / size
    for i in range(size):
        for j in range(i + 1, size):
            table[i, j] = pin - (1.0 - model.keep[i, j]) / model.prior.misfit
        table[i, i] = pin + model.precision[i]
        model.last_fit.precision[i] = model.precision[i]
    _cholesky(table)
    _invert_triangle(table)
    for i in range(size):
        for j in range(i, size):
            model.last_fit.factor[i, j] = table[i, j]
    _square_triangle(table)
    model.seen.votes_at_fit = model.seen.votes


@rare_kernel
def estimate_misfit(model: Model) -> float:
    """The next σ², by MacKay's update, which reaches the fixed point of EM in far fewer steps."""
    misfit, strength, covariance = model.prior.misfit, model.strength, model.last_fit.covariance
    squares, freedom = PRIOR_MISFIT, 1.0
    for row in range(model.seen.pairs):
        i, j = model.pairs[row, 0], model.pairs[row, 1]
        squares += (logit_at(model, strength, i, j) - strength[i] + strength[j]) ** 2
        spread = covariance[i, i] + covariance[j, j] - 2.0 * covariance_of(model, i, j)
        share = 1.0 - model.keep[i, j]
        freedom += share * max(0.0, 1.0 - share * spread / misfit)
    return min(max(squares / freedom, model.prior.least_misfit), model.prior.most_misfit)
