"""A policy's state from the votes themselves, where counts do not say enough."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.context import Label
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.selection import fading, in_time_order, segment_label
from wakeduel.core.streams import Stream
from wakeduel.core.views import HalfLife
from wakeduel.core.votes import VoteLog
from wakeduel.models.borrowing import Borrowing
from wakeduel.models.fit import as_pairs
from wakeduel.models.pooled.sparse import POOLED_PRIOR_VARIANCE
from wakeduel.models.terms import Prior
from wakeduel.policies import own
from wakeduel.policies.contract import feeder
from wakeduel.policies.registry import AnySpec, PolicySpec

# A state fades in steps, so many to a half-life.
_STEPS = 16
_FORGOTTEN = 1e-6


class Memory(NamedTuple):
    #: Gives the very votes that the chooser has counted.
    recall: Callable[[], VoteLog]
    half_life: HalfLife | None = None

    def clock(self, votes: int) -> float:
        """Now, in the half-life's unit."""
        return time.time() * 1e6 if self.half_life and self.half_life.timed else votes

    def weighed(self, index: Mapping[str, int]) -> tuple["Recalled", float]:
        """The votes on these items, and the time on the `clock` until which their weights hold."""
        log = self.recall()
        weights = log.weights
        now, expiry = self.clock(log.count()), math.inf
        if self.half_life is not None:
            weights *= fading(log, self.half_life)
            if self.half_life.timed and log.context.time is not None:
                now = min(now, log.context.time.max())
            expiry = now + self.half_life.span / _STEPS
        log = as_pairs(log, weights, Prior(POOLED_PRIOR_VARIANCE**0.5, fixed=True))
        order, weights = in_time_order(log), log.weights
        rows = order[weights[order] > _FORGOTTEN]
        places = np.array([index.get(name, -1) for name in log.items], np.int32)
        sides = places[log.left[rows]], places[log.right[rows]]
        names, codes = segment_label(log)
        pairs = VoteLog(tuple(index), *sides, log.outcome[rows])
        return Recalled(pairs, weights[rows], Label(names, codes[rows])), expiry


@dataclass(frozen=True, eq=False)
class Recalled:
    """Votes as pairs, oldest first, and what each counts for."""

    log: VoteLog
    weights: Floats
    segments: Label

    def state(
        self, policy: AnySpec, segment: str | None, items: tuple[str, ...], stream: Stream
    ) -> Any:
        """On `items`, of which some may have joined since."""
        log, weights = replace(self.log, items=items), self.weights
        if segment is not None and len(weights):
            number = self.segments.code(segment)
            if isinstance(policy, PolicySpec) and policy.policy.borrows:
                return policy.init(replace(self._borrowing.counts(number), items=items))
            weights = weights * (self.segments.codes == number)
        if isinstance(policy, PolicySpec) and policy.policy.ordered:
            return _replayed(policy, log, weights)
        return counted_state(policy, log.counts(weights), stream)

    @cached_property
    def _borrowing(self) -> Borrowing:
        return Borrowing(self.log, self.weights, self.segments.codes)


def counted_state(policy: AnySpec, counts: Counts, stream: Stream) -> Any:
    if isinstance(policy, PolicySpec):
        return policy.init(counts)
    return own.taught(policy.factory, counts, stream)


def _replayed(policy: PolicySpec, log: VoteLog, weights: Floats) -> Any:
    """A row that stands for many votes has no order, and comes before the rest."""
    single = weights <= 1
    state = policy.init(log.counts(weights * ~single))
    left, right = log.left[single].astype(np.int64), log.right[single].astype(np.int64)
    won = (log.scores * weights)[single]
    with blas_threads_for(len(log.items)):
        feeder(policy.policy.update)(state, left, right, won, weights[single] - won)
    return state
