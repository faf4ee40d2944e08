"""`settle`: the duel that brings `best(within=...)` nearest to `decided`.

It draws one of the leader's remaining rivals, and sets it against whoever should beat it most,
preferring the leader. With no rival left it goes on testing the leader, because votes that share a
voter or a prompt are worth less to `best` than they are here. It does not try to keep regret low.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, rare_kernel, signed
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.streams import Stream, uniform
from wakeduel.models import bets, decision
from wakeduel.policies.contract import Items, Parameter, Policy
from wakeduel.policies.kernels.picking import highest
from wakeduel.policies.posterior import Posterior, fitted, learn

# The very bets and rule that `best` uses, and the functions that they call.
bet_on_losing: Callable[..., Any] = rare_kernel(bets.bet_on_losing)
bet_on_holding: Callable[..., Any] = rare_kernel(bets.bet_on_holding)
is_ruled_out = kernel(decision.is_ruled_out)
is_rival = kernel(decision.is_rival)
kernel(bets.gain)
kernel(bets.wealth)
kernel(bets.holding_stakes)
kernel(decision.allowance)

# A rival is drawn in proportion to 1 / (the leader's lead + this).
_EVEN = 0.1
# Beside a pair's own record, the strengths count as so many votes.
_TRUSTED = 40.0
# Of the strengths, in log-odds. An estimate would start narrow, and so be slow to find the leader.
_SPREAD = 1.0


class State(NamedTuple):
    #: Its bets by item follow the available items, so each round places them anew.
    race: decision.Race
    posterior: Posterior
    #: Of row against column.
    wins: Floats
    # Scratch, by item.
    scores: Floats
    tied: Items


def init(counts: Counts, within: float = 0.0) -> State:
    size = len(counts.items)
    wins, losing, holding = np.zeros((size, size)), np.ones((size, size)), np.ones((size, size))
    for pairs, won, lost in (
        ((counts.first, counts.second), counts.wins, counts.losses),
        ((counts.second, counts.first), counts.losses, counts.wins),
    ):
        wins[pairs], losing[pairs] = won, bet_on_losing(won, lost)
        holding[pairs] = bet_on_holding(won, lost, counts.ties, within)
    race = decision.Race(within, np.ones(size), np.zeros(size), losing, holding)
    return State(race, fitted(counts, _SPREAD), wins, np.zeros(size), np.zeros(size, np.uint32))


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    _pool_bets(state, available)
    leader = _leader(state, available, stream)
    rival = _draw_rival(state, leader, available, True, stream)
    if rival == leader:
        return leader, _draw_rival(state, leader, available, False, stream)
    return _opponent(state, leader, rival, available, stream), rival


@kernel
def _lead(state: State, i: int, j: int) -> float:
    """Roughly the chance that `i` wins, less the chance that it loses."""
    gap = state.posterior.strength[i] - state.posterior.strength[j]
    expected = gap / math.sqrt(4.0 + gap * gap)  # near tanh(gap / 2), and far quicker
    ahead = state.wins[i, j] - state.wins[j, i] + _TRUSTED * expected
    return float(ahead / (state.posterior.votes[i, j] + _TRUSTED))


@kernel
def _pool_bets(state: State, available: Items) -> None:
    for item in available:
        wins = losses = one_by_one = 0.0
        for other in available:
            wins += state.wins[item, other]
            losses += state.wins[other, item]
            if state.posterior.votes[item, other]:
                one_by_one += state.race.threat[item, other]
        state.race.pooled[item] = bet_on_losing(wins, losses)
        state.race.one_by_one[item] = one_by_one


@kernel
def _leader(state: State, available: Items, stream: Stream) -> int:
    """The item that fares best against its toughest rival, and if possible is not ruled out."""
    for item in available:
        worst = math.inf
        for other in available:
            if other != item:
                worst = min(worst, _lead(state, item, other))
        is_out = is_ruled_out(state.race, item, len(available))
        state.scores[item] = worst - 2.0 * is_out
    return highest(state.scores, available, -1, state.tied, stream)


@rare_kernel
def _draw_rival(
    state: State, leader: int, available: Items, in_the_way: bool, stream: Stream
) -> int:
    """The closer an item is, the likelier. The leader itself, if there is none to draw."""
    drawn, total = leader, 0.0
    for item in available:
        if is_rival(state.race, leader, item, len(available)) if in_the_way else item != leader:
            weight = 1.0 / (max(_lead(state, leader, item), 0.0) + _EVEN)
            total += weight
            if uniform(stream) * total <= weight:
                drawn = signed(item)
    return drawn


@kernel
def _opponent(state: State, leader: int, rival: int, available: Items, stream: Stream) -> int:
    if is_ruled_out(state.race, rival, len(available)):
        return leader
    for item in available:
        state.scores[item] = _lead(state, item, rival)
    # Only the leader's own votes can clear a rival. The margin is a lead of 2 × within, and counts
    # for a little less, since clearing has the higher bar.
    state.scores[leader] = max(state.scores[leader], 0.0) + 1.5 * state.race.within
    return highest(state.scores, available, rival, state.tied, stream)


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.posterior, left, right, won, lost)
    if won != lost:
        state.wins[left, right] += won
        state.wins[right, left] += lost
    threat: Any = state.race.threat
    holding: Any = state.race.holding
    for i, j in ((left, right), (right, left)):
        wins, losses = state.wins[i, j], state.wins[j, i]
        ties = max(state.posterior.votes[i, j] - wins - losses, 0.0)
        threat[i, j] = bet_on_losing(wins, losses)
        holding[i, j] = bet_on_holding(wins, losses, ties, state.race.within)


POLICY = Policy(
    "settle",
    init,
    choose,
    update,
    parameters={"within": Parameter(0.0, 0.49, or_zero=True)},
)
