"""Which rows of a table still count, what they hold, and why the others do not count."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from wakeduel.core.errors import WakeduelError, counted, quoted
from wakeduel.files import vocabulary as terms
from wakeduel.files.reading import Option, UnclearError
from wakeduel.files.table import Codes, Column, Mask, Table, among, occurring


class Rows:
    def __init__(self, table: Table) -> None:
        self.table, self.header, self.reading = table, table.header, table.header.reading
        self.named = table.header.named(table.place())
        self.live: Mask = np.ones(table.size, np.bool_)
        self.notes: list[str] = []

    def __getitem__(self, name: str) -> Column:
        return self.table.columns[name]

    def trial(self) -> Self:
        """A copy, for a reading that may be given up."""
        other = copy(self)
        other.notes = list(self.notes)
        return other

    def any(self, rows: Mask) -> bool:
        return self.first(rows) is not None

    def first(self, rows: Mask) -> int | None:
        """The first of these rows that still counts."""
        hits = rows & self.live
        return int(hits.argmax()) if hits.any() else None

    def leave_out(self, rows: Mask, reason: str) -> None:
        if rows.any():
            self.remark(rows, "Left out {rows}: " + reason)
            self.live = self.live & ~rows

    def remark(self, rows: Mask, sentence: str, advice: str = "") -> None:
        """Note something about these rows, if there are any. `{rows}` becomes their number."""
        if (row := self.first(rows)) is not None:
            number = counted(int(np.count_nonzero(rows & self.live)), "row")
            start = sentence.replace("{rows}", number, 1)
            self.notes.append(
                f"{start} (first: {self.table.position(row)}).{advice and f' {advice}.'}"
            )

    def refuse(self, rows: Mask, problem: str | Callable[[int], str], *options: Option) -> None:
        """Stop at the first of these rows, if any. `options` are the flags that may settle it."""
        if (row := self.first(rows)) is not None:
            others = int(np.count_nonzero(rows & self.live)) - 1
            more = f" The same goes for {counted(others, 'more row')}." if others else ""
            text = problem if isinstance(problem, str) else problem(row)
            message = f"{self.table.place(row)}: {text}{more}"
            raise UnclearError(message, options) if options else WakeduelError(message)

    def refuse_value(self, rows: Mask, name: str, problem: str, *options: Option) -> None:
        cell = self[name].cell
        self.refuse(rows, lambda row: f"{quoted(cell(row))} in {quoted(name)} {problem}", *options)

    def unclear(self, problem: str, options: Iterable[Option]) -> UnclearError:
        return UnclearError(f"{self.table.place()}: {problem}", options)

    def flags(self, option: Option) -> str:
        """Those that were given, and these."""
        return replace(self.reading, **option).flags()

    def coded(self, names: Sequence[str], spelling: Callable[[str], str]) -> list[Codes]:
        """Columns as numbers that are equal where the spelling is. A blank is -1."""
        index = {"": -1}
        return [
            self[name].each(lambda x: index.setdefault(spelling(x), len(index) - 1), np.int32)
            for name in names
        ]

    def differ(self, one: str, other: str) -> Mask:
        return np.asarray(np.not_equal(*self.coded((one, other), str.strip)))

    def values(self, name: str, rows: Mask | bool = True) -> list[str]:
        """The distinct values of a column, in the rows that count."""
        values, codes = self[name]
        seen = occurring(among(codes, self.live & rows), len(values))
        return [values[code] for code in np.flatnonzero(seen).tolist()]

    def words(self, name: str) -> set[str]:
        return set(map(terms.folded, self.values(name)))

    def are_numeric(self, *names: str) -> bool:
        """Whether each column holds numbers, and nothing else but blanks."""
        columns = (list(map(terms.number, self.values(name))) for name in names)
        return all(math.inf not in x and not all(map(math.isnan, x)) for x in columns)

    def is_yes_or_no(self, name: str) -> bool:
        return self.words(name) <= terms.YES_OR_NO

    def require_yes_or_no(self, name: str, fix: str, *options: Option) -> None:
        other = ~self[name].holds(terms.YES_OR_NO)
        self.refuse_value(other, name, f"is neither true nor false. {fix}", *options)
