"""Votes as objects or tuples, from JSON or from Python: in a run, or all held by one object."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from operator import itemgetter
from typing import Any

import numpy as np

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.rankings import check_ranking
from wakeduel.files import limits
from wakeduel.files.context_columns import ContextColumns, Load
from wakeduel.files.formats.grid import Row, find_header, grid_table
from wakeduel.files.header import TRIPLE, Header, Request
from wakeduel.files.output import RANKING_COLUMNS
from wakeduel.files.reading import UnclearError
from wakeduel.files.shapes import RANKING
from wakeduel.files.table import Growing, Nested, Table, as_text, as_texts
from wakeduel.files.vocabulary import key

Path = tuple[Any, ...]
#: Some records, and the line or number of each.
Batch = tuple[list[Any], Sequence[int]]

# Nested fields are looked for in a few records of each batch, and not far down.
_SAMPLE, _DEPTH = 20, 2
_BATCH = 50_000
_ROW_TYPES = (tuple, list, np.ndarray)
_PAIR_COUNTS = ("left", "right", "wins", "losses", "ties", "both_bad")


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
    top = first[0][0] if first[0] else None
    if isinstance(top, Mapping):
        return _objects(name, batches, request, unit)
    cells = [*map(as_text, top)] if isinstance(top, _ROW_TYPES) and np.iterable(top) else []
    if not _is_ranking(top) and find_header("", [Row(1, cells)], request):
        return grid_table(name, _rows(name, batches, unit, len(cells)), request, unit)
    return _triples(name, batches, request, unit)


def _rows(name: str, batches: Iterable[Batch], unit: str, width: int) -> Iterator[Row]:
    for batch in batches:
        _check_rows(name, batch, unit, width, f"a list of {width} values, as in the header")
        yield from (Row(at, [*map(as_text, cells)]) for cells, at in zip(*batch, strict=True))


def _check_rows(name: str, batch: Batch, unit: str, width: int, expected: str) -> None:
    if set(map(type, batch[0])) <= {tuple, list} and set(map(len, batch[0])) <= {width}:
        return
    for cells, at in zip(*batch, strict=True):
        if not (isinstance(cells, _ROW_TYPES) and np.iterable(cells) and len(cells) == width):
            raise WakeduelError(f"{name}, {unit} {at}: expected {expected}, not {quoted(cells)}.")


def _is_ranking(vote: Any) -> bool:
    is_row = isinstance(vote, tuple | list) and len(vote) in (2, 3)
    return is_row and isinstance(vote[0], _ROW_TYPES) and np.iterable(vote[0]) and len(vote[0]) > 1


def _as_exported(place: str, vote: Any) -> Sequence[Any]:
    """A ranking is (shown, first places), and perhaps the worst."""

    def texts(value: Any, depth: int = 2) -> Any:
        if depth and isinstance(value, _ROW_TYPES) and np.iterable(value):
            return [texts(x, depth - 1) for x in value]
        return as_text(value) if isinstance(value, int | np.integer) else value

    if not _is_ranking(vote):
        return *vote, None, None
    try:
        ranking = check_ranking(*map(texts, vote))
    except WakeduelError as error:
        form = "A ranking is (shown, first places), such as (['a', 'b', 'c'], ['b'])."
        raise WakeduelError(f"{place}: {error} {form}") from None
    return *ranking.items[:2], ranking.outcome, *ranking


def _triples(name: str, batches: Iterable[Batch], request: Request, unit: str) -> Table:
    growing = Growing(name, Header(TRIPLE, request), unit)
    growing.table.is_tuples = True
    for values, numbers in batches:
        expected = "(left, right, outcome), such as ('alder', 'birch', 'left')"
        try:
            _check_rows(name, (values, numbers), unit, len(TRIPLE), expected)
            left = as_texts(cells := list(map(itemgetter(0), values)))
            columns = _by_column(TRIPLE[1:], values, 1) | {"left": left}
            holds_lists = left is not cells and Nested in set(map(type, left))
        except WakeduelError:
            holds_lists = True
        if holds_lists:
            pairs = [TRIPLE if _is_ranking(vote) else vote for vote in values]
            expected += ", or (shown, first places)"
            _check_rows(name, (pairs, numbers), unit, len(TRIPLE), expected)
            growing.table.header = Header([*TRIPLE, *RANKING_COLUMNS], request)
            places = (f"{name}, {unit} {at}" for at in numbers)
            columns = _by_column(
                growing.table.header.names, list(map(_as_exported, places, values))
            )
        growing.add(columns, numbers)
    return growing.finish()


def _by_column(
    names: Sequence[str], rows: list[Any], start: int = 0
) -> dict[str | Load, Sequence[str]]:
    return {name: as_texts(list(map(itemgetter(i), rows))) for i, name in enumerate(names, start)}


def _objects(name: str, batches: Iterable[Batch], request: Request, unit: str) -> Table:
    growing = Growing(name, Header([], request), unit)
    paths: dict[str, Path] = {}
    wholes: dict[str, Path] = {}
    for records, numbers in batches:
        if set(map(type, records)) != {dict}:
            for record, number in zip(records, numbers, strict=True):
                if not isinstance(record, Mapping):
                    raise WakeduelError(
                        f"{name}, {unit} {number}: expected an object like those before it, "
                        f"not {quoted(record)}. Mend or remove it."
                    )
        paths |= _fields(records, request)
        limits.check(name, columns=len(paths))
        if len(paths) > len(growing.table.header.names):
            wholes = {as_text(path[0]): path[:1] for path in paths.values()}
            growing.table.header = Header(list(paths), request)
            growing.context = ContextColumns(growing.table.header, list(wholes))
        own = {x: as_texts(_cells(records, paths[x])) for x in growing.table.header.wanted}
        context = {
            load: _cells(records, paths.get(load.name) or wholes[load.name])
            for load in growing.context.loads
        }
        growing.add(own | context, numbers)
    return growing.finish()


def _fields(records: Sequence[Mapping[Any, Any]], request: Request) -> dict[str, Path]:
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
        if RANKING.fullmatch(key(as_text(field))):  # it may be of any length
            paths[as_text(field)] = (field,)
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


def document_table(name: str, document: Mapping[Any, Any], request: Request) -> Table:
    found = dict(_collections(name, document, request, "", 3))
    if (asked := request.reading.sheet) is not None and asked not in found:
        raise WakeduelError(f"{name} has no votes under the key {quoted(asked)}. Check --sheet.")
    if asked is None and len(found) > 1:
        raise UnclearError(
            f"{name}: cannot tell which key holds the votes: "
            f"{', '.join(map(quoted, islice(found, 20)))}.",
            ({"sheet": key} for key in found),
        )
    where = next(iter(found), "") if asked is None else asked
    label = f"{name}, under {quoted(where)}" if where else name
    return records_table(label, in_batches(found.get(where, [document])), request, "record")


def _collections(
    name: str, document: Mapping[Any, Any], request: Request, where: str, depth: int
) -> Iterator[tuple[str, Iterable[Any]]]:
    """Each run of records in the document that could be the votes, by its path."""
    if (records := _whole(name, document, request)) is not None:
        yield where, records
        return
    lists: dict[str, list[Any]] = {}
    for field, value in document.items():
        path = f"{where}.{field}".removeprefix(".")
        if isinstance(value, list) and all(isinstance(x, dict | list) for x in value[:1]):
            lists[path] = value
        elif isinstance(value, dict) and depth:
            yield from _collections(name, value, request, path, depth - 1)
    likely = {path: value for path, value in lists.items() if _are_votes(value, request)}
    if request.reading.sheet in lists or (not likely and len(lists) == 1 and not where):
        likely = lists
    yield from likely.items()


def _whole(name: str, document: Mapping[Any, Any], request: Request) -> Iterable[Any] | None:
    """The records, where the object as a whole is one vote or a table."""
    if {"models", "X", "Y"} <= document.keys():
        return _pair_counts(name, document)
    if all(isinstance(document.get(part), list) for part in ("columns", "data")):
        return [document["columns"], *document["data"]]  # pandas' orient="split"
    header = Header(list(map(as_text, document)), request)
    columns = list(document.values())
    are_objects = all(isinstance(x, dict) for x in columns)
    if not header.recognised:  # perhaps each vote under its id
        return columns if are_objects and _are_votes(columns, request) else None
    if are_objects:  # pandas' default: each column by row label
        labels = dict.fromkeys(chain.from_iterable(columns))
        return ({field: cells.get(x) for field, cells in document.items()} for x in labels)
    if not all(np.iterable(x) and not isinstance(x, str | dict) for x in columns):
        return [document]
    columns = list(map(list, columns))
    if len(set(map(len, columns))) > 1:
        raise WakeduelError(f"{name}: the columns differ in length. Give each a value per vote.")
    return chain([list(document)], zip(*columns, strict=True))


def _are_votes(values: list[Any], request: Request) -> bool:
    records = [value for value in values[:20] if isinstance(value, dict)]
    return Header(list(_fields(records, request)), request).recognised


def _pair_counts(name: str, document: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """`X[k]` is a pair of indices into `models`; `Y[k]` its wins, losses, ties and both-bad."""
    models, pairs, counts = document["models"], document["X"], document["Y"]
    if not all(isinstance(x, list) for x in (models, pairs, counts)) or len(pairs) != len(counts):
        raise WakeduelError(f"{name}: 'models', 'X' and 'Y' must be lists, X and Y equally long.")
    by_index = {str(index): model for index, model in enumerate(models)}
    for index, (pair, record) in enumerate(zip(pairs, counts, strict=True)):
        both = [by_index.get(as_text(x)) for x in pair] if isinstance(pair, list) else []
        if len(both) != 2 or None in both:
            raise WakeduelError(
                f"{name}: X[{index}] is {quoted(pair)}, but must be two indices into 'models', "
                f"from 0 to {len(models) - 1}."
            )
        if not (isinstance(record, list) and 2 <= len(record) <= 4):
            raise WakeduelError(
                f"{name}: Y[{index}] is {quoted(record)}, but must be wins, losses and ties."
            )
        yield dict(zip(_PAIR_COUNTS, [*both, *record, 0, 0], strict=False))
