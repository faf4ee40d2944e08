"""Who is proven to beat whom, by a test on head-to-head votes that is valid at every look.

If an item does not beat its rival, a bet that it wins their next decisive vote is at best fair.
The evidence is the wealth of a mixture of such bets (Robbins's method of mixtures), so by Ville's
inequality it reaches `1 / α` with probability at most `α`, however the duels were chosen. A tie
moves no bet: with ties as halves, an item is better exactly when it wins more than it loses.
"""

import numpy as np
from scipy.special import betainc, betaln

from wakeduel.core.counts import Counts, Floats, Ints, Tallies
from wakeduel.models.decision import allowance
from wakeduel.models.graph import item_votes

ERROR_RATE = 0.05

# The bets: Beta(a, a) cut to chances above ½. They spread over leads of about 25, 10, 3 and 0.4
# percentage points, so that neither a landslide nor a narrow lead waits long for its proof.
_SHAPES = np.array([[1.0], [8.0], [80.0], [5000.0]])
_LOG_STAKES = np.log([[0.4], [0.35], [0.2], [0.05]]) - betaln(_SHAPES, _SHAPES) + np.log(2)


def log_evidence(wins: Tallies, losses: Tallies) -> Floats:
    """The log of the e-value against "it wins no more often than it loses", for wins ≥ losses."""
    won, lost = wins + _SHAPES, losses + _SHAPES
    wealth = (wins + losses) * np.log(2) + betaln(won, lost) + np.log(betainc(lost, won, 0.5))
    return np.asarray(np.logaddexp.reduce(_LOG_STAKES + wealth, axis=0), np.float64)


def proof_bar(items: int) -> float:
    """The wealth that a proof needs. The last item brought two claims for each earlier one."""
    return 2 * (items - 1) / (ERROR_RATE * allowance(items))


def proven_pairs(counts: Counts) -> tuple[Ints, Ints]:
    """The winners and losers of the pairs that are proven.

    The chance that any of them is wrong, at any look, is at most `ERROR_RATE`, however many items
    join later. An item joins with its first vote.
    """
    enough = np.log(proof_bar(max(2, int(np.count_nonzero(item_votes(counts))))))
    most, least = np.maximum(counts.wins, counts.losses), np.minimum(counts.wins, counts.losses)
    # No bet earns more than this bound, which spares most pairs the special functions.
    hopeful = np.flatnonzero(np.log(2) * (most - least) ** 2.0 > enough * (most + least))
    if not len(hopeful):
        return hopeful, hopeful
    proven = hopeful[log_evidence(most[hopeful], least[hopeful]) >= enough]
    first, second = counts.first[proven], counts.second[proven]
    first_won = counts.wins[proven] > counts.losses[proven]
    return np.where(first_won, first, second), np.where(first_won, second, first)
