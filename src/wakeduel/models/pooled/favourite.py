"""Which item leads under the pooled model, and how probably it beats all the others."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from wakeduel.core.counts import Floats, Ints
from wakeduel.models.pooled.posterior import Block

_DRAWS, _MANY_ITEMS = 1024, 200


class Favourite(NamedTuple):
    item: int
    probability: float
    #: The favourite's lead over each item, in standard deviations.
    leads: Floats
    #: All items, by their fitted logit against their toughest rival.
    order: Ints


def find_favourite(block: Block, candidates: NDArray[np.bool_]) -> Favourite:
    """The candidate that fares best against its toughest rival, in a block of two items or more.

    An item that beats all others with a probability above ½ is always that one. Below ½, the
    highest probability would often go to the item about which least is known.
    """
    rivals = ~np.eye(len(candidates), dtype=np.bool_)
    worst = block.logit.min(axis=1, where=rivals, initial=np.inf)
    order = np.argsort(-worst.round(9), kind="stable")  # rounding errors break no ties
    item = int(order[candidates[order]][0])
    leads = _leads(block, item)
    return Favourite(item, _chance_to_beat_all(block, item, leads), leads.round(9), order)


def _leads(block: Block, item: int) -> Floats:
    """The item's logit against every other, over its standard deviation."""
    variance = block.covariance.diagonal()
    of_gap = np.maximum(variance[item] + variance - 2 * block.covariance[item], 0)
    spread = block.keep[item] ** 2 * of_gap + block.noise[item]
    spread[item] = 1
    leads: Floats = block.logit[item] / np.sqrt(spread)
    leads[item] = np.inf
    return leads


def _chance_to_beat_all(block: Block, item: int, leads: Floats) -> float:
    """The exact chance against the toughest rival, times that against the rest given that win.

    Only the strengths are drawn. Given those, pairs are independent and their chances are exact.
    """
    toughest = int(leads.argmin())
    against_toughest = float(ndtr(leads[toughest]))
    threats = np.flatnonzero(leads < 6)
    if len(threats) < 2:
        return against_toughest
    drawn = np.append(item, threats)
    draws = _shared_draws()[: len(drawn)] if len(drawn) <= _MANY_ITEMS else _new_draws(len(drawn))
    deviations = np.linalg.cholesky(block.covariance[np.ix_(drawn, drawn)]) @ draws
    shifts = block.keep[item, threats, None] * (deviations[0] - deviations[1:])
    logits = block.logit[item, threats, None] + shifts
    chances = ndtr(logits / np.sqrt(block.noise[item, threats, None]))
    given = chances[np.searchsorted(threats, toughest)].sum()
    return against_toughest * min(float(chances.prod(axis=0).sum() / given), 1.0) if given else 0.0


def _new_draws(size: int) -> Floats:
    """A fixed Latin hypercube of normal draws with its mirror image, one row for each item."""
    half = _DRAWS // 2
    quantiles = np.tile(ndtri((np.arange(half) + 0.5) / half), (size, 1))
    shuffled = np.random.default_rng(0).permuted(quantiles, axis=1)
    return np.hstack([shuffled, -shuffled])


@cache
def _shared_draws() -> Floats:
    return _new_draws(_MANY_ITEMS)
