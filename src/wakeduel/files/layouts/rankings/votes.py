"""From a table of rankings, in any layout, to its votes."""

import numpy as np

from wakeduel.core.counts import MAX_CATALOGUE, Ints
from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.names import check_name
from wakeduel.core.rankings import MAX_ENTRANTS, Rankings
from wakeduel.core.votes import LEFT, RIGHT, TIE, VoteLog
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts import counts, exclusions
from wakeduel.files.layouts import items as naming
from wakeduel.files.layouts.rankings import unranked, wide
from wakeduel.files.layouts.rankings.context import ranked_context
from wakeduel.files.layouts.rankings.entrants import Entrants, json_list, repeats, varies
from wakeduel.files.layouts.rankings.races import from_races
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.layouts.summary import extras_of, summary
from wakeduel.files.table import Codes, Column, Nested, Table


def ranked_votes(table: Table) -> VoteLog | None:
    """None if it has no layout of rankings."""
    rows = Rows(table)
    exclusions.leave_out_non_votes(rows)
    found = table.header.shapes
    layouts = (
        lambda rows: (series := wide.name_series(rows)) and wide.from_series(rows, series),
        wide.from_lists,
        lambda rows: found.is_long and from_races(rows),
        lambda rows: found.questions and wide.from_question(rows),
    )
    for layout in layouts[-1:] if len(found.given("place", "score")) > 1 else layouts:
        if entrants := layout(trial := rows.trial()):
            return _log(trial, entrants)
    return None


def _log(rows: Rows, entrants: Entrants) -> VoteLog:
    entrants = unranked.blanks_last(entrants) if rows.reading.unranked else entrants
    entrants = _comparable(rows, _spelled(rows, entrants))
    entrants = _in_order(
        unranked.unlisted_last(rows, entrants) if rows.reading.unranked else entrants
    )
    count_name = id_name = None
    if entrants.times is None:
        entrants, count_name, id_name = _counted(rows, entrants)
    entrants = unranked.without_lone(rows, entrants)
    exclusions.note_not_blind(rows)
    names, items = _in_use(rows, entrants)
    starts, sizes, places = _places(entrants)
    times = (
        None if entrants.times is None or (entrants.times == 1).all() else entrants.times[starts]
    )
    how = entrants.how + (f", the number of votes in {quoted(count_name)}" if count_name else "")
    first = summary(rows, len(starts), times, len(names), rows.table.how or how)
    context, features = ranked_context(
        rows, entrants, starts, [*entrants.used, count_name, id_name]
    )
    ahead = places[starts + 1] - places[starts]
    many = (sizes > 2).repeat(sizes)
    features = {name: numbers[many] for name, numbers in features.items()}
    return VoteLog(
        tuple(names),
        items[starts],
        items[starts + 1],
        np.select([ahead > 0, ahead < 0], [LEFT, RIGHT], TIE).astype(np.int8),
        times,
        (first, *rows.table.notes, *rows.notes),
        extras_of(rows, id_name, entrants.names.rows[starts]),
        naming.is_exact(rows),
        context,
        Rankings(sizes * (sizes > 2), items[many], places[many], features) if many.any() else None,
    )


def _spelled(rows: Rows, entrants: Entrants) -> Entrants:
    """Those that count, with one code for each item."""
    entrants = entrants.take(rows.live[entrants.names.rows] & ~np.isnan(entrants.ranks))
    cells = entrants.names
    nested = cells.texts.each(lambda x: isinstance(x, Nested) and (x[:1] == "{" or json_list(x)))
    cells.refuse(rows, nested, "is a list or an object. Give one item's name.")
    errors = cells.texts.each(terms.SPREADSHEET_ERROR.fullmatch)
    cells.refuse(rows, errors, "is a spreadsheet's error. Fill in the item's name.")
    spellings = naming.spelled(rows, cells.texts.values)
    index = {name: code for code, name in enumerate(sorted(set(spellings)))}
    names, codes = list(index), np.array([index[x] for x in spellings], np.int32)[cells.texts.codes]
    if not naming.is_exact(rows):
        groups = naming.lookalikes(names)
        meets = repeats(entrants.votes, groups[codes]) & ~repeats(entrants.votes, codes)
        if meets.any():
            one = quoted(names[codes[meets.argmax()]])
            rows.notes.append(f"Case and spacing tell items apart, because {one} meets its like.")
        else:
            codes = naming.commonest(rows, names, groups, codes)[codes]
    return entrants._replace(names=cells._replace(texts=Column(names, codes)))


def _comparable(rows: Rows, entrants: Entrants) -> Entrants:
    """Leaves out the votes that have no item, or one twice."""
    names, votes = entrants.names, entrants.votes
    names.refuse(rows, names.texts.holds([""]), "is no name. Fill it in, or remove it.")
    sizes = np.bincount(votes)[votes]
    problem = f"is one of over {MAX_ENTRANTS:,} items in one vote, which is the limit."
    names.refuse(rows, sizes > MAX_ENTRANTS, f"{problem} Keep fewer, or split the vote.")
    rows.leave_out(names.in_rows(rows, repeats(votes, names.texts.codes)), "an item against itself")
    if entrants.is_long:  # the rows of the absent have their note
        rows.live = rows.live & names.in_rows(rows, sizes > 0)
    rows.leave_out(~names.in_rows(rows, sizes > 0), "fewer than two items, which says nothing")
    nobody = ~np.isin(votes, votes[np.isfinite(entrants.ranks)])
    rows.leave_out(names.in_rows(rows, nobody), "nobody finished")
    return entrants.take(rows.live[names.rows])


def _in_order(entrants: Entrants) -> Entrants:
    """Vote after vote, as the source begins them.

    Where it does not tell how the items stood, the best comes first, as beside a winner and a
    loser. So the right side never wins, and nobody takes the order for a side.
    """
    votes, rows = entrants.votes, entrants.names.rows
    first = np.full(votes.max(initial=0) + 1, rows.max(initial=0))
    np.minimum.at(first, votes, rows)
    within = entrants.names.slots if entrants.has_sides else entrants.ranks
    return entrants.take(np.lexsort((within, votes, first[votes])))


def _places(entrants: Entrants) -> tuple[Ints, Ints, Codes]:
    """Where each vote begins, its size, and each entrant's place."""
    begins = np.diff(entrants.votes, prepend=-1) != 0
    starts, at = np.flatnonzero(begins), np.arange(len(begins))
    sizes = np.diff(starts, append=len(begins))
    order = np.lexsort((entrants.ranks, begins.cumsum()))
    ranks, places = entrants.ranks[order], np.empty(len(order), np.int32)
    level = np.maximum.accumulate(at * (begins | (ranks != np.roll(ranks, 1))))
    places[order] = level - starts.repeat(sizes) + 1
    return starts, sizes, places


def _counted(rows: Rows, entrants: Entrants) -> tuple[Entrants, str | None, str | None]:
    """With each vote's count, and without repeats. Also the columns of counts and of ids."""
    starts, sizes, places = _places(entrants)
    own, heads = entrants.names.rows, rows.trial()
    heads.live = np.bincount(own[starts], minlength=rows.table.size) > 0
    # A sum of scrambled numbers is the same for the same ranking, in any order shown.
    mixed = (entrants.names.texts.codes.astype(np.uint64) << np.uint64(16)) + places.astype(
        np.uint64
    )
    for shift in (29, 32):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(shift)
    kinds = np.zeros(rows.table.size, np.uint64)
    kinds[own[starts]] = np.add.reduceat(mixed, starts) if len(starts) else 0
    used = {*entrants.used, *(set(rows.header.names) - rows.table.columns.keys())}
    if entrants.is_long:
        used |= {
            x
            for x, column in rows.table.columns.items()
            if varies(entrants.votes, column.codes[own])
        }
    count_name = counts.count_column(heads, lambda: kinds, used) if len(starts) else None
    times = counts.read_times(heads, count_name) if count_name else None
    id_name = exclusions.id_column(rows)
    if entrants.is_long:  # race 1 is no id that an arena could know it by
        ids = [x for x in rows.header.matching(terms.VOTE_ID) if x not in used]
        unique = [x for x in ids if len(np.unique(rows[x].codes[own[starts]])) == len(starts)]
        id_name = next(iter(unique), None)
    elif id_name:
        exclusions.leave_out_repeats(heads, id_name, [kinds], times)
    kept = heads.live[own[starts]].repeat(sizes)
    entrants = entrants._replace(times=None if times is None else times[own[starts]].repeat(sizes))
    rows.notes, rows.live = heads.notes, entrants.names.in_rows(rows, kept)
    return entrants.take(kept), count_name, id_name


def _in_use(rows: Rows, entrants: Entrants) -> tuple[list[str], Codes]:
    cells = entrants.names
    used, first, items = np.unique(cells.texts.codes, return_index=True, return_inverse=True)
    if len(used) > MAX_CATALOGUE:
        raise limits.too_many_items(rows.table.name, f"{len(used):,}", "--entrant")
    limits.check_items_recur(rows.table.name, "--entrant", items.astype(np.int32))
    names = [cells.texts.values[code] for code in used.tolist()]
    for name, row in zip(names, cells.rows[first].tolist(), strict=True):
        try:
            check_name(name)
        except WakeduelError as error:
            raise WakeduelError(f"{rows.table.place(row)}: {error}") from None
    return names, items.astype(np.int32)
