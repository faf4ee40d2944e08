import numpy as np
import pytest

from tests.policies.probe import choices, counts_of, distance, shares
from wakeduel.policies.registry import parse_policy

pytestmark = pytest.mark.long
LARGE = parse_policy("pooled-ts").for_items(100_000)
LAST = 99_999  # beyond 16 bits


def test_a_pair_with_many_votes_speaks_for_itself():
    crushing = [(1, other, 30, 1, 0) for other in range(2, 8)]
    narrow = [(LAST, other, 600, 400, 0) for other in range(1, 8)]
    counts = counts_of(LAST + 1, crushing + narrow)
    pairs = choices(LARGE, counts, [*range(1, 8), LAST], t=1)
    assert pairs.count((LAST, LAST)) > 0.9 * len(pairs)


def test_single_votes_build_much_what_counts_do():
    records = [(0, 1, 12, 8, 0), (1, LAST, 9, 11, 0), (0, LAST, 11, 9, 0), (2, 0, 4, 16, 0)]
    votes = [(i, j, score) for i, j, won, lost, _ in records for score in [2] * won + [0] * lost]
    late, available = np.random.default_rng(0).permutation(votes), [0, 1, 2, LAST]
    stepwise = choices(LARGE, counts_of(LAST + 1, []), available, then=late, t=1)
    rebuilt = choices(LARGE, counts_of(LAST + 1, records), available, t=1)
    assert distance(*(shares([first for first, _ in x]) for x in (stepwise, rebuilt))) < 0.15


def test_more_pairs_than_the_table_holds_still_teach_the_strengths():
    random = np.random.default_rng(1)
    left, right = random.integers(300, size=(2, 60_000))
    won = random.random(60_000) < 1 / (1 + np.exp((right - left) / 60))
    votes = np.column_stack([left, right, 2 * won])[left != right]
    pairs = choices(LARGE, counts_of(300, []), [10, 150, 290], then=votes, t=1)
    assert shares([first for first, _ in pairs])[290] > 0.99
