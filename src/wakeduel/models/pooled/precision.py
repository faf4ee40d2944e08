"""The precision matrix of the strengths: the prior, plus a link for each pair with votes."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from wakeduel.core.counts import Counts, Floats
from wakeduel.models.graph import item_totals

#: Up to so many items, the whole inverse is quick.
DENSE_ITEMS = 500
_FACTORED_ITEMS = 150
# Only differences of strengths matter. A constant in every cell pins the mean and leaves them be.
_PIN = 100.0


class Precision:
    def __init__(self, counts: Counts, links: Floats, prior: float) -> None:
        self.counts, self.prior, self.size = counts, prior, len(counts.items)
        self.weigh(links)

    def weigh(self, links: Floats) -> None:
        self.links = links
        self.diagonal = item_totals(self.counts, links, links) + self.prior

    def inverse(self) -> Floats:
        """The covariance about the mean, as a table of all pairs."""
        table = self._table()
        table += _PIN / self.size
        factor = lapack.dpotrf(table, overwrite_a=True)[0]
        upper = np.asarray(lapack.dpotri(factor, overwrite_c=True)[0], np.float64)
        upper += np.triu(upper, 1).T
        return upper

    def solve(self, target: Floats, tolerance: float) -> Floats:
        """For one vector or a column each, by conjugate gradients unless the items are few."""
        if self.size <= _FACTORED_ITEMS:
            return np.asarray(lapack.dposv(self._table(), target, overwrite_a=True)[1], np.float64)
        diagonal, residual = self.diagonal[:, None], target.reshape(self.size, -1).copy()
        found, direction = np.zeros_like(residual), residual / diagonal
        error = _dots(residual, direction)
        enough = tolerance**2 * error + 1e-20
        for _ in range(2 * self.size):
            if (error <= enough).all():
                break
            image = diagonal * direction - self.from_neighbours(direction)
            step = error / (_dots(direction, image) + 1e-300)
            found += step * direction
            residual -= step * image
            scaled = residual / diagonal
            previous, error = error, _dots(residual, scaled)
            direction *= error / (previous + 1e-300)
            direction += scaled
        return found.reshape(target.shape)

    def from_neighbours(self, values: Floats) -> Floats:
        """For each item, the sum of its opponents' values, each times its link."""
        upper = self._upper
        upper.data = self.links
        return np.asarray(upper @ values + upper.T @ values)

    @cached_property
    def _upper(self) -> csr_array:
        counts = self.counts  # its pairs are sorted, so they are the rows already
        starts = np.searchsorted(counts.first, np.arange(self.size + 1)).astype(np.int32)
        return csr_array((self.links, counts.second.astype(np.int32), starts), (self.size,) * 2)

    def _table(self) -> Floats:
        """The upper triangle, laid out for LAPACK to work in place."""
        table = np.diag(self.diagonal).T
        table[self.counts.first, self.counts.second] = -self.links
        return table


def _dots(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", one, other))
