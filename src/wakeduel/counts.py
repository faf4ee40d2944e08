"""Items, votes, and the counts of who beat whom, from which everything else is rebuilt."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wakeduel.errors import WakeduelError, quoted
from wakeduel.outcome import LEFT, RIGHT, TIE

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MAX_ITEMS = 5_000
MAX_NAME_LENGTH = 500


def check_item_count(count: int) -> None:
    """Refuse more items than the tables of pairs are meant for. Call it before allocating."""
    if count > MAX_ITEMS:
        raise WakeduelError(
            f"{count:,} items are more than the limit of {MAX_ITEMS:,}, "
            "because memory grows with the square of their number. Use fewer items."
        )


def check_name(name: object) -> str:
    """An item's name: any text that is not blank and that a database can store."""
    if not isinstance(name, str):
        raise WakeduelError(f"An item's name must be text, not {quoted(name)}. Convert it: str(x).")
    if not name.strip():
        raise WakeduelError("An item's name cannot be blank.")
    if len(name) > MAX_NAME_LENGTH:
        raise WakeduelError(
            f"The name {quoted(name)} is longer than {MAX_NAME_LENGTH} characters. Shorten it."
        )
    if not name.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in name):
        raise WakeduelError(f"The name {quoted(name)} holds a NUL or broken Unicode. Rename it.")
    return str(name)


def check_available(available: Iterable[str]) -> list[str]:
    """The available items' names, each once, in the order given."""
    if isinstance(available, str | bytes) or not isinstance(available, Iterable):
        raise WakeduelError(
            f"Give the available items as a list of names, such as ['a', 'b'], "
            f"not {quoted(available)}."
        )
    names = list(dict.fromkeys(map(check_name, available)))
    if not names:
        raise WakeduelError("The list of available items is empty. Name at least one item.")
    check_item_count(len(names))
    return names


@dataclass(frozen=True, eq=False)
class Counts:
    """One entry for each pair with votes, sorted, with `first < second` as indices of `items`.

    `wins` and `losses` are those of `first`. An item may have no votes.
    """

    items: tuple[str, ...]
    first: Ints
    second: Ints
    wins: Ints
    losses: Ints
    ties: Ints

    @classmethod
    def empty(cls, items: Sequence[str] = ()) -> Self:
        check_item_count(len(items))
        none = np.zeros(0, np.int64)
        return cls(tuple(items), none, none, none, none, none)

    @classmethod
    def from_pairs(
        cls,
        items: Sequence[str],
        left: ArrayLike,
        right: ArrayLike,
        wins: ArrayLike,
        losses: ArrayLike,
        ties: ArrayLike,
    ) -> Self:
        """Add up records of `left` against `right`, given in any order and from either side.

        A record may be negative, to take votes back.
        """
        check_item_count(len(items))
        a, b, won, lost, tied = (np.asarray(x, np.int64) for x in (left, right, wins, losses, ties))
        a, b, won, lost, tied = (x[a != b] for x in (a, b, won, lost, tied))
        keys, pair = np.unique(
            np.minimum(a, b) * len(items) + np.maximum(a, b), return_inverse=True
        )
        columns = (np.where(a < b, won, lost), np.where(a < b, lost, won), tied)
        totals = [np.bincount(pair, x, len(keys)).astype(np.int64) for x in columns]
        voted = np.any(totals, axis=0)
        first, second = np.divmod(keys[voted], max(len(items), 1))
        return cls(tuple(items), first, second, *(total[voted] for total in totals))

    @property
    def pair_votes(self) -> Ints:
        return self.wins + self.losses + self.ties

    @property
    def pair_points(self) -> Floats:
        """The wins of `first`, with a tie as half a win."""
        return self.wins + 0.5 * self.ties

    @property
    def votes(self) -> int:
        return int(self.pair_votes.sum())

    def points(self) -> Floats:
        """The square table of wins of row over column, with a tie as half a win for each."""
        table = np.zeros((len(self.items), len(self.items)))
        table[self.first, self.second] = self.pair_points
        table[self.second, self.first] = self.losses + 0.5 * self.ties
        return table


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
