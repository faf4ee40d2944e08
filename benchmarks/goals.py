"""Copeland and Borda regret where no item beats all the others. All votes are simulated.

python -m benchmarks.goals
"""

from collections.abc import Iterator

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, data_folder, print_table

ROUNDS, RUNS, RUNS_WHEN_LARGE = 20_000, 200, 20
POLICIES = ("pooled-ts", "sldb-ed", "uniform")
# In percent, each item's chance against those after it. Every item loses to another.
_ABOVE = (
    *(60, 55, 20, 60, 60, 60),
    *(45, 90, 90, 90, 90),
    *(60, 60, 45, 60),
    *(70, 70, 40),
    *(70, 70),
    70,
)
_gaps = np.zeros((7, 7))
_gaps[np.triu_indices(7, 1)] = np.array(_ABOVE) / 100 - 0.5
NO_CHAMPION = 0.5 + _gaps - _gaps.T

_CASES = [(name, goal) for name in ("no champion", "mslr136") for goal in ("copeland", "borda")]
TARGETS = dict(zip(_CASES, (1_040, 300, 3_740, 665), strict=True))
#: The regret of uniform pairs in an independent simulator.
UNIFORM = dict(zip(_CASES, (7_140, 3_480, 9_870, 2_350), strict=True))


def cell(policy: str, target: float | None, **settings) -> str:
    result = wd.simulate(policy, rounds=ROUNDS, **settings)
    mean = at_most(result.regret, target, ",.0f") if target else f"{result.regret:,.0f}"
    return f"{mean} ± {result.stderr:,.0f}"


def rows() -> Iterator[list[str]]:
    cases = [("no champion", NO_CHAMPION, "independent", RUNS)]
    cases += [("no champion, all available", NO_CHAMPION, "always", RUNS)]
    if data := data_folder():
        cases += [("mslr136", data / "mslr136/informational.txt", "independent", RUNS_WHEN_LARGE)]
    for name, matrix, availability, runs in cases:
        for goal in ("copeland", "borda"):
            settings = {"preferences": matrix, "availability": availability, "goal": goal}
            targets = {"pooled-ts": TARGETS.get((name, goal))}
            yield [name, goal, *(cell(x, targets.get(x), runs=runs, **settings) for x in POLICIES)]


if __name__ == "__main__":
    print_table(
        f"Mean regret over {ROUNDS:,} rounds, with its standard error; {RUNS} runs, or "
        f"{RUNS_WHEN_LARGE} on mslr136. Each item is available half the time, unless stated.",
        ["Preferences", "Goal", *(f"`{policy}`" for policy in POLICIES)],
        rows(),
    )
