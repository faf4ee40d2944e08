"""Sides and features as terms, so that ratings are what remains without them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wakeduel.core import selection
from wakeduel.core.context import LENGTH
from wakeduel.core.counts import Ints
from wakeduel.core.errors import WakeduelError, counted, quoted
from wakeduel.core.names import named
from wakeduel.core.notes import Note
from wakeduel.core.segments import SEGMENT
from wakeduel.core.views import SIDE, View
from wakeduel.core.votes import VoteLog
from wakeduel.models.estimate import TermMaker
from wakeduel.models.terms import ITEM, PAIR, Entrants, Prior, Term
from wakeduel.standings.leaderboard import Effect


def control(name: str, entrants: Entrants) -> Term:
    """The prior is on the scale of the feature's values, so its unit does not matter."""
    values = np.nan_to_num(entrants.feature(name), posinf=0, neginf=0)
    known = np.delete(values, slice(entrants.pairs, 2 * entrants.pairs))  # a right item has none
    unit = 1.0 if name in (SIDE, LENGTH) else float(np.abs(known).mean()) or 1.0
    return Term(name, values=values / unit, effects=(name,), unit=unit)


def term_makers(log: VoteLog, view: View, notes: list[str]) -> list[TermMaker]:
    """For the view's controls, and for the user's own terms."""
    if SIDE in view.control and not min(selection.side_wins(log)):
        told = (
            "One side never wins, so the side only records who won, and not where an item stood. "
            "Leave out {--control side}."
        )
        raise WakeduelError(Note("no-sides", told))
    names = [x if x == SIDE else selection.own_name(log.context, x) for x in view.control]
    for name in names:
        values = selection.advantage(log, name)
        if (unknown := ~np.isfinite(values)).any():
            missing = counted(log.count(unknown), "vote")
            notes.append(f"No {named(name)} is known for {missing}: it favours no side there.")
        of_entrants = np.nan_to_num(selection.entrants_advantage(log, name), posinf=0, neginf=0)
        if not (values[~unknown].any() or of_entrants.any()):
            raise WakeduelError(
                f"{quoted(name)} favours no side in any vote, so there is nothing to control for."
            )
    return [
        *(partial(control, name) for name in dict.fromkeys(names)),
        *(partial(_checked, x) for x in view.terms),
    ]


def _made(make: TermMaker, entrants: Entrants) -> object:
    try:
        return make(entrants)
    except WakeduelError as error:
        name = error.fields.get("name", LENGTH)
        if error.code not in ("unknown-label", "no-lengths") or name in getattr(make, "reads", ()):
            raise
        told = (
            "A term asks for {name!q}, which was not loaded with the votes. Name it on the "
            "function that makes the term, as in my_term.reads = [{name!q}].{hint}"
        )
        hint = error.fields.get("hint", "")
        raise WakeduelError(Note("unread-column", told, name=name, hint=hint)) from None


def _checked(make: TermMaker, entrants: Entrants) -> Term:
    if not isinstance(term := _made(make, entrants), Term):
        raise WakeduelError(
            Note("bad-term", "{--terms} must make a Term, not {made!q}.", made=term)
        )

    def need(is_met: object, what: str) -> None:
        if not is_met:
            told = "The term {name!q} needs {what}."
            raise WakeduelError(Note("bad-term", told, name=term.name, what=what))

    def places(given: Any, count: int, limit: int, what: str) -> Ints | None:
        if given is None:
            return None
        need(np.shape(given) == (count,) and np.isin(given, np.arange(limit)).all(), what)
        return np.asarray(given, np.int64)

    count, size, prior = len(entrants.items), term.size, term.prior
    values = np.ones(count) if term.values is None else np.asarray(term.values)
    is_finite = values.dtype.kind in "biuf" and np.isfinite(values).all()
    of_entrants, of_own = f"for each of the {count:,} entrants", "for each of its coefficients"
    need(term.name not in (ITEM, SEGMENT, PAIR), "another name")
    need(values.shape == (count,) and is_finite, f"a finite value {of_entrants}")
    need(size == 1 or term.columns is not None, "columns, or a size of 1")
    need(isinstance(prior, Prior), "a Prior as its prior")
    need(0 < prior.spread < np.inf and 0 < prior.odd < 1, "a spread above 0, and odd within 0 to 1")
    need(0 < term.unit < np.inf, "a unit above 0")
    need(len(term.effects) in (0, size), f"an effect's name {of_own}, or none")
    columns = places(term.columns, count, size, f"a column below its size {of_entrants}")
    items, known = term.items, len(entrants.votes.items)
    is_by_item = size == known and columns is not None and (columns == entrants.items).all()
    if items is None and is_by_item:
        items = np.arange(size)  # a catalogue's solver must keep each with its item
    return replace(
        term,
        values=values.astype(np.float64),
        columns=columns,
        items=places(items, size, known, f"an item's place {of_own}"),
        groups=places(term.groups, size, size, f"a group below its size {of_own}"),
    )


def in_words(name: str, effect: Effect) -> str:
    digits = int(np.clip(2 - np.floor(np.log10(max(-effect.low, effect.high, 1e-12))), 0, 12))
    points, low, high = (f"{x:z,.{digits}f}" for x in (effect.points, effect.low, effect.high))
    if name == LENGTH:
        third = f", so twice the other's length is worth {effect.points / 3:z,.0f}"
        return f"Controlled for length: {points} points ({low} to {high}){third}."
    unit = "for standing on the left" if name == SIDE else "a unit"
    return f"Controlled for {named(name)}: {points} points ({low} to {high}) {unit}."
