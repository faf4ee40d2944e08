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
from wakeduel.policies.kernels.picking import NOBODY, append_if, highest


class State(NamedTuple):
    alpha: float
    bounds: Bounds
    losses: Ints
    scores: Floats
    candidates: Items
    tied: Items


def init(counts: Counts, alpha: float = 0.51) -> State:
    size = len(counts.items)
    losses, scores = np.zeros(size, np.int64), np.zeros(size)
    candidates, tied = np.zeros((2, size), np.uint32)
    return State(alpha, bounds_from(counts), losses, scores, candidates, tied)


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    reach = state.alpha * math.log(round_number)
    candidates = state.candidates[: _list_candidates(state, available, reach)]
    if len(candidates) > 1:
        _draw_copeland_wins(state, candidates, available, stream)
    first = highest(state.scores, candidates, NOBODY, state.tied, stream)
    _draw_chances_against(state, first, available, reach, stream)
    second = highest(state.scores, available, first, state.tied, stream)
    return first, second if distinct or state.scores[second] > 0.5 else first


@kernel
def _list_candidates(state: State, available: Items, reach: float) -> int:
    """List the items with the fewest sure losses, and say how many they are."""
    fewest, count = len(available), 0
    for item in available:
        state.losses[item] = sure_losses(state.bounds, item, available, reach)
        fewest = min(fewest, state.losses[item])
    for item in available:
        count = append_if(state.losses[item] == fewest, item, state.candidates, count)
    return count


@kernel
def _draw_copeland_wins(state: State, candidates: Items, available: Items, stream: Stream) -> None:
    """Count wins in one draw. Pairs without a candidate decide nothing, and are not drawn."""
    for item in available:
        state.scores[item] = 0.0
    fewest = state.losses[candidates[0]]
    for a in range(len(available)):
        for b in range(a):
            i, j = available[a], available[b]
            if state.losses[i] == fewest or state.losses[j] == fewest:
                state.scores[i if _draw(state.bounds, i, j, stream) > 0.5 else j] += 1.0


@kernel
def _draw_chances_against(
    state: State, first: int, available: Items, reach: float, stream: Stream
) -> None:
    """An item known to beat `first` scores under 0, so it plays only if nobody else can."""
    for item in available:
        barred = state.bounds.deficit[first, item] > reach
        state.scores[item] = _draw(state.bounds, item, first, stream) - barred


@kernel
def _draw(bounds: Bounds, i: int, j: int, stream: Stream) -> float:
    return beta(stream, bounds.points[i, j] + 1.0, bounds.points[j, i] + 1.0)


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    record(state.bounds, left, right, won, lost)


POLICY = Policy("dts", init, choose, update, parameters={"alpha": Parameter(above=0.5)})
