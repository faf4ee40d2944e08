"""One cell: any value as text, and text as a word, a number or nested data."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from wakeduel.files.vocabulary import MISSING

#: Starts a cell that was no text in its source, and is held as JSON. `str.strip` removes it.
NESTED = "\x1e"
#: A float's NaN is a blank everywhere but among counts. The text "NaN" may be a name.
NAN = NESTED + "NaN"
# 1,234 and 1.234 are a thousand to some, and just over one to others.
TWO_WAYS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\ufeff"
_LONGEST_WORD = 200
_EXACT_FLOATS = 2**53


def as_text(value: Any) -> str | None:
    """A whole number has no point, unless a float may have rounded it."""
    if value is None or isinstance(value, str):
        return value and str(value).encode(errors="backslashreplace").decode()
    if isinstance(value, (dict, list, tuple)):
        return NESTED + _as_json(value)
    if isinstance(value, (float, np.floating, Decimal)):
        if value != value:
            return NAN
        limit = 10**40 if isinstance(value, Decimal) else _EXACT_FLOATS
        if -limit < value < limit and value == int(value):
            return str(int(value))
        return str(value) if -limit < value < limit else f"{value:.16e}"
    if isinstance(value, Mapping) or (isinstance(value, np.ndarray) and value.ndim):
        return NESTED + _as_json(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else str(value)


_as_json = json.JSONEncoder(default=_plain, skipkeys=True).encode


def nested_texts(values: list[dict[Any, Any] | list[Any]]) -> list[str]:
    """As `as_text` gives them, but in one call of the encoder, which is slow to start."""
    parted: list[Any] = ["\0"] * (2 * len(values) - 1)
    parted[::2] = values
    found = (NESTED + _as_json(parted)[1:-1]).replace(', "\\u0000", ', "\n" + NESTED).split("\n")
    return found if len(found) == len(values) else [NESTED + _as_json(x) for x in values]


def from_json(text: str) -> Any:
    """None where it is not JSON."""
    try:
        return json.loads(text.strip())
    except (ValueError, RecursionError):
        return None


def trimmed(text: str) -> str:
    return "" if text == NAN else text.strip(_PADDING)


def folded(text: str) -> str:
    """A value without regard to case, padding, or a whole number's needless '.0'."""
    text = " ".join(unicodedata.normalize("NFKC", trimmed(text)).casefold().split())
    whole, _, rest = text.replace(",", ".").partition(".")
    return whole if rest and not rest.strip("0") and whole.lstrip("+-").isdecimal() else text


def is_missing(text: str) -> bool:
    return len(text) < 20 and trimmed(text).casefold() in MISSING


def key(text: str) -> str:
    """Only the letters and digits, so that 'Model A', 'modelA' and 'MODEL_A' are one."""
    return _key(text[:_LONGEST_WORD])


@lru_cache(1 << 15)
def _key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def number(text: str, *, grouped: bool = False) -> float:
    """NaN where it is missing, and infinity where it is no number. `grouped` settles '1,234'."""
    if is_missing(text):
        return math.nan
    text = unicodedata.normalize("NFKC", trimmed(text).replace("½", ".5"))
    text = text.replace("−", "-").removeprefix("'").removesuffix("%").strip()
    if (match := _GROUPED.fullmatch(text)) and (grouped or not TWO_WAYS.fullmatch(text)):
        text = text.replace(match[1], "")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return math.inf
    return value if math.isfinite(value) and "_" not in text else math.inf
