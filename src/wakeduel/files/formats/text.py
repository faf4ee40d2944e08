"""From bytes in any usual encoding to text."""

import io
import re
from collections.abc import Iterator

from wakeduel.core.errors import WakeduelError
from wakeduel.core.notes import Note
from wakeduel.files.faults import fault
from wakeduel.files.formats.unpacking import Content, FilePath, unpacked

# What spreadsheets save in. Among all that chardet knows, a few names are too little to go by.
_LEGACY = (
    *(f"cp{page}" for page in (*range(1250, 1258), 850, 874, 932, 949)),
    *("mac-roman", "iso8859-2", "koi8-r", "gb18030", "big5", "euc-jp"),
)
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_SAMPLE = 1 << 22


def decoded(content: Content, given: str | None = None) -> tuple[str, list[Note]]:
    """The text, and a note if its encoding had to be guessed."""
    data, encoding, notes = content.data, given, []
    if not given and b"\0" in data[:4096]:  # in UTF-16 and UTF-32, every comma has a NUL
        encoding = _detect(data[:4096], _WIDE)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        # Sound UTF-8 beside another encoding is a mixture, which would split items in two.
        if encoding or b"\0" in data or not data.decode(errors="ignore").isascii():
            raise _not_text(content, error.start, encoding) from None
        # The cells that are ASCII would drown the others.
        cells = re.split(rb'[,;"\t\r\n]', data[max(error.start - 200, 0) :][:_SAMPLE])
        telling = [cell for cell in dict.fromkeys(cells) if not cell.isascii()]
        encoding = _detect(b"\n".join([b"", *telling, b""]), _LEGACY)
        if not encoding or "\ufffd" in (text := data.decode(encoding, "replace")):
            raise _not_text(content, error.start, None) from None
        template = (
            "The text is not UTF-8, and was read as {encoding}, which gives {example!q}. "
            "If names look wrong, give {--encoding}."
        )
        example = telling[0].decode(encoding, "replace")
        notes.append(Note("encoding-guessed", template, encoding=encoding, example=example))
    except (LookupError, ValueError):
        template = "{--encoding=name} is unknown. Try utf-8, cp1252, cp1251 or shift-jis."
        raise fault("bad-option", template, name=given) from None
    if "\0" in text:
        raise _not_text(content, data.index(b"\0"), encoding)
    text = text.lstrip("\ufeff")
    is_old_mac = "\r" in text[:_SAMPLE] and "\n" not in text[:_SAMPLE]
    return text.replace("\r\n", "\n").replace("\r", "\n") if is_old_mac else text, notes


def _not_text(content: Content, at: int, encoding: str | None) -> WakeduelError:
    where = {"source": content.name, "line": content.data.count(b"\n", 0, at) + 1}
    if b"\0" in content.data:
        template = "{source}, line {line}: this is binary data, not text. Save it as CSV in UTF-8."
        return fault("binary", template, **where)
    template = (
        "{source}, line {line}: the text is not {encoding} throughout. Save it all as UTF-8, or "
        "for votes name its encoding, as in {--encoding cp1251}."
    )
    return fault("mixed-encodings", template, encoding=encoding or "UTF-8", **where)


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


def numbered(text: str) -> Iterator[tuple[int, str]]:
    return enumerate((line.removesuffix("\n") for line in io.StringIO(text, newline=None)), 1)


def numbered_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """Each line of a text file, without its end, and its number."""
    if (content := unpacked(path)).kind != "text":
        template = "{place} is not a text file. Save it as CSV."
        raise fault("other-format", template, place=content.name)
    return numbered(decoded(content)[0])
