"""Plackett-Luce stages: each place goes to one of the items left, with odds λ = exp(strength).

Items that share a place are in no order, so their likelihood is the sum over their orders:

    P(all of G come before all of R) = ∫ Π (1 − exp(−u λ[g] / λ[R])) exp(−u) du

Every sum over the items behind or the places ahead is a running one, so a ranking of n costs n.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.rankings import Rankings

# A tie's integral is summed over log u, from here.
_FIRST_NODE = -12.0
_LOWEST_STRENGTH = -150.0


class _Slopes(NamedTuple):
    #: For each level.
    log_chance: Floats
    #: For each entrant in order, by its lead over those behind. Within a level, the curvature is
    #: diag(bend) − sway · swayᵀ.
    pull: Floats
    bend: Floats
    sway: Floats


class Stages:
    def __init__(self, rankings: Rankings, strengths: Floats) -> None:
        self._rankings, self._levels = rankings, (levels := rankings.levels)
        starts = rankings.starts[ranked := rankings.sizes > 0]
        top = np.repeat(np.maximum.reduceat(strengths, starts), rankings.sizes[ranked])
        # From here on, entrants are in the order of their places.
        self._odds = odds = np.exp(np.maximum(strengths - top, _LOWEST_STRENGTH))[levels.order]
        behind = _running(odds[::-1], rankings.rows[::-1])[::-1]
        #: λ[R] for each level; 1 for a last one, which has no R.
        self._rest = np.where(levels.behind, behind[levels.ends - 1], 1.0)
        self._slopes = self._find_slopes()

    def log_chance(self, weights: Floats) -> float:
        """Of all the rankings, with these weights for the rows."""
        return float(self._slopes.log_chance @ weights[self._levels.rows])

    def surprises(self) -> Floats:
        """The slope of its vote's log-chance in each entrant's strength."""
        return self._as_shown(self._slopes.pull - self._odds * self._exposure)

    def information(self) -> Floats:
        """The curvature along each link."""
        (ahead, behind), level = self._ends, self._levels.level
        odds, (_, _, bend, sway) = self._odds, self._slopes
        net = bend - sway * self._by_level(sway)[level]
        earlier = self._before((self._pulled - self._by_level(net)) / self._rest**2)
        own = np.where(
            level[ahead] == level[behind],
            sway[ahead] * sway[behind],
            (net / self._rest[level])[ahead] * odds[behind],
        )
        links = np.maximum(own + (odds * earlier)[ahead] * odds[behind], 0)
        if (stands_for := self._rankings.links.stands_for).max() == 1:
            return np.asarray(links)
        links *= stands_for
        # A sample of the links is scaled, so that each entrant has the information that is due.
        due = np.maximum(bend - sway**2 + odds * (self._exposure - odds * earlier), 0)
        for _ in range(3):
            held = np.bincount(ahead, links, len(due)) + np.bincount(behind, links, len(due))
            factor = np.sqrt(due / np.maximum(held, 1e-300))
            links *= factor[ahead] * factor[behind]
        return np.asarray(links)

    def as_wins(self) -> Floats:
        """How many wins of a pair each link would be, to pull as the ranking does; 0 for a tie.

        Maystre and Grossglauser (2015) use the same identity.
        """
        (ahead, behind), level = self._ends, self._levels.level
        wins = (self._slopes.pull / self._rest[level])[ahead] * (
            self._odds[ahead] + self._odds[behind]
        )
        return np.asarray(wins * (level[ahead] < level[behind]) * self._rankings.links.stands_for)

    @cached_property
    def _ends(self) -> tuple[Ints, Ints]:
        one, other = (self._levels.places[end] for end in self._rankings.links[:2])
        return np.minimum(one, other), np.maximum(one, other)

    @cached_property
    def _pulled(self) -> Floats:
        return self._by_level(self._slopes.pull)

    @cached_property
    def _exposure(self) -> Floats:
        return self._before(self._pulled / self._rest)

    def _by_level(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self._levels.level, values), np.float64)

    def _before(self, of_levels: Floats) -> Floats:
        """For each entrant, the sum over the levels ahead of it."""
        return _running(of_levels, self._levels.rows)[self._levels.level]

    def _as_shown(self, values: Floats) -> Floats:
        return values[self._levels.places]

    def _find_slopes(self) -> _Slopes:
        level, sizes, leads = self._levels.level, self._levels.sizes, self._levels.behind > 0
        odds = self._odds / self._rest[level]
        pull = leads[level] / (1 + odds)
        log_chance = np.where(leads, self._by_level(-np.log1p(1 / odds)), 0.0)
        slopes = _Slopes(log_chance, pull, pull * odds / (1 + odds), np.zeros(len(odds)))
        for size in np.unique(sizes[leads & (sizes > 1)]):
            tied = leads & (sizes == size)
            log_chance[tied], *of_entrants = _tied(odds[among := tied[level]].reshape(-1, size))
            for whole, part in zip(slopes[1:], of_entrants, strict=True):
                whole[among] = part.ravel()
        return slopes


def _running(values: Floats, rows: Ints) -> Floats:
    """The sum of the earlier values of the same row. By doubling, so that no row rounds another."""
    sums, reach = np.append(0, values[:-1] * (rows[1:] == rows[:-1])), 1
    while (same := rows[reach:] == rows[:-reach]).any():
        sums[reach:] += sums[:-reach] * same
        reach *= 2
    return sums


def _tied(odds: Floats) -> _Slopes:
    """For levels of one size, a row for each. `odds` are against all of those behind."""
    size = odds.shape[1]
    step = min(0.5, 1 / math.sqrt(size + 1))
    nodes = np.arange(_FIRST_NODE, math.log(size + 8 * math.sqrt(size) + 25), step)
    exposure = np.minimum(odds[:, :, None] * np.exp(nodes), 700.0)
    arrived = -np.expm1(-exposure)
    heights = np.log(arrived).sum(axis=1) + nodes - np.exp(nodes)
    peak = heights.max(axis=1)
    mass = np.exp(heights - peak[:, None])
    total = mass.sum(axis=1)
    slope = exposure * np.exp(-exposure) / arrived
    pull, square, bend = (
        np.einsum("lgn,ln->lg", x, mass) / total[:, None]
        for x in (slope, slope**2, slope * (slope + exposure - 1))
    )
    # The slopes all fall with u, so one factor holds nearly all of their covariance.
    return _Slopes(
        peak + np.log(total * step), pull, bend, np.sqrt(np.maximum(square - pull**2, 0))
    )
