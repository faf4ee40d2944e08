"""From votes to a leaderboard, under a view."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeduel.core import selection
from wakeduel.core.context import LENGTH, PROMPT, VOTER, Chosen
from wakeduel.core.counts import Floats
from wakeduel.core.errors import WakeduelError, counted, quoted
from wakeduel.core.names import check_name, listed, named, twins
from wakeduel.core.notes import Note
from wakeduel.core.segments import SEGMENT
from wakeduel.core.views import SIDE, View
from wakeduel.core.votes import VoteLog
from wakeduel.models.clusters import inflation
from wakeduel.models.controlled import Design, as_pairs, fit_terms
from wakeduel.models.covariance import threads_for
from wakeduel.models.field import Field
from wakeduel.models.ratings import REACH, SCALE, Estimate, inflated, pair_inflation
from wakeduel.models.shifts import find_shifts
from wakeduel.standings import changes, segmenting, sides, voters
from wakeduel.standings.leaderboard import Effect, Leaderboard, check_known, from_counts, tabulate
from wakeduel.standings.weighing import weigh

_FEW_CLUSTERS, _MOST_SPELLINGS = 10, 5_000
_SLIGHTLY_WIDER = 1.2


def from_votes(log: VoteLog, view: View, anchor: str | None = None) -> Leaderboard:
    notes = log.notes
    if not len(log.left):
        return replace(from_counts(log.counts(), anchor=anchor), notes=notes)
    log, sentences = selection.select(log, view)
    if anchor is not None:
        check_known("item to anchor on", [check_name(anchor)], log.items)
    controls = _controls(log, view, sentences)
    fading = selection.worth(log, view, sentences)

    def rank_some(rows: Chosen) -> Leaderboard:
        kept = None if fading is None else fading[rows]
        return _rank(log.take(rows), replace(view, segment=None), None, controls, kept)

    differences = segmenting.find_differences(log, view, fading, rank_some)
    board = _rank_over_time(log, view, anchor, controls, fading)
    warnings = [*board.warnings, *voters.dominance(log, board.rows[0].item)]
    warnings += segmenting.warning(differences, view)
    if SIDE not in view.control:
        warnings += sides.bias(log, _ways(log, view))
    segments = {
        name: _rank_over_time(
            log.take(rows), view, anchor, controls, None if fading is None else fading[rows]
        )
        for name, rows in (selection.segments(log, view.by) if view.by else ())
    }
    if anchor is not None and (apart := [x for x in segments if segments[x].anchor is None]):
        warnings.append(f"{named(anchor)} has no votes in {listed(apart)}: there the mean is 1000.")
    if anchor is None and any(len(x.rows) < len(board.rows) for x in segments.values()):
        warnings.append(
            Note(
                "segments-apart",
                "The segments hold different items, and each is centred on its own. "
                "To compare ratings across them, use {--anchor}.",
            )
        )
    warnings += _spelt_alike(log, view)
    described = (*sentences, *board.view)
    board = replace(board, warnings=tuple(warnings), notes=notes + described, view=described)
    return replace(board, segments=segments, differences=differences)


def _spelt_alike(log: VoteLog, view: View) -> Iterator[str]:
    by = [selection.own_name(log.context, view.by)] if view.by else []
    for name in dict.fromkeys([*by, VOTER, SEGMENT]):
        label = log.context.labels.get(name)
        if label is not None and len(label.values) <= _MOST_SPELLINGS:
            used = [label.values[code] for code in np.flatnonzero(np.bincount(label.codes + 1)[1:])]
            for sentence in twins(sorted(used))[:1]:
                yield sentence.replace("as two items", f"as two values of {named(name)}")


def _controls(log: VoteLog, view: View, sentences: list[str]) -> dict[str, float]:
    """The features to control for, each with the size of its values. The prior is on that scale."""
    scales = {}
    if SIDE in view.control:
        sides.check_recorded(log)
    for name in (x if x == SIDE else selection.own_name(log.context, x) for x in view.control):
        values = selection.advantage(log, name)
        if (unknown := ~np.isfinite(values)).any():
            missing = counted(log.count(unknown), "vote")
            sentences.append(f"No {named(name)} is known for {missing}: it favours no side there.")
            values = values[~unknown]
        values = np.append(
            values, np.nan_to_num(selection.entrants_advantage(log, name), posinf=0, neginf=0)
        )
        if not values.any():
            raise WakeduelError(
                f"{quoted(name)} favours no side in any vote, so there is nothing to control for."
            )
        scales[name] = 1.0 if name in (SIDE, LENGTH) else float(np.abs(values).mean())
    return scales


def _ways(log: VoteLog, view: View) -> dict[str, NDArray[Any]]:
    """The labels to cluster by, with each vote's cluster."""
    context = log.context
    if view.cluster is not None:
        names = [selection.own_name(context, name) for name in view.cluster]
        return {name: selection.label(context, name).codes for name in names}
    found = {x: context.labels[x].codes for x in (VOTER, PROMPT) if x in context.labels}
    found = {name: codes for name, codes in found.items() if codes.max() >= 0}
    varied = {name: codes for name, codes in found.items() if codes.min() < codes.max()}
    # With one prompt, or one judge of many prompts, the claim is about that one. So it is where
    # the view asks for a voter. But a lone voter's repeats are still one opinion.
    asked = [view.by, *(name for name, _ in view.where)]
    if varied or VOTER in [selection.own_name(context, name) for name in asked if name]:
        return varied
    return {name: codes for name, codes in found.items() if name == VOTER}


def _rank_over_time(
    log: VoteLog, view: View, anchor: str | None, controls: dict[str, float], fading: Floats | None
) -> Leaderboard:
    board = _rank(log, view, anchor, controls, fading)
    if not log.context.timed:
        return board
    log, ratings = log.in_name_order(), {row.item: row.rating for row in board.rows}
    ways = [way[log.pieces.rows] for way in _ways(log, view).values()]
    board = replace(board, _course=partial(changes.course, pairs := as_pairs(log), ways, ratings))
    shifts = find_shifts(pairs, ways)
    if view.segment and 0 < (own := segmenting.own_votes(pairs, view.segment)).sum() < len(own):
        # The segment's proofs rest on its own votes, where a change may drown in the others.
        taken, moved = pairs.take(own), {shift.item for shift in shifts}
        places = np.unique([pairs.left[own], pairs.right[own]])
        found_there = find_shifts(taken.renumbered(log.items, places), [way[own] for way in ways])
        shifts += [shift for shift in found_there if shift.item not in moved]
    if not shifts:
        return board

    def undoubted() -> Leaderboard:
        kept = changes.undoubted(log, shifts)
        return _rank(log.take(kept), view, None, controls, None if fading is None else fading[kept])

    found = changes.named_changes(shifts, log.items)
    warnings = (*changes.warning(found, faded=view.half_life is not None), *board.warnings)
    return replace(board, changes=found, warnings=warnings, _undoubted=cache(undoubted))


def _rank(
    log: VoteLog, view: View, anchor: str | None, controls: dict[str, float], fading: Floats | None
) -> Leaderboard:
    anchor, ways = anchor if anchor in log.items else None, _ways(log, view)
    # A board without voters keeps no hold on the votes.
    audit = partial(voters.audit, log) if VOTER in log.context.labels else tuple
    weights = log.weights if fading is None else fading * log.weights
    uneven = None if view.segment else segmenting.overall(log, weights)
    plain = not (controls or view.segment or uneven) and fading is None
    if plain and not (ways or log.rankings):
        return replace(from_counts(log.counts(), anchor=anchor), _audit=audit)

    log, size = log.in_name_order(), len(log.items)
    clusters, borrowed = list(ways.values()), []
    if uneven:
        weights, borrowed = weights * uneven[0], [uneven[1]]
    tried = weights
    if view.segment is None:
        counts = log.counts()
    else:
        shares, own, sentence = segmenting.borrow(log, weights, view.segment)
        weights, tried, borrowed = weights * shares, weights * own, [sentence]
        counts = segmenting.own_counts(log, own)
    design = _design(log, weights, controls)
    # However many wins a ranking brings an item, they are one vote towards leaving the provisional.
    rivals = None if log.rankings is None else np.maximum(log.rankings.sizes - 1, 1)
    items = Field.of(design.counts if rivals is None else log.counts(weights / rivals))
    with threads_for(size):
        fit = fit_terms(design)
        variances, wider = fit.covariance.variances(items), np.ones(len(fit.terms))
        if ways and len(design.weights):
            of_pieces = [way[log.pieces.rows] for way in clusters]
            wider = inflation(fit, of_pieces, lambda covariance: covariance.variances(items))

    estimate = Estimate(fit.terms[:size], fit.covariance, wider[:size], fit.counts)
    # Plain records may well differ from ratings that are controlled, faded or borrowed.
    worth = plain / pair_inflation(wider, variances, counts.first, counts.second)
    board = tabulate(counts, estimate, items, anchor, worth)
    margins = REACH * np.sqrt(inflated(variances, wider))
    effects = {
        name: Effect(*(float(SCALE * term + x) / scale for x in (0, -margin, margin)))
        for (name, scale), term, margin in zip(
            controls.items(), fit.terms[size:], margins[size:], strict=True
        )
    }
    numbers = {x: int(np.count_nonzero(np.bincount(codes + 1)[1:])) for x, codes in ways.items()}
    return replace(
        board,
        view=(
            *borrowed,
            *_clustered(numbers, view, wider),
            *(_controlled(*x) for x in effects.items()),
        ),
        effects=effects,
        clusters=numbers,
        _segment=view.segment,
        # The fit's arrays are dropped, and worked out again if they are wanted.
        _support=cache(partial(weigh, log, tried, clusters, design, fit.terms, wider, variances)),
        _audit=audit,
    )


def _design(log: VoteLog, weights: Floats, controls: dict[str, float]) -> Design:
    def advantages(of: Callable[[VoteLog, str], Floats], count: int) -> Floats:
        table = np.empty((len(controls), count))
        for row, (name, scale) in zip(table, controls.items(), strict=True):
            np.divide(of(log, name), scale, out=row)
            row[~np.isfinite(row)] = 0
        return table

    entrants = len(log.rankings.items) if log.rankings else 0
    of_entrants = advantages(selection.entrants_advantage, entrants)
    return Design.of(log, weights, advantages(selection.advantage, len(weights)), of_entrants)


def _clustered(numbers: dict[str, int], view: View, wider: Floats) -> list[str]:
    if not numbers:
        return []
    ways = " and ".join(f"{named(x)} ({counted(n, 'cluster')})" for x, n in numbers.items())
    few = " So few can prove little." * (min(numbers.values()) < _FEW_CLUSTERS)
    matters = bool(few or wider.mean() > _SLIGHTLY_WIDER)
    undo = " {--cluster none} takes votes as independent." * (view.cluster is None and matters)
    return [Note("clustered", "Clustered by {ways}." + few + undo, ways=ways, clusters=numbers)]


def _controlled(name: str, effect: Effect) -> str:
    digits = int(np.clip(2 - np.floor(np.log10(max(-effect.low, effect.high, 1e-12))), 0, 12))
    points, low, high = (f"{x:z,.{digits}f}" for x in (effect.points, effect.low, effect.high))
    if name == LENGTH:
        third = f", so twice the other's length is worth {effect.points / 3:z,.0f}"
        return f"Controlled for length: {points} points ({low} to {high}){third}."
    unit = "for standing on the left" if name == SIDE else "a unit"
    return f"Controlled for {named(name)}: {points} points ({low} to {high}) {unit}."
