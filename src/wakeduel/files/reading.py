"""The user's choices on how to read votes. Each is needed only where the source is unclear."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from wakeduel.core.errors import WakeduelError, printable, quoted, suggestion

_TOGETHER = (("left", "right"), ("left_score", "right_score"), ("left_value", "right_value"))
_EXCLUSIVE = (
    ("outcome", "winner", "left_score", "wins", "place", "score"),
    ("left", "loser", "entrant"),
    ("left", "place", "score"),
    ("left_value", "loser", "left_score", "wins"),
)
#: The fields of `Reading` that name a column of context, and so say nothing on the layout.
CONTEXT_CHOICES = ("voter", "prompt", "time")
UNRANKED_LAST = "To count the unranked as behind the ranked, give --unranked last"

#: Some fields of `Reading`, with their values.
Option = Mapping[str, str]


class UnclearError(WakeduelError):
    """A source that can be read in several ways. `read_votes` adds the options, as flags."""

    def __init__(self, problem: str, options: Iterable[Option] = (), advice: str = "") -> None:
        """Without `options`, they are guessed from the table. `advice` is for when none works."""
        super().__init__(f"{problem} {advice}".rstrip())
        self.problem, self.options = problem, list(options)


def _choice(metavar: str, description: str) -> Any:
    return field(default=None, metadata={"metavar": metavar, "help": description})


def flag(choice: str) -> str:
    """The command line's spelling of a field of `Reading`."""
    return "--" + choice.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Every field is a keyword in Python and a flag on the command line."""

    left: str | None = _choice("COLUMN", "The column of the first item, or several: model+size.")
    right: str | None = _choice("COLUMN", "The column of the second item.")
    outcome: str | None = _choice(
        "COLUMN", "The column that says who won, or gives an order: b;a;c."
    )
    winner: str | None = _choice("COLUMN", "The winner's column.")
    loser: str | None = _choice("COLUMN", "The loser's column.")
    left_score: str | None = _choice("COLUMN", "The first item's score. The higher score wins.")
    right_score: str | None = _choice("COLUMN", "The second item's score.")
    wins: str | None = _choice("COLUMN", "How often the first item won, in counts per pair.")
    losses: str | None = _choice("COLUMN", "How often the second item won.")
    ties: str | None = _choice("COLUMN", "How often the two tied.")
    entrant: str | None = _choice("COLUMN", "The item, where each entrant has a row of its own.")
    place: str | None = _choice("COLUMN", "What orders a ranking's entrants, where low is better.")
    score: str | None = _choice("COLUMN", "What orders them, where high is better.")
    unranked: str | None = _choice("last", "Put what a ranking leaves out behind what it ranks.")
    count: str | None = _choice("COLUMN", "How many votes a row stands for, or 'none'.")
    vote_id: str | None = _choice("COLUMN", "Rows with the same id are one vote. Or 'none'.")
    valid: str | None = _choice("COLUMN", "Rows that are false here are left out. Or 'none'.")
    voter: str | None = _choice("COLUMN", "Who cast each vote, or 'none'.")
    prompt: str | None = _choice("COLUMN", "The prompt that the two items answered, or 'none'.")
    time: str | None = _choice("COLUMN", "When each vote was cast, or 'none'.")
    outcome_is: str | None = _choice("side|name", "Whether the outcome is a side or a name.")
    left_value: str | None = _choice("VALUE", "The outcome that means the first item won.")
    right_value: str | None = _choice("VALUE", "The outcome that means the second item won.")
    tie_value: str | None = _choice("VALUE", "The outcome that means a tie.")
    names: str | None = _choice("exact", "Keep apart the names that differ in case or spacing.")
    sheet: str | None = _choice("NAME", "The sheet of a workbook, or the key in JSON.")
    encoding: str | None = _choice("NAME", "The encoding of a text file, such as cp1251.")

    def __post_init__(self) -> None:
        for choice in fields(self):
            value = getattr(self, choice.name)
            if isinstance(value, int | float):  # left_value=1, or a frame's numbered column
                object.__setattr__(self, choice.name, str(value))
            elif value is not None and not isinstance(value, str):
                raise WakeduelError(f"{choice.name} must be text, not {quoted(value)}.")
        if self.outcome_is not in (None, "side", "name"):
            raise WakeduelError(f"--outcome-is is 'side' or 'name', not {quoted(self.outcome_is)}.")
        for name, only in (("names", "exact"), ("unranked", "last")):
            if (value := getattr(self, name)) not in (None, only):
                raise WakeduelError(f"{flag(name)} is '{only}' or left out, not {quoted(value)}.")
        for first, second in _TOGETHER:
            if (getattr(self, first) is None) != (getattr(self, second) is None):
                raise WakeduelError(f"Give {flag(first)} and {flag(second)} together.")
        for choices in _EXCLUSIVE:
            if len(given := [flag(x) for x in choices if getattr(self, x) is not None]) > 1:
                raise WakeduelError(f"Give {given[0]} or {given[1]}, not both.")
        if self.loser is not None and self.winner is None:
            raise WakeduelError("--loser needs --winner too.")
        if self.wins is None and (self.losses is not None or self.ties is not None):
            raise WakeduelError("--losses and --ties need --wins too.")
        values = [x for x in (self.left_value, self.right_value, self.tie_value) if x is not None]
        if len({value.strip().casefold() for value in values}) < len(values):
            raise WakeduelError("--left-value, --right-value and --tie-value must all differ.")

    def columns(self) -> dict[str, str]:
        """The columns that the user named, by choice."""
        return {
            choice.name: value
            for choice in fields(self)
            if choice.metadata["metavar"] == "COLUMN"
            and (value := getattr(self, choice.name)) is not None
            and not self.declines(choice.name)
        }

    def flags(self) -> str:
        """As typed in a shell. A line break in a header or a value matches a space."""
        given = {flag(x): value for x, value in asdict(self).items() if value is not None}
        return " ".join(
            f"{name} {shlex.quote(x if printable(x) == x else printable(' '.join(x.split())))}"
            for name, x in given.items()
        )

    def declines(self, choice: str) -> bool:
        """Whether the user said that no column plays this optional part."""
        optional = choice in ("count", "vote_id", "valid", "ties", *CONTEXT_CHOICES)
        return optional and (getattr(self, choice) or "").lower() == "none"

    @classmethod
    def from_keywords(cls, others: Sequence[str] = (), /, **keywords: Any) -> Self:
        """As the constructor, but a misspelt keyword is the user's error. It may mean `others`."""
        valid = [choice.name for choice in fields(cls)]
        for keyword in keywords:
            if keyword not in valid:
                raise WakeduelError(
                    f"Unknown keyword {quoted(keyword)}.{suggestion(keyword, [*valid, *others])} "
                    f"Those for reading votes are: {', '.join(valid)}."
                )
        return cls(**keywords)
