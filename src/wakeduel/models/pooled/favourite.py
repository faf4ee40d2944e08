"""Which item leads under the pooled model, and how probably it beats all the others."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from wakeduel.core.counts import Floats, Ints
from wakeduel.models.pooled.posterior import Block, Posterior
from wakeduel.models.pooled.shortlist import draw_up, shortlist_length

_DRAWS, _MANY_ITEMS = 1024, 200


class Favourite(NamedTuple):
    item: int
    probability: float
    #: The favourite's lead over each item, in standard deviations.
    leads: Floats
    #: All items, by their fitted logit against their toughest rival.
    order: Ints
    #: For each item, the favourite's logit against it, and its own against its toughest rival.
    logits: Floats
    worst: Floats


def find_favourite(posterior: Posterior, indices: Ints, candidates: NDArray[np.bool_]) -> Favourite:
    """The candidate that fares best against its toughest rival, among two `indices` or more.

    An item that beats all others with a probability above ½ is always that one. Below ½, the
    highest probability would often go to the item about which least is known.
    """
    worst = posterior.worst(indices)
    order = np.argsort(-worst.round(9), kind="stable")  # rounding errors break no ties
    item = int(order[candidates[order]][0])
    if len(indices) <= shortlist_length(posterior):
        block = posterior.among(indices)
        logits, leads = block.logit[item], _leads(block, item)
        probability = _chance_to_beat_all(block, item, leads)
    else:
        field = draw_up(posterior, indices, item)
        block = posterior.among(indices[field.shortlist])
        logits, leads = field.logits, field.leads
        leads[field.shortlist] = _leads(block, 0)
        probability = _chance_to_beat_all(block, 0, leads[field.shortlist], field.beats_rest)
    return Favourite(item, probability, leads.round(9), order, logits, worst)


def _leads(block: Block, item: int) -> Floats:
    """The item's logit against every other, over its standard deviation."""
    variance = block.covariance.diagonal()
    of_gap = np.maximum(variance[item] + variance - 2 * block.covariance[item], 0)
    spread = block.keep[item] ** 2 * of_gap + block.noise[item]
    spread[item] = 1
    leads: Floats = block.logit[item] / np.sqrt(spread)
    leads[item] = np.inf
    return leads


def _chance_to_beat_all(
    block: Block, item: int, leads: Floats, beats_rest: Callable[[Floats], Floats] | None = None
) -> float:
    """The exact chance against the toughest rival, times that against the rest given that win.

    Only the strengths are drawn. Given those, pairs are independent and their chances are exact.
    `beats_rest` is the chance against the items outside the block, given the item's own draw.
    """
    toughest = int(leads.argmin())
    against_toughest = float(ndtr(leads[toughest]))
    threats = np.flatnonzero(leads <= max(6, leads[toughest]))
    if beats_rest is None and (len(threats) < 2 or leads[toughest] >= 6):
        return against_toughest
    drawn = np.append(item, threats)
    draws = _shared_draws()[: len(drawn)] if len(drawn) <= _MANY_ITEMS else _new_draws(len(drawn))
    deviations = np.linalg.cholesky(block.covariance[np.ix_(drawn, drawn)]) @ draws
    shifts = block.keep[item, threats, None] * (deviations[0] - deviations[1:])
    logits = block.logit[item, threats, None] + shifts
    chances = ndtr(logits / np.sqrt(block.noise[item, threats, None]))
    given = chances[np.searchsorted(threats, toughest)].sum()
    against_all = chances.prod(axis=0) * (beats_rest(draws[0]) if beats_rest else 1)
    return against_toughest * min(float(against_all.sum() / given), 1.0) if given else 0.0


def _new_draws(size: int) -> Floats:
    """A fixed Latin hypercube of normal draws with its mirror image, one row for each item."""
    half = _DRAWS // 2
    quantiles = np.tile(ndtri((np.arange(half) + 0.5) / half), (size, 1))
    shuffled = np.random.default_rng(0).permuted(quantiles, axis=1)
    return np.hstack([shuffled, -shuffled])


@cache
def _shared_draws() -> Floats:
    return _new_draws(_MANY_ITEMS)
