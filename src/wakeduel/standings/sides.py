"""Whether the side on which an item stands sways the votes."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from wakeduel.core.context import Context
from wakeduel.core.notes import Note
from wakeduel.core.selection import has_sides, label, side_wins
from wakeduel.core.views import SIDE
from wakeduel.core.votes import TIE, VoteLog
from wakeduel.models.clusters import Ways
from wakeduel.models.estimate import Estimate, TermMaker
from wakeduel.models.ratings import SCALE
from wakeduel.models.terms import FLAT
from wakeduel.standings.controls import control

# In standard deviations: for a closer look, and for a warning that one fair log in 1,000 gets.
_SUSPECT, _CLEAR = 2.5, 3.3
_LEAST_POINTS = 10


def is_suspect(left_wins: int, right_wins: int) -> bool:
    """From totals alone. Where one side never won, the side only records who did."""
    uneven = abs(left_wins - right_wins) > _SUSPECT * math.sqrt(left_wins + right_wins)
    return uneven and min(left_wins, right_wins) > 0


def bias(log: VoteLog, clusters: Collection[str], makers: Sequence[TermMaker]) -> list[str]:
    """Warn of a side that wins more than its items' strengths and the view's terms explain."""
    whole = log
    if log.rankings:  # of a ranking its first two items, if it put them in an order
        telling = has_sides(log) & ((log.rankings.sizes == 0) | (log.outcome != TIE))
        log = replace(log, rankings=None).take(telling)
    left_wins, right_wins = side_wins(log)
    if not is_suspect(left_wins, right_wins):
        return []
    ways = [label(log.context, name).codes for name in clusters]
    rows = replace(log, context=Context()) if ways else log.tallied()
    there, back = (
        a.astype(np.int64) * len(log.items) + b for a, b in permutations((rows.left, rows.right))
    )
    if log.times is not None and not np.isin(there, back).any():
        return []  # counts that list each pair once, perhaps with its winner first
    effect = _clear_effect(rows, ways, ())
    if effect and makers:
        ways = [label(whole.context, name).codes for name in clusters]
        remaining = _clear_effect(whole.in_name_order(), ways, makers)
        effect = remaining if remaining * effect > 0 else 0.0
    if not effect:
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


def _clear_effect(log: VoteLog, ways: Ways, makers: Sequence[TermMaker]) -> float:
    """What the left side is worth beside these terms, in log-odds; 0 if that may be chance."""
    sided = Estimate(log, log.counts(), FLAT, makers=[*makers, partial(control, SIDE)], ways=ways)
    effect, spread = float(sided.fit.coefficients[-1]), math.sqrt(sided.effect_variances[-1])
    return effect if abs(effect) >= max(_CLEAR * spread, _LEAST_POINTS / SCALE) else 0.0
