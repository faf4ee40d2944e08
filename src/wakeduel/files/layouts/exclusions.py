"""The rows that their source marks as no votes."""

import numpy as np

from wakeduel.files import vocabulary as terms
from wakeduel.files.cells import key, number, trimmed
from wakeduel.files.header import word
from wakeduel.files.layouts.exports import leave_out_drops
from wakeduel.files.layouts.rows import Found, Mask, Rows

_KEEP_ALL = {"valid": "none"}


def leave_out_non_votes(rows: Rows) -> None:
    if rows.sheet.header_line and rows.sheet.size and not rows.header.is_export:
        _survey_headings(rows)
        _remarks(rows)
    leave_out_drops(rows)
    if not rows.reading.declines("valid"):
        _marked(rows)


def _cells(rows: Rows, row: int) -> list[str]:
    return [trimmed(str(x or "")) for x in rows.sheet.frame.lazy().slice(row, 1).collect().row(0)]


def _survey_headings(rows: Rows) -> None:
    """Qualtrics puts labels and import ids under its header."""
    top = [_cells(rows, row) for row in range(min(rows.sheet.size, 2))]
    ids = [at for at, cells in enumerate(top, 1) if any("ImportId" in x[:12] for x in cells)]
    if extra := max(ids, default=int("responseid" in map(key, top[0]))):
        rows.headings = dict(zip(rows.sheet.names, top[0], strict=True))
        mask = np.arange(rows.sheet.size) < extra
        rows.leave_out(mask, "more-headings", "the rest of a Qualtrics header")


def _remarks(rows: Rows) -> None:
    """Words that stand alone under the table, or a row of totals, and nowhere in it."""
    sheet, end = rows.sheet, rows.sheet.size
    while len(sheet.names) > 1 and end > max(1, sheet.size - 10):
        first, *rest = _cells(rows, end - 1)
        is_total = key(first) in terms.TOTAL and not all(rest)
        if not (is_total and all(number(x) != np.inf for x in rest)) and (
            any(rest) or " " not in first
        ):
            break
        if sum((sheet.series(x) == first).sum() for x in sheet.names) > 1:
            break
        end -= 1
    rows.leave_out(np.arange(sheet.size) >= end, "remark", "a remark under the table")


def _marked(rows: Rows) -> None:
    def mark(name: str, mask: Mask) -> None:
        reason, advice = "marked as invalid in {column!q}", "To keep those, give {--valid none}."
        rows.leave_out(mask, "marked-invalid", reason, advice, column=name)

    def has_status(name: str, statuses: terms.Words) -> Mask:
        return rows.each(name, lambda text: key(text) in statuses)

    given = rows.given("valid")
    statuses = rows.matching(terms.OWN_STATUS)
    statuses += [x for x in rows.matching(terms.OTHER_STATUS) if x.startswith("ASSIGNMENT")]
    if given and not rows.is_yes_or_no(given) and rows.any(has_status(given, terms.BAD_STATUS)):
        statuses, given = [*statuses, given], None
    for names, answer, is_certain in (
        ([given] if given else [], terms.FALSE, True),
        (
            rows.matching(terms.VALID) if not given or word(given) == "anony" else [],
            terms.FALSE,
            True,
        ),
        (rows.matching(terms.INVALID), terms.TRUE, True),
        (rows.matching(terms.DROPPED), terms.TRUE, False),
        (rows.matching(terms.KEPT), terms.FALSE, False),
    ):
        for name in (x for x in names if is_certain or rows.is_yes_or_no(x)):
            odd = rows.filled(name) & ~rows.holds(name, terms.TRUE | terms.FALSE)
            template = (
                "{value!q} in {column!q} is neither yes nor no. Correct it, or keep all rows."
            )
            rows.refuse(odd, "not-yes-or-no", template, name, [_KEEP_ALL])
            mark(name, rows.holds(name, answer))
    for name in statuses:
        mark(name, has_status(name, terms.BAD_STATUS))
    for name in rows.matching(terms.OTHER_STATUS) if "valid" not in rows.named else ():
        if word(name) == "status":
            mark(name, has_status(name, terms.NOT_HELD))
        template = "{value!q} in {column!q} could be said of the vote, or of something else."
        choices = [_KEEP_ALL, {"valid": name}][:: -1 if word(name) == "status" else 1]
        rows.refuse(has_status(name, terms.BAD_STATUS), "whose-status", template, name, choices)
    for name in rows.matching(terms.WITHDRAWN_AT):
        rows.leave_out(rows.filled(name), "retracted", "retracted, as {column!q} says", column=name)


def refuse_short_rows(rows: Rows, found: Found, live: Mask) -> None:
    """A row that ends before a column of the votes may have lost any of its cells."""
    sheet = rows.sheet
    if sheet.widths is None:
        return
    # A ballot may end where its names do.
    optional = found.items.columns[1:] if found.items and found.entrants else ()
    used = (at for at, x in enumerate(sheet.names) if x in rows.used and x not in optional)
    last = max((at for at in used if at < sheet.widths.max(initial=0) or at < 3), default=0)
    if (short := live & (sheet.widths <= last)).any():
        template = "the row ends before {column!q}. Complete it, or remove it."
        raise rows.error("short-row", template, row=int(short.argmax()), column=sheet.names[last])
    is_short = sheet.widths < sheet.widths.max(initial=0)
    rows.remark(is_short, "short-row", "Read {rows:#row} with fewer cells than the others")
