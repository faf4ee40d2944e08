"""Which items a view's answer is among, where the caller names none."""

from collections.abc import Iterable

from wakeduel.core.views import View
from wakeduel.standings.leaderboard import Leaderboard, is_rated


def in_view(names: Iterable[str], board: Leaderboard, view: View) -> list[str]:
    """A view of some labels or dates asks about the items that have votes there.

    Under any other, an item without votes is a newcomer, which may yet be the best.
    """
    dated = view.since is not None or view.until is not None
    if not (dated or view.where or view.without or view.by):
        return list(names)
    voted_on = {row.item for row in board.rows if is_rated(board, row)}
    return [name for name in names if name in voted_on]
