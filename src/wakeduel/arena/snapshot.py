"""An arena's counts and votes at one version, and the standings worked out from them so far."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from wakeduel.arena.context import ContextNames
from wakeduel.arena.storage.arena_row import Head, Roster
from wakeduel.arena.storage.queries import read_counts
from wakeduel.arena.storage.store import Store
from wakeduel.arena.storage.vote_columns import VoteColumns
from wakeduel.core.context import PROMPT, VOTER, Wanted
from wakeduel.core.counts import Counts
from wakeduel.core.names import check_available
from wakeduel.core.selection import find_name
from wakeduel.core.views import View
from wakeduel.core.votes import VoteLog
from wakeduel.models.decision import check_within

if TYPE_CHECKING:
    from wakeduel.standings.best import Best
    from wakeduel.standings.leaderboard import Leaderboard


class Snapshot:
    """Keeps the last answer of each kind, because a page that refreshes asks the same again."""

    def __init__(
        self, store: Store, connection: Connection, head: Head, earlier: "Snapshot | None"
    ) -> None:
        self.key: tuple[int, int] = head.version, store.interruptions
        #: Whether any vote that counts has a voter or a prompt.
        self.names_anyone = head.named_votes > 0
        self._head: Head = head
        # After an interruption or a step back, the database may be one that was restored.
        if earlier and earlier.key[1] == store.interruptions and earlier.key[0] <= head.version:
            self._columns: VoteColumns = earlier._columns
        else:
            self._columns = VoteColumns(store)
        roster = Roster().catch_up(connection, head)
        self.counts = read_counts(connection, head.id, roster.names)
        self._active = roster.active()
        self._board: tuple[tuple[str | None, View], Leaderboard] | None = None
        self._best: tuple[object, Best] | None = None

    def context_names(self) -> ContextNames:
        """The labels and features that `votes` can be asked for."""
        return ContextNames.decode(self._head.context_names)

    def votes(self, wanted: Wanted) -> VoteLog:
        """The votes behind `counts`, in stored order. Reads only what no earlier snapshot has."""
        return self._columns.log(self._head, self.counts.items, wanted)

    def leaderboard(self, anchor: str | None, view: View) -> "Leaderboard":
        from wakeduel.standings import leaderboard, sides, viewing

        if (last := self._board) is None or last[0] != (anchor, view):
            suspect = sides.is_suspect(self._head.left_wins, self._head.right_wins)
            if self.counts.votes and (suspect or self._needs_votes(view)):
                board = viewing.from_votes(self.votes(self._wanted(view)), view, anchor)
            else:
                board = leaderboard.from_counts(self.counts, anchor=anchor)
            self._board = last = (anchor, view), board
        return last[1]

    def best(self, available: Iterable[str] | None, within: float, view: View) -> "Best":
        from wakeduel.standings.best import find_best

        names = self._active if available is None else check_available(available)
        question = names, check_within(within), view
        if (last := self._best) is None or last[0] != question:
            if not names:
                best = find_best(Counts.empty(), None, within)
            elif self._needs_votes(view):
                anchor = board[0][0] if (board := self._board) and board[0][1] == view else None
                best = self.leaderboard(anchor, view).best(names, within)
            else:
                best = find_best(self.counts, names, within)
            self._best = last = question, best
        return last[1]

    def _needs_votes(self, view: View) -> bool:
        return self.names_anyone or view not in (View(), View(cluster=()))

    def _wanted(self, view: View) -> Wanted:
        """What the view needs, as the arena spells it."""
        time, *asked, _ = view.wanted
        known = self.context_names()
        names = {
            x: x for x in (*known.labels, *known.features, *(VOTER, PROMPT) * self.names_anyone)
        }
        labels, features = (tuple(find_name(x, names) for x in kind) for kind in asked)
        return Wanted(time, labels, features)
