"""Test three search rankers on phones and desktops, where the best one differs.

    python examples/segments.py

The clicks are simulated.
"""

import random

import wakeduel as wd

#: How well each ranker pleases each audience.
APPEAL = {
    "desktop": {"classic": 2, "compact": 1, "neural": 4},
    "phone": {"classic": 1, "compact": 5, "neural": 2},
}
chance = random.Random(1)
learner = wd.Learner(seed=1, distinct=True)

for device in chance.choices(list(APPEAL), k=1_500):
    left, right = learner.choose(["classic", "compact", "neural"], segment=device)
    clicked = chance.choices(["left", "right"], [APPEAL[device][left], APPEAL[device][right]])[0]
    learner.update(left, right, clicked, segment=device)

for device in APPEAL:
    print(f"{device}: {learner.best(segment=device)}")
print(*learner.leaderboard().warnings, sep="\n")
