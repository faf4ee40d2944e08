"""Which of a source's rows were imported before, where ids do not say.

Equal rows are separate votes, so a row alone cannot tell. A source that begins with all of an
earlier import continues that import's *log*, and one that is unlike every log is new. Anything
between is refused until the user says which it is.
"""

import secrets
from collections import defaultdict
from functools import cached_property

import numpy as np
from sqlalchemy import func, select

from wakeduel.arena import likeness
from wakeduel.arena.errors import ConflictError
from wakeduel.arena.fingerprints import TELLING_CHANGES, Fingerprints, Import, earlier_imports
from wakeduel.arena.ledger import Ledger
from wakeduel.arena.likeness import Run
from wakeduel.arena.schema import votes
from wakeduel.arena.sources import Source
from wakeduel.arena.values import decode_time
from wakeduel.counts import Ints
from wakeduel.errors import counted
from wakeduel.names import look
from wakeduel.outcome import OUTCOMES

#: Stands for the votes that came with ids of their own, or from duels.
_NO_LOG = ""


class Overlap:
    """Lowers `fresh`, each row's number of new votes, and says so in `notes`."""

    def __init__(self, ledger: Ledger, source: Source) -> None:
        self._ledger, self._source = ledger, source
        self.earlier = earlier_imports(ledger)
        log = source.log
        self.fresh = np.ones(len(log.left), np.int64) if log.times is None else log.times.copy()
        self.notes: list[str] = []
        self._table = np.array([log.left, log.right, log.outcome, self.fresh], np.int64)

    def without_ids(self, rows: Ints) -> Import:
        """Settle these rows, and return the record by which they are known next time."""
        prints = Fingerprints(self._source.log, rows)
        this = prints.record(self._source.file)
        if self._source.overlap == "add":
            return this._replace(log=secrets.token_hex(4))
        digests = prints.beginnings(other.length for other in self.earlier)
        begun = [other for other in self.earlier if digests.get(other.length) == other.fingerprint]
        if not begun:
            found = self._resembled(rows, {*self._logs})
            return this._replace(log=self._pass_over(rows, found) or this.log)

        other = max(begun, key=lambda other: (other.length, self._has_grown(other, this)))
        found, rest = {}, rows[other.length :]
        if len(rest) and self._went_another_way(other, begun):
            found[other.log] = "they begin alike, and then differ"
        elif not (prints.are_telling(other.length) or self._has_grown(other, this)):
            found[other.log] = "they begin with the same few votes"
        if len(rest):  # as where two files were joined
            found |= self._resembled(rest, {*self._logs} - {other.log}, beyond_doubt=True)
        if found:
            self._pass_over(rows, {other.log: "they begin alike"} | found)
        else:
            self.fresh[rows[: other.length]] = 0
            self.notes.append(
                f"Passed over the first {counted(other.length, 'row')}, as in {self._named(other)}."
                " They have no ids: if they only look like old ones, use --overlap add."
            )
        return this._replace(log=other.log)

    def with_new_ids(self, rows: Ints) -> None:
        """A file may have been given its ids since it was imported."""
        logs = {*self._logs} - {_NO_LOG}
        self._pass_over(rows, self._resembled(rows, logs, beyond_doubt=True))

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
        reasons = ((log, self._likeness(rows, log, beyond_doubt)) for log in sorted(logs))
        return {log: reason for log, reason in reasons if reason}

    def _likeness(self, rows: Ints, log: str, beyond_doubt: bool) -> str | None:
        file, imports = self._source.file, [other for other in self.earlier if other.log == log]
        if file and any(file.whole_digest == other.bytes_digest for other in imports):
            return "it is the same file, read in another way"
        old, new = self._runs(rows, log)
        if likeness.shared_stretch(old, new):
            return "they share a long stretch of votes"
        before, now, _ = likeness.tallies(old, new)
        common = int(np.minimum(before, now).sum())
        missing, extra = int(before.sum()) - common, int(now.sum()) - common
        if not common:
            return None
        if likeness.too_close(before, now):
            return "they are largely the same votes, in whatever order"
        same_path = file and any(file.path_digest == other.path_digest for other in imports)
        if log == _NO_LOG or (beyond_doubt and not same_path):
            return None
        # A table of counts is often a running total, under a new name each time.
        totals = old.times.max() > 1 and new.times.max() > 1
        if not missing and (same_path or totals or self._source.overlap == "skip"):
            return "they include every vote of it"
        if same_path and (not extra or missing <= max(likeness.FEW, common / 10)):
            return "the file has that name, and most of those votes"
        if max(missing, extra) <= min(likeness.FEW, common / 2) or (
            totals and missing < common / 99
        ):
            return "they are nearly the same votes"
        return "most rows are the same" if likeness.agree_in_place(old, new) else None

    def _pass_over(self, rows: Ints, found: dict[str, str]) -> str | None:
        """Take what the logs hold off these rows, pair by pair, if the user says so."""
        if found and self._source.overlap != "skip":
            log, reason = next(iter(found.items()))
            other = next((other for other in self.earlier if other.log == log), None)
            raise ConflictError(
                f"No ids tell whether these votes are new, and they resemble {self._named(other)}: "
                f"{reason}. Nothing was imported. Use --overlap skip to add only the votes that "
                "the arena lacks, or --overlap add if all of them are new."
            )
        total, missing = int(self.fresh[rows].sum()), 0
        for log in found:
            old, new = self._runs(rows, log)
            # An extract such as "the last seven days" says nothing of the votes before it.
            if (start := likeness.shared_stretch(old, new)) and start[0] > start[1]:
                tail = old.kinds[start[0] - start[1] :]
                if np.array_equal(tail, new.kinds[: len(tail)]) and len(tail) < len(new.kinds):
                    old = self._unless_moved(old, new, len(tail))
            stored, _, places = likeness.tallies(old, new)
            left = stored.tolist()
            for row, place in zip(rows.tolist(), places.tolist(), strict=True):
                if taken := min(left[place], self.fresh[row]):
                    left[place] -= taken
                    self.fresh[row] -= taken
            missing += sum(left) if log != _NO_LOG else 0
        if found:
            passed = counted(total - int(self.fresh[rows].sum()), "vote")
            self.notes.append(f"Passed over {passed} that the arena holds, as --overlap skip asks.")
        elif self._source.overlap == "skip" and self.earlier:
            self.notes.append("No earlier import resembles these votes, so all count as new.")
        if missing:
            self.notes.append(
                f"Imported earlier but missing here, and still in the arena: {missing:,}. "
                "If they were corrected, retract them."
            )
        return next(filter(None, found), None)

    @staticmethod
    def _unless_moved(old: Run, new: Run, shared: int) -> Run:
        """Only the last `shared` rows of `old`, unless those before them come later in `new`."""
        before, now, _ = likeness.tallies(old.part(slice(-shared)), new.part(slice(shared, None)))
        return old if (before <= now).all() else old.part(slice(-shared, None))

    def _named(self, other: Import | None) -> str:
        if other is None:
            return "votes that the arena holds"
        return f"an import of {decode_time(self.earlier[other]):%Y-%m-%d %H:%M} UTC"

    @cached_property
    def _logs(self) -> dict[str, Ints]:
        """Each log's votes in order. Retracted ones too: they must not come back as new."""
        known = {f"log-{other.log}-": other.log for other in self.earlier}
        columns = votes.c.left_item, votes.c.right_item, votes.c.outcome, votes.c.times
        query = select(func.substr(votes.c.id, 1, 13), *columns)
        query = query.where(votes.c.arena == self._ledger.head.id).order_by(votes.c.number)
        cells: defaultdict[str, list[int]] = defaultdict(list)
        for start, left, right, outcome, times in self._ledger.connection.execute(query):
            cells[known.get(start, _NO_LOG)] += left, right, OUTCOMES.index(outcome), times
        return {log: np.array(flat, np.int64).reshape(-1, 4).T for log, flat in cells.items()}

    def _runs(self, rows: Ints, log: str) -> tuple[Run, Run]:
        """A log and these rows, with equal numbers for an item that was respelt or renamed."""
        old, new = self._logs.get(log, np.zeros((4, 0), np.int64)), self._table[:, rows]
        names, items = self._ledger.roster.names, self._source.log.items
        used = np.unique(old[:2]).tolist()
        known = {look(names[x]): x for x in used} | {names[x]: x for x in used}
        numbers = np.array(
            [known.get(x, known.get(look(x), len(names) + i)) for i, x in enumerate(items)]
        )
        # A new name may have taken the place of one that is gone.
        head = min(old.shape[1], new.shape[1])
        was, now = old[:2, :head], new[:2, :head]
        replaced = (numbers[now] >= len(names)) & ~np.isin(was, numbers)
        renamed = numbers.copy()
        renamed[now[replaced][::-1]] = was[replaced][::-1]
        before, after = Run.of(*old), Run.of(*renamed[new[:2]], *new[2:])
        same = before.kinds[:head] == after.kinds[:head]
        changes = np.count_nonzero(np.diff(before.kinds[:head][same]))
        if changes >= TELLING_CHANGES and same.mean() >= 0.9:
            return before, after
        return before, Run.of(*numbers[new[:2]], *new[2:])
