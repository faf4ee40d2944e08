"""Rows of cells, as in CSV or a sheet: find the header, and gather what lies under it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.context_columns import Load
from wakeduel.files.header import TRIPLE, Header, Request, distinct_names
from wakeduel.files.reading import Reading
from wakeduel.files.table import Growing, Table

#: The header is looked for among this many rows that are not empty.
TOP_ROWS = 60
#: So few rows at a time stay in the cache, and do not wake the garbage collector.
BATCH = 500

_PLAIN_OUTCOMES = terms.words("left right tie draw skip modela modelb a b leftvote rightvote")
_RULE = re.compile(r"[-=:+\s]*")


class Row(NamedTuple):
    number: int
    cells: Sequence[str]


class Top(NamedTuple):
    """Where a grid starts: at row `start` of the top rows, after any title and the header."""

    header: Header
    start: int
    number: int | None


def is_empty(cells: Sequence[str]) -> bool:
    return not terms.trimmed("".join(cells))


def are_plain(first_cells: Sequence[str]) -> bool:
    """Whether none of these rows can be empty, a rule or a comment."""
    cells = set(first_cells)
    return "" not in cells and "".join(map(itemgetter(0), cells)).isalnum()


def find_header(name: str, rows: Sequence[Row], request: Request) -> Top | None:
    """The first row that names the columns of votes."""
    for index, (number, cells) in enumerate(rows):
        limits.check(f"{name}, line {number}", columns=len(cells))
        if len(cells) < 2 or (index == 0 and _is_triples(rows) and not _is_named(cells, request)):
            continue
        names, below = list(cells), rows[index + 1 :]
        uncommented = (row.cells for row in below if not row.cells[0].startswith("#"))
        if re.match("#.", cells[0]) and _is_named(next(uncommented, ()), request):
            continue  # a comment that describes the columns
        numbered = (x.cells[0] == str(i) for i, x in enumerate(below, 1))
        if below and all(len(x.cells) == len(cells) + 1 for x in below) and all(numbered):
            names.insert(0, "")  # R leaves the column of row numbers without a header
        if (header := Header(distinct_names(names), request)).recognised:
            return Top(header, index + 1, number)
    return None


def guess_header(rows: Sequence[Row], request: Request) -> Top:
    """Where no row is recognised: the likeliest, for a cross table or for the message."""
    if _is_triples(rows) and not request.reading.columns():
        return Top(Header(TRIPLE, request), 0, None)
    unflagged = Request(Reading())
    known = (i for i, row in enumerate(rows) if _is_named(row.cells, unflagged))
    filled = [sum(map(bool, row.cells)) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    full = (i for i, cells in enumerate(filled) if cells >= max(usual - 1, min(usual, 2)))
    index = next(chain(known, full))
    return Top(Header(distinct_names(rows[index].cells), request), index + 1, rows[index].number)


def _is_named(cells: Sequence[str], request: Request) -> bool:
    return Header(distinct_names(cells), request).recognised


def _is_triples(rows: Sequence[Row]) -> bool:
    """Whether the first row is a vote already: two items and an outcome."""
    if len(cells := rows[0].cells) != 3 or not all(cells):
        return False
    outcome = terms.key(cells[2])
    is_outcome = outcome in _PLAIN_OUTCOMES or cells[2] in cells[:2]
    return is_outcome and not Header(cells, Request(Reading())).matching(terms.WINNER)


class Grid(Growing):
    def __init__(self, name: str, top: Top, unit: str, *, is_spaced: bool = False) -> None:
        super().__init__(name, top.header, unit, top.number)
        self.width = len(top.header.names)
        self.wanted: dict[str | Load, int] = top.header.wanted | self.context.loads
        self._comments: list[int] = []
        self._is_spaced = is_spaced
        if top.number is None:
            self.table.notes.append("There is no header: took the columns as left, right, outcome.")

    def add_rows(self, rows: Sequence[Sequence[str]], numbers: Sequence[int]) -> None:
        columns = list(zip(*rows, strict=True)) if set(map(len, rows)) == {self.width} else []
        if not (columns and are_plain(columns[0])):
            kept: dict[int, Sequence[str]] = {}
            for index, cells in enumerate(rows):
                if len(cells) == self.width and cells[0][:1].isalnum():
                    kept[index] = cells
                elif not self._is_furniture(numbers[index], cells):
                    kept[index] = self._fitted(numbers[index], cells, self.table.size + len(kept))
            numbers = [numbers[index] for index in kept]
            columns = list(zip(*kept.values(), strict=False)) or [()] * self.width
        self.add({name: columns[index] for name, index in self.wanted.items()}, numbers)

    def _is_furniture(self, number: int, cells: Sequence[str]) -> bool:
        text = terms.trimmed("".join(cells))
        if not text or (_RULE.fullmatch(text) and ("---" in text or "===" in text)):
            return True
        if not self.table.header.is_export and cells[0].startswith("#"):
            fits = len(cells) >= self.width and is_empty(cells[self.width :])
            # Where spaces separate, any comment has cells, but a bare # is no name.
            if not fits or is_empty(cells[1:]) or (self._is_spaced and not cells[0].strip("#")):
                self._comments.append(number)
                return True
        return False

    def _fitted(self, number: int, cells: Sequence[str], row: int) -> Sequence[str]:
        if len(cells) < self.width:
            self.table.short[row] = len(cells)
            return [*cells, *[""] * (self.width - len(cells))]
        if not is_empty(extra := cells[self.width :]):
            if not self.table.header.recognised:
                raise self.table.header.puzzled(self.table.place())
            raise WakeduelError(
                f"{self.table.name}, {self.table.unit} {number}: there are {len(cells):,} cells, "
                f"but the header has {self.width}, so {quoted(next(filter(None, extra)))} has no "
                'column. Put a name that holds the separator in quotes: "Smith, Ann".'
            )
        return cells

    def finish(self) -> Table:
        if self._comments:
            self.table.notes.append(
                f"Skipped {len(self._comments):,} comment(s) starting with # "
                f"(first: {self.table.unit} {self._comments[0]})."
            )
        return super().finish()


def grid_table(name: str, rows: Iterable[Row], request: Request, unit: str = "row") -> Table:
    """From rows whose length means nothing, as in a sheet."""
    filled = (row for row in rows if not is_empty(row.cells))
    if not (first := list(islice(filled, TOP_ROWS))):
        raise WakeduelError(f"{name} is empty. It needs a header and a row for each vote.")
    top = find_header(name, first, request) or guess_header(first, request)
    grid = Grid(name, top, unit)
    blanks = [""] * grid.width
    # Cells beside the table are remarks: nothing can have pushed them there.
    below = chain(first[top.start :], filled)
    while batch := list(islice(below, BATCH)):
        even = [[*row.cells, *blanks][: grid.width] for row in batch]
        grid.add_rows(even, [row.number for row in batch])
    return grid.finish()
