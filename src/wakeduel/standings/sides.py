"""Whether the side on which an item stands sways the votes."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from wakeduel.core.errors import WakeduelError
from wakeduel.core.notes import Note
from wakeduel.core.selection import has_sides, label
from wakeduel.core.votes import LEFT, RIGHT, TIE, VoteLog
from wakeduel.models.clusters import inflation
from wakeduel.models.controlled import Design, fit_terms
from wakeduel.models.covariance import threads_for
from wakeduel.models.ratings import SCALE

# In standard deviations: for a closer look, and for a warning that one fair log in 1,000 gets.
_SUSPECT, _CLEAR = 2.5, 3.3
_LEAST_POINTS = 10


def side_wins(log: VoteLog) -> tuple[int, int]:
    sided = has_sides(log)
    return log.count(sided & (log.outcome == LEFT)), log.count(sided & (log.outcome == RIGHT))


def is_suspect(left_wins: int, right_wins: int) -> bool:
    """From totals alone. Where one side never won, the side only records who did."""
    uneven = abs(left_wins - right_wins) > _SUSPECT * math.sqrt(left_wins + right_wins)
    return uneven and min(left_wins, right_wins) > 0


def check_recorded(log: VoteLog) -> None:
    if not min(side_wins(log)):
        raise WakeduelError(
            Note(
                "no-sides",
                "One side never wins, so the side only records who won, and not where an item "
                "stood. Leave out {--control side}.",
            )
        )


def bias(log: VoteLog, clusters: Iterable[str]) -> list[str]:
    """Warn of a side that wins more than the strengths of its items explain."""
    if log.rankings:  # of a ranking its first two items, if it put them in an order
        telling = has_sides(log) & ((log.rankings.sizes == 0) | (log.outcome != TIE))
        log = replace(log, rankings=None).take(telling)
    left_wins, right_wins = side_wins(log)
    if not is_suspect(left_wins, right_wins):
        return []
    ways = [label(log.context, name).codes for name in clusters]
    rows = log if ways else log.tallied()
    weights = rows.weights
    design = Design(rows, weights, np.ones((1, len(weights))))
    if log.times is not None and not ((met := design.table(weights)) * met.T).sum():
        return []  # counts that list each pair once, perhaps with its winner first
    with threads_for(design.size):
        fit = fit_terms(design)
        wider = inflation(fit, ways, lambda x: x.of_effects(1))[0] if ways else 1.0
        effect, spread = fit.terms[-1], math.sqrt(fit.covariance.of_effects(1)[0] * wider)
    if abs(effect) < max(_CLEAR * spread, _LEAST_POINTS / SCALE):
        return []
    side = "left or first" if effect > 0 else "right or second"
    share = 0.5 + math.copysign(0.5, effect) * (left_wins - right_wins) / log.count()
    return [
        Note(
            "side-bias",
            "There is a side bias: the {side} item takes {share:.0%} of the points, and its "
            "place is worth {points:.0f} rating points. {--control side} allows for that.",
            side=side,
            share=share,
            points=float(abs(effect) * SCALE),
        )
    ]
