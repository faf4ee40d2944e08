"""One candidate's file, read so that nothing outside the items folder ever is."""

import base64
import codecs
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from wakeduel.core.errors import WakeduelError
from wakeduel.files.databases import belongs_to_database
from wakeduel.files.media import MEDIA, Kind, is_intact

MAX_TEXT_BYTES = 1 << 20
MAX_IMAGE_BYTES = 10 << 20
_LIMITS = {"text": MAX_TEXT_BYTES, "image": MAX_IMAGE_BYTES}
_MARKDOWN = (".md", ".markdown")
_CODE = re.compile(
    r"\.(c|cc|cpp|cs|css|csv|diff|go|h|html|java|js|json|jsx|kt|php|py|r|rb|rs|sh|sql|swift|toml"
    r"|ts|tsx|xml|ya?ml)"
)
# Metadata lies at either end of a file.
_END_BYTES = 64 << 10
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


def kind_of(path: Path) -> Kind:
    return MEDIA[suffix].kind if (suffix := path.suffix.lower()) in MEDIA else "text"


def check_file(path: Path, root: Path) -> Path:
    """The real path of a regular file of a fitting size inside `root`, itself a real path."""
    try:
        real = Path(os.path.realpath(path, strict=True))
        details = real.stat()
    except OSError as error:
        raise UnusableFileError(f"it cannot be read ({error.strerror})") from None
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
    with _opened(real) as file:
        data = file.read(_LIMITS[kind])
    if kind == "image":
        return Content(kind, f"data:{MEDIA[suffix].type};base64,{base64.b64encode(data).decode()}")
    if suffix in _MARKDOWN:
        return Content(kind, decode(data), "markdown")
    return Content(kind, decode(data), "code" if _CODE.fullmatch(suffix) else "plain")


def inspect_file(path: Path, root: Path) -> str:
    """Check all that can be checked. Returns the words in it: its text, or else its metadata."""
    if kind_of(path) == "text":
        return read_content(path, root).value
    with _opened(check_file(path, root)) as file:
        if not is_intact(file, path.suffix.lower()):
            raise UnusableFileError("it is damaged, or not what its extension says")
        file.seek(max(file.seek(0, os.SEEK_END) - _END_BYTES, 0))
        end = file.read()
        file.seek(0)
        ends = (file.read(_END_BYTES) + end).replace(b"\0", b"")  # which also reads UTF-16
    # Short runs of letters turn up in compressed data by chance.
    return b"\n".join(re.findall(rb"[ -~]{6,}", ends)).decode()


def decode(data: bytes) -> str:
    marked_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if marked_utf16 else "utf-8-sig")
        if "\0" not in text:
            return text.replace("\r\n", "\n").strip("\n")
    except UnicodeDecodeError:
        pass
    raise UnusableFileError("it is neither UTF-8 text nor an image, audio, video or PDF")


@contextmanager
def _opened(real: Path) -> Iterator[BinaryIO]:
    try:
        with open(real, "rb", opener=lambda name, flags: os.open(name, flags | _CAREFULLY)) as file:
            yield file
    except OSError as error:
        raise UnusableFileError(f"it cannot be read ({error.strerror})") from None
