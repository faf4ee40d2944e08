"""The records of JSON Lines or of a JSON list, a few at a time, each with its line.

`json` parses every record. This only steps between them, so that a file is never held whole.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from wakeduel.core.errors import WakeduelError
from wakeduel.files import limits
from wakeduel.files.formats.records import Batch, document_table, records_table
from wakeduel.files.header import Request
from wakeduel.files.table import Table

_GAP = r"(?:[\s\ufeff\x1e]++|(?://|#|```)[^\n]*+\n)*+"
STARTS_JSON = re.compile(_GAP + r"""(?:\{\s*+(?:["'}]|\Z)|\[\s*+(?:[]["{]|-?\d+\s*,|//|\Z))""")
_STARTS_LIST = re.compile(rf"{_GAP}\[{_GAP}(?=[][{{])")
_SKIP: Any = re.compile(f"{_GAP}(?:,{_GAP})?").match
# Decimals, because a float would round a long id.
_DECODE = json.JSONDecoder(strict=False, parse_float=Decimal).raw_decode
# Text that ends within a comment or a token, so that an error there may be the piece's fault.
_CUT_OFF = re.compile(r"[#/`].*\Z|(?s:.{0,16})\Z")


def json_table(name: str, pieces: Iterable[str], request: Request) -> Table:
    start = next(pieces := iter(pieces))
    batches = _batches(name, chain([start], pieces))
    first = list(islice(batches, 2))
    alone = len(first) == 1 and len(first[0][0]) == 1 and not _STARTS_LIST.match(start)
    if alone and isinstance(document := first[0][0][0], dict):
        return document_table(name, document, request)
    return records_table(name, chain(first, batches), request, "line")


def _batches(name: str, pieces: Iterable[str]) -> Iterator[Batch]:
    text, line, in_list, limit, wait = "", 1, False, limits.MAX_DOCUMENT, 0

    def refuse(at: int, problem: str) -> WakeduelError:
        return WakeduelError(f"{name}, line {line + text.count(chr(10), 0, at)}: {problem}.")

    for piece in chain(pieces, [None]):
        text += "\n" if piece is None else piece
        if len(text) - max(text.rfind(","), text.rfind("\n")) > limits.MAX_LINE:
            raise refuse(len(text), _too_long(limits.MAX_LINE))
        if piece is not None and len(text) <= wait:
            continue
        if "\n" not in text[: limits.MEGABYTE]:
            text = re.sub("\r(?!\n|\\Z)", "\n", text)
        values, done = ([], 0) if in_list else _flat_lines(text)
        lines = list(range(line, here := line + len(values)))
        counted = done
        while (done := _SKIP(text, done).end()) < len(text):
            if in_list and text[done] == "]":
                in_list, done = False, done + 1
            elif not in_list and _STARTS_LIST.match(text, done):
                in_list, done = True, done + 1
            else:
                try:
                    value, end = _DECODE(text, done)
                    if end - done > 2 * limits.MAX_DEPTH:
                        _check_depth(value, text[done:end])
                except json.JSONDecodeError as error:
                    is_cut = error.msg.startswith("Unterminated") or _CUT_OFF.match(text, error.pos)
                    if is_cut and piece is not None:
                        break
                    # A record that lacks its end breaks on the next line, but the fault is its own.
                    is_next = text[error.pos - 1 : error.pos + 1] in ("\n{", "\n")
                    at = len(text[: error.pos].rstrip()) if is_next else error.pos
                    raise refuse(at, _invalid(error.msg.lower().removesuffix(" at"))) from None
                except RecursionError:
                    deep = f"the JSON is nested deeper than the limit of {limits.MAX_DEPTH} levels"
                    raise refuse(done, f"{deep}. Keep only the fields of the votes") from None
                except (ValueError, ArithmeticError):
                    raise refuse(done, _invalid("a number is too long")) from None
                values.append(value)
                lines.append(here := here + text.count("\n", counted, done))
                counted, done = done, end
        text, line = text[done:], here + text.count("\n", counted, done)
        if values or in_list:
            limit = limits.MAX_LINE
        if values:
            yield values, lines
        if len(text) > limit:
            raise refuse(0, _too_long(limit))
        wait = min(2 * len(text), limit)  # an unfinished value is parsed again, so not too often
    if in_list:
        raise refuse(0, _invalid("the list is never closed"))


def _flat_lines(text: str) -> tuple[list[Any], int]:
    """Lines of one object each, with nothing nested, parse faster as one list. Also their end."""
    block = text[: text.rfind("\n") + 1]
    lines = block.count("\n")
    if "[" not in block and block.count("{") == lines == block.count("\n{") + (block[:1] == "{"):
        with suppress(ValueError, ArithmeticError):
            values = json.loads("[" + block[:-1].replace("\n", ",\n") + "]", parse_float=Decimal)
            if len(values) == lines:
                return values, len(block)
    return [], 0


def _check_depth(value: Any, text: str) -> None:
    level: list[Any] = [[value]] if text.count("[") + text.count("{") > limits.MAX_DEPTH else []
    for _ in range(limits.MAX_DEPTH + 1):
        inner = (x for outer in level for x in (outer.values() if type(outer) is dict else outer))
        if not (level := [x for x in inner if isinstance(x, list | dict)]):
            return
    raise RecursionError


def _invalid(reason: str) -> str:
    fix = "Mend the line, or get a whole copy if the file was cut short"
    return f"this is not valid JSON: {reason}. {fix}"


def _too_long(limit: int) -> str:
    fix = "Write the votes as JSON Lines, one a line"
    return f"one JSON value is longer than the limit of {limits.megabytes(limit)}. {fix}"
