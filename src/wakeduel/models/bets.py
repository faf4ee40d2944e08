"""The bet that an item takes over some share of the points. Every stop and proof rests on it.

A vote scores x = 0, ½ or 1, and multiplies the wealth by `1 + stake · (x − share)`. If the true
share is no higher, the bet is at best fair, so by Ville's inequality the wealth ever reaches
`1 / α` with probability at most `α`, however the duels were chosen. Fractions of votes only lower
the wealth. Nobody knows the best stake, so the wealth is split evenly over several.

The bets take numbers or arrays, and are plain enough for a policy to compile.
"""

import numpy as np

from wakeduel.core.counts import Floats, Tallies

# A lead of d is best met by a stake of 4 d, so these span leads from 1.5 points to a landslide.
STAKES = (0.06, 0.15, 0.35, 0.7, 1.3)
# A proof has a far higher bar, so finer steps pay, from a lead of 0.2 points to a clean sweep.
PROOF_STAKES = (0.008, 0.025, 0.06, 0.12, 0.2, 0.3, 0.42, 0.6, 0.8, 1.1, 1.45, 1.85)
LOG_OF_PLENTY = 200.0
# For `least_total`: the chances that are tried, in standard errors below a pair's share and
# outright; and the prices of evidence, in chance for each unit of log wealth.
_STEPS = np.r_[np.linspace(-0.5, 5, 45), np.geomspace(5.5, 500, 25)]
_CHANCES = np.linspace(0, 1, 21)
_PRICES = np.geomspace(1e-6, 1, 60)


def holding_stakes(within: float) -> tuple[float, float]:
    """They suit an even pair and a lead of about `within`. Larger leads win the other bet."""
    return min(5.0 * within, STAKES[-1]), min(9.0 * within, STAKES[-1])


def gain(score: float | Floats, share: float | Floats, stake: float | Floats) -> Floats:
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


def least_total(records: Floats, log_bar: float) -> float:
    """A bound below the sum of some pairs' chances, from their wins, losses and ties as three rows.

    Each pair has a bet against its true chance. Their product is a fair bet too, so it stays under
    the bar, and the pairs cannot all have been lucky at once. Of the chances that keep it there,
    this finds the least sum. By Lagrange's duality, any price of evidence gives a safe bound.
    """
    wins, losses, ties = records[:, :, None]
    votes = wins + losses + ties
    points = wins + ties / 2
    variance = (points + 1) * (votes - points + 1) / (votes + 2) ** 3
    near = points / votes - _STEPS * np.sqrt(variance)
    chances = np.sort(np.hstack([near, np.tile(_CHANCES, (len(near), 1))])).clip(1e-9, 1)
    # At ½ these are a proof's stakes. They shrink as the chance grows, so the wealth only falls.
    # One part is never staked, or a pair with very many votes could lose what the others win.
    stakes = np.append(0, PROOF_STAKES)[:, None, None] / (2 * chances)
    gains = wins * gain(1.0, chances, stakes) + losses * gain(0.0, chances, stakes)
    gains += ties * gain(0.5, chances, stakes)
    evidence = np.log(np.exp(gains - (top := gains.max(axis=0))).mean(axis=0)) + top
    # Between two tried chances, take the lower one with the wealth of the higher.
    lower = np.pad(chances[:, :-1], ((0, 0), (1, 0)))
    totals = (lower + _PRICES[:, None, None] * evidence).min(axis=2).sum(axis=1)
    return max(0.0, float((totals - _PRICES * log_bar).max()))
