import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import minimize
from scipy.special import expit

from tests.standings.simulated import any_counts, names, records, uniform_votes
from wakeduel.core.counts import Counts
from wakeduel.models.bradley_terry import fit_strengths, strength_covariance


def plain_loss(strengths, points):
    return (points * np.logaddexp(0, strengths - strengths[:, None])).sum() + (
        strengths @ strengths / (2 * 3**2)
    )


def distance_from_optimum(counts, strengths):
    """The largest move that any one strength would still make by Newton's method."""
    points = counts.points()
    chance = expit(strengths[:, None] - strengths)
    slope = (points * chance.T - points.T * chance).sum(axis=1) - strengths / 9
    curvature = ((points + points.T) * chance * chance.T).sum(axis=1) + 1 / 9
    return np.abs(slope / curvature).max()


def test_the_fit_equals_a_general_optimiser():
    counts = uniform_votes(np.random.default_rng(0), np.linspace(-2, 2, 7), 150, ties=0.2)
    plain = minimize(plain_loss, np.zeros(7), (counts.points(),)).x
    assert fit_strengths(counts) == pytest.approx(plain, abs=1e-4)


@given(any_counts(most=10**12))
def test_any_counts_reach_the_optimum_with_a_finite_covariance(counts):
    strengths = fit_strengths(counts)
    assert distance_from_optimum(counts, strengths) < 1e-5
    covariance = strength_covariance(counts, strengths).matrix
    assert np.isfinite(covariance).all()
    assert (covariance.diagonal() > 0).all()


@pytest.mark.parametrize("wins", [1, 10**6])
def test_a_long_ladder_of_clean_sweeps_reaches_the_optimum(wins):
    labels = names(300)
    counts = records(*((labels[at], labels[at + 1], wins, 0) for at in range(299)))
    assert distance_from_optimum(counts, fit_strengths(counts)) < 1e-5


def test_no_votes_leave_the_prior():
    counts = Counts.empty(["a", "b"])
    assert fit_strengths(counts).tolist() == [0, 0]
    assert strength_covariance(counts, np.zeros(2)).matrix == pytest.approx(9 * np.eye(2))


@pytest.mark.parametrize(
    ("record", "variance_of_a_vote"),
    [((5000, 5000, 0), 1 / 4), ((2500, 2500, 5000), 1 / 8), ((0, 0, 10_000), 1 / 16)],
)
def test_ties_shrink_the_variance_but_never_to_nothing(record, variance_of_a_vote):
    counts = records(("a", "b", *record))
    gap = np.array([1, -1])
    variance = gap @ strength_covariance(counts, fit_strengths(counts)).matrix @ gap
    assert variance == pytest.approx(16 * variance_of_a_vote / 10_000, rel=0.01)
