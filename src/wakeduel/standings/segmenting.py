"""Standings for one segment, and where segments differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from wakeduel.core import selection
from wakeduel.core.context import CATEGORY, Chosen
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.errors import counted, quoted, suggestion
from wakeduel.core.names import listed, named
from wakeduel.core.notes import Note
from wakeduel.core.segments import SEGMENT
from wakeduel.core.views import View
from wakeduel.core.votes import VoteLog
from wakeduel.models.fit import as_pairs, fit_strengths
from wakeduel.models.ratings import REACH, SCALE
from wakeduel.standings.leaderboard import Difference, Leaderboard

_FALSE_ALARMS = 0.05
# Enough votes would make any difference significant.
_LEAST_POINTS = 25
# Each segment that is looked at closely takes two fits.
_MOST_EXAMINED, _NEAR_MISS = 20, 0.8
_MOST_NAMED = 3


def own_votes(log: VoteLog, segment: str) -> NDArray[np.bool_]:
    label = selection.segment_label(log)
    return np.asarray(label.codes == label.code(segment))


def with_segments(log: VoteLog, segment: str | None) -> VoteLog:
    """With the label that gives the model its term for segments, only if the answer needs one."""
    label, labels = selection.segment_label(log), dict(log.context.labels)
    used = np.flatnonzero(np.bincount(label.codes + 1)[1:])
    if len(used) < 2 if segment is None else not len(used) or own_votes(log, segment).all():
        labels.pop(SEGMENT, None)
    return replace(log, context=replace(log.context, labels=labels))


def in_words(log: VoteLog, segment: str) -> str:
    if (own := own_votes(log, segment)).all():
        return f"All the votes are from the segment {named(segment)}."
    if own.any():
        return (
            f"For the segment {named(segment)}, from its {counted(log.count(own), 'vote')}. "
            f"The {log.count(~own):,} from elsewhere count as far as the segments agree."
        )
    others = [x for x in selection.segment_label(log).values if x != segment]
    unheard = f"No vote is from the segment {quoted(segment)}: this is what others suggest."
    return unheard + suggestion(segment, others)


def own_counts(log: VoteLog, own: NDArray[np.bool_]) -> Counts:
    """Of some votes, on all the items."""
    counts = log.counts(log.weights.astype(np.int64) * own)
    return replace(counts, surplus=counts.votes - log.count(own))


def compared_label(log: VoteLog, view: View) -> str | None:
    """Categories that differ matter where they might have passed for a change over time."""
    kinds = [SEGMENT, *[CATEGORY] * log.context.timed]
    return view.by or next((name for name in kinds if name in log.context.labels), None)


def find_differences(
    log: VoteLog, view: View, worth: Floats | None, rank: Callable[[Chosen], Leaderboard]
) -> tuple[Difference, ...]:
    """Between each segment, or each value of the label `by`, and the rest. The largest first."""
    if (name := compared_label(log, view)) is None:
        return ()
    names, codes = selection.label(log.context, name)
    if codes.min() == codes.max() or not len(log.pieces.log.left):
        return ()
    pairs = as_pairs(log, None if worth is None else worth * log.weights)
    straying = _straying(pairs, codes[log.pieces.rows].astype(np.int64), len(names))
    tests = np.count_nonzero(np.bincount(codes + 1)[1:]) * len(log.items)
    bar = -float(ndtri(_FALSE_ALARMS / 2 / tests))
    if view.segment is not None and not view.by:
        straying = straying * [name == view.segment for name in names]
    found = [
        difference
        for code in np.argsort(-straying, kind="stable")[:_MOST_EXAMINED]
        if straying[code] > _NEAR_MISS * bar
        for difference in _between(names[code], rank(codes == code), rank(codes != code), bar)
    ]
    return tuple(sorted(found, key=lambda x: (-round(abs(x.points), 6), x.segment, x.item)))


def _straying(pairs: VoteLog, codes: Ints, count: int) -> Floats:
    """For each segment, its largest surprise on an item, in standard deviations."""
    strengths, size = fit_strengths(pairs.counts()), len(pairs.items)
    chances = expit(strengths[pairs.left] - strengths[pairs.right])
    of_left = (pairs.scores - chances) * pairs.weights
    information = chances * (1 - chances) * pairs.weights
    cells, cell = np.unique((codes + 1) * size + [pairs.left, pairs.right], return_inverse=True)
    surprises = np.bincount(cell.ravel(), np.append(of_left, -of_left))
    held = np.bincount(cell.ravel(), np.tile(information, 2))
    segments, items = np.divmod(cells, size)
    # The fit has absorbed this segment's share.
    left = 1 - held / np.maximum(np.bincount(items, held)[items], 1e-12)
    straying = np.zeros(count + 1)
    np.maximum.at(
        straying, segments, (left > 0.001) * np.abs(surprises) / np.sqrt(held * left + 1e-12)
    )
    return straying[1:]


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


def warning(differences: Sequence[Difference], view: View, label: str | None) -> list[str]:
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
    kind = "categories" if label == CATEGORY else "segments"
    remedy = (
        "{--by category} ranks each."
        if label == CATEGORY
        else "{--segment} answers for one, and {--by segment} shows all."
    )
    template = "Some {kind} differ from the rest: {differences:|; }." + f" {remedy}" * (
        not (view.by or view.segment)
    )
    return [Note("segments-differ", template, kind=kind, differences=told)]
