"""The flags that settle an unclear source, each set tried on the source before it is offered."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from wakeduel.core.counts import MAX_ITEMS
from wakeduel.core.errors import WakeduelError
from wakeduel.files import vocabulary as terms
from wakeduel.files.header import Header
from wakeduel.files.layouts import exclusions
from wakeduel.files.layouts.rankings import wide
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.reading import Option, Reading, UnclearError
from wakeduel.files.table import Table
from wakeduel.files.vocabulary import Pair

_MOST_TRIALS, _MOST_OFFERS, _MOST_COLUMNS = 60, 8, 30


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
    if "left" in rows.named or header.item_pairs:
        named = rows.named
        items = header.pair_of(named["left"], named["right"]) if "left" in named else None
        others = [x for x in header.others(items or header.item_pairs[0]) if x in names]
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
    if not header.others(header.pair_of(one, other)):
        yield {"winner": one, "loser": other}
        yield {"winner": other, "loser": one}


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
