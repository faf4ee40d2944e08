"""The bytes of a file or of standard input, unpacked as they are read."""

import io
import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from wakeduel.core.errors import WakeduelError, printable, quoted
from wakeduel.files import limits
from wakeduel.files.databases import refuse_database

FilePath = str | os.PathLike[str]

PIECE = 4 * limits.MEGABYTE

_MAX_LAYERS = 3


class _Watched(io.RawIOBase):
    """Holds a stream to the limit, and words its errors. It has no name for xopen to go by."""

    def __init__(self, label: str, source: Any) -> None:
        self._label, self._source, self._size = label, source, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = self._source.readinto(buffer)
        except (WakeduelError, MemoryError):
            raise
        except Exception as error:  # each compression library has errors of its own
            raise _unreadable(self._label, error) from None
        self._size += size
        if self._size > limits.MAX_BYTES:
            fix = "Keep only the columns of the votes"
            raise limits.too_large(f"{self._label} holds more", limits.MAX_BYTES, fix)
        return size


class Content:
    """An open source. `file` is the same bytes, where they can be read in any order."""

    def __init__(self, name: str, source: IO[bytes], file: IO[bytes] | None = None) -> None:
        self.name, self.file = name, file
        self.stream = io.BufferedReader(_Watched(name, source), 4096)
        self.head = self.stream.peek()
        self.is_workbook = self.head.startswith(b"PK\3\4")  # once any other archive is unpacked
        self.is_parquet = self.head.startswith(b"PAR1") and not self.head[4:5].isalnum()

    def pieces(self) -> Iterator[bytes]:
        piece = self.stream.read(max(PIECE, len(self.head)))
        while piece:
            yield piece
            piece = self.stream.read(PIECE)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The whole content, for the formats that are read from their end."""
        with ExitStack() as stack:
            if self.file is None:
                self.file = stack.enter_context(tempfile.TemporaryFile())
                for piece in self.pieces():
                    if self.file.tell() + len(piece) > limits.MAX_WORKBOOK:
                        what = f"{self.name} is piped or packed again, and holds more"
                        raise limits.too_large(what, limits.MAX_WORKBOOK, "Name the plain file")
                    self.file.write(piece)
            self.file.seek(0)
            yield self.file


@contextmanager
def opened(path: FilePath) -> Iterator[Content]:
    """Open a path, or "-" for standard input. The content tells the format, never the name."""
    name = "standard input" if path == "-" else printable(os.fsdecode(path))
    with ExitStack() as stack:
        file = _standard_input() if path == "-" else stack.enter_context(_open(path, name))
        content = Content(name, file, file if path != "-" and file.seekable() else None)
        try:
            yield _unpacked(content, stack)
        except (OSError, EOFError, zipfile.BadZipFile) as error:
            raise _unreadable(name, error) from None


def _unreadable(name: str, error: Exception) -> WakeduelError:
    if isinstance(error, OSError) and error.strerror:
        return WakeduelError(f"Cannot read {name}: {error.strerror}.")
    reason = printable(str(error))
    return WakeduelError(f"{name} is damaged or cut short ({reason}). Get a whole copy.")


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
        for magic, what in _FOREIGN.items():
            if re.match(magic, content.head.removeprefix(b"\xef\xbb\xbf")):
                raise WakeduelError(f"{content.name} is {what}.")
        if content.is_workbook:
            inner = _only_member(content.name, stack.enter_context(content.seekable()), stack)
        else:
            inner = stack.enter_context(xopen(content.stream, "rb", threads=0))
        if inner is None or inner is content.stream:
            return content
        content = Content(content.name, inner)
    raise WakeduelError(f"{content.name} is packed more than {_MAX_LAYERS} times. Unpack it.")


def _only_member(name: str, file: IO[bytes], stack: ExitStack) -> IO[bytes] | None:
    """The one file in a zip archive, or None where the archive is a workbook."""
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
        members = [x for x in archive.namelist() if not x.endswith("/") and "__MACOSX" not in x]
        if "[Content_Types].xml" in members:
            if sum(x.file_size for x in archive.infolist()) > limits.MAX_WORKBOOK:
                what = f"{name} is a workbook that unpacks to more"
                raise limits.too_large(what, limits.MAX_WORKBOOK, "Save the sheet as CSV")
            return None
        if "content.xml" in members:
            raise WakeduelError(f"{name} is an OpenDocument file. Save it as .xlsx or CSV.")
        if len(members) != 1:
            raise WakeduelError(f"{name} holds {len(members)} files. Unpack it, and name one.")
        return stack.enter_context(archive.open(members[0]))
    except (RuntimeError, ValueError, OverflowError) as error:  # a password, an unknown method
        raise zipfile.BadZipFile(str(error)) from None


_SAVE = "Save the table as CSV"
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain .xlsx or CSV",
    rb"SQLite format 3\0": "a database. For an arena's store, use 'wakeduel arena leaderboard'",
    rb"(?s).{8}DUCK.\0": f"a DuckDB database. {_SAVE}",
    rb"ARROW1\0|FEA1\0|\xff{4}..\0\0": "an Arrow file. Save it as Parquet or CSV",
    rb"Obj\x01": f"an Avro file. {_SAVE}",
    rb"\$FL[23]@": f"an SPSS file. {_SAVE}",
    rb"<stata_dta>|[n-s][\x01\x02]\x01\0": f"a Stata file. {_SAVE}",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": f"a SAS file. {_SAVE}",
    rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]": "R data (RData or RDS). Save the table with write.csv",
    rb"MATLAB \d\.\d MAT-file": f"a MATLAB file. {_SAVE}",
    rb"\x89HDF\r\n": f"an HDF5 file. {_SAVE}",
    rb"\x93NUMPY": f"a NumPy array. {_SAVE}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which is unsafe to open. {_SAVE}",
    rb"%PDF-": f"a PDF. {_SAVE}",
    rb"\{\\rtf": "rich text (RTF). Save it as plain text",
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*": f"an image. {_SAVE}",
    rb"(?s)7z\xbc\xaf|Rar!\x1a|.{257}ustar[ \0]": "a 7z, RAR or tar archive. Unpack it",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with 'git lfs pull'",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Get the raw data, as CSV or JSON",
    rb'\s*([%;].*\s+)*+(\[\w+ +".*"\]\s*){2}': (
        "chess games in PGN. Save each game's White, Black and Result as a row of CSV"
    ),
}
