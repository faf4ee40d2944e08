"""Bets that an item's share of the points exceeds some figure, on votes drawn independently.

A vote scores x = 0, ½ or 1, and multiplies the wealth by `1 + stake · (x − share)`. If the true
share is no higher, the bet is at best fair, so by Ville's inequality the wealth ever reaches
`1 / α` with probability at most `α`. Fractions of votes only lower the wealth.

Every function takes numbers or arrays, and is plain enough for a policy to compile.
"""

import numpy as np

from wakeduel.core.counts import Tallies

# A lead of d is best met by a stake of 4 d, so these span leads from 1.5 points to a landslide.
STAKES = (0.06, 0.15, 0.35, 0.7, 1.3)
_LOG_OF_PLENTY = 200.0


def wealth(wins: Tallies, losses: Tallies, ties: Tallies, share: float, stake: float) -> Tallies:
    logarithm = (
        wins * np.log1p(stake * (1.0 - share))
        + losses * np.log1p(-stake * share)
        + ties * np.log1p(stake * (0.5 - share))
    )
    return np.exp(np.minimum(logarithm, _LOG_OF_PLENTY))  # type: ignore[no-any-return]


def bet_on_losing(wins: Tallies, losses: Tallies) -> Tallies:
    """The wealth of the bet that the item with this record takes under half of the points."""
    total = 0.0 * wins
    for stake in STAKES:
        total = total + wealth(losses, wins, 0.0 * wins, 0.5, stake)
    return total / len(STAKES)


def holding_stakes(within: float) -> tuple[float, float]:
    """They suit an even pair and a lead of about `within`. Larger leads win the other bet."""
    return min(5.0 * within, STAKES[-1]), min(9.0 * within, STAKES[-1])


def bet_on_holding(wins: Tallies, losses: Tallies, ties: Tallies, within: float) -> Tallies:
    """The wealth of the bet that the item with this record takes over `½ − within` of them."""
    low, high = holding_stakes(within)
    share = 0.5 - within
    both: Tallies = wealth(wins, losses, ties, share, low) + wealth(wins, losses, ties, share, high)
    return both / 2
