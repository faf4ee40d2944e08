"""When it is safe to stop: the rule, given the wealth of fair bets, however that was computed.

It assumes that some available item loses to no other. A wrong answer must then get past that one
item, so only the bets against it count towards the error, and the other items need no correction.
Of the 5%, a false proof takes 1.1 points. Ruling out takes the rest, or shares it with clearing.

Every function takes numbers or arrays, and is plain enough for a policy to compile.
"""

import math
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Floats
from wakeduel.core.errors import WakeduelError, quoted

Flags = NDArray[np.bool_]

_BAR = 26.0
# The pooled record rules out most items, so most of the stake goes there.
_ON_POOLED = 0.8


def check_within(within: object) -> float:
    if isinstance(within, Real) and not isinstance(within, bool) and 0 <= float(within) < 0.5:
        return float(within)
    raise WakeduelError(
        f"within must be a number from 0 to under 0.5, not {quoted(within)}. "
        "With 0.05, an item that takes 45% of the points against the best is good enough."
    )


def allowance(items: int) -> float:
    """The part of an error rate that is spent on the last of so many items.

    From two items on, the parts add up to 1, so there is always some left for a newcomer. They
    shrink, so giving every item the last one's part is safe in whatever order they joined.
    """
    return 1.0 / math.sqrt(items - 1) - 1.0 / math.sqrt(items)


def is_ruled_out(overall: Floats, one_by_one: Floats, items: int, within: float) -> Flags:
    """Whether an item surely loses to another of so many available `items`.

    `overall` is the bet that it loses on its pooled record against them, and `one_by_one` the sum
    of the bets that it loses to each.
    """
    part = allowance(items)
    # With few items the pooled bet gets less: of two equal ones, either may be ruled out by luck.
    evidence = _ON_POOLED * (1.0 - part) * overall + (1.0 - _ON_POOLED) * part * one_by_one
    return evidence >= (2 * _BAR if within else _BAR)


def is_rival(ruled_out: Flags, threat: Floats, holding: Floats, items: int, within: float) -> Flags:
    """Whether an item stands in the leader's way.

    `threat` is the bet that the leader loses to it, and `holding` the bet that the leader takes
    over `½ − within` of their points. An item that is ruled out stays a rival while it seems to
    beat the leader, since that is how a cycle first shows.
    """
    in_doubt = np.logical_or(np.logical_not(ruled_out), threat > 1.0)
    # Like `allowance`, these parts add up to 1. They are larger from 3 items to 50.
    part = 4.0 / ((items + 2) * (items + 3))
    cleared = np.logical_and(within > 0, part * holding >= 2 * _BAR)
    return np.logical_and(in_doubt, np.logical_not(cleared))
