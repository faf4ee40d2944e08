import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, stdtrit

from tests.standings.crowds import crowd_votes
from wakeduel.models.clusters import inflation
from wakeduel.models.controlled import Design, fit_terms


def plain_design(design):
    rows = np.eye(design.size)
    return np.hstack([rows[design.log.left] - rows[design.log.right], design.advantages.T])


@pytest.mark.parametrize("size", [1, 50], ids=["mild", "with outliers that separate the votes"])
def test_the_fit_is_the_optimum_that_a_general_solver_finds(size):
    rng = np.random.default_rng(0)
    log = crowd_votes(rng, rng.normal(size=6), 400, ties=0.2)
    feature = rng.normal(size=400) + size * (log.scores - 0.5) * rng.pareto(2, 400)
    design = Design(log, rng.random(400), np.array([np.ones(400), feature]))
    matrix = plain_design(design)

    def loss(terms):
        logits = matrix @ terms
        gradient = matrix.T @ ((expit(logits) - log.scores) * design.weights) + terms / 9
        misfit = np.logaddexp(0, logits) - log.scores * logits
        return misfit @ design.weights + terms @ terms / 18, gradient

    wanted = minimize(loss, np.zeros(8), jac=True, tol=1e-9).x
    assert fit_terms(design).terms == pytest.approx(wanted, abs=1e-4)


def test_two_way_clusters_match_the_sandwich_written_out():
    rng = np.random.default_rng(1)
    log = crowd_votes(rng, rng.normal(size=4), 900, voters=25, prompts=15, taste=1.0)
    fit = fit_terms(design := Design(log, np.ones(900), np.ones((1, 900))))
    matrix, (voter, prompt) = plain_design(design), (x.codes for x in log.context.labels.values())
    precision = matrix.T @ (matrix * fit.information[:, None]) + np.eye(5) / 9
    filling, freedom = np.eye(5) / 9, np.inf
    for clusters, sign in ((voter, 1), (prompt, 1), (voter * 15 + prompt, -1)):
        members = clusters == np.unique(clusters)[:, None]
        held = members @ (matrix**2 * fit.information[:, None])
        sums = (
            members @ (matrix * fit.surprises[:, None]) / np.sqrt(1 - held / precision.diagonal())
        )
        alone = members.sum(axis=1) == 1  # a single vote gets no correction
        sums[alone] = members[alone] @ (matrix * fit.surprises[:, None])
        filling += sign * sums.T @ sums
        freedom = np.minimum(freedom, held.sum(axis=0) ** 2 / (held**2).sum(axis=0) - 1)
    bread, centring = np.linalg.inv(precision), np.eye(5)
    centring[:4, :4] -= 1 / 4

    def variances(covariance):
        return (centring @ covariance @ centring).diagonal()

    wanted = variances(bread @ filling @ bread) / variances(bread)
    wanted *= (stdtrit(freedom, 0.975) / 1.959964) ** 2
    assert (wanted[:4] > 2).all()
    found = inflation(fit, [voter, prompt], lambda table: variances(table.matrix))
    assert found == pytest.approx(np.maximum(wanted, 1), 1e-5)
