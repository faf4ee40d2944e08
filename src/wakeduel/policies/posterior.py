"""Bradley and Terry's strengths under a normal prior, by Laplace's approximation, vote by vote.

Nothing here inverts a table of all the items: a step of a fit takes time with their square, and the
covariance is worked out only among the few that are asked about.
"""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.compiled import Record, entry, kernel, rare_kernel, summing_kernel
from wakeduel.core.counts import Counts, Floats
from wakeduel.policies.contract import Items

# In log-odds, before any vote. It also stands as one imaginary item in every later estimate.
_FIRST_SPREAD = 0.3
# A fit is due once the votes have grown by this share, and by one for so many cells of a table.
_GROWTH, _CELLS_PER_VOTE = 0.02, 2000
_MOST_STEPS, _SETTLED = 100, 0.003


class Totals(Record):
    prior: float  # the precision of a strength without votes: 1 / spread²
    estimates_spread: bool
    votes: float
    next_fit: float


class Posterior(NamedTuple):
    totals: Totals
    #: By pair, either way round; and by item, with a tie as half a point.
    votes: Floats
    points: Floats
    strength: Floats
    #: The inverse of the strengths' covariance, less the prior's part.
    information: Floats
    scratch: Floats


def fitted(counts: Counts, spread: float | None = None) -> Posterior:
    """Without a `spread` for the prior, it is estimated from the votes."""
    size, points = len(counts.items), counts.points()
    totals = Totals((spread or _FIRST_SPREAD) ** -2, spread is None, points.sum())
    blank = np.zeros(size), np.zeros((size, size)), np.zeros((4, size))
    posterior = Posterior(totals, points + points.T, points.sum(axis=1), *blank)
    if len(counts.first):
        _fit_from_python(posterior)
    return posterior


@entry
def _fit_from_python(posterior: Posterior) -> None:
    _fit(posterior)


@kernel
def learn(posterior: Posterior, i: int, j: int, won: float, lost: float) -> None:
    """A vote moves its own two items at once, and the rest at the next fit."""
    posterior.totals.votes += won + lost
    posterior.votes[i, j] = posterior.votes[j, i] = posterior.votes[i, j] + won + lost
    posterior.points[i] += won
    posterior.points[j] += lost
    surprise = won - _link(posterior, i, j, won + lost)
    posterior.strength[i] += surprise / _precision(posterior, i)
    posterior.strength[j] -= surprise / _precision(posterior, j)
    if posterior.totals.votes >= posterior.totals.next_fit:
        _fit(posterior)


@kernel
def _precision(posterior: Posterior, item: int) -> float:
    """Of its strength, were the others known."""
    return float(posterior.totals.prior + posterior.information[item, item])


@kernel
def _link(posterior: Posterior, i: int, j: int, votes: float) -> float:
    """Add the information in so many votes, and return the points that `i` should get of them."""
    chance = 1.0 / (1.0 + math.exp(posterior.strength[j] - posterior.strength[i]))
    table, added = posterior.information, votes * chance * (1.0 - chance)
    table[i, j] = table[j, i] = table[i, j] - added
    table[i, i] += added
    table[j, j] += added
    return votes * chance


@rare_kernel
def _fit(posterior: Posterior) -> None:
    """Newton's steps for the strengths, in turn with MacKay's for the spread."""
    totals, strength, size = posterior.totals, posterior.strength, len(posterior.strength)
    slope, step = posterior.scratch[0], posterior.scratch[1]
    for _ in range(_MOST_STEPS):
        for i in range(size):
            slope[i] = posterior.points[i] - totals.prior * strength[i]
            for j in range(size):
                posterior.information[i, j] = 0.0
            for j in range(i):
                if posterior.votes[i, j] > 0.0:
                    expected = _link(posterior, i, j, posterior.votes[i, j])
                    slope[i] -= expected
                    slope[j] -= posterior.votes[i, j] - expected
        _solve(posterior, slope, step)
        longest, freedom = 0.0, 0.0
        for i in range(size):
            longest = max(longest, abs(step[i]))
        for i in range(size):
            strength[i] += step[i] / max(longest, 1.0)  # a longer step may overshoot
            freedom += 1.0 - totals.prior / _precision(posterior, i)
        earlier = totals.prior
        if totals.estimates_spread:
            totals.prior = max(freedom, 1.0) / (_FIRST_SPREAD**2 + dot(strength, strength, size))
        if max(longest, abs(totals.prior / earlier - 1.0)) < _SETTLED:
            break
    totals.next_fit = totals.votes + max(_GROWTH * totals.votes, size**2 / _CELLS_PER_VOTE)


@kernel
def _solve(posterior: Posterior, slope: Floats, step: Floats) -> None:
    """Newton's step, by conjugate gradients. It uses up `slope`."""
    direction, image, size = posterior.scratch[2], posterior.scratch[3], len(slope)
    error = math.inf
    for i in range(size):
        step[i] = direction[i] = 0.0
    for _ in range(2 * size):
        # What is left of the step is no longer than the slope over the prior's precision.
        if dot(slope, slope, size) < (_SETTLED * posterior.totals.prior) ** 2:
            break
        earlier, error = error, 0.0
        for i in range(size):
            error += slope[i] ** 2 / _precision(posterior, i)
        for i in range(size):
            direction[i] = slope[i] / _precision(posterior, i) + error / earlier * direction[i]
        for i in range(size):
            image[i] = dot(posterior.information[i], direction, size)
            image[i] += posterior.totals.prior * direction[i]
        length = error / dot(direction, image, size)
        for i in range(size):
            step[i] += length * direction[i]
            slope[i] -= length * image[i]


@rare_kernel
def covariance_among(posterior: Posterior, items: Items, table: Floats) -> None:
    """Fill `table` for these items, given the rest. It includes the doubt about the spread."""
    count, prior, row = len(items), posterior.totals.prior, posterior.scratch[0]
    for a in range(count):
        for b in range(count):
            table[a, b] = -posterior.information[items[a], items[b]] - prior * (a == b)
    for pivot in range(count):  # the sweep operator, which turns -A into the inverse of A
        scale = 1.0 / table[pivot, pivot]
        for a in range(count):
            row[a] = table[pivot, a]
            table[pivot, a] = table[a, pivot] = 0.0
        row[pivot] = -1.0
        for a in range(count):
            factor = scale * row[a]
            for b in range(count):
                table[a, b] -= factor * row[b]
    # How far each strength would move, if the spread were one standard error wider.
    moves, known = row, 0.5
    for i in range(len(posterior.strength)):
        known += 0.5 * (1.0 - prior / _precision(posterior, i)) ** 2
    for a in range(count):
        moves[a] = prior * table[a, a] * posterior.strength[items[a]] / math.sqrt(known)
    for a in range(count):
        for b in range(count):
            table[a, b] += moves[a] * moves[b]


@summing_kernel
def dot(one: Floats, other: Floats, count: int) -> float:
    total = 0.0
    for c in range(count):
        total += one[c] * other[c]
    return total
