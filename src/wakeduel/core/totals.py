"""Votes added up by pair and segment: the table's summary, on which a fit is quickest."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from wakeduel.core.context import Context, Label
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.segments import SEGMENT
from wakeduel.core.votes import TIE, VoteLog


@dataclass(frozen=True, eq=False)
class Totals(VoteLog):
    """A row stands for `times` votes, and these shares take the place of its outcome."""

    scores: Floats = field(default_factory=lambda: np.zeros(0))
    tie_shares: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of_counts(cls, counts: Counts) -> Self:
        sides = counts.first.astype(np.int32), counts.second.astype(np.int32)
        some = np.maximum(votes := counts.pair_votes, 1e-300)
        outcome, scores = np.full(len(votes), TIE, np.int8), counts.pair_points / some
        return cls(
            counts.items, *sides, outcome, votes, scores=scores, tie_shares=counts.ties / some
        )

    @classmethod
    def of_pairs(cls, pairs: VoteLog, records: Floats, segments: Label | None) -> Self:
        """`records` has three rows: the wins, losses and ties of each pair's left item."""
        if segments is None:
            return cls.of_counts(Counts.from_pairs(pairs.items, pairs.left, pairs.right, *records))
        size, in_order = len(pairs.items), pairs.left < pairs.right
        keys = (segments.codes.astype(np.int64) + 1) * size + np.minimum(pairs.left, pairs.right)
        cells, cell = np.unique(
            keys * size + np.maximum(pairs.left, pairs.right), return_inverse=True
        )
        turned = np.where(in_order, records, records[[1, 0, 2]])
        wins, losses, ties = (np.bincount(cell, row) for row in turned)
        codes, first = np.divmod(cells // size, size)
        totals = cls.of_counts(Counts(pairs.items, first, cells % size, wins, losses, ties))
        label = Label(segments.values, (codes - 1).astype(np.int32))
        return replace(totals, context=Context(labels={SEGMENT: label}))
