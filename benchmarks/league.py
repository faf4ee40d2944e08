"""Every policy's regret, at its defaults, on simulated votes, and the default's on further cases.

python -m benchmarks.league
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, data_folder, print_table
from wakeduel.files.votes import read_votes
from wakeduel.lab.scenarios.preferences import INSTANCES
from wakeduel.lab.scenarios.scenario import Scenario, make_scenario
from wakeduel.lab.simulation.dispatch import run_all
from wakeduel.lab.simulation.job import new_job
from wakeduel.lab.simulation.replay import estimate_preferences, make_replay
from wakeduel.policies.registry import DEFAULT_POLICY, POLICY_NAMES

TRAP = Path(__file__).parent.parent / "tests" / "cases" / "trap.txt"
SCHEDULES = ("always", "independent", "low-correlation", "high-correlation", "pairs", "adaptive")
RUNS, RUNS_WHEN_LARGE = 200, 20
DEFAULT_TARGETS = (
    ("easy", {"preferences": "easy"}, 40),
    ("medium", {"preferences": "medium"}, 70),
    ("hard", {}, 112),
    ("hard, always", {"availability": "always"}, 105),
    ("hard, 40 items", {"items": 40}, 285),
    ("hard, delay 100", {"delay": 100}, 125),
    ("trap", {"preferences": TRAP}, 175),
    ("trap, 100,000 rounds", {"preferences": TRAP, "rounds": 100_000}, 420),
)
CLASSIC, FRESH_SEED, ALWAYS_RUNS = f"{DEFAULT_POLICY}:classic=1", 2027, 2_000
DISTINCT_TARGETS = (
    ("easy", {"preferences": "easy"}, 16),
    ("medium", {"preferences": "medium"}, 27),
    ("hard", {}, 38),
    ("hard, 40 items", {"items": 40}, 200),
    ("hard, always", {"availability": "always", "runs": ALWAYS_RUNS}, None),
)


def distinct_row(name: str, settings: dict, target: float | None) -> list[str]:
    settings = {"runs": RUNS, "seed": FRESH_SEED, "distinct": True} | settings
    new, old = (wd.simulate(policy, **settings) for policy in (DEFAULT_POLICY, CLASSIC))
    figure = at_most(new.regret, target, ".1f") if target else f"{new.regret:.1f}"
    return [name, f"{figure} ± {new.stderr:.1f}", f"{old.regret:.1f} ± {old.stderr:.1f}"]


def tail_row(policy: str) -> list[str]:
    scenario = {"preferences": TRAP, "availability": "always", "rounds": 100_000}
    finals = wd.simulate(policy, **scenario, runs=ALWAYS_RUNS, seed=FRESH_SEED).finals
    return [f"`{policy}`", *(f"{x:,.0f}" for x in np.quantile(finals, [0.5, 0.99]))]


def scenarios(data: Path | None) -> Iterator[tuple[str, Scenario]]:
    for preferences in INSTANCES:
        for schedule in SCHEDULES:
            yield f"{preferences}, {schedule}", make_scenario(preferences, schedule)
    matrices = {"trap": TRAP}
    if data:
        counts = read_votes(data / "arena_counts_2024" / "chatbotarena_20240814.json").counts()
        matrices["arxiv6"] = data / "arxiv6" / "pref_arxiv.txt"
        matrices["arena_counts_2024"] = estimate_preferences(counts)
    for name, matrix in matrices.items():
        for schedule in SCHEDULES[:2]:
            yield f"{name}, {schedule}", make_scenario(matrix, schedule)
    if data:
        log = read_votes(data / "arena33k" / "human.jsonl")
        yield "arena33k replay", make_replay(log, "arena33k").scenario


def league_row(name: str, scenario: Scenario) -> list[str]:
    runs = RUNS if scenario.items <= 10 else RUNS_WHEN_LARGE
    results = run_all([new_job(policy, scenario, runs=runs) for policy in POLICY_NAMES])
    regret = {result.policy: result.regret for result in results}
    lowest = min(regret.values())
    cells = [f"**{r:,.0f}**" if r == lowest else f"{r:,.0f}" for r in regret.values()]
    ratio = regret.pop(DEFAULT_POLICY) / min(regret.values())
    return [name, *cells, f"{ratio:.2f}{'' if ratio <= 1.2 else ' MISSED'}"]


def main() -> None:
    print_table(
        f"Mean regret. The last column is {DEFAULT_POLICY} over the best other (target ≤ 1.2).",
        ["Scenario", *(f"`{name}`" for name in POLICY_NAMES), "Ratio"],
        (league_row(*case) for case in scenarios(data_folder())),
    )
    print_table(
        f"{DEFAULT_POLICY}, {RUNS} runs; 10 items, 10,000 rounds, independent 0.5 unless stated",
        ["Scenario", "Regret"],
        (
            [name, at_most(wd.simulate(runs=RUNS, **settings).regret, target, ".1f")]
            for name, settings, target in DEFAULT_TARGETS
        ),
    )
    print_table(
        f"With different items required, {RUNS} runs; {ALWAYS_RUNS:,} with everything available",
        ["Scenario", f"`{DEFAULT_POLICY}`", f"`{CLASSIC}`"],
        (distinct_row(*case) for case in DISTINCT_TARGETS),
    )
    print_table(
        f"The trap, always available, 100,000 rounds, {ALWAYS_RUNS:,} runs",
        ["Policy", "Median", "99th percentile"],
        map(tail_row, (DEFAULT_POLICY, CLASSIC)),
    )


if __name__ == "__main__":
    main()
