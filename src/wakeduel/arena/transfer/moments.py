"""Matching votes by their content: who won, and the *moment*, which is time, voter and prompt.

Where times are only dates, different votes can have the same content. So a match also carries the
evidence that it is no coincidence.
"""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from wakeduel.arena.transfer.likeness import Run, Votes, tallies
from wakeduel.core.context import NO_TIME, PROMPT, VOTER
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.votes import VoteLog

_ENOUGH_EVIDENCE = math.log(10**4)
_DAY = 86_400 * 10**6


class Match(NamedTuple):
    #: For each new row, the number of its content; and for each content, the old votes with it.
    contents: Ints
    stored: Ints
    #: The old rows whose content no new row has.
    unmatched: Ints
    #: Votes that the side with fewer at a moment has, and the other lacks.
    missing: int
    #: Whether either side has several votes at a moment that both have.
    crowded: bool
    evidence: float

    def lower(self, fresh: Ints) -> Ints:
        """Take each old vote off the first new row that has its content, and a vote left."""
        order = np.argsort(self.contents, kind="stable")
        contents, votes = self.contents[order], fresh[order]
        before = np.cumsum(votes) - votes
        before -= before[np.searchsorted(contents, contents)]
        lowered = np.empty_like(fresh)
        lowered[order] = votes - np.clip(self.stored[contents] - before, 0, votes)
        return lowered


def marks_of(log: VoteLog) -> Ints:
    """As `Votes` holds them."""
    marks = np.zeros((3, len(log.left)), np.int64)
    marks[0] = NO_TIME if log.context.time is None else log.context.time
    for row, name in enumerate((VOTER, PROMPT), 1):
        if label := log.context.labels.get(name):
            marks[row] = np.array([*map(hash, label.values), 0])[label.codes]
    return marks


def _of_both(old: Votes, new: Votes) -> tuple[Ints, Ints]:
    """Each row's moment, as a number. Voters and prompts count only if both sides name some."""
    moments = np.zeros(old.marks.shape[1] + new.marks.shape[1], np.int64)
    for before, now in zip(old.marks, new.marks, strict=True):
        if before.any() and now.any():
            moments = _numbered(moments, np.append(before, now))
    return moments[: old.marks.shape[1]], moments[old.marks.shape[1] :]


def lie_apart(old: Votes, new: Votes) -> bool:
    """Whether their periods are further apart than another time zone or rounding could explain."""
    if not _have_times(old, new):
        return False
    before, now = old.marks[0], new.marks[0]
    return bool(max(now.min() - before.max(), before.min() - now.max()) >= _DAY)


def all_differ(old: Votes, new: Votes) -> bool:
    return _have_times(old, new) and not np.isin(*_of_both(old, new)).any()


def _have_times(*sides: Votes) -> bool:
    return all(side.timed.size and side.timed.all() for side in sides)


def match(old: Votes, new: Votes, runs: Callable[[], tuple[Run, Run]]) -> Match | None:
    """None if no vote with a time is in both. `runs` is slow, so it waits for a shared time."""
    if not np.isin(old.marks[0, old.timed], new.marks[0], kind="sort").any():
        return None
    (was, now), size = runs(), old.marks.shape[1]
    was, now = was.part(old.timed), now.part(new.timed)
    moments, kinds = np.append(*_of_both(old, new)), _numbered(np.append(was.kinds, now.kinds))
    contents = _numbered(moments, kinds)
    stored, offered, _ = tallies(Run(contents[:size], was.times), Run(contents[size:], now.times))
    if not (common := np.minimum(stored, offered)).any():
        return None
    crowds = tallies(Run(moments[:size], was.times), Run(moments[size:], now.times))[:2]
    fewer, more = np.minimum(*crowds), np.maximum(*crowds)
    shares = np.bincount(kinds, np.append(was.times, now.times)) / (stored.sum() + offered.sum())
    expected = np.zeros(len(common))
    expected[contents] = more[moments] * shares[kinds]
    return Match(
        contents[size:],
        stored,
        np.flatnonzero(offered[contents[:size]] == 0),
        int(fewer.sum() - common.sum()),
        bool((more[fewer > 0] > 1).any()),
        _evidence(common, expected),
    )


def are_certain(matches: Collection[Match]) -> bool:
    """At each moment one side must hold all the other's votes, and chance must not explain that."""
    if any(match.missing for match in matches):
        return False
    evidence = sum(match.evidence for match in matches)
    return evidence >= _ENOUGH_EVIDENCE or not any(match.crowded for match in matches)


def _evidence(found: Ints, expected: Floats) -> float:
    """Minus the log of the chance that Poisson counts with these means are all at least `found`."""
    from scipy.special import gammainc

    chances = gammainc(found[found > 0], expected[found > 0])
    return -float(np.log(np.maximum(chances, 1e-300)).sum())


def _numbered(*columns: Ints) -> Ints:
    """From 0 and without gaps, with one number for the rows that agree in every column."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        own = np.unique(column, return_inverse=True)[1]
        numbers = np.unique(numbers * len(column) + own, return_inverse=True)[1]
    return numbers
