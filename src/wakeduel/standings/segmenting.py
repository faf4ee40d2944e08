"""Standings for one segment, and where segments differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from wakeduel.core import selection
from wakeduel.core.context import Chosen
from wakeduel.core.counts import Counts, Floats
from wakeduel.core.errors import counted, quoted, suggestion
from wakeduel.core.names import listed, named
from wakeduel.core.notes import Note
from wakeduel.core.segments import SEGMENT
from wakeduel.core.views import View
from wakeduel.core.votes import VoteLog
from wakeduel.models.borrowing import Borrowing
from wakeduel.models.controlled import as_pairs
from wakeduel.models.ratings import REACH, SCALE
from wakeduel.standings.leaderboard import Difference, Leaderboard

_FALSE_ALARMS = 0.05
# Enough votes would make any difference significant.
_LEAST_POINTS = 25
# Each segment that is looked at closely takes two fits.
_MOST_EXAMINED, _NEAR_MISS = 20, 0.8
_MOST_NAMED = 3
_NEARLY_ALL = 0.9


def _by_vote(
    log: VoteLog, weights: Floats, codes: NDArray[Any], shares: Callable[[Borrowing], Floats]
) -> Floats:
    """A ranking takes the mean share of its pieces."""
    pairs, rows = as_pairs(log, weights), np.arange(len(weights))[log.pieces.rows]
    if not len(rows):
        return np.ones(len(weights))
    of_pieces = shares(Borrowing(pairs, pairs.weights, codes[rows]))
    pieces = np.bincount(rows, minlength=len(weights))
    return np.asarray(np.bincount(rows, of_pieces, len(weights)) / np.maximum(pieces, 1))


def overall(log: VoteLog, weights: Floats) -> tuple[Floats, str] | None:
    """How much of each vote counts for everyone together, if that is much less than all."""
    label = log.context.labels.get(SEGMENT)
    if label is None or np.count_nonzero(np.bincount(label.codes + 1)[1:]) < 2:
        return None
    shares = _by_vote(log, weights, label.codes, Borrowing.overall)
    if shares @ weights > _NEARLY_ALL * weights.sum():
        return None
    return shares, (
        f"Segments met different pairs and may differ, so for all of them together the votes weigh "
        f"as much as {shares @ log.weights:,.0f}. Duels asked without a segment add more."
    )


def own_votes(log: VoteLog, segment: str) -> NDArray[np.bool_]:
    label = selection.segment_label(log)
    return np.asarray(label.codes == label.code(segment))


def borrow(log: VoteLog, weights: Floats, segment: str) -> tuple[Floats, NDArray[np.bool_], str]:
    """How much of each vote counts in this segment, which are its own, and a sentence on that."""
    label = selection.segment_label(log)
    if (own := own_votes(log, segment)).all():
        return np.ones(len(own)), own, f"All the votes are from the segment {named(segment)}."
    shares = _by_vote(log, weights, label.codes, lambda x: x.shares(label.code(segment)))
    if own.any():
        worth = round(float(shares[~own] @ log.weights[~own]))
        sentence = (
            f"For the segment {named(segment)}, from its {counted(log.count(own), 'vote')}. "
            f"The {log.count(~own):,} from elsewhere weigh as much as {worth:,} more, going by "
            "how far the segments agree."
        )
    else:
        sentence = f"No vote is from the segment {quoted(segment)}: this is what others suggest."
        sentence += suggestion(segment, [x for x in label.values if x != segment])
    return shares, own, sentence


def own_counts(log: VoteLog, own: NDArray[np.bool_]) -> Counts:
    """Of some votes, on all the items."""
    counts = log.counts(log.weights.astype(np.int64) * own)
    return replace(counts, surplus=counts.votes - log.count(own))


def find_differences(
    log: VoteLog, view: View, fading: Floats | None, rank: Callable[[Chosen], Leaderboard]
) -> tuple[Difference, ...]:
    """Between each segment, or each value of the label `by`, and the rest. The largest first."""
    if not (view.by or SEGMENT in log.context.labels):
        return ()
    names, codes = selection.label(log.context, view.by or SEGMENT)
    if codes.min() == codes.max() or not len(log.pieces.log.left):
        return ()
    pairs = as_pairs(log, None if fading is None else fading * log.weights)
    straying = Borrowing(pairs, pairs.weights, codes[log.pieces.rows]).straying[1:]
    tests = np.count_nonzero(np.bincount(codes + 1)[1:]) * len(log.items)
    bar = -float(ndtri(_FALSE_ALARMS / 2 / tests))
    if view.segment is not None and not view.by:
        straying = straying * [name == view.segment for name in names[: len(straying)]]
    found = [
        difference
        for code in np.argsort(-straying, kind="stable")[:_MOST_EXAMINED]
        if straying[code] > _NEAR_MISS * bar
        for difference in _between(names[code], rank(codes == code), rank(codes != code), bar)
    ]
    return tuple(sorted(found, key=lambda x: (-round(abs(x.points), 6), x.segment, x.item)))


def _between(segment: str, own: Leaderboard, rest: Leaderboard, bar: float) -> Iterator[Difference]:
    """Each rating is measured from the mean of the items that are ranked on both boards."""
    elsewhere = {row.item: row for row in rest.rows if not row.provisional}
    rows = [(x, elsewhere[x.item]) for x in own.rows if not x.provisional and x.item in elsewhere]
    centre = sum(here.rating - there.rating for here, there in rows) / max(len(rows), 1)
    for here, there in rows:
        points = here.rating - there.rating - centre
        margin = float(np.hypot(here.high - here.rating, there.high - there.rating))
        if abs(points) >= max(_LEAST_POINTS, bar * margin * SCALE / REACH):
            yield Difference(segment, here.item, points, points - margin, points + margin)


def warning(differences: Sequence[Difference], view: View) -> list[str]:
    if not differences:
        return []
    largest = list({x.segment: x for x in reversed(differences)}.values())
    largest.sort(key=differences.index)
    if len(largest) == 2 and abs(largest[0].points + largest[1].points) < 1e-6:
        largest.pop()  # of two segments, each is the other's mirror
    told = [
        f"in {named(x.segment)}, {named(x.item)} rates {abs(x.points):,.0f} points "
        f"{'higher' if x.points > 0 else 'lower'}"
        for x in largest[:_MOST_NAMED]
    ]
    if rest := [x.segment for x in largest[_MOST_NAMED:]]:
        told.append(f"{listed(rest)} differ{'s' * (len(rest) == 1)} too")
    remedy = " {--segment} answers for one, and {--by segment} shows all."
    template = "Some segments differ from the rest: {differences:|; }."
    return [
        Note(
            "segments-differ", template + remedy * (not (view.by or view.segment)), differences=told
        )
    ]
