"""The context and the rankings that an arena's export holds, row by row."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wakeduel.core.context import PROMPT, VOTER, Context, Label
from wakeduel.core.counts import MAX_CATALOGUE, Floats, Ints
from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.rankings import Ranking, Rankings, check_shown
from wakeduel.core.segments import SEGMENT
from wakeduel.core.votes import OUTCOMES, VoteLog
from wakeduel.files import limits
from wakeduel.files.context_columns import Form, Load
from wakeduel.files.layouts.context_values import as_label
from wakeduel.files.layouts.items import literal
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.output import RANKING_COLUMNS
from wakeduel.files.table import Codes, Column, as_column, look_up
from wakeduel.files.vocabulary import key

Object = dict[str, Any]


def exported_context(rows: Rows, columns: Mapping[str, Column]) -> Context:
    """The labels and features in those of the export's columns that were loaded."""
    labels: dict[str, Label] = {}
    features: dict[str, Floats] = {}
    for part in (VOTER, PROMPT):
        if part in columns:
            values, codes = columns[part]
            labels[part] = _label([literal(rows.table, x) for x in values], codes)
    if "metadata" in columns:
        labels = _from_metadata(columns["metadata"], columns["duel_metadata"])
    if "labels" in columns and "features" not in columns:
        texts, codes = columns["labels"]
        labels[SEGMENT] = _label([_text(x.get(SEGMENT)) for x in _holding(texts, SEGMENT)], codes)
    elif "labels" in columns:
        objects, codes = _objects(rows, "labels", columns["labels"], _is_label, "a text")
        for name in _names(objects):
            labels[name] = _label([_text(x.get(name)) for x in objects], codes)
        expected = "a number, or one for each item,"
        objects, codes = _objects(rows, "features", columns["features"], _is_feature, expected)
        features = {name: _feature(rows, name, objects, codes) for name in _names(objects)}
    return Context(None, {x: label for x, label in labels.items() if label.values}, features)


def _from_metadata(own: Column, of_duel: Column) -> dict[str, Label]:
    """The first release kept voters and prompts with the vote or with its duel."""
    texts = (*own.values, *of_duel.values)
    objects = _holding(texts, VOTER, PROMPT)
    labels = {}
    for part in (VOTER, PROMPT):
        values = [_text(x.get(part)) for x in objects]
        has_own = look_up(np.array(list(map(bool, values)), np.bool_), own.codes)
        labels[part] = _label(values, np.where(has_own, own.codes, of_duel.codes + len(own.values)))
    return labels


def _holding(texts: Sequence[str], *names: str) -> list[Object]:
    """The objects that may have one of these names. The others are not worth parsing."""
    holds = re.compile("|".join(f'"{name}"' for name in names)).search
    return [(_parsed(x) if holds(x) else None) or {} for x in texts]


def _label(texts: list[str], codes: Codes) -> Label:
    return as_label(Column([x if x.strip() else "" for x in texts], codes), exact=True)


def _text(value: object) -> str:
    return str(value) if type(value) in (str, int) else ""


def _parsed(text: str) -> Object | None:
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _is_label(value: object) -> bool:
    return value is None or type(value) in (str, int)


def _is_feature(value: Any) -> bool:
    numbers = value if isinstance(value, list) and len(value) >= 2 else [value]
    return all(x is None or (type(x) in (int, float) and not abs(x) > 1e308) for x in numbers)


def _objects(
    rows: Rows, name: str, column: Column, fits: Callable[[Any], bool], expected: str
) -> tuple[list[Object], Codes]:
    objects = list(map(_parsed, column.values))
    bad = np.array([x is None or not all(map(fits, x.values())) for x in objects], np.bool_)
    problem = f"in {quoted(name)} is not a JSON object with {expected} for each name. Correct it."
    rows.refuse(look_up(bad, column.codes), lambda row: f"{quoted(column.cell(row))} {problem}")
    return [x or {} for x in objects], column.codes


def _names(objects: list[Object]) -> list[str]:
    return list({name: None for x in objects for name, value in x.items() if value is not None})


def _feature(rows: Rows, name: str, objects: list[Object], codes: Codes) -> Floats:
    values = [x.get(name) for x in objects]
    paired = np.array([isinstance(x, list) for x in values], np.bool_)
    if paired.any():
        sizes = _sizes(rows)
        lengths = np.array([len(x) if isinstance(x, list) else 0 for x in values])[codes]
        problem = f"the feature {quoted(name)} does not have one number for each item. Correct it."
        rows.refuse((lengths * sizes > 0) & (lengths != sizes), problem)
        single = ~paired & np.array([x is not None for x in values], np.bool_)
        problem = f"the feature {quoted(name)} is one number here, and a list in other rows."
        rows.refuse(single[codes], f"{problem} Give it the same form in all.")
        values = [x[:2] if x else (math.nan, math.nan) for x in values]
    return np.asarray(np.array(values, np.float64)[codes])


def _listed(text: str) -> list[Any] | None:
    try:
        value = json.loads(text or "[]")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else None


def _sizes(rows: Rows) -> Ints | int:
    """How many items each vote is on; 0 where that is damaged."""
    if not rows.header.has_rankings:
        return 2
    return rows["items"].each(lambda text: len(_listed(text) or ()) if text else 2, np.int64)


def with_rankings(rows: Rows, log: VoteLog) -> VoteLog:
    """The export's votes, with all the items of those that its other columns give as a pair."""
    live = np.flatnonzero(rows.live)
    filled = rows["items"].each(bool) | rows["places"].each(bool)
    ranked: dict[int, Ranking] = {}
    for at in np.flatnonzero(filled[live]).tolist():
        try:
            ranking = _ranking(*(rows[name].cell(live[at]) for name in RANKING_COLUMNS))
            pair = log.items[log.left[at]], log.items[log.right[at]]
            if (ranking.items[:2], ranking.outcome) != (pair, OUTCOMES[log.outcome[at]]):
                raise WakeduelError(
                    "'left', 'right' and 'outcome' must say what 'items' and 'places' do of the "
                    "first two items. Correct one or the other."
                )
        except WakeduelError as error:
            raise WakeduelError(f"{rows.table.place(live[at])}: {error}") from None
        if len(ranking.items) > 2:
            ranked[at] = ranking
    if not ranked:
        return log
    entrants = [name for ranking in ranked.values() for name in ranking.items]
    index = {name: code for code, name in enumerate(sorted({*log.items, *entrants}))}
    if len(index) > MAX_CATALOGUE:
        raise limits.too_many_items(rows.table.name, f"{len(index):,}")
    sizes = np.zeros(len(live), np.int64)
    sizes[list(ranked)] = [len(ranking.items) for ranking in ranked.values()]
    rankings = Rankings(
        sizes,
        np.array([index[name] for name in entrants], np.int32),
        np.array([place for ranking in ranked.values() for place in ranking.places], np.int32),
        _of_entrants(rows, log.context, live[sizes > 0], sizes[sizes > 0]),
    )
    log = log.renumbered(tuple(index), np.array([index[name] for name in log.items], np.int32))
    return replace(log, rankings=rankings)


def _ranking(items: str, places: str) -> Ranking:
    names, numbers = _listed(items), _listed(places)
    if not names:
        raise WakeduelError(f"{quoted(items)} in 'items' is not a JSON list of names. Correct it.")
    shown = check_shown(names)
    if not numbers or len(numbers) != len(shown) or set(map(type, numbers)) != {int}:
        raise WakeduelError(
            f"{quoted(places)} in 'places' is not a JSON list with a whole number for each of the "
            f"{len(shown)} items. Correct it."
        )
    return Ranking.of(shown, numbers)


def _of_entrants(rows: Rows, context: Context, ranked: Ints, sizes: Ints) -> dict[str, Floats]:
    names = [name for name, numbers in context.features.items() if numbers.ndim > 1]
    cells = rows.table.context and rows.table.context.cells.get(Load("features", Form.WHOLE))
    if not names or cells is None:
        return {}
    objects = [_parsed(text) or {} for text in map(as_column(cells).cell, ranked)]

    def numbers(name: str) -> Floats:
        own = name if any(name in x for x in objects) else _as_written(name, objects)
        lists = (x.get(own) or [None] * size for x, size in zip(objects, sizes, strict=True))
        return np.array([number for each in lists for number in each], np.float64)

    return {name: numbers(name) for name in names}


def _as_written(name: str, objects: list[Object]) -> str:
    """A feature may have been asked for in another case."""
    return next((x for x in _names(objects) if key(x) == key(name)), name)
