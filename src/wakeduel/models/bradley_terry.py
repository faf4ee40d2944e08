"""The Bradley-Terry model: `logit P(i beats j) = strength[i] − strength[j]`, ties as halves."""

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, cholesky, lapack
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.sparse.linalg import cg
from scipy.special import expit

from wakeduel.core.counts import Counts, Floats
from wakeduel.models.covariance import (
    Covariance,
    Table,
    fits_table,
    inverse,
    newton_step,
    threads_for,
)
from wakeduel.models.graph import item_totals

#: Of the normal prior on each strength. It keeps an item that never lost at a finite rating.
PRIOR_VARIANCE = 3.0**2
#: The pooled model's is narrower, so that an item with few votes is not taken for the best.
POOLED_PRIOR_VARIANCE = 1.0

_DENSE_ITEMS = 200
_MOST_STEPS = 300
_TOLERANCE = 1e-7


def fit_strengths(counts: Counts) -> Floats:
    """The most probable log-strengths, by Newton's method with a line search."""
    with threads_for(len(counts.items)):
        return _newton(counts)


def _newton(counts: Counts) -> Floats:
    strengths = np.zeros(len(counts.items))
    if not len(counts.first):
        return strengths
    won, lost = counts.pair_points, counts.pair_votes - counts.pair_points

    def loss(point: Floats) -> float:
        gap = _gaps(counts, point)
        misfit = won * np.logaddexp(0, -gap) + lost * np.logaddexp(0, gap)
        return float(misfit.sum() + point @ point / (2 * PRIOR_VARIANCE))

    for _ in range(_MOST_STEPS):
        gap = _gaps(counts, strengths)
        surprise = won * expit(-gap) - lost * expit(gap)
        gradient = item_totals(counts, surprise, -surprise) - strengths / PRIOR_VARIANCE
        step = _solve(counts, _information(counts, strengths), gradient)
        reach = np.abs(_gaps(counts, step)).max()
        # A step that moves no logit by more than 1 always descends, so rounding cannot stall it.
        while reach > 1 and loss(strengths + step) > loss(strengths) - 0.1 * gradient @ step:
            step, reach = step / 2, reach / 2
        strengths += step
        if reach < _TOLERANCE:
            break
    return strengths


def strength_covariance(counts: Counts, strengths: Floats) -> Covariance:
    """The sandwich covariance of fitted strengths, for counts with at least one item.

    The prior is part of the filling as well as the bread, so what the votes leave open keeps
    the prior's variance. Without ties this is the inverse of the information.
    """
    information = _information(counts, strengths)
    left = variance_left_by_ties(counts, information) if counts.ties.any() else None
    if not fits_table(len(strengths)):
        solved = inverse(_sparse(counts, information), len(strengths), PRIOR_VARIANCE)
        return solved if left is None else solved.around(_sparse(counts, information * left))
    factor = cholesky(_precision(counts, information), overwrite_a=True)
    bread = np.asarray(lapack.dpotri(factor, overwrite_c=1)[0], np.float64)  # the upper triangle
    bread += np.triu(bread, 1).T
    if left is None:
        return Table(bread)
    root = cholesky(_precision(counts, information * left), lower=True, overwrite_a=True)
    half = np.asarray(blas.dtrmm(1.0, root, bread, side=1, lower=1, overwrite_b=1), np.float64)
    return Table(half @ half.T)


def variance_left_by_ties(counts: Counts, information: Floats) -> Floats:
    """For each pair, the variance of its votes as a share of what it would be without ties.

    A vote scored 0, ½ or 1 has variance `p(1 − p) − P(tie) / 4`. With few votes, a pair borrows
    its share from its items, an item from all votes, and those from four imaginary votes that are
    no ties. At least a quarter is always left, so that a run of ties cannot close an interval.
    """
    saved = counts.ties / 4
    weight = 5.0  # of a borrowed share: the information in twenty even votes
    overall = saved.sum() / (information.sum() + 1)
    of_item = (item_totals(counts, saved, saved) + weight * overall) / (
        item_totals(counts, information, information) + weight
    )
    borrowed = np.minimum(of_item[counts.first], of_item[counts.second])
    left: Floats = 1 - (saved + weight * borrowed) / (information + weight)
    return np.maximum(left, 0.25)


def _gaps(counts: Counts, strengths: Floats) -> Floats:
    return strengths[counts.first] - strengths[counts.second]


def _information(counts: Counts, strengths: Floats) -> Floats:
    gap = _gaps(counts, strengths)
    return counts.pair_votes * expit(gap) * expit(-gap)


def _diagonal(counts: Counts, weights: Floats) -> Floats:
    # The factor keeps the matrix positive definite where vast counts would round the prior away.
    return item_totals(counts, weights, weights) * (1 + 1e-12) + 1 / PRIOR_VARIANCE


def _precision(counts: Counts, weights: Floats) -> Floats:
    """The weighted Laplacian of the pairs plus the prior, laid out for LAPACK to work in place."""
    matrix = np.diag(_diagonal(counts, weights)).T
    matrix[counts.first, counts.second] = matrix[counts.second, counts.first] = -weights
    return matrix


def _sparse(counts: Counts, weights: Floats) -> csr_array:
    """The same as a sparse matrix."""
    pairs = counts.first.astype(np.int32), counts.second.astype(np.int32)
    upper = coo_array((weights, pairs), (len(counts.items),) * 2).tocsr()
    return csr_array(diags_array(_diagonal(counts, weights)) - upper - upper.T)


def _solve(counts: Counts, weights: Floats, gradient: Floats) -> Floats:
    """Newton's step: by conjugate gradients where that is quicker, unless they stall."""
    size = len(gradient)
    if size > _DENSE_ITEMS:
        matrix = _sparse(counts, weights)
        if not fits_table(size):
            return newton_step(matrix, gradient)
        scaling = diags_array(1 / matrix.diagonal())
        step, stalled = cg(matrix, gradient, rtol=1e-6, maxiter=size, M=scaling)
        if not stalled:
            return np.asarray(step, np.float64)
    factor = cho_factor(_precision(counts, weights), overwrite_a=True)
    return np.asarray(cho_solve(factor, gradient), np.float64)
