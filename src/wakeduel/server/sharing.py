"""One result for all the pages that ask the same, and a limit on the time that results may take."""

import asyncio
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wakeduel import Arena
from wakeduel.server.arenas import in_standings_thread

#: Of one processor's time, for all results together, while votes keep arriving.
_SHARE = 0.05
# What a quiet service may save up, so that it shows each vote at once.
_SAVED_SECONDS = 2.0
_FORGOTTEN_SECONDS = 10.0


class Result(NamedTuple):
    version: int
    content: dict[str, Any]
    began: float
    cost: float


@dataclass
class _Entry:
    asked: float
    due: float = 0.0
    result: Result | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class SharedResults:
    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}

    async def get(
        self,
        arena: Arena,
        version: int,
        question: Hashable,
        work: Callable[[], dict[str, Any]],
        *,
        fresh: bool,
    ) -> Result:
        """The result for the arena at `version`; unless `fresh`, an older one if time is short."""
        now = time.monotonic()
        self._forget_idle(now)
        entry = self._entries.setdefault((arena, question), _Entry(now))
        entry.asked = now
        busy = now < entry.due or entry.lock.locked()
        if entry.result and (entry.result.version == version or (busy and not fresh)):
            return entry.result
        async with entry.lock:
            result = entry.result
            if result is None or (result.version != version and result.began < now):
                result = await in_standings_thread(_measured, arena, work)
                entry.asked = time.monotonic()
                if entry.result:  # the first also pays for imports and for reading the votes
                    rest = result.cost * len(self._entries) / _SHARE
                    entry.due = min(max(entry.due, now - _SAVED_SECONDS), now) + rest
                entry.result = result
            return result

    def _forget_idle(self, now: float) -> None:
        self._entries = {
            key: entry
            for key, entry in self._entries.items()
            if now - entry.asked < _FORGOTTEN_SECONDS or entry.lock.locked()
        }


def _measured(arena: Arena, work: Callable[[], dict[str, Any]]) -> Result:
    began, spent = time.monotonic(), time.thread_time()
    version = arena.version()  # first, so that the content is never older than its version
    return Result(version, work(), began, time.thread_time() - spent)
