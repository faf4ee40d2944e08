"""`sldb-ed`: Algorithm 2 of Saha and Gaillard, "Dueling Bandits with Adversarial Sleeping".

After `t0` votes on each available pair, it draws one of the items whose empirical divergence is
within `alpha · log t` of the least, and sets it against the empirical best.

If the items have a total order whose gaps grow with distance, then at the defaults (alpha = 4K,
t0 = 1) expected regret grows as log T, whatever is available when (Theorem 6).
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, signed
from wakeduel.core.counts import Counts
from wakeduel.core.streams import Stream, below
from wakeduel.policies.contract import Items, Parameter, Policy, fed
from wakeduel.policies.kernels import divergence


class State(NamedTuple):
    alpha: float
    table: divergence.Divergences
    untried: Items


def init(counts: Counts, alpha: float | None = None, t0: float = 1.0) -> State:
    size = len(counts.items)
    alpha = 4.0 * size if alpha is None else alpha
    return fed(State(alpha, divergence.empty(size, t0), np.zeros(size, np.uint32)), update, counts)


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    if state.table.unexplored.pairs:
        first, second = divergence.unexplored_pair(state.table, available, stream)
        if first != second:
            return first, second
    best, least = divergence.empirical_best(state.table, available, stream)
    limit = least + state.alpha * math.log(round_number)
    first = _any_within(state, available, best, limit, stream)
    return first, divergence.opponent(state.table, first, best, available, distinct, stream)


@kernel
def _any_within(state: State, available: Items, best: int, limit: float, stream: Stream) -> int:
    """The first item within the limit, in a random order: uniform, without summing for them all."""
    for a in range(len(available)):
        state.untried[a] = available[a]
    left = len(available)
    while True:
        a = below(stream, left)
        item = signed(state.untried[a])
        if item == best or divergence.summed(state.table, item, available, limit) <= limit:
            return item
        left -= 1
        state.untried[a] = state.untried[left]


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    divergence.record(state.table, left, right, won, lost)


POLICY = Policy(
    "sldb-ed",
    init,
    choose,
    update,
    parameters={"alpha": Parameter(above=0.0), "t0": Parameter(above=0.0)},
    paper=lambda rounds: {},
)
