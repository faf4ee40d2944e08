"""From any source to a table, by what it holds and not by what it is called."""

import os
import sys
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.files.formats.delimited import delimited_table
from wakeduel.files.formats.frames import pandas_table, parquet_table, polars_table
from wakeduel.files.formats.json_records import STARTS_JSON, json_table
from wakeduel.files.formats.preflib import is_preflib, preflib_table
from wakeduel.files.formats.records import document_table, in_batches, records_table
from wakeduel.files.formats.text import decoded
from wakeduel.files.formats.unpacking import Content, opened
from wakeduel.files.formats.workbook import workbook_table
from wakeduel.files.header import Request
from wakeduel.files.table import FirstRows, Table


class EmptyJsonLines(WakeduelError):
    """There is nothing to rank, but it is also what an arena without votes exports."""


def read_table(source: Any, request: Request) -> Table:
    try:
        if isinstance(source, str | os.PathLike):
            with opened(source) as content:
                return _file_table(content, request)
        if _is(source, "polars", "DataFrame") or _is(source, "polars", "LazyFrame"):
            return polars_table(source, request)
        if _is(source, "pandas", "DataFrame"):
            return pandas_table(source, request)
        if isinstance(source, Mapping):
            return document_table("The dictionary", source, request)
        if isinstance(source, Iterable) and not (
            isinstance(source, bytes) or hasattr(source, "read")
        ):
            return records_table("The list of votes", in_batches(source), request, "vote")
    except FirstRows as start:
        return start.table
    raise WakeduelError(
        f"Cannot read votes from {quoted(source)}. Give a path, a Polars or pandas frame, "
        "or tuples of (left, right, outcome)."
    )


def _is(source: object, library: str, kind: str) -> bool:
    return isinstance(source, getattr(sys.modules.get(library), kind, ()))


def _file_table(content: Content, request: Request) -> Table:
    if content.is_workbook:
        return workbook_table(content, request)
    if content.is_parquet:
        return parquet_table(content, request)
    notes: list[str] = []
    pieces = decoded(content, request.reading.encoding, notes)
    start = next(pieces)
    if not start and content.name.removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        raise EmptyJsonLines(f"{content.name} is empty. It needs a line for each vote.")
    read = json_table if STARTS_JSON.match(start) else delimited_table
    read = preflib_table if not request.recognises and is_preflib(start) else read
    table = read(content.name, chain([start], pieces), request)
    table.notes += notes
    return table
