"""Rows that tell of a vote again: under its id, or from the other side."""

import re
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeduel.core.notes import Note
from wakeduel.files import vocabulary as terms
from wakeduel.files.cells import is_missing
from wakeduel.files.header import Group
from wakeduel.files.layouts.items import Codes, literal
from wakeduel.files.layouts.rows import Found, Rows

# How a spreadsheet or a float column writes a long number, once its last digits are lost.
_ROUNDED = re.compile(r"-?(\d([.,]\d+)?[eE]\+\d\d|\d{16,}\.0)")
_NO_ID = [{"vote_id": "none"}]


def is_rounded(text: str) -> bool:
    return bool(_ROUNDED.fullmatch(text.strip()))


def signatures(found: Found) -> NDArray[np.uint64]:
    """A number for each vote, the same for those that give the same items the same places."""

    def mixed(items: NDArray[Any], places: NDArray[Any]) -> NDArray[np.uint64]:
        return pl.Series(items.astype(np.int64) << 16 | places).hash().to_numpy()

    log = found.log
    own = mixed(log.left, 1 + (log.outcome == 1)) + mixed(log.right, 1 + (log.outcome == 0))
    if ranked := log.rankings:
        starts = ranked.starts[ranked.sizes > 0]
        own[ranked.sizes > 0] = np.add.reduceat(mixed(ranked.items, ranked.places), starts)
    return own


def vote_ids(rows: Rows, found: Found) -> NDArray[Any] | None:
    """Each row's id or None, with the repeats left out. Only a vote's own id will do."""
    parts = rows.named.get("vote_id") or rows.header.matching(terms.VOTE_ID)[:1]
    if found.is_long:  # whose rows are grouped already
        is_own = len(parts) == 1 and parts == found.how.fields.get("votes")
        parts = rows.header.matching(terms.VOTE_ID)[:1] if is_own else []
    if not parts or rows.reading.declines("vote_id"):
        return None
    rows.used.update(parts)

    def own(text: str) -> str | None:
        return (
            None if is_missing(text) and not rows.header.is_export else literal(rows, text) or None
        )

    ids = rows.each(name := parts[0], own, object)
    for part in parts[1:]:
        more = zip(ids, rows.each(part, own, object), strict=True)
        ids = np.array([x and y and f"{x}+{y}" for x, y in more], object)
    column = pl.Series(ids.tolist(), dtype=pl.String)
    first = rows.first_alike(column)  # type: ignore[arg-type]
    repeats = (first != np.arange(len(first))) & column.is_not_null().to_numpy()
    if rows.any(repeats):
        template = (
            "{value!q} in {column!q} is a rounded number, so the rows that share it may be "
            "different votes. Save the ids as text from their origin."
        )
        rows.refuse(repeats & rows.each(name, is_rounded), "rounded-id", template, name, _NO_ID)
        votes = np.zeros(len(first), np.uint64)
        np.add.at(votes, found.origin, signatures(found) * found.log.weights.astype(np.uint64))
        template = "the vote id {value!q} is on an earlier row too, for another vote."
        rows.refuse(repeats & (votes != votes[first]), "id-reused", template, name, _NO_ID)
        reason = "repeats of an earlier vote id in {column!q}"
        rows.leave_out(repeats, "repeated-id", reason, column=name)
    return ids


def leave_out_mirrors(
    rows: Rows, items: Group, left: Codes, right: Codes, result: NDArray[Any]
) -> None:
    """A log by team and opponent, or a table of counts, may hold each match from both sides."""
    are_counts = result.ndim > 1
    is_log = items.kind in ("opponent", "baseline")
    if not (is_log or are_counts) or items.kind in terms.SIDES or rows.reading.vote_id:
        return
    turned = left > right
    table = result if are_counts else result[:, None] == np.arange(3)
    match = [np.minimum(left, right), np.maximum(left, right)]
    match += list(np.where(turned[:, None], table[:, [1, 0, 2]], table).T)
    keys = [
        *rows.matching(terms.MATCH_ID),
        *rows.named.get("time", ()),
        *rows.matching(*terms.TIME),
    ]
    keys = keys[:1] if items.kind == "opponent" else []
    # Rows with different voters, prompts or numbers of votes are different votes.
    others = [*rows.matching(*terms.VOTER, *terms.PROMPT), *rows.matching(terms.COUNT)]
    others += filter(None, map(rows.given, ("voter", "prompt", "count")))
    match += map(rows.codes, [*keys, *others])
    # The second win of one team pairs off with the second loss of the other.
    alike = pl.DataFrame({"first": rows.first_alike(*match, turned)})
    turn = alike.select(pl.int_range(pl.len()).over("first")).to_series().to_numpy()
    again = rows.live & (rows.first_alike(*match, turn) != np.arange(len(turn)))
    if not 6 <= 2 * again.sum() == rows.live.sum():
        if not keys:
            return
        again &= rows.filled(keys[0])
    if are_counts or items.kind == "opponent":
        reason, advice = (
            "the same again, from the other side",
            "To keep those, give {--vote-id none}.",
        )
        rows.leave_out(again, "mirrored", reason, advice)
    else:  # a judge may well have seen both orders
        template = (
            "Every result also appears from the other side, and both were counted. If those are "
            "the same votes, keep one row for each, or the intervals are too narrow."
        )
        rows.notes.append(Note("both-sides", template))
