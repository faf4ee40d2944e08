"""`pooled-ts` under the goals `copeland` and `borda`.

The item with the highest score under the fit meets the winner of a draw from the posterior.

A score depends on all of an item's opponents, so two contenders could meet for ever and never
learn which is better. Where the draw disagrees with the fit, one of the two therefore sometimes
meets the opponent on which they differ most. Such a probe is likelier the more is at stake, and
the less it costs.

It has no regret theorem.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, rare_kernel, signed
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.goals import Goal
from wakeduel.core.streams import Stream, normal, uniform
from wakeduel.models.pooled.draws import Draws, draw_twice, empty_draws
from wakeduel.models.pooled.fitting import fit, learn
from wakeduel.models.pooled.model import Model, logit_at
from wakeduel.policies.contract import Items, Parameter, Policy
from wakeduel.policies.kernels.optimism import widened
from wakeduel.policies.kernels.picking import NOBODY, highest

# The chance of a probe is this, times what is at stake over what the probe costs.
_PROBING = 0.5


class State(NamedTuple):
    borda: bool
    scale: float
    model: Model
    draws: Draws
    scores: Floats
    tied: Items


def init(goal: Goal, counts: Counts, scale: float = 0.75) -> State:
    size = len(counts.items)
    scratch = empty_draws(size), np.zeros(size), np.zeros(size, np.uint32)
    return State(goal == "borda", scale, fit(counts), *scratch)


@rare_kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    scale, scores = widened(state.scale, state.model.seen.votes, round_number), state.scores
    _score(state, state.model.strength, available, 0.0, stream)
    first = highest(scores, available, NOBODY, state.tied, stream)
    barred = first if distinct else NOBODY
    expected = highest(scores, available, barred, state.tied, stream) if distinct else first
    draw_twice(state.model, available, scale, state.draws, stream)
    _score(state, state.draws.second, available, scale, stream)
    second = highest(scores, available, barred, state.tied, stream)

    at_stake = scores[second] - scores[expected]
    if at_stake > 0.0:
        contender = expected if uniform(stream) < 0.5 else second
        opponent = _most_disputed(state, contender, available, scale, stream)
        cost = max(scores[second] - scores[opponent], 0.0)
        if opponent != contender and uniform(stream) * cost < _PROBING * at_stake:
            return contender, opponent
    return first, second


@rare_kernel
def _score(state: State, drawn: Floats, available: Items, scale: float, stream: Stream) -> None:
    for a in range(len(available)):
        item = available[a]
        state.scores[item] = 0.0
        for other in available[:a]:
            credit = _credit(state, drawn, item, other, scale, stream)
            state.scores[item] += credit
            state.scores[other] += 1.0 - credit


@kernel
def _credit(state: State, drawn: Floats, i: int, j: int, scale: float, stream: Stream) -> float:
    """What j adds to the score of i, given these strengths and a draw of the pair's own term."""
    model = state.model
    logit = logit_at(model, drawn, i, j)
    if scale > 0.0:
        logit += scale * math.sqrt(model.prior.misfit * model.keep[i, j]) * normal(stream)
    if state.borda:
        return 1.0 / (1.0 + math.exp(-logit))
    return 0.5 * (logit > 0.0) + 0.5 * (logit >= 0.0)


@rare_kernel
def _most_disputed(state: State, item: int, available: Items, scale: float, stream: Stream) -> int:
    """The opponent whose credit differs most between fit and draw; if none does, the item."""
    opponent, widest = item, 0.0
    for other in available:
        fitted = _credit(state, state.model.strength, item, other, 0.0, stream)
        drawn = _credit(state, state.draws.second, item, other, scale, stream)
        dispute = abs(fitted - drawn) * (1.0 + 1e-9 * uniform(stream))  # equals take turns
        if other != item and dispute > widest:
            opponent, widest = signed(other), dispute
    return opponent


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.model, left, right, won, lost)


def pursuing(goal: Goal) -> Policy:
    parameters = {"scale": Parameter(0.0, 100.0)}
    return Policy("pooled-ts", partial(init, goal), choose, update, parameters)
