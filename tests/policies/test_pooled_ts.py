"""States in which plain Thompson sampling on the pooled model stays wrong."""

import pytest

import wakeduel as wd
from tests.policies.probe import choices, counts_of

pytestmark = pytest.mark.xdist_group("pooled-ts")
RUNNER_UP_CRUSHES_THE_REST = [(1, other, 12, 1, 0) for other in range(2, 10)]


def test_an_item_that_beats_the_favourite_is_tried_against_the_rest():
    unlucky = [(0, other, 1, 2, 0) for other in range(2, 10)]
    counts = counts_of(10, [(0, 1, 5_500, 4_500, 0), *RUNNER_UP_CRUSHES_THE_REST, *unlucky])
    pairs = choices("pooled-ts", counts, range(10))
    assert sum(first == 0 and second > 1 for first, second in pairs) > len(pairs) / 2


def test_a_challenger_that_only_looks_weak_is_still_tried_head_to_head():
    crushed = [(0, other, 2, 20, 0) for other in range(2, 10)]
    counts = counts_of(10, [(0, 1, 2, 3, 0), *RUNNER_UP_CRUSHES_THE_REST, *crushed])
    assert choices("pooled-ts", counts, [0, 1], draws=10_000).count((1, 0)) > 100


def test_a_long_spell_without_votes_reopens_an_early_verdict():
    counts = counts_of(2, [(0, 1, 14, 5, 0)])
    soon, later = (
        sum(1 in pair for pair in choices("pooled-ts", counts, [0, 1], t=t, draws=20_000))
        for t in (20, 20_000)
    )
    assert later > 3 * soon > 0


@pytest.mark.parametrize(
    ("scenario", "regret"),
    [({}, 101.141532), ({"distinct": True}, 41.031174), ({"items": 40}, 242.277408)],
)
def test_the_classic_rule_keeps_its_seeded_results(scenario, regret):
    assert wd.simulate("pooled-ts:classic=1", runs=4, **scenario).regret == pytest.approx(regret)


def test_where_items_must_differ_the_runner_up_costs_less_than_a_challenger():
    sharp, classic = (wd.simulate(f"pooled-ts:classic={x}", distinct=True) for x in (0, 1))
    assert sharp.regret < 38 < classic.regret
