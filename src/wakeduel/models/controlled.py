"""Bradley-Terry vote by vote, with controls.

    logit P(left wins) = strength[left] − strength[right] + Σ effect[c] · advantage[c]

The terms are the strengths, then the effects. Each has the plain fit's prior. Votes on more than
two items follow Plackett-Luce, in which the same sum is an entrant's utility.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.rankings import Rankings
from wakeduel.core.votes import VoteLog
from wakeduel.models.bradley_terry import (
    PRIOR_VARIANCE,
    fit_strengths,
    strength_covariance,
    variance_left_by_ties,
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
        logits = (strengths[:, None] - strengths).take(self.cells)
        return logits + effects @ self.advantages if len(effects) else logits

    def table(self, values: Floats) -> Floats:
        """The sums of the votes' values, for each left item by each right item."""
        sums = np.asarray(np.bincount(self.cells, values, self.size**2), np.float64)
        return sums.reshape(self.size, self.size)

    def pulls(self, values: Floats) -> Floats:
        """The votes' values, summed for each term with the sign and size that it has there."""
        table = self.table(values)
        return np.concatenate([table.sum(axis=1) - table.sum(axis=0), self.advantages @ values])

    def products(self, values: Floats) -> Floats:
        """The same for each two terms."""
        size, met = self.size, self.table(values)
        met += met.T
        matrix = np.zeros((size + len(self.advantages),) * 2)
        matrix[:size, :size] = np.diag(met.sum(axis=1)) - met
        for term, advantage in enumerate(self.advantages, size):
            matrix[term] = matrix[:, term] = self.pulls(values * advantage)
        return matrix

    def precision(self, information: Floats) -> Floats:
        matrix = self.products(information)
        # The factor keeps it positive definite where vast counts would round the prior away.
        np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-12) + 1 / self.prior_variance)
        return matrix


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
    def precision(self) -> Floats:
        return self._precision(self.information)

    def _precision(self, information: Floats) -> Floats:
        if (ranked := self.design.ranked) is None:
            return self.design.precision(information)
        of_pairs = self.design.precision(information * (np.arange(len(information)) < ranked.first))
        return of_pairs + self.likelihood.information(ranked.terms, ranked.weights)

    @cached_property
    def bread(self) -> Floats:
        return np.asarray(cho_solve(cho_factor(self.precision), np.eye(len(self.terms))))

    @cached_property
    def covariance(self) -> Floats:
        """Of the terms, if votes are independent. Ties narrow it, as in the plain fit."""
        design, counts = self.design, self.design.counts
        if not (len(design.advantages) or design.ranked):
            return strength_covariance(counts, self.terms)
        if not counts.ties.any():
            return self.bread
        pairs, left = (counts.first, counts.second), np.ones((design.size, design.size))
        left[pairs] = left.T[pairs] = variance_left_by_ties(counts, -self.precision[pairs])
        return self.bread @ self._precision(self.information * left.take(design.cells)) @ self.bread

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
        step = cho_solve(cho_factor(fit.precision), fit.gradient)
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
    with blas_threads_for(design.size):
        return fit_terms(replace(design, prior_variance=prior_variance)).weights
