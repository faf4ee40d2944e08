"""Copeland and Borda scores under the model: who leads by them, and how probably."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.goals import Goal, credit
from wakeduel.models.posterior import Block

# Each draw is a whole table of pairs, so many items get few draws.
_LEAST_DRAWS, _MOST_DRAWS, _CELLS, _CELLS_AT_ONCE = 40, 2_000, 10_000_000, 500_000


class Scores(NamedTuple):
    #: For each item, that no other has a higher score.
    probability: Floats
    #: All items, the most promising first.
    order: Ints
    #: For each pair, how unsure its part in the scores is.
    doubt: Floats


def draw_scores(block: Block, goal: Goal, candidates: NDArray[np.bool_]) -> Scores:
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
    scores = np.concatenate(drawn)
    leads = np.count_nonzero(scores == scores.max(axis=1, keepdims=True), axis=0)
    probability = leads / (len(scores) + 1)  # so many draws never show certainty
    # Below ½, the highest probability would often go to the item about which least is known.
    clear = probability.round(2) * (probability > 0.5)
    order = np.lexsort((-scores.mean(axis=0), -clear, ~candidates))
    return Scores(probability, order, _doubt(block, goal).round(9))


def _doubt(block: Block, goal: Goal) -> Floats:
    variance = block.covariance.diagonal()
    of_gaps = np.maximum(variance[:, None] + variance - 2 * block.covariance, 0)
    spread = np.sqrt(block.keep**2 * of_gaps + block.noise) + 1e-12
    if goal == "borda":
        return np.asarray(spread * expit(block.logit) * expit(-block.logit))
    return np.asarray(ndtr(-np.abs(block.logit) / spread))
