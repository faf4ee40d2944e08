"""How much a file may hold. Each limit is checked while reading, also inside a compressed file."""

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import MAX_CATALOGUE, MAX_ITEMS
from wakeduel.core.errors import WakeduelError

MEGABYTE = 1 << 20

MAX_LINE = 16 * MEGABYTE
MAX_LINES = 200_000_000
MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_DEPTH = 100
MAX_BYTES = 16_384 * MEGABYTE
#: A JSON object that wraps all the votes is parsed in one piece, unlike a list or JSON Lines.
MAX_DOCUMENT = 128 * MEGABYTE
MAX_WORKBOOK = 512 * MEGABYTE
#: Sums of counts stay exact in floating point far beyond this.
MAX_VOTES = 10**12
_NEARLY_ALL = 0.95


def megabytes(limit: int) -> str:
    return f"{limit // MEGABYTE:,} MB"


def too_large(subject: str, limit: int, fix: str) -> WakeduelError:
    return WakeduelError(f"{subject} than the limit of {megabytes(limit)}. {fix}.")


def check(name: str, *, rows: int = 0, lines: int = 0, columns: int = 0, votes: float = 0) -> None:
    for size, limit, unit, fix in (
        (rows, MAX_ROWS, "rows", "Give counts per pair instead"),
        (lines, MAX_LINES, "lines", "Give counts per pair instead"),
        (columns, MAX_COLUMNS, "columns", "Keep only those of the votes"),
        (votes, MAX_VOTES, "votes", "Check that the right columns are read as counts"),
    ):
        if size > limit:
            raise WakeduelError(f"{name} has more than the limit of {limit:,} {unit}. {fix}.")


def too_many_items(
    name: str, items: str, flags: str = "--left and --right", limit: int = MAX_CATALOGUE
) -> WakeduelError:
    return WakeduelError(
        f"{name} has {items} items, more than the limit of {limit:,}. Use fewer items, or if "
        f"the wrong columns were read, name the items' columns with {flags}."
    )


def check_items_recur(name: str, flags: str, *columns: NDArray[np.int32]) -> None:
    """Refuse a long column in which nearly every cell is an item seen nowhere else, as ids are."""
    if max(x.max(initial=0) for x in columns) >= MAX_ITEMS:
        seen = np.bincount(np.concatenate(columns))
        if np.count_nonzero(once := seen == 1) > MAX_ITEMS and any(
            once[column].mean() > _NEARLY_ALL for column in columns
        ):
            raise WakeduelError(
                f"{name} has {np.count_nonzero(seen):,} items, and nearly every row names one that "
                "no other row does. One vote cannot rate an item. If ids or texts were read as "
                f"items, name the items' columns with {flags}."
            )
