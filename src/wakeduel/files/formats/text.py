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


def decoded(content: Content, given: str | None, notes: list[str]) -> Iterator[str]:
    """A source's text. An encoding that had to be guessed is told of in `notes`."""
    is_wide = not given and b"\0" in content.head  # in UTF-16 and UTF-32, every comma has a NUL
    encoding = _detect(content.head, _WIDE) if is_wide else given
    decoder = _decoder(encoding or "utf-8")
    line, is_ascii, is_guessed = 1, not encoding, False

    def refusal(before: str) -> WakeduelError:
        problem = "this is binary data, not text. Save it as CSV in UTF-8"
        if not (is_wide or before.endswith("\0")):
            fix = "Save it all as UTF-8, or for votes name its encoding, as in --encoding cp1251"
            problem = f"the text is not {given or 'UTF-8'} throughout. {fix}"
        return WakeduelError(f"{content.name}, line {line + count_lines(before)}: {problem}.")

    for index, piece in enumerate(chain(content.pieces(), [b""])):
        try:
            text = decoder.decode(piece, final=not piece)
        except UnicodeDecodeError as error:
            piece = error.object
            sample = _telling_cells(piece) if is_ascii and not _has_utf8(piece) else b""
            if not (sample and (encoding := _detect(sample, _LEGACY))):
                raise refusal(piece[: error.start].decode("latin-1")) from None
            text, is_guessed = (decoder := _decoder(encoding, "replace")).decode(piece), True
            example = sample.split(b"\n")[1].decode(encoding, "replace")
            notes.append(
                f"The text is not UTF-8, and was read as {encoding}, which gives "
                f"{quoted(example, 40)}. If names look wrong, give --encoding."
            )
        except ValueError:
            raise refusal("") from None
        if "\0" in text:
            raise refusal(text[: text.index("\0") + 1])
        if is_guessed and ("\ufffd" in text or _has_utf8(piece)):
            sound = takewhile(lambda x: not _has_utf8(x), piece.splitlines(keepends=True))
            before = b"".join(sound).decode(encoding or "utf-8", "replace")
            raise refusal(before.partition("\ufffd")[0])
        is_ascii = is_ascii and text.isascii()
        limits.check(content.name, lines=(line := line + count_lines(text)))
        yield text if index else text.lstrip("\ufeff")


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
            fix = "Check that this is the right file, or drop its long columns"
            raise limits.too_large(f"{name}, line {line}: it is longer", limits.MAX_LINE, fix)
        pending += piece
        # A last "\r" waits, because its "\n" may come with the next piece.
        if cut := max(pending.rfind("\n"), pending.rfind("\r", 0, -1)) + 1:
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
        blocks = whole_lines(content.name, decoded(content, None, []))
        lines = (re.split("\r\n?|\n", block)[:-1] for block in blocks)
        yield from enumerate(chain.from_iterable(lines), 1)
