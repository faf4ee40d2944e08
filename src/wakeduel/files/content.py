"""One candidate's file, read so that nothing outside the items folder ever is."""

import base64
import codecs
import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wakeduel.core.errors import WakeduelError
from wakeduel.files.databases import belongs_to_database

MAX_TEXT_BYTES = 1 << 20
MAX_IMAGE_BYTES = 10 << 20
IMAGE_TYPES = {
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
# Never follow a link put there since the path was resolved, nor wait on a pipe.
_CAREFULLY = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class UnusableFileError(WakeduelError):
    """A file that cannot be shown. The message completes "left out, because …"."""


@dataclass(frozen=True)
class Content:
    """What a voter sees: plain text, or an image as a `data:` URL, in which no script runs."""

    kind: Literal["text", "image"]
    value: str


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_TYPES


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
    if details.st_size > _limit(path):
        raise UnusableFileError(f"it is larger than {_limit(path) >> 20} MiB")
    # An empty answer is an answer; any other empty file is more likely an accident.
    if details.st_size == 0 and path.suffix.lower() not in (".txt", ".md"):
        raise UnusableFileError("it is empty")
    if not os.access(real, os.R_OK):
        raise UnusableFileError("it cannot be read (Permission denied)")
    return real


def read_content(path: Path, root: Path) -> Content:
    real = check_file(path, root)
    try:
        with open(real, "rb", opener=lambda name, flags: os.open(name, flags | _CAREFULLY)) as file:
            data = file.read(_limit(path))
    except OSError as error:
        raise UnusableFileError(f"it cannot be read ({error.strerror})") from None
    if is_image(path):
        encoded = base64.b64encode(data).decode()
        return Content("image", f"data:{IMAGE_TYPES[path.suffix.lower()]};base64,{encoded}")
    return Content("text", decode(data))


def decode(data: bytes) -> str:
    marked_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if marked_utf16 else "utf-8-sig")
        if "\0" not in text:
            return text.replace("\r\n", "\n").strip("\n")
    except UnicodeDecodeError:
        pass
    raise UnusableFileError(f"it is neither UTF-8 text nor an image ({', '.join(IMAGE_TYPES)})")


def _limit(path: Path) -> int:
    return MAX_IMAGE_BYTES if is_image(path) else MAX_TEXT_BYTES
