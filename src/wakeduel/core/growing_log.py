"""Votes as they arrive, held compactly in memory."""

import time
from array import array
from collections.abc import Sequence

import numpy as np

from wakeduel.core.context import Context, Label
from wakeduel.core.rankings import Rankings
from wakeduel.core.segments import SEGMENT
from wakeduel.core.votes import OUTCOMES, Outcome, VoteLog


class GrowingLog:
    def __init__(self) -> None:
        self.segments: dict[str, int] = {}
        # For each vote: its first two items, their outcome, its segment and its entrants.
        self._rows, self._times, self._latest = array("i"), array("q"), 0
        self._entrants, self._places = array("i"), array("i")

    @property
    def ranked(self) -> bool:
        return bool(self._entrants)

    def add_segment(self, segment: str) -> int:
        return self.segments.setdefault(segment, len(self.segments))

    def append(
        self,
        items: Sequence[int],
        outcome: Outcome,
        segment: str | None,
        places: Sequence[int] = (),
    ) -> None:
        """`places` are for more than two items."""
        code = -1 if segment is None else self.add_segment(segment)
        self._rows.extend((items[0], items[1], OUTCOMES.index(outcome), code, len(places)))
        self._latest = max(time.time_ns() // 1000, self._latest + 1)
        self._times.append(self._latest)
        if places:
            self._entrants.extend(items)
            self._places.extend(places)

    def log(self, items: tuple[str, ...]) -> VoteLog:
        left, right, outcome, codes, sizes = np.array(self._rows, np.int32).reshape(-1, 5).T.copy()
        labels = {SEGMENT: Label(tuple(self.segments), codes)} if (codes >= 0).any() else {}
        context = Context(np.array(self._times, np.int64) if self._times else None, labels)
        entrants, places = np.array([self._entrants, self._places], np.int32)
        rankings = Rankings(sizes.astype(np.int64), entrants, places) if self.ranked else None
        return VoteLog(
            items, left, right, outcome.astype(np.int8), context=context, rankings=rankings
        )
