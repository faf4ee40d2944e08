"""Scores, counts and yes-or-no, as people write them."""

import math
import re
import unicodedata

import numpy as np

from wakeduel.core.counts import Floats
from wakeduel.core.errors import quoted
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.reading import Option
from wakeduel.files.table import NAN, Mask
from wakeduel.files.vocabulary import Pair

_NO_NUMBER = math.inf
_SPACED = re.compile(r"-?\d{1,3}([ '’]\d{3})+([.,]\d+)?")
# 1,234 and 1.234 are a thousand to some, and just over one to others.
_TWO_WAYS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def number(text: str, *, grouped: bool = False) -> float:
    """NaN where it is missing, and infinity where it is no number. `grouped` settles '1,234'."""
    text = unicodedata.normalize("NFKC", text.replace("½", ".5"))
    text = " ".join(text.split()).casefold().replace("−", "-").removeprefix("'")
    if text in terms.MISSING:
        return math.nan
    text = text.removesuffix("%")
    if _SPACED.fullmatch(text):
        text = re.sub("[ '’]", "", text)
    for group, point in (",.", ".,"):
        if re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{point}\d+)?", text) and (
            grouped or not _TWO_WAYS.fullmatch(text)
        ):
            text = text.replace(group, "")
            break
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return _NO_NUMBER
    return value if math.isfinite(value) and "_" not in text else _NO_NUMBER


def is_numeric(rows: Rows, name: str) -> bool:
    values = list(map(number, rows[name].present(rows.live)))
    return _NO_NUMBER not in values and not all(map(math.isnan, values))


def is_yes_or_no(rows: Rows, name: str) -> bool:
    values = set(map(terms.folded, rows[name].present(rows.live)))
    return values <= terms.TRUE | terms.FALSE | terms.MISSING


def score_difference(rows: Rows, pair: Pair) -> Floats:
    """The sign of the left score less the right; NaN where either is missing."""
    values = [x.strip() for name in pair.columns for x in rows[name].values]
    commas = any("," in x for x in values)
    signs = []
    # Points alone are decimal points. Beside commas, either mark may be the one that groups.
    for mark in ",." if commas else ",":
        left, right = (
            rows[name].each(lambda x, mark=mark: number(x, grouped=mark in x), np.float64)  # type: ignore[misc]
            for name in pair.columns
        )
        for name, scores in zip(pair.columns, (left, right), strict=True):
            rows.refuse_value(np.isinf(scores), name, "is not a score. Write a number, or nothing.")
        with np.errstate(invalid="ignore", over="ignore"):
            signs.append(np.sign(left - right))
    for sign, mark in zip(signs[::-1], ",.", strict=False):
        if commas and any(re.fullmatch(rf"-?[\d.,]*\{mark}(\d\d?|\d{{4,}})", x) for x in values):
            return np.asarray(sign)  # this mark is plainly the decimal one
    rows.refuse(
        (signs[0] != signs[-1]) & ~np.isnan(signs[0]),
        lambda row: (
            f"the scores {' and '.join(quoted(rows[x].cell(row)) for x in pair.columns)} depend "
            "on whether a comma marks thousands or decimals. Write them as 1234 or 1.234."
        ),
    )
    return np.asarray(signs[0])


def counts_in(rows: Rows, name: str, *options: Option, step: float = 1) -> Floats:
    """Multiples of `step`. A missing count is 0. True and false count as 1 and 0."""

    def count(text: str) -> float:
        if (word := terms.folded(text)) in terms.TRUE | terms.FALSE:
            return word in terms.TRUE
        return _NO_NUMBER if "%" in text else number(text, grouped="," in text)

    column = rows[name]
    rows.refuse_value(
        column.each(lambda x: "." in x and bool(_TWO_WAYS.fullmatch(x.strip()))),
        name,
        "could have a decimal point or a thousands mark. Write a count as plain digits.",
    )
    counts = np.nan_to_num(column.each(count, np.float64), posinf=-1)
    bad = (counts < 0) | (counts > limits.MAX_VOTES) | (counts % step != 0)
    problem = "is not a count of votes. Write a whole number from 0 up."
    rows.refuse_value(bad, name, problem, *options)
    return np.asarray(np.where(bad, 0, counts))


def refuse_unknown_counts(rows: Rows, name: str) -> None:
    unknown, column = terms.MISSING - terms.NOUGHT, rows[name]
    rows.refuse(
        column.each(lambda x: x is NAN or terms.folded(x) in unknown),
        lambda row: (
            f"{quoted(column.cell(row) or 'NaN')} in {quoted(name)} is a missing count. "
            "Fill it in, with 0 if there were no such votes."
        ),
    )


def truth(rows: Rows, name: str, fix: str, *options: Option) -> tuple[Mask, Mask]:
    """Where a column says yes, and where it says no. A blank says neither."""
    column = rows[name]
    yes, no, blank = (
        column.each(lambda x, kind=kind: terms.folded(x) in kind)  # type: ignore[misc]
        for kind in (terms.TRUE, terms.FALSE, terms.MISSING)
    )
    rows.refuse_value(~(yes | no | blank), name, f"is neither true nor false. {fix}", *options)
    return yes, no


#: Where a tie counts as half a win for each side, the halves come in twos.
LONE_HALF = "has half a win, which stands for a tie only if the other side has one too. Correct it."
