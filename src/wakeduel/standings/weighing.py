"""What ranked, clustered, controlled or faded votes are worth towards naming the best."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from wakeduel.core.counts import Counts, Floats, Ints, Tallies
from wakeduel.core.votes import LEFT, RIGHT, TIE, VoteLog
from wakeduel.models.bradley_terry import POOLED_PRIOR_VARIANCE, strength_covariance
from wakeduel.models.clusters import Ways, group_sums, repeats
from wakeduel.models.controlled import Design, Fit, pair_weights
from wakeduel.models.covariance import threads_for
from wakeduel.models.ratings import pair_inflation
from wakeduel.standings.support import Support

_NEARLY_ALL = 0.9


def weigh(
    votes: VoteLog,
    tried: Floats,
    ways: Ways,
    design: Design,
    terms: Floats,
    wider: Floats,
    variances: Floats,
) -> Support:
    """`tried` is what each of the `votes` counts for as a trial, and `ways` are their clusters.

    `wider` is the clusters' inflation of the terms' `variances`.
    """
    log, size, fit = design.log, design.size, Fit(design, terms)
    left, right = log.left.astype(np.int64), log.right.astype(np.int64)
    shares = np.array([log.outcome == code for code in (LEFT, RIGHT, TIE)], np.float64)
    if len(design.advantages):
        # The points that the controls brought go back, and votes say less where they are entangled.
        brought = fit.chances - expit(terms[left] - terms[right])
        shares[:2] += -brought, brought
        with threads_for(size):
            plain = strength_covariance(fit.counts, terms[:size])
            kept = plain.of_gaps(left, right) / fit.covariance.of_gaps(left, right)
        shares *= np.minimum(kept, 1)

    def counted(weights: Floats) -> Counts:
        counts = Counts.from_pairs(log.items, left, right, *(shares * weights))
        wins, losses = _within_bounds(counts.wins, counts.losses)
        return replace(counts, wins=wins, losses=losses)

    def records(names: Sequence[str]) -> Floats:
        places = {name: place for place, name in enumerate(log.items)}
        wanted = [places.get(name, size) for name in names]
        items, rows, ends = _entrants(votes)
        present = np.isin(items, wanted)
        rivals = np.bincount(rows, present)[rows] - 1
        met = present & (rivals > 0)
        # An item's results in one vote count once together. Its share does not depend on how many
        # of them are known, since a lone winner has them all, and each loser only one.
        weights = np.zeros(len(items))
        weights[met] = worth = tried[rows[met]]
        weights[met] /= rivals[met] * repeats([way[rows[met]] for way in ways], items[met], worth)
        ends = ends[:, among := met[ends].all(axis=0)].ravel()
        both = np.hstack([shares[:, among], shares[[RIGHT, LEFT, TIE]][:, among]]) * weights[ends]
        wins, losses, ties = (np.bincount(items[ends], x, size + 1)[wanted] for x in both)
        return np.array([*_within_bounds(wins, losses), ties], np.float64)

    pairs, rows = np.minimum(left, right) * size + np.maximum(left, right), votes.pieces.rows
    believed, worth = design.weights, tried[rows]
    if design.ranked:  # the model says what a pair's results are worth, but not who won more
        together = group_sums(pair_weights(design, POOLED_PRIOR_VARIANCE), pairs)
        believed = believed * together / np.maximum(group_sums(believed, pairs), 1e-300)
    belief = counted(believed / pair_inflation(wider, variances, left, right))
    once = worth / repeats([way[rows] for way in ways], pairs, worth)
    trials = _agreeing(counted(once), belief)
    return Support(belief, trials, records, clustered=bool(once.sum() < _NEARLY_ALL * worth.sum()))


def _entrants(votes: VoteLog) -> tuple[Ints, Ints, Ints]:
    """The item and the vote of every entrant; and for each piece its left one and its right."""
    ranked = votes.rankings
    pairs = np.arange(len(votes.left)) if ranked is None else np.flatnonzero(ranked.sizes == 0)
    items, rows = np.append(votes.left[pairs], votes.right[pairs]), np.tile(pairs, 2)
    ends = np.arange(len(items)).reshape(2, -1)
    if ranked:
        ends = np.hstack([ends, len(items) + np.sort(ranked.beaten, axis=0)])
        items, rows = np.append(items, ranked.items), np.append(rows, ranked.rows)
    return items.astype(np.int64), rows, ends


def _within_bounds(wins: Tallies, losses: Tallies) -> tuple[Floats, Floats]:
    decisive = np.maximum(wins + losses, 0)
    won = np.clip(wins, 0, decisive)
    return won, decisive - won


def _agreeing(trials: Counts, belief: Counts) -> Counts:
    """A pair proves nothing where most clusters say one thing, and most votes the other."""
    if not len(trials.first):
        return trials
    pairs, shape = (belief.first, belief.second), (len(belief.items),) * 2
    leads = csr_array((belief.pair_points - (belief.losses + 0.5 * belief.ties), pairs), shape)
    torn = leads[trials.first, trials.second] * (trials.wins - trials.losses) < 0
    wins = np.where(torn, (trials.wins + trials.losses) / 2, trials.wins)
    return replace(trials, wins=wins, losses=np.where(torn, wins, trials.losses))
