"""Segments: the few audiences or settings, such as phone and desktop, that may differ in taste."""

from collections.abc import Collection
from numbers import Integral

from wakeduel.core.errors import ConflictError, WakeduelError, quoted
from wakeduel.core.names import MAX_NAME_LENGTH, check_name

#: The label that holds a vote's segment.
SEGMENT = "segment"
MAX_SEGMENTS = 500

Segment = str | int | None


def check_segment(segment: object) -> str | None:
    """A whole number names the same segment as its digits."""
    if segment is None:
        return None
    whole = isinstance(segment, Integral) and not isinstance(segment, bool)
    try:
        return check_name(str(segment) if whole else segment)
    except (WakeduelError, ValueError):
        raise WakeduelError(
            f"A segment is a name of up to {MAX_NAME_LENGTH} characters, such as 'mobile', "
            f"not {quoted(segment)}."
        ) from None


def check_room(segment: str, known: Collection[str]) -> None:
    if len(known) >= MAX_SEGMENTS and segment not in known:
        raise ConflictError(
            f"There are {MAX_SEGMENTS} segments already, which is the limit, so {quoted(segment)} "
            "cannot join. Is it a user's id? A segment is a large group, such as 'mobile'; "
            "a person is a voter."
        )
