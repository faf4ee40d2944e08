"""Matrices that are zero outside some blocks, and the blocks of items that move together."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import minimum_spanning_tree

from wakeduel.core.counts import Floats, Ints

_LARGEST = 128
_TRACERS, _SMOOTHINGS = 8, 12


class Partition:
    def __init__(self, labels: Ints) -> None:
        """`labels` has each coefficient's block."""
        self.labels = labels
        self.sizes = sizes = np.bincount(labels)[labels]
        order = np.lexsort((labels, sizes))
        #: For each size of block, a row of coefficients for each block.
        self.members = [order[sizes[order] == x].reshape(-1, x) for x in np.unique(sizes)]
        # In all the blocks' cells laid end to end: where each one's row begins, and its column.
        self.starts, self.places = np.zeros((2, len(labels)), np.int64)
        self.starts[order] = sizes[order].cumsum() - sizes[order]
        for members in self.members:
            self.places[members] = np.arange(members.shape[1])


class Blocks(NamedTuple):
    partition: Partition
    cells: Floats

    @classmethod
    def of(cls, partition: Partition, matrix: Any) -> "Blocks":
        """The part of a matrix that lies within the blocks. A dense one is one block."""
        if isinstance(matrix, np.ndarray):
            return cls(partition, matrix.ravel())
        cells, given = np.zeros(partition.sizes.sum()), matrix.tocoo()
        inside = partition.labels[given.row] == partition.labels[given.col]
        at = partition.starts[given.row[inside]] + partition.places[given.col[inside]]
        cells[at] = given.data[inside]
        return cls(partition, cells)

    def tables(self) -> Iterator[tuple[Ints, Floats]]:
        """For each size of block: their members, and a view of their cells."""
        start = 0
        for members in self.partition.members:
            end = start + members.size * members.shape[1]
            yield members, self.cells[start:end].reshape(*members.shape, -1)
            start = end

    def inverse(self) -> "Blocks":
        found = Blocks(self.partition, self.cells.copy())
        for _, tables in found.tables():
            if tables.shape[1] < 16 < len(tables):
                tables[:] = np.linalg.inv(tables)
                continue
            for table in tables:
                _invert(table)
        return found

    def around(self, filling: "Blocks") -> "Blocks":
        found = Blocks(self.partition, filling.cells.copy())
        for (_, bread), (_, tables) in zip(self.tables(), found.tables(), strict=True):
            tables[:] = bread @ tables @ bread
        return found

    def around_diagonal(self, filling: Floats) -> "Blocks":
        found = Blocks(self.partition, np.zeros(len(self.cells)))
        for (members, bread), (_, tables) in zip(self.tables(), found.tables(), strict=True):
            if filling.any():
                np.matmul(bread * filling[members][:, None, :], bread, out=tables)
        return found

    def at(self, rows: Any, columns: Any) -> Floats:
        partition = self.partition
        inside = partition.labels[rows] == partition.labels[columns]
        return np.asarray(
            self.cells[partition.starts[rows] + partition.places[columns] * inside] * inside
        )

    def diagonal(self) -> Floats:
        return self.cells.take(self.partition.starts + self.partition.places)

    def times(self, columns: Floats) -> Floats:
        product = np.empty(columns.shape)
        for members, tables in self.tables():
            product[members] = tables @ columns[members]
        return product


def _invert(table: Floats) -> None:
    """In place. An item's segments meet only the item, which spares its large block a factoring."""
    own = np.arange(1, len(table))
    if len(table) > _LARGEST and np.count_nonzero(table[1:, 1:]) == len(own):
        held = table[own, own]
        along = np.append(1.0, -table[0, 1:] / held)
        np.outer(along / (table[0] @ along), along, out=table)
        table[own, own] += 1 / held
        return
    upper = lapack.dpotri(lapack.dpotrf(table.T)[0], overwrite_c=True)[0]
    np.add(upper, upper.T, out=table)
    table.flat[:: len(table) + 1] /= 2


def close_items(precision: csr_array, sizes: Ints) -> Ints:
    """A block for each item, which brings so many coefficients. The closest items join first.

    Noise that is smoothed along the votes shows which they are.
    """
    count, diagonal = precision.shape[0], precision.diagonal()[:, None]
    tracers = np.random.default_rng(0).standard_normal((count, _TRACERS))
    for _ in range(_SMOOTHINGS):
        tracers -= 0.7 * (precision @ tracers) / diagonal
    pairs = triu(precision, 1, "coo")
    pairs.eliminate_zeros()
    distances = np.full(pairs.nnz, 1e-300)
    for tracer in tracers.T.copy():
        distances += (tracer[pairs.row] - tracer[pairs.col]) ** 2
    pairs.data = distances
    tree = minimum_spanning_tree(pairs.tocsr()).tocoo()
    order = np.argsort(tree.data, kind="stable")
    parents, held = list(range(count)), sizes.tolist()

    def root(item: int) -> int:
        while parents[item] != item:
            item = parents[item]
        return item

    for one, other in zip(tree.row[order].tolist(), tree.col[order].tolist(), strict=True):
        one, other = root(one), root(other)
        if held[one] < held[other]:
            one, other = other, one
        if held[one] + held[other] <= _LARGEST:
            parents[other] = one
            held[one] += held[other]
    return np.unique([root(item) for item in range(count)], return_inverse=True)[1]
