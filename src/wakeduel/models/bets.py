"""The bet that an item takes over some share of the points. Every stop and proof rests on it.

A vote scores x = 0, ½ or 1, and multiplies the wealth by `1 + stake · (x − share)`. If the true
share is no higher, the bet is at best fair, so by Ville's inequality the wealth ever reaches
`1 / α` with probability at most `α`, however the duels were chosen. Fractions of votes only lower
the wealth. Nobody knows the best stake, so the wealth is split evenly over several.

Every function takes numbers or arrays, and is plain enough for a policy to compile.
"""

import numpy as np

from wakeduel.core.counts import Floats, Tallies

# A lead of d is best met by a stake of 4 d, so these span leads from 1.5 points to a landslide.
STAKES = (0.06, 0.15, 0.35, 0.7, 1.3)
# A proof has a far higher bar, so finer steps pay, from a lead of 0.2 points to a clean sweep.
PROOF_STAKES = (0.008, 0.025, 0.06, 0.12, 0.2, 0.3, 0.42, 0.6, 0.8, 1.1, 1.45, 1.85)
LOG_OF_PLENTY = 200.0


def holding_stakes(within: float) -> tuple[float, float]:
    """They suit an even pair and a lead of about `within`. Larger leads win the other bet."""
    return min(5.0 * within, STAKES[-1]), min(9.0 * within, STAKES[-1])


def gain(score: float | Floats, share: float, stake: float | Floats) -> Floats:
    """What one vote adds to the logarithm of the wealth."""
    return np.log1p(stake * (score - share))


def wealth(
    wins: Tallies, losses: Tallies, ties: Tallies, share: float, stakes: tuple[float, ...]
) -> Floats:
    """After these votes, if they were drawn independently."""
    total = 0.0 * wins
    for stake in stakes:
        gains = wins * gain(1.0, share, stake) + losses * gain(0.0, share, stake)
        gains = gains + ties * gain(0.5, share, stake)
        total = total + np.exp(np.minimum(gains, LOG_OF_PLENTY))
    return total / len(stakes)


def bet_on_losing(wins: Tallies, losses: Tallies) -> Floats:
    """That the item with this record takes under half of the points. A tie does not move it."""
    return wealth(losses, wins, 0.0 * wins, 0.5, STAKES)


def bet_on_holding(wins: Tallies, losses: Tallies, ties: Tallies, within: float) -> Floats:
    """That the item with this record takes over `½ − within` of them."""
    return wealth(wins, losses, ties, 0.5 - within, holding_stakes(within))
