"""A policy that cannot pursue the goal says so once, and still runs as a baseline."""

import warnings

import pytest

import wakeduel as wd

pytestmark = [pytest.mark.long, pytest.mark.filterwarnings("always")]
SENTENCE = "sldb-ucb cannot pursue the goal borda"


def test_in_python():
    with warnings.catch_warnings(record=True) as said:
        wd.simulate("sldb-ucb", rounds=50, runs=3)
        wd.simulate("uniform", goal="borda", rounds=50, runs=3)
        assert wd.simulate("sldb-ucb", goal="borda", rounds=50, runs=3).regret > 0
    assert [(SENTENCE in str(x.message), x.filename) for x in said] == [(True, __file__)]


def test_on_the_command_line(cli):
    flags = "--policy=sldb-ucb", "--policy=uniform", "--goal=borda", "--rounds=50", "--json"
    done = cli("simulate", *flags)
    assert done.err.count("Warning") == done.err.count(SENTENCE) == 1
    assert len(done.json()["results"]) == 2


def test_in_a_sweep(sweep, no_plot):
    keys = 'goal = ["condorcet", "borda"]\nitems = [3, 4]\nrounds = 50\nruns = 2'
    done, table = sweep(f'policy = ["sldb-ucb", "uniform"]\n{keys}')
    assert done.err.count("Warning") == done.err.count(SENTENCE) == 1
    assert len(table) == 8
