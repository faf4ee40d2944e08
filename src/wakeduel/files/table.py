"""The one shape that every format is brought into: columns of text, each distinct value once."""

import json
import math
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wakeduel.core.counts import MAX_CATALOGUE, MAX_ITEMS
from wakeduel.core.errors import WakeduelError
from wakeduel.core.values import LONGEST_LABEL, spelt
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.context_columns import ContextColumns, Form, Load
from wakeduel.files.header import Header
from wakeduel.files.texts import answer_length

Codes = NDArray[np.int32]
Mask = NDArray[np.bool_]

# Padding and rows that are left out make for more spellings than items, but not this many.
_HOPELESS = 2 * MAX_CATALOGUE
_STRETCH = 1 << 16


class Nested(str):
    """The text of a list or an object, which cannot be an item's name."""


class Rounded(str):
    """The text of a number that its source could not hold exactly, so it may stand for several."""


class _NotANumber(str):
    def __hash__(self) -> int:
        return 1  # so that a column keeps it apart from a true blank


#: A NaN. It is blank as a name, an outcome or an id, but unlike a blank it is no count of 0.
NAN = _NotANumber()
#: Stands for a long text, a list or an object, in a column that is loaded for its plain values.
BULKY = Nested("(a long text, a list or an object)")


def as_text(value: object) -> str:
    """A cell as a user would type it. A missing value is empty."""
    if isinstance(value, str):
        return str.__str__(value)
    if type(value) is int and value.bit_length() < 1000:
        return str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        if not math.isfinite(value):
            return NAN if math.isnan(value) else str(value)
        # A column of whole numbers turns to floats as soon as one is missing.
        text = str(int(value) if value == int(value) else value)
        return Rounded(text) if value % 1 == 0 and value + 1 - value != 1 else text
    if isinstance(value, Decimal):
        return _decimal_text(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    try:
        if isinstance(value, list | tuple | dict | np.ndarray):
            return Nested(json.dumps(value, ensure_ascii=False, skipkeys=True, default=_plain))
        return str(value)
    except (ValueError, RecursionError):
        return Nested("…")


def _decimal_text(value: Decimal) -> str:
    if not value.is_finite() or abs(value.adjusted()) > 300:
        return NAN if value.is_nan() else str(value)
    text = f"{value:f}"
    text = text.rstrip("0").removesuffix(".") if "." in text else text
    # JSON's 1.2345678901234568e18 was a float when it was written.
    is_long = value.adjusted() >= 15 and value.as_tuple().exponent and not -(2**53) < value < 2**53
    if is_long and value in (Decimal(float(value)), Decimal(repr(float(value)))):
        return Rounded(text)
    return text if value else "0"


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return float(value) if isinstance(value, Decimal) else str(value)


def as_texts(cells: Sequence[Any]) -> Sequence[str]:
    kinds = set(map(type, cells))
    if kinds == {int}:
        with suppress(ValueError):  # too many digits
            return list(map(str, cells))
    return cells if kinds <= {str} else list(map(as_text, cells))


def condensed(cells: Sequence[Any], form: Form, *, are_plain: bool = False) -> Sequence[str]:
    """Cells of context as text, with no more of a long one than is needed."""
    if form is Form.LENGTH:
        return as_texts(list(map(answer_length, cells)))
    keeps_text = form in (Form.WHOLE, Form.LABEL)
    kinds = {str} if are_plain else set(map(type, cells))
    if not keeps_text and kinds & {list, dict, np.ndarray, Nested}:
        cells = [BULKY if isinstance(x, list | dict | np.ndarray | Nested) else x for x in cells]
    texts = cells if all(issubclass(kind, str) for kind in kinds) else as_texts(cells)
    if form is Form.WHOLE or max(map(len, texts), default=0) <= LONGEST_LABEL:
        return texts
    long = (text for text in set(texts) if len(text) > LONGEST_LABEL)
    short = {text: spelt(text) if keeps_text else BULKY for text in long}
    return list(map(short.get, texts, texts))


def _coded(texts: Sequence[str], index: dict[str, int]) -> Codes:
    # One call for all the look-ups and one to pack them take far less time than np.fromiter.
    codes = itemgetter(*texts)(index) if len(texts) > 1 else [index[text] for text in texts]
    return np.frombuffer(struct.pack(f"{len(texts)}i", *codes), np.int32)


def look_up(values: NDArray[Any], codes: Codes) -> NDArray[Any]:
    """`values[codes]`, in stretches: NumPy widens the codes first, and that copy stays in cache."""
    found = np.empty(len(codes), values.dtype)
    for start in range(0, len(codes), _STRETCH):
        part = slice(start, start + _STRETCH)
        values.take(codes[part], out=found[part], mode="clip")
    return found


def occurring(codes: Codes, size: int) -> Mask:
    """Which of the codes below `size` are there."""
    seen = np.zeros(size, np.bool_)
    for start in range(0, len(codes), _STRETCH):
        seen[codes[start : start + _STRETCH]] = True
        if size < _STRETCH and seen.all():
            break
    return seen


def among(values: NDArray[Any], rows: Mask) -> NDArray[Any]:
    return values if rows.all() else values[rows]


class Column(NamedTuple):
    """Row i holds `values[codes[i]]`, so work on text is done once for each distinct value."""

    values: Sequence[str]
    codes: Codes

    @classmethod
    def of(cls, cells: Sequence[Any]) -> Self:
        index: dict[str, int] = defaultdict(count().__next__)
        codes = _coded(as_texts(cells), index)
        return cls(list(index), codes)

    def each(self, function: Callable[[str], Any], dtype: DTypeLike = np.bool_) -> NDArray[Any]:
        """The function's result for every row."""
        return look_up(np.array([function(value) for value in self.values], dtype), self.codes)

    def words(self) -> set[str]:
        return set(map(terms.folded, self.values))

    def holds(self, words: Container[str]) -> Mask:
        """The rows with one of these words, in any case and with any padding."""
        return self.each(lambda value: terms.folded(value) in words)

    def matches(self, pattern: re.Pattern[str]) -> Mask:
        """The rows whose letters and digits fit the pattern."""
        return self.each(lambda value: bool(pattern.fullmatch(terms.key(value))))

    def cell(self, row: int) -> str:
        return self.values[int(self.codes[row])]


#: A column of context: text, or a frame's own floats or times.
Cells = Column | NDArray[Any]


def as_column(cells: Cells) -> Column:
    if isinstance(cells, Column):
        return cells
    values, codes = np.unique(cells, return_inverse=True)
    are_whole = (
        values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any()
    )
    texts = as_texts(values.astype(np.int64).tolist() if are_whole else list(values))
    return Column(texts, codes.astype(np.int32))


class Beside(NamedTuple):
    """The context of a table's rows. It stands apart, so that it cannot sway how they are read."""

    columns: ContextColumns
    cells: Mapping[Load, Cells]
    #: The rows whose two sides are the other way round than in the source.
    swapped: Mask | None = None

    def take(self, rows: Codes, swapped: Mask) -> "Beside":
        cells = {
            load: Column(x.values, x.codes[rows]) if isinstance(x, Column) else x[rows]
            for load, x in self.cells.items()
        }
        return Beside(self.columns, cells, swapped)


@dataclass
class Table:
    #: What messages call the source.
    name: str
    header: Header
    columns: Mapping[str, Column]
    size: int
    #: Each row's line or row in the source; without it, rows count from 1.
    numbers: NDArray[np.int32] | None = None
    unit: str = "row"
    header_number: int | None = None
    #: How many cells there were in each row that had fewer than the header.
    short: dict[int, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    is_delimited: bool = False
    is_tuples: bool = False
    #: How to say that it was read, if the source has no columns of its own.
    how: str | None = None
    #: The items that the source declares, whether or not a vote names them.
    alternatives: Sequence[str] = ()
    context: Beside | None = None

    def position(self, row: int) -> str:
        if self.numbers is None:
            return f"{self.unit} {row + 1}"
        number = self.numbers[row]
        shared = np.count_nonzero(self.numbers[max(row - 1, 0) : row + 2] == number) > 1
        return f"{self.unit} {number}" + (f", record {row + 1}" if shared else "")

    def place(self, row: int | None = None) -> str:
        """Of a row, or else of the header."""
        if row is not None:
            return f"{self.name}, {self.position(row)}"
        return f"{self.name}, {self.unit} {self.header_number}" if self.header_number else self.name


class FirstRows(WakeduelError):
    """Ends the reading of a source whose columns are not known, with enough to suggest flags."""

    def __init__(self, table: Table) -> None:
        self.table = table


class Growing:
    """A table that is put together batch by batch, so that no more than a batch is held as text."""

    def __init__(self, name: str, header: Header, unit: str, header_number: int | None = None):
        self.table = Table(name, header, {}, 0, unit=unit, header_number=header_number)
        self.context = ContextColumns(header)
        self._indexes: dict[str | Load, dict[str, int]] = {}
        self._codes: dict[str | Load, list[Codes]] = {}
        # Times seldom repeat, so those of a ready column skip the index. Their codes count down.
        self._unindexed: defaultdict[str | Load, list[str]] = defaultdict(list)
        self._numbers: list[Codes] = []
        self._next_check = 0

    def add(
        self, batch: Mapping[str | Load, Sequence[Any] | Column], numbers: Sequence[int]
    ) -> None:
        """The votes' own columns come as text, and those of context as they are."""
        size = len(numbers)
        if isinstance(numbers, range):
            self._numbers.append(np.arange(numbers.start, numbers.start + size, dtype=np.int32))
        else:
            self._numbers.append(np.array(numbers, np.int32))
        for name in batch.keys() - self._indexes.keys():  # JSON may bring a key at any time
            self._indexes[name], self._codes[name] = defaultdict(count().__next__), []
            self._add_blanks(name, self.table.size)
        for name, index in self._indexes.items():
            if name not in batch:
                self._add_blanks(name, size)
                continue
            cells = batch[name]
            texts: Sequence[Any] = cells.values if isinstance(cells, Column) else cells
            if isinstance(name, Load):
                texts = condensed(texts, name.form, are_plain=self.table.is_delimited)
            if isinstance(cells, Column) and isinstance(name, Load) and name.form is Form.TIME:
                codes = ~np.arange(len(texts), dtype=np.int32) - len(self._unindexed[name])
                self._unindexed[name] += texts
            else:
                codes = _coded(texts, index)
            self._codes[name].append(codes[cells.codes] if isinstance(cells, Column) else codes)
        self.table.size += size
        limits.check(self.table.name, rows=self.table.size)
        if self.table.size >= self._next_check:
            self._next_check = self.table.size + MAX_ITEMS
            self._refuse_early()

    def _add_blanks(self, name: str | Load, rows: int) -> None:
        if rows:
            self._codes[name].append(np.full(rows, self._indexes[name][""], np.int32))

    def _refuse_early(self) -> None:
        table, header = self.table, self.table.header
        if not header.recognised and table.size > MAX_ITEMS + 100:  # too long for a cross table
            raise FirstRows(self.finish())
        named = header.named(table.place()) if header.recognised else {}
        candidates = [named[x] for x in ("left", "loser") if x in named]
        candidates = candidates or [pair.left for pair in header.item_pairs]
        if candidates and all(len(self._indexes.get(x, ())) > _HOPELESS for x in candidates):
            raise limits.too_many_items(table.name, f"over {_HOPELESS:,}")

    def finish(self) -> Table:
        none = np.zeros(0, np.int32)
        self.add({}, ())
        blank = Column([""], np.zeros(self.table.size, np.int32))
        loaded = {
            name: Column(list(index), np.concatenate([none, *self._codes.pop(name)]))
            for name, index in self._indexes.items()
        }
        for name, more in self._unindexed.items():
            values, codes = loaded[name]
            loaded[name] = Column(
                [*values, *more], np.where(codes < 0, len(values) + ~codes, codes)
            )
        own = {name: column for name, column in loaded.items() if isinstance(name, str)}
        self.table.columns = dict.fromkeys(self.table.header.wanted, blank) | own
        cells = {load: loaded.get(load, blank) for load in self.context.loads}
        self.table.context = Beside(self.context, cells)
        self.table.numbers = np.concatenate(self._numbers)
        return self.table
