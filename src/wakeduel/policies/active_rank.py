"""`active-rank`: the pair that tells most about the whole order, however weak its items.

An order is in doubt where two items are close, measured in standard deviations of their
difference. With Σ the strengths' covariance and D the Laplacian of that doubt, a vote on the
difference v removes doubt in proportion to vᵀ Σ D Σ v. The policy picks the pair that removes most,
with a little noise so that duels asked together differ. It does not try to keep regret low.

The spread of the strengths is estimated, and Σ includes the doubt about it. So until gaps have
proved real, lucky items also meet unlucky ones, and noise cannot grow into an order.
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import kernel, signed
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.streams import Stream, below, uniform
from wakeduel.policies.beliefs.votes import share_of_wins
from wakeduel.policies.contract import Groups, Items, Policy, ignore_segment
from wakeduel.policies.posterior import Posterior, covariance_among, dot, fitted, learn

# With more items available, each round weighs a random sample of this many.
_LARGEST_FIELD = 48
# The squared distance, in standard deviations, at which doubt has fallen to a quarter.
_CLOSE = 1.5
_NOISE = 0.2
# A gap matters a little even where its sign is sure, or the ends of the order would go unmeasured.
# This is in units of the prior's precision, so it fades beside the doubt as votes come in.
_ANY_GAP = 0.1


class State(NamedTuple):
    posterior: Posterior
    field: Items
    odds: Floats
    # Σ, D, Σ D and Σ D Σ, by position in the field.
    covariance: Floats
    doubt: Floats
    product: Floats
    removed: Floats


def init(counts: Counts) -> State:
    size = len(counts.items)
    side = min(size, _LARGEST_FIELD)
    tables = (np.zeros((side, side)) for _ in range(4))
    return State(fitted(counts), np.zeros(size, np.uint32), np.zeros(size), *tables)


@kernel
def choose(
    state: State, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    first, second = _best_pair(state, _weigh_field(state, available, stream), stream)
    return signed(state.field[first]), signed(state.field[second])


@kernel
def choose_group(state: State, available: Items, shown: Items, stream: Stream) -> None:
    """The best pair, and then whichever item gains most against those already there."""
    count, gains = _weigh_field(state, available, stream), state.product[0]
    first, last = _best_pair(state, count, stream)
    for a in range(count):
        gains[a] = _gain(state, a, first, stream) if a != first else -math.inf
    shown[0] = state.field[first]
    for place in range(1, len(shown)):
        shown[place], gains[last], newest = state.field[last], -math.inf, last
        for a in range(count):
            gains[a] += _gain(state, a, newest, stream) if a != newest else 0.0
        for a in range(count):
            last = a if gains[a] > gains[last] else last


@kernel
def _weigh_field(state: State, available: Items, stream: Stream) -> int:
    field, count = state.field, min(len(available), _LARGEST_FIELD)
    for a in range(len(available)):
        field[a] = available[a]
    for a in range(count):
        b = a + below(stream, len(available) - a)
        field[a], field[b] = field[b], field[a]
    _weigh_doubt(state, count)
    return count


@kernel
def _best_pair(state: State, count: int, stream: Stream) -> tuple[int, int]:
    first, second, most = 0, 1, -math.inf
    for a in range(count):
        for b in range(a):
            gain = _gain(state, a, b, stream)
            if gain > most:
                first, second, most = a, b, gain
    return first, second


@kernel
def _gain(state: State, one: int, other: int, stream: Stream) -> float:
    a, b = max(one, other), min(one, other)
    strength = state.posterior.strength
    information = 0.5 / (1.0 + math.cosh(strength[state.field[a]] - strength[state.field[b]]))
    gain = _along(state.removed, a, b) * information
    gain /= 1.0 + information * _along(state.covariance, a, b)
    return gain * (1.0 + _NOISE * uniform(stream))


@kernel
def _along(table: Floats, a: int, b: int) -> float:
    """vᵀ · table · v, where v is the difference of a and b, and b < a."""
    return float(table[a, a] + table[b, b] - 2.0 * table[a, b])


@kernel
def _weigh_doubt(state: State, count: int) -> None:
    strength, field, doubt = state.posterior.strength, state.field, state.doubt
    covariance_among(state.posterior, field[:count], state.covariance)
    for a in range(count):
        doubt[a, a] = 0.0
        for b in range(a):
            spread = _along(state.covariance, a, b)
            distance = (strength[field[a]] - strength[field[b]]) ** 2 / spread
            # A tail heavier than the normal's keeps testing orders that merely look settled.
            weight = 1.0 / (spread * (1.0 + distance / _CLOSE) ** 2)
            weight += _ANY_GAP * state.posterior.totals.prior
            doubt[a, b] = doubt[b, a] = -weight
            doubt[a, a] += weight
            doubt[b, b] += weight
    for a in range(count):
        for b in range(count):
            state.product[a, b] = dot(state.covariance[a], doubt[b], count)
        for b in range(a + 1):
            state.removed[a, b] = dot(state.product[a], state.covariance[b], count)


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.posterior, left, right, won, lost)


@kernel
def update_group(state: State, shown: Items, places: Ints) -> None:
    """Take a ranking as its wins, with Plackett-Luce's weights at the present strengths."""
    odds = state.odds
    for a, item in enumerate(shown):
        odds[a] = math.exp(state.posterior.strength[item])
    for a, winner in enumerate(shown):
        share = share_of_wins(odds, places, a)
        for b, loser in enumerate(shown):
            if places[b] > places[a]:
                update(state, signed(winner), signed(loser), (odds[a] + odds[b]) * share, 0.0)


POLICY = Policy(
    "active-rank",
    init,
    choose,
    update,
    groups=Groups(choose_group, update_group),
    enter=ignore_segment,
    ranks_all=True,
)
