"""A chooser's states: one of all the votes, and one for each segment that is asked for."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from wakeduel.core.blas_threads import blas_threads_for
from wakeduel.core.counts import Counts
from wakeduel.core.streams import Stream
from wakeduel.models.borrowing import next_review
from wakeduel.policies.entries import entries_of
from wakeduel.policies.registry import AnySpec, PolicySpec
from wakeduel.policies.remembering import Memory, Recalled, counted_state

#: Feeds one vote to a state.
Lesson = Callable[[Any], None]

# Of the segments' tables of pairs together. Past this, the state that was built first goes.
_MOST_CELLS = 10_000_000
# What an item costs in a state without tables, as so many cells.
_CELLS_PER_ITEM = 5

# Such a state is refitted after one vote for so many of the votes and items that it was fitted to.
_REFIT_PARTS = 16


class States:
    """A segment's state is the votes up to the last review, and its own since."""

    def __init__(self, policy: AnySpec, memory: Memory | None, ranked: bool) -> None:
        self.policy, self._memory = policy, memory
        self.entries = entries_of(policy)
        #: Whether some votes are rankings.
        self.ranked = ranked
        self.held: dict[str | None, Any] = {}
        self._reviewed: Recalled | None = None
        self._since: defaultdict[str, list[Lesson]] = defaultdict(list)
        self._review = self._expiry = self._refit = math.inf

    def drop(self) -> None:
        self.held.clear()
        self._drop_segments()
        self._expiry = self._refit = math.inf

    def make_room(self, items: int) -> None:
        """For so many items in all. Where that raises an error, nothing has changed."""
        policy = self.policy.for_items(items)
        room = policy.policy.room if isinstance(policy, PolicySpec) else None
        if policy != self.policy or not room or any(room(x) < items for x in self.held.values()):
            self.policy, self.entries = policy, entries_of(policy)
            self.drop()

    def build(
        self,
        segment: str | None,
        index: Mapping[str, int],
        counts: Callable[[], Counts],
        votes: int,
        stream: Stream,
    ) -> None:
        policy, memory = self.policy, self._memory
        ordered = isinstance(policy, PolicySpec) and policy.policy.ordered
        large = isinstance(policy, PolicySpec) and policy.policy.room
        if isinstance(policy, PolicySpec) and policy.large and segment is None:
            # Step by step, no vote moves σ², or a whole group of items.
            self._refit = votes + (votes + len(index)) // _REFIT_PARTS
        if not (memory and (segment or memory.half_life or ordered or self.ranked)):
            self.held[segment] = counted_state(policy, counts(), stream)
            return
        if segment is None or (recalled := self._reviewed) is None:
            recalled, expiry = memory.weighed(index)
            self._expiry = min(self._expiry, expiry)
            if segment is not None:
                self._reviewed, self._review = recalled, next_review(votes)
        state = recalled.state(policy, segment, tuple(index), stream)
        if segment is not None:
            with blas_threads_for(len(index)):
                for lesson in self._since[segment]:
                    lesson(state)
            if (
                len(self.held) * len(index) * (_CELLS_PER_ITEM if large else len(index))
                > _MOST_CELLS
            ):
                del self.held[next(iter(self.held))]
        self.held[segment] = state

    def teach(self, lesson: Lesson, segment: str | None, votes: int, items: int) -> None:
        """`votes` have been counted, with this one."""
        if votes > self._refit or (self._memory and self._memory.clock(votes) > self._expiry):
            self.drop()
        elif votes >= self._review:
            self._drop_segments()
        if segment is not None and self._reviewed:
            self._since[segment].append(lesson)
        for name in {None, segment}:
            if name in self.held:
                with blas_threads_for(items):
                    lesson(self.held[name])

    def _drop_segments(self) -> None:
        self.held = {name: state for name, state in self.held.items() if name is None}
        self._reviewed, self._review = None, math.inf
        self._since.clear()
