"""JSON, and the ways in which one object can hold all the votes."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.files.formats.json_records import STARTS_LIST, json_batches
from wakeduel.files.formats.records import fields_of, in_batches, records_table
from wakeduel.files.header import Header, Request
from wakeduel.files.reading import UnclearError
from wakeduel.files.table import Table, as_text

_PAIR_COUNTS = ("left", "right", "wins", "losses", "ties", "both_bad")


def json_table(name: str, pieces: Iterable[str], request: Request) -> Table:
    start = next(pieces := iter(pieces))
    batches = json_batches(name, chain([start], pieces))
    first = list(islice(batches, 2))
    alone = len(first) == 1 and len(first[0][0]) == 1 and not STARTS_LIST.match(start)
    if alone and isinstance(document := first[0][0][0], dict):
        return document_table(name, document, request)
    return records_table(name, chain(first, batches), request, "line")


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
    if not header.recognised:
        by_id = list(document.values())
        return (
            by_id
            if all(isinstance(x, dict) for x in by_id) and _are_votes(by_id, request)
            else None
        )
    columns = list(document.values())
    if all(isinstance(x, dict) for x in columns):  # pandas' default: each column by row label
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
    return Header(list(fields_of(records, request)), request).recognised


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
        cells = [*both, *record, 0, 0]
        yield dict(zip(_PAIR_COUNTS, cells, strict=False))
