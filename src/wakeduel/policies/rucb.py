"""`rucb`: Relative UCB of Zoghi, Whiteson, Munos and de Rijke (2014), among the available items.

The candidates are the items that no upper confidence bound rules out as the best. The first item
is one of them: the hypothesised best half the time, if there is one. The second has the highest
upper bound against the first.

Sleeping restricts candidates and opponents to the available items. The hypothesised best is the
last sole candidate; it is dropped when it is ruled out, and kept but not used while it sleeps.

The guarantee that is lost is the O(K log T) regret bound. It needs one Condorcet winner that is
there in every round.
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import Record, kernel
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.streams import Stream, uniform
from wakeduel.policies.contract import Items, Parameter, Policy
from wakeduel.policies.kernels.optimism import Bounds, bounds_from, record, sure_losses, upper_bound
from wakeduel.policies.kernels.picking import NOBODY, any_of, append_if, highest


class Hypothesis(Record):
    best: int  # the paper's B; a rebuilt state has none


class State(NamedTuple):
    alpha: float
    bounds: Bounds
    hypothesis: Hypothesis
    threat: Floats
    scratch: Items


def init(counts: Counts, alpha: float = 0.51) -> State:
    size, hypothesis = len(counts.items), Hypothesis(NOBODY)
    return State(alpha, bounds_from(counts), hypothesis, np.zeros(size), np.zeros(size, np.uint32))


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    reach = state.alpha * math.log(round_number)
    first = _champion(state, available, reach, stream)
    for item in available:
        state.threat[item] = upper_bound(state.bounds, item, first, reach)
    second = highest(state.threat, available, first, state.scratch, stream)
    return first, second if distinct or state.threat[second] >= 0.5 else first


@kernel
def _champion(state: State, available: Items, reach: float, stream: Stream) -> int:
    favourite, others = NOBODY, 0
    for item in available:
        possible = sure_losses(state.bounds, item, available, reach) == 0
        if item != state.hypothesis.best:
            others = append_if(possible, item, state.scratch, others)
        elif possible:
            favourite = state.hypothesis.best
        else:
            state.hypothesis.best = NOBODY
    if favourite != NOBODY and (others == 0 or uniform(stream) < 0.5):
        return favourite
    if others == 0:
        return any_of(available, len(available), stream)
    if others == 1 and favourite == NOBODY:
        state.hypothesis.best = state.scratch[0]
    return any_of(state.scratch, others, stream)


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    record(state.bounds, left, right, won, lost)


POLICY = Policy("rucb", init, choose, update, parameters={"alpha": Parameter(above=0.5)})
