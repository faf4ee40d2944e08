"""Numbers of votes: wins and losses, cross tables, and a count or a weight beside each vote."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wakeduel.core.counts import Floats, Ints, check_item_count
from wakeduel.core.notes import Note
from wakeduel.files import vocabulary as terms
from wakeduel.files.cells import folded, key, number
from wakeduel.files.header import word
from wakeduel.files.layouts.numbers import are_numbers, numbers, tally
from wakeduel.files.layouts.outcomes import BLANK, TIED, Picks
from wakeduel.files.layouts.repeats import signatures
from wakeduel.files.layouts.rows import Found, Rows
from wakeduel.files.sheet import Sheet, sheet_of

_HALF = "{value!q} in {column!q} has half a win, which is a tie only if the other side has one too."


def tallies(rows: Rows, columns: Sequence[str], ties: Sequence[str]) -> Ints:
    """Each row's wins, losses and ties. Half a win for each side is a tie."""
    table = np.zeros((rows.sheet.size, 3))
    for at, name in enumerate(columns):
        table[:, at] = tally(rows, name, step=0.5)
    table[:, 2] = sum(tally(rows, name) for name in ties)
    halves = table[:, :2] % 1 > 0
    for at, name in enumerate(columns):
        rows.refuse(halves[:, at] & ~halves[:, 1 - at], "half-win", _HALF, name)
    template = "{value!q} in {column!q} has half a win, but the row counts its ties too."
    rows.refuse(halves[:, 0] & (table[:, 2] > 0), "half-win", template, columns[0])
    table[:, 2] += halves[:, 0]
    return table.astype(np.int64)


def marks(rows: Rows, name: str) -> Floats:
    """1 for yes, and 0 for no or a blank."""

    def read(text: str) -> float:
        if (own := folded(text)) in terms.TRUE | terms.FALSE | terms.MISSING:
            return own in terms.TRUE
        return 0.5 if number(text) == 0.5 else np.nan

    found = rows.each(name, read, np.float64)
    template = "{value!q} in {column!q} is neither 1 nor 0. Correct it."
    rows.refuse(np.isnan(found), "bad-mark", template, name)
    return found


def marked(rows: Rows, columns: Sequence[str], ties: Sequence[str]) -> Picks:
    """Of one column for each side and for ties, the one that is marked."""
    left, right = (marks(rows, name) for name in columns)
    tied = sum((marks(rows, name) for name in ties), np.zeros(rows.sheet.size))
    total = left + right + tied
    template = "more than one outcome is marked, or half of one. Mark one."
    rows.refuse((total != 0) & (total != 1), "several-marks", template)
    return np.select([left == 1, right == 1, total == 1], [0, 1, TIED], BLANK).astype(np.int16)


def cross_table(rows: Rows) -> Sheet | None:
    """As a row for each pair, if the items along the top are those down the side."""
    sheet, (corner, *top) = rows.sheet, rows.sheet.names
    if not 2 <= sheet.size <= len(top) + 1 or rows.named.keys() - {"voter", "prompt", "time"}:
        return None
    top = [name for name in top if key(name) not in terms.TOTAL]
    side = [folded(sheet.cell(corner, row)) for row in range(sheet.size)]
    at = {name: row for row, name in enumerate(side) if key(name) not in terms.TOTAL}
    if len(top) < 2 or at.keys() != set(map(folded, top)) or len(at) != len(top):
        return None
    if sum(np.isinf(number(sheet.cell(name, 0))) for name in top[:3]) > 1:
        return None
    check_item_count(len(top))
    order = np.array([at[folded(name)] for name in top])
    if all(number(sheet.cell(name, row)) == 0.5 for name, row in zip(top, order, strict=True)):
        raise rows.error("chances", "these look like chances, which are no counts of votes.")
    wins, are_items = np.zeros((len(top), len(top))), np.isin(np.arange(sheet.size), order)
    for index, name in enumerate(top):
        rows.live = are_items & (np.arange(sheet.size) != order[index])
        wins[:, index] = np.where(rows.live, tally(rows, name, step=0.5), 0)[order]
    halves = wins % 1 > 0
    for row, column in np.argwhere(halves & ~halves.T)[:1]:
        cell = {"column": top[column], "value": sheet.cell(top[column], order[row])}
        raise rows.error("half-win", _HALF, (), order[row], **cell)
    ties = np.triu(halves)
    first, second = np.nonzero(((wins >= 1) | ties) & ~np.eye(len(top), dtype=np.bool_))
    first, second = (x[np.argsort(order[first], kind="stable")] for x in (first, second))
    sides = (second, first) if word(corner) == "loser" else (first, second)
    columns = {x: pl.Series(top).gather(y) for x, y in zip(("left", "right"), sides, strict=True)}
    for name, table in (("wins", wins), ("ties", ties)):
        columns[name] = pl.Series(table[first, second].astype(np.int64))
    return sheet_of(sheet.name, columns, sheet.lines[order[first]], unit=sheet.unit)


def with_counts(rows: Rows, found: Found) -> Found:
    if found.log.times is not None and "count" not in rows.named:
        return found
    if (name := rows.given("count") or _count_column(rows, found)) is None:
        return found
    rows.used.add(name)
    template = "{column!q} has no number of votes for this row. Fill it in."
    is_blank = rows.each(name, lambda x: folded(x) in terms.NOUGHT)
    rows.refuse(is_blank, "missing-count", template, name)
    times = tally(rows, name).astype(np.int64)
    rows.leave_out(times == 0, "no-votes", "no votes counted")
    if not rows.any(times > 1):
        return found
    times = times[found.origin] * (1 if found.log.times is None else found.log.times)
    how = Note(
        found.how.code, "{how}, the number of votes in {column!q}", how=found.how, column=name
    )
    how = found.how if rows.sheet.kind else how
    return replace(found, log=replace(found.log, times=times), how=how)


def _count_column(rows: Rows, found: Found) -> str | None:
    """A name is not enough: the table must also look like one of totals."""
    if rows.reading.declines("count"):
        return None
    kinds = (terms.COUNT, terms.GROUP_SIZE, terms.MAYBE_COUNT, terms.MAYBE_GROUP_SIZE)
    for name in rows.matching(*kinds):
        own, values = word(name), numbers(rows, name, are_whole=True)[rows.live]
        has_voters = bool(rows.given("voter") or rows.matching(*terms.VOTER))
        choices = [{"count": name}, {"count": "none"}]
        if own in terms.COUNT:
            if found.is_long and own != "count":
                continue
            if rows.header.is_export or not has_voters or (values == 1).all():
                if not np.isinf(values).all() or not len(values):
                    return name
                choices.pop(0)
        else:
            is_index = own == "n" and len(values) > 1 and (values[1:] == values[:-1] + 1).all()
            if is_index or not np.isfinite(values).all() or (values % 1).any():
                continue
            is_grouped = _is_grouped(rows, found, name)
            if is_grouped and own in terms.GROUP_SIZE:
                return name
            if not (is_grouped or own in terms.MAYBE_COUNT) or (values == 1).all():
                continue
            choices = choices if is_grouped else choices[::-1]
        template = "{column!q} could be how many votes a row stands for, or something else."
        raise rows.error("count-or-not", template, choices, column=name)
    return None


def _is_grouped(rows: Rows, found: Found, name: str) -> bool:
    """Whether no vote repeats another, and the table holds nothing else but an index."""
    others = (x for x in rows.sheet.names if rows.is_free(x) and x != name)
    if any(word(x) not in ("", "index", "unnamed0") for x in others):
        return False
    kept = rows.live[found.origin]
    votes = np.column_stack([signatures(found).view(np.int64), found.log.left])[kept]
    return len(np.unique(votes, axis=0)) == len(votes)


def weights(rows: Rows, found: Found) -> Floats | None:
    """For each row."""
    name = rows.given("weight")
    if name is None and not rows.reading.declines("weight"):
        name = _weight_column(rows, found)
    if name is None:
        return None
    rows.used.add(name)
    values = numbers(rows, name)
    values = np.nan_to_num(values, nan=1, posinf=np.inf) if rows.header.is_export else values
    template = "{value!q} in {column!q} is no weight. Give a number from 0 up."
    rows.refuse(~(np.isfinite(values) & (values >= 0)), "bad-weight", template, name)
    if found.is_long and (entrants := found.entrants):
        own = entrants.take(entrants.row >= 0)
        differ = np.zeros(rows.sheet.size, np.bool_)
        differ[found.origin[own.vote[values[own.row] != values[found.origin[own.vote]]]]] = True
        template = "{column!q} differs among the entrants of this vote. Give a vote one weight."
        rows.refuse(differ, "bad-weight", template, name)
    rows.leave_out(values == 0, "no-weight", "a weight of 0")
    if "weight" in rows.named or rows.any(values != 1):  # every export has the column
        found.weight_column = name
    return values


def _weight_column(rows: Rows, found: Found) -> str | None:
    for name in rows.matching(terms.WEIGHT):
        if rows.header.is_export:
            return name
        if not are_numbers(rows, name) or not rows.any(numbers(rows, name) != 1):
            continue
        if found.is_long or rows.reading.count is not None:  # it may well be an entrant's
            template = "If {column!q} holds the votes' weights, give {--weight=column}."
            rows.notes.append(Note("weight-or-not", template, column=name))
            continue
        template = "{column!q} could be each vote's weight, or something else."
        choices = [{"weight": name}, {"count": name}, {"weight": "none"}]
        raise rows.error("weight-or-not", template, choices, column=name)
    return None
