"""A schedule of who is available, from a text file."""

import functools
import re

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.files import limits
from wakeduel.files.formats.text import numbered_lines
from wakeduel.files.formats.unpacking import FilePath

_MAX_CELLS = 10**9
_SEPARATORS = re.compile(r'[\s,;"]+')
# A spreadsheet's #N/A or #REF! is a broken cell, not a comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
_ITEM = re.compile(r"([0-9]{1,9})(?:\.0+)?")


def read_schedule(path: FilePath, items: int) -> NDArray[np.bool_]:
    """One round a line, of item numbers from 1. An empty line is a round with nobody."""
    table = bytearray()
    most_rounds = min(limits.MAX_ROWS, _MAX_CELLS // items)
    parse = functools.lru_cache(4096)(_round)
    for line, text in numbered_lines(path):
        listed = _COMMENT.split(text, 1)[0]
        if listed != text and not listed.strip(' \t"'):
            continue
        try:
            table += parse(listed, items)
        except ValueError as error:
            raise WakeduelError(f"{path}, line {line}: {error}") from None
        if len(table) > most_rounds * items:
            raise WakeduelError(
                f"{path}, line {line}: a schedule of {items:,} items has at most "
                f"{most_rounds:,} rounds. Shorten it."
            )
    if 1 not in table:
        raise WakeduelError(
            f"{path} names no item. Write one round a line, as item numbers from 1: 1 3 4"
        )
    return np.frombuffer(table, np.bool_).reshape(-1, items)


def _round(text: str, items: int) -> bytes:
    available = bytearray(items)
    for word in filter(None, _SEPARATORS.split(text, items + 2)):
        if not (match := _ITEM.fullmatch(word)):
            raise ValueError(
                f"{quoted(word)} is not an item's number. List the round's items, as in 1 3 4, "
                "and start any other line with #."
            )
        if not 1 <= (number := int(match[1])) <= items:
            raise ValueError(
                f"there is no item {number}. List the available items by number, "
                f"from 1 to {items:,}."
            )
        if available[number - 1]:  # most likely a row of flags, which must not pass for item 1
            raise ValueError(
                f"item {number} is there twice. List each available item's number once, "
                "not a 0 or 1 for every item."
            )
        available[number - 1] = True
    return bytes(available)
