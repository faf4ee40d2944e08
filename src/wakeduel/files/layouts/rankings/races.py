"""One row for each entrant: which rows are one vote, and how each entrant did."""

import re
from unicodedata import normalize

import numpy as np

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import quoted
from wakeduel.core.names import listed, look
from wakeduel.files import shapes
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.rankings.entrants import (
    Entrants,
    Spread,
    leave_out_remarks,
    refuse_short,
    repeats,
    stacked,
)
from wakeduel.files.layouts.rankings.results import (
    ABSENT,
    UNFINISHED,
    Result,
    by_marks,
    by_numbers,
    settled,
)
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.table import Column

_MOST_COLUMNS = 30
_BALLOT = re.compile(f"(ballot|vote|response){terms.ID}?")


def from_races(rows: Rows) -> Entrants | None:
    found = rows.header.shapes
    item = found.items[0]
    leave_out_remarks(rows)
    names = stacked(rows, [item])
    keys, votes = _grouped(rows, names)
    if not (results := _results(rows, votes, [item, *keys])):
        return None
    for name in (item, *keys, *results[0].columns):
        refuse_short(rows, name)
    for name in (item, *keys[:1]):
        rows.refuse(
            rows[name].holds([""]), f"{quoted(name)} is blank. Fill it in, or remove the row."
        )
    for name in (x for x in keys[:1] if shapes.RACE.fullmatch(terms.key(x))):
        unknown = rows[name].holds(terms.MISSING) | rows[name].each(terms.SPREADSHEET_ERROR.match)
        rows.refuse_value(unknown, name, "names no vote. Fill it in, or remove the row.")
    same = str.strip if rows.reading.names == "exact" else look
    twice = repeats(votes, rows.coded([item], same)[0][names.rows])
    if twice.any():
        problem = "is twice in one vote. Remove a row, or say which columns set votes apart."
        options = [
            {"vote_id": "+".join([*keys, x])}
            for x in _spare(rows, [item, *keys, *results[0].columns])
        ]
        others = [{"entrant": x} for x in found.items[1:]]
        names.refuse(rows, twice, problem, *options, *others)
    result, ranks = settled(rows, names, votes, results)
    if "vote_id" not in rows.named and "place" in result.option:
        _refuse_merged(rows, names, votes, ranks, keys, [item, *result.columns])
    each = f"one vote for each {_named(keys)}" if keys else "all as one vote"
    how = f"the items in {quoted(item)}, {result.how}, {each}"
    voters = (x.fullmatch(terms.key(name)) for x in (_BALLOT, *terms.VOTERS) for name in keys)
    is_ballot = "place" in result.option and any(voters)
    used = [item, *result.columns]
    return Entrants(how, used, names, votes, ranks, is_long=True, is_ballot=is_ballot)


def _named(keys: list[str]) -> str:
    return listed(list(map(quoted, keys))) if keys else ""


def _split(rows: Rows, names: Spread, votes: Ints, name: str) -> Ints:
    codes = rows.coded([name], lambda x: terms.folded(normalize("NFKC", x)))[0][names.rows] + 1
    return np.unique(votes * (int(codes.max(initial=0)) + 1) + codes, return_inverse=True)[1]


def _grouped(rows: Rows, names: Spread) -> tuple[list[str], Ints]:
    """Race 1 of another season, day or voter is another vote."""
    found = rows.header.shapes
    keys: list[str] = []
    given, votes = found.given("vote_id"), np.zeros(len(names.rows), np.int64)
    taken = found.given("place", "score")
    for name in given or [x for x in found.groupings if x not in taken]:
        finer = _split(rows, names, votes, name)
        sizes = np.bincount(finer)
        if given or (not keys and len(sizes) == 1):
            keys, votes = [*keys, name], finer
        elif len(sizes) <= votes.max(initial=0) + 1:
            continue
        elif 2 * np.count_nonzero(sizes == 1) <= len(finer) or not keys:
            keys, votes = [*keys, name], finer
        else:  # such as the time at which each finished
            rows.notes.append(
                f"{quoted(name)} differs among the entrants of a vote. If it sets votes apart, "
                f"give {rows.flags({'vote_id': '+'.join([*keys, name])})}"
            )
    return keys, votes


def _spare(rows: Rows, used: list[str]) -> list[str]:
    return [x for x in rows.header.names if x and x not in used][:_MOST_COLUMNS]


def _refuse_merged(
    rows: Rows, names: Spread, votes: Ints, ranks: Floats, keys: list[str], used: list[str]
) -> None:
    """Places that begin again, as for each class of a race, are no ties."""
    if not (repeats(votes, ranks) & (ranks == 1)).any():
        return
    for name in _spare(rows, [*keys, *used]):
        finer = _split(rows, names, votes, name)
        if (
            finer.max() > votes.max()
            and np.isin(finer, finer[ranks == 1]).all()
            and np.bincount(finer).min() > 1
        ):
            raise rows.unclear(
                f"the places begin again for each {quoted(name)}, which may set votes apart.",
                [{"vote_id": "+".join(x)} for x in ([*keys, name], keys) if x],
            )


def _results(rows: Rows, votes: Ints, used: list[str]) -> list[Result]:
    header, given = rows.header, rows.header.shapes.given("place", "score")
    places, scores, measures, best, marked, worst = (
        header.matching(kind, used)
        for kind in (
            shapes.PLACE,
            shapes.SCORE,
            shapes.MEASURE,
            shapes.BEST,
            shapes.MARKED,
            shapes.WORST,
        )
    )

    def numbered(columns: list[str]) -> list[Result]:
        return [
            x
            for name in columns
            for x in by_numbers(rows, name, _with_status(rows, name), votes, name)
        ]

    last = stacked(rows, worst[:1]) if worst else None
    marks = {x: by_marks(stacked(rows, [x]), last, votes) for x in best + marked}
    marks = {x: each for x, each in marks.items() if each and x in each[0].columns}
    if given:
        return marks.get(given[0]) or numbered(given) if "score" in rows.named else numbered(given)
    return numbered(places + scores) + [x for each in marks.values() for x in each] or numbered(
        measures
    )


def _with_status(rows: Rows, name: str) -> Spread:
    """Where the result is blank, a status may say why. One who never started has no place."""
    columns = [name, *rows.header.matching(terms.STATUS)[:1]]
    cells = stacked(rows, columns)
    own = cells.take(cells.slots == 0)._replace(headings=[name])
    status = cells.take(cells.slots == len(columns) - 1).texts
    says = status.matches(ABSENT) | (status.matches(UNFINISHED) & own.texts.holds(terms.MISSING))
    return own._replace(
        texts=Column(own.texts.values, np.where(says, status.codes, own.texts.codes))
    )
