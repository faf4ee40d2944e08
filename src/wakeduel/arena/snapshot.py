"""An arena's counts at one version, and the standings worked out from them so far."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from wakeduel.arena.storage.arena_row import Head, Roster
from wakeduel.arena.storage.queries import read_counts
from wakeduel.core.counts import Counts
from wakeduel.core.names import check_available

if TYPE_CHECKING:
    from wakeduel.standings.best import Best
    from wakeduel.standings.leaderboard import Leaderboard


class Snapshot:
    """Keeps the last answer of each kind, because a page that refreshes asks the same again."""

    def __init__(self, connection: Connection, head: Head, key: object) -> None:
        self.key = key
        roster = Roster().catch_up(connection, head)
        self.counts = read_counts(connection, head.id, roster.names)
        self._active = roster.active()
        self._board: tuple[str | None, Leaderboard] | None = None
        self._best: tuple[list[str], Best] | None = None

    def leaderboard(self, anchor: str | None) -> "Leaderboard":
        from wakeduel.standings.leaderboard import from_counts

        if (last := self._board) is None or last[0] != anchor:
            self._board = last = anchor, from_counts(self.counts, anchor=anchor)
        return last[1]

    def best(self, available: Iterable[str] | None) -> "Best":
        from wakeduel.standings.best import find_best

        names = self._active if available is None else check_available(available)
        if (last := self._best) is None or last[0] != names:
            best = find_best(self.counts, names) if names else find_best(Counts.empty())
            self._best = last = names, best
        return last[1]
