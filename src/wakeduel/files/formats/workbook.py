"""Excel workbooks."""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from wakeduel.core.errors import WakeduelError, import_extra, quoted
from wakeduel.files.cells import as_text, folded
from wakeduel.files.faults import fault, which_sheet
from wakeduel.files.formats.grid import TOP_ROWS, Row, find_header, grid_sheet, is_empty
from wakeduel.files.formats.unpacking import Content
from wakeduel.files.sheet import Request, Sheet, damaged

_LAST_ROW = 1_048_576  # Excel's own limit


def workbook_sheet(content: Content, request: Request) -> Sheet:
    openpyxl = import_extra("openpyxl", "excel", f"Reading the workbook {content.name}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and charts, which mean nothing here
        try:
            file = io.BytesIO(content.data)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            with closing(book):
                sheet = _chosen(content.name, {x.title: x for x in book.worksheets}, request)
                name = f"{content.name}, sheet {quoted(sheet.title)}"
                return grid_sheet(name, _rows(sheet), request)
        except (WakeduelError, MemoryError):
            raise
        except Exception as error:  # openpyxl has no error of its own for a broken part
            raise damaged(content.name, error) from None


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a size that hides rows
    for number, cells in enumerate(islice(sheet.iter_rows(values_only=True), _LAST_ROW), 1):
        if not is_empty(texts := list(map(_cell_text, cells))):
            yield number, texts


def _cell_text(value: object) -> str:
    is_rounded = isinstance(value, int | float) and abs(value) >= 10**15  # Excel keeps 15 digits
    return f"{value:.15e}" if is_rounded else as_text(value) or ""


def _chosen(name: str, sheets: dict[str, Any], request: Request) -> Any:
    if (asked := request.reading.sheet) is not None:
        for title, sheet in sheets.items():
            if folded(title) == folded(asked):
                return sheet
        template = "{place} has no sheet {sheet!q}. It has {sheets!l}."
        raise fault("no-sheet", template, place=name, sheet=asked, sheets=list(sheets))
    shown = {title: x for title, x in sheets.items() if x.sheet_state == "visible"} or sheets
    tops = {title: list(islice(_rows(sheet), TOP_ROWS)) for title, sheet in shown.items()}
    filled = [title for title, rows in tops.items() if rows]
    likely = [title for title in filled if find_header(tops[title], request)] or filled
    if len(likely) > 1:
        raise which_sheet(name, request.noun, likely)
    return sheets[(likely or list(sheets))[0]]
