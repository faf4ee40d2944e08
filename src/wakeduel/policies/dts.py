"""`dts`: Double Thompson Sampling of Wu and Liu (2016), among the available items.

Every pair has a Beta posterior. Of the items with the highest optimistic Copeland score, the first
is the one that wins the most pairs in one draw. The second does best against it in a second draw,
among the items that are not already known to beat it.

Sleeping makes both Copeland scores count wins over the available items only, so an item's score
moves with its company.

The guarantee that is lost is the O(K² log T) regret bound. It needs a set of Copeland winners that
is the same in every round.
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.streams import Stream, beta
from wakeduel.policies.contract import Items, Parameter, Policy
from wakeduel.policies.kernels.optimism import Bounds, bounds_from, record, sure_losses
from wakeduel.policies.kernels.picking import NOBODY, highest


class State(NamedTuple):
    alpha: float
    bounds: Bounds
    losses: Ints
    scores: Floats
    candidates: Items
    tied: Items


def init(counts: Counts, alpha: float = 0.51) -> State:
    size = len(counts.items)
    return State(
        alpha=alpha,
        bounds=bounds_from(counts),
        losses=np.zeros(size, np.int64),
        scores=np.zeros(size),
        candidates=np.zeros(size, np.uint32),
        tied=np.zeros(size, np.uint32),
    )


@kernel
def _draw(bounds: Bounds, i: int, j: int, stream: Stream) -> float:
    return beta(stream, bounds.points[i, j] + 1.0, bounds.points[j, i] + 1.0)


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    reach = state.alpha * math.log(round_number)
    first = _drawn_winner(state, available, reach, stream)
    for a in range(len(available)):
        item = available[a]
        # An item known to beat the first is barred, unless nobody else can be its opponent.
        barred = state.bounds.deficit[first, item] > reach
        state.scores[item] = _draw(state.bounds, item, first, stream) - barred
    second = highest(state.scores, available, first, state.tied, stream)
    return first, second if distinct or state.scores[second] > 0.5 else first


@kernel
def _drawn_winner(state: State, available: Items, reach: float, stream: Stream) -> int:
    fewest = len(available)
    for a in range(len(available)):
        state.losses[a] = sure_losses(state.bounds, available[a], available, reach)
        fewest = min(fewest, state.losses[a])
        state.scores[available[a]] = 0.0
    count = 0
    for a in range(len(available)):
        state.candidates[count] = available[a]
        count += state.losses[a] == fewest
    if count > 1:
        for a in range(len(available)):
            for b in range(a):
                if state.losses[a] == fewest or state.losses[b] == fewest:
                    won = _draw(state.bounds, available[a], available[b], stream) > 0.5
                    state.scores[available[a] if won else available[b]] += 1.0
    return highest(state.scores, state.candidates[:count], NOBODY, state.tied, stream)


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    record(state.bounds, left, right, won, lost)


POLICY = Policy("dts", init, choose, update, parameters={"alpha": Parameter(above=0.5)})
