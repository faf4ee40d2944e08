"""One candidate's file, read so that nothing outside the items folder ever is."""

import base64
import codecs
import errno
import hashlib
import io
import logging
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.files.databases import belongs_to_database
from wakeduel.files.media import MEDIA, Kind, try_showing, write_bare

_log = logging.getLogger("wakeduel")

MAX_TEXT_BYTES = 1 << 20
MAX_IMAGE_BYTES = 10 << 20
_LIMITS = {"text": MAX_TEXT_BYTES, "image": MAX_IMAGE_BYTES}
_MARKDOWN = (".md", ".markdown")
_CODE = re.compile(
    r"\.(c|cc|cpp|cs|css|csv|diff|go|h|html|java|js|json|jsx|kt|php|py|r|rb|rs|sh|sql|swift|toml"
    r"|ts|tsx|xml|ya?ml)"
)
# Never follow a link put there since the path was resolved, nor wait on a pipe.
_CAREFULLY = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class UnusableFileError(WakeduelError):
    """A file that cannot be shown. The message completes "left out, because …"."""


@dataclass(frozen=True)
class Content:
    """What a voter sees: a text, or an image as a `data:` URL, in which no script runs.

    Of audio, video and PDF, which are too large for that, the value is the file's real path.
    """

    kind: Kind
    value: str
    style: Literal["plain", "markdown", "code"] = "plain"


class Version(NamedTuple):
    """What a file held when it was inspected."""

    #: Its size and times. While they are the same, it need not be read again.
    stamp: tuple[int, ...]
    digest: str

    def is_in(self, real: Path, is_text: bool) -> bool:
        now = _stamp(real)
        return now == self.stamp or _still_holds(real, is_text, now, self.digest)


def kind_of(path: Path) -> Kind:
    return MEDIA[suffix].kind if (suffix := path.suffix.lower()) in MEDIA else "text"


def check_file(path: Path, root: Path) -> Path:
    """The real path of a regular file of a fitting size inside `root`, itself a real path."""
    with _as_unreadable():
        real = Path(os.path.realpath(path, strict=True))
        details = real.stat()
    if not real.is_relative_to(root):
        raise UnusableFileError("it is a link that leads out of the items folder")
    if not stat.S_ISREG(details.st_mode):
        raise UnusableFileError("it is not a regular file")
    if belongs_to_database(real):
        raise UnusableFileError("it is a database, or a part of one")
    if (limit := _LIMITS.get(kind_of(path))) and details.st_size > limit:
        raise UnusableFileError(f"it is larger than {limit >> 20} MiB")
    # An empty answer is an answer; any other empty file is more likely an accident.
    if details.st_size == 0 and path.suffix.lower() not in (".txt", ".md"):
        raise UnusableFileError("it is empty")
    if not os.access(real, os.R_OK):
        raise UnusableFileError("it cannot be read (Permission denied)")
    return real


def read_content(path: Path, root: Path) -> Content:
    real, kind, suffix = check_file(path, root), kind_of(path), path.suffix.lower()
    if kind not in _LIMITS:
        return Content(kind, str(real))
    if kind == "image":
        copy_bare(real, suffix, bare := io.BytesIO())
        encoded = base64.b64encode(bare.getbuffer()).decode()
        return Content(kind, f"data:{MEDIA[suffix].type};base64,{encoded}")
    if suffix in _MARKDOWN:
        return Content(kind, _text(real), "markdown")
    return Content(kind, _text(real), "code" if _CODE.fullmatch(suffix) else "plain")


def copy_bare(real: Path, suffix: str, target: BinaryIO) -> None:
    """An image, a recording or a PDF, without its metadata."""
    with _opened(real) as file, _as_damage():
        write_bare(file, suffix, target)


def inspect_file(path: Path, root: Path) -> tuple[str, Version]:
    """Check all that can be checked. Returns the words that voters get with it, and its version."""
    real = check_file(path, root)
    stamp = _stamp(real)
    if kind_of(path) == "text":
        return (text := _text(real)), Version(stamp, text_digest(text))
    with _opened(real) as file, _as_damage():
        words = try_showing(file, path.suffix.lower())
    return words, Version(stamp, _file_digest(real))


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


@lru_cache(maxsize=1 << 16)
def _still_holds(real: Path, is_text: bool, stamp: tuple[int, ...], digest: str) -> bool:
    """A text that was saved with other line ends does. Each `stamp` is read and told of once."""
    if not (same := digest == (text_digest(_text(real)) if is_text else _file_digest(real))):
        _log.warning("%s has been edited, and is not shown until a restart.", quoted(real.name))
    return same


def _file_digest(real: Path) -> str:
    with _opened(real) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(real: Path) -> tuple[int, ...]:
    with _as_unreadable():
        details = real.stat()
    return details.st_size, details.st_mtime_ns, details.st_ctime_ns


def _text(real: Path) -> str:
    with _opened(real) as file:
        return decode(file.read(MAX_TEXT_BYTES))


def decode(data: bytes) -> str:
    marked_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if marked_utf16 else "utf-8-sig")
        if "\0" not in text:
            return re.sub(r"\r\n?", "\n", text).strip("\n")
    except UnicodeDecodeError:
        pass
    raise UnusableFileError("it is neither UTF-8 text nor an image, audio, video or PDF")


@contextmanager
def _opened(real: Path) -> Iterator[io.BufferedReader]:
    def carefully(name: str, flags: int) -> int:
        return os.open(name, flags | _CAREFULLY)

    with _as_unreadable(), open(real, "rb", opener=carefully) as file:
        yield file


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnusableFileError(f"it cannot be read ({error.strerror})") from None


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except WakeduelError:
        raise
    except Exception as error:  # each decoder has errors of its own
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise UnusableFileError("the folder for temporary files is full") from None
        raise UnusableFileError("it is damaged, or not what its extension says") from None
