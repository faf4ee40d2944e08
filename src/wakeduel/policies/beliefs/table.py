"""A hash table by segment and pair, whose memory follows the pairs that have met."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import entry, kernel

#: Each holds two sums, which count only while its `era` is its items'. A key of 0 marks a free one.
_ENTRY = np.dtype(
    [("key", np.uint64), ("one", float), ("other", float), ("era", np.uint32), ("odd", bool)],
    align=True,
)
Table = NDArray[np.void]

_ITEM_BITS = 21
# A few pairs among so many places seldom collide.
_LEAST_PLACES, _MOST_FULL = 4096, 0.75


def empty_table() -> Table:
    return np.zeros(_LEAST_PLACES, _ENTRY)


@kernel
def key_of(segment: int, i: int, j: int) -> np.uint64:
    """Segments count from -1."""
    return np.uint64((((segment + 2) << _ITEM_BITS | max(i, j)) << _ITEM_BITS) | min(i, j))


@kernel
def lower_item(key: np.uint64) -> int:
    return int(np.int64(key) & ((1 << _ITEM_BITS) - 1))


@kernel
def look_up(table: Table, key: np.uint64) -> Any:
    """The key's entry, or else the free one that it would take."""
    mixed = (key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    place = (mixed * np.uint64(len(table))) >> np.uint64(32)
    while (table[place]["key"] != key) & (table[place]["key"] != 0):
        place = place + np.uint64(1) if place + np.uint64(1) < len(table) else np.uint64(0)
    return table[place]


@kernel
def claim(found: Any, key: np.uint64, era: int) -> bool:
    """Make what `look_up` found ready to be added to. True if it was free."""
    was_free: bool = found["key"] == 0
    if was_free | (found["era"] != era):
        found["key"], found["era"] = key, era
        found["one"], found["other"], found["odd"] = 0.0, 0.0, False
    return was_free


def with_room(table: Table, taken: int, wanted: int) -> Table:
    """This table, which has so many entries, or a larger copy: for `wanted` in all."""
    if wanted <= _MOST_FULL * len(table):
        return table
    larger = np.zeros(3 * max(len(table), wanted) // 2, _ENTRY)
    if taken:
        _copy(table, larger)
    return larger


@entry
def _copy(table: Table, larger: Table) -> None:
    for old in table:
        if old["key"] != 0:
            new = look_up(larger, old["key"])
            new["key"], new["one"], new["other"] = old["key"], old["one"], old["other"]
            new["era"], new["odd"] = old["era"], old["odd"]
