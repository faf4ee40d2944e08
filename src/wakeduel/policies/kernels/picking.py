"""Picking among items without favouring a label or a position."""

import math

import numpy as np

from wakeduel.core.compiled import kernel, signed
from wakeduel.core.counts import Floats
from wakeduel.core.streams import Stream, below
from wakeduel.policies.contract import Items

NOBODY = signed(-1)  # a plain -1 would be a type of its own, and compile its takers twice


@kernel
def append_if(wanted: bool, item: int, items: Items, count: int) -> int:
    """Grow a list of `count` items, and return its length. A branch would often be mispredicted."""
    items[np.uint32(count)] = item
    return count + wanted


@kernel
def any_of(items: Items, count: int, stream: Stream) -> int:
    """One of the first `count` items, uniformly."""
    return signed(items[below(stream, count)])


@kernel
def fill_with_highest(shown: Items, scores: Floats, items: Items) -> None:
    """The items with the highest `scores[item]`, from the highest down."""
    for a, item in enumerate(items):
        place = min(a, len(shown))
        while place > 0 and scores[item] > scores[shown[place - 1]]:
            if place < len(shown):
                shown[place] = shown[place - 1]
            place -= 1
        if place < len(shown):
            shown[place] = item


@kernel
def highest(scores: Floats, items: Items, barred: int, tied: Items, stream: Stream) -> int:
    """The item with the highest `scores[item]`, other than `barred`. `tied` is scratch."""
    top = -math.inf
    for a in range(len(items)):
        score = scores[items[a]] if items[a] != barred else -math.inf
        top = score if score > top else top
    count = 0
    for a in range(len(items)):
        count = append_if((scores[items[a]] == top) & (items[a] != barred), items[a], tied, count)
    return any_of(tied, count, stream)
