"""A row for each vote on two items, or for each pair's counts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.notes import Note, Options
from wakeduel.core.votes import VoteLog
from wakeduel.files import vocabulary as terms
from wakeduel.files.cells import key
from wakeduel.files.faults import Choices
from wakeduel.files.header import Group, is_bookkeeping, word
from wakeduel.files.layouts import counts
from wakeduel.files.layouts import items as naming
from wakeduel.files.layouts.numbers import are_numbers, checked_numbers
from wakeduel.files.layouts.outcomes import (
    BLANK,
    SKIPPED,
    TIED,
    UNREAD,
    Picks,
    picks,
    refuse_unread,
    side_reader,
)
from wakeduel.files.layouts.repeats import leave_out_mirrors
from wakeduel.files.layouts.rows import Found, Rows, spanned

_AMOUNTS = (
    terms.COUNT | terms.GROUP_SIZE | terms.MAYBE_COUNT | terms.MAYBE_GROUP_SIZE | terms.WEIGHT
)


class Verdict(NamedTuple):
    """Who won each row; or else each row's wins, losses and ties."""

    how: Note
    choices: Choices
    picks: Picks | None = None
    tallies: Ints | None = None


def pair_votes(rows: Rows, items: Group) -> Found | None:
    """None if no column says who won."""
    rows.used.update(items.columns)
    before = rows.live, list(rows.notes)
    names, (left, right) = naming.read_names(rows, items.columns)
    rows.leave_out((left < 0) & (right < 0), "no-items", "no items")
    for column, codes in zip(items.columns, (left, right), strict=True):
        rows.refuse(codes < 0, "no-item", "there is no item in {column!q}. Fill it in.", column)
    if not naming.is_exact(rows) and "round" in rows.header.by_word:
        byes = [at for at, name in enumerate(names) if name.upper() == "BYE"]
        rows.leave_out(np.isin(left, byes) | np.isin(right, byes), "bye", "a bye")
    naming.check_settings(rows, items, left == right)
    naming.note_namesakes(rows, items, left, right)
    rows.leave_out(left == right, "self-duel", "an item against itself")
    verdict = _winner_first(rows, items) if items.kind == "result" else _verdict(rows, items)
    if verdict is None:
        rows.live, rows.notes = before
        rows.used.difference_update(items.columns)
        return None
    rows.used.update(verdict.choices.values())
    moved = naming.merged(rows, names, [left, right], lambda x: rows.any(x[left] == x[right]))
    if moved is not None:
        left, right = moved[left], moved[right]
    template = "the items in {items}, {verdict}"
    how = Note("pairs", template, items=spanned(items.columns), verdict=verdict.how)
    if (found := verdict.picks) is not None:
        rows.leave_out(found == SKIPPED, "skipped", "skipped")
        rows.leave_out(found == BLANK, "no-outcome", "no outcome")
        outcome = np.where(found == TIED, 2, found).astype(np.int8)
        leave_out_mirrors(rows, items, left, right, outcome)
        log = VoteLog(tuple(names), left, right, outcome)
        return Found(log, np.arange(rows.sheet.size), how, items)
    assert verdict.tallies is not None
    rows.leave_out(verdict.tallies.sum(axis=1) == 0, "no-votes", "no votes counted")
    leave_out_mirrors(rows, items, left, right, verdict.tallies)
    origin, kinds = np.nonzero(verdict.tallies)
    times = verdict.tallies[origin, kinds]
    log = VoteLog(tuple(names), left[origin], right[origin], kinds.astype(np.int8), times)
    return Found(log, origin, how, items)


def _winner_first(rows: Rows, items: Group) -> Verdict:
    found = np.zeros(rows.sheet.size, np.int16)
    for name in items.columns if "loser" not in rows.named else ():
        template = "{value!q} in {column!q} is no item, and does not say between whom the tie was."
        is_tie = rows.holds(name, terms.words("tie draw"))
        rows.refuse(is_tie, "tie-as-item", template, name, [items.choices()])
    for name in rows.matching(terms.OUTCOME):
        found[rows.each(name, lambda x: key(x) in terms.TIE_VALUES or key(x) in ("d", "t"))] = TIED
        found[rows.each(name, lambda x: key(x) in terms.NO_VOTE)] = SKIPPED
    for name in _tie_marks(rows, terms.TIES - {"ties"}):
        found[rows.holds(name, terms.TRUE)] = TIED
        rows.used.add(name)
    for columns in _scored(rows, items) if items.stem == "tie" else ():  # as in 'Winner/tie'
        found[_by_scores(rows, columns).picks == TIED] = TIED
    return Verdict(Note("winner-first", "the winner first"), {}, found)


def _tie_marks(rows: Rows, words: terms.Words) -> Iterator[str]:
    """The columns so named that mark ties. A `draw` may also be a lane or a bracket."""
    for name in rows.matching(words):
        is_mark = rows.live & rows.holds(name, terms.TRUE | terms.FALSE)
        odd = rows.live & rows.filled(name) & ~is_mark
        if is_mark.sum() > odd.sum() and word(name) != "ties":  # which may be a count
            template = "{value!q} in {column!q} is neither yes nor no. Say whether the two tied."
            rows.refuse(odd, "not-yes-or-no", template, name)
        if not odd.any():
            yield name


def _verdict(rows: Rows, items: Group) -> Verdict | None:
    given = rows.given
    if (name := given("outcome") or given("winner")) is not None:
        return _by_column(rows, items, name)
    if "left_score" in rows.named:
        return _by_scores(rows, [*rows.named["left_score"], *rows.named["right_score"]])
    if "wins" in rows.named:
        return _by_counts(rows, [x for x in (given("wins"), given("losses")) if x])
    tallied = list(_tallied(rows, items))
    taken = {name for columns, _ in tallied for name in columns}
    strong, plain, weak = (
        [x for x in tier if rows.is_free(x) and x not in taken and rows.values(x)[:1]]
        for tier in rows.header.outcomes
    )
    scored = list(_scored(rows, items))
    # A column called 'winner' must be read, unless it stands beside one of losers.
    columns = _readable(rows, items, strong) or [x for x in strong if x not in _results(rows)][:1]
    if len(plain) == 1 and not (strong or weak or scored or tallied):
        columns = plain
    columns = columns or _readable(rows, items, plain)
    found = [_by_column(rows, items, name, scored) for name in columns]
    found += [_by_counts(rows, columns, is_mark) for columns, is_mark in tallied]
    if not found:
        judged = [x for x in weak if word(x).endswith(terms.JUDGEMENTS) or not scored]
        found = [_by_column(rows, items, name) for name in _readable(rows, items, judged)]
        found += [_by_scores(rows, columns) for columns in scored]
    if not found:
        empty = [x for tier in rows.header.outcomes for x in tier if not rows.values(x)]
        unread = plain or _unnamed(rows, items) or weak or list(filter(rows.is_free, empty))
        if len(unread) > 1:
            return None
        found = [_by_column(rows, items, name) for name in unread]
    return _agreed(rows, found) if found else None


def _results(rows: Rows) -> set[str]:
    return {x for group in rows.header.lineups if group.kind == "result" for x in group.columns}


def _readable(rows: Rows, items: Group, names: Sequence[str]) -> list[str]:
    """Those that hold outcomes, but for a few mistakes."""

    def is_readable(name: str) -> bool:
        found, how = picks(rows, name, items)
        if name in _results(rows) and how == "side" and are_numbers(rows, name):
            return False
        unread = np.count_nonzero(rows.live & (found == UNREAD))
        return bool(not unread or 2 * unread < np.count_nonzero(rows.live & (found >= 0)))

    is_alone = len(names) == 1 and word(names[0]) in terms.WINNER and not _results(rows)
    return list(names if is_alone else filter(is_readable, names))


def _unnamed(rows: Rows, items: Group) -> list[str]:
    """A column of sides is the outcome whatever its name, if no other column could be."""
    grouped = {name for group in rows.header.groups for name in group.columns}
    answers = [x for x in rows.sheet.names if x.startswith(terms.ANSWER_PREFIXES)]
    rest = [x for x in answers or rows.sheet.names if rows.is_free(x) and x not in grouped]
    rest = [x for x in rest if not (is_bookkeeping(x) or word(x) in _AMOUNTS)]

    def holds_sides(name: str) -> bool:
        values = rows.sheet.label(name).values
        if len(values) > 50 or name in values:  # then the header is itself a vote
            return False
        found, how = picks(rows, name, items)
        return how == "side" and rows.any(found >= 0) and not rows.any(found == UNREAD)

    if answers or len(rest) == 1:
        asked = (x for x in rest if not any(part in word(x) for part in terms.OTHER_QUESTION))
        return list(filter(holds_sides, asked))
    return []


def _agreed(rows: Rows, found: list[Verdict]) -> Verdict:
    first = found[0]
    for other in found[1:]:
        if first.picks is None or other.picks is None:
            differ = rows.live
        else:
            differ = first.picks != other.picks
        rows.refuse(
            differ,
            "which-outcome",
            "{first} and {second} could each be the outcome, and they differ.",
            choices=[x.choices for x in found],
            first=spanned(first.choices.values()),
            second=spanned(other.choices.values()),
        )
        rows.used.update(other.choices.values())
    return first


def _by_column(
    rows: Rows, items: Group, name: str, scored: Sequence[Sequence[str]] = ()
) -> Verdict:
    found, how = picks(rows, name, items)
    found = found.copy()
    if rows.sheet.header_line and "outcome" not in rows.named and _is_verdict(rows, name, items):
        template = "this looks like a vote. Add a header above it, such as left,right,outcome."
        raise rows.error("no-header", template)
    if word(name) == "loser":
        found = np.where(found >= 0, 1 - found, found).astype(np.int16)
    if items.kind == "chess":  # both sides forfeited
        found[rows.holds(name, terms.words("0-0"))] = SKIPPED
    refuse_unread(rows, name, found, items)
    for ties in _tie_marks(rows, terms.TIES):
        is_tie = rows.holds(ties, terms.TRUE)
        if "outcome" not in rows.named and word(name) in terms.WINNER:
            template = "{column!q} marks a tie, but {outcome!q} names a winner."
            choices = [{"outcome": name}]
            rows.refuse(
                is_tie & (found >= 0), "tie-and-winner", template, ties, choices, outcome=name
            )
        found[is_tie & ((found == BLANK) | (word(name) not in terms.WINNER))] = TIED
        rows.used.add(ties)
    for columns in scored[:1] if rows.any(found == BLANK) else ():
        left, right = (checked_numbers(rows, x) for x in columns)
        found[(found == BLANK) & (left == right)] = TIED
    template = "the outcome in {column!q}, as a {how}"
    return Verdict(Note("by-column", template, column=name, how=how), {"outcome": name}, found)


def _is_verdict(rows: Rows, name: str, items: Group) -> bool:
    """Whether a heading names a side, and stands again among its column's cells."""
    return side_reader(items)(key(name)) is not None and name in rows.values(name)


def _scored(rows: Rows, items: Group) -> Iterator[Sequence[str]]:
    return filter(None, (rows.header.along(x, items) for x in rows.header.groups if x.is_score))


def _by_scores(rows: Rows, columns: Sequence[str]) -> Verdict:
    left, right = without_failures(rows, [checked_numbers(rows, x) for x in columns])
    found = np.select([left > right, left < right, left == right], [0, 1, TIED], BLANK)
    how = Note("by-scores", "their scores in {columns}", columns=spanned(columns))
    choices = dict(zip(("left_score", "right_score"), columns, strict=True))
    return Verdict(how, choices, found.astype(np.int16))


def without_failures(rows: Rows, scores: list[Floats]) -> list[Floats]:
    """Among grades that are otherwise from 0 up, -1 marks a grading that failed."""
    table = np.array(scores)
    failed, counted = table == -1, table[:, rows.live]
    is_mark = (counted >= 2).any() and not ((counted < 0) & (counted != -1)).any()
    if not is_mark or rows.reading.declines("valid"):
        return scores
    rows.remark(
        failed.any(axis=0),
        "failed-grade",
        "Took -1 as a failed grading, and not as a score, in {rows:#row}",
        "To count it, give {options}.",
        options=Options(valid="none"),
    )
    return list(np.where(failed, np.nan, table))


def _tallied(rows: Rows, items: Group) -> Iterator[tuple[Sequence[str], bool]]:
    """Columns of wins and losses, and whether they only mark the winner."""
    for group in (x for x in rows.header.groups if x.is_tally and x.kind != "twins"):
        # After a merge, or with several judges, winner_x and winner_y are two outcomes.
        is_numbered = group.is_mark and group.marks[0] in ("x", "0", "1")
        if (columns := rows.header.along(group, items)) and not (
            is_numbered and {*group.marks} != {*items.marks}
        ):
            is_numeric = (are_numbers(rows, x) or rows.is_yes_or_no(x) for x in columns)
            if not group.is_mark or any(is_numeric):
                yield columns, group.is_mark
    for words in terms.WINS_AND_LOSSES:
        columns = tuple(x[0] for own in words if (x := rows.header.by_word.get(own)))
        if len(columns) == 2 and (words[0] == "wins" or are_numbers(rows, columns[0])):
            yield columns[:: -1 if items.turned else 1], False


def _by_counts(rows: Rows, columns: Sequence[str], is_mark: bool = False) -> Verdict:
    ties = [] if rows.reading.declines("ties") else rows.named.get("ties")
    ties = rows.matching(terms.TIES) if ties is None else ties
    rows.used.update(ties)
    choices = dict(zip(("wins", "losses"), columns, strict=False))
    if is_mark:
        how = Note("by-marks", "the winner marked in {columns}", columns=spanned(columns))
        return Verdict(how, choices, counts.marked(rows, columns, ties))
    how = Note("by-counts", "their counts in {columns}", columns=spanned([*columns, *ties]))
    return Verdict(how, choices, tallies=counts.tallies(rows, columns, ties))
