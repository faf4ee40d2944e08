"""What a log says of its source besides the votes: how it was read, and the columns asked for."""

from collections.abc import Callable

import numpy as np

from wakeduel.core.counts import Ints
from wakeduel.core.errors import WakeduelError, counted
from wakeduel.files import limits
from wakeduel.files.layouts.exclusions import vote_id
from wakeduel.files.layouts.items import literal
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.table import Column


def summary(rows: Rows, size: int, times: Ints | None, items: int, how: str) -> str:
    """The first note, for a log of `size` rows. Too many votes are refused, and so are none."""
    table, votes = rows.table, int(size if times is None else times.sum(dtype=np.float64))
    limits.check(table.name, votes=votes)
    if table.size and not votes and not table.header.is_export:
        raise WakeduelError(f"{table.name} has rows, but no votes. {' '.join(rows.notes)}")
    return f"Read {counted(votes, 'vote')} on {counted(items, 'item')}: {how}."


def extras_of(rows: Rows, id_name: str | None, origin: Ints) -> dict[str, list[str | None]]:
    """`origin` is the table's row for each of the log's."""

    def cells(column: Column, clean: Callable[[str], str | None]) -> list[str | None]:
        return list(column.each(clean, object)[origin])

    extras = {
        name: cells(rows[found], lambda text: literal(rows.table, text) or None)
        for name in rows.header.request.extras
        if (found := rows.header.find(name)) is not None
    }
    if id_name is not None:
        extras["vote_id"] = cells(rows[id_name], lambda text: vote_id(rows, text))
    return extras
