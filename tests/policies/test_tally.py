import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wakeduel.core.counts import Counts
from wakeduel.policies.tally import Tally

PLACES = st.sampled_from([(1, 2), (2, 1), (1, 1)])
VOTE = st.tuples(st.permutations(range(3)), PLACES, st.booleans())


@given(st.lists(VOTE))
def test_counts_add_up_from_either_side(votes):
    tally, points = Tally(Counts.empty("abc")), np.zeros((3, 3))
    for (i, j, _), places, settled in votes:
        tally.add((i, j), places)
        if settled:
            tally.counts()
        points[[i, j], [j, i]] += (1 + np.diff(places) * [1, -1]) / 2
        wins, losses, ties = tally.record(i, j)
        assert (wins + ties / 2, losses + ties / 2) == (points[i, j], points[j, i])
    assert (tally.counts().points() == points).all()
    assert (tally.counts().pair_votes > 0).all() and tally.counts().votes == len(votes)
