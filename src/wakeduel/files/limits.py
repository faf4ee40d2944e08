"""How much a file may hold. Bytes and lines are counted as they come, also out of an archive."""

from wakeduel.core.counts import MAX_CATALOGUE
from wakeduel.core.errors import WakeduelError
from wakeduel.files.faults import fault

MEGABYTE = 1 << 20
MAX_LINE = 16 * MEGABYTE
MAX_LINES = 200_000_000
MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_BYTES = 4_096 * MEGABYTE
MAX_WORKBOOK = 512 * MEGABYTE
#: Sums of counts stay exact in floating point far beyond this.
MAX_VOTES = 10**12


def too_large(place: str, what: str, limit: int, fix: str) -> WakeduelError:
    template = "{place}: {what} is larger than the limit of {megabytes:,} MB. {fix}."
    size = limit // MEGABYTE
    return fault("too-large", template, place=place, what=what, megabytes=size, fix=fix)


def check(place: str, **sizes: float) -> None:
    known = {
        "rows": (MAX_ROWS, "Give counts per pair instead"),
        "lines": (MAX_LINES, "Give counts per pair instead"),
        "columns": (MAX_COLUMNS, "Keep only those of the votes"),
        "votes": (MAX_VOTES, "Check that the right columns are read as counts"),
        "items": (MAX_CATALOGUE, "Check that the right columns are read as items"),
    }
    for unit, size in sizes.items():
        limit, fix = known[unit]
        if size > limit:
            template = "{place} has more than the limit of {limit:,} {unit}. {fix}."
            raise fault("too-many", template, place=place, limit=limit, unit=unit, fix=fix)
