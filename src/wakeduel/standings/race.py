"""The bets among the available items: who is ruled out, who is left, and for how much longer."""

import numpy as np
from scipy.special import expit

from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.models.bets import bet_on_holding, bet_on_losing
from wakeduel.models.decision import Flags, is_rival, is_ruled_out
from wakeduel.models.graph import item_totals

# The further votes on one rival that a forecast tries.
_FURTHER_VOTES = np.unique(np.geomspace(1, 1e7, 120).round())[:, None]
_EXACT_RIVALS = 1_000


class Race:
    """`trials` holds the available items alone, and `beaten` says which are proven to lose.

    `records` stands in for the items' pooled records.
    """

    def __init__(
        self, trials: Counts, within: float, beaten: Flags, records: Floats | None = None
    ) -> None:
        self._trials, self._within, self._size = trials, within, len(trials.items)
        wins, losses = trials.wins, trials.losses
        if records is None:
            self._wins = item_totals(trials, wins, losses)
            self._losses = item_totals(trials, losses, wins)
        else:
            self._wins, self._losses = records[:2]
        self._one_by_one = item_totals(
            trials, bet_on_losing(wins, losses), bet_on_losing(losses, wins)
        )
        overall = bet_on_losing(self._wins, self._losses)
        self.ruled_out = is_ruled_out(overall, self._one_by_one, self._size, within)
        self.ruled_out |= beaten

    def rivals(self, leader: int) -> Flags:
        rivals = self._is_rival(self.ruled_out, *self._record_of(leader))
        rivals[leader] = False
        return rivals

    def votes_needed(self, leader: int, rivals: Ints, logits: Floats, worst: Floats) -> int | None:
        """If the votes fall as the logits expect, and each goes where it does most.

        They are the leader's against each item, and each item's against its toughest rival.
        """
        # The rivals come closest first. Far down a long list, one stands for its neighbours.
        step = 1 + len(rivals) // _EXACT_RIVALS
        places = np.r_[: min(len(rivals), _EXACT_RIVALS), _EXACT_RIVALS : len(rivals) : step]
        rivals, stands_for = rivals[places], np.diff(places, append=len(rivals))
        record = self._record_of(leader)[:, rivals]
        wins, losses, ties = record
        tie_rate = self._trials.ties.sum() / (self._trials.pair_votes.sum() + 1)

        def further(logit: Floats) -> Floats:
            share = expit(logit)
            tied = np.minimum(tie_rate, 2 * np.minimum(share, 1 - share))
            chances = np.array([share - tied / 2, 1 - share - tied / 2, tied])
            return np.asarray(chances[:, None] * _FURTHER_VOTES)

        def ruled_out(lost: Floats, won: Floats, pair: Floats) -> Flags:
            overall = bet_on_losing(self._wins[rivals] + won, self._losses[rivals] + lost)
            return is_ruled_out(overall, pair, self._size, self._within) | self.ruled_out[rivals]

        lost, won, _ = added = further(logits[rivals])
        out = ruled_out(lost, won, bet_on_losing(losses + won, wins + lost))
        left = self._is_rival(out, *(record[:, None] + added))
        lost, won, _ = further(np.maximum(-worst[rivals], 0))
        left &= self._is_rival(ruled_out(lost, won, bet_on_losing(won, lost)), wins, losses, ties)
        if left.all(axis=0).any():
            return None
        return int(float(f"{_FURTHER_VOTES[left.argmin(axis=0), 0] @ stands_for:.2g}"))

    def _is_rival(self, ruled_out: Flags, wins: Floats, losses: Floats, ties: Floats) -> Flags:
        """Given the leader's record against each."""
        holding = bet_on_holding(wins, losses, ties, self._within)
        return is_rival(ruled_out, bet_on_losing(wins, losses), holding, self._size, self._within)

    def _record_of(self, item: int) -> Floats:
        """Its wins, losses and ties against each item, as three rows."""
        trials, record = self._trials, np.zeros((3, self._size))
        for own, other, columns in (
            (trials.first, trials.second, (trials.wins, trials.losses, trials.ties)),
            (trials.second, trials.first, (trials.losses, trials.wins, trials.ties)),
        ):
            pairs = np.flatnonzero(own == item)
            record[:, other[pairs]] = [column[pairs] for column in columns]
        return record
