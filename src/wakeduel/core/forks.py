"""Keeping database connections from crossing a fork.

A child that inherits an SQLite connection believes that it holds its parent's file locks, even on
the connections it opens itself, and can then lose committed votes. So a fork waits for running
transactions to end, and closes every connection; both processes reconnect when they need to.
"""

import os
import threading
from typing import TYPE_CHECKING
from weakref import WeakSet

if TYPE_CHECKING:
    from sqlalchemy import Engine


class _OfThread(threading.local):
    depth = 0


class _Gate:
    """Held, by any number of threads at once, while a connection is in use."""

    def __init__(self) -> None:
        self._engines: WeakSet[Engine] = WeakSet()
        self._start_afresh()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._close, after_in_parent=self._open, after_in_child=self._start_afresh
            )

    def watch(self, engine: "Engine") -> None:
        with self._changed:
            self._engines.add(engine)

    def __enter__(self) -> None:
        with self._changed:
            # A fork waits for the threads that are inside, so those must not wait for it.
            while self._forks and not self._thread.depth:
                self._changed.wait()
            self._inside += 1
            self._thread.depth += 1

    def __exit__(self, *error: object) -> None:
        with self._changed:
            self._inside -= 1
            self._thread.depth -= 1
            if self._forks:
                self._changed.notify_all()

    def _start_afresh(self) -> None:
        self._changed = threading.Condition()
        self._inside = self._forks = 0
        self._thread = _OfThread()

    def _close(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: not self._inside)
            for engine in self._engines:
                engine.dispose()

    def _open(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()


gate = _Gate()
