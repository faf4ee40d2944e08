"""A search for instances on which the default stays wrong. All votes are simulated.

python -m benchmarks.upsets [--first 0] [--instances 100]

In every instance each available set has an item that beats the rest, as the paper assumes, but no
ratings need fit the chances, and some items seldom meet.
"""

import argparse

import numpy as np
from scipy.special import expit

import wakeduel as wd
from benchmarks.tables import at_most, print_table

ROUNDS = 4_000_000


def upset(rounds, never_available=0, seed=0):
    """30 rated items, but the last beats the first three, which it meets only all together."""
    random = np.random.default_rng(seed)
    strengths = np.append(np.linspace(2, -2, 30), np.zeros(never_available))
    chances = expit(strengths[:, None] - strengths)
    chances[29, :3] = 0.7, 0.52, 0.6
    chances[:3, 29] = 1 - chances[29, :3]
    sets = [[i, j] for i in range(30) for j in range(i) if i < 29 or j >= 3]
    shares = np.append(np.full(len(sets), 0.9 / len(sets)), 0.1)
    return _scenario(chances, [*sets, [0, 1, 2, 29]], shares, rounds, random)


def instance(number, rounds=ROUNDS):
    random = np.random.default_rng(number)
    size = random.integers(4, 31)
    strengths = np.sort(random.normal(0, random.choice([0.3, 1, 2]), size))[::-1]
    chances = expit(strengths[:, None] - strengths)
    # Some pairs keep only their order, and some not even that.
    strays = random.random((size, size)) < random.choice([0.02, 0.2, 1])
    flips = random.random((size, size)) < random.choice([0, 0.3, 0.5])
    gaps = random.choice([0.02, 0.05, 0.1, 0.2, 0.45], (size, size))
    upper = np.triu(np.where(strays, np.where(flips, -gaps, gaps), chances - 0.5), 1)
    chances = 0.5 + upper - upper.T
    sets, wanted, largest = [], random.choice([5, 30, 200]), random.choice([3, 6, size])
    while len(sets) < wanted:
        members = random.permutation(size)[: random.integers(2, largest + 1)]
        if (chances[np.ix_(members, members)] >= 0.5).all(axis=1).any():
            sets.append(members)
    shares = random.dirichlet(np.full(wanted, random.choice([0.3, 3])))
    return _scenario(chances, sets, shares, rounds, random)


def _scenario(chances, sets, shares, rounds, random):
    table = np.zeros((len(sets), len(chances)), bool)
    for row, members in zip(table, sets, strict=True):
        row[members] = True
    return {
        "preferences": chances,
        "availability": table[random.choice(len(sets), rounds, p=shares)],
    }


def growth(policy, scenario, distinct, runs=1):
    """The regret after a quarter, a half and all of the rounds."""
    result = wd.simulate(policy, **scenario, distinct=distinct, runs=runs)
    return np.interp(
        np.array([0.25, 0.5, 1]) * result.checkpoints[-1], result.checkpoints, result.curve
    )


def is_straight(regrets):
    """A straight line gains twice as much in the second half as in the quarter before."""
    quarter, half, whole = regrets
    return whole > 2 * quarter and whole - half > 1.6 * (half - quarter)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--instances", type=int, default=100)
    flags = parser.parse_args()
    found = []
    for number in range(flags.first, flags.first + flags.instances):
        scenario = instance(number)
        for distinct in (True, False):
            ours, theirs = (growth(x, scenario, distinct) for x in ("pooled-ts", "sldb-ucb"))
            found.append((number, distinct, ours, theirs))
    found.sort(key=lambda row: (row[3][2] - row[3][0]) - (row[2][2] - row[2][0]))
    print_table(
        f"Regret after 1, 2 and 4 million rounds: the worst ten of {len(found)} runs",
        ["Instance", "Items must differ", "`pooled-ts`", "`sldb-ucb`"],
        ([*row[:2], *(", ".join(f"{x:,.0f}" for x in y) for y in row[2:])] for row in found[:10]),
    )
    stuck = [row[:2] for row in found if is_straight(row[2]) and not is_straight(row[3])]
    print(f"Straight where sldb-ucb is not: {at_most(len(stuck), 0, 'd')}", *stuck)
    print(f"Above sldb-ucb at the end: {sum(row[2][2] > row[3][2] for row in found)}\n")
    print_table(
        "The upset: a million rounds, different items required, 20 runs",
        ["Items that are never available", "Regret"],
        (
            [more, at_most(growth("pooled-ts", upset(10**6, more), True, 20)[2], 600, ".0f")]
            for more in (0, 300)
        ),
    )


if __name__ == "__main__":
    main()
