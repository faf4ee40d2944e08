"""The leaderboard as one HTML file."""

from wakeduel.reports import html
from wakeduel.reports.standings import head_to_head, segments, voters
from wakeduel.reports.standings import table as table
from wakeduel.standings.best import Best
from wakeduel.standings.leaderboard import Leaderboard

_OPEN_ROWS, _MOST_OPEN_ROWS = 40, 60
_MOST_IN_HEAT_TABLE = 30


def as_page(board: Leaderboard, best: Best | None, title: str, audit: bool = False) -> str:
    whole_field = panels = None
    if board.segments:
        from wakeduel.reports.standings.plot import plot_segments

        panels = plot_segments(board, title)
    if len(board.rows) > _MOST_IN_HEAT_TABLE:
        from wakeduel.reports.standings.plot import plot_whole_field

        whole_field = plot_whole_field(board)
    return html.render(
        "leaderboard.html",
        title=title,
        board=board,
        best=best and str(best),
        table=table,
        shown=_OPEN_ROWS if len(board.rows) > _MOST_OPEN_ROWS else _MOST_OPEN_ROWS,
        heat=head_to_head.heat_cells(board, _MOST_IN_HEAT_TABLE) if board.rows else [],
        few=head_to_head.FEW_VOTES,
        whole_field=whole_field,
        panels=panels,
        segments=segments,
        voters=voters if audit else None,
    )
