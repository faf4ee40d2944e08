"""One process's writes to one arena. Calls that arrive together share a transaction.

The first caller runs every waiting job and commits once, so under load the cost of the lock and
of the disk's flush is divided among them. Nobody is answered before that commit.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from wakeduel.arena.storage.arena_row import read_head
from wakeduel.arena.storage.ledger import Ledger
from wakeduel.arena.storage.roster import Roster, SharedRoster
from wakeduel.arena.storage.store import Store
from wakeduel.core.errors import StoreUnavailableError, WakeduelError

T = TypeVar("T")


@dataclass(eq=False)
class _Job:
    work: Callable[[Ledger], Any]
    done: bool = False
    result: Any = None
    error: BaseException | None = None


class Writer:
    def __init__(self, store: Store, name: str, shared: SharedRoster) -> None:
        self.process = os.getpid()
        self.store, self.name, self._shared_roster = store, name, shared
        self._turn = threading.Condition()
        self._waiting: list[_Job] = []
        self._busy = False
        #: Rises when all that this process knew of the arena may have become untrue.
        self.epoch = 0
        self._forget()

    def _forget(self) -> None:
        self._roster = Roster()
        self.epoch += 1
        self._version = 0
        self._interruptions = self.store.interruptions

    def submit(self, work: Callable[[Ledger], T]) -> T:
        """Run `work` and commit. If it raises a WakeduelError, it must have changed nothing."""
        job = _Job(work)
        batch: list[_Job] = []
        try:
            with self._turn:
                self._waiting.append(job)
                while self._busy and not job.done:
                    self._turn.wait()
                if not job.done:
                    batch, self._waiting, self._busy = self._waiting, [], True
            if batch:
                self._commit(batch)
        except BaseException as error:
            if batch:
                self._forget()
                for failed in batch:
                    failed.error = self._shared(error)
            else:  # interrupted while waiting: a later caller must not carry the job out
                with self._turn, suppress(ValueError):
                    self._waiting.remove(job)
            raise
        finally:
            if batch:
                with self._turn:
                    for finished in batch:
                        finished.done = True
                    self._busy = False
                    self._turn.notify_all()
        if job.error is not None:
            raise job.error
        result: T = job.result
        return result

    def _commit(self, batch: list[_Job]) -> None:
        if not self._roster.version:
            self._roster = self._shared_roster.for_writing(self.name)
            self._version = max(self._version, self._roster.version)
        with self.store.writing() as connection:
            head = read_head(self.store, connection, self.name, lock=True)
            if head.version < self._version or self._interruptions != self.store.interruptions:
                self._forget()  # the database may have been restored to an earlier time
            ledger = Ledger(connection, head, self._roster)
            for job in batch:
                try:
                    job.result = job.work(ledger)
                except WakeduelError as error:
                    job.error = error
            ledger.finish()
        self._version = ledger.head.version

    def _shared(self, error: BaseException) -> WakeduelError:
        """What the other callers of a failed transaction are told."""
        if isinstance(error, WakeduelError):
            return type(error)(*error.args)
        return StoreUnavailableError(
            f"A write to {self.store.location} was interrupted by {type(error).__name__} in "
            "another thread. Repeating it with the same id is safe."
        )
