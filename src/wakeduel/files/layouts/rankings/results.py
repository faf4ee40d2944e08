"""Each entrant's rank, from its place, its score or its mark; and which of those to go by."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import WakeduelError
from wakeduel.files import shapes
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.context_values import as_numbers
from wakeduel.files.layouts.rankings.entrants import Spread
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.reading import UNRANKED_LAST, Option, Reading
from wakeduel.files.table import Column
from wakeduel.files.vocabulary import key

UNFINISHED = re.compile(
    "dnf|dsq|dq|notclassified|nc|r|ret|retired|disqualified|didnotfinish|unplaced|cut|mc|pu|otl"
)
ABSENT = re.compile(
    "dns|dnq|dnp|dnc|wd|nr|scr|scratched|withdrawn|absent|didnot(start|play|qualify)"
)
_PLACE = re.compile(r"[t=#p]? ?(\d+) ?(?:st|nd|rd|th)?[.=]?(?: place| choice)?")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d(?:[.,]\d+)?)")


class Result(NamedTuple):
    """One way to tell the order of each vote's entrants."""

    how: str
    columns: Sequence[str]
    #: The flags that choose it.
    option: Option
    #: Gives the ranks. It may refuse rows, leave them out, and make notes.
    read: Callable[[Rows], Floats]


def _plain(text: str) -> str:
    word = terms.folded(text)
    if match := _PLACE.fullmatch(word):
        return match[1]
    if match := _CLOCK.fullmatch(word):
        hours, minutes, seconds = (float(x.replace(",", ".")) for x in match.groups("0"))
        return f"{3600 * hours + 60 * minutes + seconds:.6f}"
    return "" if UNFINISHED.fullmatch(key(word)) or ABSENT.fullmatch(key(word)) else text


def numbers_in(texts: Column) -> Floats:
    """NaN for a blank or a word such as DNF, and infinity for any other text."""
    return as_numbers(Column(list(map(_plain, texts.values)), texts.codes))


def by_numbers(rows: Rows, name: str, cells: Spread, votes: Ints, value: str) -> list[Result]:
    """As places or as scores, going by the flags or else by `name`; both ways if neither tells.

    `value` is what a flag would call the columns.
    """
    if given := [choice for choice in ("place", "score") if choice in rows.named]:
        choices = given
    elif rows.live.any() and not np.isfinite(numbers_in(cells.texts)).any():
        return []
    elif shapes.PLACE.fullmatch(key(name)):
        choices = ["place"]
    else:
        choices = ["score"] if shapes.SCORE.fullmatch(key(name)) else ["place", "score"]
    where = shapes.span(cells.headings)
    return [
        Result(
            f"their {choice}s in {where}",
            cells.headings,
            {choice: value},
            lambda rows, choice=choice: _ranks(rows, cells, votes, {choice: value}),  # type: ignore[misc]
        )
        for choice in choices
    ]


def _ranks(rows: Rows, cells: Spread, votes: Ints, option: Option) -> Floats:
    numbers = numbers_in(cells.texts)
    problem = "is not clearly a number. Write it as 3 or 12.5, or as DNF or DNS."
    cells.refuse(rows, np.isinf(numbers), problem)
    if "place" in option and "place" not in rows.named:
        from_nought = np.isin(votes[numbers > 0], votes[numbers == 0]).all()
        problem = "may be a code for no place. If so, leave it blank or write DNF."
        cells.refuse(rows, (numbers < 0) | ((numbers == 0) & ~from_nought), problem, option)
    unfinished = cells.texts.matches(UNFINISHED)
    note = "Put those who did not finish behind all who did, in no order, in {rows}"
    rows.remark(cells.in_rows(rows, unfinished), note)
    if not rows.reading.unranked:
        note = f"Left out the entrant with no {next(iter(option))} in {{rows}}: absent is not last"
        rows.remark(cells.in_rows(rows, np.isnan(numbers) & ~unfinished), note, UNRANKED_LAST)
    if "score" in option and "score" not in rows.named:
        lowest = Reading(place=option["score"]).flags()
        rows.notes.append(f"The highest score wins. If the lowest does, as in golf, give {lowest}")
    return np.where(unfinished, math.inf, numbers if "place" in option else -numbers)


def by_marks(best: Spread | None, worst: Spread | None, votes: Ints) -> list[Result]:
    """From yes or no for each entrant. Beside the best alone, -1 marks the worst."""
    signed = [(x, sign) for x, sign in ((best, -1), (worst, 1)) if x]
    minus = best.texts.each(lambda x: terms.number(x) == -1) if best and not worst else np.False_
    signed = [(x, sign) for x, sign in signed if (x.texts.holds(terms.YES_OR_NO) | minus).all()]

    def read(rows: Rows) -> Floats:
        ranks = np.sum([sign * x.texts.holds(terms.TRUE) for x, sign in signed], axis=0) + minus
        marked = np.isin(votes, votes[ranks != 0])
        for name in rows.header.matching(terms.TIES):
            marked |= rows[name].holds(terms.TRUE)[signed[0][0].rows]
        rows.leave_out(signed[0][0].in_rows(rows, ~marked), "no outcome")
        return np.asarray(ranks, np.float64)

    columns = [name for x, _ in signed for name in x.headings]
    how = " and ".join(shapes.span(x.headings) for x, _ in signed)
    how += " (-1 for the worst)" if minus.any() else ""
    return (
        [Result(f"the choice marked in {how}", columns, {"score": columns[0]}, read)]
        if signed
        else []
    )


def settled(
    rows: Rows, names: Spread, votes: Ints, results: Sequence[Result]
) -> tuple[Result, Floats]:
    """The first of these, unless another says the opposite somewhere."""
    first, *others = results
    if others and others[0].columns == first.columns:
        problem = f"cannot tell whether low or high is better in {shapes.span(first.columns)}."
        raise rows.unclear(problem, [x.option for x in results])
    before = rows.trial()
    ranks = first.read(rows)
    for other in others:
        if sum(x.columns == other.columns for x in others) > 1:
            continue  # a measure that could go either way
        try:
            theirs = other.read(trial := before.trial())
        except WakeduelError:
            continue
        known = np.flatnonzero(np.isfinite(ranks) & np.isfinite(theirs) & trial.live[names.rows])
        order = known[np.lexsort((theirs[known], ranks[known], votes[known]))]
        against = np.zeros(len(ranks), np.bool_)
        against[order[1:]] = (np.diff(votes[order]) == 0) & (np.diff(theirs[order]) < 0)
        problem = f"the items could go by {first.how}, or by {other.how}, and those differ."
        rows.refuse(names.in_rows(rows, against), problem, first.option, other.option)
    return first, ranks
