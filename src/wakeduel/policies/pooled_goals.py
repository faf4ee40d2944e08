"""`pooled-ts` under the goals `copeland` and `borda`.

The item with the highest score under the fit meets the winner of a draw from the posterior.

A score depends on all of an item's opponents, so two contenders could meet for ever and never
learn which is better. Where the draw disagrees with the fit, one of the two therefore sometimes
meets the opponent on which they differ most. The chance of such a probe grows with the score
at stake, over what showing that opponent costs. A draw narrows the strengths by `scale`, but widens
each pair's own term, which only that pair's votes can correct.

It has no regret theorem.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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

_EAGERNESS, _OWN_SCALE = 1.5, 1.25


class State(NamedTuple):
    borda: bool
    scale: float
    model: Model
    draws: Draws
    fitted: Floats  # each item's score under the fit
    drawn: Floats  # and in the draw
    gains: NDArray[np.float32]  # how much more the row takes from the column in the draw
    tied: Items


def init(goal: Goal, counts: Counts, scale: float = 0.65, classic: float = 0.0) -> State:
    size = len(counts.items)
    scores = np.zeros(size), np.zeros(size), np.zeros((size, size), np.float32)
    tied = np.zeros(size, np.uint32)
    return State(goal == "borda", scale, fit(counts), empty_draws(size), *scores, tied)


@rare_kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    _score(state, available, widened(state.scale, state.model.seen.votes, round_number), stream)
    first = highest(state.fitted, available, NOBODY, state.tied, stream)
    barred = first if distinct else NOBODY
    expected = highest(state.fitted, available, barred, state.tied, stream) if distinct else first
    second = highest(state.drawn, available, barred, state.tied, stream)

    at_stake = state.drawn[second] - state.drawn[expected]
    if at_stake > 0.0:
        contender, opponent = _most_disputed(state, second, expected, available, stream)
        cost = max(state.drawn[second] - state.drawn[opponent], 0.0)
        if uniform(stream) * cost < _EAGERNESS * at_stake:
            return contender, opponent
    return first, second


@kernel
def _score(state: State, available: Items, scale: float, stream: Stream) -> None:
    model = state.model
    draw_twice(model, available, scale, state.draws, stream)
    for a in range(len(available)):
        i = available[a]
        state.fitted[i] = state.drawn[i] = 0.0
        for j in available[:a]:
            noise = _OWN_SCALE * math.sqrt(model.prior.misfit * model.keep[i, j]) * normal(stream)
            fitted = _lead(state, logit_at(model, model.strength, i, j))
            drawn = _lead(state, logit_at(model, state.draws.first, i, j) + noise)
            state.fitted[i], state.fitted[j] = state.fitted[i] + fitted, state.fitted[j] - fitted
            state.drawn[i], state.drawn[j] = state.drawn[i] + drawn, state.drawn[j] - drawn
            state.gains[i, j], state.gains[j, i] = drawn - fitted, fitted - drawn


@kernel
def _lead(state: State, logit: float) -> float:
    """What a pair adds to the first item's score, less the half that an even pair would."""
    if state.borda:
        return 1.0 / (1.0 + math.exp(-logit)) - 0.5
    return 0.5 * (logit > 0.0) - 0.5 * (logit < 0.0)


@kernel
def _most_disputed(
    state: State, risen: int, fallen: int, available: Items, stream: Stream
) -> tuple[int, int]:
    """The pair that did most to put `risen` above `fallen` in the draw."""
    pair, widest = (fallen, risen), 0.0
    for item, sign in ((risen, 1.0), (fallen, -1.0)):
        for other in available:
            gain = float(state.gains[item, other])
            dispute = sign * gain * (1.0 + 1e-9 * uniform(stream))  # no ties
            if dispute > widest:
                pair, widest = (item, signed(other)), dispute
    return pair


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.model, left, right, won, lost)


def pursuing(goal: Goal) -> Policy:
    parameters = {"scale": Parameter(0.0, 100.0)}
    return Policy(
        "pooled-ts",
        partial(init, goal),
        choose,
        update,
        parameters,
        borrows=True,
    )
