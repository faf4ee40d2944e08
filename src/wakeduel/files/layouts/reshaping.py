"""Tables that must first become one vote a row and one column an item, such as cross tables."""

import json
from dataclasses import replace

import numpy as np

from wakeduel.core.counts import MAX_ITEMS
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.context_columns import ContextColumns
from wakeduel.files.header import Header, Request
from wakeduel.files.layouts.counts import LONE_HALF, counts_in, refuse_unknown_counts
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.table import Beside, Codes, Column, Table, as_text


def with_parts_joined(table: Table) -> Table:
    """Adds the columns that `--left codec+level` asks for, with items such as 'opus+9'."""
    header = table.header
    wholes = [x for x in header.named(table.place()).values() if x not in header.names]
    columns = dict(table.columns)
    for whole in wholes:
        values, codes = [""], np.zeros(table.size, np.int64)
        parts = [table.columns[name] for name in header.parts(whole)]
        for part in parts:
            size = len(part.values)
            kinds, codes = np.unique(codes * size + part.codes, return_inverse=True)
            values = [
                f"{values[x // size]}+{terms.trimmed(part.values[x % size])}"
                for x in kinds.tolist()
            ]
        names = ["" if len(x) == len(parts) else x[1:] for x in values]
        columns[whole] = Column(names, codes.astype(np.int32))
    return replace(table, columns=columns)


def with_games_as_rows(table: Table) -> Table:
    """Arena-Hard's judge sees the baseline as A in the first game, and as B in the second."""
    header = table.header
    if not header.games:
        return table
    rows, sides, scores, swapped = [], [], [], []
    model, baseline = (table.columns.get(header.find(x) or x) for x in ("model", "baseline"))
    assert model is not None
    for row in range(table.size):
        games = [table.columns[name].cell(row) for name in header.games]
        if header.games[-1] == "games" and (listed := games.pop()):
            games = _scores(listed)
        pair = baseline.cell(row) if baseline else "baseline", model.cell(row)
        for game, score in enumerate(games or [""]):
            rows.append(row)
            sides.append(pair[::-1] if game % 2 else pair)
            scores.append(score)
            swapped.append(game % 2)
    extras = {*map(header.find, header.request.extras), *header.named(table.place()).values()}
    kept = {x: Column(c.values, c.codes[rows]) for x, c in table.columns.items() if x in extras}
    first, second = (Column.of([pair[side] for pair in sides]) for side in (0, 1))
    columns = {"A": first, "B": second, "score": Column.of(scores)} | kept
    note = "Took each game as one vote, with the baseline as A in the first and as B in the second."
    if baseline is None:
        note += " The baseline is not named, so it is called 'baseline'."
    origin = np.array(rows, np.int32)
    context = table.context and table.context.take(origin, np.array(swapped, np.bool_))
    reading = replace(header.reading, voter=None, prompt=None, time=None)  # not the new header's
    request = replace(header.request, reading=reading)
    return _reshaped(replace(table, context=context), request, columns, origin, [note])


def _reshaped(
    table: Table, request: Request, columns: dict[str, Column], origin: Codes, notes: list[str]
) -> Table:
    """Messages still name the source's rows, which `origin` gives for each new one."""
    numbers = origin + 1 if table.numbers is None else table.numbers[origin]
    table = replace(table, header=Header(list(columns), request), columns=columns, size=len(origin))
    return replace(table, numbers=numbers, short={}, notes=table.notes + notes)


def _scores(games: str) -> list[str]:
    """What is no list of games stays as it is, to be refused as an outcome."""
    try:
        return [as_text(game and game["score"]) for game in json.loads(games)]
    except (ValueError, TypeError, KeyError, RecursionError):
        return [games]


def cross_table_as_rows(table: Table) -> Table | None:
    """The same counts with one row for each winner and loser; None if it is no cross table."""
    corner, *headings = table.header.names or [""]
    if table.header.reading.columns() or table.size != len(headings) or table.size < 2:
        return None
    named = table.header.recognised and table.header.names_outcome
    if len(table.columns) <= table.size or (named and table.size < 3):
        return None
    winners = table.columns[corner]
    labels = [terms.trimmed(winners.cell(row)) for row in range(table.size)]
    if sorted(labels) != sorted(headings):
        return None
    if all(terms.number(table.columns[x].cell(row)) == 0.5 for row, x in enumerate(labels)):
        return None  # chances, and not counts
    if table.size > MAX_ITEMS:
        raise limits.too_many_items(table.name, f"{table.size:,}", limit=MAX_ITEMS)
    rows = Rows(table)
    counts = np.zeros((table.size, table.size))
    for index, name in enumerate(headings):
        rows.live = np.array([label != name for label in labels])  # the diagonal holds anything
        refuse_unknown_counts(rows, name)
        counts[:, index] = counts_in(rows, name, step=0.5) * rows.live
    notes = []
    if labels[-1] == headings[-1] and terms.TOTAL.fullmatch(terms.key(labels[-1])):
        counts[-1] = counts[:, -1] = 0
        notes.append(f"Left out the totals under {labels[-1]!r}.")
    halves = counts % 1 > 0
    if halves.any():
        row_of = np.array(list(map({x: i for i, x in enumerate(labels)}.get, headings)))
        rows.live = np.ones(table.size, np.bool_)
        lone = halves & ~halves[np.ix_(row_of, np.argsort(row_of))].T
        for index, name in enumerate(headings):
            rows.refuse_value(lone[:, index], name, LONE_HALF)
        halves &= np.arange(table.size)[:, None] < row_of
        notes.append("Took half a win for each side as one tie.")
    won, tied = np.nonzero(counts >= 1), np.nonzero(halves)
    row, column = np.concatenate([won, tied], axis=1, dtype=np.int32)
    times = np.append(counts[won], np.ones(len(tied[0]))).astype(np.int64)
    values, codes = np.unique(times, return_inverse=True)
    lost = terms.key(corner).startswith(("loser", "losing"))
    down, across = ("loser", "winner") if lost else ("winner", "loser")
    verb = "lost to" if lost else "beat"
    columns = {
        down: Column(labels, row),
        across: Column(headings, column),
        "wins": Column(list(map(str, values)), codes.astype(np.int32)),
        "tie": Column(["no", "yes"], (np.arange(len(row)) >= len(won[0])).astype(np.int32)),
    }
    request = table.header.request
    request = replace(request, reading=replace(request.reading, count="wins"))
    notes.append(f"Took each cell as how often its row's item {verb} its column's.")
    context = Beside(ContextColumns(Header([], request)), {})
    return _reshaped(replace(table, context=context), request, columns, row, notes)
