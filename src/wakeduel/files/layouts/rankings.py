"""From entrants with ranks to votes. Every layout of more than two items ends here."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import polars as pl

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.notes import Note
from wakeduel.core.rankings import MAX_ENTRANTS, Rankings
from wakeduel.core.votes import VoteLog
from wakeduel.files import limits
from wakeduel.files import vocabulary as terms
from wakeduel.files.cells import key, number, trimmed
from wakeduel.files.layouts.items import Codes, merged
from wakeduel.files.layouts.numbers import numbers
from wakeduel.files.layouts.rows import Entrants, Found, Mask, Rows

#: What a vote's silence on an item means. A race's field is open, a ballot's may be all the
#: items, a closed list is, and items that are shown have sides.
Field = Literal["race", "ballot", "closed", "shown"]
_LAST = "To count the unranked as behind the ranked, give {--unranked last}."
#: Where more of the ballots name a single item, it matters what becomes of them.
_FEW = 0.05


def ranks(rows: Rows, name: str, sign: int) -> Floats:
    """A column of places, times or scores, where `sign` times a number is lower for the better."""
    found = numbers(rows, name)
    if not (odd := np.isinf(found)).any():
        return sign * found

    def read(text: str) -> float:
        if (own := key(text)) in terms.DID_NOT_FINISH | terms.DID_NOT_START:
            return np.inf if own in terms.DID_NOT_FINISH else np.nan
        text = trimmed(text).lower().lstrip("t=").rstrip(".=")
        text = text[:-2] if text.endswith(("st", "nd", "rd", "th")) else text
        parts = map(number, reversed(text.split(":")))
        value = (
            sum(part * 60**at for at, part in enumerate(parts)) if text.count(":") < 3 else np.inf
        )
        return sign * value if np.isfinite(value) and ("," not in text or ":" in text) else -np.inf

    found = np.where(odd, rows.each(name, read, np.float64), sign * found)
    template = "{value!q} in {column!q} is not clearly a number, a place or a time. Correct it."
    rows.refuse(found == -np.inf, "bad-number", template, name)
    return found


def without_noughts(rows: Rows, entrants: Entrants, origin: Ints) -> Entrants:
    """0 or less is no place, unless every vote has one 0, and so counts from there."""
    noughts = np.bincount(entrants.vote, entrants.rank == 0, len(origin))[entrants.vote]
    from_nought = (noughts == 1).all() and rows.reading.unranked is None
    unplaced = entrants.rank < 0 if from_nought else entrants.rank <= 0
    template = "Took a place of 0 or less as no place, in {rows:#row}"
    rows.remark(at_rows(rows, entrants.row[unplaced]), "no-place", template)
    return entrants._replace(rank=np.where(unplaced, np.nan, entrants.rank))


def at_rows(rows: Rows, chosen: Ints) -> Mask:
    mask = np.zeros(rows.sheet.size, np.bool_)
    mask[chosen] = True
    return mask


def twice(entrants: Entrants) -> Mask:
    """The entrants that stand earlier in their vote too."""
    both = pl.Series(entrants.vote << 32 | entrants.item)
    return ~both.is_first_distinct().to_numpy()


def ranked_votes(
    rows: Rows,
    names: Sequence[str],
    entrants: Entrants,
    origin: Ints,
    how: Note,
    field: Field,
    times: Ints | None = None,
) -> Found:
    """`origin` and `times` have an entry for each vote that `entrants` counts."""
    entrants = entrants.take(rows.live[origin[entrants.vote]] & (entrants.item >= 0))

    def meet(moved: Codes) -> bool:
        return bool(twice(entrants._replace(item=moved[entrants.item])).any())

    if (moved := merged(rows, list(names), [entrants.item], meet)) is not None:
        entrants = entrants._replace(item=moved[entrants.item])
    template = "Put those who did not finish behind all who did, in no order, in {rows:#row}"
    rows.remark(at_rows(rows, entrants.row[entrants.rank == np.inf]), "did-not-finish", template)
    placed = np.bincount(entrants.vote, np.isfinite(entrants.rank), len(origin))
    rows.leave_out(at_rows(rows, origin[placed == 0]), "no-outcome", "no outcome")
    entrants = entrants.take(placed[entrants.vote] > 0)
    if _puts_unranked_last(rows, origin, placed, field):
        entrants = _with_unranked(rows, names, entrants, field)
    else:
        entrants = _without_unranked(rows, entrants, origin, field)
    sizes = np.bincount(entrants.vote, minlength=len(origin))
    single, advice = at_rows(rows, origin[sizes == 1]), _LAST * (rows.reading.unranked is None)
    rows.leave_out(single, "single-item", "fewer than two items are ranked", advice)
    entrants = entrants.take(sizes[entrants.vote] > 1)
    template = "a vote is on more than {limit:,} items. Check which rows are one vote."
    too_many = at_rows(rows, origin[sizes > MAX_ENTRANTS])
    rows.refuse(too_many, "large-vote", template, limit=MAX_ENTRANTS)
    # Where nothing was shown, the best stands first, so that no side seems to win.
    within = entrants.slot if field == "shown" else entrants.rank
    entrants = entrants.take(np.lexsort((within, entrants.vote)))
    kept = sizes > 1
    entrants = entrants._replace(vote=(kept.cumsum() - 1)[entrants.vote])
    log = as_log(names, entrants, sizes[kept], None if times is None else times[kept])
    return Found(log, origin[kept], how, entrants=entrants)


def as_log(names: Sequence[str], entrants: Entrants, sizes: Ints, times: Ints | None) -> VoteLog:
    frame = pl.DataFrame({"vote": entrants.vote, "rank": entrants.rank})
    places = frame.select(pl.col("rank").rank("min").over("vote")).to_series().to_numpy()
    first, items = sizes.cumsum() - sizes, entrants.item.astype(np.int32)
    ahead, behind = places[first], places[first + 1]
    outcome = np.select([ahead < behind, ahead > behind], [0, 1], 2).astype(np.int8)
    large = (sizes > 2)[entrants.vote]
    rankings = Rankings(sizes * (sizes > 2), items[large], places[large].astype(np.int32))
    ranked = rankings if large.any() else None
    return VoteLog(tuple(names), items[first], items[first + 1], outcome, times, rankings=ranked)


def _puts_unranked_last(rows: Rows, origin: Ints, placed: Ints, field: Field) -> bool:
    """A ballot that names one item says something only if the others were on offer."""
    if rows.reading.unranked or field in ("race", "shown"):
        return rows.reading.unranked == "last"
    counts = rows.named.get("count") or rows.matching(terms.COUNT)
    times = np.nan_to_num(numbers(rows, counts[0])[origin], posinf=0) if counts else 1
    if ((placed == 1) * times).sum() <= _FEW * ((placed > 0) * times).sum():
        return False
    single = at_rows(rows, origin[placed == 1])
    if field == "ballot":
        template = (
            "this vote ranks a single item. Do the others come behind it, or are they absent?"
        )
        choices = [{"unranked": "last"}, {"unranked": "absent"}]
        rows.refuse(single, "single-name", template, choices=choices)
    rows.remark(
        single,
        "unranked-last",
        "Put what a vote leaves out behind what it ranks, since some rank a single item",
        "If voters did not have all the items before them, give {--unranked absent}.",
    )
    return True


def _with_unranked(rows: Rows, names: Sequence[str], entrants: Entrants, field: Field) -> Entrants:
    entrants = entrants._replace(rank=np.where(np.isnan(entrants.rank), np.inf, entrants.rank))
    if field == "shown":
        return entrants
    votes = np.unique(entrants.vote)
    items = np.arange(len(names)) if rows.sheet.alternatives else np.unique(entrants.item)
    if len(items) > MAX_ENTRANTS or len(items) * len(votes) > limits.MAX_ROWS:
        template = (
            "all {items:,} items in each of {votes:,} votes are too many to put the unranked "
            "last. Give {--unranked absent}."
        )
        raise rows.error("large-vote", template, items=len(items), votes=len(votes))
    absent = np.ones((len(votes), len(items)), np.bool_)
    absent[np.searchsorted(votes, entrants.vote), np.searchsorted(items, entrants.item)] = False
    vote, item = np.nonzero(absent)
    nowhere = np.full(len(vote), -1)
    more: tuple[Any, ...] = (
        votes[vote],
        nowhere,
        nowhere,
        items[item].astype(np.int32),
        np.full(len(vote), np.inf),
    )
    return Entrants._make(map(np.concatenate, zip(entrants, more, strict=True)))  # type: ignore[arg-type]


def _without_unranked(rows: Rows, entrants: Entrants, origin: Ints, field: Field) -> Entrants:
    unplaced = np.isnan(entrants.rank)
    advice = _LAST * (rows.reading.unranked is None)
    template = "Left out the entrants with no place in {rows:#row}: absent is not last"
    rows.remark(at_rows(rows, entrants.row[unplaced]), "absent", template, advice)
    entrants = entrants.take(~unplaced)
    sizes = np.bincount(entrants.vote, minlength=len(origin))
    if field in ("ballot", "closed") and advice and not unplaced.any():
        partial = (sizes > 1) & (sizes < len(np.unique(entrants.item)))
        template = "Not all items are ranked in {rows:#vote}: absent is not last"
        rows.remark(at_rows(rows, origin[partial]), "absent", template, advice)
    return entrants
