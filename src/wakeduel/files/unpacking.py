"""The bytes of a file or of standard input, unpacked piece by piece."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from wakeduel.errors import WakeduelError, printable, quoted
from wakeduel.files import limits
from wakeduel.files.databases import refuse_database

FilePath = str | os.PathLike[str]

PIECE = 4 * limits.MEGABYTE

_HEAD = 64
_MAX_LAYERS = 3
_PACKED: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain .xlsx or CSV",
    rb"SQLite format 3\0": "a database. For an arena's store, use 'wakeduel arena leaderboard'",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it, or pipe it in: zstdcat FILE |",
    rb"ARROW1\0": "an Arrow file. Save it as Parquet or CSV",
    rb"%PDF-": "a PDF. Save the table as CSV",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with 'git lfs pull'",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Get the raw data, as CSV or JSON",
}
_BROKEN = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Content:
    """An open source. `head` has been read from `rest` already."""

    name: str
    head: bytes
    rest: IO[bytes]
    is_plain_file: bool = False

    @property
    def is_workbook(self) -> bool:
        return self.head.startswith(b"PK\3\4")  # any other archive has been unpacked

    @property
    def is_parquet(self) -> bool:
        return self.head.startswith(b"PAR1") and not self.head[4:5].isalnum()

    def pieces(self) -> Iterator[bytes]:
        piece, size = self.head + self.rest.read(PIECE), 0
        while piece:
            if (size := size + len(piece)) > limits.MAX_BYTES:
                raise WakeduelError(
                    f"{self.name} holds more than the limit of "
                    f"{limits.megabytes(limits.MAX_BYTES)}. Keep only the columns of the votes."
                )
            yield piece
            piece = self.rest.read(PIECE)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The whole content, for the formats that are read from their end."""
        if self.is_plain_file:
            self.rest.seek(0)
            yield self.rest
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(_Rejoined(self.head, self.rest), _Capped(self.name, copy))
            copy.seek(0)
            yield copy


class _Rejoined(io.BufferedIOBase):
    """A stream with its first bytes put back, which a pipe cannot do itself."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def read(self, size: int | None = -1) -> bytes:
        size = PIECE if size is None or size < 0 else size
        start = self._head.read(size)
        return start + self._rest.read(size - len(start))


@dataclass
class _Capped:
    name: str
    file: IO[bytes]

    def write(self, piece: bytes) -> None:
        if self.file.tell() > limits.MAX_WORKBOOK:
            raise WakeduelError(
                f"{self.name} is over {limits.megabytes(limits.MAX_WORKBOOK)}, the limit for an "
                "archive or Parquet that is piped or packed again. Give the plain file's path."
            )
        self.file.write(piece)


@contextmanager
def opened(path: FilePath) -> Iterator[Content]:
    """Open a path, or "-" for standard input. The content tells the format, never the name."""
    name = "standard input" if path == "-" else printable(os.fsdecode(path))
    with ExitStack() as stack:
        file = _standard_input() if path == "-" else stack.enter_context(_open(path, name))
        try:
            content = Content(name, file.read(_HEAD), file, path != "-" and file.seekable())
            yield _unpacked(content, stack)
        except _BROKEN as error:
            if isinstance(error, OSError) and error.strerror:
                raise WakeduelError(f"Cannot read {name}: {error.strerror}.") from None
            raise WakeduelError(
                f"{name} is damaged or cut short ({printable(str(error))}). Get a whole copy."
            ) from None


def _standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise WakeduelError("Nothing is piped to standard input. Name a file, or pipe one in.")
    if hasattr(sys.stdin, "buffer"):
        return sys.stdin.buffer
    return io.BytesIO(sys.stdin.read().encode(errors="replace"))


def _open(path: FilePath, name: str) -> IO[bytes]:
    refuse_database(path, "Give a file of text or a table. For a store's votes, export them.")
    try:
        return Path(os.path.expanduser(os.fsdecode(path))).open("rb")  # noqa: PTH111 (never raises)
    except FileNotFoundError:
        if re.match(r"\w+://", name):
            raise WakeduelError("Cannot read from a URL. Download the file first.") from None
        raise WakeduelError(f"Cannot read {name}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise WakeduelError(f"Cannot read {name}: it is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise WakeduelError(f"Cannot read {quoted(name, 200)}: {reason}.") from None


def _unpacked(content: Content, stack: ExitStack) -> Content:
    for _ in range(_MAX_LAYERS + 1):
        unpack = next((x for magic, x in _PACKED.items() if re.match(magic, content.head)), None)
        if unpack:
            inner = stack.enter_context(unpack(_Rejoined(content.head, content.rest)))
        elif content.head.startswith(b"PK\3\4"):
            file = stack.enter_context(content.seekable())
            if (inner := _only_member(content.name, file, stack)) is None:
                return Content(content.name, content.head, file, is_plain_file=True)
        else:
            for magic, what in _FOREIGN.items():
                if re.match(magic, content.head):
                    raise WakeduelError(f"{content.name} is {what}.")
            return content
        content = Content(content.name, inner.read(_HEAD), inner)
    raise WakeduelError(f"{content.name} is packed more than {_MAX_LAYERS} times. Unpack it.")


def _only_member(name: str, file: IO[bytes], stack: ExitStack) -> IO[bytes] | None:
    """The one file in a zip archive, or None where the archive is a workbook."""
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
        members = [x for x in archive.namelist() if not x.endswith("/") and "__MACOSX" not in x]
        if "[Content_Types].xml" in members:
            if sum(x.file_size for x in archive.infolist()) > limits.MAX_WORKBOOK:
                raise WakeduelError(
                    f"{name} unpacks to more than {limits.megabytes(limits.MAX_WORKBOOK)}, "
                    "the limit for a workbook. Save the sheet as CSV."
                )
            return None
        if "content.xml" in members:
            raise WakeduelError(f"{name} is an OpenDocument file. Save it as .xlsx or CSV.")
        if len(members) != 1:
            raise WakeduelError(f"{name} holds {len(members)} files. Unpack it, and name one.")
        return stack.enter_context(archive.open(members[0]))
    except (RuntimeError, ValueError, OverflowError) as error:  # a password, an unknown method
        raise zipfile.BadZipFile(str(error)) from None
