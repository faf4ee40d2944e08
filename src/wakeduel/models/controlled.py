"""Bradley-Terry vote by vote, with controls.

    logit P(left wins) = strength[left] − strength[right] + Σ effect[c] · advantage[c]

The terms are the strengths, then the effects. Each has the plain fit's prior. Votes on more than
two items follow Plackett-Luce, in which the same sum is an entrant's utility.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array, diags_array, hstack
from scipy.special import expit

from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.rankings import Rankings
from wakeduel.core.votes import VoteLog
from wakeduel.models.bradley_terry import (
    PRIOR_VARIANCE,
    fit_strengths,
    strength_covariance,
    variance_left_by_ties,
)
from wakeduel.models.covariance import (
    Covariance,
    Matrix,
    fits_table,
    inverse,
    newton_step,
    threads_for,
    with_prior,
)
from wakeduel.models.plackett_luce import Likelihood

_MOST_STEPS = 100
# Newton's error is about the square of its last step.
_TOLERANCE = 2e-3


class Ranked(NamedTuple):
    """The rankings whose pieces are a design's rows from `first` on."""

    rankings: Rankings
    first: int
    #: How many votes each row of the rankings' log counts for.
    weights: Floats
    #: Each entrant's utility is this times the terms.
    terms: csr_array


@dataclass(frozen=True, eq=False)
class Design:
    log: VoteLog
    #: How many votes each row counts for.
    weights: Floats
    #: A row for each control: what it gives the left item in each vote.
    advantages: Floats
    ranked: Ranked | None = None
    prior_variance: float = PRIOR_VARIANCE

    @classmethod
    def of(
        cls, log: VoteLog, weights: Floats, advantages: Floats, of_entrants: Floats | None = None
    ) -> "Design":
        """From any votes. `of_entrants` is what each control gives each entrant of a ranking."""
        if (rankings := log.rankings) is None:
            return cls(log, weights, advantages)
        (pieces, rows, pairs), entrants = log.pieces, len(rankings.items)
        given = np.zeros((0, entrants)) if of_entrants is None else of_entrants
        left, right = np.sort(rankings.beaten, axis=0)
        advantages = np.hstack(
            [advantages[:, rankings.sizes == 0], given[:, left] - given[:, right]]
        )
        cells = np.ones(entrants), (np.arange(entrants), rankings.items)
        terms = hstack([csr_array(cells, (entrants, len(log.items))), csr_array(given.T)], "csr")
        return cls(pieces, weights[rows], advantages, Ranked(rankings, pairs, weights, terms))

    @property
    def pairs(self) -> slice:
        """The rows that are whole votes."""
        return slice(self.ranked.first if self.ranked else None)

    @property
    def size(self) -> int:
        return len(self.log.items)

    @cached_property
    def counts(self) -> Counts:
        return self.log.counts(self.weights)

    @cached_property
    def cells(self) -> Ints:
        """Each vote's place in a flat table of left item by right item."""
        return self.log.left.astype(np.int64) * self.size + self.log.right

    def logits(self, terms: Floats) -> Floats:
        strengths, effects = terms[: self.size], terms[self.size :]
        if fits_table(self.size):
            logits = (strengths[:, None] - strengths).take(self.cells)
        else:
            logits = strengths.take(self.log.left) - strengths.take(self.log.right)
        return np.asarray(logits + effects @ self.advantages if len(effects) else logits)

    def table(self, values: Floats) -> Matrix:
        """The sums of the votes' values, for each left item by each right item."""
        if not fits_table(self.size):
            return csr_array((values, (self.log.left, self.log.right)), (self.size, self.size))
        sums = np.asarray(np.bincount(self.cells, values, self.size**2), np.float64)
        return sums.reshape(self.size, self.size)

    def by_side(self, values: Floats) -> tuple[Floats, Floats]:
        """The sums of the votes' values for each item, on the left and on the right."""
        if fits_table(self.size):
            table = self.table(values)
            return table.sum(axis=1), table.sum(axis=0)
        left, right = (np.bincount(x, values, self.size) for x in (self.log.left, self.log.right))
        return np.asarray(left, np.float64), np.asarray(right, np.float64)

    def pulls(self, values: Floats) -> Floats:
        """The votes' values, summed for each term with the sign and size that it has there."""
        return np.concatenate([np.subtract(*self.by_side(values)), self.advantages @ values])

    def products(self, values: Floats) -> Matrix:
        """The same for each two terms."""
        size, met = self.size, self.table(values)
        met = met + met.T
        border = np.zeros((len(self.advantages), size + len(self.advantages)))
        for row, advantage in zip(border, self.advantages, strict=True):
            row[:] = self.pulls(values * advantage)
        if not fits_table(size):
            side, corner = csr_array(border[:, :size]), csr_array(border[:, size:])
            items = diags_array(met.sum(axis=1)) - met
            return block_array([[items, side.T], [side, corner]], format="csr")
        matrix = np.zeros((border.shape[1],) * 2)
        matrix[:size, :size] = np.diag(met.sum(axis=1)) - met
        for term, row in enumerate(border, size):
            matrix[term] = matrix[:, term] = row
        return matrix

    def precision(self, information: Floats) -> Matrix:
        return with_prior(self.products(information), self.prior_variance)


@dataclass(frozen=True, eq=False)
class Fit:
    design: Design
    terms: Floats

    @cached_property
    def chances(self) -> Floats:
        return np.asarray(expit(self.design.logits(self.terms)))

    @cached_property
    def likelihood(self) -> Likelihood:
        ranked = self.design.ranked
        assert ranked is not None
        return Likelihood(ranked.rankings, ranked.terms @ self.terms)

    @cached_property
    def weights(self) -> Floats:
        """How many pair votes each row counts for, at these terms."""
        if (ranked := self.design.ranked) is None:
            return self.design.weights
        return self.design.weights * np.append(np.ones(ranked.first), self.likelihood.weights)

    @cached_property
    def counts(self) -> Counts:
        return self.design.log.counts(self.weights) if self.design.ranked else self.design.counts

    @cached_property
    def surprises(self) -> Floats:
        """The left item's points beyond those expected, for all that a row counts for."""
        return (self.design.log.scores - self.chances) * self.weights

    @cached_property
    def gradient(self) -> Floats:
        return self.design.pulls(self.surprises) - self.terms / self.design.prior_variance

    @cached_property
    def information(self) -> Floats:
        return self.chances * (1 - self.chances) * self.weights

    @cached_property
    def precision(self) -> Matrix:
        return self._precision(self.information)

    def _precision(self, information: Floats) -> Matrix:
        if (ranked := self.design.ranked) is None:
            return self.design.precision(information)
        of_pairs = self.design.precision(information * (np.arange(len(information)) < ranked.first))
        return of_pairs + self.likelihood.information(ranked.terms, ranked.weights)

    @cached_property
    def bread(self) -> Covariance:
        return inverse(self.precision, self.design.size, self.design.prior_variance)

    @cached_property
    def covariance(self) -> Covariance:
        """Of the terms, if votes are independent. Ties narrow it, as in the plain fit."""
        design, counts = self.design, self.design.counts
        if fits_table(design.size) and not (len(design.advantages) or design.ranked):
            return strength_covariance(counts, self.terms)
        if not counts.ties.any():
            return self.bread
        pairs, shape = (counts.first, counts.second), (design.size, design.size)
        saved = 1 - variance_left_by_ties(counts, -self.precision[pairs])
        table: Matrix = csr_array((saved, pairs), shape)
        table = (table + table.T).toarray() if fits_table(design.size) else table + table.T
        left = 1 - table[design.log.left, design.log.right]
        return self.bread.around(self._precision(self.information * left))

    def loss(self) -> float:
        logits, design = self.design.logits(self.terms), self.design
        misfit = (np.logaddexp(0, logits) - design.log.scores * logits)[design.pairs]
        loss = misfit @ design.weights[design.pairs]
        if design.ranked:
            loss -= self.likelihood.log_chance(design.ranked.weights)
        return float(loss + self.terms @ self.terms / (2 * design.prior_variance))


def fit_terms(design: Design) -> Fit:
    """Newton's method, from the plain fit."""
    fit = Fit(design, np.pad(fit_strengths(design.counts), (0, len(design.advantages))))
    largest = np.abs(design.advantages).max(axis=1, initial=0)
    for _ in range(_MOST_STEPS if len(design.advantages) or design.ranked else 0):
        step = newton_step(fit.precision, fit.gradient)
        reach = np.ptp(step[: design.size]) + np.abs(step[design.size :]) @ largest
        moved = Fit(design, fit.terms + step)
        # A step descends if it moves no logit by more than 1, or if it ends still going down.
        while reach > 1 and not (moved.gradient @ step >= 0 or moved.loss() < fit.loss()):
            step, reach = step / 2, reach / 2
            moved = Fit(design, fit.terms + step)
        fit = moved
        if reach < _TOLERANCE:
            break
    return fit


def as_pairs(
    log: VoteLog, weights: Floats | None = None, prior_variance: float = PRIOR_VARIANCE
) -> VoteLog:
    """The votes' pieces, with as `times` the fractions that give them the same fit as pairs."""
    if log.rankings is None:
        return log if weights is None else replace(log, times=weights)
    weights = log.weights if weights is None else weights
    design = Design.of(log, weights, np.zeros((0, len(weights))))
    return replace(design.log, times=pair_weights(design, prior_variance))


def pair_weights(design: Design, prior_variance: float) -> Floats:
    """They depend on the fit, and so on the prior of the model that will take them."""
    if design.ranked is None:
        return design.weights
    with threads_for(design.size):
        return fit_terms(replace(design, prior_variance=prior_variance)).weights
