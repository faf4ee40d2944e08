"""The rows to leave out: those that are no votes, and those that repeat one."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Ints
from wakeduel.core.errors import quoted
from wakeduel.core.votes import TIE
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.items import Items, literal
from wakeduel.files.layouts.outcomes import Outcomes
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.output import RANKING_COLUMNS
from wakeduel.files.table import Rounded

_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_LOGGED_VOTES = {"leftvote", "rightvote", "tievote", "bothbad_vote"}
# The bits of Qualtrics' status that stand for a preview, a test and spam.
_NO_RESPONSE = 1 | 2 | 8
# How a spreadsheet or a float column writes a long number, once its last digits are lost.
_ROUNDED = re.compile(r"-?(\d([.,]\d+)?[eE]\+\d\d|\d{16,}\.0)")
_NO_ID = {"vote_id": "none"}


def leave_out_non_votes(rows: Rows) -> None:
    _survey_rows(rows)
    _repeated_headers(rows)
    _events(rows)
    if not rows.reading.declines("valid"):
        _marked_rows(rows)


def _survey_rows(rows: Rows) -> None:
    """Qualtrics puts labels and import ids under its header, and previews among the responses."""
    table, header, extra = rows.table, rows.header, 0
    if not table.size:
        return
    labels = header.matching(terms.SURVEY_LABEL) if header.is_survey else []
    labels = [x for x in labels if terms.SURVEY_LABEL.fullmatch(terms.key(rows[x].cell(0)))]
    for row in range(min(table.size, 2)):
        if any(_IMPORT_ID.match(column.cell(row)) for column in table.columns.values()):
            extra = row + 1
    if not (extra or header.is_survey):
        return
    extra = extra or bool(labels)
    rows.leave_out(np.arange(table.size) < extra, "the rest of a Qualtrics header")

    def is_trial(text: str) -> bool:
        word = terms.folded(text)
        if word.isdecimal() and len(word) < 4:
            return bool(int(word) & _NO_RESPONSE)
        return bool({"preview", "test", "spam"} & set(word.split()))

    for name in () if rows.reading.declines("valid") else header.matching(terms.SURVEY_STATUS):
        if name in table.columns and (terms.key(name) != "v7" or name in labels):
            rows.leave_out(rows[name].each(is_trial), f"a preview, test or spam in {quoted(name)}")


def _repeated_headers(rows: Rows) -> None:
    """Files that were joined end to end bring their headers along."""
    keys = {terms.key(name) for name in rows.table.columns}
    if rows.table.header_number is None or len(keys) < 2:
        return
    among = same = rows.live
    for name, column in sorted(rows.table.columns.items(), key=lambda x: len(x[1].values)):
        among = among & column.each(lambda x: terms.key(x) in keys)
        if not among.any():
            return
        same = same & column.each(lambda x, name=name: terms.key(x) == terms.key(name))  # type: ignore[misc]
    rows.leave_out(same, "the header again")
    for row in np.flatnonzero(among & ~same)[:100].tolist():
        if {terms.key(column.cell(row)) for column in rows.table.columns.values()} == keys:
            problem = "the header comes again, in another order. Give all rows the same order."
            rows.refuse(np.arange(rows.table.size) == row, problem)


def _events(rows: Rows) -> None:
    """FastChat logs chats, shares and flags between its votes."""
    for name in rows.header.matching(terms.WEAK_OUTCOME):
        if terms.key(name).endswith("type") and _LOGGED_VOTES & set(rows[name].values):
            events = rows[name].each(lambda x: bool(terms.EVENT.fullmatch(x)))
            rows.leave_out(events, f"another event than a vote, as {quoted(name)} says")


def _marked_rows(rows: Rows) -> None:
    header, named = rows.header, rows.named.values()
    valid = header.matching(terms.VALID)
    if given := rows.named.get("valid"):
        # To ask for blind votes is not to take the invalid ones back.
        valid = [given, *(valid if terms.BLIND.fullmatch(terms.key(given)) else ())]
    for names, answer, is_certain in (
        (valid, terms.FALSE, True),
        (header.matching(terms.INVALID, named), terms.TRUE, True),
        (header.matching(terms.DROPPED, named), terms.TRUE, False),
        (header.matching(terms.KEPT, named), terms.FALSE, False),
    ):
        for name in names:
            if is_certain or rows.is_yes_or_no(name):
                rows.require_yes_or_no(name, "Correct it, or keep every row.", {"valid": "none"})
                rows.leave_out(rows[name].holds(answer), f"marked as invalid in {quoted(name)}")
    for name in header.matching(terms.STATUS):
        rows.leave_out(rows[name].matches(terms.BAD_STATUS), f"marked as invalid in {quoted(name)}")
    # An arena takes in an export's retracted votes too, as history.
    history = header.request.extras if header.is_export else ()
    for name in header.matching(terms.WITHDRAWN_AT, history):
        rows.leave_out(~rows[name].holds(terms.MISSING), f"retracted, as {quoted(name)} says")


def note_not_blind(rows: Rows) -> None:
    for name in rows.header.matching(terms.BLIND):
        seen = rows[name].holds(terms.FALSE)
        if rows.any(seen) and rows.is_yes_or_no(name):
            rows.remark(seen, f"Kept {{rows}} whose vote was not blind, as {quoted(name)} says")
            rows.notes[-1] += f" To leave those out, give {rows.flags({'valid': name})}"


def id_column(rows: Rows) -> str | None:
    if "vote_id" in rows.named or rows.reading.declines("vote_id"):
        return rows.named.get("vote_id")
    # One ballot may hold many votes, so only a vote's own id will do.
    return next(iter(rows.header.matching(terms.VOTE_ID)), None)


def vote_id(rows: Rows, text: str) -> str | None:
    name = literal(rows.table, text)
    missing = not rows.header.is_export and len(name) < 5 and name.casefold() in terms.MISSING
    return None if missing else name or None


def pair_votes(rows: Rows, items: Items, outcomes: Outcomes) -> Iterator[NDArray[Any]]:
    """Numbers that are all equal in two rows if those hold the same vote."""
    yield np.minimum(items.left, items.right)
    yield np.maximum(items.left, items.right)
    yield np.where((items.left > items.right) & (outcomes < TIE), 1 - outcomes, outcomes)
    if rows.header.has_rankings:
        yield from rows.coded(RANKING_COLUMNS, str)


def leave_out_repeats(
    rows: Rows, name: str, votes: Iterable[NDArray[Any]], times: Ints | None
) -> None:
    index: dict[str | None, int] = {None: 0}
    ids = rows[name].each(lambda x: index.setdefault(vote_id(rows, x), len(index)), np.int32)
    holders = np.flatnonzero(rows.live & (ids > 0))
    first = np.full(len(index), rows.table.size)
    np.minimum.at(first, ids[holders], holders)
    original = np.arange(rows.table.size)
    original[holders] = first[ids[holders]]
    if not (repeats := original != np.arange(rows.table.size)).any():
        return
    rounded = rows[name].each(lambda x: isinstance(x, Rounded) or _ROUNDED.fullmatch(x.strip()))
    problem = "is a rounded number, so the rows that share it may be different votes."
    fix = "Save the ids as text from their origin."
    rows.refuse_value(repeats & rounded, name, f"{problem} {fix}", _NO_ID)
    vote = (*votes, *([] if times is None else [times]))
    rows.refuse(
        np.any([part != part[original] for part in vote], axis=0),
        lambda row: (
            f"the vote id {quoted(rows[name].cell(row))} is on "
            f"{rows.table.position(original[row])} too, for another vote. Correct one of them, "
            f"unless {quoted(name)} does not identify a vote."
        ),
        _NO_ID,
    )
    rows.leave_out(repeats, f"repeats of an earlier vote id in {quoted(name)}")


def leave_out_mirrors(rows: Rows, items: Items, tallies: Ints) -> None:
    """A head-to-head table often lists every pair from both sides, which is not twice the votes."""
    has_roles = items.pair.sides.kind in terms.SIDE_SPELLINGS  # home and away are other matches
    if not has_roles and _is_mirrored(rows, items, tallies):
        rows.leave_out(items.left > items.right, "the same counts again, from the other side")


def note_mirrors(rows: Rows, items: Items, outcomes: Outcomes) -> None:
    """Game logs by team and opponent often hold each match once for each team."""
    has_opponents = items.pair.sides.kind == "opponent"
    if has_opponents and _is_mirrored(rows, items, outcomes[:, None] == np.arange(3)):
        rows.notes.append(
            "Every result also appears from the other side, and both were counted. If those are "
            "the same matches, keep one row for each, or the intervals are too narrow."
        )


def _is_mirrored(rows: Rows, items: Items, tallies: Ints) -> bool:
    records = np.column_stack([items.left, items.right, tallies])[rows.live]
    if len(records) < 6 or 2 * np.count_nonzero(records[:, 0] < records[:, 1]) != len(records):
        return False
    own, mirrored = (x[np.lexsort(x.T)] for x in (records, records[:, [1, 0, 3, 2, 4]]))
    return np.array_equal(own, mirrored)
