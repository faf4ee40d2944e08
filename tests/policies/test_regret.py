"""Regret on simulated votes, against independent implementations and the default's targets."""

import numpy as np
import pytest

import wakeduel as wd
from benchmarks.league import DEFAULT_TARGETS
from benchmarks.tracking import CHANGES, HARD, TARGETS
from benchmarks.upsets import growth, is_straight, upset
from benchmarks.upsets import instance as random_instance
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
@pytest.mark.parametrize("name", DEFAULT_TARGETS)
def test_the_default_is_within_error_of_its_targets(name):
    settings, most = DEFAULT_TARGETS[name]
    result = wd.simulate(runs=400, **settings)
    assert result.regret <= most + 2 * result.stderr


@pytest.mark.xdist_group("pooled-ts")
@pytest.mark.parametrize("name", TARGETS)
def test_the_default_follows_change(name):
    result = wd.simulate(runs=60, **HARD | CHANGES[name])
    assert result.regret <= TARGETS[name] + 2 * result.stderr


@pytest.mark.xdist_group("pooled-ts")
def test_the_default_learns_the_upset_alike_at_any_size():
    few, many = (wd.simulate(**upset(10**6, more), distinct=True, runs=6) for more in (0, 300))
    assert few.regret <= 600
    assert many.regret == few.regret


@pytest.mark.xdist_group("pooled-ts")
@pytest.mark.parametrize("number", [2, 4, 6, 14])
def test_the_default_levels_off_on_the_worst_instances_of_the_search(number):
    assert not is_straight(growth("pooled-ts", random_instance(number), distinct=True, runs=4))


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
