"""Votes as objects or tuples, from JSON or from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from operator import itemgetter
from typing import Any

import numpy as np

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.files.formats.grid import TRIPLE, Row, find_header, grid_table
from wakeduel.files.formats.json_records import Batch
from wakeduel.files.header import Header, Request
from wakeduel.files.table import Growing, Table, as_text, as_texts, check_size

Path = tuple[Any, ...]

# Nested fields are looked for in a few records of each batch, and not far down.
_SAMPLE, _DEPTH = 20, 2
_BATCH = 50_000
_ROW_TYPES = (tuple, list, np.ndarray)


def in_batches(values: Iterable[Any]) -> Iterator[Batch]:
    values = iter(values)
    for start in count(1, _BATCH):
        if not (batch := list(islice(values, _BATCH))):
            return
        yield batch, range(start, start + len(batch))


def records_table(name: str, batches: Iterable[Batch], request: Request, unit: str) -> Table:
    batches = iter(batches)
    first = next(batches, ([], []))
    batches = chain([first], batches)
    if first[0] and isinstance(first[0][0], Mapping):
        return _objects(name, batches, request, unit)
    if first[0] and isinstance(cells := first[0][0], _ROW_TYPES) and _is_header(cells, request):
        return grid_table(name, _rows(name, batches, unit, len(cells)), request, unit)
    return _triples(name, batches, request, unit)


def _is_header(cells: Any, request: Request) -> bool:
    return np.iterable(cells) and bool(find_header("", [Row(1, [*map(as_text, cells)])], request))


def _rows(name: str, batches: Iterable[Batch], unit: str, width: int) -> Iterator[Row]:
    for batch in batches:
        _check_rows(name, batch, unit, width, f"a list of {width} values, as in the header")
        yield from (
            Row(number, [*map(as_text, cells)]) for cells, number in zip(*batch, strict=True)
        )


def _check_rows(name: str, batch: Batch, unit: str, width: int, expected: str) -> None:
    if set(map(type, batch[0])) <= {tuple, list} and set(map(len, batch[0])) <= {width}:
        return
    for cells, number in zip(*batch, strict=True):
        if not (isinstance(cells, _ROW_TYPES) and np.iterable(cells) and len(cells) == width):
            raise WakeduelError(
                f"{name}, {unit} {number}: expected {expected}, not {quoted(cells)}."
            )


def _triples(name: str, batches: Iterable[Batch], request: Request, unit: str) -> Table:
    growing = Growing(name, Header(TRIPLE, request), unit)
    growing.table.is_tuples = True
    for values, numbers in batches:
        expected = "(left, right, outcome), such as ('alder', 'birch', 'left')"
        _check_rows(name, (values, numbers), unit, len(TRIPLE), expected)
        columns = {x: as_texts(list(map(itemgetter(i), values))) for i, x in enumerate(TRIPLE)}
        growing.add(columns, numbers)
    return growing.finish()


def _objects(name: str, batches: Iterable[Batch], request: Request, unit: str) -> Table:
    growing = Growing(name, Header([], request), unit)
    paths: dict[str, Path] = {}
    for records, numbers in batches:
        if set(map(type, records)) != {dict}:
            for record, number in zip(records, numbers, strict=True):
                if not isinstance(record, Mapping):
                    raise WakeduelError(
                        f"{name}, {unit} {number}: expected an object like those before it, "
                        f"not {quoted(record)}. Mend or remove it."
                    )
        paths |= fields_of(records, request)
        check_size(name, columns=len(paths))
        if len(paths) > len(growing.table.header.names):
            growing.table.header = Header(list(paths), request)
        header = growing.table.header
        growing.add({x: as_texts(_cells(records, paths[x])) for x in header.wanted}, numbers)
    return growing.finish()


def fields_of(records: Sequence[Mapping[Any, Any]], request: Request) -> dict[str, Path]:
    """Each field by its name. Inner ones are called 'home.name', or 'models[1]' in a pair."""
    nested: dict[Any, dict[str, Path]] = {}
    fields = dict.fromkeys(chain.from_iterable(records))
    sample = list(records[:_SAMPLE])
    # In a log of mixed events, the first vote may come late.
    early = set(chain.from_iterable(sample))
    for field in islice((x for x in fields if x not in early), _SAMPLE):
        sample.append(next(record for record in records if field in record))
    for record in sample:
        for field, value in record.items():
            if field not in request.extras and (inner := dict(_inner(value, _DEPTH))):
                nested.setdefault(field, {}).update(inner)
    paths: dict[str, Path] = {}
    for field in fields:
        for suffix, path in nested.get(field, {"": ()}).items():
            paths[as_text(field) + suffix] = (field, *path)
    return paths


def _inner(value: object, depth: int) -> Iterator[tuple[str, Path]]:
    if depth and isinstance(value, dict) and len(value) < 100:
        steps: list[tuple[str, Any, Any]] = [(f".{x}", x, inner) for x, inner in value.items()]
    elif depth and isinstance(value, list) and _has_places(value):
        steps = [(f"[{index + 1}]", index, inner) for index, inner in enumerate(value)]
    else:
        return
    for suffix, step, inner in steps:
        deeper = list(_inner(inner, depth - 1)) or [("", ())]
        yield from ((suffix + rest, (step, *path)) for rest, path in deeper)


def _has_places(values: list[Any]) -> bool:
    """A pair, or one object where there could be two, as when a judge saw only one order."""
    return len(values) == 2 or (len(values) == 1 and isinstance(values[0], dict))


def _cells(records: Sequence[Mapping[Any, Any]], path: Path) -> list[Any]:
    field, *steps = path
    cells = [record.get(field) for record in records]
    for step in steps:
        cells = [_step(cell, step) for cell in cells]
    return cells


def _step(cell: object, step: object) -> object:
    if isinstance(cell, dict):
        return cell.get(step)
    if isinstance(cell, list) and isinstance(step, int) and _has_places(cell):
        return cell[step] if step < len(cell) else None
    if isinstance(cell, list) and isinstance(step, int) and len(cell) > 2:
        return cell[1:] if step else cell[0]  # which is no name, so a third is never dropped
    return None
