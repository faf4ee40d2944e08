"""The formulas of Saha and Gaillard's Theorems 1, 3 and 6. `bounds` says when they apply."""

import math
from typing import NamedTuple

import numpy as np

from wakeduel.core.counts import Floats, Ints
from wakeduel.policies.sldb_ucb import log_c

# Gaps that differ by less than this differ only by rounding.
_ROUNDING = 1e-12


class Gaps(NamedTuple):
    #: `table[i, j]` is the size of the gap between the items in places i < j, and 0 elsewhere.
    table: Floats
    #: The number by which the user knows the item in each place, from 1.
    numbers: Ints
    #: Whether no item loses to a later one. If not, no order has that property.
    ordered: bool

    @property
    def items(self) -> int:
        return len(self.table)

    @property
    def positive(self) -> Floats:
        """The gap of each pair that has one."""
        return self.table[self.table > 0]

    def shrinking(self) -> str | None:
        """An example of a gap that is under one inside it, or None if gaps grow with distance."""
        for down, back in ((0, 1), (1, 0)):
            inner = self.table[down:, : self.items - back]
            outer = self.table[: self.items - down, back:]
            if (faults := outer < inner - _ROUNDING).any():
                i, j = divmod(int(np.argmax(faults)), faults.shape[1])
                return f"{self._spell(i, j + back)} is under {self._spell(i + down, j)}"
        return None

    def _spell(self, i: int, j: int) -> str:
        return f"Δ({self.numbers[i]}, {self.numbers[j]}) = {self.table[i, j]:.4g}"


def gaps_of(preferences: Floats) -> Gaps:
    beats, strength = preferences > 0.5, preferences.sum(axis=1)
    beaten_by, waiting = beats.sum(axis=0), np.ones(len(preferences), bool)
    order, ordered = [], True
    while waiting.any():
        unbeaten = waiting & (beaten_by == 0)
        ordered &= bool(unbeaten.any())
        # Of tied items the strongest goes first: only that order can have growing gaps.
        best = int(np.argmax(np.where(unbeaten if ordered else waiting, strength, -1.0)))
        order.append(best)
        waiting[best] = False
        beaten_by -= beats[best]
    table = np.triu(np.abs(preferences[np.ix_(order, order)] - 0.5), 1)
    return Gaps(table, np.array(order) + 1, ordered)


def theorem_1(gaps: Gaps, rounds: int) -> float:
    """Σ log T / Δ(i, j) over the pairs with a gap: an order of growth, with its constant hidden."""
    return math.log(rounds) * float((1 / gaps.positive).sum())


def theorem_3(gaps: Gaps, alpha: float, delta: float) -> float:
    """2 Σ M log(2 C M) over pairs, where M[i, j] = Σ_{k ≤ i} 4α / min(Δ₊(k, i), Δ₊(k, j))²."""
    # Δ₊ is infinite where there is no gap, so its inverse is 0.
    inverse = np.divide(1, gaps.table**2, out=np.zeros_like(gaps.table), where=gaps.table > 0)
    most_ahead = np.maximum.accumulate(inverse[:, ::-1], axis=1)[:, ::-1]
    log_2c, total = math.log(2) + log_c(gaps.items, alpha, delta), 0.0
    for i in range(gaps.items - 1):
        own = inverse[: i + 1, i]
        # For most k the smaller gap is to i, whatever j is. Skipping those saves a factor of K.
        varying = np.flatnonzero(most_ahead[: i + 1, i + 1] > own)
        excess = np.maximum(inverse[varying, i + 1 :] - own[varying, None], 0).sum(axis=0)
        m = 4 * alpha * (own.sum() + excess)
        total += 2 * float(m[m > 0] @ (log_2c + np.log(m[m > 0])))
    return total


def theorem_6(gaps: Gaps, rounds: int, epsilon: float) -> float:
    """The explicit form that ends Appendix 10.2, with δ = 1 and the same ε for every item.

    Its sum of n[i, j] · min(ε, Δ) / 2 depends on the run, so it is taken at T ε / 2.
    """
    items, positive = gaps.items, gaps.positive
    steps = np.maximum(np.diagonal(gaps.table, 1), epsilon)
    if not steps.all():
        return math.inf
    with np.errstate(over="ignore"):
        return float(
            items * (items + 2)
            + (items / positive[positive > epsilon] ** 2).sum()
            + rounds * epsilon / 2
            + 2 * ((4 * items + 1) * math.log(rounds) + 16) * (1 / steps).sum()
        )


def best_epsilon(gaps: Gaps, rounds: int) -> float:
    """The ε, of 0 and a grid up to 1/2, that makes Theorem 6 least. Any ε gives a valid bound."""
    grid = [0.0, *(float(f"{value:.2g}") for value in np.geomspace(1e-6, 0.5, 100))]
    return min(grid, key=lambda epsilon: theorem_6(gaps, rounds, epsilon))


def theorem_6_distribution_free(items: int, rounds: int) -> float:
    """The appendix's last line, at its ε = K (2 / T)^(1/3). It grows as K T^(2/3)."""
    epsilon = items * math.cbrt(2 / rounds)
    return (
        items * (items + 2)
        + items**3 / epsilon**2
        + rounds * epsilon / 2
        + ((8 * items + 1) * items * math.log(rounds) + 16 * items) / epsilon
    )
