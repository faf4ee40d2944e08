"""Votes that belong together, as those of one voter or on one prompt do, and what that costs.

Each array of `ways` gives every vote's cluster, or -1 where the vote stands alone.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from wakeduel.core.counts import Floats, Ints
from wakeduel.models.bradley_terry import PRIOR_VARIANCE
from wakeduel.models.controlled import Design, Fit
from wakeduel.models.covariance import Covariance
from wakeduel.models.laplacian import Gram

Ways = Sequence[NDArray[Any]]


def inflation(fit: Fit, ways: Ways, variances: Callable[[Covariance], Floats]) -> Floats:
    """For each term, how many times larger its variance is than for independent votes.

    `variances` takes a covariance to the variances that are reported: of all the terms, or of the
    last ones. The sandwich sums surprises within clusters; with two ways, what both count is taken
    off once. For few clusters, each sum is scaled up for the share of it that the fit absorbs, and
    Student's t has as many degrees of freedom as the term has effective clusters, less one. The
    result lies between independence and clusters in which every vote repeats the first.
    """
    design, terms = fit.design, len(fit.terms)
    times = design.log.weights
    precision = fit.precision.diagonal()
    information = np.maximum(precision - 1 / PRIOR_VARIANCE, 1e-300)
    # Sums of squared information measure how few and how uneven the clusters are.
    squares = fit.information**2 / times
    apart = np.maximum(_by_term(design, squares), 1e-300)

    grams, freedom, most = [], np.full(terms, np.inf), np.ones(terms)
    alone = np.zeros(len(times))
    for count in range(1, len(ways) + 1):
        for crossed in combinations(ways, count):
            sign, (shared, clusters) = (-1) ** (count + 1), _crossing(crossed, times)
            alone += sign * ~shared
            cluster, term, sums, held = _cluster_sums(fit, shared, clusters)
            sums /= np.sqrt(np.maximum(1 - held / precision[term], 1e-9))
            grams.append(Gram(sign, cluster, term, sums, terms))
            if count == 1:
                together = np.bincount(term, held**2, terms) + _by_term(design, squares * ~shared)
                freedom = np.minimum(freedom, information**2 / np.maximum(together, 1e-300) - 1)
                most += np.maximum(together / apart - 1, 0)
    # The pieces of a ranking go together, which their information allows for.
    spread = fit.information.copy()
    spread[design.pairs] = (fit.surprises**2 / times)[design.pairs]
    clustered = variances(fit.bread.around(design.precision(alone * spread), grams))
    ratio = clustered / np.maximum(variances(fit.covariance), 1e-300)

    freedom, most = freedom[-len(ratio) :], most[-len(ratio) :]
    few = (stdtrit(np.maximum(freedom, 0.1), 0.975) / ndtri(0.975)) ** 2
    # A single cluster agrees with the fit whatever it says, so its surprises show nothing.
    return np.asarray(np.where(freedom < 0.5, most, np.clip(ratio * few, 1, most)))


def repeats(ways: Ways, keys: Ints, weights: Floats) -> Floats:
    """For each vote, what its heaviest cluster holds of the votes with its key; at least 1."""
    most = np.ones(len(keys))
    for way in ways:
        np.maximum(most, group_sums(weights, way, keys), out=most, where=way >= 0)
    return most


def group_sums(values: Floats, *keys: NDArray[Any]) -> Floats:
    """For each value, the sum of those that have the same keys."""
    groups = _groups(keys)
    return np.asarray(np.bincount(groups, values)[groups], np.float64)


def _groups(keys: Ways) -> Ints:
    """A number for each combination of keys from -1 up, small enough to count into a table."""
    groups = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        groups = groups * (int(key.max(initial=0)) + 2) + key + 1
        if groups.max(initial=0) > 8 * len(groups):
            groups = np.unique(groups, return_inverse=True)[1]
    return groups


def _crossing(ways: Ways, times: NDArray[Any]) -> tuple[NDArray[np.bool_], Ints]:
    """Which votes are together with another in all the ways; and their clusters, from 0 up."""
    groups, named = _groups(ways), np.logical_and.reduce([way >= 0 for way in ways])
    is_cluster = np.bincount(groups, times * named) > 1
    shared = is_cluster.take(groups)
    return shared, (is_cluster.cumsum() - 1).take(groups[shared])


def _by_term(design: Design, squares: Floats) -> Floats:
    of_effects = [(squares * (x := row**2)) @ x for row in design.advantages]
    return np.concatenate([np.add(*design.by_side(squares)), of_effects])


def _cluster_sums(
    fit: Fit, shared: NDArray[np.bool_], clusters: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    """For each cluster and each term in it: the two, its surprises and its information."""
    log, size = fit.design.log, fit.design.size
    rows = slice(None) if shared.all() else np.flatnonzero(shared)
    surprises, information = fit.surprises[rows], fit.information[rows]
    keys = np.append(clusters * size + log.left[rows], clusters * size + log.right[rows])
    cells = np.arange(span) if (span := keys.max(initial=-1) + 1) <= 2 * len(keys) else None
    if cells is None:
        cells, keys = np.unique(keys, return_inverse=True)
    of_items = np.append(surprises, -surprises), np.tile(information, 2)
    parts = [(*np.divmod(cells, size), *(np.bincount(keys, x) for x in of_items))]
    every = np.arange(clusters.max(initial=-1) + 1)
    for term, advantage in enumerate(fit.design.advantages[:, rows], size):
        sums = (
            np.bincount(clusters, x) for x in (surprises * advantage, information * advantage**2)
        )
        parts.append((every, np.full(len(every), term), *sums))
    cluster, terms, pulls, held = map(np.concatenate, zip(*parts, strict=True))
    return cluster, terms, pulls.astype(np.float64), held
