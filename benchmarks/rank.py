"""The time and memory of a leaderboard, beside evalica's ratings. All votes are simulated.

pip install evalica
python -m benchmarks.rank
"""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from tests.standings.simulated import names, uniform_duels

MILLION = 1_000_000


def frame_of(items, votes):
    rng = np.random.default_rng(0)
    left, right, outcome = uniform_duels(rng, rng.normal(0, 0.7, items), votes, ties=0.2)
    labels, words = pl.Series(names(items)), pl.Series(["left", "right", "tie"])
    return pl.DataFrame({"left": labels[left], "right": labels[right], "winner": words[outcome]})


def as_pandas(frame):
    import pandas as pd

    return pd.DataFrame(frame.to_dict(as_series=False))


def timed(work, repeats=1):
    """The result, and the least CPU seconds that it took on all threads together."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def against_evalica():
    import evalica

    polars = frame_of(100, MILLION)
    pandas = as_pandas(polars)
    # Evalica's clock starts after the outcomes are in its own type. Ours includes reading them.
    sides = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    winners = [sides[word] for word in pandas["winner"]]
    fit, theirs = timed(lambda: evalica.bradley_terry(pandas["left"], pandas["right"], winners), 5)
    ratings = 400 * np.log10(fit.scores)
    ratings += 1000 - ratings.mean()
    yield f"evalica {evalica.__version__}, pandas, ratings alone", f"{theirs:.3f}", "", ""
    for kind, frame in (("pandas", pandas), ("Polars", polars)):
        board, ours = timed(lambda frame=frame: wd.rank(frame), 5)
        gap = max(abs(row.rating - ratings[row.item]) for row in board.rows)
        ratio = at_most(ours / theirs, 1)
        yield f"wakeduel, {kind}, with intervals", f"{ours:.3f}", ratio, f"{gap:.2f}"


def megabytes(field):
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def cost(items, votes, repeats):
    """Seconds to rank, the process's peak megabytes meanwhile, and seconds for `best`."""
    frame = frame_of(items, votes)
    wd.rank(frame.head(100)).best()  # imports and compiled code
    Path("/proc/self/clear_refs").write_text("5")  # Linux: forget the peak of making the frame
    board, seconds = timed(lambda: wd.rank(frame), repeats)
    if (board.votes, len(board.rows)) != (votes, items):
        raise SystemExit(f"Votes or items went missing: {board!r}")
    return seconds, megabytes("VmHWM"), timed(board.best)[1]


def growth():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        costs = []
        for items, votes, repeats in (
            (100, MILLION, 7),
            (100, 10 * MILLION, 7),
            (5000, MILLION, 1),
        ):
            seconds, peak, best = fresh.submit(cost, items, votes, repeats).result()
            costs.append((seconds, peak))
            yield (
                f"{votes:,} votes, {items:,} items",
                f"{seconds:.3f}",
                f"{peak:,.0f}",
                f"{best:.2f}",
            )
    yield (
        "Ten million over one",
        *(at_most(x, 10, ".1f") for x in np.divide(costs[1], costs[0])),
        "",
    )


if __name__ == "__main__":
    print_table(
        "A million votes on 100 items, from a frame of text columns; best of five",
        ["", "CPU seconds", "Over evalica's", "Largest gap in points"],
        against_evalica(),
    )
    print_table(
        "From a Polars frame, each in a new process",
        ["", "CPU seconds", "Peak MB, with the frame", "More for best"],
        growth(),
    )
