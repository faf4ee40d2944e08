"""Clusters, controls and the audit: do they hold the truth, and what do they cost?

python -m benchmarks.views [coverage] [audit] [speed]

Votes are simulated, apart from LLMFAO's own in the audit.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import wakeduel as wd
from benchmarks.rank import MILLION, megabytes, timed
from benchmarks.tables import at_most, data_folder, print_table
from tests.standings.crowds import as_frame, crowd_coverage, crowd_votes, with_spammers, wordy_votes
from wakeduel.files.votes import read_votes
from wakeduel.standings.voters import audit

CONTROLS = ["side", "length"]


def coverage_rows(rng):
    for name, crowd in {
        "50 voters": {"voters": 50},
        "20 prompts": {"prompts": 20},
        "Both": {"voters": 50, "prompts": 20},
        "Both, with ties": {"voters": 50, "prompts": 20, "ties": 0.3},
        "5 voters": {"voters": 5},
        "Both named, but no tastes": {"voters": 50, "prompts": 20, "taste": 0},
    }.items():
        intervals, ranges = crowd_coverage(rng, 500, 10, 3000, **crowd)
        plain, _ = crowd_coverage(rng, 200, 10, 3000, cluster=(), **crowd)
        missed = "" if 0.92 <= intervals <= 0.98 else ", MISSED"
        yield name, f"{intervals:.1%}{missed}", f"{ranges:.1%}", f"{plain:.1%}"


def spammer_rows(rng, log):
    for votes in (15, 30, 60, 150):
        boards = [audit(with_spammers(rng, log, votes)) for _ in range(50)]
        kinds = ("presses left", "presses right", "contrary", "random")
        found = ([x.flagged for board in boards for x in board if x.voter == y] for y in kinds)
        yield votes, *(f"{np.mean(flags):.0%}" for flags in found)


def honest_rows(rng):
    for items, taste in ((10, 0), (10, 0.7), (4, 0.7), (2, 0.7), (40, 0.7)):
        crowds = (rng.normal(0, 0.7, items) for _ in range(60))
        logs = (crowd_votes(rng, x, 3000, voters=50, taste=taste) for x in crowds)
        share = np.mean([voter.flagged for log in logs for voter in audit(log)])
        yield f"{items} items, tastes of {taste}", at_most(100 * share, 5, ".1f")


def study(votes):
    rng = np.random.default_rng(0)
    return as_frame(wordy_votes(rng, votes, items=100, voters=5000, prompts=1000))


def speed_rows(folder):
    frame = study(MILLION)
    frame.write_csv(folder / "votes.csv")
    frame.write_parquet(folder / "votes.parquet")
    for name, source in (("CSV", folder / "votes.csv"), ("Parquet", folder / "votes.parquet")):
        views = (
            {"cluster": "none"},
            {"cluster": "prompt", "control": CONTROLS},
            {"cluster": ["voter", "prompt"], "control": CONTROLS},
        )
        rounds = [
            [timed(lambda x=source, view=view: wd.rank(x, **view))[1] for view in views]
            for _ in range(5)
        ]
        plain, *others = np.min(rounds, axis=0)
        yield name, f"{plain:.2f}", *(at_most(x / plain, 3, ".1f") for x in others)


def added_megabytes(votes):
    frame = study(votes)
    wd.rank(frame.head(1000), control=CONTROLS)
    Path("/proc/self/clear_refs").write_text("5")  # Linux: forget the peak of making the frame
    before = megabytes("VmRSS")
    wd.rank(frame, control=CONTROLS)
    return megabytes("VmHWM") - before


def memory_rows():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for millions in (1, 4):
            peak = fresh.submit(added_megabytes, millions * MILLION).result()
            yield f"{millions * MILLION:,}", f"{peak / millions:.0f}"


if __name__ == "__main__":
    parts, rng = sys.argv[1:] or ["coverage", "audit", "speed"], np.random.default_rng(0)
    if "coverage" in parts:
        print_table(
            "How often the truth is held: 10 items, 3,000 votes (target for intervals: 92% to 98%)",
            ["Tastes of", "Intervals", "Rank ranges", "Intervals, unclustered"],
            coverage_rows(rng),
        )
    if "audit" in parts:
        print_table("% of 50 honest voters flagged", ["", "Flagged"], honest_rows(rng))
        if folder := data_folder():
            print_table(
                "Spammers found among LLMFAO's workers, in 50 runs",
                ["Votes each", "Presses left", "Presses right", "Contrary", "Random"],
                spammer_rows(rng, read_votes(folder / "llmfao/crowd-comparisons.csv")),
            )
    if "speed" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(
                "A million votes, 100 items, 5,000 voters, 1,000 prompts; two controls over plain",
                ["", "Plain, CPU seconds", "Clustered by prompt", "By voter and prompt"],
                speed_rows(Path(scratch)),
            )
        print_table("Peak memory past the frame", ["Votes", "Bytes a vote"], memory_rows())
