"""How many pairs the leaderboard misorders after 10,000 simulated votes, by who chose the duels.

python -m benchmarks.active_rank
"""

import itertools

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from wakeduel.lab.simulation.demo import MODELS

VOTES, RUNS = 10_000, 40


def misordered(policy: str, ratings: dict[str, float], seed: int, votes: int = VOTES) -> int:
    learner, voters = wd.Learner(policy, seed, distinct=True), np.random.default_rng(seed)
    for luck in voters.random(votes):
        left, right = learner.choose(ratings)
        won = luck < 1 / (1 + 10 ** ((ratings[right] - ratings[left]) / 400))
        learner.update(left, right, "left" if won else "right")
    rows = sorted(learner.leaderboard().rows, key=lambda row: -row.rating)
    return sum(ratings[a.item] < ratings[b.item] for a, b in itertools.combinations(rows, 2))


def main() -> None:
    ratings = {name: rating for name, (rating, _) in MODELS.items()}
    active, uniform = (
        np.array([misordered(policy, ratings, seed) for seed in range(RUNS)])
        for policy in ("active-rank", "uniform")
    )
    cells = [f"{x.mean():.2f} ± {x.std(ddof=1) / RUNS**0.5:.2f}" for x in (active, uniform)]
    print_table(
        f"Misordered pairs of 190, mean of {RUNS} runs",
        ["Truth", "`active-rank`", "`uniform`", "Ratio"],
        [["arena33k's ratings", *cells, at_most(active.mean() / uniform.mean(), 0.75)]],
    )


if __name__ == "__main__":
    main()
