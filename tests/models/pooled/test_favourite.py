import numpy as np
import pytest

from tests.standings.simulated import uniform_votes
from wakeduel.models.pooled.favourite import find_favourite
from wakeduel.models.pooled.posterior import posterior


def plain_chances(block, rng, draws):
    """How often each item beats all others in whole tables drawn from the posterior."""
    size = len(block.strength)
    shift = rng.multivariate_normal(np.zeros(size), block.covariance, draws)
    noise = np.triu(rng.normal(size=(draws, size, size)), 1) * np.sqrt(block.noise)
    logits = block.logit + block.keep * (shift[:, :, None] - shift[:, None])
    return (logits + noise - noise.swapaxes(1, 2) >= 0).all(axis=2).mean(axis=0)


@pytest.mark.parametrize(("items", "votes"), [(2, 10), (4, 20), (6, 600), (12, 150)])
def test_the_probability_equals_plain_sampling(items, votes):
    rng = np.random.default_rng(votes)
    counts = uniform_votes(rng, rng.normal(0, 0.4, items), votes, ties=0.2)
    block = posterior(counts).among(np.arange(items))
    favourite = find_favourite(block, np.ones(items, bool))
    chances = plain_chances(block, rng, 20_000)
    assert np.delete(chances, favourite.item).max() < 0.5
    assert favourite.probability == pytest.approx(chances[favourite.item], abs=0.015)
