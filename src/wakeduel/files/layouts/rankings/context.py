"""The context of rankings, where a feature may have a number for each of many entrants."""

from typing import Any

import numpy as np

from wakeduel.core.context import Context, Label
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.names import listed
from wakeduel.files.layouts.context import ContextReader
from wakeduel.files.layouts.rankings.entrants import UNLISTED, Entrants, varies
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.table import Beside
from wakeduel.files.vocabulary import Pair, key


def ranked_context(
    rows: Rows, entrants: Entrants, starts: Ints, used: list[str | None]
) -> tuple[Context, dict[str, Floats]]:
    """That of each vote, whose entrants begin at `starts`; and the features of each entrant."""
    if rows.table.context is None:
        return Context(), {}
    context = _Reader(rows, rows.table.context, entrants, used).read()
    names, own = entrants.names, {}
    for name, numbers in context.features.items():
        if numbers.ndim > 1:
            own[name] = numbers[names.rows, names.slots]
        elif entrants.is_long and varies(entrants.votes, numbers[names.rows]):
            own[name] = numbers[names.rows]
    own = {name: np.where(names.slots == UNLISTED, np.nan, x) for name, x in own.items()}
    context = context.take(names.rows[starts])
    first_two = {
        name: numbers[np.column_stack([starts, starts + 1])] for name, numbers in own.items()
    }
    return Context(
        context.time, context.labels, {**context.features, **first_two}, context.aliases
    ), own


class _Reader(ContextReader):
    def __init__(self, rows: Rows, beside: Beside, entrants: Entrants, used: list[str | None]):
        super().__init__(rows, beside, Pair("", ""), used)
        self.entrants = entrants
        self.personal: list[str] = []

    def read(self) -> Context:
        context = super().read()
        labels = {x: label for x, label in context.labels.items() if not self._is_personal(label)}
        self.personal += [name for name in context.labels if name not in labels]
        asked = {key(context.aliases.get(x, x)) for x in self.wanted.labels}
        for name in (x for x in self.personal if key(x) in asked):
            raise WakeduelError(
                f"{self.rows.table.place()}: {quoted(name)} differs among the entrants of a vote, "
                "so it is no label of the vote. Name another column."
            )
        if self.personal:
            names = listed(list(map(quoted, self.personal)))
            self.rows.notes.append(f"Did not keep {names}: not the same for a vote's entrants.")
        aliases = {x: own for x, own in context.aliases.items() if own not in self.personal}
        return Context(context.time, labels, context.features, aliases)

    def _is_personal(self, label: Label) -> bool:
        entrants = self.entrants
        return entrants.is_long and varies(entrants.votes, label.codes[entrants.names.rows])

    def _keep(self, kind: dict[str, Any], name: str, values: Label | Floats, *columns: str) -> bool:
        if isinstance(values, Label) and self._is_personal(values):
            self.personal.append(name)
            self.taken.update(columns)
            return False
        return super()._keep(kind, name, values, *columns)

    def _columns(self, pair: Pair) -> tuple[str, ...]:
        series, names = self.source.shapes.series_of(*pair.columns), self.entrants.series
        return (series and names and series.along(names)) or ()

    def _is_turned(self, pair: Pair) -> bool | None:
        return False if self._columns(pair) else None

    def _unmatched(self, pair: Pair) -> str:
        return f"{pair} are for two items. Give each entrant a column, marked as its own is."
