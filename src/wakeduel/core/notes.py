"""Notes, warnings and errors as values: a code, fields, and words that suit whoever reads them.

A template is the program's own text, and anything from a user is a field. Beside Python's formats:

    {name!q}  {name!n}  {names!l}   quoted; as an item's name; as "a, b and c"
    {rows:#row}                     "1 row" or "2,000 rows"
    {notes:| }                      several, joined by what follows the bar
    {--by}  {--by segment}          an option, alone or with this value
    {--by=name}                     an option, with the value of the field `name`
"""

import json
import shlex
from collections.abc import Callable, Iterable, Mapping
from string import Formatter
from typing import Any, Self

from wakeduel.core.errors import WakeduelError, counted, printable, quoted
from wakeduel.core.names import listed, named


class Options(dict[str, Any]):
    """Keywords that a reader could give, with their values; None where only the name is meant."""


#: Spells options as its audience gives them.
Voice = Callable[[Options], str]

_CONVERSIONS: dict[str, Callable[[Any], str]] = {"q": quoted, "n": named, "l": listed}


def as_keywords(options: Options) -> str:
    return ", ".join(
        f"{name}={'' if value is None else printable(json.dumps(value, ensure_ascii=False))}"
        for name, value in options.items()
    )


def as_flags(options: Options) -> str:
    """As typed in a POSIX shell. A list repeats its flag, and a line break matches a space."""
    words = []
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            words.append("--" + name.replace("_", "-"))
            if value is not None and value is not True:
                text = str(value) if str(value).isprintable() else " ".join(str(value).split())
                words.append(shlex.quote(printable(text)))
    return " ".join(words)


class Note(str):
    """A sentence for a person, with a `code` and `fields` for a program. The code never changes."""

    code: str
    fields: Mapping[str, Any]
    _template: str

    def __new__(cls, code: str, template: str, /, **fields: Any) -> Self:
        note = super().__new__(cls, _fill(template, fields, as_keywords))
        note.code, note.fields, note._template = code, fields, template
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.code, self._template), dict(self.fields)


def joined(parts: Iterable[str], between: str = " ") -> Note:
    """Those that are not empty, as one that can still be worded. It has the first one's code."""
    kept = [part for part in parts if part]
    code = next((part.code for part in kept if isinstance(part, Note)), "text")
    return Note(code, f"{{parts:|{between}}}", parts=kept)


def worded(value: Any, voice: Voice) -> Any:
    """A note or an error in this voice, or lists and mappings with all their notes in it."""
    if isinstance(value, Note):
        return _fill(value._template, value.fields, voice)
    if isinstance(value, Options):
        return voice(value)
    if isinstance(value, dict):
        return {key: worded(inner, voice) for key, inner in value.items()}
    if type(value) in (list, tuple):
        return [worded(x, voice) for x in value]
    return worded(value.message, voice) if isinstance(value, WakeduelError) else value


def _fill(template: str, fields: Mapping[str, Any], voice: Voice) -> str:
    words = []
    for text, name, form, conversion in Formatter().parse(template):
        words.append(text)
        if name is None:
            continue
        value = worded(_option(name, fields) if name.startswith("--") else fields[name], voice)
        if conversion:
            words.append(_CONVERSIONS[conversion](value))
        elif form and form[0] in "#|":
            words.append(counted(value, form[1:]) if form[0] == "#" else form[1:].join(value))
        else:
            words.append(format(value, form or ""))
    return "".join(words)


def _option(text: str, fields: Mapping[str, Any]) -> Options:
    head, _, literal = text.removeprefix("--").partition(" ")
    name, _, field = head.partition("=")
    is_number = literal.replace(".", "", 1).isdigit()
    value = fields[field] if field else json.loads(literal) if is_number else literal or None
    return Options({name.replace("-", "_"): value})
