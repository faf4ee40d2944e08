"""The leaderboard as rows of text: for a terminal, and as CSV."""

import csv
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from wakeduel.core.errors import counted
from wakeduel.core.names import named, percent
from wakeduel.core.notes import as_flags, worded
from wakeduel.models.terms import ITEM
from wakeduel.standings.leaderboard import Leaderboard, Row

HEADINGS = ("Rank", "Item", "Rating", "95% interval", "Could rank", "Wins", "Losses", "Ties")
#: The whole board, beside its segments.
ALL = "(all)"
_LONGEST_NAME, _LEAST_FOR_NAMES = 100, 16
# Of two items, one is likely the best from about this reliability on.
_TELLING = 0.7


def cells(row: Row) -> tuple[str, ...]:
    """A row's text under each of the `HEADINGS`."""
    certain = row.best_rank == row.worst_rank
    return (
        f"{row.rank}{'*' if row.provisional else ''}",
        named(row.item, _LONGEST_NAME),
        f"{row.rating:z.0f}",
        f"{row.low:z.0f} to {row.high:z.0f}",
        f"{row.rank}" if certain else f"{row.best_rank}-{row.worst_rank}",
        *(f"{number:,}" for number in (row.wins, row.losses, row.ties)),
    )


def footnotes(board: Leaderboard) -> list[str]:
    """What a reader needs to know about the table."""
    if not board.rows:
        return ["There are no votes yet."]
    mixed = board.rows[-1].provisional and not board.rows[0].provisional
    mean = "the ranked items' mean" if mixed else "the mean"
    centre = mean if board.anchor is None else named(board.anchor)
    model = "Plackett-Luce" if board.counts.surplus else "Bradley-Terry"
    lines = [
        f"{counted(board.votes, 'vote')} on {counted(len(board.rows), 'item')}.",
        f"{model} ratings on the Elo scale, with {centre} at 1000.",
        signal_and_noise(board),
    ]
    if provisional := sum(row.provisional for row in board.rows):
        lines.append(f"* Provisional, with few votes: {counted(provisional, 'item')}.")
    return [*lines, *worded(board.view, as_flags)]


def is_noise(board: Leaderboard) -> bool:
    """Whether the votes cannot tell the items apart."""
    # An outlier may stand out among many items whose order is noise.
    all_open = all((row.best_rank, row.worst_rank) == (1, len(board.rows)) for row in board.rows)
    return all_open and board.reliability < _TELLING


def signal_and_noise(board: Leaderboard) -> str:
    """The board's spread and reliability, in one line."""
    reliability = percent(board.reliability)
    if is_noise(board):
        return f"The votes cannot tell the items apart yet: the reliability is {reliability}."
    told = f"The reliability is {reliability}, and the rest is noise."
    if (spread := board.spreads.get(ITEM)) is None:
        return told
    return f"The items' spread is {counted(round(spread), 'point')}. {told}"


def rating_span(rows: Sequence[Row]) -> tuple[float, float]:
    """What a picture of these rows must show. A provisional interval may run off its edge."""
    ends = [row.rating for row in rows]
    for row in [row for row in rows if not row.provisional] or rows:
        ends += row.low, row.high
    margin = 0.04 * (max(ends) - min(ends)) or 1.0
    return min(ends) - margin, max(ends) + margin


def plain_table(headings: Sequence[str], text_columns: Collection[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for place, heading in enumerate(headings):
        if place in text_columns:
            table.add_column(Text(heading), overflow="fold")
        else:
            table.add_column(Text(heading), justify="right", no_wrap=True)
    return table


@dataclass(frozen=True)
class TerminalTable:
    """On a narrow terminal the wins, losses and ties give way first, and only then the names."""

    rows: Sequence[Row]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = [cells(row) for row in self.rows]
        widths = [max(map(cell_len, column)) + 2 for column in zip(HEADINGS, *lines, strict=True)]
        room = options.max_width + 2
        headings = HEADINGS[: len(HEADINGS) if sum(widths) <= room else -3]
        widths[1] = min(widths[1], _LEAST_FOR_NAMES)
        while len(headings) > 3 and sum(widths[: len(headings)]) > room:
            headings = headings[:-1]
        table = plain_table(headings, text_columns={1})
        for row, line in zip(self.rows, lines, strict=True):
            table.add_row(*map(Text, line[: len(headings)]), style="dim" * row.provisional)
        yield table


def as_text(rows: Sequence[Row]) -> str:
    """The same table with every column, however wide."""
    lines = [HEADINGS, *map(cells, rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    texts = [
        "  ".join(
            text + " " * (width - cell_len(text)) if place == 1 else text.rjust(width)
            for place, (text, width) in enumerate(zip(line, widths, strict=True))
        )
        for line in lines
    ]
    return "\n".join([texts[0], "-" * len(texts[0]), *texts[1:]])


def as_csv(board: Leaderboard) -> str:
    from wakeduel.files.output import spreadsheet_safe

    text = io.StringIO()
    columns = ["segment"] * bool(board.segments) + [column.name for column in fields(Row)]
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    for segment, part in [(ALL, board), *board.segments.items()]:
        writer.writerows(
            row.to_dict()
            | {name: f"{getattr(row, name):z.2f}" for name in ("rating", "low", "high")}
            | {"item": spreadsheet_safe(row.item), "provisional": str(row.provisional).lower()}
            | {"segment": spreadsheet_safe(segment)}
            for row in part.rows
        )
    return text.getvalue()
