"""PrefLib's orders: soc, soi, toc and toi, also as they were written before September 2022."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from wakeduel.core.notes import Note, Options
from wakeduel.files.cells import from_json
from wakeduel.files.faults import fault
from wakeduel.files.formats.text import numbered
from wakeduel.files.sheet import Request, Sheet, sheet_of, texts

_STARTS = re.compile(
    r"(?:\s*+#[^\r\n]*+)*?\s*+#[ \t]*"
    r"(?:DATA TYPE:[ \t]*(?:[st]o[ci]|cat|wmd)\b|NUMBER ALTERNATIVES:|ALTERNATIVE NAME \d+:)"
    r"|\s*+\d+[ \t]*[\r\n]+(?:\d+,[^\r\n]*+[\r\n]++){2,}?\d+, ?\d+, ?\d+[ \t]*[\r\n]"
    r"|\s*+\d+:[ \t]*[\d{][\d{}, \t]*,[\d{}, \t]*(?:[\r\n]|\Z)",
    re.IGNORECASE,
)
_NAME = "ALTERNATIVE NAME "
_NOT_ORDERS = {"cat": "categories", "wmd": "weighted matchings"}
_BRACES = str.maketrans("{}", "[]")


def is_preflib(text: str) -> bool:
    return bool(_STARTS.match(text[: 1 << 20]))


def preflib_sheet(name: str, text: str, request: Request) -> Sheet:
    """As a column of rankings and one of counts."""
    for choice in request.reading.columns():
        template = "{place} is a PrefLib file, with no columns. Leave out {option}."
        raise fault("no-columns", template, place=name, option=Options({choice: None}))
    fields: dict[str, str] = {}
    names: dict[int, str] = {}
    ballots: dict[int, str] = {}
    for line, said in _lines(text):
        if not said.startswith("#"):
            ballots[line] = said
            continue
        field, _, value = (x.strip() for x in said[1:].replace("\xa0", " ").partition(":"))
        field = field.upper()
        if field == "DATA TYPE" and (kind := _NOT_ORDERS.get(value.lower())):
            template = "PrefLib's {kind} are not read. Give a soc, soi, toc or toi file."
            raise _fault(name, line, "other-format", template, kind=kind)
        if (number := field.removeprefix(_NAME)).isdecimal() and field.startswith(_NAME):
            if ballots or int(number[:9]) in names:
                template = "an alternative is named again, or below the orders. Keep one header."
                raise _fault(name, line, "named-again", template)
            names[int(number[:9])] = value or number
        fields.setdefault(field, value)
    uses = Counter(names.values())
    shared = {x: f"{label} ({x})" for x, label in names.items() if uses[label] > 1}
    names |= shared
    read = [_ballot(name, line, said, names) for line, said in ballots.items()]
    columns = {"ranking": texts([x for _, x in read]), "count": texts([x for x, _ in read])}
    found = {"VOTERS": sum(x for x, _ in read), "UNIQUE ORDERS": len(read)}
    found |= {"ALTERNATIVES": len(names)} if names else {}
    template = "The header says NUMBER {field}: {stated!q}, but the file has {number:,}."
    notes = [
        Note("totals-differ", template, field=field, stated=stated, number=total)
        for field, total in found.items()
        if (stated := fields.get(f"NUMBER {field}")) and stated != str(total)
    ]
    if shared:
        template = "Alternatives that share a name got their numbers added: {names!l}."
        notes.append(Note("namesakes", template, names=list(shared.values())))
    lines, listed = np.array(list(ballots), np.int64), list(names.values())
    return sheet_of(
        name, columns, lines, unit="line", notes=notes, kind="preflib", alternatives=listed
    )


def _fault(name: str, line: int, code: str, template: str, **fields: Any) -> Exception:
    return fault(code, "{source}, line {line}: " + template, source=name, line=line, **fields)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that are not empty, in today's form."""
    lines = ((at, x.strip()) for at, x in numbered(text) if x.strip())
    at, first = next(lines)
    if not (first.isdecimal() and len(first) < 10):
        yield from chain([(at, first)], lines)
        return
    for at, said in islice(lines, int(first)):
        yield at, f"# {_NAME}{said.replace(',', ':', 1)}"
    for at, said in islice(lines, 1):
        totals = said.split(",")
        yield at, f"# NUMBER VOTERS: {totals[1]}" if len(totals) == 3 else said
    yield from ((at, x.replace(",", ":", 1) if "," in x else x + ":") for at, x in lines)


def _ballot(name: str, line: int, text: str, names: dict[int, str]) -> tuple[int, str]:
    times, colon, order = (x.strip() for x in text.partition(":"))
    places = from_json(f"[{order.rstrip(',').translate(_BRACES)}]")
    places = [x if isinstance(x, list) else [x] for x in ([None] if places is None else places)]
    numbers = list(chain.from_iterable(places))
    if not (colon and times.isdecimal() and len(times) < 16) or set(map(type, numbers)) - {int}:
        template = (
            "{value!q} is no order. PrefLib has a count, a colon and the alternatives' numbers, "
            "with ties in braces, as in 13: 1,{{4,3}},2."
        )
        raise _fault(name, line, "bad-order", template, value=text)
    for unknown in (x for x in numbers if names and x not in names):
        template = "the header names no alternative {value}. Number them alike."
        raise _fault(name, line, "unknown-entrant", template, value=unknown)
    return int(times), json.dumps([[names.get(x, str(x)) for x in tied] for tied in places if tied])
