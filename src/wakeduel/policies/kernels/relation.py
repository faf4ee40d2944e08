"""A yes or no for every ordered pair, as bits, so that one instruction counts 64 of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import kernel, popcount
from wakeduel.core.counts import Ints
from wakeduel.policies.contract import Items
from wakeduel.policies.kernels.picking import append_if


class Relation(NamedTuple):
    bits: NDArray[np.uint64]
    related: Ints  # the result of `count_related`, by position among the available
    mask: NDArray[np.uint64]  # scratch, all zero between calls
    words: Items  # scratch


def empty(size: int) -> Relation:
    words = (size + 63) // 64
    return Relation(
        bits=np.zeros((size, words), np.uint64),
        related=np.zeros(size, np.int64),
        mask=np.zeros(words, np.uint64),
        words=np.zeros(words + 1, np.uint32),
    )


@kernel
def _bit(item: int) -> np.uint64:
    return np.uint64(1) << np.uint64(item & 63)


@kernel
def relate(relation: Relation, i: int, j: int, holds: bool) -> None:
    others = relation.bits[i, j >> 6] & ~_bit(j)
    relation.bits[i, j >> 6] = others | (_bit(j) * np.uint64(holds))


@kernel
def count_related(relation: Relation, available: Items) -> None:
    """For each available item, count the available items that it is related to."""
    if len(relation.mask) == 1:
        mask = np.uint64(0)
        for a in range(len(available)):
            mask |= _bit(available[a])
        for a in range(len(available)):
            relation.related[a] = popcount(relation.bits[available[a], 0] & mask)
        return
    used = 0  # only words that hold an available item are visited
    for a in range(len(available)):
        word = available[a] >> 6
        relation.words[used] = word
        used += relation.mask[word] == 0
        relation.mask[word] |= _bit(available[a])
    for a in range(len(available)):
        total = 0
        for w in range(used):
            word = relation.words[w]
            total += popcount(relation.bits[available[a], word] & relation.mask[word])
        relation.related[a] = total
    for w in range(used):
        relation.mask[relation.words[w]] = 0


@kernel
def least_related(relation: Relation, available: Items, found: Items) -> int:
    """Put in `found` the available items that are related to the fewest; say how many."""
    count_related(relation, available)
    least = len(available)
    for a in range(len(available)):
        least = min(least, relation.related[a])
    count = 0
    for a in range(len(available)):
        count = append_if(relation.related[a] == least, available[a], found, count)
    return count
