import pickle

import numpy as np
import pytest

import wakeduel as wd

pytestmark = pytest.mark.xdist_group("pooled-ts")


def trained(wins, **settings):
    learner = wd.Learner(seed=1, **settings)
    for (left, right), count in wins.items():
        for _ in range(count):
            learner.update(left, right, "left")
    return learner


LADDER = {("a", "b"): 80, ("b", "a"): 20, ("b", "c"): 80, ("c", "b"): 20, ("a", "c"): 60}


def test_without_votes_it_chooses_and_admits_to_no_data():
    learner = wd.Learner(seed=1)
    assert set(learner.choose(["a", "b", "c"])) <= {"a", "b", "c"}
    assert (learner.best().state, learner.leaderboard().votes) == ("no-data", 0)


def test_the_strongest_is_not_offered_while_away_and_returns_with_its_votes():
    learner = trained(LADDER)
    assert all("a" not in learner.choose(["b", "c"]) for _ in range(200))
    assert learner.best(["b", "c"]).item == "b"
    assert (learner.best().item, learner.best().state) == ("a", "proven")
    assert [learner.choose(["a", "b", "c"]) for _ in range(100)].count(("a", "a")) > 90


def test_distinct_pairs_put_the_leader_on_either_side():
    learner = trained(LADDER, distinct=True)
    pairs = [learner.choose(["a", "b", "c"]) for _ in range(400)]
    assert all(left != right for left, right in pairs)
    assert 160 < sum(left == "a" for left, _ in pairs) < 240


def test_the_order_of_the_list_and_repeats_in_it_change_nothing():
    one, other = trained({("a", "b"): 1, ("c", "b"): 1}), trained({("a", "b"): 1, ("c", "b"): 1})
    assert all(one.choose(["a", "b", "c"]) == other.choose(iter("cbac")) for _ in range(50))


def test_skips_and_self_duels_are_no_votes():
    learner = wd.Learner()
    assert learner.choose(["a"]) == ("a", "a")
    learner.update("a", "a", "left")
    learner.update("a", "b", "skip")
    assert learner.leaderboard().votes == 0


def test_a_newcomers_first_losses_count_at_once_among_many_votes():
    learner = trained({("a", "b"): 30_000, ("b", "a"): 20_000})

    def share():
        return np.mean(["new" in learner.choose(["a", "b", "new"]) for _ in range(500)])

    assert share() > 0.15
    for _ in range(15):
        learner.update("a", "new", "left")
    assert share() < 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda learner: learner.choose([]), "empty"),
        (lambda learner: learner.choose("ab"), "list of names"),
        (lambda learner: learner.choose([1, 2]), "must be text"),
        (lambda learner: learner.choose(["a", " "]), "blank"),
        (lambda learner: learner.choose(["a", "a"], distinct=True), "at least two"),
        (lambda learner: learner.choose(map(str, range(1_000_001))), "1,000,000"),
        (lambda learner: learner.update("a", "b", "won"), "'left', 'right', 'tie' or 'skip'"),
        (pickle.dumps, "use an Arena"),
        (lambda learner: wd.Learner(seed=-1), "seed"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    learner = wd.Learner()
    with pytest.raises(wd.WakeduelError, match=message):
        call(learner)
    assert not learner.leaderboard().rows
