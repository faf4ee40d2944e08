"""The pooled model as standings report it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.models.bradley_terry import POOLED_PRIOR_VARIANCE
from wakeduel.models.pooled.precision import Precision
from wakeduel.models.pooled.sparse import MISFIT_RANGE, PRIOR_MISFIT, SparseFit, fit_sparse

_FEW_PAIRS_PER_ITEM, _FREE_VARIANCE = 5, 100.0


class Block(NamedTuple):
    """The posterior among some items.

    A drawn logit is `logit + keep · (d[i] − d[j]) + N(0, noise)`, with `d ~ N(0, covariance)`.
    """

    strength: Floats
    logit: Floats
    keep: Floats
    noise: Floats
    covariance: Floats


class Posterior:
    def __init__(self, counts: Counts, fit: SparseFit) -> None:
        self.counts, self.fit = counts, fit
        self.precision = Precision(counts, (1 - fit.keep) / fit.misfit, 1 / POOLED_PRIOR_VARIANCE)

    def among(self, indices: ArrayLike) -> Block:
        """A table of all their pairs."""
        fit, chosen = self.fit, np.asarray(indices, np.int64)
        met, first, second = self._pairs_among(chosen)
        own, keep = np.zeros((len(chosen),) * 2), np.ones((len(chosen),) * 2)
        own[first, second], own[second, first] = fit.own[met], -fit.own[met]
        keep[first, second] = keep[second, first] = fit.keep[met]
        strength, noise = fit.strength[chosen], fit.misfit * keep
        np.fill_diagonal(noise, 0.0)
        own += keep * (strength[:, None] - strength)
        return Block(strength, own, keep, noise, self.precision.among(chosen))

    def against(self, item: int) -> tuple[Floats, Floats]:
        """The item's logit against every item, and each of those pairs' `keep`."""
        fit, first, second = self.fit, self.counts.first, self.counts.second
        own, keep = np.zeros(len(fit.strength)), np.ones(len(fit.strength))
        for side, other, sign in ((first, second, 1), (second, first, -1)):
            met = np.flatnonzero(side == item)
            own[other[met]], keep[other[met]] = sign * fit.own[met], fit.keep[met]
        return own + keep * (fit.strength[item] - fit.strength), keep

    def worst(self, chosen: Ints) -> Floats:
        """Each of these items' lowest logit against the others."""
        fit, size = self.fit, len(chosen)
        met, first, second = self._pairs_among(chosen)
        strength = fit.strength[chosen]
        logit = fit.own[met] + fit.keep[met] * (strength[first] - strength[second])
        # Of the items that it has not met, the strongest is the first gap in its opponents' ranks.
        order = np.argsort(-strength)
        rank = np.argsort(order)
        item, other = (np.r_[a, b, :size] for a, b in ((first, second), (second, first)))
        early = rank[other] < np.bincount(item)[item]
        item, ranks = np.divmod(np.sort(item[early] * size + rank[other[early]]), size)
        unbroken = ranks == np.arange(len(item)) - np.searchsorted(item, item)
        gap = np.bincount(item[unbroken], minlength=size)
        worst: Floats = strength - np.append(strength[order], -np.inf)[gap]
        np.minimum.at(worst, first, logit)
        np.minimum.at(worst, second, -logit)
        return worst

    def _pairs_among(self, chosen: Ints) -> tuple[Ints, Ints, Ints]:
        """The pairs with votes, and the places in `chosen` of their two items."""
        place = np.full(len(self.counts.items), -1)
        place[chosen] = np.arange(len(chosen))
        first, second = place[self.counts.first], place[self.counts.second]
        met = np.flatnonzero((first >= 0) & (second >= 0))
        return met, first[met], second[met]


def posterior(counts: Counts) -> Posterior:
    """The fit that standings report.

    Among few pairs, σ² also soaks up any spread of strengths that their prior resists, so a clear
    ladder would look less sure the more votes it had. It is then held to the misfit that remains
    when strengths are all but free.
    """
    fit = fit_sparse(counts)
    if len(counts.first) < _FEW_PAIRS_PER_ITEM * len(counts.items) and fit.misfit > PRIOR_MISFIT:
        most = max(PRIOR_MISFIT, fit_sparse(counts, strength_variance=_FREE_VARIANCE).misfit)
        fit = fit_sparse(counts, (MISFIT_RANGE[0], most))
    return Posterior(counts, fit)
