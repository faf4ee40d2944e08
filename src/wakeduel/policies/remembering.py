"""A policy's state from the votes themselves, where they fade or their order matters."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.counts import Floats
from wakeduel.core.selection import fading, in_time_order
from wakeduel.core.views import HalfLife
from wakeduel.core.votes import VoteLog
from wakeduel.policies.contract import feeder
from wakeduel.policies.registry import PolicySpec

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

    def weighed(self, index: Mapping[str, int]) -> tuple[VoteLog, Floats, float]:
        """The votes on these items, oldest first; what is left of each; and until when."""
        log = self.recall()
        weights = np.ones(len(log.left)) if log.times is None else log.times.astype(np.float64)
        now, expiry = self.clock(log.count()), math.inf
        if self.half_life is not None:
            weights *= fading(log, self.half_life)
            if self.half_life.timed and log.context.time is not None:
                now = min(now, log.context.time.max())
            expiry = now + self.half_life.span / _STEPS
        order = in_time_order(log)
        rows = order[weights[order] > _FORGOTTEN]
        places = np.array([index.get(name, -1) for name in log.items], np.int32)
        sides = places[log.left[rows]], places[log.right[rows]]
        return VoteLog(tuple(index), *sides, log.outcome[rows]), weights[rows], expiry


def replayed(policy: PolicySpec, log: VoteLog, weights: Floats) -> Any:
    """A row that stands for many votes has no order, and comes before the rest."""
    single = weights <= 1
    state = policy.init(log.counts(weights * ~single))
    left, right = log.left[single].astype(np.int64), log.right[single].astype(np.int64)
    won = (log.scores * weights)[single]
    with blas_threads_for(len(log.items)):
        feeder(policy.policy.update)(state, left, right, won, weights[single] - won)
    return state
