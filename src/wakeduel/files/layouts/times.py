"""A column of dates or times, as microseconds since 1970. Without a zone they are in UTC."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from wakeduel.core.context import NO_TIME, microseconds
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import WakeduelError
from wakeduel.files.layouts.context_values import NOTHING, plain_numbers
from wakeduel.files.polars_threads import polars_hangs
from wakeduel.files.table import Cells, Column, Mask, as_column, look_up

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
_MTURK = "%B %d %H:%M:%S %z %Y"
_ZONES = {" UTC": " +0000", " GMT": " +0000", " PST": " -0800", " PDT": " -0700"}
_TWO_WAYS = re.compile(r"\n\d\d?[/-]\d\d?[/-]")
_SAMPLE = 50
# Unix times lie between these seconds, so that no duration or 202401311430 passes for one.
_EARLIEST, _LATEST = 3e8, 4.2e9
_YEAR_1000, _YEAR_10000 = np.array(["1000", "10000"], "datetime64[us]").view(np.int64).tolist()


class Times(NamedTuple):
    moments: Ints
    #: The rows that hold something else than a time or a blank, and what is wrong with them.
    bad: Mask
    problem: str = (
        "is not a date or a time. Write it as 2024-01-31, as 2024-01-31T14:30:00+01:00 or as "
        "Unix time."
    )


def read_times(cells: Cells) -> Times:
    if not isinstance(cells, Column) and cells.dtype.kind == "M":
        moments = cells.astype("datetime64[us]").view(np.int64)
        return Times(moments, (moments != NO_TIME) & ~_in_range(moments))
    if (numbers := plain_numbers(cells)) is not None:
        moments = _from_unix(numbers)
        bad = (moments == NO_TIME) & ~np.isnan(numbers)
        if (moments != NO_TIME).any() or not (numbers > 1e7).any():  # or else, as in 20240131
            return Times(moments, bad)
    values, codes = as_column(cells)
    texts = list(map(str.strip, values))
    filled = ~np.fromiter(map(NOTHING.__contains__, texts), np.bool_, len(texts))
    moments = _parsed(texts, filled, _DAY_FIRST)
    if _TWO_WAYS.search("\n".join(["", *texts])):
        other = _parsed(texts, filled, _MONTH_FIRST)
        lead = np.count_nonzero(moments != NO_TIME) - np.count_nonzero(other != NO_TIME)
        if not lead and (differ := moments != other).any():
            problem = (
                "could have the day or the month first, and the column does not settle which. "
                "Write the dates as 2024-01-31."
            )
            return Times(look_up(moments, codes), look_up(differ, codes), problem)
        moments = other if lead < 0 else moments
    return Times(look_up(moments, codes), look_up(filled & (moments == NO_TIME), codes))


def _in_range(moments: Ints) -> Mask:
    return np.asarray((moments >= _YEAR_1000) & (moments < _YEAR_10000))


def _from_unix(numbers: Floats) -> Ints:
    moments = np.full(len(numbers), NO_TIME)
    for per_second in (1, 1e3, 1e6, 1e9):
        fits = (numbers >= _EARLIEST * per_second) & (numbers < _LATEST * per_second)
        moments[fits] = np.rint(numbers[fits] * (1e6 / per_second))
    return moments


def _parsed(texts: Sequence[str], filled: Mask, order: Sequence[str]) -> Ints:
    moments = np.full(len(texts), NO_TIME)
    if filled.any() and not polars_hangs():
        _parse_by_formats(texts, filled, (*_DATES, *order), moments)
    # Python knows the rarer forms of ISO 8601.
    for index in np.flatnonzero(filled & (moments == NO_TIME)).tolist():
        with suppress(WakeduelError, ValueError):
            text = texts[index]
            is_unix = len(text) > 8 and text[:9].isdecimal()
            moments[index] = (
                _from_unix(np.array([float(text)]))[0] if is_unix else microseconds("", text)
            )
    return moments


def _parse_by_formats(
    texts: Sequence[str], filled: Mask, dates: Sequence[str], moments: Ints
) -> None:
    """Applies the first format that fits some of a sample, and so on with what is left."""
    import polars as pl

    def parse(column: pl.Series, form: str) -> Ints:
        parsed = column.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        found = parsed.to_physical().fill_null(NO_TIME).to_numpy()
        return np.where(_in_range(found), found, NO_TIME)  # %Y takes 24 for a year too

    def parse_the_rest(column: pl.Series, waiting: Ints, forms: list[str]) -> None:
        while len(waiting):
            sample = column.gather(waiting[:: len(waiting) // _SAMPLE + 1])
            form = next((x for x in forms if (parse(sample, x) != NO_TIME).any()), None)
            if form is None:
                return
            moments[waiting] = parse(column.gather(waiting), form)
            waiting = waiting[moments[waiting] == NO_TIME]
            forms.remove(form)

    with suppress(UnicodeError):
        column = pl.Series(texts, dtype=pl.String)
        parse_the_rest(column, np.flatnonzero(filled), list(_AS_PROGRAMS_WRITE))
        if (left := filled & (moments == NO_TIME)).any():
            column = column.str.replace_many(_ZONES | {", ": " "})
            column = column.str.replace(r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]* ", "")
            column = column.str.replace(r"(\d)T", "$1 ")
            forms = [*(date + clock for date in dates for clock in _CLOCKS), _MTURK]
            left &= column.str.contains(r"\d[-/. ]").to_numpy()
            parse_the_rest(column, np.flatnonzero(left), forms)
