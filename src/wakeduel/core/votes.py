"""How a duel can end, and a log of votes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.context import Context
from wakeduel.core.counts import Counts, Ints
from wakeduel.core.errors import WakeduelError, quoted

Outcome = Literal["left", "right", "tie", "skip"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

# Codes in arrays of votes: positions in OUTCOMES. A skip is no vote.
LEFT, RIGHT, TIE = 0, 1, 2


def check_outcome(value: object) -> Outcome:
    """The outcome that `value` names."""
    for outcome in OUTCOMES:
        if isinstance(value, str) and value == outcome:
            return outcome
    raise WakeduelError(f"An outcome is 'left', 'right', 'tie' or 'skip', not {quoted(value)}.")


@dataclass(frozen=True, eq=False)
class VoteLog:
    """Votes in the order of their source. `left` and `right` index `items`, and differ."""

    items: tuple[str, ...]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    outcome: NDArray[np.int8]
    #: How many votes each row stands for, where the source gave counts and so has no order.
    times: Ints | None = None
    #: Sentences on how the source was read, and on what was left out and why.
    notes: tuple[str, ...] = ()
    #: Further columns as text, row by row: `vote_id` where there is one, and those asked for.
    extras: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    #: Whether case and spacing tell its items apart.
    exact_names: bool = False
    context: Context = field(default_factory=Context)

    def counts(self) -> Counts:
        size = len(self.items)
        cell = (self.left.astype(np.int64) * size + self.right) * 3 + self.outcome.astype(np.int64)
        # Counting into a table is linear in the votes, but only pays while the table is small.
        if 3 * size * size <= 4 * len(cell):
            totals = np.bincount(cell, self.times)
            cell = np.flatnonzero(totals)
            times = totals[cell].astype(np.int64)
        else:
            times = np.ones(len(cell), np.int64) if self.times is None else self.times
        pair, outcome = np.divmod(cell, 3)
        left, right = np.divmod(pair, max(size, 1))
        wins, losses, ties = (times * (outcome == code) for code in (LEFT, RIGHT, TIE))
        return Counts.from_pairs(self.items, left, right, wins, losses, ties)
