import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeduel.models.bets import bet_on_holding, bet_on_losing, wealth

tally = st.integers(0, 40)


def test_wealth_is_the_product_over_the_votes():
    scores = np.array([1, 1, 1, 0, 0.5, 0.5])
    assert wealth(3, 1, 2, 0.45, (0.7,)) == pytest.approx(np.prod(1 + 0.7 * (scores - 0.45)))


@given(tally, tally, tally, st.floats(0, 0.499), st.floats(0, 1))
def test_a_vote_at_the_boundary_is_a_fair_bet(wins, losses, ties, within, tie_part):
    assert bet_on_losing(wins + 1, losses) + bet_on_losing(wins, losses + 1) == pytest.approx(
        2 * bet_on_losing(wins, losses)
    )
    share = 0.5 - within
    tie = 2 * share * tie_part
    chances = [share - tie / 2, 1 - share - tie / 2, tie]
    after = bet_on_holding(*(np.array([[wins], [losses], [ties]]) + np.eye(3)), within)
    assert after @ chances == pytest.approx(bet_on_holding(wins, losses, ties, within))
