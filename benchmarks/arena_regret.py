"""Regret through a reopened arena, beside the simulator's: python -m benchmarks.arena_regret

The votes are simulated, on the hard instance with 10 items, each available half the time.
A second table has arenas whose duels mostly get no vote, as with clicks.
"""

import argparse
import math
import statistics
import tempfile
from pathlib import Path

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from wakeduel.lab.scenarios.preferences import instance

ITEMS = 10
VOTES_PER_OPENING = 500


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


def offers(seed):
    """Without end: two or more available items, and two chances with which to answer."""
    random = np.random.default_rng(seed)
    while True:
        if len(available := np.flatnonzero(random.random(ITEMS) < 0.5)) > 1:
            yield available, *random.random(2)


def regret_of_clicks(store, policy, votes, seed, answered=0.05, skips=False):
    """That of an arena's duels, times the share that is answered, until it has so many votes.

    The other duels stay open, or get `skips`. Without a store, a learner meets the same available
    items and the same luck in just the rounds that are answered.
    """
    chances, regret = instance("hard", ITEMS), 0.0
    names = [f"item-{number}" for number in np.random.default_rng(seed).permutation(ITEMS)]
    learner = wd.Learner(policy, seed, distinct=True)
    with wd.Arena(store or "unused", policy, seed, name=f"{seed}-{skips}", lazy=True) as arena:
        for available, click, luck in offers(seed):
            if click > answered and not store:
                continue
            offered = sorted(names[item] for item in available)
            shown = (duel := arena.ask(offered)).items if store else learner.choose(offered)
            left, right = map(names.index, shown)
            if click > answered:
                if skips:
                    arena.tell(duel.id, "skip")
            else:
                outcome, votes = "left" if luck < chances[left, right] else "right", votes - 1
                arena.tell(duel.id, outcome) if store else learner.update(*shown, outcome)
            gaps = chances[available[0]] - 0.5
            cost = (gaps[left] + gaps[right] - gaps[available[1]]) / 2
            regret += cost * answered if store else cost
            if not votes:
                return regret


def mean_and_error(regrets):
    return statistics.mean(regrets), statistics.stdev(regrets) / math.sqrt(len(regrets))


def compare_clicks(policy, votes, runs, skips):
    with tempfile.TemporaryDirectory() as folder:
        arena, learner = (
            mean_and_error([regret_of_clicks(x, policy, votes, n, skips=skips) for n in range(count)])
            for x, count in ((Path(folder, "arena.db"), runs), (None, 10 * runs))
        )
    figures = (f"{mean:.1f} ± {error:.1f}" for mean, error in (arena, learner))
    return "Skipped" if skips else "Left open", *figures, at_most(arena[0] / learner[0], 1.1)


def simulated(policy, rounds, runs):
    scenario = {"preferences": "hard", "items": ITEMS, "availability": "independent:0.5"}
    return wd.simulate(policy, **scenario, rounds=rounds, runs=runs, distinct=True)


def compare(policy, rounds, runs):
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "arena.db")
        regrets = [regret_through_arena(store, policy, rounds, seed) for seed in range(runs)]
    mean, stderr = mean_and_error(regrets)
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
    print_table(
        f"Regret of {flags.policies[0]} for {flags.votes:,} votes, with 5% of duels answered",
        ["The others", f"Arena, {flags.runs} runs", f"Learner, {10 * flags.runs} runs", "Ratio"],
        (compare_clicks(flags.policies[0], flags.votes, flags.runs, x) for x in (False, True)),
    )


if __name__ == "__main__":
    main()
