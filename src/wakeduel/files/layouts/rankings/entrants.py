"""What every layout of rankings is brought into: a name, a vote and a rank for each entrant."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import quoted
from wakeduel.core.rankings import ranges
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.reading import Option
from wakeduel.files.shapes import Series
from wakeduel.files.table import Column, Mask, as_text

#: The slot of an entrant that has no cell.
UNLISTED = -1


class Spread(NamedTuple):
    """A cell for each entrant, row by row, and where in the table it stands."""

    texts: Column
    rows: Ints
    #: Its position among those of its row.
    slots: Ints
    #: The column of each slot, or the one of all.
    headings: Sequence[str]

    def take(self, chosen: Mask | Ints) -> "Spread":
        texts = Column(self.texts.values, self.texts.codes[chosen])
        return Spread(texts, self.rows[chosen], self.slots[chosen], self.headings)

    def in_rows(self, rows: Rows, chosen: Mask) -> Mask:
        """The rows that hold any of these."""
        return np.bincount(self.rows[chosen], minlength=rows.table.size) > 0

    def refuse(self, rows: Rows, bad: Mask, problem: str, *options: Option) -> None:
        def say(row: int) -> str:
            at = int((bad & (self.rows == row)).argmax())
            heading = self.headings[min(self.slots[at], len(self.headings) - 1)]
            return f"{quoted(self.texts.cell(at))} in {quoted(heading)} {problem}"

        if bad.any():
            rows.refuse(self.in_rows(rows, bad), say, *options)


class Entrants(NamedTuple):
    how: str
    #: The columns that were read, which are then no context.
    used: Sequence[str]
    names: Spread
    #: Equal for the entrants of one vote.
    votes: Ints
    #: Lower is better. NaN for one that is not in the vote after all.
    ranks: Floats
    #: The columns of the names, if those may have features beside them.
    series: Series | None = None
    #: Whether the slots tell where each item stood. If not, the best is put first.
    has_sides: bool = False
    #: Whether each has a row of its own.
    is_long: bool = False
    #: How many votes each entrant's stands for, where the layout itself says so.
    times: Ints | None = None
    #: Whether a voter may have had more items to choose from than the vote lists.
    is_ballot: bool = False

    def take(self, chosen: Mask | Ints) -> "Entrants":
        return self._replace(
            names=self.names.take(chosen),
            votes=self.votes[chosen],
            ranks=self.ranks[chosen],
            times=None if self.times is None else self.times[chosen],
        )


def stacked(rows: Rows, names: Sequence[str]) -> Spread:
    """The cells of some columns, in the rows that count."""
    live, columns = np.flatnonzero(rows.live), [rows[name] for name in names]
    starts = np.cumsum([0, *(len(column.values) for column in columns)], dtype=np.int32)
    codes = np.column_stack([x.codes[live] + at for x, at in zip(columns, starts, strict=False)])
    texts = Column([value for column in columns for value in column.values], codes.ravel())
    return Spread(texts, live.repeat(len(names)), np.tile(np.arange(len(names)), len(live)), names)


def unrolled(rows: Rows, name: str, column: Column, parse: Callable[[str], list[Any]]) -> Spread:
    """The parts of each cell of a column, in the rows that count."""
    live, lists = np.flatnonzero(rows.live), list(map(parse, column.values))
    lengths = np.array(list(map(len, lists)), np.int64)
    parts, codes = Column.of([x for each in lists for x in each]), column.codes[live]
    sizes = lengths[codes]
    own = ranges((lengths.cumsum() - lengths)[codes], sizes)
    slots = ranges(np.zeros_like(sizes), sizes)
    return Spread(Column(parts.values, parts.codes[own]), live.repeat(sizes), slots, [name])


def json_list(text: str) -> list[Any] | None:
    if not text.lstrip().startswith("["):
        return None
    try:
        return list(json.loads(text))
    except (ValueError, RecursionError):
        return None


def listed(rows: Rows, field: str) -> Spread:
    """The values of a field that holds a list in each row."""
    first, *rest = (rows[name] for name in rows.header.shapes.lists[field])
    if rest:  # its first value, and the second or all the others
        both = zip(*(x.each(str, object) for x in (first, *rest)), strict=True)
        first = Column.of([[x, *(json_list(y) or [y])] for x, y in both])
    return unrolled(rows, field, first, lambda x: [*map(as_text, json_list(x) or [x])])


def leave_out_remarks(rows: Rows) -> None:
    filled = sum(column.each(lambda x: bool(x.strip())) for column in rows.table.columns.values())
    below = np.arange(rows.table.size) > np.flatnonzero(filled > 1).max(initial=-1)
    rows.leave_out(below, "a remark under the table")


def refuse_short(rows: Rows, name: str, needed: Mask | bool = True) -> None:
    """In a row that ends early, the cells may have moved."""
    short = np.zeros(rows.table.size, np.bool_)
    position = rows.header.position(name)
    short[[row for row, width in rows.table.short.items() if width <= position]] = True
    problem = f"there is no cell for {quoted(name)}. Complete the row, or remove it."
    rows.refuse(short & needed, problem)


def repeats(votes: Ints, values: Any) -> Mask:
    """The entrants whose value came before in their vote."""
    order = np.lexsort((values, votes))
    again = np.zeros(len(order), np.bool_)
    again[order[1:]] = (np.diff(votes[order]) == 0) & (values[order][1:] == values[order][:-1])
    return again


def varies(votes: Ints, values: Any) -> bool:
    """Whether the entrants of some vote differ in this. Two NaN do not."""
    one = np.zeros(votes.max(initial=0) + 1, values.dtype)
    one[votes] = values
    return not np.array_equal(one[votes], values, equal_nan=True)
