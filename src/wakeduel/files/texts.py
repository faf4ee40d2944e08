"""What is kept of a long text: enough of a prompt to tell it apart, and an answer's length."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from wakeduel.core.values import spelt

_ASKING = ("user", "human", "system", "prompter", "tool")
_ROLES = (*_ASKING, "assistant", "gpt", "model", "bot")


def as_label(text: str) -> str:
    """Any text, in a form that an arena takes as a voter, a prompt or a label."""
    return spelt(text) or "(none)"


def answer_length(answer: object) -> int | None:
    """The characters of a text, or of the assistant's turns in a conversation."""
    if isinstance(answer, str) and answer.startswith(("[{", '["', "[[", '{"')):
        for parse in (json.loads, _python_literal):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return _characters(parse(answer)) or len(answer)
    if isinstance(answer, str):
        return len(answer) or None
    with suppress(RecursionError):
        return _characters(answer) or None
    return None


def _python_literal(text: str) -> object:
    """As pandas writes a list of turns into a CSV file, or an array of them, without commas."""
    return ast.literal_eval(text.replace("}\n {", "}, {")) if text.startswith("[{'") else text


def _characters(part: object) -> int:
    if isinstance(part, str):
        return len(part)
    if isinstance(part, Mapping):
        if str(part.get("role", part.get("from"))).lower() in _ASKING:
            return 0
        return sum(_characters(part.get(x)) for x in ("content", "text", "value", "turns"))
    if not (isinstance(part, list | tuple | np.ndarray) and np.iterable(part)):
        return 0
    if len(part) == 2 and isinstance(part[0], str) and part[0].lower() in _ROLES:  # FastChat
        return _characters({"role": part[0], "content": part[1]})
    return sum(map(_characters, part))
