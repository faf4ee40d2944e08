"""A run over segments, each with its own preferences and its own state of the policy.

Each round's segment is drawn evenly. Segments share nothing between two reviews of what they
borrow, as in a learner. So the rounds between reviews are played one segment after another, by
the ordinary loop.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from wakeduel.core.counts import Counts
from wakeduel.core.streams import Stream, new_stream
from wakeduel.core.votes import VoteLog
from wakeduel.lab.scenarios.scenario import Scenario
from wakeduel.lab.simulation.loop import Loop, Run
from wakeduel.models.borrowing import Borrowing, next_review

# Points are found by subtraction, which leaves this much where there are none.
_ROUNDING = 1e-6


#: Starts a policy that borrows, from counts.
Borrower = Callable[[Counts], Any]


def draw_segments(scenario: Scenario, seed: int, number: int) -> Iterator[Scenario]:
    random = np.random.default_rng(new_stream(seed, number, 6))
    logits = logit(scenario.preferences)
    for own in scenario.spread * random.standard_normal((scenario.segments, scenario.items)):
        moved = expit(logits + (own[:, None] - own)) if scenario.spread else scenario.preferences
        yield replace(scenario, preferences=moved, segments=1, spread=0.0)


class Segmented:
    """One run. It can stop after any round, and go on with the same result."""

    def __init__(
        self,
        worlds: list[Any],
        items: int,
        start: Callable[[], Any],
        borrower: Borrower | None,
        stream: Stream,
    ) -> None:
        self._random = np.random.default_rng(stream)
        self._worlds, self._borrower = worlds, borrower
        self._states = [start() for _ in worlds]
        self._names = tuple(map(str, range(items)))
        self._own = np.zeros((len(worlds) * bool(borrower), items, items))
        #: The blocks left before the next review, the next one last: a segment and a last round.
        self._blocks: list[tuple[int, int]] = []

    def play(self, loop: Loop, run: Run, until: int) -> None:
        if not until:
            loop(self._states[0], self._worlds[0], run, 0)
        while (played := int(run.now.round_number)) < until:
            if not self._blocks:
                self._review(played)
            segment, last = self._blocks[-1]
            run.now.tied = True  # so that the best item is found anew
            loop(self._states[segment], self._worlds[segment], run, min(last, until))
            run.duels["segment"][played : min(last, until)] = segment
            if last <= until:
                self._blocks.pop()
                if self._borrower:
                    self._own[segment] += self._states[segment].model.points

    def _review(self, played: int) -> None:
        count, random = len(self._worlds), self._random
        rounds = random.multinomial(next_review(played) - played, np.full(count, 1 / count))
        order = random.permutation(np.flatnonzero(rounds))
        lasts = played + rounds[order].cumsum()
        self._blocks = list(zip(order.tolist(), lasts.tolist(), strict=True))[::-1]
        if not self._borrower:
            return
        segments, winners, losers = found = np.nonzero(self._own > _ROUNDING)
        sides = winners.astype(np.int32), losers.astype(np.int32)
        log = VoteLog(self._names, *sides, np.zeros(len(segments), np.int8))
        borrowing = Borrowing(log, self._own[found], segments) if len(segments) else None
        for segment in order:
            if borrowing:
                self._states[segment] = self._borrower(borrowing.counts(segment))
            # Once its block is played, what the state has gained is the segment's own.
            self._own[segment] -= self._states[segment].model.points
