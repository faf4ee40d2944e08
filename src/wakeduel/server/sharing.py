"""One result for all the pages that ask the same, and a limit on the time that results may take."""

import asyncio
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wakeduel import Arena, Store
from wakeduel.server.arenas import in_standings_thread, in_thread

#: Of the clock's time, for all results together. So the busier the machine, the longer the rest.
_SHARE = 0.05
# What a quiet service may save up, so that it shows each vote at once.
_SAVED_SECONDS = 2.0
_LONGEST_REST_SECONDS = 60.0
_FORGOTTEN_SECONDS = 10.0
_LOOK_SECONDS = 0.5


class Look(NamedTuple):
    """What the store held, at the time `began` or a little later."""

    began: float
    version: int
    arenas: list[str]


class Result(NamedTuple):
    began: float
    version: int
    content: dict[str, Any]

    def holds(self, look: Look) -> bool:
        return self.version == look.version or self.began > look.began


@dataclass
class _Entry:
    asked: float
    due: float = 0.0
    result: Result | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class SharedResults:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._looks: dict[Arena, Look] = {}
        self._entries: dict[Hashable, _Entry] = {}
        # An arena's first result earns no rest: it also pays for imports and for reading the votes.
        self._warm: set[Arena] = set()

    async def look(self, arena: Arena, seen: int | None) -> Look:
        """A page that has `seen` a version will ask again soon, so another's look will do."""
        look, now = self._looks.get(arena), time.monotonic()
        if look is None or seen is None or seen > look.version or now > look.began + _LOOK_SECONDS:
            look = await in_thread(lambda: Look(now, arena.version(), self._store.arenas()))
            self._looks[arena] = look
        return look

    async def get(
        self,
        arena: Arena,
        look: Look,
        question: Hashable,
        work: Callable[[], dict[str, Any]],
        *,
        fresh: bool,
    ) -> Result:
        """A result with all that `look` saw; unless `fresh`, an older one if time is short."""
        now = time.monotonic()
        self._forget_idle(now)
        entry = self._entries.setdefault((arena, question), _Entry(now))
        entry.asked = now
        busy = now < entry.due or entry.lock.locked()
        if entry.result and (entry.result.holds(look) or (busy and not fresh)):
            return entry.result
        async with entry.lock:
            if entry.result is None or not entry.result.holds(look):
                # The version is read first, so that the content is never older than that says.
                result = await in_standings_thread(
                    lambda: Result(time.monotonic(), arena.version(), work())
                )
                entry.asked = time.monotonic()
                if arena in self._warm:
                    rest = (entry.asked - result.began) * len(self._entries) / _SHARE
                    start = min(max(entry.due, now - _SAVED_SECONDS), now)
                    entry.due = start + min(rest, _LONGEST_REST_SECONDS)
                entry.result = result
                self._warm.add(arena)
            return entry.result

    def _forget_idle(self, now: float) -> None:
        self._entries = {
            key: entry
            for key, entry in self._entries.items()
            if now - entry.asked < _FORGOTTEN_SECONDS or entry.lock.locked()
        }
