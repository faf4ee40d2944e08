"""An arena's counts and votes at one version, and the standings worked out from them so far."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from wakeduel.arena import settings
from wakeduel.arena.answers import Answers
from wakeduel.arena.context import ContextNames
from wakeduel.arena.records import KnownContext
from wakeduel.arena.storage.arena_row import Head
from wakeduel.arena.storage.queries import counts_since, read_counts
from wakeduel.arena.storage.roster import Roster
from wakeduel.arena.storage.store import Store
from wakeduel.arena.storage.vote_columns import VoteColumns
from wakeduel.core.context import PROMPT, VOTER, Wanted
from wakeduel.core.counts import MAX_ITEMS, Counts
from wakeduel.core.goals import check_goal
from wakeduel.core.names import check_available, check_name
from wakeduel.core.selection import can_fade, find_name
from wakeduel.core.views import View, ViewKeywords, read_half_life
from wakeduel.core.votes import VoteLog
from wakeduel.models.decision import check_within

if TYPE_CHECKING:
    from wakeduel.standings.answer import Best
    from wakeduel.standings.leaderboard import Leaderboard

# A board under a view holds a copy of its votes.
_MOST_BOARDS, _MOST_BESTS = 12, 100


class Snapshot:
    """Keeps its latest answers, because callers who watch an arena ask the same again."""

    def __init__(
        self,
        store: Store,
        connection: Connection,
        head: Head,
        roster: Roster,
        earlier: "Snapshot | None",
    ) -> None:
        self.key: tuple[int, int] = head.version, store.interruptions
        #: Whether any vote that counts has a voter or a prompt.
        self.names_anyone = head.named_votes > 0
        self.head: Head = head
        # After an interruption or a step back, the database may be one that was restored.
        if earlier and earlier.key[1] == store.interruptions and earlier.key[0] <= head.version:
            self.columns: VoteColumns = earlier.columns
            self.counts: Counts = counts_since(
                connection, head, roster.names, earlier.counts, earlier.key[0]
            )
        else:
            self.columns = VoteColumns(store)
            self.counts = read_counts(connection, head, roster.names)
        self._active = roster.active()
        self.settings = settings.decode(head.settings)
        self._known: Answers[KnownContext] = Answers(1)
        self._fades: Answers[bool] = Answers(1)
        self._boards: Answers[Leaderboard] = Answers(_MOST_BOARDS)
        self._bests: Answers[Best] = Answers(_MOST_BESTS)
        self._last_anchored: tuple[View, str | None] = View(), None

    def context_names(self) -> ContextNames:
        """The labels and features that `votes` can be asked for."""
        return ContextNames.decode(self.head.context_names)

    def votes(self, wanted: Wanted) -> VoteLog:
        """The votes behind `counts`, in stored order. Reads only what no earlier snapshot has."""
        return self.columns.log(self.head, self.counts.items, wanted)

    def known_context(self) -> KnownContext:
        return self._known.get(None, self._read_known_context)

    def leaderboard(self, anchor: str | None, view: View) -> "Leaderboard":
        anchor = None if anchor is None else check_name(anchor)
        board = self._boards.get((anchor, view), partial(self._rank, anchor, view))
        self._last_anchored = view, anchor
        return board

    def view(self, keywords: ViewKeywords) -> View:
        """The arena's own half-life holds unless another is given, or its votes have no age."""
        view = View.from_keywords(**keywords)
        own = read_half_life(self.settings.half_life)
        if own is None or keywords.get("half_life") is not None:
            return view
        fades = self._fades.get(None, lambda: can_fade(self.votes(Wanted()), own))
        return replace(view, half_life=own) if fades else view

    def best(
        self, available: Iterable[str] | None, within: float, goal: str | None, view: View
    ) -> "Best":
        names = None if available is None else tuple(check_available(available))
        question = names, check_within(within), check_goal(goal or self.settings.goal), view
        return self._bests.get(question, partial(self._find_best, *question))

    def _read_known_context(self) -> KnownContext:
        named = self.votes(Wanted()).context.labels if self.names_anyone else ()
        names, timed = self.context_names(), self.columns.has_times(self.head)
        labels = tuple(dict.fromkeys((*names.labels, *named)))
        return KnownContext(labels, tuple(names.features), timed, names.segments)

    def _rank(self, anchor: str | None, view: View) -> "Leaderboard":
        from wakeduel.standings import sides, viewing
        from wakeduel.standings.board import from_counts

        suspect = sides.is_suspect(self.head.left_wins, self.head.right_wins)
        if self.counts.votes and (suspect or self._needs_votes(view)):
            board = viewing.from_votes(self.votes(self._wanted(view)), view, anchor)
        else:
            board = from_counts(self.counts, anchor=anchor, prior=view.prior)
        return replace(board, _goal=self.settings.goal)

    def _find_best(
        self, available: Sequence[str] | None, within: float, goal: str, view: View
    ) -> "Best":
        from wakeduel.standings.available import in_view
        from wakeduel.standings.best import find_best

        names = self._active if available is None else available
        basis = self._basis(view) if names else self.counts
        if available is None and not isinstance(basis, Counts):
            names = in_view(names, basis, view)
        if not names:
            return find_best(Counts.empty(), None, within, goal=goal)
        if isinstance(basis, Counts):
            return find_best(basis, names, within, goal=goal)
        return basis.best(names, within, goal)

    def _basis(self, view: View) -> "Counts | Leaderboard":
        """What `best` goes by: the counts where they will do, since a board takes another fit."""
        from wakeduel.models.shifts import find_shifts
        from wakeduel.standings.viewing import from_votes

        if not self._needs_votes(view):
            return self.counts
        if len(self.counts.items) <= MAX_ITEMS:
            last_view, anchor = self._last_anchored  # any anchor will do, and saves a fit
            return self.leaderboard(anchor if last_view == view else None, view)
        log = self.votes(self._wanted(view)).take(slice(None))  # only the items with votes
        if not (self._is_viewed(view) or find_shifts(log)):
            return log.counts()
        return self._boards.get(view, partial(from_votes, log, view))

    def _is_viewed(self, view: View) -> bool:
        detailed = self.names_anyone or self.head.outgrows_counts()
        return bool(detailed) or replace(view, prior=View.prior) not in (View(), View(cluster=()))

    def _needs_votes(self, view: View) -> bool:
        return self._is_viewed(view) or self.columns.has_times(self.head)  # times show a change

    def _wanted(self, view: View) -> Wanted:
        """What the view needs, as the arena spells it."""
        time, *asked = view.wanted[:3]
        known = self.context_names()
        names = {
            x: x for x in (*known.labels, *known.features, *(VOTER, PROMPT) * self.names_anyone)
        }
        names = {name: own for name, own in known.aliases.items() if own in names} | names
        labels, features = (tuple(find_name(x, names) for x in kind) for kind in asked)
        return Wanted(time, labels, features)
