"""Do the intervals hold the truth, and is `proven` rarely wrong? All votes are simulated.

python -m benchmarks.coverage
"""

from collections import Counter
from itertools import pairwise, product

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from tests.standings.simulated import held, names, outcome_chances, uniform_votes
from wakeduel.core.counts import Counts
from wakeduel.standings.proofs import proven_pairs
from wakeduel.standings.best import find_best
from wakeduel.standings.board import from_counts

TIES = (0.0, 0.3)


def shares(boards):
    """Of the ranked items: intervals that hold the true rating, ranges that hold the true rank."""
    return np.mean([pair for board, truth in boards for pair in held(board, truth)], axis=0)


def uniform_boards(rng, items, votes, ties):
    for _ in range(max(8000 // items, 100)):
        strengths = rng.normal(0, 0.7, items)
        yield from_counts(uniform_votes(rng, strengths, votes, ties)), strengths


def gathered_boards(rng, items, votes, ties, share_available):
    labels = names(items)
    index = {name: place for place, name in enumerate(labels)}
    for run in range(3000 // items):
        strengths = rng.normal(0, 0.7, items)
        win, tie = outcome_chances(strengths, ties)
        learner = wd.Learner("pooled-ts", seed=run, distinct=True)
        awake = rng.random((2 * votes, items)) < share_available
        for present, draw in zip(awake[awake.sum(axis=1) > 1], rng.random(votes), strict=False):
            left, right = learner.choose([labels[at] for at in np.flatnonzero(present)])
            pair = index[left], index[right]
            outcome = "left" if draw < win[pair] else "tie" if draw > 1 - tie[pair] else "right"
            learner.update(left, right, outcome)
        yield learner.leaderboard(), strengths


def ever_said(rng, run, items, votes, ties, policy):
    """What a user who looks after every vote on equal items ever sees."""
    labels, seen = names(items), set()
    learner = wd.Learner(policy, seed=run, distinct=True)
    first, second = np.triu_indices(items, 1)
    place = {
        (labels[i], labels[j]): at for at, (i, j) in enumerate(zip(first, second, strict=True))
    }
    records = np.zeros((3, len(first)), np.int64)
    counts = Counts(tuple(labels), first, second, *records)  # a live view of `records`
    for code in rng.choice(3, votes, p=[(1 - ties) / 2, (1 - ties) / 2, ties]):
        pair = tuple(sorted(learner.choose(labels)))
        learner.update(*pair, ("left", "right", "tie")[code])
        records[code, place[pair]] += 1
        # The state cannot be "proven" before some pair is, so the full answer can wait until then.
        if len(proven_pairs(counts)[0]):
            seen.add("pair")
            if learner.best().state == "proven":
                return seen | {"all"}
    return seen


def uniform_rows(rng):
    for items, votes in (
        (2, 200),
        (10, 300),
        (10, 3000),
        (20, 10_000),
        (100, 5000),
        (100, 100_000),
    ):
        found = [shares(uniform_boards(rng, items, votes, ties)) for ties in TIES]
        cells = (f"{x:.1%}{'' if 0.93 <= x <= 0.97 else ', MISSED'}" for x, _ in found)
        yield f"{items} items, {votes:,} votes", *cells, f"{min(x for _, x in found):.1%}"


def gathered_rows(rng):
    for votes, share in product((500, 3000), (1.0, 0.5)):
        found = [shares(gathered_boards(rng, 10, votes, ties, share)) for ties in TIES]
        cells = (f"{x:.1%}" for x, _ in found)
        yield f"{votes:,} votes, {share:.0%} available", *cells, f"{min(x for _, x in found):.1%}"


def proof_rows(rng, runs, votes):
    for items, ties, policy in (
        (2, 0.0, "uniform"),
        (2, 0.3, "uniform"),
        (3, 0.0, "pooled-ts"),
        (10, 0.0, "pooled-ts"),
    ):
        said = Counter(
            what for run in range(runs) for what in ever_said(rng, run, items, votes, ties, policy)
        )
        cells = (at_most(100 * said[what] / runs, 5, ".1f") for what in ("all", "pair"))
        yield f"{items} items, {ties:.0%} ties, {policy}", *cells


def probability_rows(rng, boards):
    answers = []
    for _ in range(boards):
        strengths = rng.normal(0, 0.7, 10)
        votes = int(10 ** rng.uniform(2, 4))
        best = find_best(uniform_votes(rng, strengths, votes))
        answers.append((best.probability, best.item == names(10)[strengths.argmax()]))
    stated, right = np.transpose(answers)
    for low, high in pairwise((0, 0.5, 0.8, 0.95, 1)):
        band = (low < stated) & (stated <= high)
        means = (f"{x[band].mean():.1%}" for x in (stated, right))
        yield f"{low:.0%} to {high:.0%}", band.sum(), *means


if __name__ == "__main__":
    generators = np.random.default_rng(0).spawn(4)
    headings = ["", "Intervals, no ties", "Intervals, 30% ties", "Rank ranges, the lower"]
    print_table(
        "How often the truth is held, on uniform pairs (target for intervals: 93% to 97%)",
        headings,
        uniform_rows(generators[0]),
    )
    print_table(
        "The same on pairs that pooled-ts chose among 10 items (no target)",
        headings,
        gathered_rows(generators[1]),
    )
    print_table(
        "The stated probability, on 10 items and 100 to 10,000 votes (no target)",
        ["Probability", "Boards", "Stated, on average", "Truly the best"],
        probability_rows(generators[2], boards=4000),
    )
    print_table(
        "Equal items, a look after each of 1,000 votes: % of 500 runs that ever say proven",
        ["", "Among all items", "Among any two"],
        proof_rows(generators[3], runs=500, votes=1000),
    )
