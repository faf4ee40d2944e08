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
FRESH_SEED, MANY_RUNS = 2027, 2_000
DISTINCT, ALWAYS = {"distinct": True}, {"availability": "always"}
#: Unless stated: 10,000 rounds of hard, with each item available half the time.
DEFAULT_TARGETS = {
    "easy, different items": (DISTINCT | {"preferences": "easy"}, 14),
    "medium, different items": (DISTINCT | {"preferences": "medium"}, 23),
    "hard, different items": (DISTINCT, 30),
    "hard, different items, 40 items": (DISTINCT | {"items": 40}, 195),
    "hard, different items, always": (DISTINCT | ALWAYS, 75),
    "easy": ({"preferences": "easy"}, 38),
    "medium": ({"preferences": "medium"}, 68),
    "hard": ({}, 105),
    "hard, delay 100": ({"delay": 100}, 125),
    "trap": ({"preferences": TRAP}, 137),
    "trap, always": (ALWAYS | {"preferences": TRAP}, 122),
}


def default_row(name: str) -> list[str]:
    settings, target = DEFAULT_TARGETS[name]
    result = wd.simulate(runs=MANY_RUNS, seed=FRESH_SEED, **settings)
    figure = f"{at_most(result.regret, target, '.1f')} ± {result.stderr:.1f}"
    return [name, figure, f"{np.quantile(result.finals, 0.99):,.0f}"]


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
        f"{DEFAULT_POLICY}, {MANY_RUNS:,} runs",
        ["Scenario", "Regret", "99th percentile"],
        map(default_row, DEFAULT_TARGETS),
    )


if __name__ == "__main__":
    main()
