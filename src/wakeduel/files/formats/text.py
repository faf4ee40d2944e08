"""From bytes in any usual encoding to text, piece by piece."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.files import limits
from wakeduel.files.formats.unpacking import Content, FilePath, opened

# What spreadsheets save in. Among all that chardet knows, a few names are too little to go by.
_LEGACY = (
    *(f"cp{page}" for page in (*range(1250, 1258), 850, 874, 932, 949)),
    *("mac-roman", "iso8859-2", "koi8-r", "gb18030", "big5", "euc-jp"),
)
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")


def count_lines(text: str) -> int:
    """How many lines end in `text`, in any system's way."""
    returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + returns


class Text:
    """A source's text, to be iterated once. `notes` tells of an encoding that was guessed."""

    def __init__(self, content: Content, encoding: str | None = None) -> None:
        self.name = content.name
        self.notes: list[str] = []
        self._content, self._encoding = content, encoding
        self._is_wide = b"\0" in content.head  # in UTF-16 and UTF-32, every comma has a NUL

    def __iter__(self) -> Iterator[str]:
        encoding = self._encoding or (_detect(self._content.head, _WIDE) if self._is_wide else None)
        decoder = _decoder(encoding or "utf-8")
        line, is_ascii, started = 1, encoding is None, False
        for piece in chain(self._content.pieces(), [b""]):
            try:
                text = decoder.decode(piece, final=not piece)
            except UnicodeDecodeError as error:
                piece = error.object
                sample = _telling_cells(piece) if is_ascii and not _has_utf8(piece) else b""
                if not (sample and (encoding := _detect(sample, _LEGACY))):
                    raise self._undecodable(line, piece[: error.start].decode("latin-1")) from None
                text = (decoder := _decoder(encoding, "replace")).decode(piece)
                example = sample.split(b"\n")[1].decode(encoding, "replace")
                self.notes.append(
                    f"The text is not UTF-8, and was read as {encoding}, which gives "
                    f"{quoted(example, 40)}. If names look wrong, give --encoding."
                )
            except ValueError:
                raise self._undecodable(line, "") from None
            if "\0" in text:
                raise self._undecodable(line, text[: text.index("\0") + 1])
            if self.notes and ("\ufffd" in text or _has_utf8(piece)):
                sound = takewhile(lambda x: not _has_utf8(x), piece.splitlines(keepends=True))
                before = b"".join(sound).decode(encoding or "utf-8", "replace")
                raise self._undecodable(line, before.partition("\ufffd")[0])
            is_ascii = is_ascii and text.isascii()
            if (line := line + count_lines(text)) > limits.MAX_LINES:
                raise WakeduelError(
                    f"{self.name} has more than the limit of {limits.MAX_LINES:,} lines. "
                    "Give counts per pair instead."
                )
            yield text if started else text.lstrip("\ufeff")
            started = True

    def _undecodable(self, line: int, before: str) -> WakeduelError:
        place = f"{self.name}, line {line + count_lines(before)}"
        if before.endswith("\0") or (self._is_wide and not self._encoding):
            return WakeduelError(
                f"{place}: this is binary data, not text. Save it as CSV in UTF-8."
            )
        return WakeduelError(
            f"{place}: the text is not {self._encoding or 'UTF-8'} throughout. Save it "
            "all as UTF-8, or for votes name its encoding, as in --encoding cp1251."
        )


def _detect(sample: bytes, encodings: tuple[str, ...]) -> str | None:
    import chardet

    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=encodings,
        compat_names=False,
        no_match_encoding=None,
    )
    # Western Windows is by far the commonest, so another must be clearly better.
    guesses.sort(key=lambda x: -x["confidence"] * (2 if x["encoding"] == "cp1252" else 1))
    found = [name for guess in guesses if (name := guess["encoding"])]
    # 'CafŽ' is no word.
    return min(found, key=lambda x: _has_inner_capital(sample.decode(x, "replace")), default=None)


def _has_inner_capital(text: str) -> bool:
    return any(x.isupper() for x in re.findall("(?<=[a-z])[^\0-\x7f]", text))


def _telling_cells(piece: bytes) -> bytes:
    """Those that are not ASCII, each on a line. The rest would drown them."""
    cells = dict.fromkeys(re.split(rb'[,;"\t\r\n]', piece))
    return b"\n".join([b"", *(cell for cell in cells if not cell.isascii()), b""])


def _has_utf8(piece: bytes) -> bool:
    """Sound UTF-8 beside another encoding is a mixture, which would split items in two."""
    return not piece.decode("utf-8", "ignore").isascii()


def _decoder(encoding: str, errors: str = "strict") -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # refuses the codecs that are not for text, such as zlib
        return codecs.getincrementaldecoder(encoding)(errors)
    except (LookupError, ValueError):
        raise WakeduelError(
            f"Unknown --encoding {quoted(encoding)}. Try utf-8, cp1252, cp1251 or shift-jis."
        ) from None


def whole_lines(name: str, pieces: Iterable[str]) -> Iterator[str]:
    """The same text, in blocks that end where a line does."""
    pending, line = "", 1
    for piece in pieces:
        first_end = re.search("[\r\n]", piece)
        if len(pending) + (first_end.start() if first_end else len(piece)) > limits.MAX_LINE:
            raise WakeduelError(
                f"{name}, line {line}: it is longer than the limit of "
                f"{limits.megabytes(limits.MAX_LINE)}. Check that this is the right file, or drop "
                "its long columns."
            )
        pending += piece
        # A last "\r" waits, because its "\n" may come with the next piece.
        cut = max(pending.rfind("\n"), pending.rfind("\r", 0, -1)) + 1
        if cut:
            block, pending = pending[:cut], pending[cut:]
            line += count_lines(block)
            yield block
    if pending:
        yield pending + "\n"


def numbered_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """Each line of a text file, without its end, and its number."""
    with opened(path) as content:
        if content.is_workbook or content.is_parquet:
            raise WakeduelError(f"{content.name} is not a text file. Save it as CSV.")
        blocks = whole_lines(content.name, Text(content))
        lines = (re.split("\r\n?|\n", block)[:-1] for block in blocks)
        yield from enumerate(chain.from_iterable(lines), 1)
