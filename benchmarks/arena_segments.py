"""What segments cost an arena in memory: python -m benchmarks.arena_segments

All votes are simulated. A fresh process opens each arena, and asks for a duel in every segment.
Its memory is the peak of its resident set.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.arena import RANDOM, filled
from benchmarks.tables import at_most, print_table

# The system's own figure for the peak would include that of the process which started this one.
_PROGRAM = """
import pathlib, sys, wakeduel
arena = wakeduel.Arena(sys.argv[1])
for segment in arena.context().segments:
    arena.tell(arena.ask(segment=segment).id, "left")
print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""


def megabytes(store):
    """Of a second run, which finds the policy compiled."""
    command = [sys.executable, "-c", _PROGRAM, store]
    return [int(subprocess.check_output(command)) / 1024 for _ in range(2)][-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2000)
    parser.add_argument("--votes", type=int, default=300_000)
    flags = parser.parse_args()
    strengths = RANDOM.normal(size=flags.items)
    with tempfile.TemporaryDirectory() as folder:
        one, many = (
            megabytes(filled(Path(folder, f"{segments}.db"), strengths, flags.votes, segments))
            for segments in (1, 500)
        )
    print_table(
        f"Memory at {flags.items:,} items and {flags.votes:,} votes (MB)",
        ["One segment", "500 segments", "Ratio"],
        [(f"{one:.0f}", f"{many:.0f}", at_most(many / one, 2))],
    )


if __name__ == "__main__":
    main()
