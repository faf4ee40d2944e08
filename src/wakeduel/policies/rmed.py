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
from wakeduel.policies.kernels.divergence import (
    Divergences,
    empirical_best,
    empty_divergences,
    exceeds,
    opponent,
    record,
    unexplored_pair,
)
from wakeduel.policies.kernels.picking import any_of


class State(NamedTuple):
    slack: float
    table: Divergences
    due: NDArray[np.bool_]  # still to duel in this pass; a rebuilt state starts a new pass
    candidates: Items
    waiting: Items


def init(counts: Counts, scale: float = 0.3) -> State:
    size = len(counts.items)
    state = State(
        slack=scale * size**1.01,
        table=empty_divergences(size, 1.0),
        due=np.zeros(size, np.bool_),
        candidates=np.zeros(size, np.uint32),
        waiting=np.zeros(size, np.uint32),
    )
    return fed(state, update, counts)


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    if state.table.unexplored[0]:
        first, second = unexplored_pair(state.table, available, stream)
        if first != second:
            return first, second
    best, least = empirical_best(state.table, available, stream)
    limit = least + math.log(round_number) + state.slack
    candidates = waiting = 0
    for a in range(len(available)):
        item = available[a]
        if item == best or not exceeds(state.table, item, available, limit):
            state.candidates[candidates] = state.waiting[waiting] = item
            candidates += 1
            waiting += state.due[item]
    if waiting:
        first = any_of(state.waiting, waiting, stream)
    else:
        for a in range(candidates):
            state.due[state.candidates[a]] = True
        first = any_of(state.candidates, candidates, stream)
    state.due[first] = False
    return first, opponent(state.table, first, best, available, distinct, stream)


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    record(state.table, left, right, won, lost)


POLICY = Policy("rmed", init, choose, update, parameters={"scale": Parameter(above=0.0)})
