"""Which items are ranked, and what their ratings are measured against."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Floats, Ints

_ENOUGH_VOTES, _TELLING_LEAD = 10, 5


@dataclass(frozen=True, eq=False)
class Field:
    """An item's centre is the mean of the ranked ones in its group, which votes link to it."""

    provisional: NDArray[np.bool_]
    ranked: NDArray[np.bool_]
    groups: Ints

    @classmethod
    def of(cls, votes: Floats, leads: Floats, groups: Ints) -> Self:
        """From each item's votes, and its wins less its losses."""
        if votes.max() < _ENOUGH_VOTES:
            # All are provisional, and those with any votes stand in for the ranked ones.
            return cls(np.ones(len(votes), np.bool_), (votes > 0) | (not votes.any()), groups)
        enough = min(_ENOUGH_VOTES, votes[votes > 0].mean() / 2)
        # A policy that ranks spends few votes on an item that wins them all.
        ranked = (votes >= enough) | (leads >= _TELLING_LEAD)
        return cls(~ranked, ranked, groups)

    def means(self, strengths: Floats) -> Floats:
        """Each item's centre."""
        return self.totals(self._shares(1) * strengths)

    @cached_property
    def shares(self) -> Floats:
        """Each item's part in the centre from which intervals are measured.

        Measured against itself alone, an item would seem to be known exactly. One without any
        votes is measured against nothing.
        """
        return np.asarray(self._shares(2) * (self.sizes > 1))

    @cached_property
    def sizes(self) -> Floats:
        """Of each item's group."""
        return self.totals(np.ones(len(self.groups)))

    def totals(self, values: NDArray[Any]) -> Floats:
        """For each item, the sum over its group: of a vector, or of each column."""
        if values.ndim > 1:
            return np.reshape([self.totals(column) for column in values.T], values.T.shape).T
        return np.asarray(np.bincount(self.groups, values)[self.groups], np.float64)

    def less_centre(self, columns: Floats) -> Floats:
        return columns - self.totals(self.shares[:, None] * columns)

    def contrasts(self, items: Ints) -> Floats:
        """For each of these, the column that takes strengths to its distance from its centre."""
        own = np.arange(len(self.groups))[:, None] == items
        return np.asarray(own - self.shares[:, None] * (self.groups[:, None] == self.groups[items]))

    def centred_variances(self, variances: Floats, with_centre: Floats) -> Floats:
        """From each item's variance, and its covariance with its centre."""
        return np.maximum(variances - 2 * with_centre + self.totals(self.shares * with_centre), 0)

    def centred_apart(self, variances: Floats) -> Floats:
        """The same for variances that are independent."""
        return self.centred_variances(variances, self.shares * variances)

    def _shares(self, least: int) -> Floats:
        core = self.ranked | (self.totals(self.ranked) < least)
        return np.asarray(core / self.totals(core))
