"""How fast simulated votes are read, and how fast a file beyond the limits is refused."""

import gzip
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.tables import at_most, print_table
from wakeduel.core.errors import WakeduelError
from wakeduel.files.votes import read_votes

MILLION = 10**6


def simulated(votes, items=100):
    random = np.random.default_rng(0)
    names = pl.Series([f"model-{number:03}" for number in range(items)])
    left = random.integers(items, size=votes)
    right = (left + random.integers(1, items, votes)) % items
    winner = pl.Series(["model_a", "model_b", "tie"])[random.integers(3, size=votes)]
    return pl.DataFrame({"model_a": names[left], "model_b": names[right], "winner": winner})


def with_people(frame):
    """With 50,000 voters and 10,000 prompts."""
    random = np.random.default_rng(1)
    voters, prompts = (pl.Series(random.integers(x, size=len(frame))) for x in (50_000, 10_000))
    return frame.with_columns(voter="user-" + voters.cast(pl.String), question_id=prompts)


def seconds(source, repeats=3):
    """The least CPU time, over all threads, that reading takes."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        read_votes(source)
        times.append(time.process_time() - start)
    return min(times)


def sources(frame, folder):
    yield "Polars frame", frame
    yield "pandas frame", pd.DataFrame(frame.to_dict(as_series=False))
    yield "tuples", frame.rows()
    writers = {
        "Parquet": frame.write_parquet,
        "CSV": frame.write_csv,
        "JSON Lines": frame.write_ndjson,
        "JSON list": frame.write_json,
    }
    for name, write in writers.items():
        write(folder / name)
        yield name, folder / name
    frame.with_row_index("id").with_columns(time=pl.col("id") * 1.37).write_csv(folder / "wide")
    yield "CSV with an id and a time", folder / "wide"
    with_people(frame).write_csv(folder / "people.csv")
    yield "CSV with voters and prompts", folder / "people.csv"
    with_people(frame).write_parquet(folder / "people.parquet")
    yield "Parquet with voters and prompts", folder / "people.parquet"
    frame.with_columns(note=pl.lit("fine, thanks")).write_csv(folder / "quoted")
    yield "CSV with quotes", folder / "quoted"
    (folder / "untidy").write_text(frame.write_csv() + "# the end\n")
    yield "CSV with a comment", folder / "untidy"


def growth(folder):
    small, large = simulated(MILLION), simulated(10 * MILLION)
    yield "Polars frame", at_most(seconds(large) / seconds(small), 10, ".1f")
    small.write_csv(folder / "small")
    large.write_csv(folder / "large")
    yield "CSV", f"{seconds(folder / 'large', 1) / seconds(folder / 'small'):.1f}"


def refusals(folder):
    """Each file unpacks to 10 GB."""
    fillers = {
        "one line": (b"winner,loser\na,", b"x"),
        "one JSON string": (b'{"winner": "', b"x"),
        "nesting": (b"", b"["),
        "empty lines": (b"winner,loser\n", b"\n"),
    }
    for name, (start, filler) in fillers.items():
        path = folder / "huge.gz"
        path.write_bytes(gzip.compress(start) + gzip.compress(filler * 10**7) * 1000)
        began = time.process_time()
        try:
            read_votes(path)
        except WakeduelError:
            yield name, f"{time.process_time() - began:.2f}"
        else:
            yield name, "NOT REFUSED"


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = ((form, f"{seconds(x):.2f}") for form, x in sources(simulated(MILLION), folder))
        print_table("A million votes on 100 items", ["Source", "CPU seconds"], rows)
        print_table("Ten times the votes", ["Source", "Times as long"], growth(folder))
        print_table("Refusing 10 GB in gzip", ["Content", "CPU seconds"], refusals(folder))


if __name__ == "__main__":
    main()
