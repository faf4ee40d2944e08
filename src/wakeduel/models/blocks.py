"""Small blocks of items that move together, within which a sparse matrix is inverted exactly."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import minimum_spanning_tree

from wakeduel.core.counts import Floats, Ints

_LARGEST, _MILD = 128, 1e4
_TRACERS, _SMOOTHINGS = 8, 12


class Blocks:
    def __init__(self, precision: csr_array, prior_variance: float) -> None:
        #: Each item's block.
        self.labels = _labels(precision)
        sizes = np.bincount(self.labels)[self.labels]
        #: The items, block after block.
        self.order = order = np.lexsort((self.labels, sizes))
        self._places = np.argsort(order)
        #: For each size of block, a row of items for each block.
        self._members = [order[sizes[order] == x].reshape(-1, x) for x in np.unique(sizes)]
        self._inverses = [np.linalg.inv(x) for x in self._tables(precision)]
        # Single precision is twice as quick, and will do unless vast counts meet wide intervals.
        widest = self.variances() + prior_variance / _LARGEST
        self.kind = np.float32 if (precision.diagonal() * widest).max() < _MILD else np.float64
        self._rounded = [x.astype(self.kind, copy=False) for x in self._inverses]

    def arranged(self, columns: Floats) -> Floats:
        """In `order`, and of their `kind`."""
        return np.asarray(columns.astype(self.kind).take(self.order, axis=0))

    def restored(self, arranged: Floats) -> Floats:
        return arranged.take(self._places, axis=0).astype(np.float64)

    def solve(self, columns: Floats) -> Floats:
        return self.restored(self.solve_arranged(self.arranged(columns)))

    def solve_arranged(self, columns: Floats) -> Floats:
        solved, start = np.empty(columns.shape, columns.dtype), 0
        for members, inverse in zip(self._members, self._rounded, strict=True):
            rows, shape = slice(start, start := start + members.size), (*members.shape, -1)
            np.matmul(inverse, columns[rows].reshape(shape), out=solved[rows].reshape(shape))
        return solved

    def variances(self, filling: csr_array | None = None) -> Floats:
        """Of what `solve` makes of noise with this covariance: by default, the precision."""
        variances = np.empty(len(self.labels))
        tables = None if filling is None else self._tables(filling)
        for members, inverse in zip(self._members, self._inverses, strict=True):
            variances[members] = (
                np.einsum("bij,bij->bi", inverse @ next(tables), inverse)
                if tables
                else np.einsum("bii->bi", inverse)
            )
        return variances

    def _tables(self, matrix: csr_array) -> Iterator[Floats]:
        for members in self._members:
            size, part = members.shape[1], matrix[members.ravel()].tocoo()
            inside = self.labels[part.col] == self.labels[members.ravel()][part.row]
            places = np.empty(len(self.labels), np.int64)
            places[members] = np.arange(size)
            tables = np.zeros((members.size, size))
            tables[part.row[inside], places[part.col[inside]]] = part.data[inside]
            yield tables.reshape(-1, size, size)


def _labels(precision: csr_array) -> Ints:
    """Join the closest items first. Noise that is smoothed along the votes shows which they are."""
    size, diagonal = precision.shape[0], precision.diagonal()[:, None]
    tracers = np.random.default_rng(0).standard_normal((size, _TRACERS))
    for _ in range(_SMOOTHINGS):
        tracers -= 0.7 * (precision @ tracers) / diagonal
    pairs = triu(precision, 1, "coo")
    distances = np.full(pairs.nnz, 1e-300)
    for tracer in tracers.T.copy():
        distances += (tracer[pairs.row] - tracer[pairs.col]) ** 2
    pairs.data = distances
    tree = minimum_spanning_tree(pairs.tocsr()).tocoo()
    order = np.argsort(tree.data, kind="stable")
    parents, sizes = list(range(size)), [1] * size

    def root(item: int) -> int:
        while parents[item] != item:
            item = parents[item]
        return item

    for one, other in zip(tree.row[order].tolist(), tree.col[order].tolist(), strict=True):
        one, other = root(one), root(other)
        if sizes[one] < sizes[other]:
            one, other = other, one
        if sizes[one] + sizes[other] <= _LARGEST:
            parents[other] = one
            sizes[one] += sizes[other]
    return np.unique([root(item) for item in range(size)], return_inverse=True)[1]
