"""`tracking-ts` follows a change, and keeps what a change leaves true."""

import numpy as np
import pytest

import wakeduel as wd
from benchmarks.tracking import CHANGES, HARD, TARGETS
from tests.policies.probe import choices, counts_of, shares
from wakeduel.core.compiled import entry
from wakeduel.policies import tracking_ts
from wakeduel.policies.registry import parse_policy

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("tracking-ts")]
LADDER = counts_of(4, [(0, 1, 6_000, 4_000, 0), (0, 2, 750, 250, 0), (0, 3, 900, 100, 0)])
LEADER_LOSES = [(0, 1, score) for score in (0, 0, 2, 0, 0)] * 20


def shown(policy, then, available=range(4), **settings):
    pairs = choices(policy, LADDER, available, then=then, t=12_000, **settings)
    return shares([item for pair in pairs for item in pair])


def test_a_leader_that_starts_to_lose_gives_way():
    assert shown("tracking-ts", LEADER_LOSES)[0] < 0.1 < 0.9 < shown("pooled-ts", LEADER_LOSES)[0]


def test_forgetting_the_leader_keeps_the_order_of_those_that_met_only_the_leader():
    assert shown("tracking-ts", LEADER_LOSES, [1, 2, 3])[1] > 0.95


def test_votes_that_go_on_as_before_change_nothing():
    usual = [(0, 1, 2 * won) for won in np.random.default_rng(0).random(3_000) < 0.6]
    assert shown("tracking-ts", usual)[0] > 0.98


def test_an_item_that_sits_out_is_checked_and_sooner_after_an_upset():
    usual = [(0, 1, score) for score in (2, 0, 2, 0, 2)] * 100
    fresh, idle, upset = (
        shown("tracking-ts", then, distinct=True, draws=40_000)[3]
        for then in ([], usual, [(3, 0, 2)] * 2 + usual)
    )
    assert upset > 3 * idle and idle > fresh + 0.001


def test_parts_of_a_vote_add_up_and_no_part_is_harmless():
    state = parse_policy("tracking-ts").init(counts_of(3, []))

    @entry
    def hear(state, won, lost, times):
        for _ in range(times):
            tracking_ts.update(state, 0, 1, won, lost)

    hear(state, 0.0, 0.0, 50)
    hear(state, 0.375, 0.125, 80)
    model = state.pooled.model
    assert (model.seen.pairs, model.points[0, 1], model.points[1, 0]) == (1, 30, 10)


@pytest.mark.parametrize("name", TARGETS)
def test_it_meets_its_targets(name):
    assert wd.simulate("tracking-ts", runs=30, **HARD | CHANGES[name]).regret <= TARGETS[name]


@pytest.mark.parametrize("name", list(TARGETS)[1:])
def test_the_same_model_without_the_tests_for_change_misses_them(name):
    assert wd.simulate("pooled-ts", runs=10, **HARD | CHANGES[name]).regret > TARGETS[name]


def test_it_escapes_the_trap(cases):
    # Staying with item 2 would cost 0.05 a round.
    settings = {"preferences": cases / "trap.txt", "availability": "always", "rounds": 100_000}
    curve = wd.simulate("tracking-ts", runs=10, **settings).curve
    assert curve[-1] - curve[-101] < 0.005 * 50_000


def test_it_follows_a_change_under_a_goal(cases):
    before = np.loadtxt(cases / "trap.txt")
    settings = {"preferences": before, "changes": {10_000: before.T}, "rounds": 20_000, "runs": 5}
    tracking, blind = (
        wd.simulate(x, goal="borda", **settings) for x in ("tracking-ts", "pooled-ts")
    )
    assert tracking.regret < blind.regret / 2
