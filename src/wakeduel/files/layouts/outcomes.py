"""A column that picks one of a row's entrants: by its side, by its name, or by a result."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.names import look
from wakeduel.files import vocabulary as terms
from wakeduel.files.cells import folded, is_missing, key, number, trimmed
from wakeduel.files.faults import Choices
from wakeduel.files.header import UNKNOWN, Group, word
from wakeduel.files.layouts.rows import Rows

#: For each row, the position of the entrant that it picks, or one of these.
Picks = NDArray[np.int16]
TIED, SKIPPED, BLANK, UNREAD = -1, -2, -3, -4

_RESULT = re.compile(r"([\d.,/⁄]+) ?[-–—:] ?([\d.,/⁄]+)(?: ?\(.*\))?")
_LETTER = re.compile(r"([wldt]),? ?\(?\d+ ?[-–:] ?\d+.*")
_COMPARISON = re.compile(r"(.+?)(>+|<+|=+)(.+)")
_FOR_THE_FIRST = dict.fromkeys(("w", "win", "won"), 0) | dict.fromkeys(("d", "t"), TIED)
_FOR_THE_FIRST |= dict.fromkeys(("l", "loss", "lost", "lose"), 1)
_MOST_SPELLINGS = 2_000


def picks(rows: Rows, name: str, items: Group) -> tuple[Picks, str]:
    """Also how they were read: as a "side" or a "name"."""
    how = rows.reading.outcome_is or ("side" if rows.reading.left_value is not None else None)
    is_literal = rows.header.is_export or rows.sheet.kind == "tuples"
    sides = _spelled(rows, name, items)
    if how == "side" or (how is None and is_literal and not rows.any(sides == UNREAD)):
        return sides, "side"
    if (names := _named(rows, name, items)) is None:
        return np.where(sides >= 0, UNREAD, sides) if how else sides, "side"
    is_named = names >= 0
    by_name = np.where(is_named, names, np.where(sides >= 0, UNREAD, sides))
    clash = is_named & (sides != names) & (sides != UNREAD) & (sides != BLANK)
    if how == "name" or not rows.any(by_name == UNREAD):
        if how is None and (not rows.any(sides == UNREAD) or rows.any(clash & (sides < 0))):
            template = "{value!q} in {column!q} could be a side or an item's name."
            choices = [{"outcome_is": "side"}, {"outcome_is": "name"}]
            rows.refuse(clash, "side-or-name", template, name, choices)
        return by_name, "name"
    if not rows.any(sides == UNREAD):
        return sides, "side"
    # Words for sides may mix with names, but a number that is no name here is a mistake.
    is_word = ~rows.each(name, lambda text: folded(text).isdecimal()) & ~rows.any(clash)
    return np.where(is_named | ~is_word, by_name, sides), "name"


def refuse_unread(rows: Rows, name: str, found: Picks, items: Group) -> None:
    template = (
        "cannot read {value!q} in {column!q} as who won. Write a side, a name or 'tie', or say "
        "what the values mean with {--left-value}, {--right-value} and {--tie-value}."
    )
    choices = _meanings(rows, name, items) if len(items.columns) == 2 else ()
    rows.refuse(found == UNREAD, "bad-outcome", template, name, choices)


def _meanings(rows: Rows, name: str, items: Group) -> Iterator[Choices]:
    """What a few unknown values could stand for."""
    (values, codes), found = rows.sheet.label(name), _spelled(rows, name, items)
    unread = np.unique(codes[rows.live & (found == UNREAD)])
    known = set(found[rows.live].tolist())
    odd = sorted({folded(values[x]): trimmed(values[x]) for x in unread}.values())
    numbers = set(map(number, odd))
    column = {"outcome": name}
    if numbers == {0, 1, 2}:
        yield column | {"left_value": "1", "right_value": "2", "tie_value": "0"}
        yield column | {"left_value": "0", "right_value": "1", "tie_value": "2"}
    elif known >= {0, 1} and odd:
        is_typo = len(odd) > 1 or key(odd[0])[:1] in {key(x)[:1] for x in set(values) - {*odd}}
        yield from [] if is_typo or TIED in known else [column | {"tie_value": odd[0]}]
    elif not known & {0, 1}:
        if numbers and min(numbers) < 0 < max(numbers) < math.inf:
            odd = ["-1", "1"]
        elif len(odd) == 1 and numbers < {0, 1}:
            odd = ["0", "1"]
        elif len(odd) == 3 and math.inf not in numbers:
            column["tie_value"] = odd.pop(1)
        for left, right in (odd, odd[::-1]) if len(odd) == 2 else ():
            yield column | {"left_value": left, "right_value": right}


def _named(rows: Rows, name: str, items: Group) -> Picks | None:
    """None if no value is an item's name or id."""
    others = (x for x in rows.header.groups if x.fitness < UNKNOWN and name not in x.columns)
    aligned = (rows.header.along(x, items) for x in others if {*x.marks} == {*items.marks})
    found = None
    for columns in dict.fromkeys([items.columns, *filter(None, aligned)]):
        for spell in (trimmed, lambda text: look(folded(text))):
            if found is not None and not rows.any(found < 0):
                return found
            known = {x: at for at, x in enumerate(map(spell, rows.sheet.label(name).values)) if x}

            def code(text: str, absent: int) -> int:
                return known.get(spell(text), absent)  # noqa: B023

            if not any(code(x, -1) >= 0 for c in columns for x in rows.sheet.label(c).values):
                continue
            own = rows.each(name, partial(code, absent=-1), np.int32)
            hits = np.array(
                [rows.each(x, partial(code, absent=-2), np.int32) == own for x in columns]
            )
            more = np.where(hits.any(axis=0), hits.argmax(axis=0), UNREAD).astype(np.int16)
            found = more if found is None else np.where(found < 0, more, found)
    return found


def _spelled(rows: Rows, name: str, items: Group) -> Picks:
    reading, size = rows.reading, len(items.columns)
    given = (reading.left_value, 0), (reading.right_value, 1), (reading.tie_value, TIED)
    own = {folded(value): pick for value, pick in given if value is not None}
    is_graded = {number(x): pick for x, pick in own.items() if pick >= 0}
    natural = items._replace(columns=items.columns[::-1], marks=items.marks[::-1])
    natural = natural if items.turned else items
    values = {folded(x) for x in rows.values(name)[:_MOST_SPELLINGS]} - own.keys()
    codes = _codes(word(name), values, natural) if reading.left_value is None else {}
    side = side_reader(natural)

    def read(text: str) -> int:
        if (text := folded(text)) in own:
            return own[text]
        if is_missing(text):
            return BLANK
        if is_graded.keys() == {-1, 1} and math.isfinite(lean := number(text)):
            return is_graded[math.copysign(1, lean)] if lean else TIED
        pick = codes[text] if text in codes else _phrase(text, side, size)
        if pick >= 0 and reading.left_value is not None:
            return UNREAD
        return 1 - pick if items.turned and pick >= 0 else pick

    return rows.each(name, read, np.int16)


def _codes(heading: str, values: set[str], items: Group) -> dict[str, int]:
    """What numbers and letters mean, which depends on the heading and on each other."""
    size, digits = len(items.columns), {x for x in values if x.lstrip("-").isdecimal()}
    whose = _whose(heading, items) if size == 2 else None
    if items.marks[:1] == ("0",) and str(size) not in digits and whose is None:
        return {str(at): at for at in range(size)}
    from_one = {str(at + 1): at for at in range(size)}
    if size > 2:
        return {} if "0" in digits else from_one
    is_yes_or_no = digits <= {"0", "1"} and values & (terms.TRUE | terms.FALSE) - {"t", "x"}
    if whose is not None and is_yes_or_no:
        return dict.fromkeys(terms.TRUE - {"x"}, whose) | dict.fromkeys(terms.FALSE, 1 - whose)
    if digits and not digits & {"0", "-1"} and ("2" in digits or items.marks[:1] == ("1",)):
        return from_one | {"1.5": TIED, "1,5": TIED}
    letters = {match[1] if (match := _LETTER.fullmatch(x)) else x for x in values}
    if "r" in letters or items.kind == "corner":
        return {}
    if letters & (_FOR_THE_FIRST.keys() - {"l", "d", "t"}) or items.kind in ("opponent", "chess"):
        spelled = {x: match[1] if (match := _LETTER.fullmatch(x)) else x for x in values}
        return {x: _FOR_THE_FIRST[y] for x, y in spelled.items() if y in _FOR_THE_FIRST}
    return {"d": TIED} | ({"l": UNREAD} if items.marks[:1] != ("l",) else {})


def _whose(heading: str, items: Group) -> int | None:
    """The side that a 1 or a yes stands for, where the heading tells."""
    if items.kind == "opponent" and heading in ("won", "win", "result", "outcome"):
        return 0
    if items.kind == "chess" and heading in ("score", "result"):
        return 0
    has_verb = heading.endswith(tuple(terms.AFTER_SIDE[0] - {"vote"}))
    return side_reader(items)(heading) if has_verb else None


def side_reader(items: Group) -> Callable[[str], int | None]:
    """Gives the position that a key such as 'modelaisbetter' stands for."""
    size = len(items.columns)
    spelled: dict[str, int] = {}
    if size > 2:
        spelled = {letter: at for at, letter in enumerate("abcdefghijklmnopqrstuvwxyz"[:size])}
    elif items.kind in terms.SIDES:
        spelled = {"left": 0, "right": 1}
    for at, words in enumerate(terms.SIDES.get(items.kind, terms.ANY_SIDES) if size == 2 else ()):
        spelled |= dict.fromkeys(words, at)
    spelled |= {word(name): at for at, name in enumerate(items.columns) if items.kind != "twins"}
    spelled |= {mark: at for at, mark in enumerate(items.marks) if not mark.isdecimal()}
    first = int(items.marks[:1] != ("0",))
    numbered = {str(at + first): at for at in range(size)}
    # A bare number depends on its column, but 'Option 2' does not.
    known = numbered | {f"p{x}": at for x, at in numbered.items()} | spelled
    befores = [tuple(x) for x in (*terms.BEFORE_SIDE, [items.stem])]
    afters = [tuple(x) for x in terms.AFTER_SIDE]

    def read(text: str) -> int | None:
        forms = [text]
        for words in befores:
            fitting = [x for x in forms if x.startswith(words)]
            forms += [x[len(y) :] for x in fitting for y in words if x.startswith(y)]
        for words in afters:
            fitting = [x for x in forms if x.endswith(words)]
            forms += [x[: -len(y)] for x in fitting for y in words if x.endswith(y)]
        return next((known[x] for x in forms if x in known and x and not text.isdecimal()), None)

    return read


def _phrase(text: str, side: Callable[[str], int | None], size: int) -> int:
    if len(text) > 80:
        return UNREAD
    own = key(text)
    if size == 2 and (match := _RESULT.fullmatch(text)):
        left, right = (0.5 if x in ("1/2", "1⁄2") else number(x) for x in match.groups())
        if math.isfinite(left + right):
            return TIED if left == right else int(left < right)
    if size == 2 and (match := _COMPARISON.fullmatch(text.strip("[]"))):
        one, other = side(key(match[1])), side(key(match[3]))
        if one is not None and other is not None and one != other:
            return {">": one, "<": other, "=": TIED}[match[2][0]]
    if math.isinf(number(text)) and (pick := side(own)) is not None:
        return pick
    if own in terms.TIE_VALUES or (
        size == 2 and (text in ("x", "=", "[[c]]") or number(text) == 0.5)
    ):
        return TIED
    return SKIPPED if own in terms.SKIPS else UNREAD
