"""The time and memory of a leaderboard, beside evalica's ratings. All votes are simulated.

pip install evalica
python -m benchmarks.rank
python -m benchmarks.rank random "small shelves"  # only catalogues, of these shapes
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from tests.standings.catalogues import SHAPES, as_frame, catalogue
from tests.standings.simulated import names, uniform_duels
from wakeduel.models import precision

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
        ours = timed(lambda frame=frame: wd.rank(frame), 5)[1]
        gap = max(abs(x.rating - ratings[x.item]) for x in wd.rank(frame, prior="flat").rows)
        ratio = at_most(ours / theirs, 0.5)
        yield f"wakeduel, {kind}, with intervals", f"{ours:.3f}", ratio, f"{gap:.2f}"


def megabytes(field):
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def cost(items, votes, repeats, shape=None):
    """Seconds to rank, the process's peak megabytes meanwhile, and seconds for `best`."""
    frame = as_frame(catalogue(shape, items, votes, 0.3)[0]) if shape else frame_of(items, votes)
    wd.rank(frame.head(100)).best()  # imports and compiled code
    Path("/proc/self/clear_refs").write_text("5")  # Linux: forget the peak of making the frame
    board, seconds = timed(lambda: wd.rank(frame), repeats)
    if board.votes != len(frame) or not (shape or len(board.rows) == items):
        raise SystemExit(f"Votes or items went missing: {board!r}")
    return seconds, megabytes("VmHWM"), timed(board.best)[1]


def growth():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        costs = []
        for items, votes, repeats in (
            (100, MILLION, 7),
            (100, 10 * MILLION, 7),
            (2000, MILLION, 1),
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


def races_cost(as_races):
    """Seconds and peak megabytes for 50 races of 1,000 items, or for 50,000 pair votes on them."""
    rng, frame = np.random.default_rng(0), frame_of(1_000, 50_000)
    if as_races:
        strengths, entrants = rng.normal(0, 0.7, 1_000), np.array(names(1_000))
        orders = [entrants[np.argsort(-strengths - rng.gumbel(size=1_000))] for _ in range(50)]
        race, place = np.divmod(np.arange(50_000), 1_000)
        frame = pl.DataFrame({"race": race, "name": np.concatenate(orders), "place": place + 1})
    return timed(lambda: wd.rank(frame), 3)[1], megabytes("VmHWM")


def races():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        pairs, raced = (fresh.submit(races_cost, x).result() for x in (False, True))
    yield "50,000 pair votes", f"{pairs[0]:.2f}", f"{pairs[1]:,.0f}"
    yield "50 races", f"{raced[0]:.2f}", f"{raced[1]:,.0f}"
    yield "Races over pairs", *(at_most(x, 3, ".1f") for x in np.divide(raced, pairs))


def with_voters_and_prompts():
    rng, plain = np.random.default_rng(0), frame_of(100, MILLION)
    known = {
        "voter": rng.integers(5_000, size=MILLION),
        "prompt": rng.integers(1_000, size=MILLION),
    }
    frames = {
        "Plain": plain,
        "With voters and prompts": plain.hstack(pl.DataFrame(known).cast(pl.String)),
    }
    with tempfile.TemporaryDirectory() as folder:
        seconds = []
        for name, frame in frames.items():
            frame.write_parquet(path := Path(folder, "votes.parquet"))
            seconds.append(timed(lambda path=path: wd.rank(path), 7)[1])
            yield name, f"{seconds[-1]:.3f}", at_most(seconds[-1] / seconds[0], 2, ".1f")


def largest_error(shape):
    """Of any item's margin at 2,000 items, without the table of all pairs against with it."""
    frame, margins = as_frame(catalogue(shape, 2_000, 40_000, 0.3)[0]), []
    for precision.DENSE in (2_000, 0):
        margins.append({row.item: row.high - row.low for row in wd.rank(frame).rows})
    return max(abs(margins[1][item] / margin - 1) for item, margin in margins[0].items())


def catalogues(shapes):
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for shape in shapes:
            tenth = fresh.submit(cost, 10_000, 200_000, 1, shape).result()[0]
            seconds, peak, best = fresh.submit(cost, 100_000, 2 * MILLION, 1, shape).result()
            yield (
                shape,
                f"{seconds:.1f}",
                at_most(seconds / tenth, 15, ".1f"),
                at_most(peak, 2_000, ",.0f"),
                f"{best:.1f}",
                at_most(100 * fresh.submit(largest_error, shape).result(), 5, ".1f"),
            )


if __name__ == "__main__":
    print_table(
        "100,000 items and 2 million votes with ties, from a Polars frame",
        ["", "CPU seconds", "Over a tenth", "Peak MB", "More for best", "Worst % at 2,000"],
        catalogues(sys.argv[1:] or SHAPES),
    )
    if sys.argv[1:]:
        raise SystemExit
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
    print_table("1,000 items", ["", "CPU seconds", "Peak MB"], races())
    print_table(
        "A million votes on 100 items in Parquet; 5,000 voters and 1,000 prompts",
        ["", "CPU seconds", "Over plain"],
        with_voters_and_prompts(),
    )
