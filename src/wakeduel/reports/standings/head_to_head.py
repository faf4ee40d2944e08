"""Head-to-head records in the order of a leaderboard, and the cells of their heat map."""

from typing import NamedTuple

import numpy as np

from wakeduel.core.counts import Ints
from wakeduel.standings.leaderboard import Leaderboard

#: Red, green and blue for a share of none, half and all. Dark text is legible on each.
SHADES = ((230, 126, 48), (240, 240, 236), (62, 150, 210))

FEW_VOTES = 5


def band_records(board: Leaderboard, width: int, top: int) -> tuple[Ints, Ints]:
    """Tables of wins and of ties, row against column, for the `top` ranks in bands of `width`."""
    counts = board.counts
    rank_of = {row.item: row.rank - 1 for row in board.rows}
    ranks = np.array([rank_of[item] for item in counts.items], np.int64)
    kept = (ranks[counts.first] < top) & (ranks[counts.second] < top)
    first, second = ranks[counts.first[kept]] // width, ranks[counts.second[kept]] // width
    bands = -(-top // width)
    wins, ties = np.zeros((2, bands, bands), np.int64)
    np.add.at(wins, (first, second), counts.wins[kept])
    np.add.at(wins, (second, first), counts.losses[kept])
    np.add.at(ties, (first, second), counts.ties[kept])
    return wins, ties + ties.T


class Cell(NamedTuple):
    """One item's record against another, and its shade."""

    wins: int
    losses: int
    ties: int

    @property
    def share(self) -> float:
        return (self.wins + self.ties / 2) / sum(self)

    @property
    def is_few(self) -> bool:
        return sum(self) < FEW_VOTES

    @property
    def colour(self) -> str:
        # One lucky vote should not glare like a hundred.
        depth = 0.5 + (self.share - 0.5) * (0.4 if self.is_few else 1)
        channels = (np.interp(depth, (0, 0.5, 1), x) for x in zip(*SHADES, strict=True))
        return "#" + "".join(f"{round(channel):02x}" for channel in channels)


def heat_cells(board: Leaderboard, top: int) -> list[list[Cell]]:
    wins, ties = band_records(board, 1, min(top, len(board.rows)))
    return [[Cell(*cell) for cell in row] for row in np.dstack([wins, wins.T, ties]).tolist()]
