"""`pooled-ts`, the default: Thompson sampling on a model that shares votes between pairs.

The first item is the one whose worst logit is highest in one draw from the pooled posterior. The
second does best against it in another draw, which includes each pair's own noise; if no item wins
there, the first item duels itself.

Three things keep it from settling on a wrong item:

- Draws are narrowed by `scale`, which saves regret while votes keep coming to correct a mistake.
  Once fewer than one round in ten has brought a vote, they widen towards the full posterior.
- If no item beats all the others in the first draw, pairs with few votes get the benefit of the
  doubt. Otherwise a few unlucky votes could keep the true best from ever coming first, while the
  runner-up lost to it round after round.
- One second draw in four trusts the strengths less, by a factor with a heavy tail. Otherwise a
  challenger that looks weak by its other results would hardly ever be tried head to head.

It has no regret theorem. For a guarantee, use `sldb-ucb` or `sldb-ed`.
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, rare_kernel
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.streams import Stream, normal, uniform
from wakeduel.models.pooled.draws import Draws, draw_twice, empty_draws
from wakeduel.models.pooled.fitting import fit, learn
from wakeduel.models.pooled.model import MISFIT, VOTES, Model
from wakeduel.policies.contract import Items, Parameter, Policy

# The benefit of the doubt is sqrt(_DOUBT · log votes) standard deviations of a pair's own term.
_DOUBT = 0.4
_WARY_SHARE = 0.25
_BUSY_SHARE = 0.1


class State(NamedTuple):
    scale: float
    model: Model
    draws: Draws


def init(counts: Counts, scale: float = 0.75) -> State:
    return State(scale, fit(counts), empty_draws(len(counts.items)))


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    busy = min(1.0, state.model.tallies[VOTES] / (_BUSY_SHARE * round_number))
    scale = max(state.scale, 1.0 - (1.0 - state.scale) * busy)
    draw_twice(state.model, available, scale, state.draws, stream)
    first = _leader(state.model, state.draws.strengths[0], available)
    return first, _challenger(state, first, available, scale, distinct, stream)


@kernel
def _leader(model: Model, drawn: Floats, available: Items) -> int:
    best = available[0]
    for a in range(len(available)):
        best = available[a] if drawn[available[a]] > drawn[best] else best
    # An item that beats all the others is still standing after a knockout, and is usually `best`.
    start = best
    beaten = False
    for a in range(len(available)):
        if _logit(model, drawn, best, available[a]) < 0.0:
            best, beaten = available[a], True
    if beaten and _worst(model, drawn, best, available, 0.0, 0.0) < 0.0:
        return _hopeful_maximin(model, drawn, available, start)
    return int(np.int64(best))


@rare_kernel
def _hopeful_maximin(model: Model, drawn: Floats, available: Items, guess: int) -> int:
    doubt = _DOUBT * model.scalars[MISFIT] * math.log(2.0 + model.tallies[VOTES])
    best, best_worst = guess, _worst(model, drawn, guess, available, doubt, -math.inf)
    for a in range(len(available)):
        item = available[a]
        if item != best and _hoped(model, drawn, item, best, doubt) > best_worst:
            worst = _worst(model, drawn, item, available, doubt, best_worst)
            if worst > best_worst:
                best, best_worst = item, worst
    return int(np.int64(best))


@kernel
def _logit(model: Model, drawn: Floats, i: int, j: int) -> float:
    return float(model.own[i, j] + model.keep[i, j] * (drawn[i] - drawn[j]))


@kernel
def _hoped(model: Model, drawn: Floats, i: int, j: int, doubt: float) -> float:
    return _logit(model, drawn, i, j) + math.sqrt(doubt * model.keep[i, j])


@kernel
def _worst(
    model: Model, drawn: Floats, item: int, available: Items, doubt: float, floor: float
) -> float:
    """The item's lowest logit against the others, or any one of them that is under `floor`."""
    worst = math.inf
    for a in range(len(available)):
        if available[a] != item:
            worst = min(worst, _hoped(model, drawn, item, available[a], doubt))
            if worst < floor:
                break
    return worst


@kernel
def _challenger(
    state: State, first: int, available: Items, scale: float, distinct: bool, stream: Stream
) -> int:
    """Whoever does best against `first` in a posterior whose σ² is divided by `trust`."""
    model, drawn = state.model, state.draws.strengths[1]
    trust = min(1.0, (1.0 - uniform(stream)) / _WARY_SHARE) ** 2
    variance = scale * scale * model.scalars[MISFIT]
    second, weakest = first, math.inf if distinct else 0.0
    for a in range(len(available)):
        item = int(np.int64(available[a]))
        keep = model.keep[first, item]
        weight = trust * keep + (1.0 - keep)
        mean = model.own[first, item] + trust * keep * (drawn[first] - drawn[item])
        logit = (mean + math.sqrt(variance * keep * weight) * normal(stream)) / weight
        if logit < weakest and item != first:
            second, weakest = item, logit
    return second


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.model, left, right, won, lost)


POLICY = Policy("pooled-ts", init, choose, update, parameters={"scale": Parameter(0.0, 100.0)})
