"""Is it safe to stop at `decided`, and how soon does `settle` get there? All votes are simulated.

python -m benchmarks.stopping [errors] [votes] [goals]
"""

import sys

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, data_folder, print_table
from tests.standings import scored
from tests.standings.looking import (
    CLUSTERED_RISKS,
    RISKS,
    TRAP,
    share_wrong,
    votes_to_decide,
)
from wakeduel.lab.scenarios.preferences import instance
from wakeduel.lab.simulation.replay import estimate_preferences

RUNS = 400
SETTLE = "settle:within=0.05"


def instances():
    """A name, the true chances, and the most votes that `settle` may take on average."""
    yield "hard, 10 items", instance("hard", 10), 2100
    yield "trap", TRAP, None
    if folder := data_folder():
        counts = wd.rank(folder / "arena33k/human.jsonl").counts
        yield "arena33k's chances", estimate_preferences(counts), 1700


def error_rows():
    for name, (run_of, within) in (RISKS | CLUSTERED_RISKS).items():
        yield name, within, at_most(100 * share_wrong(run_of, within, RUNS), 5, ".1f")


def mean_votes(policy, chances, within, runs, target=None):
    votes = np.array([votes_to_decide(policy, chances, within, seed) for seed in range(runs)])
    mean = at_most(votes.mean(), target, ",.0f") if target else f"{votes.mean():,.0f}"
    return f"{mean} ± {votes.std(ddof=1) / np.sqrt(runs):,.0f}"


def vote_rows():
    for name, chances, target in instances():
        yield (
            name,
            mean_votes("settle", chances, 0.0, RUNS // 20),
            mean_votes(SETTLE, chances, 0.05, RUNS // 2, target),
            mean_votes("uniform", chances, 0.05, RUNS // 80),
        )


def goal_error_rows():
    for name, risk in scored.RISKS.items():
        yield name, risk[2], at_most(100 * scored.share_wrong(*risk, RUNS // 4), 5, ".1f")


def goal_vote_rows():
    cycle, hard = ("5 items in a cycle", scored.CYCLE), ("hard, 10 items", instance("hard", 10))
    cases = [(*x, "borda", within) for x in (cycle, hard) for within in (0.05, 0.1)]
    for name, *question in cases + [(*cycle, "copeland", within) for within in (0, 0.25)]:
        votes = [scored.follow(*question, np.random.default_rng(seed))[0] for seed in range(5)]
        yield name, *question[1:], f"{np.median(votes):,.0f}"


if __name__ == "__main__":
    parts = sys.argv[1:] or ["errors", "votes", "goals"]
    if "errors" in parts:
        print_table(
            f"A look after every vote: % of {RUNS} runs that are ever wrongly decided or proven",
            ["", "within", "Wrong"],
            error_rows(),
        )
    if "votes" in parts:
        print_table(
            "Mean votes until decided, with its standard error",
            ["", "settle", SETTLE, "uniform, within 0.05"],
            vote_rows(),
        )
    if "goals" in parts:
        print_table(
            f"Other goals: % of {RUNS // 4} runs that are ever wrongly decided",
            ["", "within", "Wrong"],
            goal_error_rows(),
        )
        print_table(
            "Votes until decided, following next_pair: the median of 5 runs",
            ["", "Goal", "within", "Votes"],
            goal_vote_rows(),
        )
