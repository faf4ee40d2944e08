import pytest

from wakeduel import WakeduelError
from wakeduel.policies.registry import POLICY_NAMES, parse_policy


def test_specs_set_parameters():
    assert parse_policy("sldb-ucb:paper").parameters(500) == {"alpha": 0.51, "delta": 1 / 500}
    assert parse_policy(" SlDB-ED: alpha = 1, t0=2").parameters() == {"alpha": 1, "t0": 2}
    assert parse_policy("sldb-ucb:paper,alpha=2").parameters(10) == {"alpha": 2, "delta": 0.1}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("pooled", "Did you mean 'pooled-ts'.*" + ", ".join(POLICY_NAMES)),
        (None, "Unknown policy"),
        ("sldb-ucb:beta=1", "no parameter 'beta'.*alpha, delta"),
        ("uniform:alpha=1", "takes none"),
        ("sldb-ucb:alpha=0.5", "alpha must be a number above 0.5"),
        ("sldb-ucb:alpha=nan", "alpha must be"),
        ("sldb-ucb:alpha", "alpha must be"),
        ("sldb-ucb:delta=0", "delta must be"),
        ("sldb-ucb:delta=1.5", "at most 1"),
        ("sldb-ed:t0=1,t0=2", "twice"),
        ("settle:within=-0.1", "within must be 0, or a number above 0 and at most 0.49"),
        ("dts:paper", "Only sldb-ucb and sldb-ed"),
    ],
)
def test_a_bad_spec_names_its_fault(spec, message):
    with pytest.raises(WakeduelError, match=message):
        parse_policy(spec)


def test_only_a_policy_that_can_pursue_a_goal_changes_for_it():
    plain, other = parse_policy("pooled-ts:scale=1"), parse_policy("rucb")
    borda = plain.for_goal("borda")
    assert (borda.text, borda.parameters()) == (plain.text, {"scale": 1})
    assert borda.policy is not plain.policy
    assert borda.for_goal("condorcet") == plain
    assert other.for_goal("borda") is other
