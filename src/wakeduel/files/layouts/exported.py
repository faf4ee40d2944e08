"""The context that an arena's export holds, row by row."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wakeduel.core.context import PROMPT, VOTER, Context, Label
from wakeduel.core.counts import Floats
from wakeduel.core.errors import quoted
from wakeduel.files.layouts.context_values import as_label
from wakeduel.files.layouts.items import literal
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.table import Codes, Column, look_up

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
    if "labels" in columns:
        objects, codes = _objects(rows, "labels", columns["labels"], _is_label, "a text")
        for name in _names(objects):
            labels[name] = _label([_text(x.get(name)) for x in objects], codes)
        expected = "a number or two"
        objects, codes = _objects(rows, "features", columns["features"], _is_feature, expected)
        features = {name: _feature(rows, name, objects, codes) for name in _names(objects)}
    return Context(None, {x: label for x, label in labels.items() if label.values}, features)


def _from_metadata(own: Column, of_duel: Column) -> dict[str, Label]:
    """The first release kept voters and prompts with the vote or with its duel."""
    texts = (*own.values, *of_duel.values)
    objects = [(_parsed(x) if '"voter"' in x or '"prompt"' in x else None) or {} for x in texts]
    labels = {}
    for part in (VOTER, PROMPT):
        values = [_text(x.get(part)) for x in objects]
        has_own = look_up(np.array(list(map(bool, values)), np.bool_), own.codes)
        labels[part] = _label(values, np.where(has_own, own.codes, of_duel.codes + len(own.values)))
    return labels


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
    numbers = value if isinstance(value, list) and len(value) == 2 else [value]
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
        single = ~paired & np.array([x is not None for x in values], np.bool_)
        problem = f"the feature {quoted(name)} is one number here, and two in other rows."
        rows.refuse(single[codes], f"{problem} Give it the same form in all.")
        values = [x or (math.nan, math.nan) for x in values]
    return np.asarray(np.array(values, np.float64)[codes])
