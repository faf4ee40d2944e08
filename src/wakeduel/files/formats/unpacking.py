"""The bytes of a file or of standard input, unpacked."""

import io
import os
import re
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from xopen import xopen

from wakeduel.core.errors import WakeduelError, printable
from wakeduel.files import limits
from wakeduel.files.databases import refuse_database
from wakeduel.files.faults import fault
from wakeduel.files.sheet import damaged

FilePath = str | os.PathLike[str]
_PIECE = 4 * limits.MEGABYTE
_MAX_LAYERS = 3


class Content(NamedTuple):
    name: str
    kind: Literal["text", "workbook", "parquet"]
    data: bytes
    #: In place of the data, for a Parquet file of which only some columns need be read.
    path: Path | None = None


class _Nameless(io.RawIOBase):
    """A stream with no name for xopen to go by."""

    def __init__(self, source: Any) -> None:
        self.readinto = source.readinto  # type: ignore[method-assign]

    def readable(self) -> bool:
        return True


def unpacked(path: FilePath) -> Content:
    """From a path, or "-" for standard input. The content tells the format, never the name."""
    name = "standard input" if path == "-" else printable(os.fsdecode(path))
    with ExitStack() as stack:
        file = _standard_input() if path == "-" else stack.enter_context(_open(path, name))
        try:
            plain = Path(file.name) if path != "-" and file.seekable() else None
            return _unpacked(name, file, plain, stack)
        except (WakeduelError, MemoryError):
            raise
        except Exception as error:  # each compression library has errors of its own
            raise damaged(name, error) from None


def _standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise fault("no-input", "Nothing is piped to standard input. Name a file, or pipe one in.")
    if hasattr(sys.stdin, "buffer"):
        return sys.stdin.buffer
    return io.BytesIO(sys.stdin.read().encode(errors="replace"))


def _open(path: FilePath, name: str) -> IO[bytes]:
    refuse_database(path, "Give a file of text or a table. For a store's votes, export them.")
    try:
        return Path(os.path.expanduser(os.fsdecode(path))).open("rb")  # noqa: PTH111 (never raises)
    except FileNotFoundError:
        if "://" in name:
            raise fault("url", "Cannot read from a URL. Download the file first.") from None
        reason = "there is no such file. Check the path"
    except IsADirectoryError:
        reason = "it is a folder. Name a file in it"
    except (OSError, ValueError) as error:
        reason = str(getattr(error, "strerror", error))
    raise fault("cannot-open", "Cannot read {place}: {reason}.", place=name[:300], reason=reason)


def _unpacked(name: str, file: IO[bytes], plain: Path | None, stack: ExitStack) -> Content:
    for _ in range(_MAX_LAYERS + 1):
        stream = io.BufferedReader(_Nameless(file), 4096)
        head = stream.peek().removeprefix(b"\xef\xbb\xbf")
        for magic, what in _FOREIGN.items():
            if re.match(magic, head):
                raise _foreign(name, what)
        if head.startswith(b"PAR1") and not head[4:5].isalnum():
            return Content(name, "parquet", b"" if plain else _binary(name, stream), plain)
        if head.startswith(b"PK\3\4"):
            data = _binary(name, stream)
            archive = stack.enter_context(zipfile.ZipFile(io.BytesIO(data)))
            if (member := _only_member(name, archive)) is None:
                return Content(name, "workbook", data)
            file = stack.enter_context(archive.open(member))
        elif (file := stack.enter_context(xopen(stream, "rb", threads=0))) is stream:
            return Content(name, "text", _text(name, stream))
        plain = None
    raise _foreign(name, f"packed more than {_MAX_LAYERS} times. Unpack it")


def _foreign(name: str, what: str) -> WakeduelError:
    return fault("other-format", "{place} is {what}.", place=name, what=what)


def _binary(name: str, stream: IO[bytes]) -> bytes:
    whole = io.BytesIO()
    while whole.write(stream.read(_PIECE)):
        if whole.tell() > limits.MAX_WORKBOOK:
            raise limits.too_large(name, "the content", limits.MAX_WORKBOOK, "Name the plain file")
    return whole.getvalue()


def _text(name: str, stream: IO[bytes]) -> bytes:
    whole, lines, unbroken = io.BytesIO(), 0, 0
    while piece := stream.read(_PIECE):
        whole.write(piece)
        # A list in JSON may be one line, so the end of an object is a break too.
        last = max(map(piece.rfind, (b"\n", b"\r", b"}", b"]")))
        unbroken = unbroken + len(piece) if last < 0 else len(piece) - last
        limits.check(name, lines=(lines := lines + piece.count(b"\n")))
        if unbroken > limits.MAX_LINE:
            fix = "Check that this is the right file, or drop its long columns"
            raise limits.too_large(name, f"line {lines + 1}", limits.MAX_LINE, fix)
        if whole.tell() > limits.MAX_BYTES:
            fix = "Keep only the columns of the votes, or save them as Parquet"
            raise limits.too_large(name, "the text", limits.MAX_BYTES, fix)
    return whole.getvalue()


def _only_member(name: str, archive: zipfile.ZipFile) -> str | None:
    """The one file in a zip archive, or None where the archive is a workbook."""
    members = [x for x in archive.namelist() if not x.endswith("/") and "__MACOSX" not in x]
    if "[Content_Types].xml" in members:
        if sum(x.file_size for x in archive.infolist()) > limits.MAX_WORKBOOK:
            what, fix = "the unpacked workbook", "Save the sheet as CSV"
            raise limits.too_large(name, what, limits.MAX_WORKBOOK, fix)
        return None
    if "content.xml" in members:
        raise _foreign(name, "an OpenDocument file. Save it as .xlsx or CSV")
    if len(members) != 1:
        raise _foreign(name, f"an archive of {len(members)} files. Unpack it, and name one")
    return members[0]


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
