"""A best-worst survey: each respondent sees four of eight features, and marks the best and worst.

    python examples/best_worst.py

The respondents are simulated.
"""

import random
import tempfile
from pathlib import Path

import wakeduel as wd

#: How much people want each feature.
WANTED = {
    "offline mode": 12, "search": 7, "sharing": 5, "dark theme": 3,
    "reminders": 2, "export": 2, "widgets": 1, "stickers": 0.5,
}  # fmt: skip
chance = random.Random(1)

with (
    tempfile.TemporaryDirectory() as folder,
    wd.Arena(Path(folder, "survey.db"), "active-rank", seed=1) as arena,
):
    for respondent in range(40):
        for _ in range(5):
            duel = arena.ask(WANTED, size=4, voter=respondent)
            order = sorted(duel.items, key=lambda item: chance.expovariate(WANTED[item]))
            arena.tell(duel.id, ranking=order[:1], worst=order[-1])
    print(arena.leaderboard())
    print(arena.best())
