"""When it is safe to stop: the one rule of `best`, `settle` and the judge, read off a `Race`.

It assumes that some available item loses to no other. A wrong answer must then get past that one
item, so only the bets against it count towards the error, and the other items need no correction.
Of the 5%, a false proof takes 1.1 points. Ruling out takes the rest, or shares it with clearing.

An item may be one place or an array of them, so NumPy and a compiled policy run the same lines.
"""

import math
from numbers import Real
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Floats
from wakeduel.core.errors import WakeduelError, quoted

Flags = NDArray[np.bool_]

ERROR_RATE = 0.05
_BAR = 26.0
# The pooled record rules out most items, so most of the stake goes there.
_ON_POOLED = 0.8


class Table(Protocol):
    """Of a leader against each item. A catalogue's is too large to hold, so it is worked out."""

    def __getitem__(self, pair: Any, /) -> Any: ...


class Race(NamedTuple):
    """The wealth of the bets among the available items, from whatever source of votes."""

    within: float
    #: By item: that it loses on its pooled record; and the sum, over its opponents, that it loses
    #: to each. A proof makes that infinite.
    pooled: Floats
    one_by_one: Floats
    #: That the leader loses to the item, and that it takes over `½ − within` of their points.
    threat: Table
    holding: Table


def check_within(within: object) -> float:
    if isinstance(within, Real) and not isinstance(within, bool) and 0 <= float(within) < 0.5:
        return float(within)
    raise WakeduelError(
        f"within must be a number from 0 to under 0.5, not {quoted(within)}. "
        "It is how far an item may fall short of the best and still do. A common choice is 0.05."
    )


def allowance(items: int) -> float:
    """The part of an error rate that is spent on the last of so many items.

    From two items on, the parts add up to 1, so there is always some left for a newcomer. They
    shrink, so giving every item the last one's part is safe in whatever order they joined.
    """
    return 1.0 / math.sqrt(items - 1) - 1.0 / math.sqrt(items)


def proof_bar(items: int) -> float:
    """The wealth that a proof needs. The last item brought two claims for each earlier one."""
    return 2 * (items - 1) / (ERROR_RATE * allowance(items))


def is_ruled_out(race: Race, item: Any, available: int) -> Flags:
    """Whether the item surely loses to another of so many available ones."""
    part = allowance(available)
    # With few items the pooled bet gets less: of two equal ones, either may be ruled out by luck.
    pooled = _ON_POOLED * (1.0 - part) * race.pooled[item]
    evidence: Floats = pooled + (1.0 - _ON_POOLED) * part * race.one_by_one[item]
    return evidence >= (2 * _BAR if race.within else _BAR)


def is_rival(race: Race, leader: Any, item: Any, available: int) -> Flags:
    """Whether the item stands in the leader's way. With no rival, one not ruled out has won.

    An item that is ruled out stays a rival while it seems to beat the leader, since that is how a
    cycle first shows.
    """
    is_in = np.logical_not(is_ruled_out(race, item, available))
    in_doubt = np.logical_and(item != leader, np.logical_or(is_in, race.threat[leader, item] > 1.0))
    # Like `allowance`, these parts add up to 1. They are larger from 3 items to 50.
    part = 4.0 / ((available + 2) * (available + 3))
    cleared = np.logical_and(race.within > 0, part * race.holding[leader, item] >= 2 * _BAR)
    return np.logical_and(in_doubt, np.logical_not(cleared))  # type: ignore[no-any-return]
