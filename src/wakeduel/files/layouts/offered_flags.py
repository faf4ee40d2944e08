"""The flags that settle an unclear source, each set tried on the source before it is offered."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from wakeduel.core.counts import MAX_ITEMS
from wakeduel.core.errors import WakeduelError
from wakeduel.files import shapes
from wakeduel.files import vocabulary as terms
from wakeduel.files.header import Header
from wakeduel.files.layouts import exclusions
from wakeduel.files.layouts.rankings import wide
from wakeduel.files.layouts.rankings.entrants import repeats
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.reading import CONTEXT_CHOICES, Option, Reading, UnclearError
from wakeduel.files.table import Table
from wakeduel.files.vocabulary import Pair

_MOST_TRIALS, _MOST_OFFERS, _MOST_COLUMNS = 60, 8, 30
_SAMPLE, _SHORTEST_RUN = 2_000, 5
_IDS = (
    *(*terms.VOTERS, *terms.PROMPT_IDS, shapes.RACE),
    re.compile(
        f"(person|panell?ist|taster|customer|student|case|record|serial){terms.ID}?|nr|{terms.ID}"
    ),
)


def with_flags(
    error: UnclearError, given: Reading, table: Table | None, read: Callable[[Table], object]
) -> WakeduelError:
    """The error, with a line of flags for each way to read the source."""
    offers = _working(error, table, read) if table else []
    if not offers:  # the source has another fault, which shows once this one is settled
        offers = list(_readings(given, error.options))[:_MOST_OFFERS]
        if table:
            offers = [x for x in offers if all(map(table.header.parts, x.columns().values()))]
    if not offers:
        return WakeduelError(str(error))
    lead = "Give the line of flags that is right:" if offers[1:] else "These flags would read it:"
    return WakeduelError("\n  ".join([f"{error.problem} {lead}", *(x.flags() for x in offers)]))


def _readings(given: Reading, options: list[Option]) -> Iterator[Reading]:
    for option in options:
        with suppress(WakeduelError):  # it goes against a flag that was given
            if (reading := replace(given, **option)) != given:
                yield reading


def _working(error: UnclearError, table: Table, read: Callable[[Table], object]) -> list[Reading]:
    """An option that leads to a further question is completed with each of its answers."""
    waiting = deque(_readings(table.header.reading, error.options or list(_guesses(table))))
    tried: set[Reading] = set()
    working: list[Reading] = []
    while waiting and len(tried) < _MOST_TRIALS and len(working) < _MOST_OFFERS:
        if (reading := waiting.popleft()) in tried:
            continue
        tried.add(reading)
        request = replace(table.header.request, reading=reading)
        trial = replace(table, header=Header(table.header.names, request))
        if not table.columns.keys() >= trial.header.wanted.keys():
            continue
        try:
            read(trial)
            working.append(reading)
        except UnclearError as further:
            waiting += _readings(reading, further.options or list(_guesses(trial)))
        except WakeduelError:
            pass
    return working


def _guesses(table: Table) -> Iterator[Option]:
    """For columns whose names say too little."""
    rows, header = Rows(table), table.header
    names = [x for x, column in table.columns.items() if len(column.values) <= MAX_ITEMS]
    if ranked := list(_ranked_guesses(rows.trial(), names)):
        yield from ranked
        return
    if not rows.named.keys() - {*CONTEXT_CHOICES, "count", "valid"} and not header.item_pairs:
        yield from ({"outcome": x} for x in list(table.columns)[:_MOST_COLUMNS] if _lists(rows, x))
        if races := list(_race_guesses(rows, list(table.columns)[:_MOST_COLUMNS])):
            yield from races
            return
    if "left" in rows.named or header.item_pairs:
        named = rows.named
        items = header.pair_of(named["left"], named["right"]) if "left" in named else None
        others = [x for x in _others(rows, items or header.item_pairs[0]) if x in names]
        others = others[:_MOST_COLUMNS]
        numbers = [name for name in others if rows.are_numeric(name)]
        pairs = [pair for pair in header.pairs if set(pair.columns) <= set(numbers)]
        paired = {name for pair in pairs for name in pair.columns}
        yield from ({"outcome": name} for name in others if name not in paired)
        if not pairs and len(others) == len(numbers) == 2:
            total = terms.DOUBTFUL_GROUP_SIZE.fullmatch(terms.key(numbers[1]))
            pairs = [] if total else [Pair(numbers[0], numbers[1])]
        for pair in pairs:
            if pair.stem.endswith(("rank", "place", "position")):  # the lower number wins
                yield pair.option("right_score", "left_score")
            else:
                yield pair.option("left_score", "right_score")
                yield pair.option("wins", "losses")
        # Next to nothing but 0 and 1, a count is the least likely reading.
        if len(others) == 1 and set(rows[others[0]].values) - {"0", "1"}:
            yield {"wins": others[0]}
        return
    names = [x for x in names if len(names) == 2 or not rows.are_numeric(x)][:_MOST_COLUMNS]
    values = {name: rows[name].words() - terms.MISSING for name in names}
    if len(names) < 2:
        return
    # The same items turn up on both sides.
    one, other = max(combinations(names, 2), key=lambda x: len(values[x[0]] & values[x[1]]))
    if {terms.folded(one), terms.folded(other)} & (values[one] | values[other]):
        return  # the first row is a vote, which would be lost as a header
    yield {"left": one, "right": other}
    if not _others(rows, header.pair_of(one, other)):
        yield {"winner": one, "loser": other}
        yield {"winner": other, "loser": one}


def _others(rows: Rows, items: Pair) -> list[str]:
    """The columns beside the items, without those that only number voters or rows."""

    def is_id(name: str) -> bool:
        if not rows.are_numeric(name):
            return False
        steps = np.diff(rows[name].each(terms.number, np.float64))
        runs_on = np.isin(steps, (0, 1)).all() and steps.sum() >= _SHORTEST_RUN
        return bool(runs_on) or any(x.fullmatch(terms.key(name)) for x in _IDS)

    return [x for x in rows.header.others(items) if x in rows.table.columns and not is_id(x)]


def _lists(rows: Rows, name: str) -> bool:
    """Whether the cells list names that recur, as in a;b;c and unlike sentences."""
    cells = [re.findall(r"[^;|,>=\s][^;|,>=]*", x) for x in rows[name].values[:_SAMPLE] if x]
    parts = [part.strip() for cell in cells for part in cell]
    is_vote = bool(parts) and all(x in name for x in parts[:3])  # and so no header
    return not is_vote and len(parts) > 2 * len(cells) and 2 * len(set(parts)) <= len(parts)


def _race_guesses(rows: Rows, names: list[str]) -> Iterator[Option]:
    """A column of results, and two that may say whose each is and in which vote."""
    header = rows.header
    kinds = (("place", shapes.PLACE), ("score", shapes.SCORE))
    results = [(choice, x) for choice, kind in kinds for x in header.matching(kind) if x in names]
    for choice, result in results[:1]:
        rest = [x for x in names if x and not shapes.is_result(x)]
        entrants = [x for x in header.shapes.items[:1] if x in names]
        for entrant, vote in product(
            entrants or [x for x in rest if not rows.are_numeric(x)], rest
        ):
            votes, who, how = (rows[x].codes[:_SAMPLE] for x in (vote, entrant, result))
            if (
                2 * len(np.unique(votes)) <= len(votes)
                and (rows.are_numeric(vote) or rows.words(vote).isdisjoint(rows.words(entrant)))
                and not repeats(votes.astype(np.int64), who).any()
                and 2 * repeats(votes.astype(np.int64), how).sum() < len(votes)
            ):
                yield {"entrant": entrant, choice: result, "vote_id": vote}


def _ranked_guesses(rows: Rows, names: list[str]) -> Iterator[Option]:
    found = rows.header.shapes
    if rows.named.keys() & {"left", "loser", "entrant", "place", "score"}:
        return
    with suppress(WakeduelError):
        exclusions.leave_out_non_votes(rows)
    if series := wide.name_series(rows):
        beside = [other for other in found.series if other != series and other.along(series)]
        yield from ({x: other.columns[0]} for other in beside for x in ("place", "score"))
        taken = {name for other in (series, *beside) for name in other.columns}
        yield from ({"outcome": x} for x in names[:_MOST_COLUMNS] if x not in taken)
        yield {"winner": series.columns[0]}
    elif columns := wide.rank_columns(rows):
        yield from ({choice: "+".join(columns)} for choice in ("place", "score"))
