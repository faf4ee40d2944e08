"""A term's spread, estimated from the votes and averaged over.

A fit says what the votes and all other priors make of each coefficient: a normal likelihood. Those
weigh a grid of spreads. An odd coefficient, or an odd group of them, may have a wide spread of its
own, so that many which agree cannot flatten it. Each coefficient then gets the one prior variance
that gives it the mean of this mixture, as in expectation propagation (Minka 2001).
"""

import math
from typing import NamedTuple, Self

import numpy as np

from wakeduel.core.counts import Floats
from wakeduel.models.terms import Term

_RANGE, _POINTS = (math.log(0.005), math.log(8.0)), 16
# The spreads of what is odd, and the logarithms of their chances.
_ODD_SPREADS, _ODD_CHANCES = np.array([0.5, 1.0, 2.0, 4.0]), np.log([0.35, 0.35, 0.2, 0.1])


class Spread(NamedTuple):
    #: For each coefficient: its prior variance, and what doubt about that adds to its posterior's.
    variances: Floats
    doubt: Floats
    #: The standard deviation of a coefficient that no vote has met: in each group, and in a new one.
    of_groups: Floats
    typical: float
    #: The logarithms between which the common spread is sought next.
    span: tuple[float, float] = _RANGE

    @classmethod
    def first(cls, term: Term) -> Self:
        spread = term.prior.spread
        return cls(np.full(term.size, spread**2), np.zeros(term.size), np.array([spread]), spread)

    def next(self, term: Term, means: Floats, variances: Floats) -> "Spread":
        """Given the coefficients' posterior under this one."""
        held = np.maximum(1 / variances - 1 / self.variances, 1e-7 / self.variances)
        seen = means / (variances * held)
        grid = np.linspace(*self.span, _POINTS)
        squares = np.append(np.exp(2 * grid), _ODD_SPREADS**2)
        keeps = 1 / (1 + squares[:, None] * held)
        evidence = 0.5 * (np.log(keeps) - keeps * (seen**2 * held))
        if term.groups is not None:
            evidence = np.array([np.bincount(term.groups, row) for row in evidence])
        common, chances = _weigh(term, grid, evidence)
        each = chances if term.groups is None else chances[:, term.groups]
        kept = each * keeps
        mean = kept.sum(axis=0)
        doubt = seen**2 * (each * (keeps - mean) ** 2).sum(axis=0)

        centre = float(common @ grid)
        reach = max(4 * math.sqrt(common @ (grid - centre) ** 2), 2 * (grid[1] - grid[0]), 0.05)
        if (common[[0, -1]] * (grid[[0, -1]] != _RANGE)).max() > 0.2:  # it may lie beyond
            reach = max(reach, grid[-1] - grid[0])
        span = max(centre - reach, _RANGE[0]), min(centre + reach, _RANGE[1])
        odd, usual = term.prior.odd, common @ squares[:_POINTS]
        fresh = (1 - odd) * usual + odd * np.exp(_ODD_CHANCES) @ squares[_POINTS:]
        of_groups = np.sqrt(np.append(squares @ chances, fresh))
        typical = math.sqrt(np.mean(means**2 + variances))
        return Spread(squares @ kept / mean, doubt, of_groups, typical, span)


def _weigh(term: Term, grid: Floats, evidence: Floats) -> tuple[Floats, Floats]:
    """The chance of each common spread; and for each group, of each spread, the odd ones last."""
    as_odd = evidence[_POINTS:] + (_ODD_CHANCES + math.log(term.prior.odd))[:, None]
    usual = evidence[:_POINTS] + math.log1p(-term.prior.odd)
    top = np.maximum(as_odd.max(axis=0), usual.max(axis=0))
    as_odd, usual = np.exp(as_odd - top), np.exp(usual - top)
    either = usual + as_odd.sum(axis=0) + 1e-300
    score = np.log(either).sum(axis=1) + grid - np.exp(grid) / term.prior.spread
    common = np.exp(score - score.max())
    common /= common.sum()
    shares = common[:, None] / either
    return common, np.vstack([shares * usual, as_odd * shares.sum(axis=0)])
