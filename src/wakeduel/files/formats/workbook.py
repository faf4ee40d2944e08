"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from wakeduel.core.errors import WakeduelError, import_extra, printable, quoted, suggestion
from wakeduel.files.formats.grid import TOP_ROWS, Row, find_header, grid_table, is_empty
from wakeduel.files.formats.unpacking import Content
from wakeduel.files.header import Request
from wakeduel.files.reading import UnclearError
from wakeduel.files.table import Rounded, Table, as_text

_LAST_ROW = 1_048_576  # Excel's own limit


def workbook_table(content: Content, request: Request) -> Table:
    openpyxl = import_extra("openpyxl", "excel", f"Reading the workbook {content.name}")
    with content.seekable() as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and charts, which mean nothing here
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                sheet = _sheet(content.name, {x.title: x for x in book.worksheets}, request)
                name = f"{content.name}, sheet {quoted(sheet.title)}"
                return grid_table(name, _rows(sheet), request)
        except (WakeduelError, MemoryError):
            raise
        except Exception as error:  # openpyxl has no error of its own for a broken part
            raise WakeduelError(
                f"{content.name} is damaged or no workbook ({printable(str(error)[:200])}). "
                "Save it again, as .xlsx or CSV."
            ) from None


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a size that hides rows
    for number, cells in enumerate(islice(sheet.iter_rows(values_only=True), _LAST_ROW), 1):
        if not is_empty(texts := list(map(_cell_text, cells))):
            yield Row(number, texts)


def _cell_text(value: object) -> str:
    is_long = isinstance(value, int | float) and abs(value) >= 10**15  # Excel keeps 15 digits
    return Rounded(as_text(value)) if is_long else as_text(value)


def _sheet(name: str, sheets: dict[str, Any], request: Request) -> Any:
    titles = ", ".join(map(quoted, sheets))
    if (asked := request.reading.sheet) is not None:
        for title, sheet in sheets.items():
            if title.strip().casefold() == asked.strip().casefold():
                return sheet
        raise WakeduelError(
            f"{name} has no sheet {quoted(asked)}.{suggestion(asked, sheets)} It has {titles}."
        )
    shown = {title: x for title, x in sheets.items() if x.sheet_state == "visible"} or sheets
    tops = {title: list(islice(_rows(sheet), TOP_ROWS)) for title, sheet in shown.items()}
    filled = [title for title, rows in tops.items() if rows]
    likely = [title for title in filled if find_header(name, tops[title], request)] or filled
    if len(likely) > 1:
        raise UnclearError(
            f"{name}: cannot tell which sheet holds the votes: {', '.join(map(quoted, likely))}.",
            ({"sheet": title} for title in likely),
        )
    return sheets[(likely or list(sheets))[0]]
