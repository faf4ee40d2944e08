"""The loop for duels of more than two items, whose order is drawn by Plackett-Luce."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from wakeduel.core.compiled import entry, rare_kernel
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.streams import uniform
from wakeduel.lab.scenarios.scenario import Scenario
from wakeduel.lab.simulation.loop import Loop, Run, charge
from wakeduel.lab.simulation.varied_loop import Varied, open_round
from wakeduel.policies.contract import Groups, Items


class Grouped(NamedTuple):
    varied: Varied
    #: How many places the voter names.
    named: int
    #: Rings, with a row for this round and for each of delay.
    sizes: Ints
    shown: Items
    places: Ints
    scratch: Floats


def new_grouped(scenario: Scenario, varied: Varied, run: Run) -> Grouped:
    shape = len(run.in_transit) + 1, scenario.size
    rings = np.zeros(shape[0], np.int64), np.zeros(shape, np.uint32), np.zeros(shape, np.int64)
    return Grouped(varied, scenario.places, *rings, np.zeros(scenario.items))


@rare_kernel
def _cost(grouped: Grouped, run: Run, shown: Items) -> float:
    """The mean gap of those shown, less that of as many of the best."""
    odds, gaps = grouped.varied.world.preferences[run.now.best], grouped.scratch[: run.now.count]
    for a in range(len(gaps)):
        gaps[a] = odds[run.available[a]]
    cost = 0.0
    for item in shown:
        least = 0
        for a in range(len(gaps)):
            least = a if gaps[a] < gaps[least] else least
        cost += odds[item] - gaps[least]
        gaps[least] = math.inf
    return cost / len(shown) if cost > 1e-12 else 0.0


@rare_kernel
def _rank(grouped: Grouped, run: Run, shown: Items, places: Ints) -> None:
    """A race, in which each item's time is exponential, at the rate of its score."""
    preferences, times = grouped.varied.world.preferences, grouped.scratch
    for a, item in enumerate(shown):
        pace = preferences[run.now.best, item] / preferences[item, run.now.best]
        times[a] = -math.log(1.0 - uniform(run.outcome_stream)) * pace
    for a in range(len(shown)):
        ahead = 0
        for b in range(len(shown)):
            ahead += times[b] < times[a]
        places[a] = min(ahead, grouped.named)


@cache
def compiled_loop(groups: Groups) -> Loop:
    choose, update = groups

    def play_groups(state: Any, grouped: Grouped, run: Run, until: int) -> None:
        for round_number in range(run.now.round_number + 1, until + 1):
            count, cost = open_round(grouped.varied, run), 0.0
            now = round_number % len(grouped.sizes)
            size = grouped.sizes[now] = min(count, grouped.shown.shape[1])
            if size > 1:
                shown = grouped.shown[now, :size]
                choose(state, run.available[:count], shown, run.policy_stream)
                cost = _cost(grouped, run, shown)
                _rank(grouped, run, shown, grouped.places[now])
            charge(grouped.varied.world, run, cost)
            due = (round_number + 1) % len(grouped.sizes)
            size = grouped.sizes[due]
            if size > 1:
                update(state, grouped.shown[due, :size], grouped.places[due, :size])

    return entry(play_groups)
