"""The Plackett-Luce model: each place goes to one of the items left, with odds λ = exp(utility).

Items that share a place are in no order, so their likelihood is the sum over their orders:

    P(all of G come before all of R) = ∫ Π (1 − exp(−u λ[g] / λ[R])) exp(−u) du

Its gradient is that of pair votes in which each g beats each r, with the weight
`pull[g] · (λ[g] + λ[r]) / λ[R]`, where `pull` is the slope of log P in g's utility. For one item in
G that is the chance that g or r takes the place (Maystre and Grossglauser 2015 use the same
identity). So at the fit, whatever works on weighted pairs works on rankings.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.rankings import Rankings, ranges

# A tie's integral is summed over log u, from here.
_FIRST_NODE = -12.0
_LOWEST_UTILITY = -300.0


class _Slopes(NamedTuple):
    #: For each level.
    log_chance: Floats
    #: For each entrant in order. Within a level, the curvature is diag(bend) − sway · swayᵀ.
    pull: Floats
    bend: Floats
    sway: Floats


@dataclass(frozen=True, eq=False)
class Likelihood:
    rankings: Rankings
    #: For each entrant.
    utilities: Floats

    @cached_property
    def weights(self) -> Floats:
        """What each of `rankings.beaten` counts for as a vote on its pair."""
        levels, (winners, losers) = self.rankings.levels, self.rankings.beaten
        each = self._slopes.pull / self._rest[levels.level]
        return np.repeat(each, levels.behind[levels.level]) * (
            self._odds[winners] + self._odds[losers]
        )

    def log_chance(self, times: Floats) -> float:
        """Of all the rankings, each row taken so many `times`."""
        return float(self._slopes.log_chance @ times[self.rankings.levels.rows])

    def information(self, terms: csr_array, times: Floats) -> csr_array:
        """On parameters of which the utilities are `terms @ parameters`."""
        levels, slopes, (level, entrant) = self.rankings.levels, self._slopes, self._followers
        count, entrants, times = len(levels.rows), len(levels.order), times[levels.rows]
        shares = csr_array(
            (self._odds[entrant] / self._rest[level], (level, entrant)), (count, entrants)
        )
        means = shares @ terms
        leads = terms[levels.order] - means[levels.level]
        sways = csr_array((slopes.sway, (levels.level, np.arange(entrants))), (count, entrants))
        pulled = np.bincount(levels.level, slopes.pull) * times
        parts: tuple[tuple[Any, Any], ...] = (
            (terms, shares.T @ pulled),
            (means, -pulled),
            (leads, slopes.bend * times[levels.level]),
            (sways @ leads, -times),
        )
        first, *others = (x.T @ (diags_array(by) @ x) for x, by in parts)
        return csr_array(sum(others, first))

    @cached_property
    def _odds(self) -> Floats:
        starts = self.rankings.starts[sizes := self.rankings.sizes > 0]
        top = np.repeat(np.maximum.reduceat(self.utilities, starts), self.rankings.sizes[sizes])
        return np.asarray(np.exp(np.maximum(self.utilities - top, _LOWEST_UTILITY)))

    @cached_property
    def _followers(self) -> tuple[Ints, Ints]:
        """Each level, with each entrant behind it."""
        order, *_, ends, behind = self.rankings.levels
        return np.repeat(np.arange(len(ends)), behind), order[ranges(ends, behind)]

    @cached_property
    def _rest(self) -> Floats:
        """λ[R] for each level; 1 for a last one, which has no R."""
        behind, (level, entrant) = self.rankings.levels.behind, self._followers
        return np.where(behind, np.bincount(level, self._odds[entrant], len(behind)), 1.0)

    @cached_property
    def _slopes(self) -> _Slopes:
        order, level, _, sizes, _, behind = self.rankings.levels
        odds, leads = self._odds[order] / self._rest[level], behind > 0
        pull = leads[level] / (1 + odds)
        log_chance = np.where(leads, np.bincount(level, -np.log1p(1 / odds)), 0.0)
        slopes = _Slopes(log_chance, pull, pull * odds / (1 + odds), np.zeros(len(odds)))
        for size in np.unique(sizes[leads & (sizes > 1)]):
            tied = leads & (sizes == size)
            log_chance[tied], *of_entrants = _tied(odds[among := tied[level]].reshape(-1, size))
            for whole, part in zip(slopes[1:], of_entrants, strict=True):
                whole[among] = part.ravel()
        return slopes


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
