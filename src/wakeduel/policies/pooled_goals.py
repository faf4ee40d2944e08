"""`pooled-ts` under the goals `copeland` and `borda`: the winners of two draws meet."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, rare_kernel
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.goals import Goal
from wakeduel.core.streams import Stream, normal
from wakeduel.models.pooled.draws import Draws, draw_twice, empty_draws
from wakeduel.models.pooled.fitting import fit, learn
from wakeduel.models.pooled.model import Model, logit_at
from wakeduel.policies.contract import Items, Parameter, Policy
from wakeduel.policies.kernels.picking import NOBODY, highest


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


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    draw_twice(state.model, available, state.scale, state.draws, stream)
    first = _winner(state, state.draws.first, available, NOBODY, stream)
    barred = first if distinct else NOBODY
    return first, _winner(state, state.draws.second, available, barred, stream)


@rare_kernel
def _winner(state: State, drawn: Floats, available: Items, barred: int, stream: Stream) -> int:
    model, scores = state.model, state.scores
    for a, i in enumerate(available):
        scores[i] = 0.0
        for j in available[:a]:
            noise = state.scale * math.sqrt(model.prior.misfit * model.keep[i, j]) * normal(stream)
            logit = logit_at(model, drawn, i, j) + noise
            credit = 1.0 / (1.0 + math.exp(-logit)) if state.borda else 1.0 * (logit > 0.0)
            scores[i] += credit
            scores[j] += 1.0 - credit
    return highest(scores, available, barred, state.tied, stream)


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.model, left, right, won, lost)


def pursuing(goal: Goal) -> Policy:
    return Policy(
        "pooled-ts", partial(init, goal), choose, update, {"scale": Parameter(0.0, 100.0)}
    )
