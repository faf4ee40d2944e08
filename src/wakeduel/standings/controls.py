"""Sides and features as terms, so that ratings are what remains without them."""

from dataclasses import replace
from functools import partial

import numpy as np

from wakeduel.core import selection
from wakeduel.core.context import LENGTH
from wakeduel.core.errors import WakeduelError, counted, quoted
from wakeduel.core.names import named
from wakeduel.core.notes import Note
from wakeduel.core.segments import SEGMENT
from wakeduel.core.views import SIDE, View
from wakeduel.core.votes import VoteLog
from wakeduel.models.estimate import TermMaker
from wakeduel.models.terms import ITEM, PAIR, Entrants, Term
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


def _checked(make: TermMaker, entrants: Entrants) -> Term:
    if not isinstance(term := make(entrants), Term):
        raise WakeduelError(
            Note("bad-term", "{--terms} must make a Term, not {made!q}.", made=term)
        )
    count = len(entrants.items)
    values = np.ones(count) if term.values is None else np.asarray(term.values, np.float64)
    columns = np.zeros(count, np.int64) if term.columns is None else np.asarray(term.columns)
    if term.name in (ITEM, SEGMENT, PAIR):
        problem = "another name"
    elif values.shape != (count,) or not np.isfinite(values).all():
        problem = f"a finite value for each of the {count:,} entrants"
    elif columns.shape != (count,) or not np.isin(columns, np.arange(term.size)).all():
        problem = f"a column below its size for each of the {count:,} entrants"
    else:
        return replace(
            term, values=values, columns=None if term.columns is None else columns.astype(np.int64)
        )
    raise WakeduelError(
        Note("bad-term", "The term {name!q} needs {what}.", name=term.name, what=problem)
    )


def in_words(name: str, effect: Effect) -> str:
    digits = int(np.clip(2 - np.floor(np.log10(max(-effect.low, effect.high, 1e-12))), 0, 12))
    points, low, high = (f"{x:z,.{digits}f}" for x in (effect.points, effect.low, effect.high))
    if name == LENGTH:
        third = f", so twice the other's length is worth {effect.points / 3:z,.0f}"
        return f"Controlled for length: {points} points ({low} to {high}){third}."
    unit = "for standing on the left" if name == SIDE else "a unit"
    return f"Controlled for {named(name)}: {points} points ({low} to {high}) {unit}."
