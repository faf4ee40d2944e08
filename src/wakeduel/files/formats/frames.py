"""Polars and pandas frames, and Parquet. Neither library is loaded until its frame comes."""

import functools
import io
import os
import threading
import time
from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from wakeduel.core.counts import MAX_ITEMS
from wakeduel.core.errors import WakeduelError, printable
from wakeduel.files import limits
from wakeduel.files.formats.grid import TRIPLE
from wakeduel.files.formats.records import in_batches, records_table
from wakeduel.files.formats.unpacking import Content
from wakeduel.files.header import Header, Request, distinct_names
from wakeduel.files.table import Column, Table, as_text

if TYPE_CHECKING:
    import polars as pl

_FRAME = "The frame"
_SAMPLE = 20_000
_NUMBERED = (["0", "1", "2"], ["column_0", "column_1", "column_2"])


def _header(name: str, labels: list[str], request: Request) -> Header:
    limits.check(name, columns=len(labels))
    if labels in _NUMBERED and not request.reading.columns():  # a frame made from tuples
        labels = list(TRIPLE)
    return Header(distinct_names(labels), request)


def polars_column(series: "pl.Series") -> Column:
    import polars as pl

    kind = series.dtype
    if kind.is_nested() or kind in (pl.Object, pl.Binary) or kind.is_temporal():
        return Column.of(series.to_list())
    if kind.is_float():
        numbers, codes = np.unique(series.to_numpy(), return_inverse=True)
        codes[series.is_null().to_numpy()] = len(numbers)
        return Column([*map(as_text, numbers), ""], codes.astype(np.int32))
    text = series.cast(pl.String).fill_null("")
    # A sample usually holds every value, which saves a pass over the whole column.
    values = text.gather_every(len(text) // _SAMPLE + 1).unique()
    coded = text.cast(pl.Enum(values), strict=False)
    if coded.null_count():
        values = pl.concat([values, text.filter(coded.is_null()).unique()])
        coded = text.cast(pl.Enum(values))
    texts = values.to_list()
    if kind.is_decimal():
        texts = [text and as_text(Decimal(text)) for text in texts]
    return Column(texts, coded.to_physical().to_numpy().astype(np.int32))


@functools.cache
def _trial(process: int) -> threading.Thread:
    """A tiny job for each of Polars' pools of threads, started once in a process."""
    import polars as pl

    def job() -> None:
        pl.DataFrame({"x": [process]}).write_parquet(file := io.BytesIO())
        pl.scan_parquet(file.getvalue()).unique().collect()

    (thread := threading.Thread(target=job, daemon=True)).start()
    return thread


def _polars_hangs() -> bool:
    """A fork leaves Polars' threads behind, and it then waits for them for ever, using no CPU."""
    trial = _trial(os.getpid())
    while trial.is_alive():
        before = time.process_time()
        trial.join(1)
        if trial.is_alive() and time.process_time() - before < 0.001:
            return True
    return False


def _refuse_after_fork(name: str) -> None:
    if _polars_hangs():
        raise WakeduelError(
            f"{name} needs Polars, which hangs in a process that was forked after using it. Start "
            "the process with multiprocessing.get_context('spawn'), or read the votes from CSV."
        )


def polars_table(
    frame: "pl.DataFrame | pl.LazyFrame", request: Request, name: str = _FRAME
) -> Table:
    import polars as pl

    def leaves(label: str, column: pl.Expr, kind: Any, depth: int) -> Iterator[tuple[str, pl.Expr]]:
        if not isinstance(kind, pl.Struct) or depth == 0 or label in request.extras:
            yield label, column
            return
        for index, inner in enumerate(kind.fields):
            yield from leaves(f"{label}.{inner.name}", column.struct[index], inner.dtype, depth - 1)

    if isinstance(frame, pl.DataFrame) and _polars_hangs():  # going by rows needs no threads
        rows = frame.iter_rows() if frame.columns in _NUMBERED else frame.iter_rows(named=True)
        return records_table(name, in_batches(rows), request, "row")
    _refuse_after_fork(name)
    try:
        lazy = frame.lazy()
        found = [
            leaf
            for index, (label, kind) in enumerate(lazy.collect_schema().items())
            for leaf in leaves(label, pl.nth(index), kind, 2)
        ]
        header = _header(name, [label for label, _ in found], request)
        limits.check(name, rows=(size := lazy.select(pl.len()).collect().item()))
        if not header.recognised and size > (enough := len(found) + MAX_ITEMS):
            lazy, size = lazy.head(enough), enough  # too long for a cross table, so to be refused
        loaded = lazy.select(found[i][1].alias(str(i)) for i in header.wanted.values())
        series = loaded.collect().get_columns()
        if any(len(column) != size for column in series):
            raise OSError("it states another number of rows than it holds")
        columns = dict(zip(header.wanted, map(polars_column, series), strict=True))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = printable(str(error).partition("\n")[0][:200])
        raise WakeduelError(f"{name} is damaged or cut short ({reason}). Save it again.") from None
    return Table(name, header, columns, size)


def parquet_table(content: Content, request: Request) -> Table:
    import polars as pl

    _refuse_after_fork(content.name)
    with content.seekable() as file:
        return polars_table(pl.scan_parquet(file), request, content.name)


def pandas_table(frame: Any, request: Request) -> Table:
    # After a groupby the items are in the index, and in a cross table one of them is.
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        frame = frame.reset_index(allow_duplicates=True)
    header = _header(_FRAME, list(map(as_text, frame.columns)), request)
    limits.check(_FRAME, rows=len(frame))
    columns = {name: _pandas_column(frame.iloc[:, i]) for name, i in header.wanted.items()}
    return Table(_FRAME, header, columns, len(frame))


def _pandas_column(series: Any) -> Column:
    try:
        codes, values = series.factorize()
    except TypeError:  # lists and dictionaries
        return Column.of(series.tolist())
    texts = list(map(as_text, values.to_numpy() if values.dtype.kind == "f" else values.tolist()))
    missing = Column.of(series[codes < 0].tolist())  # None is blank, and NaN is not quite
    codes[codes < 0] = missing.codes + len(texts)
    return Column([*texts, *missing.values], codes.astype(np.int32))
