import numpy as np
import pytest

import wakeduel as wd
from tests.policies.probe import choices, counts_of, shares

pytestmark = pytest.mark.xdist_group("settle")


def duels(spec, records, available):
    pairs = choices(spec, counts_of(4, records), available)
    return shares([tuple(sorted(pair)) for pair in pairs])


def test_it_spends_votes_on_the_available_rivals_alone():
    records = [(0, 1, 510, 490, 0), (0, 2, 11, 9, 0), (0, 3, 90, 10, 0)]
    assert set(duels("settle:within=0", records, range(4))) == {(0, 1), (0, 2)}
    assert set(duels("settle:within=0.1", records, range(4))) == {(0, 2)}
    assert set(duels("settle", records, [0, 1, 3])) == {(0, 1)}


def test_a_rival_meets_whoever_should_beat_it_most():
    records = [(0, 1, 600, 400, 0), (0, 2, 52, 48, 0), (1, 2, 9, 1, 0), (1, 3, 900, 100, 0)]
    records += [(0, 3, 520, 480, 0)]
    assert set(duels("settle", records, range(3))) == {(1, 2)}


def test_with_no_rival_left_it_tests_the_leader_most_against_the_closest():
    records = [(0, 1, 600, 400, 0), (0, 2, 750, 250, 0), (0, 3, 900, 100, 0)]
    met = duels("settle", records, range(4))
    assert set(met) == {(0, 1), (0, 2), (0, 3)}
    assert met[0, 1] > met[0, 2] > met[0, 3]


def test_a_learner_reaches_a_decision_between_equals_through_ties_and_absences():
    strength, rng = {"a": 4, "b": 4, "c": 1, "d": 1}, np.random.default_rng(0)
    learner = wd.Learner("settle:within=0.1", seed=0)
    for _ in range(1200):
        left, right = learner.choose(rng.permutation(list(strength))[:3])
        won = rng.random() < strength[left] / (strength[left] + strength[right])
        learner.update(left, right, "tie" if rng.random() < 0.2 else ["right", "left"][int(won)])
    best = learner.best(within=0.1)
    assert best.decided and best.item in "ab"
    assert not learner.best().decided


def test_a_pairs_own_record_outweighs_the_strengths():
    records = [(0, other, 220, 180, 0) for other in (1, 2, 3)]
    records += [(1, 2, 900, 100, 0), (1, 3, 900, 100, 0)]
    assert set(duels("settle", records, range(4))) == {(0, 1)}
