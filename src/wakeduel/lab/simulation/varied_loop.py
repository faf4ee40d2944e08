"""The loop for what the plain one leaves out: other goals, preferences that move, and ties."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import Record, entry, kernel, rare_kernel, signed
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.goals import GOALS
from wakeduel.core.streams import Stream, new_stream, normal, uniform
from wakeduel.lab.scenarios.scenario import Scenario
from wakeduel.lab.simulation.loop import (
    TIE,
    Loop,
    Run,
    World,
    draw_available,
    judge,
    pair_cost,
    play_pair,
)
from wakeduel.policies.contract import Choose, Items, Update

_CONDORCET, _BORDA = GOALS.index("condorcet"), GOALS.index("borda")
# Equal Borda scores, summed in different orders, may differ by this much.
_ROUNDING = 1e-12
_WIDEST_LOGIT = 300.0


class Stage(Record):
    number: int  # of changes so far


class Varied(NamedTuple):
    """One run's world. Its preferences are those of this round, among the available items."""

    world: World
    goal: int
    drift: float
    ties: float
    stages: Floats  # the first matrix, and then that of each change
    change_rounds: Ints
    stage: Stage
    wander: Floats  # how far each item's log-score has drifted in this stage
    scores: Floats
    tied_in_transit: NDArray[np.bool_]
    drift_stream: Stream
    tie_stream: Stream


def new_varied(scenario: Scenario, world: World, run: Run, *key: int) -> Varied:
    return Varied(
        world._replace(preferences=world.preferences.copy(), total_order=False),
        GOALS.index(scenario.goal),
        scenario.drift,
        scenario.ties,
        np.stack([scenario.preferences, *(change.preferences for change in scenario.changes)]),
        np.array([*(change.round for change in scenario.changes), -1], np.int64),
        Stage(),
        np.zeros(scenario.items),
        np.zeros(scenario.items),
        np.zeros(len(run.in_transit), np.bool_),
        *(new_stream(*key, purpose) for purpose in (4, 5)),
    )


@rare_kernel
def open_round(varied: Varied, run: Run) -> int:
    """Start the next round, and return how many items `run.available` holds."""
    changed = draw_available(varied.world, run)
    available = run.available[: run.now.count]
    if run.now.round_number == varied.change_rounds[varied.stage.number]:
        _change(varied)
        changed = True
    elif varied.drift > 0.0 and run.now.round_number > 1:
        _drift(varied, available)
        changed = True
    if len(available) > 1 and (changed or run.now.tied):
        judge(varied.world, run, available)
        if varied.goal != _CONDORCET:
            _score(varied, run, available)
    return len(available)


@kernel
def _change(varied: Varied) -> None:
    varied.stage.number += 1
    for i in range(len(varied.wander)):
        varied.wander[i] = 0.0
        for j in range(len(varied.wander)):
            varied.world.preferences[i, j] = varied.stages[varied.stage.number, i, j]


@kernel
def _drift(varied: Varied, available: Items) -> None:
    wander, start, now = varied.wander, varied.stages[varied.stage.number], varied.world.preferences
    for item in range(len(wander)):
        wander[item] += varied.drift * normal(varied.drift_stream)
    for a in range(len(available)):
        i = available[a]
        for j in available[:a]:
            shift = min(max(wander[i] - wander[j], -_WIDEST_LOGIT), _WIDEST_LOGIT)
            odds = start[i, j] * math.exp(shift)
            now[i, j] = odds / (odds + start[j, i])
            now[j, i] = 1.0 - now[i, j]


@kernel
def _score(varied: Varied, run: Run, available: Items) -> None:
    """Each available item's score, the best of them, and the least that a pair can cost."""
    top = second = -1.0
    for item in available:
        total = -0.5  # its even chance against itself is no credit
        for rival in available:
            chance = varied.world.preferences[item, rival]
            won = 0.5 * (chance > 0.5) + 0.5 * (chance >= 0.5)
            total += chance if varied.goal == _BORDA else won
        score = varied.scores[item] = total / (len(available) - 1)
        if score > top:
            run.now.best = signed(item)
        top, second = max(top, score), max(second, min(top, score))
    run.now.floor = top - second if varied.world.distinct else 0.0


@rare_kernel
def close_round(varied: Varied, run: Run, left: int, right: int) -> tuple[int, int, float]:
    """Charge for the pair and play it. Return the two items now due, and the first one's points."""
    cost = 0.0
    if run.now.count > 1 and varied.goal == _CONDORCET:
        cost = pair_cost(varied.world, run, left, right)
    elif run.now.count > 1:
        gaps = 2.0 * varied.scores[run.now.best] - varied.scores[left] - varied.scores[right]
        cost = 0.5 * (gaps - run.now.floor) if gaps - run.now.floor > _ROUNDING else 0.0
    winner, loser = play_pair(varied.world, run, left, right, cost)
    tied = uniform(varied.tie_stream) < varied.ties and left != right
    if tied and len(run.duels):
        run.duels[run.now.round_number - 1]["winner"] = TIE
    if len(varied.tied_in_transit):
        due = run.now.round_number % len(varied.tied_in_transit)
        tied, varied.tied_in_transit[due] = varied.tied_in_transit[due], tied
    if tied:  # the order must not tell who would have won
        return min(winner, loser), max(winner, loser), 0.5
    return winner, loser, 1.0


def _loop(
    choose: Choose,
    update: Update,
    begin: Callable[[Varied, Run], int],
    end: Callable[[Varied, Run, int, int], tuple[int, int, float]],
) -> Loop:
    def play_varied(state: Any, varied: Varied, run: Run, until: int) -> None:
        distinct = varied.world.distinct
        for round_number in range(run.now.round_number + 1, until + 1):
            count = begin(varied, run)
            left = right = 0
            if count > 1:
                available = run.available[:count]
                left, right = choose(state, available, round_number, distinct, run.policy_stream)
            one, other, points = end(varied, run, left, right)
            if one != other:
                update(state, one, other, points, 1.0 - points)

    return play_varied


@cache
def compiled_loop(choose: Choose, update: Update) -> Loop:
    return entry(_loop(choose, update, open_round, close_round))


def interpreted_loop(choose: Choose, update: Update) -> Loop:
    """For a policy in plain Python."""
    return _loop(choose, update, _open_round, _close_round)


@entry
def _open_round(varied: Varied, run: Run) -> int:
    return open_round(varied, run)


@entry
def _close_round(varied: Varied, run: Run, left: int, right: int) -> tuple[int, int, float]:
    return close_round(varied, run, left, right)
