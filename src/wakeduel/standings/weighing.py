"""What clustered, controlled or faded votes are worth towards naming the best."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.counts import Counts, Floats, Ints, Tallies
from wakeduel.core.votes import LEFT, RIGHT, TIE
from wakeduel.models.bradley_terry import strength_covariance
from wakeduel.models.clusters import Ways, repeats
from wakeduel.models.controlled import Design, Fit
from wakeduel.models.ratings import pair_inflation
from wakeduel.standings.support import Support

_NEARLY_ALL = 0.9


def weigh(design: Design, terms: Floats, ways: Ways, wider: Floats, variances: Floats) -> Support:
    """`wider` is the clusters' inflation of the terms' `variances`."""
    log, size = design.log, design.size
    left, right = log.left.astype(np.int64), log.right.astype(np.int64)
    shares = np.array([log.outcome == code for code in (LEFT, RIGHT, TIE)], np.float64)
    worth = design.weights
    if len(design.advantages):
        fit = Fit(design, terms)
        # The points that the controls brought go back, and votes say less where they are entangled.
        brought = fit.chances - expit(terms[left] - terms[right])
        shares[:2] += -brought, brought
        with blas_threads_for(size):
            plain = strength_covariance(design.counts, terms[:size])
            kept = _of_gaps(plain, left, right) / _of_gaps(fit.covariance, left, right)
        shares *= np.minimum(kept, 1)

    def counted(weights: Floats) -> Counts:
        counts = Counts.from_pairs(log.items, left, right, *(shares * weights))
        wins, losses = _within_bounds(counts.wins, counts.losses)
        return replace(counts, wins=wins, losses=losses)

    def records(names: Sequence[str]) -> Floats:
        places = {name: place for place, name in enumerate(log.items)}
        wanted = [places.get(name, size) for name in names]
        among = np.isin(left, wanted) & np.isin(right, wanted)
        items, weights = np.append(left[among], right[among]), np.tile(worth[among], 2)
        weights /= repeats([np.tile(way[among], 2) for way in ways], items, weights)
        both = np.hstack([shares[:, among], shares[[RIGHT, LEFT, TIE]][:, among]])
        wins, losses, ties = (np.bincount(items, x * weights, size + 1)[wanted] for x in both)
        return np.array([*_within_bounds(wins, losses), ties], np.float64)

    pairs = np.minimum(left, right) * size + np.maximum(left, right)
    belief = counted(worth / pair_inflation(wider, variances, left, right))
    trials = _agreeing(counted(once := worth / repeats(ways, pairs, worth)), belief)
    return Support(belief, trials, records, clustered=bool(once.sum() < _NEARLY_ALL * worth.sum()))


def _of_gaps(covariance: Floats, left: Ints, right: Ints) -> Floats:
    variance = covariance.diagonal()
    return np.maximum(variance[left] + variance[right] - 2 * covariance[left, right], 1e-300)


def _within_bounds(wins: Tallies, losses: Tallies) -> tuple[Floats, Floats]:
    decisive = np.maximum(wins + losses, 0)
    won = np.clip(wins, 0, decisive)
    return won, decisive - won


def _agreeing(trials: Counts, belief: Counts) -> Counts:
    """A pair proves nothing where most clusters say one thing, and most votes the other."""
    points, pairs = belief.points(), (trials.first, trials.second)
    torn = (points[pairs] - points.T[pairs]) * (trials.wins - trials.losses) < 0
    wins = np.where(torn, (trials.wins + trials.losses) / 2, trials.wins)
    return replace(trials, wins=wins, losses=np.where(torn, wins, trials.losses))
