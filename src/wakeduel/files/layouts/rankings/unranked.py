"""The items that a vote does not rank: absent from it, or, if the user says so, behind the rest."""

import math

import numpy as np

from wakeduel.core.errors import WakeduelError, counted
from wakeduel.core.names import look
from wakeduel.core.rankings import MAX_ENTRANTS
from wakeduel.files.layouts.rankings.entrants import UNLISTED, Entrants
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.reading import UNRANKED_LAST
from wakeduel.files.table import Column, Mask

_MOST_PLACES = 50_000_000


def blanks_last(entrants: Entrants) -> Entrants:
    """For those that a vote lists without a place."""
    blank = np.isnan(entrants.ranks)
    last = blank & np.isin(entrants.votes, entrants.votes[~blank])
    last &= ~entrants.names.texts.holds([""])
    return entrants._replace(ranks=np.where(last, math.inf, entrants.ranks))


def _everyone(rows: Rows, entrants: Entrants) -> list[str]:
    values, codes = entrants.names.texts
    named = [values[code] for code in np.unique(codes).tolist()]
    looks = set(map(look, named)) if rows.table.alternatives else ()
    return named + [x for x in rows.table.alternatives if look(x) not in looks]


def unlisted_last(rows: Rows, entrants: Entrants) -> Entrants:
    """Every vote gets every item, unless it says which were shown."""
    whom = "the items shown that" if entrants.has_sides else "all the items that"
    rows.notes.append(f"Put {whom} a vote does not rank behind those that it does, in no order.")
    if entrants.has_sides:
        return entrants
    everyone, (values, codes) = _everyone(rows, entrants), entrants.names.texts
    _, heads, votes = np.unique(entrants.votes, return_index=True, return_inverse=True)
    if len(everyone) > MAX_ENTRANTS or len(heads) * len(everyone) > _MOST_PLACES:
        raise WakeduelError(
            f"{rows.table.name}: --unranked last puts all {len(everyone):,} items in each of "
            f"{counted(len(heads), 'vote')}. The limits are {MAX_ENTRANTS:,} items, and "
            f"{_MOST_PLACES:,} in all. Leave it out, or keep fewer."
        )
    index = {name: code for code, name in enumerate(everyone)}
    codes = np.array([index.get(x, -1) for x in values], np.int32)[codes]
    missing = np.ones((len(heads), len(everyone)), np.bool_)
    missing[votes, codes] = False
    vote, item = np.nonzero(missing)
    full, added = (
        entrants.take(np.append(np.arange(len(codes)), heads[vote])),
        slice(len(codes), None),
    )
    full.ranks[added], full.names.slots[added] = math.inf, UNLISTED
    texts = Column(everyone, np.append(codes, item).astype(np.int32))
    return full._replace(names=full.names._replace(texts=texts))


def without_lone(rows: Rows, entrants: Entrants) -> Entrants:
    """Leaves out the votes on one item, and tells of ballots that list only some."""
    _, heads, sizes = np.unique(entrants.votes, return_index=True, return_counts=True)
    times = np.ones(len(heads)) if entrants.times is None else entrants.times[heads] * 1.0
    may_help = not (entrants.has_sides or rows.reading.unranked)
    some = (sizes < len(_everyone(rows, entrants))) & entrants.is_ballot & may_help

    def tell(chosen: Mask, sentence: str) -> None:
        number = f"{times[chosen].sum():,.0f} of {counted(int(times.sum()), 'vote')}"
        first = rows.table.position(int(entrants.names.rows[heads[chosen]].min()))
        rows.notes.insert(0, sentence.format(number, f"(first: {first})"))

    if times[sizes == 1].any():
        left_out = "Left out {}: fewer than two items, which says nothing {}."
        warning = (
            "Warning: left out {}, for ranking fewer than two items {}. An item that a vote does "
            f"not rank is absent, not last, so this may change who wins. {UNRANKED_LAST}."
        )
        tell(sizes == 1, warning if may_help else left_out)
    elif times[some].any():
        tell(some, f"Only some items are ranked in {{}} {{}}: absent is not last. {UNRANKED_LAST}.")
    kept = np.bincount(entrants.votes)[entrants.votes] > 1
    rows.live = entrants.names.in_rows(rows, kept)
    return entrants.take(kept)
