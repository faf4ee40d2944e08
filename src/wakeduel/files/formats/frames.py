"""Polars and pandas frames, and Parquet. Neither library is loaded until its frame comes."""

from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from wakeduel.core.context import NO_TIME
from wakeduel.core.counts import MAX_ITEMS, Floats
from wakeduel.core.errors import WakeduelError, printable
from wakeduel.files import limits
from wakeduel.files.context_columns import ContextColumns, Form
from wakeduel.files.formats.records import in_batches, records_table
from wakeduel.files.formats.unpacking import Content
from wakeduel.files.header import TRIPLE, Header, Request, distinct_names
from wakeduel.files.polars_threads import polars_hangs
from wakeduel.files.table import (
    BULKY,
    Beside,
    Cells,
    Column,
    Table,
    as_text,
    as_texts,
    condensed,
    look_up,
    occurring,
)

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
    if kind.is_integer() and (column := _close_numbers(series)):
        return column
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


def _close_numbers(series: "pl.Series") -> Column | None:
    """Whole numbers that lie close together, as most ids do, need no hashing."""
    low, high = series.min(), series.max()
    if not (isinstance(low, int) and isinstance(high, int)) or series.has_nulls():
        return None
    if high - low > 4 * len(series) or max(-low, high) >= 2**63:
        return None
    offsets = (series.cast(int).to_numpy() - low).astype(np.int32)
    seen = occurring(offsets, high - low + 1)
    values = as_texts((np.flatnonzero(seen) + low).tolist())
    return Column(values, look_up(np.cumsum(seen, dtype=np.int32) - 1, offsets))


def _condensed(column: Column, form: Form) -> Column:
    return Column(condensed(column.values, form), column.codes)


def _polars_context(series: "pl.Series", form: Form) -> Cells:
    import polars as pl

    kind = series.dtype
    if form is Form.LENGTH:
        if kind == pl.String and not series.str.contains(r"^[\[{]").any():
            return series.str.len_chars().replace(0, None).cast(pl.Float64).to_numpy()
        return Column.of(condensed(series.to_list(), form))
    if form is Form.TIME and kind in (pl.Date, pl.Datetime):
        return series.dt.epoch("us").fill_null(NO_TIME).to_numpy().view("datetime64[us]")
    if form in (Form.VALUE, Form.TIME):
        if kind.is_nested():
            return Column([BULKY], np.zeros(len(series), np.int32))
        if kind.is_float() or kind.is_integer():
            numbers = series.cast(pl.Float64).to_numpy()
            if kind.is_float() or _are_exact(numbers):
                return numbers
    if kind.is_temporal():  # Python's own types cannot hold every one of these
        series = series.dt.to_string()
    return _condensed(polars_column(series), form)


def _are_exact(whole_numbers: Floats) -> bool:
    return not (np.abs(whole_numbers) >= 2**53).any()


def _refuse_after_fork(name: str) -> None:
    if polars_hangs():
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

    if isinstance(frame, pl.DataFrame) and polars_hangs():  # going by rows needs no threads
        rows = frame.iter_rows() if frame.columns in _NUMBERED else frame.iter_rows(named=True)
        return records_table(name, in_batches(rows), request, "row")
    _refuse_after_fork(name)
    try:
        lazy = frame.lazy()
        schema = lazy.collect_schema()
        found = [
            leaf
            for index, (label, kind) in enumerate(schema.items())
            for leaf in leaves(label, pl.nth(index), kind, 2)
        ]
        header = _header(name, [label for label, _ in found], request)
        limits.check(name, rows=(size := lazy.select(pl.len()).collect().item()))
        if not header.recognised and size > (enough := len(found) + MAX_ITEMS):
            lazy, size = lazy.head(enough), enough  # too long for a cross table, so to be refused
        structs = {x: pl.nth(i) for i, x in enumerate(schema) if schema[x] == pl.Struct}
        context = ContextColumns(header, list(structs))
        found += [(x, structs[x]) for x in context.wholes]
        places = sorted({*header.wanted.values(), *context.loads.values()})
        loaded = lazy.select(found[i][1].alias(str(i)) for i in places).collect()
        series = dict(zip(places, loaded.get_columns(), strict=True))
        if any(len(column) != size for column in series.values()):
            raise OSError("it states another number of rows than it holds")
        columns = {x: polars_column(series[i]) for x, i in header.wanted.items()}
        cells = {x: _polars_context(series[i], x.form) for x, i in context.loads.items()}
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = printable(str(error).partition("\n")[0][:200])
        raise WakeduelError(f"{name} is damaged or cut short ({reason}). Save it again.") from None
    return Table(name, header, columns, size, context=Beside(context, cells))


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
    context = ContextColumns(header)
    cells = {x: _pandas_context(frame.iloc[:, i], x.form) for x, i in context.loads.items()}
    return Table(_FRAME, header, columns, len(frame), context=Beside(context, cells))


def _pandas_context(series: Any, form: Form) -> Cells:
    kind = series.dtype.kind
    if form is Form.TIME and kind == "M":
        return np.asarray(series.to_numpy("datetime64[us]", na_value=np.datetime64("NaT", "us")))
    if form in (Form.VALUE, Form.TIME) and kind in "iuf":
        numbers: Floats = series.to_numpy(np.float64, na_value=np.nan)
        if kind == "f" or _are_exact(numbers):
            return numbers
    if form is Form.LENGTH:
        return Column.of(condensed(series.tolist(), form))
    return _condensed(_pandas_column(series), form)


def _pandas_column(series: Any) -> Column:
    try:
        codes, values = series.factorize()
    except TypeError:  # lists and dictionaries
        return Column.of(series.tolist())
    texts = list(map(as_text, values.to_numpy() if values.dtype.kind == "f" else values.tolist()))
    missing = Column.of(series[codes < 0].tolist())  # None is blank, and NaN is not quite
    codes[codes < 0] = missing.codes + len(texts)
    return Column([*texts, *missing.values], codes.astype(np.int32))
