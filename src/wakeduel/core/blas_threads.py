"""Keeping the linear algebra on one thread.

OpenBLAS's threads spin while they wait for each other. As soon as another process wants a core,
that makes a call on a hundred items tens of times slower than it is on one thread.
"""

import os
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  # it brings a BLAS of its own, which must be loaded to be found
from threadpoolctl import ThreadpoolController

_ITEMS_WORTH_THREADS = 1500


@cache
def _libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_threads(library: Any, threads: int) -> None:
    library.set_num_threads(threads)
    # Newer threadpoolctl would from now on ignore every other thread. Our lock orders them instead.
    if hasattr(library, "clear_controlling_thread"):
        library.clear_controlling_thread()


class _OneThread(AbstractContextManager[None]):
    """The setting belongs to the process: the first one in makes it, the last one out ends it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._before: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = [(library, library.get_num_threads()) for library in _libraries()]
                for library, _ in self._before:
                    _set_threads(library, 1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                for library, threads in self._before:
                    _set_threads(library, threads)

    def unlock(self) -> None:
        self._lock = threading.Lock()


#: `with one_blas_thread:` may nest, and overlap between threads.
one_blas_thread = _OneThread()

if hasattr(os, "register_at_fork"):  # the thread that held the lock does not exist in a child
    os.register_at_fork(after_in_child=one_blas_thread.unlock)


def blas_threads_for(items: int) -> AbstractContextManager[None]:
    """One thread, unless the tables are so large that more threads pay."""
    return one_blas_thread if items < _ITEMS_WORTH_THREADS else nullcontext()
