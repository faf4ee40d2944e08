import numpy as np
import pytest

from wakeduel import WakeduelError
from wakeduel.core.votes import VoteLog
from wakeduel.files.votes import read_votes
from wakeduel.lab.simulation import demo
from wakeduel.lab.simulation.replay import make_replay
from wakeduel.models.fit import fit_strengths
from wakeduel.standings.board import from_counts

VOTES = [("a", "b", "left")] * 29 + [("a", "b", "right")] * 10 + [("b", "a", "tie")]
VOTES += [("c", "b", "left")] * 10


def test_the_log_is_charged_only_for_items_that_were_there():
    log = read_votes(VOTES)
    replay, (a, b, c) = make_replay(log, "votes"), map(log.items.index, "abc")
    P, strength = replay.scenario.preferences, fit_strengths(log.counts())
    fitted = 1 / (1 + np.exp(strength[b] - strength[a]))
    assert P[a, b] == pytest.approx((29.5 + 10 * fitted) / 50)
    assert replay.logged().regret == pytest.approx(20 * (P[a, b] - 0.5) + 5 * (P[c, b] - 0.5))
    assert replay.logged(distinct=True).regret == 0
    assert replay.launches() == [(41, "c")]


def test_counts_per_pair_cannot_be_replayed():
    one = np.ones(1, np.int32)
    log = VoteLog(("a", "b"), one - 1, one, one.astype(np.int8), times=np.array([5]))
    with pytest.raises(WakeduelError, match="in their order"):
        make_replay(log, "counts.csv")


def test_the_demo_is_derived_from_arena33k(data):
    log = read_votes(data / "arena33k" / "human.jsonl")
    assert make_replay(log, "arena33k").launches() == demo.LAUNCHES
    for row in from_counts(log.counts(), prior="flat").rows:
        assert demo.MODELS[row.item][0] == pytest.approx(row.rating, abs=1)


def test_rows_sorted_by_item_are_noticed():
    votes = [(left, "z", "left") for left in "abc" * 20]
    assert not make_replay(read_votes(votes), "votes").looks_sorted()
    assert make_replay(read_votes(sorted(votes)), "votes").looks_sorted()
