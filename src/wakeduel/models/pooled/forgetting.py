"""Forgetting what the pooled model knows of one item, but not what its votes said of the others.

Most items have met little but the leader, so dropping the leader's votes would leave them all
unknown. Their places are kept as made-up votes against an anchor: one more item, never shown.
"""

import math
from dataclasses import replace

from wakeduel.core.compiled import rare_kernel
from wakeduel.core.counts import Counts
from wakeduel.models.pooled.model import Model, absorb

# A pair never fades to nothing, because the model would then list it a second time.
_LEAST_VOTES = 1e-3


def with_anchor(counts: Counts) -> Counts:
    return replace(counts, items=(*counts.items, ""))


@rare_kernel
def forget(model: Model, item: int, kept_votes: float) -> None:
    """Shrink the item's record to so many votes. The model must have been fitted `with_anchor`."""
    points, anchor, total = model.points, len(model.points) - 1, 0.0
    for other in range(len(points)):
        total += points[item, other] + points[other, item]
    kept, votes_seen = min(kept_votes / total, 1.0), model.seen.votes
    for other in range(len(points)):
        won, lost = points[item, other], points[other, item]
        if won + lost < _LEAST_VOTES:
            continue
        points[item, other], points[other, item] = kept * won, kept * lost
        # A pair's votes place `other` only as far as the item's remaining votes place the item.
        information = (1.0 - kept) * won * lost / (won + lost) * (1.0 - (won + lost) / total)
        if other != anchor and information > _LEAST_VOTES:
            odds = math.exp(model.strength[other] - model.strength[anchor])
            absorb(model, other, anchor, information * (1.0 + odds), information * (1.0 + 1 / odds))
    model.seen.votes = votes_seen
    model.seen.votes_at_fit = 0  # so that the next vote brings a refit
