from itertools import permutations

import choix
import numpy as np
import pytest

from tests.standings.ranked import log_of, votes_on
from wakeduel.core.rankings import Ranking
from wakeduel.models.bradley_terry import PRIOR_VARIANCE, fit_strengths
from wakeduel.models.controlled import Design, Fit, as_pairs, fit_terms

VOTES = [
    Ranking.of("abcde", places)
    for places in ([1, 2, 3, 4, 5], [2, 1, 2, 2, 2], [3, 2, 2, 1, 2], [1, 1, 3, 3, 5], [1] * 5)
] + [Ranking.of("db", [1, 2]), Ranking.of("ecb", [2, 1, 1])]
TERMS = np.array([0.3, -1.2, 2.0, 0.0, -0.4])


def design_of(log):
    return Design.of(log, log.weights, np.zeros((0, len(log.left))))


def loss_by_listing_every_order(terms):
    total = terms @ terms / (2 * PRIOR_VARIANCE)
    for items, places in VOTES:
        odds, chance = np.exp(terms[["abcde".index(name) for name in items]]), 0.0
        for order in map(list, permutations(range(len(items)))):
            if (np.diff(np.array(places)[order]) >= 0).all():
                chance += np.prod(odds[order] / odds[order][::-1].cumsum()[::-1])
        total -= np.log(chance)
    return total


def test_the_likelihood_and_its_slopes_are_those_of_all_orders_that_fit():
    design, steps, loss = design_of(log_of(VOTES)), 1e-3 * np.eye(5), loss_by_listing_every_order
    fit = Fit(design, TERMS)
    assert fit.loss() == pytest.approx(loss(TERMS), abs=1e-4)
    slopes = [(loss(TERMS - x) - loss(TERMS + x)) / 2e-3 for x in steps]
    assert fit.gradient == pytest.approx(slopes, abs=1e-4)
    bends = [
        [sum(a * b * loss(TERMS + a * x + b * y) for a in (1, -1) for b in (1, -1)) for x in steps]
        for y in steps
    ]
    assert fit.precision == pytest.approx(np.array(bends) / 4e-6, abs=0.04)  # ties: one factor


@pytest.mark.parametrize("told", ["all", 1])
def test_the_fit_agrees_with_choix(told):
    votes = list(votes_on(np.random.default_rng(3), np.linspace(-1, 1, 8), 150, 4, told))
    log = log_of(votes)
    orders = [[log.items.index(x) for tied in vote.order() for x in tied] for vote in votes]
    prior = {"alpha": 1 / (2 * PRIOR_VARIANCE), "tol": 1e-8}
    if told == "all":
        theirs = choix.opt_rankings(8, orders, **prior)
    else:
        theirs = choix.opt_top1(8, [(order[0], order[1:]) for order in orders], **prior)
    assert fit_terms(design_of(log)).terms == pytest.approx(theirs, abs=1e-3)


def test_weighed_as_pairs_rankings_keep_their_fit():
    log = log_of(VOTES)
    assert fit_strengths(as_pairs(log).counts()) == pytest.approx(
        fit_terms(design_of(log)).terms, abs=1e-3
    )
