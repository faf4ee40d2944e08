"""Simulated cases in which `best` could contradict itself, or misjudge the votes still to come."""

import numpy as np
from scipy.special import expit

from tests.standings.looking import TRAP
from tests.standings.simulated import records
from wakeduel.lab.scenarios.preferences import from_gap, instance


def _rated(strengths):
    return expit(strengths[:, None] - strengths)


#: The true chances, and the numbers of votes after which a forecast is taken.
FORECASTS = {
    "Hard, 10 items": (instance("hard", 10), (300, 1000)),
    "The trap": (TRAP, (200, 500)),
    "2 items at 57:43": (from_gap(0.07, 2), (40, 120)),
    "5 items": (_rated(np.linspace(1.2, 0, 5)), (100, 300)),
    "15 items": (_rated(np.linspace(2.5, 0, 15)), (300, 900)),
    "3 items at 62:38": (from_gap(0.12, 3), (30, 90)),
    "7 items, two of them close": (_rated(np.array([1, 0.8, 0.2, 0, -0.3, -0.5, -1])), (150, 500)),
    "12 items in three tiers": (_rated(np.repeat([1.0, 0.5, -0.3], [1, 4, 7])), (150, 450)),
}


def upset(wins, losses):
    """`a` has this record against b, c and d. Absent items rout it, and are routed by those."""
    return records(
        *[("a", rival, wins, losses) for rival in "bcd"],
        *[(absent, "a", 900, 10) for absent in "uvwxyz"],
        *[(rival, absent, 900, 10) for rival in "bcd" for absent in "uvwxyz"],
    )


def disagreements(best):
    """The rules between an answer's fields that it breaks. It has two available items or more."""
    sure, unopposed = best.state in ("likely", "proven"), not best.rivals
    rules = {
        "decided is at least likely": sure or not best.decided,
        "likely is a chance of 95%": sure == (best.probability >= 0.95) or best.state == "cycle",
        "proven is decided": best.decided or best.state != "proven",
        "decided is having no rival": best.decided == unopposed,
        "decided needs no votes": best.decided == (best.votes_needed == 0),
        "a next pair is for an open question": (best.next_pair is None)
        == (best.decided or best.state == "cycle"),
        "the item is no rival": best.item not in best.rivals,
        "the item is the first contender": best.contenders[:1] == [best.item]
        or best.state in ("cycle", "no-data"),
        "a proof leaves one contender": best.state != "proven"
        or best.goal != "condorcet"
        or best.contenders == [best.item],
        "a cycle has no best": best.state != "cycle" or not (best.contenders or best.decided),
        "only a margin gives a cycle's item a chance": best.state != "cycle"
        or best.within > 0
        or best.probability <= 0.05,
    }
    return [rule for rule, holds in rules.items() if not holds]
