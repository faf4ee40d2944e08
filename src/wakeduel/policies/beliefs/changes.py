"""The test for change: CUSUMs (Page 1954) on each item's surprises, written as bets.

An alarm reopens the item's variance and forgets its records. The bar rises with the item's votes,
or else false alarms would come at a steady rate, and regret would grow with them.
"""

import math

from wakeduel.core.compiled import kernel, rare_kernel
from wakeduel.policies.beliefs.state import PRIOR_VARIANCE, Beliefs

# The stakes, which suit changes of about as many log-odds; and the variance that each alarm adds.
_SMALL, _LARGE = 0.3, 0.9
_AFTER_SMALL, _AFTER_LARGE = 0.1, 0.3
_ALARM = math.exp(8.5)
_PATIENT_AFTER, _PATIENCE = 50_000.0, 3.0


@kernel
def watch(beliefs: Beliefs, item: int, surprise: float) -> None:
    """`surprise` is the item's points in one vote, less those that were expected."""
    rises, falls = beliefs.items[item]["rises"], beliefs.items[item]["falls"]
    rises[0] = max(rises[0] * (1.0 + _SMALL * surprise), 1.0)
    rises[1] = max(rises[1] * (1.0 + _LARGE * surprise), 1.0)
    falls[0] = max(falls[0] * (1.0 - _SMALL * surprise), 1.0)
    falls[1] = max(falls[1] * (1.0 - _LARGE * surprise), 1.0)
    if max(rises[0], rises[1], falls[0], falls[1]) > _ALARM:
        _reopen_if_changed(beliefs, item)


@rare_kernel
def _reopen_if_changed(beliefs: Beliefs, item: int) -> None:
    own = beliefs.items[item]
    rises, falls = own["rises"], own["falls"]
    bar = _ALARM * (1.0 + own["votes"] / _PATIENT_AFTER) ** _PATIENCE
    is_large = max(rises[1], falls[1]) > bar
    if is_large or max(rises[0], falls[0]) > bar:
        added = _AFTER_LARGE if is_large else _AFTER_SMALL
        own["variance"] = min(own["variance"] + added, PRIOR_VARIANCE)
        own["era"], own["alone"] = own["era"] + 1, 0.0
        rises[0] = rises[1] = falls[0] = falls[1] = 1.0


@kernel
def hint(beliefs: Beliefs, item: int, of_rise: bool) -> float:
    """From 1 up: how much its latest votes suggest a rise, or else a fall."""
    bets = beliefs.items[item]["rises"] if of_rise else beliefs.items[item]["falls"]
    return float(max(bets[0], bets[1]))
