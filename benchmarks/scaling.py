"""How time and memory grow with the items and the rounds. Each case has a process of its own.

python -m benchmarks.scaling
"""

import multiprocessing
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import wakeduel as wd
from benchmarks.tables import at_most, print_table

POLICIES = ("uniform", "sldb-ucb", "sldb-ed", "pooled-ts")


def measure(policy: str, items: int, awake: int, rounds: int) -> str:
    availability = f"independent:{awake / items}"
    result = wd.simulate(policy, items=items, availability=availability, rounds=rounds, runs=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    micros = float(f"{result.seconds / rounds * 1e6:.3g}")
    return f"{micros:,g} µs, {peak:,.0f} MB"


def row(items: int, awake: int, rounds: int) -> list[str]:
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        cells = [pool.submit(measure, p, items, awake, rounds).result() for p in POLICIES]
    return [f"{items:,}", f"{awake:,}", f"{rounds:,}", *cells]


def catalogue_rows() -> Iterator[list[object]]:
    base = 0.0
    for items in (100, 300, 1_000, 5_000):
        scenario = {"items": items, "availability": f"independent:{10 / items}", "workers": 1}
        scenario |= {"rounds": 200_000, "runs": 5, "distinct": True}
        ours, uniform = (wd.simulate(policy, **scenario) for policy in ("pooled-ts", "uniform"))
        base = base or ours.seconds
        regrets = (f"{x.regret:,.0f}" for x in (ours, uniform))
        yield [f"{items:,}", at_most(ours.seconds / base, 3), *regrets]


def main() -> None:
    wd.simulate(items=300, rounds=1, runs=1)
    print_table(
        "Ten items available on average, different items required, 200,000 rounds",
        ["Items", "Time against 100 items", "Regret", "`uniform`"],
        catalogue_rows(),
    )
    for policy in POLICIES:
        wd.simulate(policy, rounds=1, runs=1)  # compiling would count as memory
    cases = [(10, 5, 10**5), (10, 5, 10**8)]
    cases += [(items, 10, 10**6) for items in (100, 1_000, 5_000)]
    cases += [(100, 50, 10**5), (1_000, 500, 10**5), (5_000, 2_500, 2 * 10**4)]
    print_table(
        "Time per round, with set-up, and the process's peak memory (hard, independent)",
        ["Items", "Available", "Rounds", *(f"`{policy}`" for policy in POLICIES)],
        (row(*case) for case in cases),
    )


if __name__ == "__main__":
    main()
