"""The default policy under the goals `copeland` and `borda`."""

import pytest

from tests.policies.probe import choices, counts_of, shares
from wakeduel.policies.registry import parse_policy

pytestmark = pytest.mark.xdist_group("pooled-goals")


@pytest.mark.parametrize(("goal", "winner"), [("copeland", 0), ("borda", 1)])
def test_the_goal_decides_who_is_shown(goal, winner):
    narrow = [(0, other, 5_500, 4_500, 0) for other in (1, 2, 3)]
    wide = [(1, other, 9_000, 1_000, 0) for other in (2, 3)]
    counts = counts_of(4, [*narrow, *wide, (2, 3, 5_000, 5_000, 0)])
    pairs = choices(parse_policy("pooled-ts").for_goal(goal), counts, range(4))
    assert shares(pairs)[winner, winner] > 0.95
