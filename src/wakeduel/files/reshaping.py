"""Tables that become one vote a row, and one column an item, before they are read."""

import json
from dataclasses import replace

import numpy as np

from wakeduel.files import words
from wakeduel.files.header import Header
from wakeduel.files.table import Column, Table, as_text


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
                f"{values[x // size]}+{words.trimmed(part.values[x % size])}"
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
    rows, sides, scores = [], [], []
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
    extras = {*map(header.find, header.request.extras), *header.named(table.place()).values()}
    kept = {x: Column(c.values, c.codes[rows]) for x, c in table.columns.items() if x in extras}
    first, second = (Column.of([pair[side] for pair in sides]) for side in (0, 1))
    columns = {"A": first, "B": second, "score": Column.of(scores)} | kept
    note = "Took each game as one vote, with the baseline as A in the first and as B in the second."
    if baseline is None:
        note += " The baseline is not named, so it is called 'baseline'."
    return replace(
        table,
        header=Header(list(columns), header.request),
        columns=columns,
        size=len(rows),
        numbers=np.array(rows, np.int32) + 1 if table.numbers is None else table.numbers[rows],
        short={},
        notes=[*table.notes, note],
    )


def _scores(games: str) -> list[str]:
    """What is no list of games stays as it is, to be refused as an outcome."""
    try:
        return [as_text(game and game["score"]) for game in json.loads(games)]
    except (ValueError, TypeError, KeyError, RecursionError):
        return [games]
