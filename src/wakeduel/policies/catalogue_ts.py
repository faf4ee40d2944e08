"""`pooled-ts` in a catalogue, where a round costs what its available items need.

The rule is that of `pooled_ts`, on a model that takes the items as independent. Among thousands
of known items a newcomer would hardly ever lead a draw, so some rounds set one against the leader.
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, signed
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.streams import Noise, Stream, below, fill_normal, uniform
from wakeduel.models.pooled.catalogue import Catalogue, find, fit_catalogue, learn
from wakeduel.models.pooled.fitting import ranking_learner
from wakeduel.policies.contract import Groups, Items, Policy
from wakeduel.policies.kernels.challenging import (
    LastRound,
    Row,
    challenger,
    draw_trust,
    runner_up,
    wants_runner_up,
)
from wakeduel.policies.kernels.optimism import widened
from wakeduel.policies.kernels.picking import fill_with_highest

# An item is new until it has so many votes, and this share of rounds is kept for new ones.
_NEW_VOTES, _FOR_NEWCOMERS = 4.0, 0.05
# How often the first item may give way to one that beats it. In a cycle, the least beaten stays.
_UPSETS = 3


class State(NamedTuple):
    scale: float
    model: Catalogue
    # By item: a draw of the strengths, and the first item's row.
    drawn: Floats
    own: Floats
    keep: Floats
    noise: Noise
    last: LastRound


def init(counts: Counts, scale: float = 0.75, classic: float = 0.0) -> State:
    room = len((model := fit_catalogue(counts)).strength)
    return State(
        scale,
        model,
        np.zeros(room),
        np.zeros(room),
        np.ones(room),
        np.zeros(room, np.float32),
        LastRound(),
    )


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    misfit = state.model.bench.prior.misfit
    scale = widened(state.scale, state.model.bench.seen.votes, round_number)
    second = _draw(state, available, scale, stream)
    best, best_logit = second, -math.inf
    for _ in range(_UPSETS):
        row = _row(state, second, available)
        second, logit = runner_up(row, state.drawn, available)
        if logit > best_logit:
            best, best_logit = row.item, logit
        if logit >= 0.0:
            break
    if best != row.item:
        row = _row(state, best, available)
        second, logit = runner_up(row, state.drawn, available)
    if not (distinct and wants_runner_up(state.last, available, misfit, stream)):
        _draw(state, available, scale, stream)
        fill_normal(state.noise, len(available), stream)
        variance, trust = scale * scale * misfit, draw_trust(stream)
        second = challenger(row, state.drawn, state.noise, available, variance, trust, distinct)
    newcomer = _newcomer(state, available, stream)
    return row.item, newcomer if newcomer >= 0 and newcomer != row.item else second


@kernel
def _draw(state: State, available: Items, scale: float, stream: Stream) -> int:
    """Draw the available items' strengths, and return the strongest."""
    model, strongest = state.model, available[0]
    fill_normal(state.noise, len(available), stream)
    for a in range(len(available)):
        item = available[a]
        deviation = scale * state.noise[a] / math.sqrt(model.precision[item])
        state.drawn[item] = model.strength[item] + deviation
        strongest = item if state.drawn[item] > state.drawn[strongest] else strongest
    return signed(strongest)


@kernel
def _row(state: State, first: int, available: Items) -> Row:
    for item in available:
        state.own[item], state.keep[item] = 0.0, 1.0
        place = find(state.model, first, signed(item)) if item != first else -1
        if place >= 0:
            pair = state.model.pairs[place]
            state.own[item] = pair["own"] if first < item else -pair["own"]
            state.keep[item] = pair["keep"]
    return Row(first, state.own, state.keep)


@kernel
def _newcomer(state: State, available: Items, stream: Stream) -> int:
    """In a round that is kept for them, any one of the new items. Otherwise -1."""
    chosen, count = -1, 0
    if uniform(stream) < _FOR_NEWCOMERS:
        for item in available:
            if state.model.votes[item] < _NEW_VOTES:
                count += 1
                chosen = signed(item) if below(stream, count) == 0 else chosen
    return chosen


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.model, left, right, won, lost)


@kernel
def choose_group(state: State, available: Items, shown: Items, stream: Stream) -> None:
    _draw(state, available, state.scale, stream)
    newcomer = _newcomer(state, available, stream)
    if newcomer >= 0:
        state.drawn[newcomer] = math.inf
    fill_with_highest(shown, state.drawn, available)


_learn_ranking = ranking_learner(learn)


@kernel
def update_group(state: State, shown: Items, places: Ints) -> None:
    _learn_ranking(state.model, shown, places, state.drawn)


def room(state: State) -> int:
    return len(state.drawn)


POLICY = Policy(
    "pooled-ts",
    init,
    choose,
    update,
    groups=Groups(choose_group, update_group),
    borrows=True,
    room=room,
)
