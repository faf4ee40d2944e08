"""The covariance of a fit's terms, which are the items' strengths and then any effects.

Up to `TABLE_ITEMS` items, matrices are dense and the covariance is a `Table`. With more they are
sparse, and it is `Solved` for.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import cg

from wakeduel.core.blas_threads import blas_threads_for, one_blas_thread
from wakeduel.core.counts import Floats, Ints
from wakeduel.models.field import Field
from wakeduel.models.laplacian import Gram, Laplacian
from wakeduel.models.solved import Solved

TABLE_ITEMS = 2_000
_MOST_ITERATIONS = 2_000

#: A NumPy array, or a sparse one.
Matrix = Any


class Covariance(Protocol):
    def variances(self, field: Field) -> Floats:
        """Of each item about its centre, and of any further terms as they are."""

    def of_effects(self, count: int) -> Floats:
        """The variances of the last terms."""

    def of_gaps(self, left: Ints, right: Ints) -> Floats:
        """The variances of the differences between items that have met."""

    def around(self, filling: Matrix, grams: Sequence[Gram] = ()) -> "Covariance":
        """The sandwich with this as its bread. The `grams` add to the filling."""


@dataclass(frozen=True, eq=False)
class Table:
    matrix: Floats

    def variances(self, field: Field) -> Floats:
        variance = self.matrix.diagonal().copy()
        for members, core in field.cores():
            with_mean = self.matrix[np.ix_(members, core)].mean(axis=1)
            variance[members] += with_mean[np.searchsorted(members, core)].mean() - 2 * with_mean
        return np.maximum(variance, 0)

    def of_effects(self, count: int) -> Floats:
        return self.matrix.diagonal()[-count:]

    def of_gaps(self, left: Ints, right: Ints) -> Floats:
        variance = self.matrix.diagonal()
        return np.maximum(variance[left] + variance[right] - 2 * self.matrix[left, right], 1e-300)

    def around(self, filling: Matrix, grams: Sequence[Gram] = ()) -> "Table":
        for gram in grams:
            filling = filling + gram.table()
        return Table(self.matrix @ filling @ self.matrix)


def fits_table(items: int) -> bool:
    return items <= TABLE_ITEMS


def threads_for(items: int) -> AbstractContextManager[None]:
    """Without a table there are only small products, between which more threads would spin."""
    return blas_threads_for(items) if fits_table(items) else one_blas_thread


def inverse(precision: Matrix, items: int, prior_variance: float) -> Covariance:
    if not isinstance(precision, np.ndarray):
        return Solved(Laplacian(precision[:items, :items], prior_variance), precision)
    return Table(np.asarray(cho_solve(cho_factor(precision), np.eye(len(precision)))))


def with_prior(information: Matrix, prior_variance: float) -> Matrix:
    """A dense matrix is changed in place."""
    # The factor keeps it positive definite where vast counts would round the prior away.
    if not isinstance(information, np.ndarray):
        return csr_array(
            information + diags_array(information.diagonal() * 1e-12 + 1 / prior_variance)
        )
    np.fill_diagonal(information, information.diagonal() * (1 + 1e-12) + 1 / prior_variance)
    return information


def newton_step(precision: Matrix, gradient: Floats) -> Floats:
    """Of a sparse matrix by conjugate gradients, whose step descends even if they stall."""
    if isinstance(precision, np.ndarray):
        return np.asarray(cho_solve(cho_factor(precision), gradient), np.float64)
    scaling = diags_array(1 / precision.diagonal())
    step = cg(precision, gradient, rtol=1e-6, maxiter=_MOST_ITERATIONS, M=scaling)[0]
    return np.asarray(step, np.float64)
