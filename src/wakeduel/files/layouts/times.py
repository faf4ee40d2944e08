"""A column of dates or times, as microseconds since 1970. Without a zone they are in UTC."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeduel.core.context import NO_TIME, microseconds
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import WakeduelError
from wakeduel.core.values import latest_time
from wakeduel.files.cells import NESTED
from wakeduel.files.layouts.numbers import plain_numbers
from wakeduel.files.layouts.rows import Mask
from wakeduel.files.vocabulary import MISSING

_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d %B %Y", "%B %d %Y", "%d-%B-%Y", "%d-%B-%y"),
)
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_CLOCKS = (
    *(" %H:%M:%S%.f%#z", " %H:%M:%S%.f", ""),
    *(" %H:%M%#z", " %H:%M", " %I:%M:%S %p", " %I:%M %p"),
)
# These need no tidying first, which takes longer than parsing.
_AS_PROGRAMS_WRITE = [f"%Y-%m-%d{gap}{clock[1:]}" for gap in "T " for clock in _CLOCKS[:2]]
_AS_PROGRAMS_WRITE += ["%Y-%m-%d"]
_MTURK = "%B %d %H:%M:%S %z %Y"
_ZONES = {" UTC": " +0000", " GMT": " +0000", " PST": " -0800", " PDT": " -0700"}
_SAMPLE = 50
# Unix times lie between these seconds, so that no duration or 202401311430 passes for one.
_EARLIEST, _LATEST = 3e8, 4.2e9
_YEAR_1000, _YEAR_10000 = np.array(["1000", "10000"], "datetime64[us]").view(np.int64).tolist()
PROBLEMS = {
    "bad-time": "is not a date or a time. Write it as 2024-01-31, as 2024-01-31T14:30:00+01:00 "
    "or as Unix time.",
    "day-or-month": "could have the day or the month first, and the column does not settle "
    "which. Write the dates as 2024-01-31.",
    "future-time": "lies in the future. Correct it, or give {--time none}.",
}


class Times(NamedTuple):
    moments: Ints
    #: The rows that hold something else than a time or a blank, and which of `PROBLEMS` that is.
    bad: Mask
    code: str = "bad-time"


def read_times(series: pl.Series, live: Mask) -> Times:
    """Only the rows that are `live` are looked at."""
    found = _read(pl.select(pl.when(pl.Series(live)).then(series)).to_series())
    if not found.bad.any() and (late := found.moments > latest_time()).any():
        return Times(found.moments, late, "future-time")
    return found


def _read(series: pl.Series) -> Times:
    if series.dtype in (pl.Date, pl.Datetime):
        moments = series.dt.epoch("us").fill_null(NO_TIME).to_numpy()
        return Times(moments, (moments != NO_TIME) & ~_in_range(moments))
    if (numbers := plain_numbers(series)) is not None:
        moments = _from_unix(numbers)
        if (moments != NO_TIME).any() or not (numbers > 1e7).any():  # or else, as in 20240131
            return Times(moments, (moments == NO_TIME) & ~np.isnan(numbers))
    texts = series.dt.to_string() if series.dtype.is_temporal() else series.cast(pl.String)
    texts = texts.str.strip_chars(NESTED + " \t\xa0").fill_null("")
    short = (texts.str.len_bytes() < 6).arg_true()
    filled = np.ones(len(texts), np.bool_)
    filled[short] = ~texts.gather(short).str.to_lowercase().is_in(list(MISSING)).to_numpy()
    moments = _parsed(texts, filled, _DAY_FIRST)
    if texts.str.contains(r"^\d\d?[/-]\d\d?[/-]").any():
        other = _parsed(texts, filled, _MONTH_FIRST)
        lead = np.count_nonzero(moments != NO_TIME) - np.count_nonzero(other != NO_TIME)
        if not lead and (differ := moments != other).any():
            return Times(moments, differ, "day-or-month")
        moments = other if lead < 0 else moments
    return Times(moments, filled & (moments == NO_TIME))


def _in_range(moments: Ints) -> Mask:
    return np.asarray((moments >= _YEAR_1000) & (moments < _YEAR_10000))


def _from_unix(numbers: Floats) -> Ints:
    moments = np.full(len(numbers), NO_TIME)
    for per_second in (1, 1e3, 1e6, 1e9):
        fits = (numbers >= _EARLIEST * per_second) & (numbers < _LATEST * per_second)
        moments[fits] = np.rint(numbers[fits] * (1e6 / per_second))
    return moments


def _parsed(texts: pl.Series, filled: Mask, order: Sequence[str]) -> Ints:
    moments = np.full(len(texts), NO_TIME)
    _parse(texts, np.flatnonzero(filled), list(_AS_PROGRAMS_WRITE), moments)
    if (left := filled & (moments == NO_TIME)).any():
        tidy = texts.str.replace_many(_ZONES | {", ": " "})
        tidy = tidy.str.replace(r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]* ", "")
        tidy = tidy.str.replace(r"(\d)T", "$1 ")
        forms = [*(date + clock for date in (*_DATES, *order) for clock in _CLOCKS), _MTURK]
        _parse(
            tidy, np.flatnonzero(left & tidy.str.contains(r"\d[-/. ]").to_numpy()), forms, moments
        )
        # Python knows the rarer forms of ISO 8601.
        left &= (moments == NO_TIME) & texts.str.contains(r"^\d{4}").to_numpy()
        for row, text in zip(np.flatnonzero(left), texts.filter(left), strict=True):
            with suppress(WakeduelError, ValueError):
                is_unix = len(text) > 8 and text[:9].isdecimal()
                unix = _from_unix(np.array([float(text)]))[0] if is_unix else None
                moments[row] = microseconds("", text.removesuffix(".0")) if unix is None else unix
    return moments


def _parse(texts: pl.Series, waiting: Ints, forms: list[str], moments: Ints) -> None:
    """Applies the first format that fits some of a sample, and so on with what is left."""

    def parse(rows: Ints, form: str) -> Ints:
        parsed = texts.gather(rows).str.to_datetime(form, time_unit="us", strict=False, cache=False)
        found = parsed.to_physical().fill_null(NO_TIME).to_numpy()
        return np.where(_in_range(found), found, NO_TIME)  # %Y takes 24 for a year too

    while len(waiting):
        sample = waiting[:: len(waiting) // _SAMPLE + 1]
        if (form := next((x for x in forms if (parse(sample, x) != NO_TIME).any()), None)) is None:
            return
        moments[waiting] = parse(waiting, form)
        waiting = waiting[moments[waiting] == NO_TIME]
        forms.remove(form)
