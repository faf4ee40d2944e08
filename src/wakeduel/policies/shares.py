"""What each vote counts for in a policy's state, by its weight and age, and how long that holds."""

import math

import numpy as np

from wakeduel.core.context import NO_TIME
from wakeduel.core.counts import Floats
from wakeduel.core.selection import fading
from wakeduel.core.views import HalfLife
from wakeduel.core.votes import VoteLog

# A state is rebuilt so many times while its votes lose half their worth.
_STEPS = 16
_FORGOTTEN = 1e-6
# The weight at this quantile counts as a whole vote, as do heavier ones. If it took the heaviest,
# a single vote could shrink all others to nothing.
_WHOLE = 0.95
# That weight may move by this factor before states are rebuilt.
_TOLERANCE = 2 ** (1 / _STEPS)
# In microseconds: a vote that is further behind the newest is late, and then old.
_LATE, _OLD = 60 * 10**6, 24 * 3600 * 10**6
# Late votes and drifting weights may cause so many rebuilds in a row. After that, each new vote
# pays for reading so many again.
_REBUILDS = 16


class Shares:
    """Its clock is the votes' own, so that a backtest goes as it would have gone live."""

    def __init__(self, half_life: HalfLife | None, weighs: bool, ordered: bool) -> None:
        """Unless it `weighs`, as for a user's class, weights are ignored."""
        self._half_life, self._weighs = half_life, weighs
        self._minds_time = ordered or half_life is not None
        self._step = half_life.span / _STEPS if half_life else math.inf
        self._is_timed = bool(half_life and half_life.timed)
        self._old = max(_LATE, min(_OLD, self._step)) if self._is_timed else _OLD
        #: So many of the table's first rows have faded for good.
        self.forgotten = 0
        self._newest, self._expiry, self._has_late = int(NO_TIME), math.inf, False
        # The weight of a whole vote; and the rows in all, and those clearly lighter and heavier.
        self._whole, self._rows, self._lighter, self._heavier = 1.0, 0, 0, 0
        # What a rebuild reads, and the count of votes from which another can be afforded.
        self._work, self._affordable = 0, -math.inf

    def of_log(self, log: VoteLog, votes: int, afresh: bool) -> Floats:
        """At most 1 each. `log` lacks the `forgotten`. Unless `afresh`, earlier states live on."""
        shares = np.ones(len(log.left))
        if self._half_life and len(shares):
            shares = fading(log, self._half_life)
            self.forgotten += int((shares > _FORGOTTEN).argmax())
        if log.context.time is not None:
            self._newest = int(log.context.time.max(initial=self._newest))
        weights = log.weight if self._weighs and log.weight is not None else np.ones(len(shares))
        if afresh:
            self._expiry, self._has_late, self._work = self._clock(votes) + self._step, False, 0
            self._settle_whole(weights[(shares > _FORGOTTEN) & (weights > 0)])
        self._work += len(shares) + len(log.items)
        shares = shares * (np.minimum(weights, self._whole) / self._whole)
        return shares * (shares > _FORGOTTEN)

    def of_vote(self, weight: float, time: int) -> float:
        """0 for an old vote, which must wait for a rebuild: heard last, it would pass for news."""
        weight = weight if self._weighs else 1.0
        self._rows += 1
        self._lighter += weight < self._whole / _TOLERANCE
        self._heavier += weight > self._whole * _TOLERANCE
        self._newest = max(self._newest, time)
        behind = self._newest - time if self._minds_time else 0
        self._has_late |= behind > _LATE
        return 0.0 if behind > self._old else min(weight, self._whole) / self._whole

    def call_for_rebuild(self, votes: int) -> bool:
        """Whether states must go now. If so, their rebuilding is taken as paid for."""
        if self._clock(votes) > self._expiry:
            return True
        whole_holds = self._lighter <= _rank_of_whole(self._rows) < self._rows - self._heavier
        if (whole_holds and not self._has_late) or votes < self._affordable:
            return False
        self._affordable = max(self._affordable, votes - self._work) + self._work / _REBUILDS
        return True

    def _clock(self, votes: int) -> int:
        """Now, in the half-life's unit."""
        return self._newest if self._is_timed else votes

    def _settle_whole(self, weights: Floats) -> None:
        rank = _rank_of_whole(len(weights))
        self._whole = float(np.partition(weights, rank)[rank]) if len(weights) else 1.0
        self._rows = len(weights)
        self._lighter = int((weights < self._whole / _TOLERANCE).sum())
        self._heavier = int((weights > self._whole * _TOLERANCE).sum())


def _rank_of_whole(rows: int) -> int:
    """From the lightest. Rounded down, so that it is never the heaviest of two or more."""
    return int(_WHOLE * (rows - 1))
