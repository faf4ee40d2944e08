"""The regret of the default and two others where preferences change. All votes are simulated.

python -m benchmarks.tracking
"""

from collections.abc import Iterator

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, print_table

RUNS = 100
POLICIES = ("pooled-ts", "sldb-ucb", "sldb-ed")
HARD = {"preferences": "hard", "rounds": 50_000, "distinct": True}
SCORES = 1 - np.arange(10) / 10
DROP = {"changes": {25_000: [SCORES[5], *SCORES[1:]]}}
RISE = {"changes": {25_000: [*SCORES[:-1], 1.5]}}
ALWAYS, ALONE = {"availability": "always"}, {"distinct": False}
CHANGES = {
    "Nothing changes": {},
    "The leader drops to the sixth's score at half time": DROP,
    "A drift of 0.005": {"drift": 0.005},
    "Every 10,000 rounds the leader falls to last, and the rest move up": {
        "changes": {10_000 * step: np.roll(SCORES, step) for step in range(1, 5)}
    },
    "The weakest becomes the best at half time, with a score of 1.5": RISE,
    "The leader drops, and 30% of duels are tied": DROP | {"ties": 0.3},
    "All available: nothing changes": ALWAYS,
    "All available: the leader drops": ALWAYS | DROP,
    "All available: the weakest becomes the best": ALWAYS | RISE,
    "An item may meet itself: nothing changes": ALONE,
    "An item may meet itself: the leader drops": ALONE | DROP,
}
TARGETS = dict(zip(CHANGES, (38, 55, 230), strict=False))


def row(name: str) -> Iterator[str]:
    yield name
    for policy in POLICIES:
        result = wd.simulate(policy, runs=RUNS, **HARD | CHANGES[name])
        target = TARGETS.get(name) if policy == "pooled-ts" else None
        mean = at_most(result.regret, target, ",.0f") if target else f"{result.regret:,.0f}"
        yield f"{mean} ± {result.stderr:,.0f}"


if __name__ == "__main__":
    print_table(
        f"Mean regret of {RUNS} runs, with its standard error. Unless stated: the hard instance, "
        "50,000 rounds, different items required, each available half the time.",
        ["Scenario", *(f"`{policy}`" for policy in POLICIES)],
        (list(row(name)) for name in CHANGES),
    )
