"""Wherever a policy is set beside a goal that it cannot pursue, the user is told."""

import warnings

import pytest

import wakeduel as wd

SENTENCE = "sldb-ucb cannot pursue the goal borda"


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({}, lambda arena: wd.Arena(arena.location, "sldb-ucb", goal="borda").close()),
        ({"goal": "borda"}, lambda arena: wd.Arena(arena.location, "sldb-ucb").close()),
        ({"goal": "borda"}, lambda arena: arena.set_policy("sldb-ucb")),
        ({"goal": "borda"}, lambda arena: arena.ask(["a", "b"], policy="sldb-ucb")),
        ({"policy": "sldb-ucb"}, lambda arena: arena.configure(goal="borda")),
    ],
)
def test_an_arena_warns_where_either_is_set_and_still_asks(tmp_path, first, then):
    with warnings.catch_warnings(action="error"), wd.Arena(tmp_path / "a.db", **first) as arena:
        assert arena.goal_warning() is None
        with pytest.warns(UserWarning, match=SENTENCE) as caught:
            then(arena)
        assert [warning.filename for warning in caught] == [__file__]
        assert {*arena.ask(["a", "b"]).items} == {"a", "b"}
        assert SENTENCE in arena.goal_warning()


def test_a_learner_warns_and_still_chooses():
    with pytest.warns(UserWarning, match=SENTENCE):
        learner = wd.Learner("sldb-ucb", goal="borda", distinct=True)
    assert {*learner.choose(["a", "b"])} == {"a", "b"}


def test_the_commands_warn(cli, tmp_path):
    cli("arena", "add", store := tmp_path / "a.db", "a", "b")
    assert cli("arena", "policy", store, "sldb-ucb").err == ""
    for command, *rest in (
        ["settings", "--goal", "borda"],
        ["policy", "sldb-ucb"],
        ["ask", "--policy", "sldb-ucb"],
    ):
        done = cli("arena", command, store, *rest)
        assert (done.status, done.err.count(SENTENCE)) == (0, 1)
