"""A view: which votes a question takes, how they fade, what to control for, what goes together."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple, Self, TypedDict

from wakeduel.core.context import Wanted, microseconds
from wakeduel.core.errors import WakeduelError, quoted, suggestion
from wakeduel.core.notes import Note, Options
from wakeduel.core.segments import SEGMENT, check_segment
from wakeduel.core.values import spelt

#: The control that every vote has.
SIDE = "side"

_HOUR = 3_600 * 10**6
_DAY = 24 * _HOUR
_UNITS = {"h": _HOUR, "d": _DAY, "w": 7 * _DAY, "y": 365.25 * _DAY}
_MOST_CLUSTERINGS, _MOST_CONTROLS = 3, 20

#: Labels, each with the values that are meant.
Filter = tuple[tuple[str, tuple[str, ...]], ...]


class ViewKeywords(TypedDict, total=False):
    control: str | Iterable[str] | None
    cluster: str | Iterable[str] | None
    by: str | None
    where: Mapping[str, object] | Iterable[str] | None
    without: Mapping[str, object] | Iterable[str] | None
    since: str | date | None
    until: str | date | None
    half_life: str | float | None
    segment: str | int | None
    prior: str | None
    terms: Iterable[Any] | None


VIEW_KEYWORDS = tuple(ViewKeywords.__annotations__)


class HalfLife(NamedTuple):
    #: In microseconds if `timed`, else in votes.
    span: float
    timed: bool
    text: str


@dataclass(frozen=True)
class View:
    control: tuple[str, ...] = ()
    #: None: by voter and by prompt, where the votes name them.
    cluster: tuple[str, ...] | None = None
    by: str | None = None
    where: Filter = ()
    without: Filter = ()
    #: Both ends are included.
    since: int | None = None
    until: int | None = None
    half_life: HalfLife | None = None
    #: The answer is for this one. Other votes count as far as the segments agree.
    segment: str | None = None
    #: Of the items' strengths: "estimated" from the votes, or "flat".
    prior: str = "estimated"
    #: The user's own: each takes the votes' entrants, and gives a term.
    terms: tuple[Any, ...] = ()

    @classmethod
    def from_keywords(cls, **given: Any) -> Self:
        valid = VIEW_KEYWORDS
        for keyword in given.keys() - valid:
            raise WakeduelError(
                f"Unknown keyword {quoted(keyword)}.{suggestion(keyword, valid)} "
                f"Those of a view are: {', '.join(valid)}."
            )
        read = {
            "control": lambda names: _names("control", names, _MOST_CONTROLS),
            "cluster": _clusters,
            "by": lambda name: next(iter(_names("by", name, 1)), None),
            "where": lambda choice: _filter("where", choice),
            "without": lambda choice: _filter("without", choice),
            "since": lambda moment: microseconds(Note("option", "{--since}"), moment),
            "until": _last_moment,
            "half_life": read_half_life,
            "segment": check_segment,
            "prior": _prior,
            "terms": _terms,
        }
        fields: dict[str, Any] = {x: read[x](given[x]) for x in given if given[x] is not None}
        if fields.get("since", -math.inf) > fields.get("until", math.inf):
            raise WakeduelError(
                Note(
                    "bad-view",
                    "{--since} is later than {--until}, which leaves no votes. Swap them.",
                )
            )
        if "segment" in fields and str(fields.get("by")).lower() == SEGMENT:
            raise WakeduelError(
                Note(
                    "bad-view",
                    "{--segment} answers for one, and {--by segment} shows all. Give one.",
                )
            )
        return cls(**fields)

    @property
    def wanted(self) -> Wanted:
        timed = self.half_life is not None and self.half_life.timed
        filtered = [name for name, _ in self.where + self.without]
        read = [name for term in self.terms for name in getattr(term, "reads", ())]
        return Wanted(
            time=timed or self.since is not None or self.until is not None,
            labels=(*(self.cluster or ()), *filter(None, [self.by]), *filtered, *read),
            features=tuple(name for name in self.control if name != SIDE),
            order=self.half_life is not None,
        )


def _listed(given: object) -> list[object]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _bad(keyword: str, template: str, **fields: object) -> WakeduelError:
    return WakeduelError(
        Note("bad-view", "{option} " + template, option=Options({keyword: None}), **fields)
    )


def _names(keyword: str, given: object, most: int) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for name in _listed(given):
        if not isinstance(name, str) or not name.strip():
            raise _bad(keyword, "takes a name, not {given!q}.", given=name)
        names[SIDE if name.strip().lower() == SIDE else name.strip()] = None
    if len(names) > most:
        raise _bad(
            keyword, "takes at most {most}, and got {given} names.", most=most, given=len(names)
        )
    return tuple(names)


def _prior(given: object) -> str:
    if given not in ("estimated", "flat"):
        raise _bad("prior", "is 'estimated' or 'flat', not {given!q}.", given=given)
    return str(given)


def _terms(given: object) -> tuple[object, ...]:
    if not all(map(callable, terms := tuple(_listed(given)))):
        raise _bad("terms", "takes functions that make a term, not {given!q}.", given=given)
    return terms


def _clusters(given: object) -> tuple[str, ...]:
    names = _names("cluster", () if given is False else given, _MOST_CLUSTERINGS)
    if "none" not in map(str.lower, names):
        return names
    if len(names) > 1:
        raise WakeduelError(Note("bad-view", "Give {--cluster none} alone, or leave it out."))
    return ()


def _filter(keyword: str, given: object) -> Filter:
    """From a mapping, or from texts such as "language=English"."""
    pairs: list[tuple[object, object]] = []
    if isinstance(given, Mapping):
        pairs = [(name, value) for name in given for value in _listed(given[name]) or [None]]
    else:
        pairs = [
            (text.partition("=")[0], text.partition("=")[2]) for text in map(str, _listed(given))
        ]
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        if not (isinstance(name, str) and name.strip()) or value is None or not str(value).strip():
            example = Options({keyword: "language=English"})
            advice = "takes a label and its value, as in {example}; not {given!q}."
            raise _bad(keyword, advice, example=example, given=given)
        values.setdefault(name.strip(), []).append(spelt(str(value)))
    return tuple((name, tuple(meant)) for name, meant in values.items())


def _last_moment(moment: object) -> int:
    """A bare date includes all of its day."""
    timed = isinstance(moment, datetime) or len(str(moment).strip()) > len("2024-01-31")
    return microseconds(Note("option", "{--until}"), moment) + (0 if timed else _DAY - 1)


def read_half_life(given: object) -> HalfLife | None:
    if (text := str(given).strip().lower()) == "none":
        return None
    parts = re.fullmatch(
        r"([\d.]+(?:e[+-]?\d+)?)\s*(?:(h|d|w|y)(?:ours?|ays?|eeks?|ears?)?|votes?)?", text
    )
    try:
        amount = float(parts[1]) if parts else math.nan
    except ValueError:
        amount = math.nan
    if not parts or not 0 < amount < 1e15:
        advice = "is a number of votes, or a time such as 12h, 90d, 4w or 2y; not {given!q}."
        raise _bad("half_life", advice, given=given)
    if unit := parts[2]:
        return HalfLife(amount * _UNITS[unit], True, f"{amount:g}{unit}")
    return HalfLife(amount, False, f"{amount:,.10g} vote{'s' * (amount != 1)}")
