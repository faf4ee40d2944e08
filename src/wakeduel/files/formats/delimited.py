"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import Any

from wakeduel.core.errors import WakeduelError
from wakeduel.files import limits
from wakeduel.files.formats import grid as grids
from wakeduel.files.formats.bare_cells import bare_columns
from wakeduel.files.formats.grid import BATCH, TOP_ROWS, Grid, Row, Top
from wakeduel.files.formats.text import count_lines, whole_lines
from wakeduel.files.header import Request
from wakeduel.files.table import Table

_SEPARATORS = ",\t;|"
_TOP_LINES = 100_000
_STRETCH = 1 << 13  # characters for each column, so that a stretch stays in the cache
# Text never holds a NUL. Put after a line, it shows whether the line ends inside quotes.
_END = "\0"


def delimited_table(name: str, pieces: Iterable[str], request: Request) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.MAX_LINE))
    blocks = whole_lines(name, pieces)
    line, first = 1, ""
    for block in blocks:
        if not first and block.isspace():
            line += count_lines(block)
        elif count_lines(first := first + block) > TOP_ROWS or len(first) > limits.MAX_LINE:
            break
    separator, top, header_lines = _dialect(name, first, line, request)
    grid = Grid(name, top, "line", is_spaced=separator == " ")
    grid.table.is_delimited = True
    lines = io.StringIO(first, newline="")
    for _ in range(header_lines):
        lines.readline()
    line += header_lines
    unclosed = ""
    for block in chain([lines.read()], blocks):
        block = unclosed + block
        done, line = _add_even(grid, block, separator, line)
        block = block[done:]
        unclosed = "" if block.isspace() else _add_any(grid, block, separator, line)
        line += count_lines(block) - count_lines(unclosed)
        if len(unclosed) > limits.MAX_LINE:
            break
    if unclosed:
        raise _bad_quote(name, line)
    return grid.finish()


def _dialect(name: str, text: str, line: int, request: Request) -> tuple[str, Top, int]:
    """The separator, the header, and how many lines lie above the first vote."""
    tried: dict[str, list[tuple[Row, int]]] = {}
    found: list[tuple[int, int, str, Top]] = []
    for separator in (*_SEPARATORS, " "):
        is_last = separator == " "
        if is_last and (found or max(map(_regularity, tried.values())) > len(tried[","]) / 2):
            break  # spaces separate cells only where nothing else does
        if not (rows := list(islice(_top_rows(text, separator, line), TOP_ROWS))):
            raise WakeduelError(f"{name} is empty. It needs a header and a line for each vote.")
        tried[separator] = rows
        if top := grids.find_header(name, [row for row, _ in rows], request):
            found.append((top.number or 0, -len(top.header.names), separator, top))
    if found:
        *_, separator, top = min(found)
    else:
        separator = max(tried, key=lambda mark: _regularity(tried[mark]))
        top = grids.guess_header([row for row, _ in tried[separator]], request)
    return separator, top, tried[separator][top.start - 1][1] if top.start else 0


def _top_rows(text: str, separator: str, line: int) -> Iterator[tuple[Row, int]]:
    """Each row that is not empty, and how many lines have been read at its end."""
    matches = islice(re.finditer(r"[^\r\n]*(?:\r\n?|\n)", text), _TOP_LINES)
    lines = (match[0] for match in matches)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        if not grids.is_empty(cells):
            yield Row(line + start, cells), reader.line_num
        start = reader.line_num


def _regularity(rows: list[tuple[Row, int]]) -> int:
    """How many rows share the commonest number of cells, if that is more than one."""
    return max(Counter(len(row.cells) for row, _ in rows if len(row.cells) > 1).values(), default=0)


def _reader(grid: Grid, lines: list[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=not grid.table.header.is_export)


def _add_even(grid: Grid, block: str, separator: str, line: int) -> tuple[int, int]:
    """While every line is one full row, parse many as one record, which slices into columns.

    Returns how far that went, in characters and as the next line.
    """
    if grid.context.loads:
        columns = bare_columns(block, separator, grid.width, {0, *grid.wanted.values()})
        if columns and grids.are_plain(columns[0].values):
            numbers = range(line, line + len(columns[0].codes))
            grid.add({name: columns[i] for name, i in grid.wanted.items()}, numbers)
            return len(block), numbers.stop
    done, step = 0, grid.width + 1
    while done < len(block):
        end = block.find("\n", done + _STRETCH * step) + 1 or len(block)
        text = block[done:end]
        text = text.replace("\r\n", "\n") if "\r" in text else text
        if "\r" in text:
            break
        record = text.replace("\n", separator + _END + separator)
        rows, is_bare = (len(record) - len(text)) // 2, '"' not in text
        is_bare = is_bare and (" " not in text or f"{separator} " not in separator + record)
        # Without quotes or padding there is nothing to parse.
        cells = record.split(separator) if is_bare else next(_reader(grid, [record], separator))
        if len(cells) != rows * step + 1 or cells[grid.width :: step].count(_END) != rows:
            break
        numbers = range(line, line + rows)
        if grids.are_plain(cells[:-1:step]):
            grid.add({name: cells[i:-1:step] for name, i in grid.wanted.items()}, numbers)
        else:
            grid.add_rows([cells[i : i + grid.width] for i in range(0, rows * step, step)], numbers)
        done, line = end, line + rows
    return done, line


def _add_any(grid: Grid, block: str, separator: str, line: int) -> str:
    """Add the block's rows. Returns its last lines, if they end inside quotes."""
    lines = io.StringIO(block, newline="").readlines()
    reader = _reader(grid, [*lines, _END], separator)
    start = 0
    while reader.line_num <= len(lines):
        rows = list(islice(reader, BATCH))
        starts: Sequence[int] = range(line + start, line + reader.line_num + 1)
        if len(starts) > len(rows) + 1:  # some cell holds a line break
            spans = (1 + count_lines(",".join(cells)) for cells in rows)
            starts = list(accumulate(spans, initial=line + start))
        if reader.line_num > len(lines):
            del rows[-1]
        starts = starts[: len(rows) + 1]
        for first, end in pairwise(starts if isinstance(starts, list) else ()):
            if end > first + 1 and not _is_well_quoted(lines[first - line : end - line], separator):
                raise _bad_quote(grid.table.name, first)
        grid.add_rows(rows, starts[:-1])
        start = starts[-1] - line
    return "".join(lines[start:])


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    """A stray quote swallows lines up to the next quote, which then stands in mid-cell."""
    mark = re.escape(separator)
    cell = f'(?> *"(?:[^"]++|"")*+" *|(?! *")[^{mark}\r\n]*+)'
    row = f"{cell}(?:{mark}{cell})*+[\r\n]*"
    return separator == " " or bool(re.fullmatch(row, "".join(lines)))


def _bad_quote(name: str, line: int) -> WakeduelError:
    return WakeduelError(
        f"{name}, line {line}: a quote opens here, and is not closed at the end of a cell within "
        f"the limit of {limits.megabytes(limits.MAX_LINE)}. Close it, and write a quote inside "
        'quotes as "".'
    )
