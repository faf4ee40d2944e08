"""Read votes from whatever people have.

`formats` turns the source into a `table`, with the columns that its `header` suggests. `_votes`
then takes that through `layouts`: `reshaping`, `exclusions`, `items`, `who_won`, `counts` and
`context`. What is no table of pairs goes through `layouts.rankings`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.context import Wanted
from wakeduel.core.counts import Ints
from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.votes import VoteLog
from wakeduel.files import limits
from wakeduel.files.formats.sources import read_table
from wakeduel.files.header import NO_MORE, Request
from wakeduel.files.layouts import counts, exclusions, reshaping
from wakeduel.files.layouts import items as naming
from wakeduel.files.layouts.context import read_context
from wakeduel.files.layouts.exported import with_rankings
from wakeduel.files.layouts.items import Items
from wakeduel.files.layouts.offered_flags import with_flags
from wakeduel.files.layouts.outcomes import BLANK, SKIP, Layout
from wakeduel.files.layouts.rankings.votes import ranked_votes
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.layouts.summary import extras_of, summary
from wakeduel.files.layouts.who_won import sided_layout, winner_first_layout
from wakeduel.files.reading import Reading, UnclearError
from wakeduel.files.table import Table, among

_NO_CHOICES = Reading()


def read_votes(
    source: object,
    reading: Reading = _NO_CHOICES,
    *,
    extras: Sequence[str] = (),
    wanted: Wanted = NO_MORE,
) -> VoteLog:
    """The votes of a path, of "-" for standard input, of a frame or of tuples, in their order.

    `extras` names further columns to keep as text. Those that the source lacks are left out.
    `wanted` is the context that the log must have, besides any voters, prompts and segments.
    """
    table = None
    try:
        table = read_table(source, Request(reading, tuple(extras), wanted))
        return _votes(table)
    except UnclearError as error:
        bare = table and replace(table, context=None)  # it was loaded for other flags
        raise with_flags(error, reading, bare, _votes) from None


def _votes(table: Table) -> VoteLog:
    if (pairs := reshaping.cross_table_as_rows(table)) is not None:
        return _pair_votes(pairs)
    header, refusal = table.header, None
    if header.names_pairs:
        try:
            return _pair_votes(table)
        except WakeduelError as error:  # as it is for any third contestant
            refusal = error
    may_rank = header.recognised and header.shapes.recognised and not header.is_export
    if may_rank and (log := ranked_votes(reshaping.with_parts_joined(table))):
        return log
    raise refusal or header.puzzled(table.place())


def _pair_votes(table: Table) -> VoteLog:
    table = reshaping.with_parts_joined(reshaping.with_games_as_rows(table))
    rows, items, layout = _find_layout(table)
    _check_columns(rows, items, layout)
    if rows.reading.unranked and not table.header.has_rankings:
        raise WakeduelError(f"{table.name} holds pairs, not rankings. Leave out --unranked.")
    how = f"the items in {items.pair}, {layout.how}"
    id_name = count_name = None
    outcome: NDArray[np.integer]
    if layout.tallies is not None:
        rows.leave_out(layout.tallies.sum(axis=1) == 0, "no votes counted")
        exclusions.leave_out_mirrors(rows, items, layout.tallies)
        origin, outcome = np.nonzero(layout.tallies[rows.live])
        times: Ints | None = layout.tallies[rows.live][origin, outcome]
    else:
        rows.leave_out(layout.outcomes == SKIP, "skipped")
        rows.leave_out(layout.outcomes == BLANK, "no outcome")
        used = {*items.pair.columns, *layout.columns}
        count_name = counts.count_column(
            rows, lambda: counts.pair_kinds(items, layout.outcomes), used
        )
        times = counts.read_times(rows, count_name) if count_name else None
        how += f", the number of votes in {quoted(count_name)}" if count_name else ""
        if id_name := exclusions.id_column(rows):
            same = exclusions.pair_votes(rows, items, layout.outcomes)
            exclusions.leave_out_repeats(rows, id_name, same, times)
        exclusions.note_mirrors(rows, items, layout.outcomes)
        origin, outcome = None, among(layout.outcomes, rows.live)
        times = None if times is None or (times[rows.live] == 1).all() else times[rows.live]

    exclusions.note_not_blind(rows)
    _, names, left, right = naming.in_use(rows, items)
    if times is None and not table.header.is_export:
        limits.check_items_recur(table.name, "--left and --right", left, right)
    kept = slice(None) if origin is None else origin
    context = read_context(rows, items.pair, [*layout.columns, count_name, id_name])
    log = VoteLog(
        tuple(names),
        left[kept],
        right[kept],
        outcome.astype(np.int8),
        times,
        (*table.notes, *rows.notes),
        extras_of(rows, id_name, np.flatnonzero(rows.live)[kept])
        if id_name or table.header.request.extras
        else {},
        naming.is_exact(rows),
        (context if rows.live.all() else context.take(rows.live)).take(kept),
    )
    if table.header.has_rankings and origin is None:
        log = with_rankings(rows, log)
        how += ", rankings in 'items' and 'places'" if log.rankings else ""
        how = "as pairs, or the items shown and their first places" if table.is_tuples else how
    return replace(log, notes=(summary(rows, len(outcome), times, len(log.items), how), *log.notes))


def _find_layout(table: Table) -> tuple[Rows, Items, Layout]:
    rows = Rows(table)
    exclusions.leave_out_non_votes(rows)
    sides, results = naming.candidates(rows)
    if sides and (len(sides) == 1 or not results):
        trial = rows.trial()
        items = naming.read_items(trial, naming.only_pair(trial, sides))
        if layout := sided_layout(trial, items):
            return trial, items, layout
    if not results:
        raise table.header.puzzled(table.place())
    items = naming.read_items(rows, naming.only_pair(rows, results))
    return rows, items, winner_first_layout(rows, items)


def _check_columns(rows: Rows, items: Items, layout: Layout) -> None:
    header, table = rows.header, rows.table
    used = (*items.pair.columns, *layout.columns)
    for name in used:
        for twin in header.twins(name) if name not in rows.named.values() else ():
            if twin not in used and rows.any(rows.differ(name, twin)):
                flags = items.pair.option()
                if name not in items.pair.columns:
                    flags = dict(zip(layout.choices, layout.columns, strict=False))
                raise rows.unclear(
                    f"the columns {quoted(name)} and {quoted(twin)} share a name, but differ. "
                    "Remove one, or name the right one.",
                    [flags, {choice: twin if x == name else x for choice, x in flags.items()}],
                )
    if table.short:
        widths = np.full(table.size, len(header.names))
        widths[list(table.short)] = list(table.short.values())
        last = max(used, key=header.position)
        problem = f"cells, and none for {quoted(last)}. Complete the row, or remove it."
        too_few = widths <= header.position(last)
        rows.refuse(too_few, lambda row: f"there are only {widths[row]} {problem}")
        rows.remark(widths < len(header.names), "Read {rows} with fewer cells than the header")
