"""The second item of `pooled-ts`, from the first one's row of the pooled model."""

import math
from typing import NamedTuple

from wakeduel.core.compiled import Record, kernel, signed
from wakeduel.core.counts import Floats
from wakeduel.core.streams import Noise, Stream, uniform
from wakeduel.policies.contract import Items

_WARY_SHARE = 0.25
# The share of rounds with a challenger where two items must differ, before the misfit is added.
_CHALLENGED = 0.15


class Row(NamedTuple):
    """An item's logit against another is `own[other] + keep[other] · (θ[item] − θ[other])`."""

    item: int
    own: Floats
    keep: Floats


class LastRound(Record):
    field: int  # a checksum of the available items


@kernel
def wants_runner_up(last: LastRound, available: Items, misfit: float, stream: Stream) -> bool:
    """In most rounds whose available items are not those of the last one."""
    field = 0
    for item in available:
        field += (signed(item) + 1) ** 3
    changed, last.field = field != last.field, field
    return changed and uniform(stream) >= _CHALLENGED + misfit


@kernel
def runner_up(row: Row, drawn: Floats, available: Items) -> tuple[int, float]:
    """Whoever does best against the row's item in this draw, and that item's logit against it."""
    second, weakest = row.item, math.inf
    for item in available:
        logit = row.own[item] + row.keep[item] * (drawn[row.item] - drawn[item])
        if logit < weakest and item != row.item:
            second, weakest = signed(item), logit
    return second, weakest


@kernel
def draw_trust(stream: Stream) -> float:
    """1, but for a heavy tail towards 0."""
    return min(1.0, (1.0 - uniform(stream)) / _WARY_SHARE) ** 2


@kernel
def challenger(
    row: Row,
    drawn: Floats,
    noise: Noise,
    available: Items,
    variance: float,
    trust: float,
    distinct: bool,
) -> int:
    """The same where pairs have terms of their own, whose `variance` is divided by `trust`.

    `noise` has a normal number for each available item. It is the row's item if nobody beats that.
    """
    second, weakest = row.item, math.inf if distinct else 0.0
    for a in range(len(available)):
        item = available[a]
        keep = row.keep[item]
        weight = trust * keep + (1.0 - keep)
        mean = row.own[item] + trust * keep * (drawn[row.item] - drawn[item])
        logit = (mean + math.sqrt(variance * keep * weight) * noise[a]) / weight
        if logit < weakest and item != row.item:
            second, weakest = signed(item), logit
    return second
