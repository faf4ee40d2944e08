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

from wakeduel.arena.asking import Chooser
from wakeduel.arena.storage.arena_row import Roster, read_head
from wakeduel.arena.storage.ledger import Ledger
from wakeduel.arena.storage.store import Store
from wakeduel.core.errors import StoreUnavailableError, WakeduelError

T = TypeVar("T")


@dataclass(eq=False)
class _Job:
    work: Callable[[Ledger], Any]
    chooses: bool
    policy: str | None
    done: bool = False
    result: Any = None
    error: BaseException | None = None


class Writer:
    def __init__(self, store: Store, name: str) -> None:
        self.process = os.getpid()
        self._store, self._name = store, name
        self._turn = threading.Condition()
        self._waiting: list[_Job] = []
        self._busy = False
        self._forget()

    def _forget(self) -> None:
        self._roster = Roster()
        self._chooser: Chooser | None = None
        self._version = 0
        self._interruptions = self._store.interruptions

    def submit(
        self, work: Callable[[Ledger], T], *, chooses: bool = False, policy: str | None = None
    ) -> T:
        """Run `work` and commit. If it raises a WakeduelError, it must have changed nothing."""
        job = _Job(work, chooses, policy)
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

    def chooser(self, ledger: Ledger, policy: str) -> Chooser:
        """For a job that is running."""
        if self._chooser is None or self._chooser.spec != policy:
            head = ledger.before._replace(policy=policy)
            self._chooser = Chooser(ledger.connection, head, ledger.roster)
        return self._chooser

    def _commit(self, batch: list[_Job]) -> None:
        if self._chooser is None and any(job.chooses for job in batch):
            with self._store.reading() as connection:
                head = read_head(self._store, connection, self._name)
                head = head._replace(policy=batch[0].policy or head.policy)
                chooser = Chooser(connection, head, Roster().catch_up(connection, head))
            chooser.warm_up()
            self._chooser = chooser
        with self._store.writing() as connection:
            head = read_head(self._store, connection, self._name, lock=True)
            if head.version < self._version or self._interruptions != self._store.interruptions:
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
            f"A write to {self._store.label} was interrupted by {type(error).__name__} in another "
            "thread. Repeating it with the same id is safe."
        )
