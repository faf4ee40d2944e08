import itertools
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from tests.policies.probe import counts_of
from tests.standings.simulated import any_counts, names
from wakeduel.core.compiled import entry
from wakeduel.core.counts import Counts
from wakeduel.core.streams import new_stream
from wakeduel.models.pooled.draws import draw_twice, empty_draws
from wakeduel.models.pooled.fitting import fit, learn
from wakeduel.models.pooled.sparse import fit_sparse

pytestmark = pytest.mark.xdist_group("pooled-ts")
RECORDS = [(0, 1, 30, 12, 4), (1, 2, 25, 5, 0), (0, 2, 9, 14, 1), (2, 3, 6, 0, 0)]


class Block(NamedTuple):
    strength: np.ndarray
    logit: np.ndarray
    keep: np.ndarray
    noise: np.ndarray
    covariance: np.ndarray


def block_of(model, items):
    cells, upper = np.ix_(items, items), np.triu(model.last_fit.covariance)
    strength, keep = model.strength[items], model.keep[cells]
    logit = model.own[cells] + keep * (strength[:, None] - strength)
    covariance = (upper + np.triu(upper, 1).T)[cells]
    return Block(strength, logit, keep, model.prior.misfit * keep, covariance)


def test_the_fit_is_the_mode_and_curvature_of_the_full_posterior():
    counts = counts_of(4, RECORDS)
    fitted = fit(counts)
    design = np.hstack([np.eye(4)[counts.first] - np.eye(4)[counts.second], np.eye(4)])
    prior = np.repeat([1.0, 1 / fitted.prior.misfit], 4)
    won, votes = counts.pair_points, counts.pair_votes

    def loss(x):
        return (
            prior @ x**2 / 2 - won @ log_expit(design @ x) - (votes - won) @ log_expit(-design @ x)
        )

    mode = minimize(loss, np.zeros(8)).x
    chance = expit(design @ mode)
    covariance = np.linalg.inv(design.T * votes * chance * (1 - chance) @ design + np.diag(prior))
    block, cells = block_of(fitted, range(4)), (counts.first, counts.second)
    gaps = np.diag(design[:, :4] @ block.covariance @ design[:, :4].T)
    assert block.strength == pytest.approx(mode[:4], abs=0.002)
    assert block.logit[cells] == pytest.approx(design @ mode, abs=0.002)
    assert block.keep[cells] ** 2 * gaps + block.noise[cells] == pytest.approx(
        np.diag(design @ covariance @ design.T), rel=0.01
    )


@pytest.mark.parametrize("misfit", [0.0, 0.25, 1.0])
def test_the_misfit_is_learnt_from_the_votes(misfit):
    random = np.random.default_rng(0)
    strength, records = random.normal(size=30), []
    for i, j in itertools.combinations(range(30), 2):
        logit = strength[i] - strength[j] + random.normal() * misfit**0.5
        records.append((i, j, wins := random.binomial(400, expit(logit)), 400 - wins, 0))
    assert fit(counts_of(30, records)).prior.misfit == pytest.approx(misfit, rel=0.2, abs=0.01)


@given(any_counts() | any_counts(most=10**6))
def test_the_compiled_fit_and_the_sparse_one_agree(counts):
    assume(counts.votes)
    plain, cells = fit_sparse(counts), (counts.first, counts.second)
    logits = plain.own + plain.keep * (plain.strength[counts.first] - plain.strength[counts.second])
    compiled = block_of(fit(counts), range(len(counts.items)))
    assert logits == pytest.approx(compiled.logit[cells], abs=0.02)


@pytest.mark.long
@pytest.mark.parametrize(("pairs", "votes", "misfit"), [(3e3, 30, 0.5), (2e4, 2, 0), (2e4, 0.5, 1)])
def test_they_agree_on_many_items_and_on_fractions(pairs, votes, misfit):
    random = np.random.default_rng(0)
    strength, (left, right) = random.normal(size=700), random.integers(700, size=(2, int(pairs)))
    logit = strength[left] - strength[right] + random.normal(size=len(left)) * misfit**0.5
    wins = random.binomial(int(4 * votes), expit(logit)) / 4
    counts = Counts.from_pairs(names(700), left, right, wins, votes - wins, 0 * wins)
    compiled, plain = fit(counts), fit_sparse(counts)
    assert plain.misfit == pytest.approx(compiled.prior.misfit, rel=0.1, abs=0.01)
    assert plain.strength == pytest.approx(compiled.strength, abs=0.02)
    assert plain.precision == pytest.approx(compiled.precision, rel=0.05)


@entry
def learn_all(model, votes):
    for row in range(len(votes)):
        for _ in range(votes[row, 2]):
            learn(model, votes[row, 0], votes[row, 1], 1.0, 0.0)


ITEM = st.integers(0, 4)


@pytest.mark.long
@settings(max_examples=150)
@given(st.lists(st.tuples(ITEM, ITEM, st.sampled_from([1, 3, 50, 20_000])), max_size=8))
def test_streaks_of_votes_end_near_a_fit_from_scratch(streaks):
    streaks = [streak for streak in streaks if streak[0] != streak[1]]
    counts = counts_of(5, [(*streak, 0, 0) for streak in streaks])
    learn_all(model := fit(counts_of(5, [])), np.array(streaks, np.int64).reshape(-1, 3))
    stepwise, scratch = (block_of(m, range(5)) for m in (model, fit(counts)))
    assert all(np.isfinite(table).all() for table in (*stepwise, *scratch))
    solid = counts.points() + counts.points().T >= 50
    assert expit(stepwise.logit[solid]) == pytest.approx(expit(scratch.logit[solid]), abs=0.05)


@entry
def draw_many(model, items, draws, stream, out):
    for row in range(len(out)):
        draw_twice(model, items, 1.0, draws, stream)
        for a in range(len(items)):
            out[row, a] = (draws.first, draws.second)[row % 2][items[a]]


@pytest.mark.parametrize("size", [4, 150], ids=["whole factor", "own block"])
def test_draws_have_the_posteriors_mean_and_covariance(size):
    model, items, out = fit(counts_of(size, RECORDS)), [3, 0, 2], np.empty((100_000, 3))
    draw_many(model, np.array(items, np.uint32), empty_draws(size), new_stream(0), out)
    block = block_of(model, items)
    assert out.mean(axis=0) == pytest.approx(block.strength, abs=0.01)
    assert np.cov(out.T) == pytest.approx(block.covariance, abs=0.015)
