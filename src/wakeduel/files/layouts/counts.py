"""How many votes a row stands for: by its wins, losses and ties, or by a column of counts."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import quoted
from wakeduel.core.votes import LEFT, RIGHT, TIE
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.items import Items
from wakeduel.files.layouts.outcomes import BLANK, Layout, Outcomes
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.reading import Option
from wakeduel.files.table import NAN
from wakeduel.files.vocabulary import number

TALLIES = ("wins", "losses")
_NO_COUNT = {"count": "none"}
#: Where a tie counts as half a win for each side, the halves come in twos.
LONE_HALF = "has half a win, which stands for a tie only if the other side has one too. Correct it."


def counts_in(rows: Rows, name: str, *options: Option, step: float = 1) -> Floats:
    """Multiples of `step`. A missing count is 0. True and false count as 1 and 0."""

    def count(text: str) -> float:
        if (word := terms.folded(text)) in terms.TRUE | terms.FALSE:
            return word in terms.TRUE
        return math.inf if "%" in text else number(text, grouped="," in text)

    column = rows[name]
    pointed = column.each(lambda x: "." in x and bool(terms.TWO_WAYS.fullmatch(x.strip())))
    problem = "could have a decimal point or a thousands mark. Write a count as plain digits."
    rows.refuse_value(pointed, name, problem)
    counts = np.nan_to_num(column.each(count, np.float64), posinf=-1)
    bad = (counts < 0) | (counts > limits.MAX_VOTES) | (counts % step != 0)
    problem = "is not a count of votes. Write a whole number from 0 up."
    rows.refuse_value(bad, name, problem, *options)
    return np.asarray(np.where(bad, 0, counts))


def refuse_unknown_counts(rows: Rows, name: str) -> None:
    unknown, column = terms.MISSING - terms.NOUGHT, rows[name]
    missing = column.each(lambda x: x is NAN or terms.folded(x) in unknown)
    problem = "{} in {} is a missing count. Fill it in, with 0 if there were no such votes."
    rows.refuse(missing, lambda at: problem.format(quoted(column.cell(at) or "NaN"), quoted(name)))


def read_tallies(rows: Rows, wins: str, losses: str | None) -> Layout:
    ties = rows.header.matching(terms.TIES)
    if "ties" in rows.named or rows.reading.declines("ties"):
        ties = [rows.named["ties"]] if "ties" in rows.named else []
    elif terms.key(wins) == "w":
        ties += filter(None, map(rows.header.find, "dt"))
    ties = [name for name in ties if name not in (wins, losses)]
    counts = np.zeros((rows.table.size, 3))
    parts = [(LEFT, wins), *([(RIGHT, losses)] if losses else []), *((TIE, x) for x in ties)]
    for outcome, name in parts:
        counts[:, outcome] += counts_in(rows, name, step=0.5 if losses and outcome < TIE else 1)
    tallies = counts.astype(np.int64)
    if losses and (halves := counts != tallies).any():
        for side, name in enumerate((wins, losses)):
            rows.refuse_value(halves[:, side] & ~halves[:, 1 - side], name, LONE_HALF)
        twice = "has half a win, but the row counts its ties too. Count each tie in one place."
        rows.refuse_value(halves[:, LEFT] & (tallies[:, TIE] > 0), wins, twice)
        rows.remark(halves[:, LEFT], "Took half a win for each side as one tie, in {rows}")
        tallies[:, TIE] += halves[:, LEFT]
    columns = tuple(name for _, name in parts)
    listed = ", ".join(map(quoted, columns))
    total = tallies.sum(axis=1)
    marks_one = any(x.left == wins and "winner" in x.stem for x in rows.header.pairs)
    if marks_one and "wins" not in rows.named and not rows.any(tallies.max(axis=1) > 1):
        rows.refuse(total > 1, f"more than one of {listed} is set. Set exactly one.")
    single = not rows.any(total > 1)
    if not single or not any(x.left in columns and x.is_mark for x in rows.header.pairs):
        for name in columns:
            refuse_unknown_counts(rows, name)
    outcomes = np.where(total == 0, BLANK, tallies.argmax(axis=1)).astype(np.int8)
    if single:
        return Layout(f"the outcome marked in one of {listed}", columns, outcomes, TALLIES)
    for name in columns:
        blank = rows[name].holds(terms.MISSING)
        rows.remark(blank, f"Counted 0 in {{rows}} with no number in {quoted(name)}")
    return Layout(f"counts per pair in {listed}", columns, outcomes, TALLIES, tallies)


def count_column(rows: Rows, kinds: Callable[[], NDArray[Any]], used: set[str]) -> str | None:
    """The column that says how many votes a row stands for. `kinds` are equal for like votes."""

    def each_once() -> bool:
        return len(np.unique(kinds()[rows.live])) == int(rows.live.sum())

    if "count" in rows.named or rows.reading.declines("count"):
        return rows.named.get("count")
    plain, doubtful = (rows.header.matching(x, used) for x in (terms.COUNT, terms.DOUBTFUL_COUNT))
    rest = [name for name in rows.header.names if name and name not in used]
    if not plain and len(rest) == 1:  # a grouped table has a row for each kind of vote, and a size
        for pattern, kind in ((terms.GROUP_SIZE, plain), (terms.DOUBTFUL_GROUP_SIZE, doubtful)):
            if pattern.fullmatch(terms.key(rest[0])) and rows.are_numeric(*rest):
                kind += rest if each_once() else []
    names = plain or [name for name in doubtful if rows.are_numeric(name)]
    names = [x for x in names if rows.words(x) - {"1"} and rows[x].words() - terms.MISSING]
    if not names:
        return None
    name = names[0]
    numbers = rows[name].each(lambda x: int(x) if x.isdecimal() and len(x) < 12 else -1, np.int64)
    numbering = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    is_count = plain or (terms.key(name) == "n" and each_once())
    if numbering and not is_count:
        return None
    if len(names) > 1 or not is_count or (numbering and rows.table.size > (3 if plain else 1)):
        problem = f"{quoted(name)} may or may not say how many votes a row stands for."
        raise rows.unclear(problem, [*({"count": x} for x in names), _NO_COUNT])
    return name


def read_times(rows: Rows, name: str) -> Ints:
    blank = rows[name].holds(terms.MISSING)
    rows.refuse(blank, f"there is no count in {quoted(name)}. Fill it in.", _NO_COUNT)
    times = counts_in(rows, name, _NO_COUNT).astype(np.int64)
    rows.leave_out(times == 0, f"a count of 0 in {quoted(name)}")
    return times


def pair_kinds(items: Items, outcomes: Outcomes) -> Ints:
    return np.asarray((items.left.astype(np.int64) * len(items.names) + items.right) * 3 + outcomes)
