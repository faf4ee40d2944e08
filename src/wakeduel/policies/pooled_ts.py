"""`pooled-ts`, the default: Thompson sampling on a model that shares votes between pairs.

The first item is the one whose worst logit is highest in one draw from the pooled posterior. The
second does best against it in another draw, which includes each pair's own noise; if no item wins
there, the first item duels itself. Where two items must differ, most rounds show the first draw's
runner-up instead, since the two best are then the pair that costs nothing. A third item is then
tried mainly while one of those is away, so this waits for the available items to change.

Three things keep it from settling on a wrong item:

- Draws are narrowed by `scale`, which saves regret while votes keep coming to correct a mistake.
  Once fewer than one round in ten has brought a vote, they widen towards the full posterior.
- If no item beats all the others in the first draw, pairs with few votes get the benefit of the
  doubt. Otherwise a few unlucky votes could keep the true best from ever coming first, while the
  runner-up lost to it round after round.
- One second draw in four trusts the strengths less, by a factor with a heavy tail. Otherwise a
  challenger that looks weak by its other results would hardly ever be tried head to head.

`classic` always takes the second draw, and keeps tables of all pairs however many the items. Its
seeded choices never change.

It has no regret theorem. For a guarantee, use `sldb-ucb` or `sldb-ed`.
"""

import math
from typing import NamedTuple

from wakeduel.core.compiled import kernel, rare_kernel, signed
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.streams import Stream, fill_normal, normal
from wakeduel.models.pooled.draws import Draws, draw_twice, empty_draws
from wakeduel.models.pooled.fitting import fit, learn, learn_ranking
from wakeduel.models.pooled.model import Model, logit_at
from wakeduel.policies.contract import Groups, Items, Parameter, Policy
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
from wakeduel.policies.pooled_goals import pursuing

# The benefit of the doubt is sqrt(_DOUBT · log votes) standard deviations of a pair's own term.
_DOUBT = 0.4
_REFIT_GROWTH = 0.05


class State(NamedTuple):
    scale: float
    classic: bool
    model: Model
    draws: Draws
    last: LastRound


def init(counts: Counts, scale: float = 0.75, classic: float = 0.0) -> State:
    model = fit(counts) if classic else fit(counts, refit_growth=_REFIT_GROWTH)
    return State(scale, bool(classic), model, empty_draws(len(counts.items)), LastRound())


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    model, draws, classic = state.model, state.draws, state.classic
    scale = widened(state.scale, model.seen.votes, round_number)
    draw_twice(model, available, scale, draws, stream, not classic)
    first = _leader(model, draws.first, available)
    row, misfit = Row(first, model.own[first], model.keep[first]), model.prior.misfit
    if distinct and not classic and wants_runner_up(state.last, available, misfit, stream):
        return first, runner_up(row, draws.first, available)[0]
    trust, noise = draw_trust(stream), model.scratch[0]
    if classic:
        for a in range(len(available)):
            noise[a] = normal(stream)
    else:
        fill_normal(noise, len(available), stream)
    variance = scale * scale * misfit
    return first, challenger(row, draws.second, noise, available, variance, trust, distinct)


@kernel
def _leader(model: Model, drawn: Floats, available: Items) -> int:
    strongest = available[0]
    for item in available:
        strongest = item if drawn[item] > drawn[strongest] else strongest
    # An item that beats all the others is still standing after a knockout.
    standing, upset = strongest, False
    for item in available:
        if logit_at(model, drawn, standing, item) < 0.0:
            standing, upset = item, True
    if upset and _worst(model, drawn, standing, available, 0.0, 0.0) < 0.0:
        return _hopeful_maximin(model, drawn, available, strongest)
    return signed(standing)


@rare_kernel
def _hopeful_maximin(model: Model, drawn: Floats, available: Items, guess: int) -> int:
    doubt = _DOUBT * model.prior.misfit * math.log(2.0 + model.seen.votes)
    best, best_worst = guess, _worst(model, drawn, guess, available, doubt, -math.inf)
    for item in available:
        if item != best and _hoped(model, drawn, item, best, doubt) > best_worst:
            worst = _worst(model, drawn, item, available, doubt, best_worst)
            if worst > best_worst:
                best, best_worst = item, worst
    return signed(best)


@kernel
def _hoped(model: Model, drawn: Floats, i: int, j: int, doubt: float) -> float:
    return logit_at(model, drawn, i, j) + math.sqrt(doubt * model.keep[i, j])


@kernel
def _worst(
    model: Model, drawn: Floats, item: int, available: Items, doubt: float, floor: float
) -> float:
    """The item's lowest logit against the others, or any one of them that is under `floor`."""
    worst = math.inf
    for rival in available:
        if rival != item:
            worst = min(worst, _hoped(model, drawn, item, rival, doubt))
            if worst < floor:
                break
    return worst


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.model, left, right, won, lost)


@kernel
def choose_group(state: State, available: Items, shown: Items, stream: Stream) -> None:
    draw_twice(state.model, available, state.scale, state.draws, stream, True)
    fill_with_highest(shown, state.draws.first, available)


@kernel
def update_group(state: State, shown: Items, places: Ints) -> None:
    learn_ranking(state.model, shown, places, state.draws.first)


POLICY = Policy(
    "pooled-ts",
    init,
    choose,
    update,
    parameters={"scale": Parameter(0.0, 100.0), "classic": Parameter(0.0, 1.0, or_zero=True)},
    goals={"copeland": pursuing("copeland"), "borda": pursuing("borda")},
    groups=Groups(choose_group, update_group),
    borrows=True,
)
