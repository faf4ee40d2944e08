"""Ranks from a cell that names the best item, the worst, or a whole order."""

import math
import re
from collections.abc import Container

import numpy as np

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import quoted
from wakeduel.files import shapes
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.rankings.entrants import (
    Spread,
    json_list,
    refuse_short,
    repeats,
    unrolled,
)
from wakeduel.files.layouts.rankings.results import Result
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.shapes import Series
from wakeduel.files.table import Column, Mask, as_text
from wakeduel.files.vocabulary import key


def _order(text: str, *, is_ranking: bool) -> list[list[str]]:
    """The names of each place. A list of winners is a tie, and a list as a ranking an order."""
    if (values := json_list(text)) is not None:
        places = values if is_ranking else [values]
        return [[*map(as_text, x if isinstance(x, list) else [x])] for x in places]
    if ">" in text or (is_ranking and "=" in text):
        return [place.split("=") for place in re.split(">+", text)]
    marks = ";|," if is_ranking and terms.number(text) == math.inf else ""
    if terms.folded(text) in terms.MISSING:
        return []
    parts = next((text.split(mark) for mark in marks if mark in text), [text])
    return [[part] for part in parts if part.strip()]


def order_in(
    rows: Rows, name: str, whole: Container[str] = (), *, is_ranking: bool = False
) -> tuple[Spread, Floats]:
    """Those that the cells name, and their ranks. A text in `whole` is one name."""
    is_ranking |= bool(shapes.RANKING.fullmatch(key(name)))
    orders = {
        x: [[x]] if terms.folded(x) in whole else _order(x, is_ranking=is_ranking)
        for x in rows[name].values
    }
    named = unrolled(rows, name, rows[name], lambda x: [y for tied in orders[x] for y in tied])
    ranks = unrolled(
        rows, name, rows[name], lambda x: [at for at, tied in enumerate(orders[x]) for _ in tied]
    )
    return named, ranks.texts.each(float, np.float64)


def _slots(series: Series | None, width: int) -> dict[str, int]:
    """The words for each slot."""
    words = {str(slot + 1): slot for slot in range(width)}
    if series is None or not series.marks[0].isdecimal() or series.marks[0] == "1":
        words |= {chr(ord("a") + slot): slot for slot in range(min(width, 26))}
    else:
        words = {}
    if series is not None:
        words |= {
            x: at for each in (series.marks, map(key, series.columns)) for at, x in enumerate(each)
        }
    return words


def _find(haystack: Ints, needles: Ints) -> Ints:
    """Where each needle is, or -1."""
    order = np.append(np.argsort(haystack, kind="stable"), -1)
    at = order[np.searchsorted(haystack[order[:-1]], needles)]
    return np.where(np.append(haystack, -1)[at] == needles, at, -1)


def _matches(names: Spread, series: Series | None, named: Spread, cells: Column) -> dict[str, Ints]:
    """The entrant that each of `named` stands for, or -1: as a name, and as a side."""
    by_name = np.full(len(named.rows), -1)
    for spelling in (terms.folded, terms.trimmed):  # the exact spelling has the last word
        index: dict[str, int] = {}
        ours, theirs = (
            x.texts.each(lambda text: index.setdefault(spelling(text), len(index)), np.int64)  # noqa: B023
            for x in (names, named)
        )
        found = _find(names.rows * len(index) + ours, named.rows * len(index) + theirs)
        by_name = np.where(found >= 0, found, by_name)
    width = len(series.columns) if series else int(names.slots.max(initial=0)) + 1
    words = _slots(series, width)

    def slot(text: str) -> int:
        if terms.number(text) != math.inf:  # -1 and 1.5 are not 1
            return words.get(terms.folded(text), width)
        phrase = terms.SIDE_PHRASE.fullmatch(key(text))
        return words.get(key(text), words.get(phrase["side"], width) if phrase else width)

    slots = named.texts.each(slot, np.int64)
    # 2,3,1 could as well be the place of each item as the items in order.
    slots[cells.each(lambda x: re.fullmatch(r"\W*\d+([^\w>=]+\d+){2,}\W*", x))[named.rows]] = width
    by_side = _find(names.rows * (width + 1) + names.slots, named.rows * (width + 1) + slots)
    return {"name": by_name, "side": by_side}


def _neutral(rows: Rows, name: str) -> tuple[Mask, Mask]:
    """The rows that tie, and those with no vote."""
    given, column = rows.reading.tie_value, rows[name]
    tied = column.matches(terms.TIE_VALUE) | column.holds(
        [] if given is None else [terms.folded(given)]
    )
    return tied, ~tied & (column.holds({*terms.MISSING, "[]"}) | column.matches(terms.SKIP_VALUE))


def _placed(rows: Rows, names: Spread, series: Series | None, name: str) -> tuple[Floats, Mask]:
    """The rank of each entrant that the column names, else NaN; and the rows where it is silent."""
    refuse_short(rows, name)
    named, ranks = order_in(rows, name, names.texts.words())
    tied, silent = _neutral(rows, name)
    readings = _matches(names, series, named, rows[name])
    readings = {x: at for x, at in readings.items() if rows.reading.outcome_is in (None, x)}
    unknown = {x: (at < 0) & ~(tied | silent)[named.rows] for x, at in readings.items()}
    likeliest = min(readings, key=lambda x: (unknown[x].sum(), (readings[x] < 0).sum()))
    named.refuse(rows, unknown[likeliest], "is none of this row's items. Correct it.")
    at = readings[likeliest]
    for kind, other in readings.items():
        if not unknown[kind].any():
            options = {"outcome_is": "side"}, {"outcome_is": "name"}
            named.refuse(
                rows, (other != at) & (other >= 0), "could be a name or a position.", *options
            )
    named.refuse(rows, repeats(named.rows, at) & (at >= 0), "is there twice. Name each item once.")
    placed = np.full(len(names.rows), math.nan)
    placed[at[at >= 0]] = ranks[at >= 0]
    return placed, silent & ~named.in_rows(rows, at >= 0)


def names_any(rows: Rows, names: Spread, series: Series | None, name: str) -> bool:
    named, _ = order_in(rows, name, names.texts.words())
    return any((at >= 0).any() for at in _matches(names, series, named, rows[name]).values())


def by_verdict(names: Spread, series: Series | None, best: str | None, worst: str | None) -> Result:
    """Those that neither column names stand between the others, in no order."""

    def read(rows: Rows) -> Floats:
        ranks, silent = np.full(len(names.rows), math.nan), rows.live
        if best:
            ranks, silent = _placed(rows, names, series, best)
        between = float(len(ranks))
        if worst:
            last, no_worst = _placed(rows, names, series, worst)
            both = names.in_rows(rows, ~np.isnan(last) & (ranks == 0))
            rows.leave_out(both, "one item as both the best and the worst")
            ranks, silent = np.where(np.isnan(last), ranks, between + 1), silent & no_worst
        rows.leave_out(silent, "no outcome")
        return np.where(np.isnan(ranks), between, ranks)

    first = "ranking" if shapes.RANKING.fullmatch(key(best or "")) else "best"
    parts = [(what, x) for what, x in ((first, best), ("worst", worst)) if x]
    how = ", ".join(f"the {what} in {quoted(name)}" for what, name in parts)
    return Result(how, [name for _, name in parts], {"outcome": parts[0][1]}, read)
