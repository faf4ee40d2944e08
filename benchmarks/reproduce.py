"""The full `wakeduel reproduce`: its figures, memory and time. It takes about two minutes.

The time is set against the same simulations with `uniform` in place of both algorithms. The
command also starts up, plots and writes, and the stand-in does not, so the ratio errs high.
"""

import csv
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.tables import at_most, print_table
from wakeduel.core.cores import usable_cores
from wakeduel.lab.paper import experiments
from wakeduel.lab.paper.claims import name_of
from wakeduel.lab.simulation.dispatch import run_all
from wakeduel.lab.simulation.job import new_job

# Mean final regret of SlDB-UCB and SlDB-ED, on which independent implementations agree.
REFERENCE = [
    ("figure4", {"preferences": "hard", "items": "20"}, (1_587, 965)),
    ("figure4", {"preferences": "hard", "items": "40"}, (1_760, 1_143)),
    ("figure2", {"preferences": "hard"}, (2_380, 1_470)),
    ("figure5", {"availability": "independent:0.5"}, (7_091, 2_994)),
    ("figure5", {"availability": "low-correlation"}, (4_861, 1_852)),
    ("figure5", {"availability": "high-correlation"}, (3_794, 1_787)),
]
REFERENCE_SLOPES = ("about 0.99", "0.88 to 0.95")


def timed(work):
    """Seconds on the clock, and of CPU in this process and its children."""

    def now():
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return time.perf_counter(), sum(part.ru_utime + part.ru_stime for part in used)

    before = now()
    work()
    return [end - start for start, end in zip(before, now(), strict=True)]


def command(folder, *flags):
    arguments = [sys.executable, "-m", "wakeduel", "reproduce", "--out", folder, *flags]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)


def with_uniform(scale):
    run_all(
        [
            new_job("uniform", job.scenario, runs=job.runs)
            if job.name in experiments.ALGORITHMS
            else job
            for job in experiments.plan(scale=scale).jobs.values()
        ]
    )


def regrets(folder, figure, **wanted):
    """By round; a figure of final regrets has only the last."""
    with (folder / f"{figure}.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if wanted.items() <= row.items()]
    return {int(row.get("round") or row["rounds"]): float(row["regret"]) for row in rows}


def agreement(folder):
    for figure, wanted, references in REFERENCE:
        for policy, reference in zip(experiments.ALGORITHMS, references, strict=True):
            _, measured = max(regrets(folder, figure, policy=policy, **wanted).items())
            off = at_most(100 * abs(measured / reference - 1), 3, ".1f")
            name = ", ".join([figure, *wanted.values(), name_of(policy)])
            yield name, f"{measured:,.0f}", f"{reference:,}", off


def fitted_slope(curve):
    rounds = range(100, 20_001, 100)
    return np.polyfit(np.log(rounds), np.log([curve[number] for number in rounds]), 1)[0]


def slopes(folder):
    for policy, reference in zip(experiments.ALGORITHMS, REFERENCE_SLOPES, strict=True):
        curves = [
            regrets(folder, "figure5", policy=policy, availability=a) for a in experiments.SCHEDULES
        ]
        measured = (f"{fitted_slope(curve):.3f}" for curve in curves)
        yield name_of(policy), *measured, reference


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command(folder, "--quick")  # these two compile, off the clock
        with_uniform(experiments.QUICK)
        seconds, cpu = timed(lambda: command(folder))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        print_table("Final regret", ["Case", "Measured", "Reference", "Off, %"], agreement(folder))
        print_table(
            "Figure 5's slope", ["Policy", *experiments.SCHEDULES, "Reference"], slopes(folder)
        )
    uniform_seconds, uniform_cpu = timed(lambda: with_uniform(experiments.FULL))
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print_table(
        f"Cost, on {usable_cores()} cores",
        ["Figure", "Measured"],
        [
            ("Seconds", at_most(seconds, 300, ".0f")),
            ("Peak memory, MB", at_most(megabytes, 1_000, ".0f")),
            ("Seconds with uniform", f"{uniform_seconds:.0f}"),
            ("Ratio, by the clock", at_most(seconds / uniform_seconds, 4)),
            ("Seconds of CPU, and with uniform", f"{cpu:.0f} and {uniform_cpu:.0f}"),
            ("Ratio, by CPU time", at_most(cpu / uniform_cpu, 4)),
        ],
    )


if __name__ == "__main__":
    main()
