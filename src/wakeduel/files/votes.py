"""Read votes from whatever people have.

A source becomes a table (`formats`), its header suggests which columns matter (`header`), and
the values settle which hold the items (`items`) and how they say who won (`results`).
Where they do not, `options` finds the flags that would.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Ints
from wakeduel.core.errors import WakeduelError, counted, quoted
from wakeduel.core.votes import VoteLog
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.formats.sources import read_table
from wakeduel.files.header import Request
from wakeduel.files.layouts import counting
from wakeduel.files.layouts.items import (
    Items,
    candidates,
    in_use,
    is_exact,
    literal,
    only_pair,
    read_items,
    refuse_third,
)
from wakeduel.files.layouts.offered_flags import with_flags
from wakeduel.files.layouts.outcomes import BLANK, SKIP, Outcomes
from wakeduel.files.layouts.reshaping import as_pairs, with_games_as_rows, with_parts_joined
from wakeduel.files.layouts.results import Layout, sided_layout
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.layouts.winners import result_layout
from wakeduel.files.reading import Reading, UnclearError
from wakeduel.files.table import Column, Table, among

_NO_CHOICES = Reading()


def read_votes(
    source: object, reading: Reading = _NO_CHOICES, *, extras: Sequence[str] = ()
) -> VoteLog:
    """The votes of a path, of "-" for standard input, of a frame or of tuples, in their order.

    `extras` names further columns to keep as text. Those that the source lacks are left out.
    """
    table = None
    try:
        table = read_table(source, Request(reading, tuple(extras)))
        return _votes(table)
    except UnclearError as error:
        raise with_flags(error, reading, table, _votes) from None


def _votes(table: Table) -> VoteLog:
    if (pairs := as_pairs(table)) is not None:
        table = pairs
    elif not table.header.recognised:
        for pair in table.header.item_pairs:
            refuse_third(Rows(table), pair)
        raise table.header.puzzled(table.place())
    table = with_parts_joined(with_games_as_rows(table))
    rows, items, layout = _understand(table)
    _check_columns(rows, items, layout)
    how = f"the items in {items.pair}, {layout.how}"
    id_name = None
    outcome: NDArray[np.integer]
    if layout.tallies is not None:
        rows.leave_out(layout.tallies.sum(axis=1) == 0, "no votes counted")
        _leave_out_mirrors(rows, items, layout.tallies)
        origin, outcome = np.nonzero(layout.tallies[rows.live])
        times: Ints | None = layout.tallies[rows.live][origin, outcome]
    else:
        assert layout.outcomes is not None
        rows.leave_out(layout.outcomes == SKIP, "skipped")
        rows.leave_out(layout.outcomes == BLANK, "no outcome")
        used = {*items.pair.columns, *layout.columns}
        count_name = counting.count_column(rows, items, layout.outcomes, used)
        times = counting.read_times(rows, count_name) if count_name else None
        how += f", the number of votes in {quoted(count_name)}" if count_name else ""
        if id_name := counting.id_column(rows):
            counting.leave_out_repeats(rows, id_name, items, layout.outcomes, times)
        _note_mirrors(rows, items, layout.outcomes)
        origin, outcome = None, among(layout.outcomes, rows.live)
        times = None if times is None or (times[rows.live] == 1).all() else times[rows.live]

    counting.note_not_blind(rows)
    _, names, left, right = in_use(rows, items)
    kept = slice(None) if origin is None else origin
    votes = _total(rows, len(outcome) if times is None else times.sum(dtype=np.float64))
    summary = f"Read {counted(votes, 'vote')} on {counted(len(names), 'item')}: {how}."
    return VoteLog(
        tuple(names),
        left[kept],
        right[kept],
        outcome.astype(np.int8),
        times,
        (summary, *table.notes, *rows.notes),
        _extras(rows, id_name, kept),
        is_exact(rows),
    )


def _understand(table: Table) -> tuple[Rows, Items, Layout]:
    rows = Rows(table)
    counting.leave_out_survey_rows(rows)
    counting.leave_out_headers(rows)
    counting.leave_out_events(rows)
    counting.leave_out_invalid(rows)
    sides, results = candidates(rows)
    if sides and (len(sides) == 1 or not results):
        trial = rows.trial()
        items = read_items(trial, only_pair(trial, sides))
        if layout := sided_layout(trial, items):
            return trial, items, layout
    if not results:
        raise table.header.puzzled(table.place())
    items = read_items(rows, only_pair(rows, results))
    return rows, items, result_layout(rows, items)


def _check_columns(rows: Rows, items: Items, layout: Layout) -> None:
    header, table = rows.header, rows.table
    used = (*items.pair.columns, *layout.columns)
    for name in used:
        for twin in header.twins(name) if name not in rows.named.values() else ():
            if twin not in used and rows.first(rows.differ(name, twin)) is not None:
                flags = items.pair.option()
                if name not in items.pair.columns:
                    flags = dict(zip(layout.choices, layout.columns, strict=False))
                raise rows.unclear(
                    f"the columns {quoted(name)} and {quoted(twin)} share a name, but differ. "
                    "Remove one, or name the right one.",
                    [flags, {choice: twin if x == name else x for choice, x in flags.items()}],
                )
    if table.short:
        widths = np.full(table.size, len(header.names))
        widths[list(table.short)] = list(table.short.values())
        last = max(used, key=header.position)
        rows.refuse(
            widths <= header.position(last),
            lambda row: (
                f"there are only {widths[row]} cells, and none for {quoted(last)}. "
                "Complete the row, or remove it."
            ),
        )
        rows.remark(widths < len(header.names), "Read {rows} with fewer cells than the header")


def _leave_out_mirrors(rows: Rows, items: Items, tallies: Ints) -> None:
    """A head-to-head table often lists every pair from both sides, which is not twice the votes."""
    has_roles = items.pair.sides.kind in terms.SIDE_SPELLINGS  # home and away are other matches
    if not has_roles and _is_mirrored(rows, items, tallies):
        rows.leave_out(items.left > items.right, "the same counts again, from the other side")


def _note_mirrors(rows: Rows, items: Items, outcomes: Outcomes) -> None:
    """Game logs by team and opponent often hold each match once for each team."""
    if items.pair.sides.kind == "opponent" and _is_mirrored(
        rows, items, outcomes[:, None] == np.arange(3)
    ):
        rows.notes.append(
            "Every result also appears from the other side, and both were counted. If those are "
            "the same matches, keep one row for each, or the intervals are too narrow."
        )


def _is_mirrored(rows: Rows, items: Items, tallies: Ints) -> bool:
    records = np.column_stack([items.left, items.right, tallies])[rows.live]
    if len(records) < 6 or 2 * np.count_nonzero(records[:, 0] < records[:, 1]) != len(records):
        return False
    own, mirrored = (x[np.lexsort(x.T)] for x in (records, records[:, [1, 0, 3, 2, 4]]))
    return np.array_equal(own, mirrored)


def _total(rows: Rows, votes: float) -> int:
    table = rows.table
    if votes > limits.MAX_VOTES:
        raise WakeduelError(
            f"{table.name} counts more than the limit of {limits.MAX_VOTES:,} votes. "
            "Check that the right columns are read as counts."
        )
    if table.size and not votes and not table.header.is_export:
        raise WakeduelError(f"{table.name} has rows, but no votes. {' '.join(rows.notes)}")
    return int(votes)


def _extras(rows: Rows, id_name: str | None, kept: Ints | slice) -> dict[str, list[str | None]]:
    def cells(column: Column, clean: Callable[[str], str | None]) -> list[str | None]:
        return list(column.each(clean, object)[rows.live][kept])

    extras = {
        name: cells(rows[found], lambda text: literal(rows.table, text) or None)
        for name in rows.header.request.extras
        if (found := rows.header.find(name)) is not None
    }
    if id_name is not None:
        extras["vote_id"] = cells(rows[id_name], lambda text: counting.vote_id(rows, text))
    return extras
