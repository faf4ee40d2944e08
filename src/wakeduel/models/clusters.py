"""Votes that belong together, as those of one voter or on one prompt do, and what that costs.

Each array of `ways` gives every vote's cluster, or -1 where the vote stands alone.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from wakeduel.core.counts import Floats, Ints
from wakeduel.models.bradley_terry import PRIOR_VARIANCE
from wakeduel.models.controlled import Fit

Ways = Sequence[NDArray[Any]]


def inflation(fit: Fit, ways: Ways, variances: Callable[[Floats], Floats]) -> Floats:
    """For each term, how many times larger its variance is than for independent votes.

    `variances` takes a covariance of the terms to the variances that are reported. The sandwich
    sums surprises within clusters; with two ways, what both count is taken off once. For few
    clusters, each sum is scaled up for the share of it that the fit absorbs, and Student's t
    has as many degrees of freedom as the term has effective clusters, less one. The result lies
    between independence and clusters in which every vote repeats the first.
    """
    by_term, terms = _terms_by_votes(fit), len(fit.terms)
    times = fit.design.log.times
    alone = fit.surprises if times is None else fit.surprises / np.sqrt(times)
    information = np.maximum(fit.precision.diagonal() - 1 / PRIOR_VARIANCE, 1e-300)
    squares = by_term.multiply(by_term).tocsr()
    each_alone = fit.information**2 / (1 if times is None else times)
    independent = np.maximum(squares.multiply(squares) @ each_alone, 1e-300)

    filling, freedom, most = np.eye(terms) / PRIOR_VARIANCE, np.full(terms, np.inf), np.ones(terms)
    for count in range(1, len(ways) + 1):
        for crossed in combinations(ways, count):
            clusters, named = _crossing(crossed)
            sums = by_term @ _votes_by_clusters(clusters, np.where(named, fit.surprises, alone))
            held = squares @ _votes_by_clusters(clusters, fit.information * named)
            shares = csr_array(held.multiply(1 / fit.precision.diagonal()[:, None]))
            shares.data = np.maximum(1 - shares.data, 1e-9) ** -0.5 - 1
            filling += (-1) ** (count + 1) * _gram(sums + sums.multiply(shares))
            if count == 1:
                together = held.power(2).sum(axis=1) + squares.power(2) @ (each_alone * ~named)
                freedom = np.minimum(freedom, information**2 / np.maximum(together, 1e-300) - 1)
                most += np.maximum(together / independent - 1, 0)

    few = (stdtrit(np.maximum(freedom, 0.1), 0.975) / ndtri(0.975)) ** 2
    ratio = variances(fit.bread @ filling @ fit.bread) / np.maximum(
        variances(fit.covariance), 1e-300
    )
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
        if groups.max(initial=0) > 4 * len(groups):
            groups = np.unique(groups, return_inverse=True)[1]
    return groups


def _crossing(ways: Ways) -> tuple[Ints, NDArray[np.bool_]]:
    """Clusters of the votes that are together in all the ways, and which votes are in one."""
    clusters, named = _groups(ways), np.logical_and.reduce([way >= 0 for way in ways])
    if not named.all():
        clusters[~named] = clusters.max() + 1 + np.arange(np.count_nonzero(~named))
    return clusters, named


def _terms_by_votes(fit: Fit) -> csr_array:
    log, advantages = fit.design.log, fit.design.advantages
    votes, width = len(log.left), 2 + len(advantages)
    places, values = np.empty((votes, width), np.int32), np.empty((votes, width))
    places[:, 0], places[:, 1] = log.left, log.right
    places[:, 2:] = np.arange(fit.design.size, len(fit.terms))
    values[:, :2], values[:, 2:] = (1, -1), advantages.T
    starts = np.arange(0, values.size + 1, width)
    return csr_array((values.ravel(), places.ravel(), starts), (votes, len(fit.terms))).T.tocsr()


def _votes_by_clusters(clusters: Ints, values: Floats) -> csr_array:
    return csr_array((values, clusters, np.arange(len(values) + 1)))


def _gram(sums: csr_array) -> Floats:
    if sums.nnz * 20 < sums.shape[0] * sums.shape[1]:
        return np.asarray((sums @ sums.T).toarray())
    dense = sums.toarray()
    return np.asarray(dense @ dense.T)
