"""What an arena remembers besides its policy: its goal, and how its votes fade."""

import json
from functools import lru_cache
from typing import NamedTuple

from wakeduel.core.goals import DEFAULT_GOAL, Goal, check_goal
from wakeduel.core.views import read_half_life


class Settings(NamedTuple):
    goal: Goal = DEFAULT_GOAL
    #: As it was given: "500" or "90d".
    half_life: str | None = None


def check_settings(goal: object, half_life: object) -> dict[str, str | None]:
    """Those that are given. None in the result restores the default."""
    changes: dict[str, str | None] = {}
    if goal is not None:
        changes["goal"] = None if (name := check_goal(goal)) == DEFAULT_GOAL else name
    if half_life is not None:
        text = str(half_life).strip().lower().removesuffix(".0")
        changes["half_life"] = read_half_life(half_life) and text
    return changes


def changed(stored: str | None, changes: dict[str, str | None]) -> str | None:
    kept = {name: x for name, x in (json.loads(stored or "{}") | changes).items() if x is not None}
    return json.dumps(kept, sort_keys=True) if kept else None


@lru_cache(maxsize=64)
def decode(stored: str | None) -> Settings:
    return Settings(**json.loads(stored or "{}"))
