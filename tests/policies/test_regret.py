"""Regret on simulated votes, against independent implementations and the default's targets."""

import numpy as np
import pytest

import wakeduel as wd
from wakeduel.lab.scenarios.preferences import instance

pytestmark = pytest.mark.long

SCENARIOS = [
    ("easy", "independent:0.5"),
    ("medium", "independent:0.5"),
    ("hard", "independent:0.5"),
    ("hard", "low-correlation"),
    ("hard", "high-correlation"),
]
LEARNING = ["pooled-ts", "sldb-ucb", "sldb-ed", "rucb", "rmed", "dts"]


def on_one_worker(policy, *values):
    return pytest.param(policy, *values, marks=pytest.mark.xdist_group(policy.partition(":")[0]))


@pytest.mark.parametrize(
    ("policy", "figures", "tolerance"),
    [
        on_one_worker("sldb-ucb:paper", [706, 907, 1248, 579, 615], 0.02),
        on_one_worker("sldb-ed:paper", [406, 530, 766, 346, 350], 0.02),
        on_one_worker("uniform", [782, 999, 1438, 625, 636], 0.02),
        on_one_worker("sldb-ucb", [487, 623, 712, 446, 403], 0.05),
        on_one_worker("sldb-ed:alpha=1", [215, 297, 347, 192, 188], 0.05),
    ],
)
def test_the_papers_algorithms_match_independent_implementations(policy, figures, tolerance):
    measured = [wd.simulate(policy, preferences=p, availability=a).regret for p, a in SCENARIOS]
    assert measured == pytest.approx(figures, rel=tolerance)


@pytest.mark.parametrize(
    ("policy", "figure"),
    [on_one_worker("rucb", 491), on_one_worker("rmed", 221), on_one_worker("dts", 127)],
)
def test_baselines_match_their_authors_programs(policy, figure):
    regret = wd.simulate(policy, availability="always", runs=200).regret
    assert regret == pytest.approx(figure, rel=0.1)


@pytest.mark.xdist_group("pooled-ts")
@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"preferences": "easy"}, 40),
        ({"preferences": "medium"}, 70),
        ({}, 112),
        ({"availability": "always"}, 105),
        ({"items": 40, "runs": 40}, 285),
        ({"delay": 100}, 125),
        ({"distinct": True}, 50),
    ],
    ids=str,
)
def test_the_default_meets_its_targets(settings, most):
    assert wd.simulate(**{"runs": 200} | settings).regret <= most


@pytest.mark.xdist_group("pooled-ts")
def test_the_default_escapes_the_trap(cases):
    trap = cases / "trap.txt"
    assert wd.simulate(preferences=trap, runs=200).regret <= 175
    assert wd.simulate(preferences=trap, rounds=100_000, runs=30).regret <= 420


@pytest.mark.parametrize("availability", ["adaptive", "pairs"])
@pytest.mark.parametrize("policy", [on_one_worker(name) for name in LEARNING])
def test_regret_per_round_falls_against_an_adversary(policy, availability):
    short, long = (
        wd.simulate(policy, availability=availability, rounds=rounds, runs=2).regret / rounds
        for rounds in (10**4, 10**6)
    )
    assert long < short / 2


@pytest.mark.parametrize("policy", [on_one_worker(name) for name in LEARNING])
def test_items_need_not_be_listed_best_first(policy):
    order = np.random.default_rng(0).permutation(10)
    plain, shuffled = (
        wd.simulate(policy, preferences=matrix, rounds=2_000, runs=100)
        for matrix in (instance("hard", 10), instance("hard", 10)[np.ix_(order, order)])
    )
    assert abs(plain.regret - shuffled.regret) < 4 * np.hypot(plain.stderr, shuffled.stderr)
