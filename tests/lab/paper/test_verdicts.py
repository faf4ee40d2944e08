import numpy as np
import pytest
from scipy import stats

from wakeduel.lab.paper.verdicts import CONFIDENCE, Claim, Comparison, compare


def test_a_difference_of_means_has_the_paired_t_interval():
    rng = np.random.default_rng(0)
    lower = rng.normal(100, 20, 12)
    higher = lower + rng.normal(1, 1, 12)
    found = compare("", np.mean, lower, higher)
    interval = (found.difference - found.margin, found.difference + found.margin)
    assert interval == pytest.approx(stats.ttest_rel(higher, lower).confidence_interval(CONFIDENCE))


def test_a_difference_of_spreads_is_found_when_there_is_one_and_seldom_when_not():
    rng = np.random.default_rng(0)

    def findings(ratio):
        samples = rng.normal(size=(150, 2, 50))
        return [compare("", np.std, a, ratio * b).finding for a, b in samples]

    assert findings(1.0).count("within noise") >= 145
    assert findings(2.0).count("agrees") >= 135


@pytest.mark.parametrize(
    ("differences", "verdict"),
    [
        ([5, 9], "holds"),
        ([5, -1], "partly holds"),
        ([1, -1], "not seen"),
        ([-5, 1], "fails"),
        ([-5, 5], "mixed"),
    ],
)
def test_a_verdict_weighs_each_difference_against_its_error(differences, verdict):
    comparisons = [
        Comparison("", "", difference, stderr=1.0, runs=50) for difference in differences
    ]
    assert Claim("2", "", comparisons).verdict == verdict
