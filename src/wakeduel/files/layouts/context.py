"""Each row's voter, prompt, time, labels and features, from the columns that the votes leave."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wakeduel.core.context import LENGTH, NO_TIME, PROMPT, VOTER, Context, Label
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import WakeduelError, quoted, suggestion
from wakeduel.core.names import named
from wakeduel.core.segments import MAX_SEGMENTS, SEGMENT
from wakeduel.core.values import LONGEST_LABEL, storable
from wakeduel.files import vocabulary as terms
from wakeduel.files.context_columns import TIME, Form, Load
from wakeduel.files.layouts.context_values import NOTHING, as_label, as_numbers, live_cells
from wakeduel.files.layouts.exported import exported_context
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.layouts.times import read_times
from wakeduel.files.shapes import span
from wakeduel.files.table import BULKY, Beside, Cells, Column, Mask, Rounded, as_column, condensed
from wakeduel.files.vocabulary import Pair, Sides, key

#: Of a wide table, an import keeps this many labels and features.
MOST_KEPT = 50

_ID_NAME = re.compile(r"(.*[\W_])?(id|uu?id|pid|idx|index|num|no|number|code|key|hash|seed)", re.I)
_CAMEL_ID = re.compile(r".*[a-zA-Z](Id|ID)")
_PADDED_OR_LONG = re.compile(r"^\s*(0\d+|-?\d{16,})\s*$", re.MULTILINE)
_GAME_SIDES = Pair("baseline", "model", Sides("baseline", "model", "opponent"))
_SAMPLE = 20


def read_context(rows: Rows, items: Pair, used: Iterable[str | None]) -> Context:
    """For every row of the table. `used` are the columns of outcomes, counts and vote ids."""
    if rows.table.context is None:
        return Context()
    return ContextReader(rows, rows.table.context, items, used).read()


class ContextReader:
    def __init__(self, rows: Rows, beside: Beside, items: Pair, used: Iterable[str | None]) -> None:
        self.rows, self.beside, self.columns = rows, beside, beside.columns
        self.source, self.wanted = beside.columns.source, beside.columns.wanted
        games = self.source.games
        self.items = _GAME_SIDES if games else items
        names = filter(None, (*self.items.columns, *used, *games))
        self.used = {part for name in names for part in self.source.parts(name)}
        #: The columns that have been read as context.
        self.taken: set[str] = set()
        self.time: Ints | None = None
        self.labels: dict[str, Label] = {}
        self.features: dict[str, Floats] = {}
        self.aliases: dict[str, str] = {}
        self.found: list[str] = []
        self.notes: list[str] = []

    def read(self) -> Context:
        if self.source.is_export:
            self._read_export()
        for part in (VOTER, PROMPT, SEGMENT):
            self._read_part(part)
        self._read_time()
        for name in self.wanted.features:
            if not (self._has(name, self.features) or self._read_feature(name)):
                raise self._missing(name)
        for name in self.wanted.labels:
            if not (self._has(name, self.labels) or self._has(name, self.features)):
                self._read_label(name)
        if self.wanted.everything:
            self._read_the_rest()
        if len(self.labels.get(SEGMENT, [()])[0]) > MAX_SEGMENTS:
            self._rename_segment()
        if self.found:
            self.rows.notes.append(f"Found {', '.join(self.found)}.")
        self.rows.notes += self.notes
        return Context(self.time, self.labels, self.features, self.aliases)

    def _rename_segment(self) -> None:
        """In studies of translation, for one, that column numbers the sentences."""
        label = self.labels.pop(SEGMENT)
        self.aliases[SEGMENT] = name = self._free(f"{SEGMENT}_id")
        self.aliases = {x: name if own == SEGMENT else own for x, own in self.aliases.items()}
        self.labels[name] = label
        self.found = [x for x in self.found if not x.startswith(f"the {SEGMENT}")]
        self.notes.append(
            f"{quoted(SEGMENT)} has {len(label.values):,} values, and there can be only "
            f"{MAX_SEGMENTS} segments, so it is kept as the label {quoted(name)}."
        )

    def _free(self, name: str) -> str:
        while name in (VOTER, PROMPT, SEGMENT, *self.labels, *self.features):
            name += " (2)"
        return name

    def _cells(self, name: str, form: Form) -> Cells:
        if (cells := self.beside.cells.get(Load(name, form))) is None:
            values, codes = self.rows[name]
            cells = Column(condensed(values, form), codes)
        return live_cells(self.rows, cells)

    def _note(self, what: str, *columns: str) -> None:
        where = span(columns) if columns[2:] else " and ".join(map(quoted, columns))
        self.found.append(f"{what} in {where}")
        self.taken.update(columns)

    def _refuse(self, bad: Mask, name: str, cells: Cells, problem: str) -> None:
        def say(row: int) -> str:
            cell = cells.cell(row) if isinstance(cells, Column) else as_column(cells[[row]]).cell(0)
            return f"{quoted(cell)} in {quoted(name)} {problem}"

        self.rows.refuse(bad, say)

    def _candidates(self, part: str) -> list[str]:
        names = self.columns.candidates(part)
        if names and getattr(self.source.reading, part, None) is not None:
            self._require_unused(names[0])
        return [name for name in names if name not in self.used]

    def _require_unused(self, name: str) -> None:
        if name in self.used:
            raise WakeduelError(
                f"{self.rows.table.place()}: {quoted(name)} holds the votes' items, outcomes, "
                "counts or ids, so it cannot be their context too. Name another column."
            )

    def _missing(self, name: str) -> WakeduelError:
        known = [*self.labels, *self.features]
        pair = Pair(f"{name}_a", f"{name}_b")
        problem = f"there is no column {quoted(name)}, nor a pair such as {pair}."
        problem += suggestion(name, [*self.columns.header.names, *known])
        if key(name) in (VOTER, PROMPT, TIME):
            problem = f"no column says each vote's {key(name)}. Name one with --{key(name)}."
        elif key(name) == LENGTH:
            problem = (
                "there are no lengths. Add the columns length_a and length_b, or the answers' "
                "texts as answer_a and answer_b."
            )
        if self.source.is_export and known:
            problem += f" Its votes have {_listed(known)}."
        return WakeduelError(f"{self.rows.table.place()}: {problem} {self.source.listing()}")

    def _has(self, name: str, kind: dict[str, Label] | dict[str, Floats]) -> bool:
        """Whether it was read already. If under another name, it now has this one too."""
        known = {x: x for x in kind} | {x: ours for x, ours in self.aliases.items() if ours in kind}
        loose = (ours for x, ours in known.items() if key(x) == key(name))
        if (ours := name if name in kind else next(loose, None)) is not None:
            kind[name] = kind[ours]  # type: ignore[assignment]
        return ours is not None

    def _read_export(self) -> None:
        loaded = [load.name for load in self.beside.cells if load.form is Form.WHOLE]
        columns = {name: as_column(self._cells(name, Form.WHOLE)) for name in loaded}
        context = exported_context(self.rows, columns)
        reading = self.source.reading
        replaced = [part for part in (VOTER, PROMPT) if getattr(reading, part) is not None]
        self.labels = {x: label for x, label in context.labels.items() if x not in replaced}
        self.features = dict(context.features)
        self.found += [f"the {part}s" for part in (VOTER, PROMPT, SEGMENT) if part in self.labels]
        for name in columns.keys() & {TIME, "voted_at"} if reading.time is None else ():
            times = read_times(columns[name])
            if self.wanted.time or self.wanted.everything:
                self._refuse(times.bad, name, columns[name], times.problem)
            usable = (times.moments != NO_TIME).any() and not times.bad.any()
            self.time = times.moments if usable else None

    def _read_part(self, part: str) -> None:
        for name in self._candidates(part):
            column = as_column(self._cells(name, Form.LABEL))
            blanks = frozenset([""]) if part == SEGMENT else NOTHING  # NA may be North America
            if (label := as_label(column, blanks=blanks)).values:
                self.labels[part] = label
                self.aliases |= {name: part} if name != part else {}
                self._note(f"the {part}", name)
                if Rounded in set(map(type, column.values)):
                    self.notes.append(
                        f"{quoted(name)} holds rounded numbers, and each may stand for several "
                        f"{part}s. Save the ids as text from their origin."
                    )
                return

    def _read_time(self) -> None:
        """From the first column that holds any times, since 'time' may be a clock or a duration."""
        read = []
        for name in self._candidates(TIME):
            cells = self._cells(name, Form.TIME)
            times = read_times(cells)
            if (times.moments != NO_TIME).any():
                read = [(name, cells, times)]
                break
            read += [(name, cells, times)] * bool(times.bad.any())
        for name, cells, times in read[:1]:
            try:
                self._refuse(times.bad, name, cells, times.problem)
            except WakeduelError as error:
                if self.wanted.time or self.source.reading.time is not None:
                    raise
                if self.wanted.everything:
                    self.notes.append(
                        f"Took {quoted(name)} as a label, and not as the time. {error}"
                    )
                    self._keep_label(name, cells)
                elif (times.moments != NO_TIME).any():
                    self.notes.append(f"Did not take {quoted(name)} as the time. {error}")
            else:
                self.time = times.moments
                self._note("the time", name)
        if self.wanted.time and self.time is None:
            raise self._missing(TIME)

    def _read_label(self, name: str) -> None:
        if (column := self.columns.header.find(name)) is not None:
            self._require_unused(column)
            self.labels[name] = as_label(self._cells(column, Form.LABEL))
            self.taken.add(column)
        elif not self._read_feature(name):
            raise self._missing(name)

    def _read_feature(self, name: str) -> bool:
        is_length, pairs = key(name) == LENGTH, self._pairs(name)
        for pair, form in pairs:
            if (numbers := self._pair(pair, form, is_length=is_length)) is not None:
                self.features[name] = numbers
                self._note("the length" if is_length else quoted(name), *self._columns(pair))
                return True
        if (column := self.columns.header.find(name)) is not None:
            self._require_unused(column)
            self.features[name] = self._numbers(column, Form.VALUE)
            self.taken.add(column)
            return True
        for pair in [pair for pair, _ in pairs] or self.columns.pairs(name):
            for column in pair.columns:
                self._require_unused(column)
            if self._is_turned(pair) is None:
                raise WakeduelError(f"{self.rows.table.place()}: {self._unmatched(pair)}")
        return False

    def _unmatched(self, pair: Pair) -> str:
        problem = f"cannot tell which of {pair} goes with which of {self.items}."
        return f"{problem} Name them after the items' columns."

    def _columns(self, pair: Pair) -> tuple[str, ...]:
        """The column of each item."""
        return pair.columns

    def _pairs(self, name: str) -> list[tuple[Pair, Form]]:
        """Where a feature may be, the likeliest first."""
        answers = self.columns.answers if key(name) == LENGTH else []
        numbers = [(pair, Form.VALUE) for pair in self._by_fit(self.columns.pairs(name))]
        return numbers + [(pair, Form.LENGTH) for pair in self._by_fit(answers)]

    def _by_fit(self, pairs: list[Pair]) -> list[Pair]:
        """The unused ones, and first those that are marked as the items are."""
        free = [pair for pair in pairs if self.used.isdisjoint(pair.columns)]
        return sorted(free, key=lambda pair: set(pair.sides) != set(self.items.sides))

    def _numbers(self, name: str, form: Form, *, is_length: bool = False) -> Floats:
        numbers = as_numbers(cells := self._cells(name, form), are_whole=is_length)
        problem = "is not clearly a number. Write it as 1234.5, or leave it blank."
        if not (is_length or np.isfinite(numbers).any()):
            problem = f"is no number. To rank each value apart, use --by {named(name)}."
        self._refuse(np.isinf(numbers), name, cells, problem)
        if is_length:
            self._refuse(numbers < 0, name, cells, "is no length. Correct it, or leave it blank.")
        return numbers

    def _pair(self, pair: Pair, form: Form, *, is_length: bool = False) -> Floats | None:
        """The left item's number and the right's; None if blank, or not to be matched with them."""
        if (turned := self._is_turned(pair)) is None:
            return None
        sides = [self._numbers(name, form, is_length=is_length) for name in self._columns(pair)]
        numbers = np.column_stack(sides[::-1] if turned else sides)
        if (swapped := self.beside.swapped) is not None:
            numbers[swapped] = numbers[swapped, ::-1]
        return None if np.isnan(numbers).all() else numbers

    def _is_turned(self, pair: Pair) -> bool | None:
        """Whether the pair's left column is of the right item; None where nothing tells."""
        items, ours, theirs = self.items, self.items.sides, pair.sides
        if theirs.left and {ours.left, ours.right} == {theirs.left, theirs.right}:
            return ours.left != theirs.left
        if ours.left and ours.kind == theirs.kind != "opponent" and theirs.left:
            return ours not in terms.SIDES
        winner_first = items.is_result or self.source.reading.loser is not None
        if theirs.left and (winner_first or pair.is_result):
            return False if winner_first and pair.is_result else None
        if items is _GAME_SIDES:
            return theirs.right == "baseline"
        if theirs.left == "left":
            return False
        position = self.source.position
        in_order = theirs.kind == "place" or (
            self.columns.header.position(pair.left) < self.columns.header.position(pair.right)
        )
        return in_order != (position(items.left) < position(items.right))

    def _read_the_rest(self) -> None:
        """Nobody asked for these by name, so what does not fit is left out, and is no error."""
        columns = self.columns
        for pair, form in self._pairs(LENGTH):
            if LENGTH not in self.features and self._keep_pair(LENGTH, pair, form):
                self._note("the length", *self._columns(pair))
                if form is Form.VALUE and pair.stem != LENGTH:
                    self.aliases[_pair_name(pair)] = LENGTH
        before = {*self.labels, *self.features}
        for pair in self._by_fit(columns.header.pairs):
            # The others name the items again, or are answers.
            if pair.stem and pair.fitness in (None, terms.UNKNOWN):
                self._keep_pair(_pair_name(pair), pair, Form.VALUE)
        for name in columns.others:
            if name not in self.used and name not in self.taken:
                self._keep_column(name)
        if kept := [x for x in (*self.labels, *self.features) if x not in before]:
            self.notes.append(f"Kept {_listed(kept)} with the votes.")
        done = self.used | self.taken
        whole = {name: re.split(r"[.\[]", name)[0] for name in columns.header.names if key(name)}
        rest = [x for x in whole if done.isdisjoint((x, whole[x])) and x not in columns.wholes]
        if rest:
            reason = f"too long, nested, or beyond the first {MOST_KEPT}"
            self.notes.append(f"Did not keep {_listed(rest)}: {reason}.")

    def _keep_pair(self, name: str, pair: Pair, form: Form) -> bool:
        loaded = form is Form.LENGTH or set(pair.columns) <= set(self.columns.others)
        if not (loaded and self.taken.isdisjoint(pair.columns)):
            return False
        if not all(_are_measures(_pair_name(pair), self._cells(x, form)) for x in pair.columns):
            return False
        try:
            numbers = self._pair(pair, form, is_length=name == LENGTH)
        except WakeduelError:
            return False
        return numbers is not None and self._keep(
            self.features, name, numbers, *self._columns(pair)
        )

    def _keep_column(self, name: str) -> None:
        cells = self._cells(name, Form.VALUE)
        if _are_measures(name, cells) and not np.isinf(numbers := as_numbers(cells)).any():
            self._keep(self.features, name, numbers, name)
        else:
            self._keep_label(name, cells)

    def _keep_label(self, name: str, cells: Cells) -> None:
        if BULKY in (column := as_column(cells)).values:
            return
        if (label := as_label(column)).values:
            self._keep(self.labels, name, label, name)
        else:
            self.taken.add(name)  # a blank column holds nothing to lose

    def _keep(self, kind: dict[str, Any], name: str, values: Label | Floats, *columns: str) -> bool:
        if len(self.labels) + len(self.features) >= MOST_KEPT or len(name) > LONGEST_LABEL // 2:
            return False
        kind[self._free(storable(" ".join(name.split())))] = values
        self.taken.update(columns)
        return True


def _are_measures(name: str, cells: Cells) -> bool:
    """Whether a column starts as numbers do, and those are no ids."""
    if _ID_NAME.fullmatch(name) or _CAMEL_ID.fullmatch(name):
        return False
    if not isinstance(cells, Column):
        return not np.isnan(cells).all()
    first = np.array([terms.number(x) for x in cells.values[:_SAMPLE]])
    are_numbers = np.isfinite(first).any() and not np.isinf(first).any()
    return bool(are_numbers) and not _PADDED_OR_LONG.search("\n".join(cells.values))


def _pair_name(pair: Pair) -> str:
    """'num_tokens', for num_tokens_a and num_tokens_b."""
    left, right = (re.findall(r"[^\W_]+", name) for name in pair.columns)
    shared = "_".join(word for word in left if word in right)
    return shared if key(shared) == pair.stem else pair.stem


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(quoted(name, 40) for name in names[:8]) + more
