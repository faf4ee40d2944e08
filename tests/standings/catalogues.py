"""Simulated votes on many items, in graphs of several shapes."""

import numpy as np
import polars as pl
from scipy.special import expit

from wakeduel.core.votes import VoteLog


def _random(rng, size, votes):
    return rng.integers(size, size=(2, votes))


def _skewed(rng, size, votes):
    popularity = 1 / np.arange(1, size + 1)
    return rng.choice(size, (2, votes), p=popularity / popularity.sum())


def _star(rng, size, votes):
    return rng.integers(3, size=votes), rng.integers(size, size=votes)


def _shelves(width, links):
    """With so many votes for each shelf that go to any other."""

    def pairs(rng, size, votes):
        left = rng.integers(size, size=votes)
        right = np.minimum(left // width * width + rng.integers(width, size=votes), size - 1)
        right[: links * size // width] = rng.integers(size, size=links * size // width)
        return left, right

    return pairs


def _ladder(rng, size, votes):
    left = rng.integers(size, size=votes)
    return left, (left + rng.integers(1, 6, size=votes)) % size


SHAPES = {
    "random": _random,
    "skewed": _skewed,
    "star": _star,
    "small shelves": _shelves(25, 2),
    "large shelves": _shelves(250, 2),
    "small islands": _shelves(5, 0),
    "large islands": _shelves(250, 0),
    "ladder": _ladder,
}


def catalogue(shape, size, votes, ties=0.0, seed=0):
    """The log, and the true strengths. Even pairs tie with the chance `ties`."""
    rng = np.random.default_rng(seed)
    strengths, shuffled = rng.normal(0, 0.8, size), rng.permutation(size).astype(np.int32)
    left, right = (shuffled[side] for side in SHAPES[shape](rng, size, votes))
    left, right = left[left != right], right[left != right]
    score, draw = expit(strengths[left] - strengths[right]), rng.random(len(left))
    tie = ties * 2 * np.minimum(score, 1 - score)
    outcome = np.where(draw < score - tie / 2, 0, 1 + (draw > 1 - tie)).astype(np.int8)
    items = tuple(f"item-{index:06}" for index in range(size))
    return VoteLog(items, left, right, outcome), strengths


def as_frame(log, context=False):
    """With `context`, further columns that are drawn without regard to the votes."""
    names, words = pl.Series(log.items), pl.Series(["left", "right", "tie"])
    columns = {"left": names[log.left], "right": names[log.right], "winner": words[log.outcome]}
    if context:
        rng, votes = np.random.default_rng(1), len(log.left)
        for name, count in (("judge", votes // 200), ("task", votes // 20), ("shop", 2)):
            columns[name] = pl.Series(rng.integers(count, size=votes)).cast(pl.String)
        columns["price"] = rng.normal(size=votes)
        seconds = np.sort(rng.integers(90 * 86_400, size=votes))
        columns["moment"] = (np.datetime64("2025-01-01", "ms") + 1000 * seconds).astype("M8[ms]")
    return pl.DataFrame(columns)
