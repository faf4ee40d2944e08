"""From runs and their errors to a verdict on a claim."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from wakeduel.core.counts import Floats

CONFIDENCE = 0.99
AGREES, CONTRADICTS, UNDECIDED = "agrees", "contradicts", "within noise"


class Comparison(NamedTuple):
    """A difference that the claim says is above 0."""

    subject: str
    measured: str
    difference: float
    stderr: float
    runs: int

    @property
    def margin(self) -> float:
        """Half the width of the difference's confidence interval, by Student's t."""
        return float(stdtrit(self.runs - 1, (1 + CONFIDENCE) / 2)) * self.stderr

    @property
    def finding(self) -> str:
        if abs(self.difference) <= self.margin:
            return UNDECIDED
        return AGREES if self.difference > 0 else CONTRADICTS


def compare(
    subject: str, statistic: Callable[[Floats], float], lower: Floats, higher: Floats
) -> Comparison:
    """Is the statistic of `lower` under that of `higher`? Each has a row for each run.

    Runs of one number share their random numbers, so the error is by the jackknife over both at
    once. For a mean, that is exactly the standard error of the paired differences.
    """
    runs = len(lower)
    without_each = [
        statistic(np.delete(higher, run, axis=0)) - statistic(np.delete(lower, run, axis=0))
        for run in range(runs)
    ]
    low, high = statistic(lower), statistic(higher)
    stderr = math.sqrt((runs - 1) * np.var(without_each))
    return Comparison(subject, f"{number(low)} against {number(high)}", high - low, stderr, runs)


def number(value: float) -> str:
    size = abs(value)
    return f"{value:,.{0 if size >= 100 else 1 if size >= 10 else 2 if size >= 1 else 3}f}"


@dataclass(frozen=True)
class Claim:
    figure: str
    text: str
    comparisons: list[Comparison]
    #: Further measured facts that help to read the verdict.
    note: str = ""

    def count(self, finding: str) -> int:
        return sum(comparison.finding == finding for comparison in self.comparisons)

    @property
    def verdict(self) -> str:
        if self.count(CONTRADICTS):
            return "mixed" if self.count(AGREES) else "fails"
        if self.count(UNDECIDED):
            return "partly holds" if self.count(AGREES) else "not seen"
        return "holds"

    @property
    def tally(self) -> str:
        words = {AGREES: "for", CONTRADICTS: "against", UNDECIDED: UNDECIDED}
        return ", ".join(f"{self.count(key)} {words[key]}" for key in words if self.count(key))
