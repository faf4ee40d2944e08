import numpy as np
import pytest

import wakeduel as wd
from tests.standings.simulated import as_votes, names, records, round_robin
from wakeduel.standings.best import find_best

# Everyone loses to someone. a edges out three rivals; b beats only two, but by far.
MARGINS = {"ab": 60, "ac": 60, "ad": 60, "ea": 70, "bc": 95, "bd": 95, "eb": 60, "ce": 70}
MARGINS |= {"de": 70, "cd": 60}


def cycle(votes=10):
    return records(*((a, b, votes * x, votes * (100 - x)) for (a, b), x in MARGINS.items()))


def test_a_cycle_names_the_winner_under_each_goal_and_its_flag():
    best = find_best(cycle())
    assert (best.state, best.winners) == ("cycle", {"copeland": "a", "borda": "b"})
    assert str(best).endswith(
        'a beats the most rivals (goal="copeland") and b wins most often (goal="borda").'
    )
    assert not find_best(records(("a", "b", 90, 10))).winners


def test_copeland_is_decided_by_proofs_and_borda_never():
    copeland, borda = (find_best(cycle(), goal=goal) for goal in ("copeland", "borda"))
    assert (copeland.item, copeland.state, copeland.decided) == ("a", "proven", True)
    assert (borda.item, borda.state, borda.decided) == ("b", "likely", False)
    assert borda.rivals and "no rule for a safe stop" in str(borda)
    early = find_best(cycle(1), goal="copeland")
    assert (early.item, early.decided) == ("a", False)
    assert 0.5 < early.probability < copeland.probability < 1
    assert {"a", early.rivals[0]} & set(early.next_pair)


def test_a_goal_is_among_the_available_items():
    assert find_best(cycle(), list("ace"), goal="borda").item == "c"
    assert find_best(cycle(), ["b", "c", "d", "new"], goal="copeland").item == "b"
    assert find_best(cycle(), ["x", "y"], goal="borda").state == "no-data"


@pytest.mark.parametrize(
    ("asked", "message"),
    [({"goal": "copland"}, "Did you mean"), ({"goal": "borda", "within": 0.1}, "no margin")],
)
def test_a_bad_goal_is_refused(asked, message):
    with pytest.raises(wd.WakeduelError, match=message):
        find_best(cycle(), **asked)


def test_the_goal_reaches_every_door(cli, tmp_path):
    votes, learner = as_votes(cycle(1)), wd.Learner(goal="borda")
    for vote in np.random.default_rng(0).permutation(votes).tolist():
        learner.update(*vote)
    assert [learner.best().item, learner.leaderboard().best().item] == ["b", "b"]
    assert learner.best(goal="copeland").item == wd.rank(votes).best(goal="copeland").item == "a"
    with wd.Arena(store := tmp_path / "a.db", goal="borda") as arena:
        arena.import_votes(votes)
    assert cli("arena", "best", store, "--json").json()["item"] == "b"
    assert cli("arena", "best", store, "--goal", "copeland", "--json").json()["item"] == "a"
    for command in (["rank"], ["arena", "leaderboard"]):
        assert "b is likely the Borda winner" in cli(*command, store).out
        assert cli(*command, store, "--goal", "copeland", "--json").json()["best"]["item"] == "a"


def test_the_winners_of_136_rankers(data):
    chances = np.loadtxt(data / "mslr136/informational.txt")
    counts = round_robin(np.random.default_rng(0), chances, 10**7)
    for goal, ranker in (("copeland", 115), ("borda", 110)):
        assert find_best(counts, goal=goal).item == names(136)[ranker - 1]


@pytest.mark.long
@pytest.mark.parametrize("goal", ["copeland", "borda"])
def test_the_stated_chance_is_not_too_high(goal):
    rng, stated, right = np.random.default_rng(0), [], []
    for _ in range(300):
        strengths, own = rng.normal(0, 0.5, 6), np.triu(rng.normal(0, 0.5, (6, 6)), 1)
        chances = 1 / (1 + np.exp(strengths - strengths[:, None] + own.T - own))
        scores = (chances if goal == "borda" else chances > 0.5).sum(axis=1)
        best = find_best(round_robin(rng, chances, 30), goal=goal)
        stated.append(best.probability)
        right.append(scores[names(6).index(best.item)] == scores.max())
    assert np.mean(right) - 0.15 < np.mean(stated) < np.mean(right) + 0.03
