"""From any source to a sheet, by what it holds and not by what it is called."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from wakeduel.core.notes import Note
from wakeduel.files.faults import EmptyJsonLines, fault
from wakeduel.files.formats.delimited import delimited_sheet
from wakeduel.files.formats.frames import pandas_sheet, polars_sheet
from wakeduel.files.formats.json_records import STARTS_JSON, json_sheet
from wakeduel.files.formats.preflib import is_preflib, preflib_sheet
from wakeduel.files.formats.records import document_sheet, in_batches, records_sheet
from wakeduel.files.formats.text import decoded
from wakeduel.files.formats.unpacking import FilePath, unpacked
from wakeduel.files.formats.workbook import workbook_sheet
from wakeduel.files.sheet import Request, Sheet


def read_sheet(source: Any, request: Request) -> Sheet:
    if isinstance(source, str | os.PathLike):
        return _file_sheet(source, request)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return polars_sheet("The frame", source, request)
    if isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        return pandas_sheet("The frame", source, request)
    if isinstance(source, Mapping):
        return document_sheet("The dictionary", source, request)
    if isinstance(source, Iterable) and not (isinstance(source, bytes) or hasattr(source, "read")):
        name = f"The list of {request.noun}s"
        return records_sheet(name, in_batches(source), request, request.noun)
    raise fault(
        "no-source",
        "Cannot read {noun}s from {source!q}. Give a path, a Polars or pandas frame, or a list.",
        noun=request.noun,
        source=repr(source)[:100],
    )


def _file_sheet(path: FilePath, request: Request) -> Sheet:
    content = unpacked(path)
    name = content.name
    if content.kind == "workbook":
        return workbook_sheet(content, request)
    if content.kind == "parquet":
        source = content.path.absolute() if content.path else content.data
        frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        return polars_sheet(name, frame, request)
    text, notes = decoded(content, request.reading.encoding)
    del content  # a large file is held only once
    if not text and name.removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        template = "{place} is empty. It needs a line for each {noun}."
        raise EmptyJsonLines(Note("empty", template, place=name, noun=request.noun))
    if request.noun == "vote" and is_preflib(text):
        sheet = preflib_sheet(name, text, request)
    else:
        sheet = (json_sheet if STARTS_JSON.match(text) else delimited_sheet)(name, text, request)
    sheet.notes += notes
    return sheet
