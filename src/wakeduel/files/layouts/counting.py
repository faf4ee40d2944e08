"""The rows that are no votes, or that repeat one, and how many votes a row stands for."""

import re
from dataclasses import replace

import numpy as np

from wakeduel.core.counts import Ints
from wakeduel.core.errors import quoted
from wakeduel.core.votes import TIE
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.items import Items, literal
from wakeduel.files.layouts.numbers import counts_in, is_numeric, is_yes_or_no, truth
from wakeduel.files.layouts.outcomes import Outcomes
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.table import Mask, Rounded

_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_LOGGED_VOTES = {"leftvote", "rightvote", "tievote", "bothbad_vote"}
_KEEP_ALL, _NO_COUNT = {"valid": "none"}, {"count": "none"}
# The bits of Qualtrics' status that stand for a preview, a test and spam.
_NO_RESPONSE = 1 | 2 | 8
# How a spreadsheet or a float column writes a long number, once its last digits are lost.
_ROUNDED = re.compile(r"-?(\d([.,]\d+)?[eE]\+\d\d|\d{16,}\.0)")


def leave_out_survey_rows(rows: Rows) -> None:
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


def leave_out_events(rows: Rows) -> None:
    """FastChat logs chats, shares and flags between its votes."""
    for name in rows.header.matching(terms.WEAK_OUTCOME):
        if terms.key(name).endswith("type") and _LOGGED_VOTES & set(rows[name].values):
            events = rows[name].each(lambda x: bool(terms.EVENT.fullmatch(x)))
            rows.leave_out(events, f"another event than a vote, as {quoted(name)} says")


def note_not_blind(rows: Rows) -> None:
    for name in rows.header.matching(terms.BLIND):
        seen = rows[name].each(lambda x: terms.folded(x) in terms.FALSE)
        if rows.first(seen) is not None and is_yes_or_no(rows, name):
            rows.remark(seen, f"Kept {{rows}} whose vote was not blind, as {quoted(name)} says")
            rows.notes[-1] += (
                f" To leave those out, give {replace(rows.reading, valid=name).flags()}"
            )


def leave_out_headers(rows: Rows) -> None:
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
            rows.refuse(
                np.arange(rows.table.size) == row,
                lambda _: "the header comes again, in another order. Give all rows the same order.",
            )


def leave_out_invalid(rows: Rows) -> None:
    header, fix = rows.header, "Correct it, or keep every row."
    if rows.reading.declines("valid"):
        return

    def leave_out(marked: Mask, name: str) -> None:
        rows.leave_out(marked, f"marked as invalid in {quoted(name)}")

    valid = header.matching(terms.VALID)
    if given := rows.named.get("valid"):
        # To ask for blind votes is not to take the invalid ones back.
        valid = [given, *(valid if terms.BLIND.fullmatch(terms.key(given)) else ())]
    for name in valid:
        leave_out(truth(rows, name, fix, _KEEP_ALL)[1], name)
    for name in header.matching(terms.INVALID):
        if name not in rows.named.values():
            leave_out(truth(rows, name, fix, _KEEP_ALL)[0], name)
    for pattern, answer in ((terms.DROPPED, 0), (terms.KEPT, 1)):
        for name in header.matching(pattern):
            if name not in rows.named.values() and is_yes_or_no(rows, name):
                leave_out(truth(rows, name, fix)[answer], name)
    for name in header.matching(terms.STATUS):
        leave_out(
            rows[name].each(lambda x: bool(terms.BAD_STATUS.fullmatch(terms.key(x)))),
            name,
        )
    for name in header.matching(terms.WITHDRAWN_AT):
        # An arena takes in an export's retracted votes too, as history.
        if not (header.is_export and name in header.request.extras):
            withdrawn = rows[name].each(lambda x: terms.folded(x) not in terms.MISSING)
            rows.leave_out(withdrawn, f"retracted, as {quoted(name)} says")


def id_column(rows: Rows) -> str | None:
    if "vote_id" in rows.named or rows.reading.declines("vote_id"):
        return rows.named.get("vote_id")
    # One ballot may hold many votes, so only a vote's own id will do.
    return next(iter(rows.header.matching(terms.VOTE_ID)), None)


def vote_id(rows: Rows, text: str) -> str | None:
    name = literal(rows.table, text)
    missing = not rows.header.is_export and len(name) < 5 and name.casefold() in terms.MISSING
    return None if missing else name or None


def leave_out_repeats(
    rows: Rows, name: str, items: Items, outcomes: Outcomes, times: Ints | None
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
    rows.refuse_value(
        repeats
        & rows[name].each(lambda x: isinstance(x, Rounded) or _ROUNDED.fullmatch(x.strip())),
        name,
        "is a rounded number, so the rows that share it may be different votes. Save the ids as "
        "text from their origin.",
        {"vote_id": "none"},
    )
    turned = items.left > items.right
    vote = (
        np.minimum(items.left, items.right),
        np.maximum(items.left, items.right),
        np.where(turned & (outcomes < TIE), 1 - outcomes, outcomes),
        *([] if times is None else [times]),
    )
    rows.refuse(
        np.any([part != part[original] for part in vote], axis=0),
        lambda row: (
            f"the vote id {quoted(rows[name].cell(row))} is on "
            f"{rows.table.position(original[row])} too, for another vote. Correct one of them, "
            f"unless {quoted(name)} does not identify a vote."
        ),
        {"vote_id": "none"},
    )
    rows.leave_out(repeats, f"repeats of an earlier vote id in {quoted(name)}")


def count_column(rows: Rows, items: Items, outcomes: Outcomes, used: set[str]) -> str | None:
    """The column that says how many votes a row stands for, if there is one."""
    if "count" in rows.named or rows.reading.declines("count"):
        return rows.named.get("count")
    plain, doubtful = (
        [name for name in rows.header.matching(pattern) if name not in used]
        for pattern in (terms.COUNT, terms.DOUBTFUL_COUNT)
    )
    if not plain and (sizes := _group_size(rows, items, outcomes, used)):
        (plain if terms.GROUP_SIZE.fullmatch(terms.key(sizes[0])) else doubtful).append(sizes[0])
    names = plain or [name for name in doubtful if is_numeric(rows, name)]
    names = [x for x in names if set(map(terms.folded, rows[x].present(rows.live))) - {"1"}]
    names = [x for x in names if set(map(terms.folded, rows[x].values)) - terms.MISSING]
    if not names:
        return None
    name = names[0]
    numbering = _numbers_the_rows(rows, name)
    grouped = terms.key(name) == "n" and _each_once(rows, items, outcomes)
    if numbering and not (plain or grouped):
        return None
    if (
        len(names) > 1
        or (numbering and rows.table.size > (3 if plain else 1))
        or not (plain or grouped)
    ):
        raise rows.unclear(
            f"{quoted(name)} may or may not say how many votes a row stands for.",
            [*({"count": x} for x in names), _NO_COUNT],
        )
    return name


def _group_size(rows: Rows, items: Items, outcomes: Outcomes, used: set[str]) -> list[str]:
    """The one further column of a table that has one row for each kind of vote."""
    rest = [name for name in rows.header.names if name and name not in used]
    patterns = (terms.GROUP_SIZE, terms.DOUBTFUL_GROUP_SIZE)
    if len(rest) != 1 or not any(x.fullmatch(terms.key(rest[0])) for x in patterns):
        return []
    return rest if is_numeric(rows, rest[0]) and _each_once(rows, items, outcomes) else []


def read_times(rows: Rows, name: str) -> Ints:
    blank = rows[name].each(lambda x: terms.folded(x) in terms.MISSING)
    rows.refuse(blank, lambda _: f"there is no count in {quoted(name)}. Fill it in.", _NO_COUNT)
    times = counts_in(rows, name, _NO_COUNT).astype(np.int64)
    rows.leave_out(times == 0, f"a count of 0 in {quoted(name)}")
    return times


def _numbers_the_rows(rows: Rows, name: str) -> bool:
    numbers = rows[name].each(lambda x: int(x) if x.isdecimal() and len(x) < 12 else -1, np.int64)
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _each_once(rows: Rows, items: Items, outcomes: Outcomes) -> bool:
    kinds = (items.left.astype(np.int64) * len(items.names) + items.right) * 3 + outcomes
    return len(np.unique(kinds[rows.live])) == int(rows.live.sum())
