"""Counts as a graph: items are its nodes, and pairs with votes its edges."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wakeduel.core.counts import Counts, Floats, Ints


def in_name_order(counts: Counts, joining: Iterable[str] = ()) -> Counts:
    """The same votes over items sorted by name, so that no result depends on who came first."""
    items = tuple(sorted({*counts.items, *joining}))
    if items == counts.items:
        return counts
    place = {name: index for index, name in enumerate(items)}
    moved = np.array([place[name] for name in counts.items], np.int64)
    sides = moved[counts.first], moved[counts.second]
    ordered = Counts.from_pairs(items, *sides, counts.wins, counts.losses, counts.ties)
    return replace(ordered, surplus=counts.surplus)


def item_totals(counts: Counts, of_first: Floats | Ints, of_second: Floats | Ints) -> Floats:
    """Add up, for each item, what falls to it from each of its pairs."""
    totals = np.zeros(len(counts.items))
    totals += np.bincount(counts.first, of_first, len(totals))
    totals += np.bincount(counts.second, of_second, len(totals))
    return totals


def item_votes(counts: Counts) -> Floats:
    votes = counts.pair_votes
    return item_totals(counts, votes, votes)


def group_labels(counts: Counts) -> Ints:
    """A number for each item, the same for two items if a chain of votes links them."""
    size = len(counts.items)
    if 2 * len(counts.first) > (size - 1) * (size - 2) and len(counts.first):
        return np.zeros(size, np.int64)  # too many pairs for any item to stand apart
    met = coo_array((np.ones(len(counts.first)), (counts.first, counts.second)), (size, size))
    return connected_components(met, directed=False)[1].astype(np.int64)
