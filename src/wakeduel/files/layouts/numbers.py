"""Columns of numbers, as programs and people write them."""

import math

import numpy as np
import polars as pl

from wakeduel.core.counts import Floats
from wakeduel.files.cells import TWO_WAYS, folded, number, trimmed
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.vocabulary import NOUGHT

_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SAMPLE = 50


def plain_numbers(series: pl.Series) -> Floats | None:
    """NaN for a blank; None unless every value is a number as a program writes it."""
    if series.dtype.is_numeric():
        return series.cast(pl.Float64).to_numpy()
    if series.dtype != pl.String:
        return None
    parsed = series.cast(pl.Float64, strict=False)
    return parsed.to_numpy() if parsed.null_count() == series.null_count() else None


def are_numbers(rows: Rows, name: str) -> bool:
    """Going by the first cells."""
    head = rows.sheet.series(name).filter(rows.live).drop_nulls().head(_SAMPLE).cast(pl.String)
    found = np.array(list(map(number, head)))
    return bool(np.isfinite(found).any() and not np.isinf(found).any())


def numbers(rows: Rows, name: str, *, are_whole: bool = False) -> Floats:
    """NaN for a blank, and infinity for what is no number, or may be either of two."""
    series = rows.sheet.series(name)
    has_points = are_whole and series.dtype == pl.String and series.str.contains(r"\.\d{3}$").any()
    if not has_points and (plain := plain_numbers(series)) is not None:
        return plain
    # The other numbers may show which mark is the decimal one.
    points = {_decimal_mark(x) for x in rows.values(name) if not TWO_WAYS.fullmatch(x)} - {""}

    def read(text: str) -> float:
        if not TWO_WAYS.fullmatch(text := trimmed(text)):
            return _TRUTHS.get(text.lower(), number(text))
        if points or are_whole:
            return number(text, grouped=text[-4] not in points)
        return math.inf if "," in text else number(text)

    return rows.each(name, read, np.float64)


def _decimal_mark(text: str) -> str:
    mark = max(".,", key=text.rfind)
    if mark not in text or math.isinf(number(text)):
        return ""
    return mark if text.count(mark) == 1 else ".,".replace(mark, "")


def checked_numbers(rows: Rows, name: str, *, are_whole: bool = False) -> Floats:
    found = numbers(rows, name, are_whole=are_whole)
    template = "{value!q} in {column!q} is not clearly a number. Write it as 1234.5."
    rows.refuse(np.isinf(found), "bad-number", template, name)
    return found


def tally(rows: Rows, name: str, *, step: float = 1.0) -> Floats:
    """Numbers of votes, in multiples of `step`. A blank or a dash is 0."""
    found = numbers(rows, name, are_whole=True)
    if np.isnan(found).any():
        found = np.where(
            rows.each(name, lambda x: x.strip() in NOUGHT or folded(x) == "nil"), 0, found
        )
    template = "{value!q} in {column!q} is a missing count, which is not 0. Fill it in."
    rows.refuse(rows.live & np.isnan(found), "missing-count", template, name)
    is_count = (found >= 0) & (found <= 2**53) & (np.floor(found / step) == found / step)
    if rows.sheet.series(name).dtype == pl.String and found.max(initial=0) >= 1000:
        is_count &= ~rows.each(
            name, lambda x: "." in x and TWO_WAYS.fullmatch(x.strip()) is not None
        )
    template = "{value!q} in {column!q} is not a count of votes. Write it in plain digits."
    rows.refuse(~is_count, "bad-count", template, name)
    return np.where(is_count, found, 0)
