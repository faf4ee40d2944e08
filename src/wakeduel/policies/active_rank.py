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

from wakeduel.core.compiled import kernel, signed, summing_kernel
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.streams import Stream, below, uniform
from wakeduel.models.pooled.fitting import learn, learn_ranking
from wakeduel.models.pooled.model import Model, covariance_of
from wakeduel.models.pooled.spread import fit_with_spread, follow_spread, spread_doubt
from wakeduel.policies.contract import Groups, Items, Policy, ignore_segment

# The leaderboard orders items by strength alone, so pairs get next to no term of their own.
_MISFIT = 1e-6
# With more items available, each round weighs a random sample of this many.
_LARGEST_FIELD = 48
# The squared distance, in standard deviations, at which doubt has fallen to a quarter.
_CLOSE = 1.5
_NOISE = 0.2


class State(NamedTuple):
    model: Model
    field: Items
    odds: Floats
    # By item: how its strength moves with the doubt about the spread.
    moves: Floats
    # Σ, D, Σ D and Σ D Σ, by position in the field.
    covariance: Floats
    doubt: Floats
    product: Floats
    removed: Floats


def init(counts: Counts) -> State:
    size = len(counts.items)
    side = min(size, _LARGEST_FIELD)
    tables = (np.zeros((side, side)) for _ in range(4))
    model = fit_with_spread(counts, (_MISFIT, _MISFIT))
    return State(model, np.zeros(size, np.uint32), np.zeros(size), np.zeros(size), *tables)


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
    model, i, j = state.model, state.field[a], state.field[b]
    information = 0.5 / (1.0 + math.cosh(model.strength[i] - model.strength[j]))
    gain = _along(state.removed, a, b) * information
    gain /= 1.0 + information * _along(state.covariance, a, b)
    # Σ is as of the last fit, so discount the items that have had votes since.
    gain *= model.last_fit.precision[i] * model.last_fit.precision[j]
    gain *= (1.0 + _NOISE * uniform(stream)) / (model.precision[i] * model.precision[j])
    return float(gain)


@kernel
def _along(table: Floats, a: int, b: int) -> float:
    """vᵀ · table · v, where v is the difference of a and b, and b < a."""
    return float(table[a, a] + table[b, b] - 2.0 * table[a, b])


@kernel
def _weigh_doubt(state: State, count: int) -> None:
    model, field, doubt = state.model, state.field, state.doubt
    spread_doubt(model, state.moves)
    for a in range(count):
        for b in range(count):
            state.covariance[a, b] = covariance_of(model, field[a], field[b])
            state.covariance[a, b] += state.moves[field[a]] * state.moves[field[b]]
        doubt[a, a] = 0.0
        for b in range(a):
            spread = _along(state.covariance, a, b)
            distance = (model.strength[field[a]] - model.strength[field[b]]) ** 2 / spread
            # A tail heavier than the normal's keeps testing orders that merely look settled.
            weight = 1.0 / (spread * (1.0 + distance / _CLOSE) ** 2)
            doubt[a, b] = doubt[b, a] = -weight
            doubt[a, a] += weight
            doubt[b, b] += weight
    for a in range(count):
        for b in range(count):
            state.product[a, b] = _dot(state.covariance[a], doubt[b], count)
        for b in range(a + 1):
            state.removed[a, b] = _dot(state.product[a], state.covariance[b], count)


@summing_kernel
def _dot(one: Floats, other: Floats, count: int) -> float:
    total = 0.0
    for c in range(count):
        total += one[c] * other[c]
    return total


@kernel
def update(state: State, left: int, right: int, won: float, lost: float) -> None:
    learn(state.model, left, right, won, lost)
    if state.model.seen.votes == state.model.seen.votes_at_fit:
        follow_spread(state.model)


@kernel
def update_group(state: State, shown: Items, places: Ints) -> None:
    fitted = state.model.seen.votes_at_fit
    learn_ranking(state.model, shown, places, state.odds)
    if state.model.seen.votes_at_fit > fitted:
        follow_spread(state.model)


POLICY = Policy(
    "active-rank",
    init,
    choose,
    update,
    groups=Groups(choose_group, update_group),
    enter=ignore_segment,
    ranks_all=True,
    factorises=True,
)
