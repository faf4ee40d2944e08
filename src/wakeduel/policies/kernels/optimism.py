"""Confidence bounds of radius sqrt(alpha · log t / n), which `rucb` and `dts` share."""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel
from wakeduel.core.counts import Counts, Floats
from wakeduel.policies.contract import Items, fed


class Bounds(NamedTuple):
    points: Floats
    # n (1/2 − p̂)² where the row trails. Its upper bound is under 1/2 if this passes alpha · log t.
    deficit: Floats


def bounds_from(counts: Counts) -> Bounds:
    size = len(counts.items)
    return fed(Bounds(np.zeros((size, size)), np.zeros((size, size))), record, counts)


@kernel
def record(bounds: Bounds, left: int, right: int, won: float, lost: float) -> None:
    won, lost = bounds.points[left, right] + won, bounds.points[right, left] + lost
    bounds.points[left, right], bounds.points[right, left] = won, lost
    deficit = 0.25 * (won - lost) ** 2 / (won + lost)
    bounds.deficit[left, right] = deficit * (won < lost)
    bounds.deficit[right, left] = deficit * (lost < won)


@kernel
def upper_bound(bounds: Bounds, i: int, j: int, reach: float) -> float:
    """The bound on P[i, j] for i ≠ j, where `reach` is alpha · log t. Both papers set x / 0 = 1."""
    votes = bounds.points[i, j] + bounds.points[j, i]
    return float(bounds.points[i, j] / votes + math.sqrt(reach / votes)) if votes else 2.0


@kernel
def sure_losses(bounds: Bounds, item: int, available: Items, reach: float) -> int:
    """How many available items hold `item`'s upper bound under 1/2."""
    losses = 0
    for a in range(len(available)):
        losses += bounds.deficit[item, available[a]] > reach
    return losses
