"""Find the best of several candidates with a judge, while one of them is down.

    python examples/judge.py [STORE]

The votes are simulated: `judge` stands in for a person or a model. With a STORE, such as
judge.db, you can stop the script at any moment, and it goes on from there.
"""

import random
import sys
import tempfile
from pathlib import Path

import wakeduel as wd

# Known only to the judge.
QUALITY = {"alder": 1.0, "birch": 6.0, "cedar": 2.0, "elm": 12.0, "fir": 1.5}
MOST_DUELS = 2000
WITHIN = 0.05  # an item that takes 45% against the best is good enough
chance = random.Random(1)


def judge(left: str, right: str) -> str:
    """Replace this: show both candidates' answers, and return "left", "right" or "tie"."""
    if chance.random() < 0.1:
        return "tie"
    return "left" if chance.random() * (QUALITY[left] + QUALITY[right]) < QUALITY[left] else "right"


def find_best(arena: wd.Arena, available: list[str]) -> None:
    duels = 0
    # `decided` stays valid however often you look. "likely" does not, and is no reason to stop.
    while not (best := arena.best(available, WITHIN)).decided and duels < MOST_DUELS:
        for _ in range(10):
            duel = arena.ask(available)
            arena.tell(duel.id, judge(duel.left, duel.right), metadata={"judge": "simulated"})
            duels += 1
    print(f"  After {duels} more simulated votes: {best}")


def main(store: str | Path) -> None:
    with wd.Arena(store, f"settle:within={WITHIN}", seed=1) as arena:
        print("While elm is down:")
        find_best(arena, [name for name in QUALITY if name != "elm"])
        print("With elm back:")
        find_best(arena, list(QUALITY))
        print(arena.leaderboard())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1] if sys.argv[1:] else Path(folder, "judge.db"))
