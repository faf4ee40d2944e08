"""Regret through a reopened arena, beside the simulator's: python -m benchmarks.arena_regret

The votes are simulated, on the hard instance with 10 items, each available half the time.
A second table has arenas whose duels mostly get no vote, as with clicks.
"""

import argparse
import math
import statistics
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from wakeduel.lab.scenarios.preferences import instance

ITEMS = 10
VOTES_PER_OPENING = 500
CLICK_RUNS = 5


def regret_through_arena(store, policy, rounds, seed):
    """Counted as `simulate --distinct` does: from the best pair of different available items."""
    chances, random = instance("hard", ITEMS), np.random.default_rng(seed)
    # The names hide the order, which must not help a policy.
    names = [f"item-{number}" for number in random.permutation(ITEMS)]
    arena = wd.Arena(store, policy, seed, name=f"run-{seed}")
    regret, votes = 0.0, 0
    for _ in range(rounds):
        available = np.flatnonzero(random.random(ITEMS) < 0.5)
        if len(available) < 2:
            continue
        duel = arena.ask(sorted(names[item] for item in available))
        left, right = names.index(duel.left), names.index(duel.right)
        arena.tell(duel.id, "left" if random.random() < chances[left, right] else "right")
        gaps = chances[available[0]] - 0.5
        regret += (gaps[left] + gaps[right] - gaps[available[1]]) / 2
        votes += 1
        if votes % VOTES_PER_OPENING == 0:
            arena.close()
            arena = wd.Arena(store, seed=seed, name=arena.name)
    arena.close()
    return regret


def regrets_with_clicks(store, policy, votes, seed, skips=False, share=0.5, answered=0.05):
    """Of an arena's duels, and of a learner's that has the same votes and the same items available.

    Each item is available for a `share` of the time. Duels that are not `answered` stay open, or
    get `skips`. The learner chooses beside every duel, and hears only the votes.
    """
    chances, random = instance("hard", ITEMS), np.random.default_rng(seed)
    names = [f"item-{number}" for number in random.permutation(ITEMS)]
    learner, regrets = wd.Learner(policy, seed, distinct=True), np.zeros(2)
    with wd.Arena(store, policy, seed, name=f"run-{seed}") as arena:
        while votes:
            available = np.flatnonzero(random.random(ITEMS) < share)
            if len(available) < 2:
                continue
            duel = arena.ask(offered := sorted(names[item] for item in available))
            pairs = [list(map(names.index, x)) for x in (duel.items, learner.choose(offered))]
            gaps = chances[available[0]] - 0.5
            regrets += (gaps[pairs].sum(axis=1) - gaps[available[1]]) / 2
            if random.random() < answered:
                outcome = "left" if random.random() < chances[*pairs[0]] else "right"
                arena.tell(duel.id, outcome)
                learner.update(*duel.items, outcome)
                votes -= 1
            elif skips:
                arena.tell(duel.id, "skip")
    return regrets


def compare_clicks(policy, votes, runs, skips, share):
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "arena.db")
        each = [regrets_with_clicks(store, policy, votes, n, skips, share) for n in range(runs)]
    arena, learner = np.mean(each, axis=0)
    case = f"{'Skipped' if skips else 'Left open'}, {share:.0%} available"
    return case, f"{arena:.1f}", f"{learner:.1f}", at_most(arena / learner, 1.1)


def simulated(policy, rounds, runs):
    scenario = {"preferences": "hard", "items": ITEMS, "availability": "independent:0.5"}
    return wd.simulate(policy, **scenario, rounds=rounds, runs=runs, distinct=True)


def compare(policy, rounds, runs):
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "arena.db")
        regrets = [regret_through_arena(store, policy, rounds, seed) for seed in range(runs)]
    mean, stderr = statistics.mean(regrets), statistics.stdev(regrets) / math.sqrt(runs)
    expected = simulated(policy, rounds, 1000)
    apart = abs(mean - expected.regret) / math.hypot(stderr, expected.stderr)
    figures = f"{mean:.1f} ± {stderr:.1f}", f"{expected.regret:.1f} ± {expected.stderr:.1f}"
    return policy, *figures, at_most(apart, 3, ".1f")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3000)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--votes", type=int, default=300, help="for the second table")
    parser.add_argument("policies", nargs="*", default=["pooled-ts", "sldb-ucb", "sldb-ed"])
    flags = parser.parse_args()
    print_table(
        f"Regret after {flags.rounds:,} rounds, ± its standard error",
        ["Policy", f"Arena, {flags.runs} runs", "Simulator, 1,000 runs", "Standard errors apart"],
        (compare(policy, flags.rounds, flags.runs) for policy in flags.policies),
    )
    policy, cases = flags.policies[0], product((False, True), (0.5, 1.0))
    print_table(
        f"Regret of {policy} up to {flags.votes:,} votes, where 5% of duels are answered",
        ["The other duels", "Arena", "Learner", "Ratio"],
        (compare_clicks(policy, flags.votes, CLICK_RUNS, *case) for case in cases),
    )


if __name__ == "__main__":
    main()
