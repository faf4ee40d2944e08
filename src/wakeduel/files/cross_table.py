"""A square table of how often each row's item beat each column's."""

from dataclasses import replace

import numpy as np

from wakeduel.counts import MAX_ITEMS
from wakeduel.files import words
from wakeduel.files.header import Header
from wakeduel.files.numbers import LONE_HALF, counts_in, number, refuse_unknown_counts
from wakeduel.files.rows import Rows
from wakeduel.files.table import Column, Table, too_many_items


def as_pairs(table: Table) -> Table | None:
    """The same counts with one row for each winner and loser; None if it is no cross table."""
    corner, *headings = table.header.names or [""]
    if table.header.reading.columns() or table.size != len(headings) or table.size < 2:
        return None
    named = table.header.recognised and table.header.names_outcome
    if len(table.columns) <= table.size or (named and table.size < 3):
        return None
    winners = table.columns[corner]
    labels = [words.trimmed(winners.cell(row)) for row in range(table.size)]
    if sorted(labels) != sorted(headings):
        return None
    if all(number(table.columns[x].cell(row)) == 0.5 for row, x in enumerate(labels)):
        return None  # chances, and not counts
    if table.size > MAX_ITEMS:
        raise too_many_items(table.name, f"{table.size:,}")
    rows = Rows(table)
    counts = np.zeros((table.size, table.size))
    for index, name in enumerate(headings):
        rows.live = np.array([label != name for label in labels])  # the diagonal holds anything
        refuse_unknown_counts(rows, name)
        counts[:, index] = counts_in(rows, name, step=0.5) * rows.live
    notes = list(table.notes)
    if labels[-1] == headings[-1] and words.TOTAL.fullmatch(words.key(labels[-1])):
        counts[-1] = counts[:, -1] = 0
        notes.append(f"Left out the totals under {labels[-1]!r}.")
    halves = counts % 1 > 0
    if halves.any():
        row_of = np.array(list(map({x: i for i, x in enumerate(labels)}.get, headings)))
        rows.live = np.ones(table.size, np.bool_)
        lone = halves & ~halves[np.ix_(row_of, np.argsort(row_of))].T
        for index, name in enumerate(headings):
            rows.refuse_value(lone[:, index], name, LONE_HALF)
        halves &= np.arange(table.size)[:, None] < row_of
        notes.append("Took half a win for each side as one tie.")
    won, tied = np.nonzero(counts >= 1), np.nonzero(halves)
    row, column = np.concatenate([won, tied], axis=1)
    times = np.append(counts[won], np.ones(len(tied[0]))).astype(np.int64)
    values, codes = np.unique(times, return_inverse=True)
    lost = words.key(corner).startswith(("loser", "losing"))
    down, across = ("loser", "winner") if lost else ("winner", "loser")
    verb = "lost to" if lost else "beat"
    columns = {
        down: Column(labels, row.astype(np.int32)),
        across: Column(headings, column.astype(np.int32)),
        "wins": Column(list(map(str, values)), codes.astype(np.int32)),
        "tie": Column(["no", "yes"], (np.arange(len(row)) >= len(won[0])).astype(np.int32)),
    }
    request = table.header.request
    request = replace(request, reading=replace(request.reading, count="wins"))
    return replace(
        table,
        header=Header(list(columns), request),
        columns=columns,
        size=len(row),
        numbers=(row + 1).astype(np.int32) if table.numbers is None else table.numbers[row],
        short={},
        notes=[*notes, f"Took each cell as how often its row's item {verb} its column's."],
    )
