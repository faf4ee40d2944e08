"""Cold starts: `rank` and `demo` with an empty compiler cache, each against a yardstick.

python -m benchmarks.cold
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tables import at_most, print_table

ROOT = Path(__file__).parents[1]
WAKEDUEL = ("-m", "wakeduel")


def timed(*arguments, cache=None):
    """Seconds on the clock, and of processor time in all its processes."""
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {
            "PYTHONPATH": str(ROOT / "src"),
            "NUMBA_CACHE_DIR": cache or folder,
        }
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, *arguments]
        subprocess.run(command, env=variables, cwd=folder, check=True, capture_output=True)
        clock = time.perf_counter() - began
        return clock, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def row(name, times, yardstick=None, target=None):
    ratio = at_most(times[0] / yardstick[0], target) if yardstick else ""
    return name, f"{times[0]:.1f}", f"{times[1]:.1f}", ratio


def medians(turns):
    return (
        [statistics.median(figures) for figures in zip(*runs, strict=True)]
        for runs in zip(*turns, strict=True)
    )


def demo_twice():
    with tempfile.TemporaryDirectory() as cache:
        return [timed(*WAKEDUEL, "demo", cache=cache) for _ in range(2)]


def rows():
    timed("-m", "compileall", ROOT / "src")
    commands = (
        ("-c", "import polars, scipy.sparse.linalg"),
        (*WAKEDUEL, "rank", ROOT / "examples" / "votes.csv"),
    )
    # In turns, since the machine's speed drifts.
    imports, rank = medians([timed(*command) for command in commands] for _ in range(7))
    yield row("Importing Polars and SciPy", imports)
    yield row("`rank`", rank, imports, 2)
    first, second = medians(demo_twice() for _ in range(3))
    yield row("`demo`, a second time", second)
    yield row("`demo`, the first time", first, second, 2)


if __name__ == "__main__":
    print_table(
        "With an empty compiler cache",
        ("Command", "Seconds", "Processor seconds", "Against the row above"),
        rows(),
    )
