"""What segments gain by borrowing, on simulated votes: python -m benchmarks.segments"""

import numpy as np

from benchmarks.tables import at_most, print_table
from tests.standings.segmented import trial
from wakeduel.core.blas_threads import one_blas_thread
from wakeduel.lab.scenarios.scenario import make_scenario
from wakeduel.lab.simulation.job import engine, new_job, play

RUNS, TRIALS = 50, 200
TARGETS = {0: 60, 0.3: 185, 1: 260}


def one_learner(job, number, loop, state):
    """The regret of a run in which every segment gets the same state."""
    return play(job, range(number, number + 1), loop, lambda run: state).curves[0, -1]


def regret_row(spread):
    scenario = make_scenario(rounds=20_000, segments=20, spread=spread)
    job = new_job("pooled-ts", scenario, runs=RUNS, seed=1, distinct=True)
    loop, start, borrower = engine(job)
    with one_blas_thread:
        borrowing = play(job, range(RUNS), loop, start, borrower).curves[:, -1]
        apart = play(job, range(RUNS), loop, start).curves[:, -1]
        shared = [one_learner(job, number, loop, start(None)) for number in range(RUNS)]
    error = borrowing.std(ddof=1) / RUNS**0.5
    own = f"{at_most(borrowing.mean(), TARGETS[spread], '.0f')} ± {error:.0f}"
    return spread, own, f"{np.mean(shared):,.0f}", f"{apart.mean():.0f}"


def main():
    print_table(
        f"Regret: hard, 20 segments, different items, 20,000 rounds, {RUNS} runs",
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
