"""One call to a judge, its verdict, and a Python function as the judge."""

import functools
import hashlib
import inspect
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.core.votes import Outcome
from wakeduel.files.answers import Prompt


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Call(NamedTuple):
    prompt: Prompt
    left: str
    right: str

    @property
    def texts(self) -> tuple[str, str, str]:
        return self.prompt.text, self.prompt.answers[self.left], self.prompt.answers[self.right]

    @property
    def id(self) -> str:
        """It changes with anything that the judge would read."""
        return digest(self.prompt.id, self.left, self.right, *self.texts)


class Reply(NamedTuple):
    #: "skip" where there is no verdict.
    outcome: Outcome
    reasoning: str = ""
    #: Why there is no verdict, as in "cut off".
    problem: str = ""
    tokens: int = 0


class Verdict(NamedTuple):
    call: Call
    reply: Reply
    #: Its place in the order of asking, over all runs on one store.
    turn: int

    def to_dict(self) -> dict[str, Any]:
        return {**self.call._asdict(), "prompt": self.call.prompt.id, **self.reply._asdict()}


@dataclass(frozen=True)
class Judge:
    name: str
    #: Verdicts are shared only between judges that agree in this.
    fingerprint: str
    ask: Callable[[str, str, str], Reply]


def function_judge(function: Callable[[str, str, str], str | None]) -> Judge:
    if not callable(function):
        raise WakeduelError(
            f"The judge must be a function of (prompt, left, right), not {quoted(function)}."
        )

    def ask(prompt: str, left: str, right: str) -> Reply:
        outcome = function(prompt, left, right)
        if outcome is None:
            return Reply("skip", problem="left open")
        for known in ("left", "right", "tie"):
            if isinstance(outcome, str) and outcome == known:
                return Reply(known)
        raise WakeduelError(
            f"The judge gave {quoted(outcome)}. It must give 'left', 'right' or 'tie', "
            "or None for no verdict."
        )

    if isinstance(name := getattr(function, "judge_name", None), str) and name.strip():
        return Judge(name, digest(name), ask)
    inner = function.func if isinstance(function, functools.partial) else function
    name = getattr(inner, "__name__", type(inner).__name__)
    return Judge(name, digest(*_traits(function, set())), ask)


def _traits(function: Any, seen: set[int]) -> list[object]:
    """Its code and its helpers', its settings, and the texts that it holds, such as a rubric.

    Other things that it holds are left out, because they may be counters or caches.
    """
    function = inspect.unwrap(function)
    seen.add(id(function))
    if isinstance(function, functools.partial):
        given = [*function.args, *function.keywords.values()]
        return _traits(function.func, seen) + _settings(given)
    held = list(getattr(getattr(function, "__self__", function), "__dict__", {}).values())
    code = function if inspect.isroutine(function) else type(function).__call__
    traits: list[object] = [getattr(code, "__qualname__", "")]
    with suppress(TypeError, ValueError):  # not all code is Python
        around = inspect.getclosurevars(code)
        names = sorted({**around.globals, **around.nonlocals}.items())
        held += [value for _, value in names]
        traits += _settings(value for name, value in names if name.isupper())  # constants
        traits += _settings(x.default for x in inspect.signature(code).parameters.values())
        try:
            traits.append(inspect.getsource(code))
        except OSError:  # typed at a prompt
            traits += [code.__code__.co_code.hex(), *_settings(code.__code__.co_consts)]
    for value in held:
        if isinstance(value, str):
            traits.append(value)
        elif inspect.isfunction(value) and id(value) not in seen:
            traits += _traits(value, seen) if value.__module__ == code.__module__ else []
    return traits


def _settings(values: Iterable[object]) -> list[object]:
    return [value for value in values if isinstance(value, str | int | float)]
