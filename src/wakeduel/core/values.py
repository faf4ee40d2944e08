"""One spelling for a vote's values, and one check of them, wherever the vote comes from."""

import hashlib
import time

#: A longer voter, prompt or label is known by its start and a digest.
LONGEST_LABEL = 200
_DIGEST = 16
_CLOCKS_DIFFER = 86_400 * 10**6


def storable(text: str) -> str:
    """Without what a database refuses: NUL, and halves of a surrogate pair."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\ufffd")


def spelt(text: str) -> str:
    """As a table of votes holds a voter, a prompt or a label. It passes through again unchanged."""
    text = storable(text.strip())
    if len(text) <= LONGEST_LABEL:
        return text
    digest = hashlib.sha256(text.encode()).hexdigest()[:_DIGEST]
    return f"{text[: LONGEST_LABEL - _DIGEST - 1]}…{digest}"


def latest_time(now: int | None = None) -> int:
    """In microseconds. A later one is a typo, and would outweigh or retract every real vote."""
    return (time.time_ns() // 1000 if now is None else now) + _CLOCKS_DIFFER
