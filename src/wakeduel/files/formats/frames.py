"""Polars and pandas frames, and so Parquet."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from wakeduel.files import limits
from wakeduel.files.cells import as_text
from wakeduel.files.formats.records import SAMPLE, Path, flattened, inner_paths, reached
from wakeduel.files.sheet import TRIPLE, Request, Sheet, collected, distinct_names, texts

_NUMBERED = (["0", "1", "2"], ["column_0", "column_1", "column_2"])


def _sheet(name: str, frame: Any, labels: list[str], size: int, request: Request) -> Sheet:
    limits.check(name, rows=size)
    if labels in _NUMBERED and not request.reading.columns():  # a frame made from tuples
        labels = list(TRIPLE)
    return Sheet(name, frame, distinct_names(labels), np.arange(1, size + 1))


def polars_sheet(name: str, frame: pl.DataFrame | pl.LazyFrame, request: Request) -> Sheet:
    head = collected(name, frame.lazy().head(SAMPLE))
    size = collected(name, frame.lazy().select(pl.len())).item()
    found = [x for at, sample in enumerate(head) for x in _columns(pl.nth(at), sample)]
    columns = [column.alias(str(at)) for at, (_, column) in enumerate(found)]
    is_flat = not any(map(_needs_python, head.dtypes))
    if is_flat and isinstance(frame, pl.DataFrame):
        frame = frame.select(columns)
    else:
        frame = frame.lazy().select(columns)
    return _sheet(name, frame, [label for label, _ in found], size, request)


def _needs_python(kind: pl.DataType) -> bool:
    return kind.is_nested() or kind in (pl.Object, pl.Binary)


def _plain(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    """As text, numbers or times."""
    if kind == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return column if kind.is_numeric() or kind in (pl.Date, pl.Datetime) else column.cast(pl.String)


def _columns(column: pl.Expr, sample: pl.Series) -> Iterator[tuple[str, pl.Expr]]:
    """The column and what is nested in it, each worked out only if it is asked for."""

    def at(path: Path) -> pl.Expr:
        return column.map_batches(lambda x: texts(reached(x.to_list(), path)), pl.String)

    if not _needs_python(sample.dtype):
        yield sample.name, _plain(column, sample.dtype)
        return
    for suffix, path in inner_paths(sample.to_list()).items():
        yield sample.name + suffix, at(path)


def pandas_sheet(name: str, frame: Any, request: Request) -> Sheet:
    # After a groupby the items are in the index, and in a cross table one of them is.
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        frame = frame.reset_index(allow_duplicates=True)
    found: list[tuple[str, pl.Series]] = []
    for label, series in frame.items():
        label, kind = as_text(label) or "", series.dtype.kind
        if kind == "M":
            found.append((label, pl.Series(series.to_numpy("datetime64[us]"))))
        elif kind in "iuf" and isinstance(series.dtype, np.dtype):
            found.append((label, pl.Series(series.to_numpy())))
        else:
            found += flattened(label, np.asarray(series.array, object).tolist()).items()
    columns = pl.DataFrame([column.alias(str(at)) for at, (_, column) in enumerate(found)])
    return _sheet(name, columns, [label for label, _ in found], len(frame), request)
