"""How many calls `wd.judge` needs, and how often it names the wrong model.

    python -m benchmarks.judge

On vicuna80 it replays GPT-4's recorded verdicts. The rest is simulated.
"""

import itertools
import random

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_least, at_most, data_folder, print_table
from tests.judging.judges import Recorded, close_race, wrong_share

SEEDS, SIMULATED_RUNS = 20, 200


def savings(recorded):
    without = [model for model in recorded.models if model != "gpt-4"]
    for name, models, target in (("All 8", recorded.models, 130), ("No gpt-4", without, 1200)):
        runs = [recorded.run(models, seed) for seed in range(SEEDS)]
        winner, calls = recorded.winner(models), [run.calls for run in runs]
        right = f"{winner}, in {sum(run.item == winner for run in runs)} of {SEEDS}"
        spent = at_most(np.mean(calls), target, ",.0f"), f"{min(calls):,} to {max(calls):,}"
        yield name, right, *spent, f"{runs[0].possible_calls:,}"


def subsets(recorded):
    """Every subset in which one model beats all others. Those with gpt-4 are easy."""
    every = [x for size in range(2, 8) for x in itertools.combinations(recorded.models, size)]
    seeds = random.Random(0)
    for name, has_gpt4 in (("With gpt-4", True), ("Without", False)):
        chosen = [x for x in every if ("gpt-4" in x) == has_gpt4 and recorded.winner(x)]
        runs = [(x, recorded.run(x, seeds.getrandbits(32))) for x in chosen]
        right = np.mean([run.item == recorded.winner(x) for x, run in runs])
        spent = sum(run.calls for _, run in runs) / sum(run.possible_calls for _, run in runs)
        yield name, len(runs), at_least(100 * right, 95, ".1f"), f"{spent:.0%}"


def simulated():
    for name, quirks, workers in (
        ("Favours the first side 70:30", {"first": 0.7}, 1),
        ("Slow whenever the best model wins", {"delay": 0.003}, 8),
    ):
        share = wrong_share(range(SIMULATED_RUNS), workers, **quirks)
        yield name, SIMULATED_RUNS, at_most(100 * share, 5, ".1f")


def carrying_over(recorded):
    """The two models are equal on all prompts there could be: any claim beyond these is false."""
    if recorded:
        yield "vicuna80", *claims([recorded.run(seed=seed) for seed in range(SEEDS)])
    runs = []
    for seed in range(SIMULATED_RUNS):
        judge = close_race(seed, strengths=(0.0, 0.0))
        runs.append(wd.judge(judge.answers, judge, seed=seed))
    yield "Two equal models", *claims(runs)


def claims(runs):
    probable = sum("is probably the best" in str(run) for run in runs)
    likely = sum(run.beyond.state == "likely" for run in runs)
    return len(runs), sum(run.carries_over for run in runs), probable, likely


if __name__ == "__main__":
    folder = data_folder()
    if vicuna := folder and Recorded(folder / "vicuna80"):
        headings = ("Models", "Named", "Mean calls", "Range", "All pairs")
        print_table("vicuna80", headings, savings(vicuna))
        headings = ("Subsets", "Number", "Right, %", "Calls spent")
        print_table("Subsets of its models", headings, subsets(vicuna))
    print_table("Simulated judges", ("Judge", "Runs", "Wrong, %"), simulated())
    headings = ("Answers", "Runs", "Carries over", "Probably", "A chance of 95%")
    print_table("On other prompts", headings, carrying_over(vicuna))
