"""Answers that are worked out once, however many threads ask at the same time."""

import os
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Answers(Generic[T]):
    """Keeps the answers to the `most` newest questions. An error is not kept."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._slots: dict[Hashable, tuple[threading.Lock, list[T]]] = {}

    def get(self, question: Hashable, work: Callable[[], T]) -> T:
        # A fork may have copied a lock that is held, so each process has its own.
        lock, answer = self._slots.setdefault((os.getpid(), question), (threading.Lock(), []))
        for old in list(self._slots)[: -self._most]:
            self._slots.pop(old, None)
        with lock:
            if not answer:
                answer.append(work())
        return answer[0]
