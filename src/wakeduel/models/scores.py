"""Copeland and Borda scores under the model: who leads by them, and how probably."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.goals import Goal, credit
from wakeduel.models.posterior import Block

# Each draw is a whole table of pairs, so many items get few draws.
_LEAST_DRAWS, _MOST_DRAWS, _CELLS, _CELLS_AT_ONCE = 40, 2_000, 10_000_000, 500_000


class Scores(NamedTuple):
    #: For each item, that no other's score is more than the margin above its own.
    probability: Floats
    #: All items, the most promising first.
    order: Ints


def draw_scores(
    block: Block, goal: Goal, candidates: NDArray[np.bool_], margin: float = 0.0
) -> Scores:
    """Among two items or more. The `candidates` come first in the order."""
    size, rng = len(block.logit), np.random.default_rng(0)
    at_once = int(np.clip(_CELLS_AT_ONCE // size**2, 1, _MOST_DRAWS))
    batches = -(-int(np.clip(_CELLS // size**2, _LEAST_DRAWS, _MOST_DRAWS)) // at_once)
    factor, noise = np.linalg.cholesky(block.covariance), np.triu(np.sqrt(block.noise))
    drawn = []
    for _ in range(batches):
        moved = rng.standard_normal((at_once, size)) @ factor.T
        own = noise * rng.standard_normal((at_once, size, size))
        shared = block.keep * (moved[:, :, None] - moved[:, None])
        drawn.append(credit(expit(block.logit + shared + own - own.swapaxes(1, 2)), goal).sum(2))
    scores = np.concatenate(drawn) / (size - 1)
    behind = scores.max(axis=1, keepdims=True) - scores
    # So many draws never show certainty.
    leads, near = ((behind <= x + 1e-9).sum(axis=0) / (len(scores) + 1) for x in (0, margin))
    # Below ½, the highest probability would often go to the item about which least is known.
    clear = leads.round(2) * (leads > 0.5)
    return Scores(near, np.lexsort((-scores.mean(axis=0), -clear, ~candidates)))
