"""How `rank` and `arena` show standings, and the flags that they share."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wakeduel.cli.terminal import check_plot, notify, show, show_json
from wakeduel.core.errors import WakeduelError
from wakeduel.files.output import check_writable, write_text

if TYPE_CHECKING:
    from wakeduel.standings.answer import Best
    from wakeduel.standings.leaderboard import Leaderboard

_ROWS_ON_A_TERMINAL = 40

AnchorFlag = Annotated[
    str | None,
    typer.Option("--anchor", metavar="ITEM", help="Rate this item 1000, instead of the mean."),
]
AvailableFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--available", metavar="ITEM", help="Find the best among these items. Repeat for each."
    ),
]
WithinFlag = Annotated[
    float,
    typer.Option(
        "--within",
        metavar="MARGIN",
        help="Accept a near tie: with 0.05, an item that takes 45% against the best will do.",
    ),
]
GoalFlag = Annotated[
    str | None,
    typer.Option(
        "--goal",
        metavar="GOAL",
        help="Which item is best: the one that beats every other (condorcet), beats the most "
        "(copeland), or wins most often (borda).",
    ),
]
TopFlag = Annotated[
    int | None,
    typer.Option(
        "--top",
        metavar="N",
        min=0,
        help=f"Rows in the table; 0 for all. Default: {_ROWS_ON_A_TERMINAL} on a terminal.",
    ),
]
CsvFlag = Annotated[
    Path | None, typer.Option("--csv", metavar="FILE", help="Save the leaderboard as CSV.")
]
PlotFlag = Annotated[
    Path | None,
    typer.Option("--plot", metavar="FILE", help="Save a plot of the intervals: .png, .pdf, .svg."),
]
HtmlFlag = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Save one page, with a head-to-head heat map."),
]
TimelineFlag = Annotated[
    Path | None,
    typer.Option("--timeline", metavar="FILE", help="Save a plot of ratings over time."),
]
ItemFlag = Annotated[
    list[str] | None,
    typer.Option("--item", metavar="ITEM", help="Show this item in the timeline. Repeat for each."),
]


def check_outputs(
    source: str | Path,
    *,
    csv: Path | None,
    plot: Path | None,
    html: Path | None,
    timeline: Path | None = None,
    items: list[str] | None = None,
) -> None:
    """Refuse, before any work, a file that cannot be saved or would replace another."""
    check_plot(plot)
    check_plot(timeline)
    if items and not timeline:
        raise WakeduelError("--item is for a plot over time: add --timeline FILE.")
    taken = {os.path.realpath(source): "it holds the votes"}
    for flag, path in (
        ("--csv", csv),
        ("--plot", plot),
        ("--html", html),
        ("--timeline", timeline),
    ):
        if path is None:
            continue
        if str(path) == "-":
            raise WakeduelError(f"Give {flag} a file name. For standard output, use --json.")
        real = os.path.realpath(check_writable(path))
        if real in taken:
            raise WakeduelError(f"Cannot write {path}: {taken[real]}. Give {flag} another name.")
        taken[real] = f"{flag} writes it too"


def show_leaderboard(
    board: "Leaderboard",
    *,
    voters: bool = False,
    as_json: bool = False,
    best: "Best | None" = None,
    top: int | None = None,
    csv: Path | None = None,
    plot: Path | None = None,
    html: Path | None = None,
    timeline: Path | None = None,
    items: list[str] | None = None,
    title: str = "Leaderboard",
) -> None:
    """Save the files asked for, then print the board. `title` heads the plot and the page."""
    from wakeduel.reports.standings.table import as_csv

    audit = board.to_dict(voters=True) if voters else None
    for note in board.notes:
        if as_json or note not in board.view:
            notify(note)
    if timeline:
        from wakeduel.reports.figure import save
        from wakeduel.reports.standings.timeline import plot_timeline

        save(plot_timeline(board, items or (), title), timeline)
    if csv:
        write_text(csv, as_csv(board))
    if plot:
        from wakeduel.reports.figure import save
        from wakeduel.reports.standings.plot import plot_intervals

        save(plot_intervals(board, title), plot)
    if html:
        from wakeduel.reports.standings.page import as_page

        write_text(html, as_page(board, best, title, voters))

    if as_json:
        show_json((audit or board.to_dict()) | ({"best": best.to_dict()} if best else {}))
    else:
        if top is None:
            top = _ROWS_ON_A_TERMINAL if sys.stdout.isatty() else 0
        _show_ratings(board, top or None)
        if best:
            show(f"\n{best}")
        if voters and board.voters:
            _show_voters(board, top or None)
    for warning in board.warnings:
        notify(f"Warning: {warning}")
    for path in filter(None, (csv, plot, html, timeline)):
        notify(f"Saved {path}")


def _show_ratings(board: "Leaderboard", top: int | None) -> None:
    from wakeduel.reports.standings import segments, table

    if rows := board.rows[:top]:
        show(segments.SegmentTable(board, rows) if board.segments else table.TerminalTable(rows))
    _show_more(len(board.rows) - len(rows))
    keys = [segments.KEY, *segments.left_out(board, segments.MOST_SEGMENTS)]
    show("\n".join(keys * bool(board.segments) + table.footnotes(board)))


def _show_voters(board: "Leaderboard", top: int | None) -> None:
    from wakeduel.reports.standings import voters

    show()
    show(voters.terminal_table(shown := voters.shown(board.voters, top)))
    _show_more(len(board.voters) - len(shown))
    for line in voters.footnotes(board.voters):
        show(line, wrap=not line.startswith("--"))


def _show_more(number: int) -> None:
    if number:
        show(f"And {number:,} more: --top 0 shows all.")


def show_best(best: "Best", *, as_json: bool = False) -> None:
    if as_json:
        show_json(best.to_dict())
    else:
        show(str(best))
