"""Names that look alike. A file reads them as one item; a program gets the names that it gave."""

import unicodedata
import warnings
from collections.abc import Collection, Iterable

from wakeduel.errors import counted, quoted

_MOST_NAMED = 4
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff"))


class TwinWarning(UserWarning):
    """A new item's name differs from another's only in case or spacing."""


def look(name: str) -> str:
    """The same for names that differ only in case, spacing, or how an accent is encoded."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_INVISIBLE).casefold().split())


def twins(new: Collection[str], known: Iterable[str] = ()) -> tuple[str, ...]:
    """A sentence for each of the `new` names that looks like a known one, or an earlier new one."""
    first = {look(name): name for name in known} if new else {}
    found = [
        f"{quoted(name)} and {quoted(other)} differ only in case or spacing, but count as two "
        "items. If they are one, keep to one spelling."
        for name in new
        if (other := first.setdefault(look(name), name)) != name
    ]
    if more := len(found[_MOST_NAMED:]):
        found[_MOST_NAMED:] = [f"The same goes for {counted(more, 'more name')}."]
    return tuple(found)


def warn_of(sentences: Iterable[str]) -> None:
    """For a public method, so that the warning points at its caller."""
    for sentence in sentences:
        warnings.warn(sentence, TwinWarning, stacklevel=3)
