"""The context of one duel or vote: checked on the way in, and held as it is stored."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from wakeduel.arena.values import MAX_METADATA_LENGTH, Metadata, check_short_text, decode_time
from wakeduel.core.context import PROMPT, VOTER, microseconds
from wakeduel.core.errors import ConflictError, WakeduelError, quoted
from wakeduel.core.segments import SEGMENT, check_room, check_segment
from wakeduel.core.values import latest_time, storable

Labels = Mapping[str, str | int]
Features = Mapping[str, float | Sequence[float]]

#: Of labels, and of features, in one arena. A view may need a column for each.
MAX_NAMES = 200

as_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class StoredContext(NamedTuple):
    voter: str | None = None
    prompt: str | None = None
    #: JSON objects.
    labels: str | None = None
    features: str | None = None

    def over(self, older: "StoredContext") -> "StoredContext":
        """With what only `older` knows."""
        if not any(older):
            return self
        return StoredContext(
            self.voter or older.voter,
            self.prompt or older.prompt,
            _merged(older.labels, self.labels),
            _merged(older.features, self.features),
        )

    def decoded(self) -> dict[str, Any]:
        """The fields of a `Duel` or a `Vote`, where they differ from its defaults."""
        if not any(self):
            return {}
        features = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in _parsed(self.features).items()
        }
        labels = _parsed(self.labels)
        named = {VOTER: self.voter, PROMPT: self.prompt, SEGMENT: labels.get(SEGMENT)}
        return named | {"labels": labels, "features": features}

    def segment(self) -> str | None:
        return _parsed(self.labels).get(SEGMENT)

    def check_size(self, size: int) -> None:
        """Refuse a feature whose numbers are not one for each of so many items."""
        for name, value in _parsed(self.features).items():
            if isinstance(value, list) and len(value) != size:
                raise _no_feature(name, value, size)


NO_CONTEXT = StoredContext()


class ContextNames(NamedTuple):
    """The labels, features and segments that an arena has met."""

    labels: tuple[str, ...]
    #: Whether each has a number for every item shown, rather than one for the vote.
    features: Mapping[str, bool]
    segments: tuple[str, ...] = ()
    #: What the sources of imports called some of them, as in worker for voter.
    aliases: Mapping[str, str] = MappingProxyType({})

    @classmethod
    def decode(cls, text: str | None) -> "ContextNames":
        stored = _parsed(text)
        labels, segments = (tuple(stored.get(kind, ())) for kind in ("labels", "segments"))
        return cls(labels, stored.get("features", {}), segments, stored.get("aliases", {}))

    @classmethod
    def of(cls, context: StoredContext) -> "ContextNames":
        labels = _parsed(context.labels)
        features = {k: isinstance(v, list) for k, v in _parsed(context.features).items()}
        return cls(tuple(labels), features, (labels[SEGMENT],) if SEGMENT in labels else ())

    def encode(self) -> str | None:
        return as_json(self._asdict() | {"aliases": dict(self.aliases)}) if any(self) else None

    def joined(self, new: "ContextNames") -> "ContextNames":
        for name, is_pair in new.features.items():
            if self.features.get(name, is_pair) != is_pair:
                held = "one number" if is_pair else "a number for each item shown"
                raise ConflictError(
                    f"In this arena the feature {quoted(name)} is {held}. "
                    "Give it in that form, or under another name."
                )
        labels = tuple(dict.fromkeys((*self.labels, *new.labels)))
        features = {**self.features, **new.features}
        for what, names in (("labels", labels), ("features", features)):
            if len(names) > MAX_NAMES:
                raise ConflictError(
                    f"An arena's {what} have at most {MAX_NAMES} names, so there is no room for "
                    f"{quoted(list(names)[MAX_NAMES])}. What differs by vote belongs in the value."
                )
        segments = self.segments
        for segment in new.segments:
            if segment not in segments:
                check_room(segment, segments)
                segments += (segment,)
        return ContextNames(labels, features, segments, self.aliases)

    def also_called(self, aliases: Mapping[str, str]) -> "ContextNames":
        latest = [
            *(dict(self.aliases) | {storable(x): storable(y) for x, y in aliases.items()}).items()
        ]
        return self._replace(aliases=dict(latest[-MAX_NAMES:]))


def check_context(
    voter: object,
    prompt: object,
    segment: object,
    labels: object,
    features: object,
    metadata: Metadata | None,
) -> StoredContext:
    """A call's keywords, over what its `metadata` names. That has been checked already."""
    if voter is prompt is segment is labels is features is None:
        return lifted(metadata)
    texts = {k: _label(k, v) for k, v in _entries("label", labels, '{"language": "en"}')}
    if (name := check_segment(segment)) and texts.setdefault(SEGMENT, name) != name:
        raise WakeduelError(
            f"The segment is {quoted(name)}, but the label 'segment' is {quoted(texts[SEGMENT])}. "
            "They are the same thing: give one."
        )
    given = StoredContext(
        None if voter is None else check_voter(voter),
        None if prompt is None else _text("The prompt", prompt, MAX_METADATA_LENGTH),
        encoded(texts),
        encoded({k: _feature(k, v) for k, v in _entries("feature", features, '{"turns": 3}')}),
    )
    return given.over(lifted(metadata))


def check_voter(voter: object) -> str:
    return _text("The voter", voter)


def lifted(metadata: Metadata | None) -> StoredContext:
    """Metadata may hold anything, so what can name no voter or prompt is passed over."""
    if not metadata:
        return NO_CONTEXT
    texts = (_as_text(metadata.get(name)) for name in (VOTER, PROMPT))
    return StoredContext(*(storable(x) if isinstance(x, str) and x else None for x in texts))


def encoded(values: Mapping[str, object]) -> str | None:
    return as_json(values) if values else None


def check_time(moment: object) -> int:
    stored = microseconds("The time", moment)
    try:
        decode_time(stored)
    except OverflowError:
        raise WakeduelError(
            f"The time {quoted(moment)} lies outside the years 1 to 9999, in UTC."
        ) from None
    if stored > latest_time():
        raise WakeduelError(f"The time {quoted(moment)} lies in the future. Check its date.")
    return stored


def check_weight(weight: object) -> float | None:
    """None for 1."""
    if isinstance(weight, Real | Decimal) and not isinstance(weight, bool):
        with suppress(OverflowError, ValueError):
            if 0 < float(weight) < math.inf:
                return None if weight == 1 else float(weight)
    raise WakeduelError(f"A vote's weight must be a finite number above 0, not {quoted(weight)}.")


def is_sound(labels: str | None, features: str | None, names: ContextNames, size: int) -> bool:
    """Whether stored labels and features can be read, and are among an arena's `names`."""
    try:
        StoredContext(features=features).check_size(size)
        return all(
            name in names.labels
            and (text in names.segments if name == SEGMENT else isinstance(text, str))
            for name, text in _parsed(labels).items()
        ) and all(
            names.features.get(name) == isinstance(_feature(name, value), list)
            for name, value in _parsed(features).items()
        )
    except (ValueError, AttributeError, WakeduelError):
        return False


def _parsed(text: str | None) -> dict[str, Any]:
    return json.loads(text) if text else {}


def _merged(older: str | None, newer: str | None) -> str | None:
    return as_json(_parsed(older) | _parsed(newer)) if older and newer else newer or older


def _as_text(value: object) -> object:
    """A whole number names the same voter or prompt as its digits."""
    if not isinstance(value, str | bool) and isinstance(value, Integral):
        with suppress(ValueError):  # more digits than Python writes
            return str(value)
    return value


def _text(what: str, value: object, *limit: int) -> str:
    if not isinstance(text := _as_text(value), str):
        raise WakeduelError(f"{what} must be text or a whole number, not {quoted(value)}.")
    return check_short_text(what, text, *limit)


def _entries(what: str, given: object, example: str) -> Iterable[tuple[str, object]]:
    if given is None:
        return ()
    if not isinstance(given, Mapping):
        raise WakeduelError(f"Give the {what}s by name, as in {example}, not as {quoted(given)}.")
    if len(given) > MAX_NAMES:
        raise WakeduelError(f"There are {len(given):,} {what}s; the limit is {MAX_NAMES}.")
    for name in (VOTER, PROMPT):
        if name in given:
            raise WakeduelError(f"The {name} is no {what}. Give it as {name}=, or --{name}.")
    return ((check_short_text(f"A {what}'s name", name), value) for name, value in given.items())


def _label(name: str, value: object) -> str:
    segment = check_segment(value) if name == SEGMENT else None
    return segment or _text(f"The label {quoted(name)}", value)


def _feature(name: str, value: object) -> float | list[float]:
    plain: Any = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    numbers = plain if isinstance(plain, list | tuple) and len(plain) >= 2 else [plain]
    with suppress(OverflowError, ValueError):
        if all(isinstance(x, Real | Decimal) and math.isfinite(x) for x in numbers):
            return [float(x) for x in numbers] if numbers[1:] else float(numbers[0])
    raise _no_feature(name, value, None)


def _no_feature(name: str, value: object, size: int | None) -> WakeduelError:
    return WakeduelError(
        f"The feature {quoted(name)} must be a finite number, or one for each "
        f"{f'of the {size} items' if size else 'item'}, in the order shown. "
        f"{quoted(value)} is neither."
    )
