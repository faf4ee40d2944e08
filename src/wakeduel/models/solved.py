"""A covariance `P⁻¹ F P⁻¹` of which only the wanted parts are worked out, from sparse P and F.

Only the variances of the items by themselves are drawn. Centring and effects add exact terms.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.sparse import csr_array, vstack

from wakeduel.core.blas_threads import one_blas_thread
from wakeduel.core.counts import Floats, Ints
from wakeduel.models.field import Field
from wakeduel.models.laplacian import BATCH, Gram, Laplacian, batches_for

_CLUSTER_BATCHES = 4


@dataclass(frozen=True, eq=False)
class Solved:
    #: The items' part of the precision.
    items: Laplacian
    precision: csr_array
    #: By default the precision. Without `grams` it is that, with other weights on the pairs.
    filling: csr_array | None = None
    grams: Sequence[Gram] = field(default=())

    def around(self, filling: csr_array, grams: Sequence[Gram] = ()) -> "Solved":
        return replace(self, filling=filling, grams=grams)

    def variances(self, field: Field) -> Floats:
        items, size = self.items, self.items.size
        centre = 1 / items.sizes
        for members, core in field.cores():
            centre[members], centre[core] = 0, 1 / len(core)
        with one_blas_thread:
            variances = self._less(self._drawn, items.solve, items.solve(centre[:, None]), 1.0)
            variances[items.sizes == 1] = items.prior_variance
            if count := self.precision.shape[0] - size:
                leaning, filled = self._effects
                moved, crossed = (
                    x - items.totals(centre[:, None] * x)
                    for x in (leaning[:size], items.solve(filled[:size]))
                )
                variances += (moved * (2 * crossed + moved @ (leaning.T @ filled))).sum(axis=1)
                variances = np.append(variances, self.of_effects(count))
        return np.maximum(variances, 0)

    def of_effects(self, count: int) -> Floats:
        leaning, filled = self._effects
        return np.asarray((leaning[-count:] @ (leaning.T @ filled) * leaning[-count:]).sum(axis=1))

    def of_gaps(self, left: Ints, right: Ints) -> Floats:
        """Roughly: as if the items' other rivals were known, and there were no ties."""
        own = 1 / self.items.precision.diagonal()
        gaps: Floats = own[left] + own[right]
        for leaning in self._effects[0].T:
            gaps += (leaning[left] - leaning[right]) ** 2
        return gaps

    def parts_in_gaps(self, centred: Floats) -> Floats:
        """A number for each item: the sum of two bounds the variance of their difference.

        What is not an item's own noise may move against the other's, so it counts twice. But before
        centring no two strengths move apart, which limits that to the variance of their group.
        """
        own = self._pairs.diagonal() / self.items.precision.diagonal() ** 2
        of_group = self.items.prior_variance / self.items.sizes
        shared: Floats = np.minimum(np.abs(centred - own), np.minimum(centred, of_group))
        return centred + shared

    @cached_property
    def _effects(self) -> tuple[Floats, Floats]:
        """V, for which P⁻¹ is the inverse of the items' part plus VVᵀ; and FV."""
        size, border = self.items.size, self.precision[self.items.size :].toarray().T
        if not border.size:
            return border, border
        leaning = np.vstack([-self.items.solve(border[:size]), np.eye(border.shape[1])])
        sizes, turns = np.linalg.eigh(leaning.T @ (self.precision @ leaning))
        leaning = leaning @ (turns / np.sqrt(sizes))
        filled = (self.precision if self.filling is None else self.filling) @ leaning
        for gram in self.grams:
            filled += gram.sign * ((root := gram.root()).T @ (root @ leaning))
        return leaning, filled

    @cached_property
    def _pairs(self) -> csr_array:
        size = self.items.size
        return self.items.precision if self.filling is None else self.filling[:size, :size]

    @cached_property
    def _roots(self) -> list[tuple[int, csr_array]]:
        return [(gram.sign, gram.root(self.items.groups)) for gram in self.grams]

    def _fill(self, columns: Floats) -> Floats:
        """The items' part of F, times these."""
        filled: Floats = self._pairs @ columns
        for sign, root in self._roots:
            filled += sign * (root.T @ (root @ columns))
        return filled

    def _less(
        self,
        variances: Floats,
        solve: Callable[[Floats], Floats],
        weights: Floats,
        times: Floats | float,
    ) -> Floats:
        """From the variances of `solve(noise)`, those less `times` its group's weighted noise."""
        filled = self._fill(weights)
        crossed, own = solve(filled)[:, 0], self.items.totals(weights * filled)[:, 0]
        return np.asarray(variances - 2 * times * crossed + times**2 * own)

    @cached_property
    def _drawn(self) -> Floats:
        """The items' variances about their groups' means, if there were no effects."""
        items = self.items
        if self.filling is None:
            variances = items.variances.copy()
        else:
            variances = self._clustered() if self.grams else self._reweighed()
        # Where the draws have most to say, as of a hub, one solve for each item gives the truth.
        doubted = np.argsort(-items.drawn_shares, kind="stable")[: 2 * BATCH]
        for some in np.array_split(doubted, 2):
            solved = items.solve((np.arange(items.size)[:, None] == some).astype(np.float64))
            variances[some] = (solved * self._fill(solved)).sum(axis=0)
        return variances

    def _within_blocks(self) -> Floats:
        """The exact variances of what the blocks make of the noise."""
        items = self.items
        within = items.blocks.variances(self._pairs)
        for gram in self.grams:
            root = gram.root(items.blocks.labels)
            within += gram.sign * items.blocks.variances(csr_array(root.T @ root))
        return self._less(within, items.blocks.solve, 1 / items.sizes[:, None], items.block_pull)

    def _clustered(self) -> Floats:
        variances = self._within_blocks()
        for sign in (1, -1):
            roots = [self.items.root(self._pairs, sign), *(x for s, x in self._roots if s == sign)]
            if (root := csr_array(vstack(roots, "csr"))).nnz:
                for whole, own in islice(self.items.draws(root), _CLUSTER_BATCHES):
                    variances += sign * (whole**2 - own**2).mean(axis=1) / _CLUSTER_BATCHES
        return variances

    def _reweighed(self) -> Floats:
        """With the same signs, draws err as those of the precision do, which is better known."""
        items, known = self.items, self._within_blocks()
        beyond = items.variances - items.within_blocks
        # For each item, sums over the draws: of both squares, both excesses, and their products.
        squares, sums = np.zeros((2, 2, items.size))
        products, batches = np.zeros((2, 2, items.size)), 0
        streams = (items.draws(items.root(x)) for x in (self._pairs, items.precision))
        for batches, both in enumerate(zip(*streams, strict=True), 1):
            excess = np.array([whole**2 - own**2 for whole, own in both])
            squares += [np.square(whole).sum(axis=1) for whole, _ in both]
            sums += excess.sum(axis=2)
            products += np.einsum("ais,bis->abi", excess, excess)
            ratio, count = squares[0] / np.maximum(squares[1], 1e-300), batches * BATCH
            mean = (sums[0] - ratio * sums[1]) / count
            variances = np.maximum(known + mean + ratio * beyond, 1e-300)
            square = products[0, 0] - 2 * ratio * products[0, 1] + ratio**2 * products[1, 1]
            scatter = np.sqrt(np.maximum(square / count - mean**2, 0)) * (items.sizes > 1)
            if batches >= batches_for(scatter / variances):
                break
        return np.asarray(variances)
