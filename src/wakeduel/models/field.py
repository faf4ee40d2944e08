"""Which items are ranked, and what their ratings are measured against."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Counts, Ints
from wakeduel.models.graph import group_labels, item_totals, item_votes

_ENOUGH_VOTES, _TELLING_LEAD = 10, 5


class Field(NamedTuple):
    """What the items' ratings are measured against: the mean of the ranked ones in their group."""

    provisional: NDArray[np.bool_]
    ranked: NDArray[np.bool_]
    groups: Ints

    @classmethod
    def of(cls, counts: Counts) -> Self:
        votes, lead = item_votes(counts), counts.wins - counts.losses
        if votes.max() < _ENOUGH_VOTES:
            # All are provisional, and those with any votes stand in for the ranked ones.
            ranked = (votes > 0) | (not votes.any())
            return cls(np.ones(len(votes), np.bool_), ranked, group_labels(counts))
        enough = min(_ENOUGH_VOTES, votes[votes > 0].mean() / 2)
        # A policy that ranks spends few votes on an item that wins them all.
        ranked = (votes >= enough) | (item_totals(counts, lead, -lead) >= _TELLING_LEAD)
        return cls(~ranked, ranked, group_labels(counts))

    def members(self) -> Iterator[tuple[Ints, Ints]]:
        """Each group of several items, and its ranked ones."""
        order, sizes = np.argsort(self.groups, kind="stable"), np.bincount(self.groups)
        for end, size in zip(sizes.cumsum()[sizes > 1], sizes[sizes > 1], strict=True):
            members = order[end - size : end]
            yield members, members[self.ranked[members]]

    def cores(self) -> Iterator[tuple[Ints, Ints]]:
        """The same, with those from whose mean the intervals are measured."""
        for members, ranked in self.members():
            # Measured against itself alone, an item would seem to be known exactly.
            yield members, ranked if len(ranked) > 1 else members
