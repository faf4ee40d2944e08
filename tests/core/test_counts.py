import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wakeduel.core.counts import Counts
from wakeduel.policies.chooser import Chooser
from wakeduel.policies.registry import parse_policy

VOTE = st.tuples(st.sampled_from("abc"), st.sampled_from("abc"), st.integers(0, 2), st.booleans())


@given(st.lists(VOTE))
def test_counts_add_up_from_either_side_and_votes_can_be_taken_back(votes):
    policy, points = Chooser(parse_policy("uniform"), Counts.empty(), 0), np.zeros((3, 3))
    policy.join("abc")
    for left, right, outcome, retracted in votes:
        record = np.eye(3, dtype=int)[outcome]
        policy.add(left, right, *record)
        policy.counts()
        if retracted:
            policy.add(right, left, *-record[[1, 0, 2]])
        elif left != right:
            i, j = "abc".index(left), "abc".index(right)
            points[[i, j], [j, i]] += [(1, 0), (0, 1), (0.5, 0.5)][outcome]
    assert (policy.counts().points() == points).all()
    assert (policy.counts().pair_votes > 0).all()
