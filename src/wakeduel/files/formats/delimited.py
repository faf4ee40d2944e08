"""CSV, TSV and their kin. Polars reads them, and Python's `csv` what is too untidy for it."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import polars as pl

from wakeduel.files import limits
from wakeduel.files.cells import key
from wakeduel.files.faults import fault
from wakeduel.files.formats import grid
from wakeduel.files.formats.grid import TOP_ROWS, Row, Top
from wakeduel.files.output import EXPORT_COLUMNS
from wakeduel.files.sheet import Request, Sheet
from wakeduel.files.vocabulary import RANKING

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_TOP = 1 << 20
# Text never holds a NUL. Put after the last line, it shows whether that ends inside quotes.
_END = "\0"


def delimited_sheet(name: str, text: str, request: Request) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_BYTES // 4))
    start = len(text) - len(text.lstrip())
    head = text[: text.find("\n", start + _TOP) + 1 or None]
    separator, top, first = _dialect(name, head, request)
    limits.check(name, columns=len(top.names))
    body = text[sum(map(len, islice(io.StringIO(head, newline=""), first - 1))) :]
    is_export = set(EXPORT_COLUMNS) <= set(top.names)
    if (sheet := _by_polars(name, body, separator, top, first)) is None:
        rows = _rows(name, body, separator, first, is_padded=not is_export)
        sheet = grid.rows_sheet(name, top, rows, "line")
    if '"' in body and not is_export and body.count("\n", 0, -1) >= sheet.size:
        _refuse_swallowed_rows(sheet, separator)
    sheet = grid.tidied(sheet, is_spaced=separator == " ")
    if is_export:  # whose ids may start with anything
        sheet.notes = [note for note in sheet.notes if note.code != "like-a-comment"]
    return sheet


def _dialect(name: str, head: str, request: Request) -> tuple[str, Top, int]:
    """The separator, the header, and the line on which the data start."""
    tried: dict[str, list[Row]] = {}
    found: dict[str, Top] = {}
    for separator in (*_SEPARATORS, " "):
        if separator == " " and (
            found
            or max(map(_evenness, tried.values())) > len(tried[","]) / 2
            or key(tried[","][0][1][0]) in RANKING
        ):
            break  # spaces separate cells only where nothing else does, and never in 'b > a'
        rows = (x for x in _rows(name, head, separator, is_whole=False) if not grid.is_empty(x[1]))
        if not (top_rows := tried.setdefault(separator, list(islice(rows, TOP_ROWS)))):
            raise grid.empty(name, request)
        if top := grid.find_header(top_rows, request):
            found[separator] = top
    if found:
        separator = min(found, key=lambda x: (found[x].line or 0, -len(found[x].names)))
    else:
        separator = max(tried, key=lambda x: _evenness(tried[x]))
        parts_quotes = f'{separator}"' in head or f'"{separator}' in head
        if separator in ";|" and not parts_quotes and _is_column_of_orders(tried[separator]):
            separator, tried[_NO_SEPARATOR] = _NO_SEPARATOR, tried[separator][:1]
    top = found.get(separator) or grid.guess_header(tried[separator])
    if not top.above:
        return separator, top, tried[separator][0][0]
    line, cells = tried[separator][top.above - 1]
    return separator, top, line + 1 + sum(cell.count("\n") for cell in cells)


def _is_column_of_orders(rows: list[Row]) -> bool:
    """As 'ranking' above 'b;a;c'. Under a title stands a header, whose names do not recur."""
    heading, *orders = (cells for _, cells in rows)
    if len(heading) > 1 or key(heading[0]) not in RANKING:
        return False
    return len(orders) == 1 or any({*x} & {*orders[0]} - {""} for x in orders[1:])


def _evenness(rows: list[Row]) -> int:
    """How many rows share the commonest number of cells, if that is more than one."""
    return max(Counter(len(cells) for _, cells in rows if len(cells) > 1).values(), default=0)


def _by_polars(name: str, body: str, separator: str, top: Top, first: int) -> Sheet | None:
    """None where Polars would refuse or misread: a quote in mid-cell, or too many cells."""
    width = len(top.names)
    # A full line on top tells Polars the width, and puts a line's end before every cell.
    data = "".join([separator * (width - 1), "\n", body, "\n" * (body[-1:] != "\n")]).encode()
    if separator == " " or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return None
    octets = np.frombuffer(data, np.uint8)
    # Polars tells neither a row's line nor how many cells it had.
    breaks = np.flatnonzero(marks := octets == ord("\n"))
    marks |= octets == ord(separator)
    if b'"' in data:
        quotes = np.flatnonzero(octets == ord('"'))
        before = octets[quotes[::2] - 1]
        if len(quotes) % 2 or not np.isin(before, list(f'{separator}\n"'.encode())).all():
            return None
        stretches = np.diff(quotes, prepend=0, append=len(octets))
        marks &= np.repeat(np.arange(len(stretches)) & 1 == 0, stretches)  # outside quotes
    ends = np.flatnonzero(marks[breaks])
    widths = np.diff(np.flatnonzero(octets[np.flatnonzero(marks)] == ord("\n")))
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
        frame = pl.read_csv(data, has_header=False, separator=separator, schema=schema).slice(1)
        if frame.height == len(widths) and widths.max(initial=0) <= width:
            return Sheet(name, frame, top.names, first + ends[:-1], "line", top.line, widths)
    return None


def _rows(
    name: str,
    text: str,
    separator: str,
    first: int = 1,
    *,
    is_padded: bool = True,
    is_whole: bool = True,
) -> Iterator[Row]:
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=is_padded)
    start = 0
    for cells in reader:
        if start == len(lines):
            return
        end = reader.line_num
        if is_whole and end > start + 1:
            # A stray quote swallows lines up to the next quote, which then stands in mid-cell.
            own = (line.replace('" ' + separator, '"' + separator) for line in lines[start:end])
            try:
                list(csv.reader(own, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise _stray_quote(name, first + start) from None
        if cells:
            yield first + start, cells
        start = end


def _refuse_swallowed_rows(sheet: Sheet, separator: str) -> None:
    """Two stray quotes make one cell of the rows between them, and that is valid CSV."""
    columns = list(map(sheet.series, sheet.names))
    for at, column in enumerate(columns):
        broken = column.str.contains("\n", literal=True).arg_true()
        if broken.is_empty():
            continue
        lines = (
            pl.DataFrame({"row": broken, "text": separator * at + column.gather(broken)})
            .with_columns(pl.col("text").str.split("\n"))
            .explode("text")
            .with_columns(pl.col("text").str.strip_chars().str.split(separator))
            .filter(pl.col("text").list.len().is_in([len(columns), at + 1]))
        )
        if lines.is_empty():
            continue
        cells = (pl.col("text").list.get(x, null_on_oob=True) for x in range(len(columns)))
        known = (
            (cell != "") & cell.is_in(values.implode())
            for cell, values in zip(cells, columns, strict=True)
        )
        if (like_rows := lines.filter(pl.sum_horizontal(known) >= 2)).height:
            raise _stray_quote(sheet.name, int(sheet.lines[like_rows["row"][0]]))


def _stray_quote(name: str, line: int) -> Exception:
    template = (
        "{source}, line {line}: a quote opens here, and takes in the rows that follow. Close it "
        'at the end of its cell, and write a quote inside quotes as "".'
    )
    return fault("stray-quote", template, source=name, line=line)
