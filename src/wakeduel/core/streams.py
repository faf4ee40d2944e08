"""Random numbers for compiled code, at about a nanosecond each.

A stream is the one-word state of SplitMix64 (Steele, Lea and Flood 2014).
"""

import hashlib
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import kernel, rare_kernel
from wakeduel.core.counts import Floats

Stream = NDArray[np.uint64]
Noise = NDArray[np.floating[Any]]


def new_stream(*key: int) -> Stream:
    """The stream that these whole numbers name. Different keys give unrelated streams."""
    digest = hashlib.blake2b(",".join(map(hex, key)).encode(), digest_size=8).digest()
    return np.array([int.from_bytes(digest, "little")], np.uint64)


@kernel
def _bits(stream: Stream) -> np.uint64:
    word: np.uint64 = stream[0] + np.uint64(0x9E3779B97F4A7C15)
    stream[0] = word
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _fraction(word: np.uint64) -> float:
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@kernel
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    return _fraction(_bits(stream))


@kernel
def below(stream: Stream, limit: int) -> int:
    """A whole number in [0, limit)."""
    return int(uniform(stream) * limit)


def _ziggurat() -> tuple[Floats, Floats]:
    """Edges and heights of 256 layers of equal area under the bell (Marsaglia and Tsang 2000)."""
    tail, area = 3.6541528853610088, 0.00492867323399
    edges = [area / math.exp(-(tail**2) / 2), tail]
    while len(edges) < 256:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + math.exp(-(edges[-1] ** 2) / 2))))
    edges.append(0.0)
    return np.array(edges), np.array([math.exp(-(edge**2) / 2) for edge in edges])


_EDGES, _HEIGHTS = _ziggurat()


@kernel
def normal(stream: Stream) -> float:
    """A standard normal number."""
    while True:
        word = _bits(stream)
        layer = np.int64(word & np.uint64(255))
        x = (2.0 * _fraction(word) - 1.0) * float(_EDGES[layer])
        if abs(x) < _EDGES[layer + 1]:
            return x
        if layer == 0:
            return math.copysign(_normal_tail(stream), x)
        height = _HEIGHTS[layer] + uniform(stream) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
        if height < math.exp(-0.5 * x * x):
            return x


_STOCK_SIZE, _WINDOW = 4096, 256


def _stock() -> Noise:
    """Normal numbers with a mean of 0 and a variance of ½, as a ring."""
    random = np.random.RandomState(0)  # the generator whose numbers NumPy never changes
    half = random.standard_normal(_STOCK_SIZE // 2)
    ring = random.permutation(np.append(half, -half)) / math.sqrt(2 * np.mean(half**2))
    return np.resize(ring, _STOCK_SIZE + _WINDOW).astype(np.float32)


_STOCK = _stock()


@kernel
def fill_normal(noise: Noise, count: int, stream: Stream) -> None:
    """So many standard normal numbers, for a policy's draws: two random windows of a stock, added.

    That is several times as quick as `normal`, but far from independent enough for a scenario.
    """
    for start in range(0, count, _WINDOW):
        word = _bits(stream)
        one, other = word % np.uint64(_STOCK_SIZE), (word >> np.uint64(32)) % np.uint64(_STOCK_SIZE)
        for step in range(min(count - start, _WINDOW)):
            at = np.uint64(step)
            noise[np.uint64(start) + at] = _STOCK[one + at] + _STOCK[other + at]


@rare_kernel
def _normal_tail(stream: Stream) -> float:
    start = float(_EDGES[1])
    while True:
        excess = -math.log(1.0 - uniform(stream)) / start
        if -2.0 * math.log(1.0 - uniform(stream)) > excess * excess:
            return start + excess


@rare_kernel
def _gamma(stream: Stream, shape: float) -> float:
    """Marsaglia and Tsang's method, for a shape of at least 1."""
    centre = shape - 1.0 / 3.0
    spread = 1.0 / math.sqrt(9.0 * centre)
    while True:
        x = normal(stream)
        root = 1.0 + spread * x
        if root > 0.0:
            cube, u = root * root * root, 1.0 - uniform(stream)
            if u < 1.0 - 0.0331 * (x * x) * (x * x):
                return centre * cube
            if math.log(u) < 0.5 * x * x + centre * (1.0 - cube + math.log(cube)):
                return centre * cube


@kernel
def beta(stream: Stream, a: float, b: float) -> float:
    """A Beta(a, b) number, for a and b of at least 1."""
    share = _gamma(stream, a)
    return share / (share + _gamma(stream, b))
