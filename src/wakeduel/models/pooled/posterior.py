"""The pooled model as standings report it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wakeduel.core.counts import Counts, Floats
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
        fit, chosen = self.fit, np.asarray(indices, np.int64)
        place = np.full(len(fit.strength), -1)
        place[chosen] = np.arange(size := len(chosen))
        first, second = place[self.counts.first], place[self.counts.second]
        met = np.flatnonzero((first >= 0) & (second >= 0))
        first, second = first[met], second[met]
        own, keep = np.zeros((size, size)), np.ones((size, size))
        own[first, second], own[second, first] = fit.own[met], -fit.own[met]
        keep[first, second] = keep[second, first] = fit.keep[met]
        strength, noise = fit.strength[chosen], fit.misfit * keep
        np.fill_diagonal(noise, 0.0)
        own += keep * (strength[:, None] - strength)
        return Block(strength, own, keep, noise, self.precision.inverse()[np.ix_(chosen, chosen)])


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
