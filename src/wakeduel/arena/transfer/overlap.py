"""Which of a source's rows were imported before, where ids do not say.

Rows with a time are matched by their content. Without one, a row alone cannot tell: a source that
begins with all of an earlier import continues that import's *log*, and one that is unlike every
log is new. Anything between is refused until the user says which it is.
"""

import json
import re
import secrets
from collections import defaultdict
from functools import cached_property, partial
from itertools import chain, islice
from typing import NoReturn

import numpy as np
from sqlalchemy import func, select

from wakeduel.arena.storage.ledger import Ledger
from wakeduel.arena.storage.queries import find_votes
from wakeduel.arena.storage.schema import votes
from wakeduel.arena.transfer import likeness, moments
from wakeduel.arena.transfer.fingerprints import (
    LOG_ID,
    TELLING_CHANGES,
    Fingerprints,
    Import,
    earlier_imports,
)
from wakeduel.arena.transfer.likeness import Run, Votes
from wakeduel.arena.transfer.sources import Source
from wakeduel.arena.values import decode_time
from wakeduel.core.context import NO_TIME
from wakeduel.core.counts import Ints
from wakeduel.core.errors import ConflictError, counted
from wakeduel.core.notes import Note
from wakeduel.core.rankings import Rankings
from wakeduel.core.votes import OUTCOMES
from wakeduel.files.cells import key

#: Stands for the votes that came with ids of their own, or from duels.
_NO_LOG = ""
_CELLS = 7
_LONG_NUMBER = re.compile(r"-?[\d.]{16,}")


class Overlap:
    """Lowers `fresh`, each row's number of new votes, and says so in `notes`."""

    def __init__(self, ledger: Ledger, source: Source) -> None:
        self._ledger, self._source = ledger, source
        self._skips = source.overlap == "skip"
        self.earlier = earlier_imports(ledger)
        log = source.log
        self.fresh = np.ones(len(log.left), np.int64) if log.times is None else log.times.copy()
        self.notes: list[str] = []
        table = np.array([log.left, log.right, log.outcome, self.fresh], np.int64)
        self._votes = Votes(table, moments.marks_of(log), log.rankings)
        # The logs that rows were matched with by their times.
        self._repeated: set[str] = set()

    def without_ids(self, rows: Ints) -> Import:
        """Settle these rows, and return the record by which they are known next time."""
        prints = Fingerprints(self._source.log, rows)
        this = prints.record(self._source.file)
        if self._source.overlap == "add":
            return this._replace(log=secrets.token_hex(4))
        digests = prints.beginnings(other.length for other in self.earlier)
        begun = [other for other in self.earlier if digests.get(other.length) == other.fingerprint]
        if begun and all(self._lie_apart(rows, other.log) for other in begun):
            begun, this = [], this._replace(log=secrets.token_hex(4))  # or the ids would be theirs
        other = max(begun, key=lambda x: (x.length, self._has_grown(x, this)), default=None)
        is_sure = (
            other is not None
            and (prints.are_telling(other.length) or self._has_grown(other, this))
            and not self._has_other_times(rows[: other.length], other.log)
        )
        # Where some rows have ids, those account for the votes that came with one.
        logs = self._logs.keys() - [_NO_LOG] * any(self._source.ids)
        if self._match_by_time(rows, logs, other.length if other and is_sure else 0):
            rows = rows[self.fresh[rows] > 0]
            self._pass_over(rows, self._resembled(rows, {*self._logs}))
            return this._replace(log=(other or this).log)
        if other is None:
            found = self._resembled(rows, {*self._logs})
            return this._replace(log=self._pass_over(rows, found) or this.log)

        found, rest = {}, rows[other.length :]
        if len(rest) and self._went_another_way(other, begun):
            found[other.log] = "they begin alike, and then differ"
        elif not is_sure:
            found[other.log] = "they begin with the same votes, but that could be chance"
        if len(rest):  # as where two files were joined
            found |= self._resembled(rest, {*self._logs} - {other.log}, beyond_doubt=True)
            starts = Fingerprints(self._source.log, rest).beginnings(x.length for x in self.earlier)
            for x in self.earlier:
                if x.length > likeness.FEW and starts.get(x.length) == x.fingerprint:
                    found[x.log] = "they go on with the rows of another import"
        if found:
            self._pass_over(rows, {other.log: "they begin alike"} | found)
        else:
            self.fresh[rows[: other.length]] = 0
            self.notes.append(
                Note(
                    "passed-over",
                    "Passed over the first {rows:#row}, as in {earlier}. They have no ids: "
                    "if they only look like old ones, use {--overlap add}.",
                    rows=other.length,
                    earlier=self._named(other),
                )
            )
        return this._replace(log=other.log)

    def with_ids(self) -> None:
        """Since an earlier import, a file may have been given ids; or that import rounded them."""
        own = {x: row for row, x in enumerate(self._source.ids) if x and not LOG_ID.fullmatch(x)}
        are_long = any(map(_LONG_NUMBER.fullmatch, own))
        if self._source.overlap == "add" or not (self.earlier or are_long):
            return
        ids, ledger = iter(list(own)), self._ledger
        while chunk := list(islice(ids, 2_000)):
            for known in find_votes(ledger.connection, ledger.head.id, chunk):
                del own[known]
        if len(rows := np.array(list(own.values()))):
            logs = {log for log in self._logs if are_long or log != _NO_LOG}
            if self._match_by_time(rows, logs, 0):
                rows = rows[self.fresh[rows] > 0]
            self._pass_over(rows, self._resembled(rows, logs, beyond_doubt=True))

    def _lie_apart(self, rows: Ints, log: str) -> bool:
        return log in self._logs and moments.lie_apart(self._logs[log], self._votes.take(rows))

    def _has_other_times(self, rows: Ints, log: str) -> bool:
        return log in self._logs and moments.all_differ(self._logs[log], self._votes.take(rows))

    def _match_by_time(self, rows: Ints, logs: set[str], known: int) -> bool:
        """Take off the votes that the logs hold, and the first `known` rows. False if it did not.

        The matched votes leave the logs, so that only the others are compared with what remains.
        """
        if not (new := self._votes.take(rows)).timed.any():
            return False
        matches = {
            log: match
            for log in sorted(logs)
            if (match := moments.match(self._logs[log], new, partial(self._runs, rows, log)))
        }
        fresh = self.fresh[rows]
        for match in matches.values():
            fresh = match.lower(fresh)
        if not matches:
            return False
        if not (self._skips or moments.are_certain(matches.values())):
            if (fresh == self.fresh[rows])[known:].all():
                return False
            reason = "some have the same time and content, which could be chance or a correction"
            self._refuse(next(iter(matches)), reason)
        fresh[:known] = 0
        passed = counted(int((self.fresh[rows] - fresh).sum()), "vote")
        self.notes.append(
            f"Passed over {passed} that the arena holds, with the same time and content."
        )
        self._note_missing(sum(match.missing for match in matches.values()))
        self.fresh[rows] = fresh
        for log, match in matches.items():
            self._logs[log] = self._logs[log].take(match.unmatched)
            self._repeated.add(log)
        return True

    def _went_another_way(self, other: Import, begun: list[Import]) -> bool:
        """Whether the log holds votes past `other` that the source does not begin with."""
        order = list(self.earlier)
        return any(
            later.log == other.log
            and (later.length > other.length or place < order.index(other))
            and later not in begun
            for place, later in enumerate(order)
        )

    def _has_grown(self, other: Import, this: Import) -> bool:
        """For a source that begins with the votes of `other`, too few to rule out chance."""
        file = self._source.file
        if file is None or other.size is None:
            return this.length == other.length
        if this.path_digest == other.path_digest:
            return file.bytes_digest(other.size) == other.bytes_digest
        return this.bytes_digest == other.bytes_digest

    def _resembled(self, rows: Ints, logs: set[str], beyond_doubt: bool = False) -> dict[str, str]:
        """The logs that these rows resemble, each with the reason."""
        if not len(rows):
            return {}
        reasons = ((log, self._likeness(rows, log, beyond_doubt)) for log in sorted(logs))
        return {log: reason for log, reason in reasons if reason}

    def _likeness(self, rows: Ints, log: str, beyond_doubt: bool) -> str | None:
        file, imports = self._source.file, [other for other in self.earlier if other.log == log]
        if file and any(file.whole_digest == other.bytes_digest for other in imports):
            return "it is the same file, read in another way"
        if not (timed := self._logs[log].timed).size:
            return None
        old, new = self._runs(rows, log)
        if likeness.shared_rows(old, new):
            return "they share a long stretch of votes"
        before, now, _ = likeness.tallies(old, new)
        common = int(np.minimum(before, now).sum())
        missing, extra = int(before.sum()) - common, int(now.sum()) - common
        if common and likeness.too_close(before, now):
            return "they are largely the same votes, in whatever order"
        times_tell = (log in self._repeated and timed.all()) or self._lie_apart(rows, log)
        if times_tell or not common:
            return None
        if log in self._repeated and not missing:
            return "they repeat its votes that have a time, and include all the others"
        if likeness.included_beyond_chance(before, now):
            return "they include every vote of it, which is hardly chance"
        if self._hold_it_by_time(rows, log):
            return "put in order of time, they repeat its votes, which have no times"
        if beyond_doubt or log == _NO_LOG:
            return None
        same_path = file and any(file.path_digest == other.path_digest for other in imports)
        # A table of counts is often a running total, under a new name each time.
        totals = old.times.max() > 1 and new.times.max() > 1
        if missing <= (likeness.FEW if same_path else 0) and (same_path or totals or self._skips):
            return f"they include {'nearly ' * bool(missing)}every vote of it"
        unordered = not totals and any(
            map(likeness.is_sorted, (self._logs[log].table, self._votes.table[:, rows]))
        )
        few_alike = np.count_nonzero(before) > common / 2
        if (
            (unordered and min(missing, extra) <= common / 8)
            or (few_alike and max(missing, extra) <= min(likeness.FEW, common / 2))
            or likeness.agree_in_place(old, new)
        ):
            return "most of the votes are the same"
        return None

    def _by_time(self, rows: Ints, log: str) -> Ints | None:
        """The rows in order of time, if they have the times that the log lacks."""
        new = self._votes.take(rows)
        if log not in self._logs or self._logs[log].timed.any() or not new.timed.all():
            return None
        return rows[np.argsort(new.marks[0], kind="stable")]

    def _hold_it_by_time(self, rows: Ints, log: str) -> bool:
        """Times undo a shuffle: the log is then a stretch of the rows, or their first or last."""
        if (ordered := self._by_time(rows, log)) is None:
            return False
        old, new = self._runs(ordered, log)
        ends = (x.first(int(old.times.sum())) for x in (new, new.backwards()))
        return likeness.shared_rows(old, new) > 0 or any(
            end.times.any() and likeness.too_close(*likeness.tallies(old, end)[:2]) for end in ends
        )

    def _pass_over(self, rows: Ints, found: dict[str, str]) -> str | None:
        """Take what the logs hold off these rows, vote by vote, if the user says so."""
        if found and not self._skips:
            self._refuse(*next(iter(found.items())))
        total = int(self.fresh[rows].sum())
        missing = sum(self._subtract(rows, log) * (log != _NO_LOG) for log in found)
        if found:
            told = "Passed over {votes:#vote} that the arena holds, as {--overlap skip} asks."
            self.notes.append(Note("passed-over", told, votes=total - int(self.fresh[rows].sum())))
        elif self._skips and self.earlier and not self._repeated:
            self.notes.append("No earlier import resembles these votes, so all count as new.")
        self._note_missing(missing)
        return next(filter(None, found), None)

    def _refuse(self, log: str, reason: str) -> NoReturn:
        other = next((other for other in self.earlier if other.log == log), None)
        raise ConflictError(
            Note(
                "overlap",
                "No ids tell whether these votes are new, and they resemble {earlier}: "
                "{reason}. Nothing was imported. Use {--overlap add} if all of them are new, "
                "or {--overlap skip} to add only the votes that the arena lacks.",
                earlier=self._named(other),
                reason=reason,
            )
        )

    def _note_missing(self, missing: int) -> None:
        if missing:
            self.notes.append(
                f"Imported earlier but missing here, and still in the arena: {missing:,}. "
                "If they were corrected, retract them."
            )

    def _subtract(self, rows: Ints, log: str) -> int:
        """Returns how many of the log's votes the rows should hold, and lack."""
        if (ordered := self._by_time(rows, log)) is not None:
            rows = max(ordered, rows, key=lambda x: likeness.shared_rows(*self._runs(x, log)))
        old, new = self._runs(rows, log)
        old = max(old, old.backwards(), key=lambda x: likeness.shared_stretches(x, new)[1].sum())
        old_far, new_far = likeness.outside(*likeness.shared_stretches(old, new))
        # What lies outside an extract, such as "the last seven days", is other votes.
        outside = likeness.tallies(old.part(old_far), new.part(new_far))[:2]
        if not new_far.any() or likeness.too_close(*outside):
            old_far[:] = new_far[:] = False
        stored, _, places = likeness.tallies(old, new)
        beyond = likeness.tallies(old.part(old_far), new)[0]
        for wanted, kept in ((~new_far, 0 * beyond), (new_far, beyond)):
            for row, place in zip(rows[wanted].tolist(), places[wanted].tolist(), strict=True):
                taken = max(min(stored[place] - kept[place], self.fresh[row]), 0)
                stored[place] -= taken
                self.fresh[row] -= taken
        return int(np.maximum(stored - beyond, 0).sum())

    def _named(self, other: Import | None) -> str:
        if other is None:
            return "votes that the arena holds"
        return f"an import of {decode_time(self.earlier[other]):%Y-%m-%d %H:%M} UTC"

    @cached_property
    def _logs(self) -> dict[str, Votes]:
        """Each log's votes in order. Retracted ones too: they must not come back as new."""
        known = {f"log-{other.log}-": other.log for other in self.earlier}
        columns = votes.c.left_item, votes.c.right_item, votes.c.outcome, votes.c.times
        marks = func.coalesce(votes.c.time, NO_TIME), votes.c.voter, votes.c.prompt
        query = select(func.substr(votes.c.id, 1, 13), *columns, *marks, votes.c.ranking)
        query = query.where(votes.c.arena == self._ledger.head.id).order_by(votes.c.number)
        cells: defaultdict[str, list[int]] = defaultdict(list)
        rankings: defaultdict[str, dict[int, str]] = defaultdict(dict)
        rows = self._ledger.connection.execute(query)
        for start, left, right, outcome, times, time, voter, prompt, ranking in rows:
            flat = cells[log := known.get(start, _NO_LOG)]
            if ranking:
                rankings[log][len(flat) // _CELLS] = ranking
            flat += left, right, OUTCOMES.index(outcome), times
            flat += time, hash(voter or ""), hash(prompt or "")
        return {log: _stored_votes(flat, rankings[log]) for log, flat in cells.items()}

    def _runs(self, rows: Ints, log: str) -> tuple[Run, Run]:
        """A log and these rows, with equal numbers for an item that was respelt or renamed."""
        old, new = self._logs.get(log) or _stored_votes([], {}), self._votes.take(rows)
        names, items = self._ledger.roster.names, self._source.log.items
        used = old.items()
        known = {key(names[x]) or names[x]: x for x in used} | {names[x]: x for x in used}
        numbers = np.array(
            [known.get(x, known.get(key(x), len(names) + i)) for i, x in enumerate(items)]
        )
        # A new name may have taken the place of one that is gone.
        head = min(old.table.shape[1], new.table.shape[1])
        was, now = old.table[:2, :head], new.table[:2, :head]
        replaced = (numbers[now] >= len(names)) & ~np.isin(was, numbers)
        renamed = numbers.copy()
        renamed[now[replaced][::-1]] = was[replaced][::-1]
        before, after = Run.of(old, np.arange(len(names))), Run.of(new, renamed)
        same = before.kinds[:head] == after.kinds[:head]
        changes = np.count_nonzero(np.diff(before.kinds[:head][same]))
        if changes >= TELLING_CHANGES and same.mean() >= 0.9:
            return before, after
        return before, Run.of(new, numbers)


def _stored_votes(cells: list[int], rankings: dict[int, str]) -> Votes:
    """From each vote's cells of `table` and of `marks`, and the stored rankings by their rows."""
    table, marks = np.split(np.array(cells, np.int64).reshape(-1, _CELLS).T, [4])
    if not rankings:
        return Votes(table, marks)
    items, places = zip(*map(json.loads, rankings.values()), strict=True)
    sizes = np.zeros(table.shape[1], np.int64)
    sizes[list(rankings)] = list(map(len, items))
    entrants = (np.fromiter(chain.from_iterable(x), np.int32) for x in (items, places))
    return Votes(table, marks, Rankings(sizes, next(entrants), next(entrants)))
