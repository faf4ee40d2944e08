"""Drawing strengths from the pooled model's posterior."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import kernel, rare_kernel, signed, summing_kernel
from wakeduel.core.counts import Floats
from wakeduel.core.streams import Stream, fill_normal, normal
from wakeduel.models.pooled.model import Model, covariance_of

_LARGEST_BLOCK = 256


class Draws(NamedTuple):
    first: Floats  # the two results, by item
    second: Floats
    noise: NDArray[np.float32]
    block: Floats


def empty_draws(size: int) -> Draws:
    side, noise = min(size, _LARGEST_BLOCK), np.zeros((2, size), np.float32)
    return Draws(np.zeros(size), np.zeros(size), noise, np.zeros((side, side)))


@kernel
def draw_twice(
    model: Model,
    items: NDArray[np.uint32],
    scale: float,
    draws: Draws,
    stream: Stream,
    quick: bool = False,
) -> None:
    """Two independent draws of these items' strengths, with their deviations times `scale`.

    If `quick`, they are made from `fill_normal`.
    """
    size, count = len(model.strength), len(items)
    # A few items among many are cheaper to factor anew than to draw through the whole factor.
    if count <= _LARGEST_BLOCK and count * count * (count + 12) < size * (count + 24):
        _deviate_block(model, items, draws, stream)
    else:
        if quick:
            fill_normal(draws.noise[0], size, stream)
            fill_normal(draws.noise[1], size, stream)
        else:
            for i in range(size):
                draws.noise[0, i], draws.noise[1, i] = normal(stream), normal(stream)
        for item in items:
            draws.first[item], draws.second[item] = _deviate(model, item, draws)
    for item in items:
        # Votes since the last fit have narrowed this item's posterior.
        spread = scale * math.sqrt(model.last_fit.precision[item] / model.precision[item])
        draws.first[item] = model.strength[item] + spread * draws.first[item]
        draws.second[item] = model.strength[item] + spread * draws.second[item]


@summing_kernel
def _deviate(model: Model, item: int, draws: Draws) -> tuple[np.float32, np.float32]:
    one = other = np.float32(0.0)
    # The factor is zero before its diagonal; starting on a round number suits the vector units.
    for i in range(signed(item) & ~63, len(model.strength)):
        column = np.uint32(i)
        one += model.last_fit.factor[item, column] * draws.noise[0, column]
        other += model.last_fit.factor[item, column] * draws.noise[1, column]
    return one, other


@rare_kernel
def _deviate_block(model: Model, items: NDArray[np.uint32], draws: Draws, stream: Stream) -> None:
    """Draw through the Cholesky factor of the items' own block of the covariance."""
    block = draws.block
    for a in range(len(items)):
        draws.noise[0, a], draws.noise[1, a] = normal(stream), normal(stream)
        one = other = 0.0
        for b in range(a + 1):
            rest = covariance_of(model, items[a], items[b])
            for c in range(b):
                rest -= block[a, c] * block[b, c]
            block[a, b] = rest / block[b, b] if b < a else math.sqrt(max(rest, 1e-18))
            one += block[a, b] * draws.noise[0, b]
            other += block[a, b] * draws.noise[1, b]
        draws.first[items[a]], draws.second[items[a]] = one, other
