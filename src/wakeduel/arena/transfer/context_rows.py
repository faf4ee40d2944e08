"""The columns of a source's context, as the rows that an arena stores."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import repeat
from typing import Any

import numpy as np

from wakeduel.arena.context import ContextNames, StoredContext, encoded
from wakeduel.core.context import PROMPT, VOTER, Context, Label, microseconds
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import ConflictError, quoted
from wakeduel.files.texts import storable

_CHUNK = 2_000
_EARLIEST, _LATEST = (microseconds("time", end) for end in (datetime.min, datetime.max))


class ContextRows:
    """Keeps what fits beside the names that an arena `knows`, and says in `notes` what does not."""

    def __init__(self, context: Context, knows: ContextNames) -> None:
        self.names = knows
        self._refused: list[tuple[str, ConflictError]] = []
        labels = {storable(name): label for name, label in context.labels.items()}
        features = {storable(name): numbers for name, numbers in context.features.items()}
        self._context = Context(
            context.time,
            {
                name: label
                for name, label in labels.items()
                if name in (VOTER, PROMPT) or self._fits(name, ContextNames((name,), {}))
            },
            {
                name: numbers
                for name, numbers in features.items()
                if self._fits(name, ContextNames((), {name: numbers.ndim == 2}))
            },
        )

    @property
    def notes(self) -> list[str]:
        more = f" and {len(self._refused) - 1:,} more" if self._refused[1:] else ""
        return [f"Left out {quoted(name)}{more}. {why}" for name, why in self._refused[:1]]

    def of(self, rows: Ints) -> Iterator[tuple[int | None, StoredContext]]:
        """The time and the rest, for each of the `rows`."""
        for start in range(0, len(rows), _CHUNK):
            size = len(chunk := rows[start : start + _CHUNK])
            part = self._context.take(chunk)
            labels = {name: _texts(label) for name, label in part.labels.items()}
            features = {name: _numbers(numbers) for name, numbers in part.features.items()}
            voters, prompts = (labels.pop(name, [None] * size) for name in (VOTER, PROMPT))
            times = [None] * size if part.time is None else _times(part.time)
            rest = map(StoredContext, voters, prompts, _objects(labels), _objects(features))
            yield from zip(times, rest, strict=True)

    def _fits(self, name: str, new: ContextNames) -> bool:
        try:
            self.names = self.names.joined(new)
        except ConflictError as error:
            self._refused.append((name, error))
            return False
        return True


def _times(times: Ints) -> list[Any]:
    return [time if _EARLIEST <= time <= _LATEST else None for time in times.tolist()]


def _texts(label: Label) -> list[str | None]:
    return [None if code < 0 else label.values[code] for code in label.codes.tolist()]


def _numbers(numbers: Floats) -> list[Any]:
    """A pair of which one side is unknown tells nothing."""
    known = np.isfinite(numbers).reshape(len(numbers), -1).all(axis=1)
    return [value if ok else None for value, ok in zip(numbers.tolist(), known.flat, strict=True)]


def _objects(columns: Mapping[str, list[Any]]) -> Iterator[str | None]:
    if not columns:
        return repeat(None)
    return (
        encoded({name: x for name, x in zip(columns, cells, strict=True) if x is not None})
        for cells in zip(*columns.values(), strict=True)
    )
