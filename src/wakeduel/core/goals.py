"""What "best" means: beating every other item, beating the most, or the highest mean chance."""

from typing import Literal, get_args

import numpy as np

from wakeduel.core.counts import Floats
from wakeduel.core.errors import WakeduelError, quoted, suggestion

Goal = Literal["condorcet", "copeland", "borda"]
GOALS: tuple[Goal, ...] = get_args(Goal)
DEFAULT_GOAL: Goal = "condorcet"


def check_goal(goal: object) -> Goal:
    """None stands for the default."""
    name = DEFAULT_GOAL if goal is None else str(goal).strip().lower()
    for known in GOALS:
        if name == known:
            return known
    raise WakeduelError(
        f"Unknown goal {quoted(goal)}.{suggestion(name, GOALS)} The goals are condorcet (beats "
        "every other item; the default), copeland (beats the most) and borda (highest mean chance)."
    )


def credit(chances: Floats, goal: Goal) -> Floats:
    """What each chance adds to an item's Copeland or Borda score: the mean over its opponents."""
    return chances if goal == "borda" else (np.sign(chances - 0.5) + 1) / 2
