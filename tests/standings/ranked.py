"""Simulated votes on more than two items."""

import numpy as np

from wakeduel.core.context import Context, Label
from wakeduel.core.rankings import Ranking, Rankings
from wakeduel.core.votes import OUTCOMES, VoteLog


def log_of(votes, features=None, **labels):
    """`features` holds, by name, a list of numbers for each vote."""
    items = tuple(dict.fromkeys(name for vote in votes for name in vote.items))
    numbers = [[items.index(name) for name in vote.items] for vote in votes]
    large = [row for row, vote in enumerate(votes) if len(vote.items) > 2]

    def flat(lists, kind):
        return np.array([x for row in large for x in lists[row]], kind)

    rankings = Rankings(
        np.array([len(x) * (len(x) > 2) for x in numbers]),
        flat(numbers, np.int32),
        flat([vote.places for vote in votes], np.int32),
        {name: flat(lists, float) for name, lists in (features or {}).items()},
    )
    context = Context(
        None,
        {name: Label.of(map(str, texts)) for name, texts in labels.items()},
        {name: np.array([x[:2] for x in lists], float) for name, lists in (features or {}).items()},
    )
    left, right = np.array([x[:2] for x in numbers], np.int32).T
    outcome = np.array([OUTCOMES.index(vote.outcome) for vote in votes], np.int8)
    return VoteLog(
        items, left, right, outcome, context=context, rankings=rankings if large else None
    )


def drawn(rng, shown, utilities, told="all"):
    """A Plackett-Luce order, of which is told: all, the first few places, or "best-worst"."""
    ranks = (-(utilities + rng.gumbel(size=len(shown)))).argsort().argsort()
    if told == "best-worst":
        ranks = (ranks > 0).astype(int) + (ranks == len(shown) - 1)
    elif told != "all":
        ranks = np.minimum(ranks, told)
    return Ranking.of([f"item{x:02}" for x in shown], ranks.tolist())
