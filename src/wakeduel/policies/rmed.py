"""`rmed`: RMED1 of Komiyama, Honda, Kashima and Nakagawa (2015), among the available items.

After one vote on each pair it works in passes. A pass gives one duel to every item whose empirical
divergence is within `log t + f(K)` of the least, with `f(K) = scale · K^1.01`.

Sleeping changes three things. Divergences sum over the available items only. A pair gets its first
vote when it is first available. And a pass ends when none of its remaining items is both available
and still within the limit, since waiting for a sleeper could take for ever.

The guarantee that is lost is the regret bound that matches the lower bound. It needs one Condorcet
winner that is there in every round.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import kernel
from wakeduel.core.counts import Counts
from wakeduel.core.streams import Stream
from wakeduel.policies.contract import Items, Parameter, Policy, fed
from wakeduel.policies.kernels import divergence
from wakeduel.policies.kernels.picking import any_of, append_if


class State(NamedTuple):
    slack: float
    table: divergence.Divergences
    due: NDArray[np.bool_]  # still to duel in this pass; a rebuilt state starts a new pass
    candidates: Items
    waiting: Items


def init(counts: Counts, scale: float = 0.3) -> State:
    size = len(counts.items)
    table, due = divergence.empty(size, t0=1.0), np.zeros(size, np.bool_)
    candidates, waiting = np.zeros((2, size), np.uint32)
    return fed(State(scale * size**1.01, table, due, candidates, waiting), update, counts)


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    if state.table.unexplored.pairs:
        first, second = divergence.unexplored_pair(state.table, available, stream)
        if first != second:
            return first, second
    best, least = divergence.empirical_best(state.table, available, stream)
    limit = least + math.log(round_number) + state.slack
    count = _list_candidates(state, available, best, limit)
    first = _next_in_pass(state, state.candidates[:count], stream)
    return first, divergence.opponent(state.table, first, best, available, distinct, stream)


@kernel
def _list_candidates(state: State, available: Items, best: int, limit: float) -> int:
    """List the items whose divergence is within the limit, and say how many they are."""
    count = 0
    for item in available:
        within = item == best or divergence.summed(state.table, item, available, limit) <= limit
        count = append_if(within, item, state.candidates, count)
    return count


@kernel
def _next_in_pass(state: State, candidates: Items, stream: Stream) -> int:
    """Any candidate that is still due. If none is, a new pass begins with them all."""
    count = 0
    for item in candidates:
        count = append_if(state.due[item], item, state.waiting, count)
    if count:
        first = any_of(state.waiting, count, stream)
    else:
        for item in candidates:
            state.due[item] = True
        first = any_of(candidates, len(candidates), stream)
    state.due[first] = False
    return first


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    divergence.record(state.table, left, right, won, lost)


POLICY = Policy("rmed", init, choose, update, parameters={"scale": Parameter(above=0.0)})
