"""The records of JSON Lines or of a JSON list, each with its line.

Python's `json` parses them, since Polars refuses its NaN and rounds long ids.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from wakeduel.files.faults import fault
from wakeduel.files.formats.records import Batch, document_sheet, records_sheet
from wakeduel.files.sheet import Request, Sheet

_GAP = r"(?:[\s\ufeff\x1e,]++|(?://|#|```)[^\n]*+)*+"
STARTS_JSON = re.compile(_GAP + r"""(?:\{\s*+(?:["'}]|\Z)|\[\s*+(?:[]["{]|-?\d+\s*,|//|\Z))""")
_STARTS_LIST = re.compile(rf"{_GAP}\[{_GAP}(?=[][{{])")
_SKIP: Any = re.compile(_GAP).match
_DECODER = json.JSONDecoder(strict=False, parse_float=Decimal)
_STRETCH = 1 << 21


def json_sheet(name: str, text: str, request: Request) -> Sheet:
    batches = _batches(name, text)
    first = list(islice(batches, 2))
    alone = len(first) == 1 and len(first[0][0]) == 1 and not _STARTS_LIST.match(text)
    if alone and isinstance(document := first[0][0][0], dict):
        return document_sheet(name, document, request)
    sheet = records_sheet(name, chain(first, batches), request, "line")
    if sheet.size > 1 and sheet.lines[0] == sheet.lines[-1]:
        sheet.lines, sheet.unit = sheet.lines - sheet.lines[0] + range(1, sheet.size + 1), "record"
    return sheet


def _batches(name: str, text: str) -> Iterator[Batch]:
    at, line = 0, 1
    # While each line is one record, many parse at once.
    with suppress(ValueError, ArithmeticError, RecursionError):
        while text.startswith("{", at):
            end = text.find("\n", at + _STRETCH) + 1 or len(text)
            lines = text[at:end].rstrip("\n").split("\n")
            values = _DECODER.decode(f"[{','.join(lines)}]")
            if len(values) != len(lines):
                break
            yield values, range(line, line + len(lines))
            at, line = end, line + text.count("\n", at, end)
    yield from _one_by_one(name, text, at, line)


def _one_by_one(name: str, text: str, at: int, line: int) -> Iterator[Batch]:
    values: list[Any] = []
    lines: list[int] = []
    begun, counted, in_list, reason = at, at, False, ""
    while (at := _SKIP(text, at).end()) < len(text):
        if text[at] == "]" if in_list else _STARTS_LIST.match(text, at):
            in_list, at = not in_list, at + 1
            continue
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            # A record that lacks its end breaks on the next line, but the fault is its own.
            line += text[counted : error.pos].rstrip().count("\n")
            reason = error.msg.lower().removesuffix(" at")
        except (ValueError, ArithmeticError, RecursionError):
            reason = "a number is too long, or the nesting too deep"
        if reason:
            break
        values.append(value)
        lines.append(line)
        if at - begun > _STRETCH:
            yield values, lines
            values, lines, begun = [], [], at
    if reason or in_list:
        template = (
            "{source}, line {line}: this is not valid JSON: {reason}. Mend the line, or get a "
            "whole copy if the file was cut short."
        )
        reason = reason or "the list is never closed"
        raise fault("bad-json", template, source=name, line=line, reason=reason)
    if values:
        yield values, lines
