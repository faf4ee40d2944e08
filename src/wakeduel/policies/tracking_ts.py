"""`tracking-ts`: the pooled model, made to forget an item whose results have changed.

Each item has four CUSUM tests (Page 1954), for a small and a large rise and fall of its strength.
When one passes its threshold, the item's record shrinks to a few votes, and is learnt again.

No test can notice a change without votes. So the first item now and then meets another at random:
more often the longer that one has had no vote, and the more its last results suggest a rise.

It has no regret theorem.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, rare_kernel, signed
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.streams import Stream, uniform
from wakeduel.models.pooled.fitting import learn
from wakeduel.models.pooled.forgetting import forget, with_anchor
from wakeduel.models.pooled.model import logit_at
from wakeduel.policies import pooled_goals, pooled_ts
from wakeduel.policies.contract import Items, Policy
from wakeduel.policies.kernels.picking import any_of

# The changes looked for, in log-odds, and the log-likelihood ratio that announces each. Evidence
# of a large one swings further by chance.
_SHIFTS = np.array([-1.2, -0.35, 0.35, 1.2])
_ALARMS = np.array([10.0, 7.5, 7.5, 10.0])
_KEPT_VOTES = 30.0
# The chance of a check grows by `_CHECK` for each K votes that an item sits out, among K items.
_CHECK, _MOST_CHECK, _CHECK_WHEN_ALONE = 1e-4, 0.05, 0.003
# The share of rounds in which `pooled-ts` picks the second item. It doubts the strengths more,
# which costs regret, but finds a best item that ratings would miss.
_WARY_SHARE = 0.15


class State(NamedTuple):
    pooled: Any  # the state of `pooled-ts`, under its goal
    evidence: Floats  # for each item and shift
    last_vote: Floats  # for each item, how many votes had come by then


def init(start: Callable[..., Any], counts: Counts, **parameters: float) -> State:
    size = len(counts.items)
    pooled = start(with_anchor(counts), classic=1.0, **parameters)
    return State(pooled, np.zeros((size, len(_SHIFTS))), np.full(size, float(counts.votes)))


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    first, second = pooled_ts.choose(state.pooled, available, round_number, distinct, stream)
    if uniform(stream) >= _WARY_SHARE:
        second, weakest = first, math.inf if distinct else 0.0
        for item in available:
            logit = logit_at(state.pooled.model, state.pooled.draws.second, first, item)
            if logit < weakest and item != first:
                second, weakest = signed(item), logit
    return first, _checked(state, first, second, available, stream)


@kernel
def choose_for_goal(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    first, second = pooled_goals.choose(state.pooled, available, round_number, distinct, stream)
    return first, _checked(state, first, second, available, stream)


@kernel
def _checked(state: State, first: int, second: int, available: Items, stream: Stream) -> int:
    """`second`, or in its place a random item that may have changed unseen."""
    item, evidence = any_of(available, len(available), stream), state.evidence
    idle = (state.pooled.model.seen.votes - state.last_vote[item]) / len(evidence)
    chance = min(_CHECK * idle, _MOST_CHECK) * math.exp(max(evidence[item, 2], evidence[item, 3]))
    if first == second:  # alone, the first item would never be seen to fall
        chance += _CHECK_WHEN_ALONE * math.exp(max(evidence[first, 0], evidence[first, 1]))
    return item if item != first and uniform(stream) < chance else second


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    if won + lost > 0.0:
        model = state.pooled.model
        chance = 1.0 / (1.0 + math.exp(-logit_at(model, model.strength, left, right)))
        _watch(state, left, chance, won, lost)
        _watch(state, right, 1.0 - chance, lost, won)
        learn(model, left, right, won, lost)
        state.last_vote[left] = state.last_vote[right] = model.seen.votes


@rare_kernel
def _watch(state: State, item: int, chance: float, won: float, lost: float) -> None:
    evidence, changed = state.evidence[item], False
    for test, shift in enumerate(_SHIFTS):
        log_ratio = shift * won - (won + lost) * math.log(1.0 + chance * math.expm1(shift))
        evidence[test] = max(evidence[test] + log_ratio, 0.0)
        changed |= evidence[test] > _ALARMS[test]
    if changed:
        forget(state.pooled.model, item, _KEPT_VOTES)
        evidence[:] = 0.0


def _tracking(pooled: Policy, choice: Callable[..., tuple[int, int]]) -> Policy:
    start = partial(init, pooled.init)
    parameters = {"scale": pooled.parameters["scale"]}
    return Policy("tracking-ts", start, choice, update, parameters, ordered=True)


POLICY = replace(
    _tracking(pooled_ts.POLICY, choose),
    goals={goal: _tracking(each, choose_for_goal) for goal, each in pooled_ts.POLICY.goals.items()},
)
