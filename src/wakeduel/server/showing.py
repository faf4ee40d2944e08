"""A duel's contents as the voting page gets them, and the route for the large ones."""

import hmac
import math
import tempfile
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Literal, get_args

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from wakeduel import Duel
from wakeduel.core.errors import NotFoundError
from wakeduel.files.catalog import NO_PROMPT, Catalog
from wakeduel.files.content import Content, UnusableFileError, copy_bare, kind_of
from wakeduel.files.media import MEDIA, Kind
from wakeduel.server.api import arenas_of
from wakeduel.server.arenas import in_thread
from wakeduel.server.markup import as_html
from wakeduel.server.refusals import RefusalError, discretion, log
from wakeduel.server.settings import Settings

router = APIRouter(include_in_schema=False)
Part = Literal["prompt", "left", "right", "third", "fourth"]
SIDES: tuple[Part, ...] = get_args(Part)[1:]
_STREAMED = ("audio", "video", "pdf")
# And as long again for each thousand items, since every file is looked for.
_RECHECK_SECONDS = 2.0


class Offered:
    """The given items that can be shown now, or None if none were given. Many pages ask this."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._names, self._due = catalog, catalog.names, -math.inf

    async def __call__(self) -> frozenset[str] | None:
        if not self._catalog.names:
            return None
        if time.monotonic() > self._due:
            self._due = time.monotonic() + _RECHECK_SECONDS * (1 + len(self._catalog.names) // 1000)
            shown = filter(self._catalog.shows, self._catalog.names)
            # The same object for the same names, since comparing a catalogue's takes a while.
            if (names := await in_thread(lambda: frozenset(shown))) != self._names:
                self._names = names
        return self._names


class BareCopies:
    """Recordings and PDF without their metadata. Each is made when it is first asked for."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def of(self, path: Path) -> Path:
        real, name = self._catalog.unedited(path), self._catalog.versions[path].digest
        with self._lock:
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="wakeduel-media-")
            copy, lock = Path(self._folder.name, name), self._locks[name]
        with lock:
            if not copy.exists():
                copy.parent.mkdir(0o700, exist_ok=True)  # the system may have cleaned it away
                with (draft := copy.with_suffix(".draft")).open("w+b") as file:
                    copy_bare(real, path.suffix.lower(), file)
                draft.replace(copy)
        return copy

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


class Shown(BaseModel):
    kind: Kind
    value: str = Field(
        description="The text; an image as a `data:` URL; else a URL, relative to the voting page."
    )
    html: str | None = Field(default=None, description="Markdown, rendered and sanitised.")
    code: bool | None = Field(default=None, description="True where the text is source code.")


def show(settings: Settings, duel: Duel, part: Part, content: Content) -> Shown:
    if content.kind in _STREAMED:
        return Shown(kind=content.kind, value=f"media/{duel.id}/{_pass(settings, duel.id)}/{part}")
    if content.style == "markdown":
        return Shown(kind="text", value=content.value, html=as_html(content.value))
    if content.style == "code":
        return Shown(kind="text", value=content.value, code=True)
    return Shown(kind=content.kind, value=content.value)


@router.api_route("/media/{id}/{given}/{part}", methods=["GET", "HEAD"])
async def media(request: Request, id: str, given: str, part: Part) -> FileResponse:
    """A player sends no token, so the URL holds a pass to this one duel."""
    settings: Settings = request.app.state.settings
    absent = RefusalError(404, "not_found", "The service does not know that file.")
    if not hmac.compare_digest(given.encode(), _pass(settings, id).encode()):
        raise absent
    with discretion():
        arena = await arenas_of(request).get(settings.arena)
        try:
            path = _file(settings.catalog, await in_thread(arena.duel, id), part)
            copy = await run_in_threadpool(request.app.state.copies.of, path)
        except UnusableFileError as error:
            log.warning("Cannot show %r: %s.", path.name, error)
            raise absent from None
        except (NotFoundError, KeyError):
            raise absent from None
    # Neither follows from the file's time, nor is the same in two duels: that may tell whose it is.
    headers = {
        "ETag": f'"{_pass(settings, id + copy.name)}"',
        "Last-Modified": "Thu, 01 Jan 1970 00:00:00 GMT",
    }
    return FileResponse(copy, headers=headers, media_type=MEDIA[path.suffix.lower()].type)


def _file(catalog: Catalog, duel: Duel, part: Part) -> Path:
    prompt = duel.prompt or NO_PROMPT
    path = (
        catalog.wordings[prompt]
        if part == "prompt"
        else catalog.answers[prompt][dict(zip(SIDES, duel.items, strict=False))[part]]
    )
    if not (isinstance(path, Path) and kind_of(path) in _STREAMED):
        raise KeyError(part)
    return path


def _pass(settings: Settings, duel_id: str) -> str:
    """It follows from the token, so a new token revokes it."""
    return hmac.new(f"media {settings.token}".encode(), duel_id.encode(), "sha256").hexdigest()[:32]
