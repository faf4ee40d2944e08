"""One row for each vote: its entrants in a series of columns or a list, or a column for each."""

import re
from os.path import commonprefix

import numpy as np

from wakeduel.core.errors import quoted
from wakeduel.files import shapes
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts import counts
from wakeduel.files.layouts.rankings import verdicts
from wakeduel.files.layouts.rankings.entrants import (
    Entrants,
    Spread,
    json_list,
    leave_out_remarks,
    listed,
    refuse_short,
    stacked,
)
from wakeduel.files.layouts.rankings.results import (
    Result,
    by_marks,
    by_numbers,
    numbers_in,
    settled,
)
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.shapes import Series
from wakeduel.files.table import Column, Mask
from wakeduel.files.vocabulary import UNKNOWN

_NOBODY = terms.MISSING | {"undervote", "overvote", "skipped"}
_RESULTS = {"place", "score", "outcome", "winner"}
_WIDEST, _SAMPLE = 60, 100


def name_series(rows: Rows) -> Series | None:
    """The likeliest that names a third entrant somewhere."""
    for series in rows.header.shapes.lineups:
        filled = [name for name in series.columns if rows.words(name) - terms.MISSING]
        if (
            len(filled) < 3
            and rows.live.any()
            and rows.header.names_pairs
            and not series.is_ordered
        ):
            continue
        numeric = {rows.are_numeric(name) or rows.is_yes_or_no(name) for name in filled}
        may_be_ids = series.pair.fitness != UNKNOWN or series.is_ordered or "entrant" in rows.named
        mixed_by_name = series.stem and series.pair.fitness == terms.NAMES  # unlike x, y and z
        if True not in numeric or (may_be_ids and (False not in numeric or mixed_by_name)):
            return series
    return None


def from_series(rows: Rows, series: Series) -> Entrants | None:
    found = rows.header.shapes
    given = found.given("place", "score")
    if not series.is_ordered:  # there, one name alone is a ballot
        leave_out_remarks(rows)
    beside = {
        other: stacked(rows, columns)
        for other in sorted(found.series, key=lambda x: not shapes.PLACE.fullmatch(x.stem))
        if other != series
        and (set(given) <= set(other.columns) if given else _tells_result(other))
        and (columns := other.along(series))
        and not found.given("outcome", "winner")
    }
    cells = stacked(rows, series.columns)
    there = _are_there(rows, cells, next(iter(beside.values()), None))
    names, results = cells.take(there), []
    for other, spread in beside.items():
        own = spread.take(there)
        for slot, name in enumerate(own.headings if rows.table.short else ()):
            refuse_short(rows, name, own.in_rows(rows, own.slots == slot))
        if other.pair.is_mark:
            results += by_marks(own, None, names.rows)
        elif other.pair.is_tally and not given:
            return _from_tallies(rows, series, names, own)
        else:
            results += by_numbers(rows, other.stem, own, names.rows, other.columns[0])
    if found.given("winner") == [series.columns[0]]:
        return _in_order(rows, series, names)
    named = [] if given else _verdicts(rows, names, series)
    is_ordered = (series.is_ordered or series.is_winner_first) and not rows.named.keys() & _RESULTS
    if not (results or named):
        return _in_order(rows, series, names) if is_ordered else None
    before = rows.trial()
    result, ranks = settled(rows, names, names.rows, results + named)
    if is_ordered and not results and (ranks[names.slots == 0] == 0).all():
        rows.live, rows.notes = before.live, before.notes  # 'winner' only repeats the first column
        return _in_order(rows, series, names)
    used = [*series.columns, *(name for x in (result, *named) for name in x.columns)]
    how = f"the items in {series}, {result.how}"
    return Entrants(how, used, names, names.rows, ranks, series, has_sides=True)


def _are_there(rows: Rows, names: Spread, results: Spread | None) -> Mask:
    """A row may have fewer entrants than columns. But 'NA' with a score is somebody."""
    blank, there = names.texts.holds([""]), ~names.texts.holds(_NOBODY)
    if results:
        numbers = numbers_in(results.texts)
        there |= np.isfinite(numbers) & (numbers != 0)
        results.refuse(rows, there & blank, "belongs to no item. Fill in its name, or remove it.")
    if (worded := ~there & ~blank).any():
        example = quoted(names.texts.cell(int(worded.argmax())))
        note = f"Took {example} or the like as no item, in {{rows}}"
        rows.remark(names.in_rows(rows, worded), note)
    return there


def _tells_result(series: Series) -> bool:
    return shapes.is_result(series.stem) or series.pair.is_tally


def _verdicts(rows: Rows, names: Spread, series: Series | None) -> list[Result]:
    found = rows.header.shapes
    own = {*names.headings, *(name for each in found.series for name in each.columns)}
    own -= set(found.given("outcome"))

    def fitting(columns: list[str]) -> list[str]:
        """Those that name an entrant somewhere; or else one that should, to say what is wrong."""
        columns = [name for name in columns if name not in own]
        weak = set(rows.header.matching(terms.WEAK_OUTCOME, rows.named.values()))
        weak -= set(rows.header.matching(terms.WINNER) + rows.header.matching(terms.OUTCOME))
        naming = [name for name in columns if verdicts.names_any(rows, names, series, name)]
        return naming or [name for name in columns if name not in weak][:1]

    best, worst = fitting(found.verdicts), next(iter(fitting(found.worst)), None)
    if worst and not best:
        return [verdicts.by_verdict(names, series, None, worst)]
    return [verdicts.by_verdict(names, series, name, worst) for name in best]


def _in_order(rows: Rows, series: Series, names: Spread) -> Entrants:
    first = {"winner": series.columns[0]}
    if "winner" not in rows.named and shapes.PLACE.fullmatch(series.stem) and rows.live.any():
        numbers = numbers_in(names.texts)
        if ((numbers >= 0) & (numbers <= len(series.columns))).all():
            problem = f"{series} could hold the item at each place, or the place of each item."
            raise rows.unclear(problem, [first, {"place": "+".join(series.columns)}])
    if series.is_winner_first:
        problem = f"there is no item in {quoted(series.columns[0])}. Fill it in, or remove the row."
        rows.refuse(
            names.in_rows(rows, names.slots > 0) & ~names.in_rows(rows, names.slots == 0), problem
        )
    ranks = np.minimum(names.slots, 1) if series.is_winner_first else names.slots
    how = f"the items in {series}, the {'winner' if series.is_winner_first else 'best'} first"
    is_ballot = not series.is_winner_first
    return Entrants(
        how,
        series.columns,
        names,
        names.rows,
        ranks.astype(np.float64),
        series,
        is_ballot=is_ballot,
    )


def _from_tallies(rows: Rows, series: Series, names: Spread, tallies: Spread) -> Entrants:
    """A vote for each entrant that was chosen, and for a tie, with how often."""
    columns = [*tallies.headings, *rows.header.matching(terms.TIES)]
    parts = []
    for slot, name in enumerate(columns):
        needed = rows.trial()
        if slot < len(series.columns):
            needed.live = rows.live & names.in_rows(rows, names.slots == slot)
        counts.refuse_unknown_counts(needed, name)
        times = (counts.counts_in(needed, name) * needed.live).astype(np.int64)[names.rows]
        at = np.flatnonzero(times)
        parts.append((at, names.rows[at] * len(columns) + slot, names.slots[at] != slot, times[at]))
    at, votes, ranks, times = map(np.concatenate, zip(*parts, strict=True))
    chosen = names.take(at)
    rows.leave_out(~chosen.in_rows(rows, times > 0), "no votes counted")
    how = f"the items in {series}, how often each was chosen in {shapes.span(tallies.headings)}"
    used = [*series.columns, *columns]
    return Entrants(how, used, chosen, votes, ranks * 1.0, series, has_sides=True, times=times)


def from_lists(rows: Rows) -> Entrants | None:
    """The items shown as a list, or only a ranking."""
    found = rows.header.shapes
    columns = found.lists[found.shown] if found.shown else []
    if (
        found.shown
        and rows.table.columns.keys() >= set(columns)
        and any(map(json_list, rows.values(columns[-1])))
    ):
        return _from_shown(rows, found.shown)
    for name in found.given("outcome") or rows.header.matching(shapes.RANKING):
        if rows.header.names_pairs and any(x.fitness != UNKNOWN for x in rows.header.item_pairs):
            return None
        if name not in rows.table.columns:
            continue
        names, ranks = verdicts.order_in(rows, name, is_ranking=True)
        # A>B may be an outcome between two columns that were not recognised.
        if (names.slots > 1).any() or all(json_list(x) is not None for x in rows.values(name)):
            how = f"the rankings in {quoted(name)}"
            return Entrants(how, [name], names, names.rows, ranks, is_ballot=True)
    return None


def _from_shown(rows: Rows, field: str) -> Entrants | None:
    found, names, results = rows.header.shapes, listed(rows, field), []
    given = found.given("place", "score")
    for other, columns in () if found.given("outcome", "winner") else found.lists.items():
        if (
            columns[0] in given if given else shapes.is_result(other)
        ) and not shapes.RANKING.fullmatch(terms.key(other)):
            cells = listed(rows, other)
            if cells.slots.any():
                sizes = (np.bincount(x.rows, minlength=rows.table.size) for x in (names, cells))
                problem = f"{quoted(other)} needs a value for each of {quoted(field)}. Correct it."
                rows.refuse(np.not_equal(*sizes), problem)
                results += by_numbers(rows, other, cells, names.rows, columns[0])
    results += [] if given else _verdicts(rows, names, None)
    if not results:
        return None
    result, ranks = settled(rows, names, names.rows, results)
    used = [x for name in (field, *result.columns) for x in found.lists.get(name, [name])]
    how = f"the items in {quoted(field)}, {result.how}"
    return Entrants(how, used, names, names.rows, ranks, has_sides=True)


def from_question(rows: Rows) -> Entrants:
    """A column for each item, as survey tools export a ranking question."""
    columns, *others = questions = rows.header.shapes.questions
    if others:
        problem = f"the ranks could be in {shapes.span(columns)}, or in {shapes.span(others[0])}."
        raise rows.unclear(problem, [{"place": "+".join(x)} for x in questions])
    cells, value = stacked(rows, columns), "+".join(columns)
    if not rows.named.keys() & {"place", "score"}:
        numbers = numbers_in(cells.texts)
        beyond: Mask = np.isfinite(numbers) & (numbers > len(columns))
        problem = f"is no place among {len(columns)} items."
        cells.refuse(rows, beyond, problem, {"place": value}, {"score": value})
    results = by_numbers(rows, "place", cells, cells.rows, value)
    if not results:
        raise rows.header.puzzled(rows.table.place())
    result, ranks = settled(rows, cells, cells.rows, results)
    names = cells._replace(texts=Column(_item_names(rows, columns), cells.slots.astype(np.int32)))
    return Entrants(f"a column for each item, {result.how}", columns, names, cells.rows, ranks)


def _item_names(rows: Rows, columns: tuple[str, ...]) -> list[str]:
    """What sets each heading apart. Qualtrics has its headings in the first row."""
    headings = list(columns)
    if rows.header.is_survey and rows.table.size and not rows.live[0]:
        labels = [rows[name].cell(0) for name in columns]
        headings = labels if all(" - " in label for label in labels) else headings
    items = [match["item"] for match in map(shapes.rank_of, headings) if match]
    if len(set(items)) == len(headings) and not any(map(str.isdecimal, items)):
        return items
    question = re.match(r"(?s).*( - |\[)|", commonprefix(headings))  # noqa: RUF071 (not paths)
    start = question.end() if question else 0
    return [x[start:].removesuffix("]" if x[:start].endswith("[") else "") for x in headings]


def rank_columns(rows: Rows) -> list[str]:
    """Columns that share out the numbers from 1 in every row, whatever they are called."""
    numbers = {name: numbers_in(column)[rows.live] for name, column in rows.table.columns.items()}
    small = [
        name
        for name, x in numbers.items()
        if np.isin(x[~np.isnan(x)], range(1, len(numbers) + 1)).all()
        and name
        and not np.isnan(x).all()
    ][:_WIDEST]
    for size in range(len(small), 2, -1):
        for start in range(len(small) - size + 1):
            columns = small[start : start + size]
            ordered = np.sort([numbers[name][:_SAMPLE] for name in columns], axis=0)
            if (np.isnan(ordered) | (ordered == np.arange(1, size + 1)[:, None])).all():
                return columns
    return []
