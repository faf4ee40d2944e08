"""`sldb-ucb`: Algorithm 1 of Saha and Gaillard, "Dueling Bandits with Adversarial Sleeping".

It keeps an upper confidence bound on every pair. The candidates are the items that may still beat
the most available items; one is drawn, and meets the candidate most likely to beat it.

If the items have a total order, then with probability 1 − delta regret stays under a bound that
does not grow with the rounds, whatever is available when (Theorem 3).

One departure from the text: a pair with no votes has an infinite radius, as in RUCB. The finite
one of line 6 can make an unseen pair look better known than a seen one.
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, signed
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.streams import Stream
from wakeduel.policies.contract import Items, Parameter, Policy, fed
from wakeduel.policies.kernels import relation
from wakeduel.policies.kernels.picking import NOBODY, any_of, highest

ALPHA, DELTA = 1.0, 0.05


class State(NamedTuple):
    alpha: float
    log_c: float
    c: float
    points: Floats
    threat: Floats  # threat[j, i] is the paper's u[i, j], so that an item's rivals share a row
    cannot_beat: relation.Relation
    candidates: Items
    tied: Items


def log_c(size: int, alpha: float, delta: float) -> float:
    """log C(K, δ). At the paper's parameters C itself overflows a float."""
    excess = 2 * alpha - 1
    return (math.log((4 * alpha - 1) * size**2 / excess) - math.log(delta)) / excess


def init(counts: Counts, alpha: float = ALPHA, delta: float = DELTA) -> State:
    size = len(counts.items)
    threat = np.full((size, size), math.inf)
    np.fill_diagonal(threat, 0.5)
    logarithm = log_c(size, alpha, delta)
    state = State(
        alpha=alpha,
        log_c=logarithm,
        c=math.exp(min(logarithm, 700.0)),
        points=np.zeros((size, size)),
        threat=threat,
        cannot_beat=relation.empty(size),
        candidates=np.zeros(size, np.uint32),
        tied=np.zeros(size, np.uint32),
    )
    return fed(state, update, counts)


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    count = relation.least_related(state.cannot_beat, available, state.candidates)
    first = second = signed(state.candidates[0])
    if count > 1:
        first = any_of(state.candidates, count, stream)
        second = highest(state.threat[first], state.candidates[:count], NOBODY, state.tied, stream)
    if distinct and second == first:
        second = highest(state.threat[first], available, first, state.tied, stream)
    return first, second


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    state.points[left, right] += won
    state.points[right, left] += lost
    votes = state.points[left, right] + state.points[right, left]
    radius = math.sqrt(state.alpha * (math.log(votes) if votes > state.c else state.log_c) / votes)
    _bound(state, left, right, state.points[left, right] / votes + radius)
    _bound(state, right, left, state.points[right, left] / votes + radius)


@kernel
def _bound(state: State, i: int, j: int, upper: float) -> None:
    state.threat[j, i] = upper
    relation.relate(state.cannot_beat, i, j, upper <= 0.5)


POLICY = Policy(
    "sldb-ucb",
    init,
    choose,
    update,
    parameters={"alpha": Parameter(above=0.5), "delta": Parameter(above=0.0, at_most=1.0)},
    paper=lambda rounds: {"alpha": 0.51, "delta": 1 / rounds},
)
