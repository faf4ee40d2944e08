"""Lines without quotes, split into columns with no string made for a cell that repeats another.

Voters, prompts and lengths have too many values for a dictionary of them to stay in the cache.
"""

from collections.abc import Iterable

import numpy as np

from wakeduel.core.counts import Ints
from wakeduel.files.table import Column

_WORD, _WIDEST = 8, 64
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def bare_columns(
    text: str, separator: str, width: int, places: Iterable[int]
) -> dict[int, Column] | None:
    """The columns at these places; None unless every line is `width` cells that need no parsing."""
    text = text.replace("\r\n", "\n") if "\r" in text else text
    if '"' in text or "\r" in text or not text.endswith("\n"):
        return None
    data = text.encode(errors="surrogatepass") + bytes(_WIDEST)
    octets = np.frombuffer(data, np.uint8)
    breaks = octets == ord("\n")
    ends = np.flatnonzero(breaks | (octets == ord(separator)))
    if len(ends) != width * np.count_nonzero(breaks) or not breaks[ends[width - 1 :: width]].all():
        return None
    starts = np.append(0, ends[:-1] + 1)
    if " " in text and (octets[starts] == ord(" ")).any():
        return None
    return {x: _column(data, starts[x::width].copy(), ends[x::width].copy()) for x in places}


def _column(data: bytes, starts: Ints, ends: Ints) -> Column:
    """Rows that hash alike and are alike share a value. After a collision, a value may recur."""
    rows, sizes = np.arange(len(starts)), ends - starts
    model = rows
    if (widest := int(sizes.max())) <= _WIDEST:
        at_each_byte = np.ndarray(len(data) - _WORD + 1, "<u8", data, strides=(1,))
        words = [
            at_each_byte[starts + skip] & _MASKS.take(sizes - skip, mode="clip")
            for skip in range(0, widest, _WORD)
        ]
        hashes = np.zeros(len(rows), np.uint64)
        for word in words:
            hashes = (hashes ^ (hashes >> 32) ^ word) * _MIXER
        bits = len(rows).bit_length() + 1
        slots = (hashes >> (64 - bits)).view(np.int64)
        holders = np.empty(1 << bits, np.int32)
        holders[slots] = rows
        model = holders[slots].astype(np.int64)
        for word in words:
            model = np.where(word[model] == word, model, rows)
    own = model == rows
    breaks = np.cumsum(spans := sizes[own] + 1)
    at = np.repeat(ends[own] + 1 - breaks, spans) + np.arange(breaks[-1])
    cells = np.frombuffer(data, np.uint8).take(at)
    cells[breaks - 1] = ord("\n")
    values = cells[:-1].tobytes().decode(errors="surrogatepass").split("\n")
    return Column(values, (np.cumsum(own, dtype=np.int32) - 1)[model])
