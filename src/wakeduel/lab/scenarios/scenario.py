"""A scenario, and how the words, arrays and files that users give become one."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wakeduel.core.counts import Floats, check_item_count
from wakeduel.core.errors import WakeduelError, quoted, suggestion, whole_number
from wakeduel.core.goals import DEFAULT_GOAL, Goal, check_goal
from wakeduel.core.rankings import check_size
from wakeduel.core.segments import MAX_SEGMENTS
from wakeduel.lab.scenarios import availability as who
from wakeduel.lab.scenarios.availability import Availability
from wakeduel.lab.scenarios.preferences import (
    INSTANCES,
    check_matrix,
    from_gap,
    from_scores,
    has_scores,
    instance,
)


class Order(NamedTuple):
    #: Each item's place when the items are sorted by how many others they beat.
    place: NDArray[np.uint32]
    #: Whether the first item of any set in that order is its best, with no choice that matters.
    total: bool


class Change(NamedTuple):
    #: The first round under these preferences.
    round: int
    preferences: Floats


@dataclass(frozen=True, eq=False)
class Scenario:
    preferences: Floats
    availability: Availability
    rounds: int
    #: A few words for titles, such as "hard, 10 items, independent:0.5".
    description: str
    goal: Goal = DEFAULT_GOAL
    changes: tuple[Change, ...] = ()
    #: The standard deviation of the step that each item's log-score takes between rounds.
    drift: float = 0.0
    #: The chance that a duel is tied, whoever meets.
    ties: float = 0.0
    segments: int = 1
    #: The standard deviation of what each segment adds to each item's log-score.
    spread: float = 0.0
    #: How many items a duel shows, and how many of their places the voter names.
    size: int = 2
    places: int = 1

    @property
    def plain(self) -> bool:
        """Whether it is the paper's setting: its regret, one set of preferences, pairs, no ties."""
        varied = self.goal != DEFAULT_GOAL or self.changes or self.drift or self.ties
        return not varied and (self.segments, self.size) == (1, 2)

    @property
    def items(self) -> int:
        return len(self.preferences)

    @cached_property
    def order(self) -> Order:
        matrix = self.preferences
        ranked = np.lexsort((-matrix.sum(axis=1), -(matrix > 0.5).sum(axis=1)))
        table = matrix[np.ix_(ranked, ranked)]
        # Tied items may stand in either order only if they are alike against everyone.
        tier = np.append(0, np.cumsum((table[1:] != table[:-1]).any(axis=1)))
        total = bool(((table > 0.5) == (tier[:, None] < tier)).all())
        return Order(np.argsort(ranked).astype(np.uint32), total)


Description = str | os.PathLike[str] | ArrayLike

DEFAULT_ITEMS, DEFAULT_ROUNDS = 10, 10_000
MAX_ROUNDS = 10**12
_MOST_CHANGED_CHANCES = 10**8
_WIDEST_SPREAD = 5

_PREFERENCES = (*INSTANCES, "gap:0.1", "scores:3,2,1")
_AVAILABILITY = ("always", "independent:0.5", *who.CORRELATED, "pairs", "adaptive:0.5")


def make_scenario(
    preferences: Description = "hard",
    availability: Description = "independent:0.5",
    items: int | None = None,
    rounds: int | None = None,
    *,
    goal: str | None = None,
    changes: Mapping[int, Description] | None = None,
    drift: float = 0.0,
    ties: float = 0.0,
    segments: int = 1,
    spread: float = 0.0,
    size: int = 2,
    places: int = 1,
) -> Scenario:
    """`items` defaults to what the preferences fix, and `rounds` to what the schedule does."""
    goal, drift, ties = (
        check_goal(goal),
        check_fraction("drift", drift),
        check_fraction("ties", ties),
    )
    if rounds is not None:
        rounds = whole_number("rounds", rounds, 1, MAX_ROUNDS)
    matrix = make_preferences(preferences, items)
    rule = _availability(availability, len(matrix), rounds or DEFAULT_ROUNDS)
    if rule.kind == who.SCHEDULE and (length := int(rule.last_rounds[-1])) <= MAX_ROUNDS:
        if rounds and rounds > length:
            raise WakeduelError(
                f"The schedule has {length:,} rounds, fewer than the {rounds:,} asked for. "
                "Lengthen it, or leave out the number of rounds."
            )
        rounds = rounds or length
    rounds = rounds or DEFAULT_ROUNDS
    made = () if changes is None else _changes(changes, len(matrix), rounds)
    words = (
        _label(preferences, "own preferences"),
        f"{len(matrix):,} items",
        _label(availability, "own schedule"),
        f"goal {goal}" if goal != DEFAULT_GOAL else "",
        _changes_label([change.round for change in made]),
        f"drift {drift:g}" if drift else "",
        f"ties {ties:g}" if ties else "",
    )
    scenario = Scenario(
        matrix, rule, rounds, ", ".join(filter(None, words)), goal, made, drift, ties
    )
    return _with_size(_with_segments(scenario, segments, spread), size, places)


def _with_segments(scenario: Scenario, segments: int, spread: float) -> Scenario:
    segments, spread = whole_number("segments", segments, 1, MAX_SEGMENTS), check_spread(spread)
    if segments == 1:
        if spread:
            raise WakeduelError("spread says how segments differ. Give segments too, such as 20.")
        return scenario
    words = f"{scenario.description}, {segments} segments with a spread of {spread:g}"
    return replace(scenario, description=words, segments=segments, spread=spread)


def _with_size(scenario: Scenario, size: int, places: int) -> Scenario:
    size = check_size(size)
    places = min(whole_number(f"With a size of {size}, places", places, 1, size), size - 1)
    if size == 2:
        return scenario
    if size > scenario.items:
        raise WakeduelError(f"A size of {size} needs more than {scenario.items} items. Add items.")
    if not all(map(has_scores, [scenario.preferences, *(x.preferences for x in scenario.changes)])):
        raise WakeduelError(
            "Duels of more than two need a score for each item, and no scores give these "
            "preferences. Use easy, medium, hard or scores:3,2,1."
        )
    named = (
        "the winner" if places == 1 else "all places" if places == size - 1 else f"{places} places"
    )
    words = f"{scenario.description}, {size} shown and {named} named"
    return replace(scenario, description=words, size=size, places=places)


def check_spread(spread: object) -> float:
    if (
        isinstance(spread, Real)
        and not isinstance(spread, bool)
        and 0 <= float(spread) <= _WIDEST_SPREAD
    ):
        return float(spread) or 0.0
    raise WakeduelError(
        f"spread must be a number from 0 to {_WIDEST_SPREAD}, such as 0.3, not {quoted(spread)}."
    )


def check_fraction(name: str, value: object) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and not value < 0 and value <= 1:
        return float(value) or 0.0  # never -0.0
    example = 0.005 if name == "drift" else 0.2
    raise WakeduelError(
        f"{name} must be a number from 0 to 1, such as {example}, not {quoted(value)}."
    )


def read_changes(written: Iterable[tuple[str, str]]) -> dict[int, str]:
    """Changes whose rounds are still text, as on the command line and in a sweep's spec."""
    changes: dict[int, str] = {}
    for text, preferences in written:
        if not re.fullmatch(r"\d(_?\d){0,18}|\d{1,3}(,\d{3}){1,5}", text.strip()):
            raise WakeduelError(
                f"A change starts with its round, a whole number such as 5000, not {quoted(text)}."
            )
        if (first := int(text.replace(",", ""))) in changes:
            raise WakeduelError(f"There are two changes at round {first:,}. Remove one.")
        if not preferences.strip():
            raise WakeduelError(f"The change at round {first:,} lacks its preferences, as in easy.")
        changes[first] = preferences.strip()
    return changes


def _changes(changes: Mapping[int, Description], items: int, rounds: int) -> tuple[Change, ...]:
    if not isinstance(changes, Mapping):
        raise WakeduelError(
            f"changes must map rounds to preferences, as in {{5_000: 'easy'}}, "
            f"not {quoted(changes)}."
        )
    if len(changes) * items**2 > _MOST_CHANGED_CHANCES:
        raise WakeduelError(
            f"With {items:,} items the limit is {_MOST_CHANGED_CHANCES // items**2:,} changes, "
            f"not {len(changes):,}, since each holds a matrix. Use fewer, or drift."
        )
    made = []
    for start, description in changes.items():
        first = whole_number("The round of a change", start, 1)
        if first > rounds:
            raise WakeduelError(
                f"The change at round {first:,} would never come in {rounds:,} rounds. "
                "Move it, or ask for more rounds."
            )
        try:
            matrix = _matrix(description, items)
        except WakeduelError as error:
            raise WakeduelError(f"In the change at round {first:,}: {error}") from None
        if len(matrix) != items:
            raise WakeduelError(
                f"The change at round {first:,} has {len(matrix):,} items, but the scenario has "
                f"{items:,}. List the same items in both; availability says who comes and goes."
            )
        made.append(Change(first, matrix))
    return tuple(sorted(made, key=lambda change: change.round))


def _changes_label(rounds: Sequence[int]) -> str:
    if len(rounds) == 1:
        return f"a change at round {rounds[0]:,}"
    return f"{len(rounds):,} changes" if rounds else ""


def make_preferences(description: Description, items: int | None = None) -> Floats:
    if items is not None:
        check_item_count(items := whole_number("items", items, 2))
    matrix = _matrix(description, items or DEFAULT_ITEMS)
    if items and items != len(matrix):
        raise WakeduelError(
            f"The preferences have {len(matrix):,} items, but {items:,} were asked for. "
            "Leave out the number of items."
        )
    return matrix


def _matrix(description: Description, items: int) -> Floats:
    if not isinstance(description, str | os.PathLike):
        flat = isinstance(description, Sequence) and not any(
            isinstance(x, Sized) for x in description
        )
        if flat or len(getattr(description, "shape", ())) == 1:
            return from_scores(description)
        return check_matrix(_aligned(description))
    name, argument = _split(description)
    if name in INSTANCES and argument is None:
        return instance(name, items)
    if name == "gap":
        return from_gap(_number(argument or "", "gap:0.1"), items)
    if name == "scores":
        return from_scores([_number(part, "scores:3,2,1") for part in (argument or "").split(",")])
    from wakeduel.lab.scenarios.matrix_file import read_matrix

    return read_matrix(_existing(description, "preferences", _PREFERENCES))


def _aligned(matrix: Any) -> Any:
    """A pandas frame may label its columns in another order than its rows."""
    if (
        hasattr(matrix, "loc")
        and matrix.index.is_unique
        and set(matrix.index) == set(matrix.columns)
    ):
        return matrix[matrix.index]
    return matrix


def _availability(description: Description, items: int, rounds: int) -> who.Availability:
    if not isinstance(description, str | os.PathLike):
        return who.from_table(description, items)
    name, argument = _split(description)
    if name in ("independent", "adaptive"):
        chance = 0.5 if argument is None else _number(argument, f"{name}:0.5")
        return who.independent(chance, adaptive=name == "adaptive")
    if argument is None:
        if name == "always":
            return who.always(items)
        if name == "pairs":
            return who.pairs(items, rounds)
        if name in who.CORRELATED:
            return who.correlated(name, items)
    from wakeduel.lab.scenarios.schedule_file import read_schedule

    path = _existing(description, "availability", _AVAILABILITY)
    return who.from_table(read_schedule(path, items), items)


def _split(description: str | os.PathLike[str]) -> tuple[str, str | None]:
    name, colon, argument = (
        description.partition(":") if isinstance(description, str) else ("",) * 3
    )
    return name.strip().lower(), argument if colon else None


def _number(text: str, example: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise WakeduelError(f"Expected a number, as in {example}, not {quoted(text)}.") from None


def _existing(description: str | os.PathLike[str], what: str, valid: Sequence[str]) -> Path:
    text = os.fspath(description)
    if not os.path.exists(text):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise WakeduelError(
            f"Unknown {what} {quoted(text, 200)}: it is neither a file nor one of "
            f"{', '.join(valid)}.{suggestion(text, valid)}"
        )
    return Path(text)


def beside(home: Path, text: str) -> str | Path:
    """The file of this name in `home`, or else in the current folder; or else the text."""
    name = os.path.expanduser(text) if "\0" not in text else text  # noqa: PTH111 (never raises)
    return next((path for path in (home / name, Path(name)) if os.path.isfile(path)), text)  # noqa: PTH113


def _label(description: Description, otherwise: str) -> str:
    return Path(description).name if isinstance(description, str | os.PathLike) else otherwise
