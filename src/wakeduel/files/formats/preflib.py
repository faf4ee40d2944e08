"""PrefLib's orders: soc, soi, toc and toi, also as they were written before September 2022."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from wakeduel.core.errors import WakeduelError, counted, quoted
from wakeduel.files.formats.text import whole_lines
from wakeduel.files.header import Header, Request
from wakeduel.files.reading import CONTEXT_CHOICES, flag
from wakeduel.files.table import Growing, Table

_NAMED = (
    r"#[ \t]*(?:DATA TYPE:[ \t]*(?:[st]o[ci]|cat|wmd)\b|NUMBER ALTERNATIVES:|ALTERNATIVE NAME \d+:)"
)
_ENDS = r"[ \t]*[\r\n]+"
_STARTS = re.compile(
    rf"(?:\s*+#[^\r\n]*+)*?\s*+{_NAMED}"
    rf"|\s*+\d+{_ENDS}(?:\d+,[^\r\n]*+[\r\n]++){{2,}}?\d+, ?\d+, ?\d+{_ENDS}"
    r"|\s*+\d+:[ \t]*[\d{][\d{}, \t]*,[\d{}, \t]*(?:[\r\n]|\Z)",
    re.IGNORECASE,
)
_FIELD = re.compile(r"#\s*([A-Za-z ]+?)\s*(\d{1,9})?\s*:(.*)")
_ONE = r"\s*+\d{1,9}+\s*+"
_PLACE = rf"(?:{_ONE}|\s*+\{{(?:{_ONE}(?:,{_ONE})*+|\s*+)\}}\s*+)"
_BALLOT = re.compile(rf"(\d{{1,15}})\s*:((?:{_PLACE}(?:,{_PLACE})*+)?),?")
_NOT_ORDERS = {"cat": "categories", "wmd": "weighted matchings"}
_BATCH = 10_000

Line = tuple[int, str]


def is_preflib(start: str) -> bool:
    return bool(_STARTS.match(start))


def preflib_table(name: str, pieces: Iterable[str], request: Request) -> Table:
    """As a column of rankings and one of counts."""
    for choice in request.reading.columns().keys() - set(CONTEXT_CHOICES):
        raise WakeduelError(f"{name} is a PrefLib file, with no columns. Leave out {flag(choice)}.")
    request = replace(request, reading=replace(request.reading, count="count"))
    growing = Growing(name, Header(["ranking", "count"], request), "line")
    file = _File(name)
    ballots = file.ballots(_lines(name, pieces))
    while batch := list(islice(ballots, _BATCH)):
        numbers, times, rankings = zip(*batch, strict=True)
        growing.add({"ranking": rankings, "count": times}, numbers)
    table = growing.finish()
    table.how, table.is_tuples, table.notes = "PrefLib's orders, the best first", True, file.notes()
    table.alternatives = list(file.names.values())
    return table


def _lines(name: str, pieces: Iterable[str]) -> Iterator[Line]:
    """Those that are not empty, in today's form."""
    split = (re.split("\r\n?|\n", block)[:-1] for block in whole_lines(name, pieces))
    lines = ((at, x.strip()) for at, x in enumerate(chain.from_iterable(split), 1) if x.strip())
    at, first = next(lines)
    if not (first.isdecimal() and len(first) < 10):
        yield from chain([(at, first)], lines)
        return
    yield at, f"# NUMBER ALTERNATIVES: {first}"
    for at, text in islice(lines, int(first)):
        yield at, "# ALTERNATIVE NAME " + text.replace(",", ":", 1)
    for at, text in islice(lines, 1):
        if not (totals := re.fullmatch(r"\d+, ?(\d+), ?(\d+)", text)):
            raise WakeduelError(
                f"{name}, line {at}: after {first} names, PrefLib has the numbers of voters, votes "
                f"and orders, not {quoted(text)}. Check the number on the first line."
            )
        yield at, f"# NUMBER VOTERS: {totals[1]}"
    yield from (
        (at, text.replace(",", ":", 1) if "," in text else text + ":") for at, text in lines
    )


class _File:
    def __init__(self, name: str) -> None:
        self.name = name
        self.fields: dict[str, str] = {}
        self.names: dict[int, str] = {}
        self.renamed: list[str] = []
        self.voters = self.orders = 0
        self.partial: int | None = None

    def _error(self, at: int, problem: str) -> WakeduelError:
        return WakeduelError(f"{self.name}, line {at}: {problem}")

    def ballots(self, lines: Iterable[Line]) -> Iterator[tuple[int, str, str]]:
        for at, text in lines:
            if text.startswith("#"):
                self._read_field(at, text)
                continue
            if not (ballot := _BALLOT.fullmatch(text)):
                raise self._error(
                    at,
                    f"{quoted(text)} is no order. PrefLib has a count, a colon and the "
                    "alternatives' numbers, with ties in braces, as in 13: 1,{4,3},2",
                )
            if not self.orders:
                self._tell_apart()
            self.voters, self.orders = self.voters + int(ballot[1]), self.orders + 1
            yield at, ballot[1], json.dumps(self._order(at, ballot[2]))

    def _read_field(self, at: int, text: str) -> None:
        if not (match := _FIELD.fullmatch(text.replace("\xa0", " "))):
            return
        field, value = match[1].upper(), match[3].strip()
        if field == "DATA TYPE" and (kind := _NOT_ORDERS.get(value.lower())):
            raise self._error(
                at,
                f"PrefLib's {kind} ({value}) are not read. Give a soc, soi, toc or toi file.",
            )
        if field == "ALTERNATIVE NAME" and match[2]:
            if self.orders or int(match[2]) in self.names:
                problem = f"alternative {match[2]} is named again, or below the orders."
                raise self._error(at, f"{problem} A PrefLib file has one header, at its top.")
            self.names[int(match[2])] = value or match[2]
        self.fields.setdefault(field, value)

    def _tell_apart(self) -> None:
        """The numbers are what identifies an alternative."""
        uses = Counter(self.names.values())
        shared = {x: f"{name} ({x})" for x, name in self.names.items() if uses[name] > 1}
        self.names |= shared
        self.renamed = list(shared.values())

    def _order(self, at: int, text: str) -> list[list[str]]:
        places = [[*map(int, re.findall(r"\d+", x))] for x in re.findall(r"\{.*?\}|\d+", text)]
        numbers = list(chain.from_iterable(places))
        if len(set(numbers)) < len(numbers):
            twice = Counter(numbers).most_common(1)[0][0]
            raise self._error(at, f"alternative {twice} is in the order twice. Correct it.")
        for unknown in (x for x in numbers if self.names and x not in self.names):
            raise self._error(
                at,
                f"there is no alternative {unknown}: the header names {min(self.names)} to "
                f"{max(self.names)}. Number them alike, or add '# ALTERNATIVE NAME {unknown}: …'.",
            )
        if self.partial is None and len(numbers) < len(self.names):
            self.partial = at
        return [[self.names.get(x) or str(x) for x in tied] for tied in places if tied]

    def notes(self) -> list[str]:
        found = {
            "VOTERS": self.voters,
            "UNIQUE ORDERS": self.orders,
            "ALTERNATIVES": len(self.names),
        }
        notes = [
            f"The header says NUMBER {field}: {quoted(stated)}, but the file has {number:,}. "
            "Check that it is whole."
            for field, number in found.items()
            if (stated := self.fields.get(f"NUMBER {field}"))
            and stated != str(number)
            and (number or field != "ALTERNATIVES")
        ]
        if self.partial and (kind := self.fields.get("DATA TYPE", "").lower()) in ("soc", "toc"):
            notes.append(
                f"Some orders leave alternatives out, though a {kind} file should name all "
                f"(first: line {self.partial})."
            )
        if self.renamed:
            notes.append(
                f"{counted(len(self.renamed), 'alternative')} share a name, and got their numbers "
                f"added, as in {quoted(self.renamed[0])}."
            )
        return notes
