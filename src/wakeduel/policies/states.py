"""A policy's state, which is built from the table of votes and then fed vote by vote."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from wakeduel.core.counts import Counts
from wakeduel.core.selection import segment_label
from wakeduel.core.streams import Stream
from wakeduel.core.values import spelt
from wakeduel.core.views import HalfLife
from wakeduel.core.votes import VoteLog
from wakeduel.policies import own
from wakeduel.policies.contract import EVERYONE
from wakeduel.policies.entries import entries_of
from wakeduel.policies.registry import AnySpec, PolicySpec
from wakeduel.policies.replay import Turns, divided, replayer
from wakeduel.policies.shares import Shares

# Of the segments' tables of pairs together. Past this, the state that was built first goes.
_MOST_CELLS = 10_000_000
# A replay makes room for so many pairs at a time, since most of them will have met before.
_PAIRS_AT_ONCE = 4096
# Making room takes longer than a vote, so it is made for several.
_SPARE_PAIRS = 64


class States:
    """One state serves all segments, unless the policy cannot `enter` them: then each has one."""

    def __init__(self, spec: AnySpec, items: int, half_life: HalfLife | None) -> None:
        self.spec, self._items, self._half_life = spec, items, half_life
        self.entries = entries_of(spec)
        self._policy = policy = spec.policy if isinstance(spec, PolicySpec) else None
        self._grow = policy.grow if policy else None
        self._held: dict[int, Any] = {}
        self._segments: dict[str, int] = {}
        self._entered = EVERYONE
        # The items, segments and further pairs for which a state that grows is known to have room.
        self._room = 0, 0, 0
        self.shares = Shares(half_life, policy is not None, self.ordered)

    @property
    def ordered(self) -> bool:
        return bool(self._policy and self._policy.ordered)

    def is_built(self, segment: str | None) -> bool:
        return self._key(self._number(segment)) in self._held

    def entered(self, segment: str | None) -> Any:
        """The state that was built, ready to choose for this segment."""
        number = self._number(segment)
        if self.entries.enter and number != self._entered:
            self.entries.enter(self._with_room(EVERYONE, 0), number)
            self._entered = number
        return self._held[self._key(number)]

    def make_room(self, items: int) -> None:
        self._items = items
        if not self._grow:
            self._held.clear()
        for key in self._held:
            self._with_room(key, 0)

    def build(self, segment: str | None, counts: Counts, log: VoteLog, stream: Stream) -> None:
        """`log` has all the votes that count; or the latest, if they need no more than counts."""
        key, labels = self._key(self._number(segment)), segment_label(log)
        numbers = np.array([*map(self._number, labels.values), EVERYONE])
        shares = self.shares.of_log(log, counts.votes, afresh=not self._held)
        if key != EVERYONE:
            shares *= numbers[labels.codes] == key
        if self._policy:
            older, turns = divided(log, shares, self.ordered)
        else:
            older = log.counts(shares * log.weights)
        if key == EVERYONE and not self._half_life and log.count() < counts.votes:
            older = _replacing(counts, log.counts(), older)
        if len(self._held) * self._items**2 > _MOST_CELLS:
            del self._held[next(iter(self._held))]
        if not isinstance(self.spec, PolicySpec):
            self._held[key] = own.taught(self.spec.factory, older, stream)
            return
        try:
            self._held[key] = self.spec.init(older)
            self._replay(key, turns._replace(segments=numbers[turns.segments]))
        except BaseException:
            self._held.clear()  # or half a replay would pass for a state
            raise

    def feed(
        self,
        shown: Sequence[int],
        places: Sequence[int],
        segment: str | None,
        weight: float,
        time: int,
        votes: int,
    ) -> None:
        """`votes` have been counted, with this one."""
        share = self.shares.of_vote(weight, time)
        if self._held and self.shares.call_for_rebuild(votes):
            self._held.clear()
        number, size = self._number(segment), len(shown)
        if share > 0:
            for key in self._held.keys() & {EVERYONE, self._key(number)}:
                turn = Turns.one(shown, places, share, number)
                self._hear(key, turn, math.comb(size, 2), size > 2)

    def _replay(self, key: int, turns: Turns) -> None:
        sizes = np.diff(turns.bounds)
        pairs = np.append(0, np.cumsum(sizes * (sizes - 1) // 2))
        cuts = np.unique(pairs[:-1] // _PAIRS_AT_ONCE, return_index=True)[1].tolist()
        ranked = bool((sizes > 2).any())
        self._entered, self._room = EVERYONE, (0, 0, 0)
        for start, end in pairwise([*cuts, len(sizes)]):
            self._hear(key, turns.part(start, end), int(pairs[end] - pairs[start]), ranked)

    def _hear(self, key: int, turns: Turns, pairs: int, ranked: bool) -> None:
        """Unless some vote is `ranked`, the code for rankings is not compiled."""
        if policy := self._policy:
            groups = policy.groups if ranked else None
            replay = replayer(policy.update, policy.enter, groups, policy.interpreted)
        else:
            replay = replayer(_update_own, None, None, True)
        replay(self._with_room(key, pairs), *turns)
        self._entered = int(turns.segments[-1])

    def _with_room(self, key: int, pairs: int) -> Any:
        if self._grow:
            wanted, (*had, spare) = (self._items, len(self._segments)), self._room
            if tuple(had) != wanted or spare < pairs:
                spare = max(pairs, _SPARE_PAIRS)
                self._held[key] = self._grow(self._held[key], *wanted, spare)
            self._room = *wanted, spare - pairs
        return self._held[key]

    def _number(self, segment: str | None) -> int:
        if segment is None:
            return EVERYONE
        return self._segments.setdefault(spelt(segment), len(self._segments))

    def _key(self, segment: int) -> int:
        return EVERYONE if self.entries.enter else segment


def _update_own(policy: own.OwnPolicy, left: int, right: int, won: float, lost: float) -> None:
    own.update(policy, int(left), int(right), won, lost)


def _replacing(counts: Counts, gone: Counts, new: Counts) -> Counts:
    if not len(gone.first):
        return counts
    columns = [
        (x.first, x.second, sign * x.wins, sign * x.losses, sign * x.ties)
        for sign, x in ((1, counts), (-1, gone), (1, new))
    ]
    return Counts.from_pairs(counts.items, *map(np.concatenate, zip(*columns, strict=True)))
