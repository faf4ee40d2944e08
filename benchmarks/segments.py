"""What segments gain by borrowing, on simulated votes: python -m benchmarks.segments"""

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from tests.standings.segmented import trial

RUNS, LEARNER_RUNS, TRIALS = 50, 10, 200
TARGETS = {0: 48, 0.3: 163, 1: 257}


class Untold:
    """A learner that is not told of segments. The simulator makes one for each."""

    def __init__(self, items, rng):
        self.learner = wd.Learner(distinct=True, seed=int(rng.integers(2**32)))

    def choose(self, available, round_number):
        return tuple(map(int, self.learner.choose(map(str, available))))

    def update(self, winner, loser):
        self.learner.update(str(winner), str(loser), "left")


def one_for_all(scenario, seed):
    """The regret of a run in which every segment gets the same learner."""
    untold = Untold(None, np.random.default_rng(seed))
    return wd.simulate(lambda items, rng: untold, runs=1, seed=seed, **scenario).regret


def regret_row(spread):
    scenario = {"rounds": 20_000, "segments": 20, "spread": spread, "distinct": True}
    told = wd.simulate(runs=RUNS, seed=1, **scenario)
    shared = np.mean([one_for_all(scenario, seed) for seed in range(LEARNER_RUNS)])
    apart = wd.simulate(Untold, runs=LEARNER_RUNS, seed=1, **scenario)
    own = f"{at_most(told.regret, TARGETS[spread], '.0f')} ± {told.stderr:.0f}"
    return spread, own, f"{shared:,.0f}", f"{apart.regret:.0f}"


def main():
    print_table(
        f"Regret: hard, 20 segments, different items, 20,000 rounds; {RUNS} runs of borrowing, "
        f"and {LEARNER_RUNS} of the others",
        ["Spread", "Borrowing", "One shared learner", "Separate learners"],
        map(regret_row, TARGETS),
    )
    print_table(
        f"One of ten segments, each with 300 votes on ten items; {TRIALS} trials",
        ["Spread", "Coverage", "Width against its own votes'", "Any difference told"],
        ([x, *(f"{share:.1%}" for share in trial(TRIALS, x))] for x in (0, 0.1, 0.3, 1)),
    )


if __name__ == "__main__":
    main()
