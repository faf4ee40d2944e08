"""A column of context as a label or as numbers. Only the rows that count are looked at."""

import math
import re
from contextlib import suppress
from itertools import count, repeat

import numpy as np

from wakeduel.core.context import Label
from wakeduel.core.counts import Floats
from wakeduel.core.values import LONGEST_LABEL, spelt, storable
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.table import Cells, Column, as_column, look_up, occurring

#: How programs write a missing value.
NOTHING = frozenset(
    spell(word) for word in terms.MISSING for spell in (str.lower, str.upper, str.title)
) | {"NaN", "NaT"}
_AS_NUMBER = dict.fromkeys(NOTHING, "nan")
_POINTED = re.compile(r"-?\d{1,15}[.,]0")
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def live_cells(rows: Rows, cells: Cells) -> Cells:
    """With blanks in the rows that were left out, and without the values that only those held."""
    if rows.live.all():
        return cells
    if not isinstance(cells, Column):
        return np.where(
            rows.live, cells, np.array("NaT" if cells.dtype.kind == "M" else "nan", cells.dtype)
        )
    seen = occurring(cells.codes[rows.live], len(cells.values))
    values = list(map(cells.values.__getitem__, np.flatnonzero(seen).tolist()))
    codes = look_up(np.cumsum(seen, dtype=np.int32), cells.codes) * rows.live
    return Column(["", *values], codes)


def as_label(
    cells: Cells, *, blanks: frozenset[str] = frozenset([""]), exact: bool = False
) -> Label:
    # There may be a value for each vote, so every step over all of them is one call.
    values, codes = as_column(cells)
    texts = list(values if exact else map(str.strip, values))
    if storable(joined := "".join(texts)) != joined:
        texts = list(map(storable, texts))
    if not exact and all(text in blanks or _POINTED.fullmatch(text) for text in texts):
        # As pandas writes a column of whole numbers that has a blank.
        texts = [text if text in blanks else text[:-2] for text in texts]
    if not exact and max(map(len, texts), default=0) > LONGEST_LABEL:
        texts = list(map(spelt, texts))
    distinct = dict.fromkeys(texts)
    for blank in blanks:
        distinct.pop(blank, None)
    if len(distinct) == len(texts):
        return Label(tuple(texts), codes)
    places = dict(zip(distinct, count()))
    renumbered = np.fromiter(map(places.get, texts, repeat(-1)), np.int32, len(texts))
    return Label(tuple(distinct), look_up(renumbered, codes))


def plain_numbers(cells: Cells) -> Floats | None:
    """NaN for a blank; None unless every value is a number as a program writes it."""
    if not isinstance(cells, Column):
        return cells
    with suppress(ValueError):
        texts = map(_AS_NUMBER.get, cells.values, cells.values)
        numbers = np.fromiter(map(float, texts), np.float64, len(cells.values))
        return None if "_" in "".join(cells.values) else look_up(numbers, cells.codes)
    return None


def as_numbers(cells: Cells, *, are_whole: bool = False) -> Floats:
    """NaN for a blank, and infinity for what is no number, or may be either of two."""
    plain = plain_numbers(cells)
    if not isinstance(cells, Column):
        return cells
    if plain is not None and not (are_whole and "." in "".join(cells.values)):
        return plain
    texts = list(map(str.strip, cells.values))
    settled = [x for x in texts if not terms.TWO_WAYS.fullmatch(x)]
    points = {_decimal_mark(x) for x in settled} - {""}
    if not points and are_whole:
        points = {"none"}

    def number(text: str) -> float:
        if not terms.TWO_WAYS.fullmatch(text):
            return _TRUTHS[text.lower()] if text.lower() in _TRUTHS else terms.number(text)
        if not points and "," in text:
            return math.inf
        return terms.number(text, grouped=text[-4] not in (points or {"."}))

    return look_up(np.array(list(map(number, texts)), np.float64), cells.codes)


def _decimal_mark(text: str) -> str:
    """The mark that a number shows to be its column's decimal one, if it shows any."""
    mark = max(".,", key=text.rfind)
    if mark not in text:
        return ""
    return mark if text.count(mark) == 1 else ".,".replace(mark, "")
