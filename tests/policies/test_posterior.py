import itertools

import numpy as np
import pytest
from scipy.special import expit

from tests.policies.probe import counts_of
from wakeduel.core.compiled import entry
from wakeduel.policies.posterior import covariance_among, fitted


@entry
def fill_covariance(posterior, items, table):
    covariance_among(posterior, items, table)


def all_pairs(strengths, votes):
    rng, records = np.random.default_rng(0), []
    for i, j in itertools.combinations(range(len(strengths)), 2):
        wins = rng.binomial(votes, expit(strengths[i] - strengths[j]))
        records.append((i, j, wins, votes - wins, 0))
    return counts_of(len(strengths), records)


@pytest.mark.parametrize(
    "records",
    [
        [(0, 1, 6, 4, 2), (0, 2, 9, 3, 0), (1, 2, 5, 5, 1), (3, 4, 30, 2, 0)],
        [(i, i + 1, 10**9, 0, 0) for i in range(5)],
        [(0, 1, 10**9, 10**9, 0), (2, 3, 10**9, 10**8, 0), (1, 2, 5, 0, 0)],
    ],
)
def test_the_strengths_are_the_posteriors_mode(records):
    counts = counts_of(6, records)
    strength, points = fitted(counts, spread=1.0).strength, counts.points()
    chance, votes = expit(strength[:, None] - strength), points + points.T
    links = votes * chance * (1 - chance)
    slope = (points - votes * chance).sum(axis=1) - strength
    assert np.abs(np.linalg.solve(np.diag(1 + links.sum(axis=1)) - links, slope)).max() < 0.01


@pytest.mark.parametrize("spread", [0, 0.5, 2])
def test_the_spread_is_estimated(spread):
    strengths = np.random.default_rng(1).normal(0, spread, 40)
    found = fitted(all_pairs(strengths, 4)).totals.prior ** -0.5
    assert found == pytest.approx(strengths.std(), rel=0.1, abs=0.12)


def test_the_covariance_inverts_the_precision_of_the_items_asked_about():
    posterior = fitted(counts_of(5, [(0, 1, 5, 5, 0), (1, 3, 20, 20, 0), (3, 4, 2, 2, 0)]), 1.0)
    items, table = np.array([3, 0, 1], np.uint32), np.zeros((3, 3))
    fill_covariance(posterior, items, table)
    precision = [[12, 0, -10], [0, 3.5, -2.5], [-10, -2.5, 13.5]]
    assert table == pytest.approx(np.linalg.inv(precision))
