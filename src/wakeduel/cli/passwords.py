"""An error repeats a misplaced argument, which may be a database's URL with its password."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from typer.core import TyperGroup

from wakeduel.core.errors import WakeduelError
from wakeduel.core.notes import as_flags, worded

_PASSWORDS = (
    re.compile(r":/+([^:/]*:)(.+)@", re.DOTALL),
    re.compile(r"(password\s*=\s*)('[^']*'|[^&\s]+)", re.IGNORECASE),
)
_LONGEST_CUT = 120
_ARGUMENTS = "wakeduel.arguments"


class DiscreetGroup(TyperGroup):
    """Keeps the arguments' passwords out of every command's errors, usage errors included."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = tuple(args)
        with _masking(ctx.meta[_ARGUMENTS]):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _masking(ctx.meta[_ARGUMENTS]):
            return super().invoke(ctx)


@contextmanager
def _masking(arguments: Iterable[str]) -> Iterator[None]:
    try:
        yield
    except WakeduelError as error:
        error.args = (_masked(worded(error, as_flags), arguments),)
        raise
    except Exception as error:
        if isinstance(message := vars(error).get("message"), str):
            vars(error)["message"] = _masked(message, arguments)
        raise


def _masked(message: str, arguments: Iterable[str]) -> str:
    for argument in arguments:
        for pattern in _PASSWORDS:
            for lead, password in pattern.findall(argument):
                message = re.sub(
                    rf"(?<={re.escape(lead)})(?:{_spellings(password)})", "***", message
                )
    return message


def _spellings(password: str) -> str:
    """A message may hold it as typed, escaped in quotes, or as a path; whole, or cut short."""
    forms = password, repr(password + '"')[1:-2], repr(password)[1:-1], re.sub("/+", "/", password)
    whole = [rf"{re.escape(form)}(?!\w)" for form in sorted(forms, key=len, reverse=True)]
    cut = [f"{re.escape(form[:end])}(?=…)" for form in forms for end in range(1, _LONGEST_CUT)]
    return "|".join(dict.fromkeys(whole + cut))
