import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeduel.models.bets import PROOF_STAKES, bet_on_holding, bet_on_losing, least_total, wealth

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


@given(st.lists(st.tuples(st.integers(1, 3000), tally, tally), min_size=2, max_size=2))
def test_the_least_total_is_just_below_that_of_any_chances_that_keep_under_the_bar(pairs):
    chances = np.linspace(0.0005, 1, 1000)

    def evidence(record):
        stakes = [x / (2 * chances) for x in (0, *PROOF_STAKES)]
        return np.log(wealth(*record, chances, stakes))

    kept = evidence(pairs[0])[:, None] + evidence(pairs[1]) < 5
    least = (chances[:, None] + chances)[kept].min()
    found = least_total(np.array(pairs, float).T, 5)
    assert found <= least
    assert found > least - 0.03 or min(map(sum, pairs)) < 100
