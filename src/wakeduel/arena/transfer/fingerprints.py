"""The record of an import without ids: digests by which it is known again in any file format.

They are stored, so changing how one is computed changes the stored format.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, insert, select

from wakeduel.arena.storage.ledger import Ledger
from wakeduel.arena.storage.schema import imports
from wakeduel.arena.transfer.sources import File, digest
from wakeduel.arena.values import now
from wakeduel.core.counts import Ints
from wakeduel.core.votes import VoteLog

#: Two logs that agree through this many changes from one row to the next are the same log.
TELLING_CHANGES = 20
#: A vote's id names its import, so an export carries that knowledge to the next store.
LOG_ID = re.compile(r"log-([0-9a-f]{8})-([0-9a-f]{16})-([1-9][0-9]{0,11})-[0-9]+")


class Import(NamedTuple):
    log: str
    fingerprint: str
    length: int
    path_digest: str | None = None
    size: int | None = None
    bytes_digest: str | None = None

    def vote_ids(self) -> Iterator[str]:
        start, width = f"log-{self.log}-{self.fingerprint}-{self.length}", len(str(self.length))
        return (f"{start}-{row:0{width}}" for row in range(1, self.length + 1))


def imports_named_by(ids: Iterable[str]) -> list[Import]:
    named = dict.fromkeys(match.groups() for key in ids if (match := LOG_ID.fullmatch(key)))
    return [Import(log, fingerprint, int(length)) for log, fingerprint, length in named]


def earlier_imports(ledger: Ledger) -> dict[Import, int]:
    """With their times, the latest first."""
    columns = (imports.c[name] for name in (*Import._fields, "imported_at"))
    query = select(*columns).where(imports.c.arena == ledger.head.id)
    rows = ledger.connection.execute(query.order_by(imports.c.number.desc()))
    return {Import(*row[:-1]): row[-1] for row in rows}


def remember(ledger: Ledger, records: Sequence[Import]) -> None:
    known = earlier_imports(ledger)
    last = ledger.connection.scalar(
        select(func.max(imports.c.number)).where(imports.c.arena == ledger.head.id)
    )
    for number, record in enumerate((x for x in records if x not in known), (last or 0) + 1):
        row = {"arena": ledger.head.id, "number": number, "imported_at": now()}
        ledger.connection.execute(insert(imports), row | record._asdict())


class Fingerprints:
    """Of some `rows` of a log."""

    def __init__(self, log: VoteLog, rows: Ints) -> None:
        names = np.array([int(digest(name.encode()), 16) for name in log.items], np.uint64)
        times = 1 if log.times is None else log.times[rows]
        self._table = np.empty((len(rows), 4), "<u8")
        columns = names[log.left[rows]], names[log.right[rows]], log.outcome[rows], times
        for at, column in enumerate(columns):
            self._table[:, at] = column
        if ranked := log.rankings:  # all its entrants stand in place of the outcome
            for at in np.flatnonzero(ranked.sizes[rows]).tolist():
                ranking = json.dumps(ranked.at(rows[at], log.items))
                self._table[at, 2] = int(digest(ranking.encode()), 16)

    def record(self, file: File | None) -> Import:
        whole = self.beginnings([len(self._table)])[len(self._table)]
        evidence = (file.path_digest, file.size, file.whole_digest) if file else ()
        return Import(whole[:8], whole, len(self._table), *evidence)

    def beginnings(self, lengths: Iterable[int]) -> dict[int, str]:
        """The digest of the first rows, for each of the `lengths` that there are rows for."""
        hashed, done, digests = hashlib.sha256(), 0, {}
        for length in sorted({length for length in lengths if length <= len(self._table)}):
            hashed.update(self._table[done:length].tobytes())
            done, digests[length] = length, hashed.hexdigest()[:16]
        return digests

    def are_telling(self, length: int) -> bool:
        """Whether so many first rows rule out a coincidence."""
        rows = self._table[:length]
        return int((rows[1:] != rows[:-1]).any(axis=1).sum()) >= TELLING_CHANGES
