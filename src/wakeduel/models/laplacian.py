"""The inverse of a sparse precision of strengths: a weighted Laplacian of the pairs, plus a prior.

Its diagonal is estimated from draws `x = P⁻¹ b` with `b ~ N(0, P)`, found by conjugate gradients
(Papandreou and Yuille 2010). Most of it is known without them, so few draws are needed:

- An item's variance given all outside its block is exact, and the draws only add that of its
  conditional mean (the block Rao-Blackwell estimator of Sidén and others, 2018).
- Where that is much, the directions that matter most are found, and their part is exact too.

Everything here is about the mean of an item's group, of which the votes say nothing.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array, eye_array, triu, vstack
from scipy.sparse.csgraph import connected_components

from wakeduel.core.counts import Floats, Ints
from wakeduel.models.blocks import Blocks

#: Draws are solved for so many at a time.
BATCH = 16
_ROWS_AT_ONCE, _STRIPE = 1 << 18, 1 << 13
_LEAST_BATCHES, _MOST_BATCHES, _DIRECTION_BATCHES = 2, 12, 4
#: The aim: nearly all intervals have a standard error below this share of their width.
_ERROR, _NEARLY_ALL = 0.012, 0.995
_MOST_ITERATIONS, _TOLERANCE = 1_000, 1e-9


class Gram(NamedTuple):
    """`sign · SᵀS`, where S has the `values` at the `rows` and `terms`."""

    sign: int
    rows: Ints
    terms: Ints
    values: Floats
    width: int

    def root(self, apart: Ints | None = None) -> csr_array:
        """S. With `apart`, a number for each item: of the items, as if no row held two numbers."""
        rows, terms, values, width = self[1:]
        if apart is not None:
            kept = (terms < (width := len(apart))) & (values != 0)
            terms, values = terms[kept], values[kept]
            rows = np.unique(rows[kept] * width + apart[terms], return_inverse=True)[1]
        cells = rows.astype(np.int32), terms.astype(np.int32)
        return csr_array((values, cells), (int(rows.max(initial=-1)) + 1, width))

    def table(self) -> Floats:
        if (count := int(self.rows.max(initial=-1)) + 1) * self.width > 8 * len(self.values):
            sparse = self.root()
            return np.asarray(self.sign * (sparse.T.tocsr() @ sparse).toarray())
        dense = np.zeros((count, self.width))
        dense[self.rows, self.terms] = self.values
        return self.sign * (dense.T @ dense)


class Laplacian:
    def __init__(self, precision: csr_array, prior_variance: float) -> None:
        self.precision, self.prior_variance = precision, prior_variance
        self.size: int = precision.shape[0]
        self.groups: Ints = connected_components(precision, directed=False)[1].astype(np.int64)
        #: Of each item's group.
        self.sizes = np.bincount(self.groups)[self.groups]
        self._grouping = csr_array((np.ones(self.size), (self.groups, np.arange(self.size))))

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.precision, self.prior_variance)

    @cached_property
    def _arranged(self) -> coo_array:
        """In the blocks' order, by stripes of columns, so that a product stays in cache."""
        order = self.blocks.order
        cells = csr_array(self.precision.astype(self.blocks.kind)[order][:, order]).tocoo()
        by = np.argsort((cells.col // _STRIPE).astype(np.uint16), kind="stable")
        return coo_array((cells.data[by], (cells.row[by], cells.col[by])), cells.shape)

    def totals(self, columns: Floats) -> Floats:
        """For each item, the sums over its group."""
        return np.asarray(self._grouping @ columns).take(self.groups, axis=0)

    def level(self, columns: Floats) -> Floats:
        return columns - self.totals(columns) / self.sizes[:, None]

    def solve(self, columns: Floats) -> Floats:
        """By conjugate gradients, with the blocks as preconditioner."""
        blocks, columns = self.blocks, self.level(columns)
        scale = np.sqrt(_dots(columns, columns)) + 1e-100  # or single precision would underflow
        residual = blocks.arranged(columns / scale)
        solved, direction = np.zeros_like(residual), blocks.solve_arranged(residual)
        error = _dots(residual, direction)
        enough = _TOLERANCE * error
        for _ in range(_MOST_ITERATIONS):
            if not (going := error > enough).any():
                break
            pushed = self._arranged @ direction
            step = error / np.where(going, _dots(direction, pushed), np.inf)
            solved += step * direction
            pushed *= step
            residual -= pushed
            eased, before = blocks.solve_arranged(residual), error
            error = _dots(residual, eased)
            direction *= error / np.where(going, before, np.inf)
            direction += eased
        return self.level(blocks.restored(solved) * scale)

    def root(self, matrix: csr_array, sign: int = 1) -> csr_array:
        """R for which RᵀR is a Laplacian's pairs of one sign, and with the positive the prior."""
        pairs = triu(matrix, 1, "coo")
        kept = sign * pairs.data < 0
        ends = np.column_stack([pairs.row[kept], pairs.col[kept]]).ravel()
        values = np.outer(np.sqrt(-sign * pairs.data[kept]), [1, -1]).ravel()
        starts = np.arange(0, len(ends) + 1, 2, dtype=ends.dtype)
        root = csr_array((values, ends, starts), (len(ends) // 2, self.size))
        prior = eye_array(self.size, format="csr") / self.prior_variance**0.5
        return csr_array(vstack([prior, root], "csr")) if sign > 0 else root

    def draws(self, root: csr_array) -> Iterator[tuple[Floats, Floats]]:
        """Batches of solutions for noise of covariance RᵀR, each with what the blocks make of it.

        Roots of the same shape get the same random signs.
        """
        rng, starts = np.random.default_rng(1), range(0, root.shape[0], _ROWS_AT_ONCE)
        parts = [root[x : x + _ROWS_AT_ONCE].astype(self.blocks.kind).T for x in starts]
        del root
        while True:
            noise = np.zeros((self.size, BATCH))
            for part in parts:
                bits = np.unpackbits(rng.integers(256, size=part.shape[1] * BATCH // 8, dtype="u1"))
                noise += part @ (2 * bits.view(np.int8) - 1).reshape(-1, BATCH)
            noise = self.level(noise)
            yield self.solve(noise), self.blocks.solve(noise)

    @cached_property
    def block_pull(self) -> Floats:
        """What the blocks make of a pull of one on every item."""
        return self.blocks.solve(np.ones((self.size, 1)))[:, 0]

    @cached_property
    def within_blocks(self) -> Floats:
        """The exact variances of what the blocks make of the draws' noise."""
        prior, outside = self.prior_variance, 1 - self.block_pull / self.prior_variance
        return np.asarray(self.blocks.variances() - (1 - outside**2) * prior / self.sizes)

    @cached_property
    def variances(self) -> Floats:
        known, draws = self.within_blocks, self.draws(self.root(self.precision))
        squares = np.zeros(self.size)
        for whole, own in islice(draws, done := _LEAST_BATCHES):
            squares += np.square(whole - own).mean(axis=1)
        first = np.maximum(known + squares / done, 1e-300)
        # The variance of a squared normal is twice its mean's square.
        scatter = np.minimum(squares / done / first, 1) * (self.sizes > 1) * 2**0.5
        directions = duals = np.zeros((self.size, 0))
        if (batches := batches_for(scatter)) == _MOST_BATCHES:
            directions, duals = self._directions(draws, scatter**2 / first)
            known, squares, done = known + _dots(directions.T, directions.T), 0 * squares, 0
        for whole, own in islice(draws, batches - done):
            squares += np.square(whole - own - directions @ (duals.T @ whole)).mean(axis=1)
        return np.maximum(known + squares / batches, 1e-300)

    @cached_property
    def drawn_shares(self) -> Floats:
        """How much of each variance is left to draws."""
        beyond = self.variances - self.within_blocks
        return np.asarray(beyond / self.variances * (self.sizes > 1))

    def _directions(
        self, draws: Iterator[tuple[Floats, Floats]], weights: Floats
    ) -> tuple[Floats, Floats]:
        """Where the conditional means vary most, by one power step; and the duals of those."""
        found = []
        for _ in range(_DIRECTION_BATCHES):
            weighed = weights[:, None] * np.subtract(*next(draws))
            found.append(self.solve(weighed - self.precision @ self.blocks.solve(weighed)))
        basis = np.hstack(found)
        sizes, turns = np.linalg.eigh(basis.T @ (self.precision @ basis))
        kept = sizes > 1e-12 * sizes[-1]
        basis = basis @ (turns[:, kept] / np.sqrt(sizes[kept]))
        pulls = self.precision @ basis
        return basis - self.blocks.solve(pulls), pulls


def batches_for(scatter: Floats) -> int:
    """`scatter` is the standard deviation of one draw, as a share of each item's variance."""
    draws = (np.quantile(scatter, _NEARLY_ALL) / (2 * _ERROR)) ** 2
    return int(np.clip(np.ceil(draws / BATCH), _LEAST_BATCHES, _MOST_BATCHES))


def _dots(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", one, other))
