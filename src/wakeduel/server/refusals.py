"""The one JSON form of every error: {"error": {"code", "message"}}."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from wakeduel.core.errors import (
    ConflictError,
    NotFoundError,
    StoreUnavailableError,
    WakeduelError,
    printable,
    quoted,
)
from wakeduel.core.notes import worded
from wakeduel.server.voices import in_a_request

log = logging.getLogger("uvicorn.error")
_PROBLEMS_SHOWN = 3
# Where a field may have several types, Pydantic reports on each, and adds it to the place.
_TYPE = re.compile(r"(constrained-)?(str|int|float|bool)|(list|dict|literal)\[.*\]")


class RefusalError(Exception):
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers

    def response(self) -> JSONResponse:
        error = {"code": self.code, "message": printable(str(self))}
        return JSONResponse({"error": error}, self.status, self.headers)


def unavailable(message: str) -> RefusalError:
    return RefusalError(503, "unavailable", message, {"Retry-After": "1"})


@contextmanager
def discretion() -> Iterator[None]:
    """The arena's own messages name items and the store, so a voter gets none of them."""
    try:
        yield
    except StoreUnavailableError:
        raise unavailable("The service cannot reach its store.") from None
    except WakeduelError as error:
        log.warning("A voter could not be served: %s", error)
        raise unavailable("The service could not handle this duel. Its log says why.") from None


def answer_errors(app: FastAPI) -> None:
    for kind in (RefusalError, WakeduelError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> JSONResponse:
    return _refusal(request, error).response()


def _refusal(request: Request, error: Exception) -> RefusalError:
    path = quoted(request.scope["path"], 120)
    match error:
        case RefusalError():
            return error
        case NotFoundError():
            return RefusalError(404, "not_found", worded(error, in_a_request))
        case ConflictError():
            return RefusalError(409, "conflict", worded(error, in_a_request))
        case StoreUnavailableError():
            return unavailable(str(error))
        case WakeduelError():
            return RefusalError(422, "invalid", worded(error, in_a_request))
        case RequestValidationError():
            first: dict[str, Mapping[str, Any]] = {}
            for problem in error.errors()[: 2 * _PROBLEMS_SHOWN]:
                first.setdefault(_place(problem), problem)
            problems = map(_problem, list(first.values())[:_PROBLEMS_SHOWN])
            return RefusalError(422, "invalid", " ".join(problems))
        case HTTPException(status_code=404):
            return RefusalError(404, "not_found", f"Nothing is at {path}. See /openapi.json.")
        case HTTPException(status_code=405):
            allowed = _methods(request) or (error.headers or {}).get("Allow", "")
            message = f"{path} takes {allowed}, not {request.method}."
            return RefusalError(405, "method_not_allowed", message, {"Allow": allowed})
        case HTTPException():
            return RefusalError(error.status_code, "invalid", error.detail)
    return RefusalError(500, "internal", "The service failed. Its log has the details.")


def _methods(request: Request) -> str:
    """All the methods of a described path. The router names only those of its first route."""
    template = getattr(request.scope.get("route"), "path", None)
    return ", ".join(sorted(request.app.openapi()["paths"].get(template, ()))).upper()


def _place(problem: Mapping[str, Any]) -> str:
    part, *inside = map(str, problem["loc"])
    inside[1:] = [x for x in inside[1:] if not _TYPE.fullmatch(x)]
    return quoted(".".join(inside)) + f" in the {part}" if inside else f"The {part}"


def _problem(problem: Mapping[str, Any]) -> str:
    place = _place(problem)
    match problem["type"]:
        case "missing":
            return f"{place} is missing."
        case "extra_forbidden":
            return f"{place} is not a known field. Check its spelling against /openapi.json."
        case "model_attributes_type" | "dict_type":
            return f"{place} must be a JSON object."
    return f"{place}: {problem['msg']}."
