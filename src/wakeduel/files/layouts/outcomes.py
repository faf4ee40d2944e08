"""Each row's outcome, from a side, a name, a result such as 1-0, or two scores."""

import re
from collections.abc import Callable, Iterator
from itertools import permutations
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.counts import Floats, Ints
from wakeduel.core.errors import quoted
from wakeduel.core.votes import LEFT, OUTCOMES, RIGHT, TIE
from wakeduel.files import vocabulary as terms
from wakeduel.files.layouts.items import Items
from wakeduel.files.layouts.rows import Rows
from wakeduel.files.reading import Option
from wakeduel.files.vocabulary import Pair, number

Outcomes = NDArray[np.int8]
Vocabulary = Callable[[str], int | None]

SKIP, BLANK, UNKNOWN = 3, 4, 5
SCORES = ("left_score", "right_score")
YES_OR_NO = "as yes or no"
_AS_LEAN = "as a lean from 1 to 2, which is a whole vote for the nearer side"

_RESULT = re.compile(r"(\d{1,3}|½|1/2|0[.,]5) ?[-–:] ?(\d{1,3}|½|1/2|0[.,]5)")
_COMPARISON = re.compile(r"\W*?(\w?) ?(>+|<+|=) ?(\w?)\W*")
_WON_OR_LOST = {
    **dict.fromkeys(terms.words("w win won victory"), LEFT),
    **dict.fromkeys(terms.words("l loss lost lose defeat"), RIGHT),
}
_WITH_SCORE = re.compile(r"\A([wldt]),? \(?\d+ ?[-–:] ?\d+\)?( \(?\d?(ot|so)\)?)?\Z")  # W 2-1
_TIE_SIGNS = terms.words("= ½ 1/2 0.5 0,5 .5 d t x [[c]]")
_PLACES = (("a", "b"), ("l", "r"), ("1", "2"), ("one", "two"), ("first", "second"))
_SIDE_OR_NAME = ({"outcome_is": "side"}, {"outcome_is": "name"})


class Layout(NamedTuple):
    how: str
    #: The columns that were read, besides those of the items.
    columns: tuple[str, ...]
    outcomes: Outcomes
    #: The fields of `Reading` that name `columns`.
    choices: tuple[str, ...] = ("outcome",)
    #: Each row's wins, losses and ties. Where there are these, `outcomes` is not used.
    tallies: Ints | None = None


def neutral(rows: Rows, value: str) -> int:
    """What a value means if it favours neither item."""
    word, tie = terms.folded(value), rows.reading.tie_value
    if tie is not None and word == terms.folded(tie):
        return TIE
    if word in terms.MISSING:
        return BLANK
    if _WITH_SCORE.sub(r"\1", word) in _TIE_SIGNS or terms.TIE_VALUE.fullmatch(terms.key(word)):
        return TIE
    return SKIP if terms.SKIP_VALUE.fullmatch(terms.key(word)) else UNKNOWN


def side_words(rows: Rows, pair: Pair) -> dict[str, int]:
    """The words for each side. With home and away, 'A' is the second; with A and B, the first."""
    marks, position = pair.sides, rows.header.position
    spelled = [("left", "right")]
    if marks.kind == "place":
        turned = marks._replace(left=marks.right, right=marks.left) in terms.SIDES
        usual = [x for x in _PLACES if x != ("1", "2") or "0" not in marks]
        spelled += [(b, a) if turned else (a, b) for a, b in usual]
    elif position(pair.left) < position(pair.right) or "left" in rows.named:
        spelled += [("first", "second"), ("1", "2")]
    else:
        spelled = []  # with away before home, 'the first' could be either
    if own := terms.SIDE_SPELLINGS.get(marks.kind):
        left, right = own if marks in terms.SIDES else own[::-1]
        spelled += [(word, "") for word in left] + [("", word) for word in right]
    keys = terms.key(pair.left), terms.key(pair.right)
    # 'p1' stands for the column p1_name.
    start = commonprefix(keys)  # noqa: RUF071 (these are words, not paths)
    spelled += [(marks.left, marks.right), keys]
    spelled += [(start + marks.left, start + marks.right)] if marks.left else []
    return {word: side for both in spelled for side, word in enumerate(both) if word}


def side_of(phrase: str, sides: dict[str, int]) -> int | None:
    word = terms.folded(phrase)
    if re.fullmatch(r"[-+.,\d ]+", word):  # -1 and 1.5 are not 1
        return TIE if word == "1.5" and "2" in sides else sides.get(word)
    if match := _COMPARISON.fullmatch(word):
        first, second = sides.get(match[1]), sides.get(match[3])
        if first is None or second is None or first == second:
            return None
        return TIE if match[2] == "=" else first if ">" in match[2] else second
    if (key := terms.key(word)) in sides:
        return sides[key]
    match = terms.SIDE_PHRASE.fullmatch(key)
    return sides.get(match["side"]) if match else None


def _result(value: str) -> int | None:
    if not (match := _RESULT.fullmatch(terms.folded(value))):
        return None
    left, right = (number(x.replace("1/2", "0.5")) for x in match.groups())
    return TIE if left == right else LEFT if left > right else RIGHT


def _won_or_lost(value: str) -> int | None:
    return _WON_OR_LOST.get(_WITH_SCORE.sub(r"\1", terms.folded(value)))


def _lean(value: str) -> int | None:
    """From 1 for the first item to 2 for the second, give or take a rounding error."""
    lean = number(value)
    if not 1 <= round(lean, 6) <= 2:
        return None
    return TIE if lean == 1.5 else LEFT if lean < 1.5 else RIGHT


def _vocabularies(rows: Rows, pair: Pair, name: str) -> Iterator[tuple[str, Vocabulary]]:
    reading, heading = rows.reading, terms.key(name)
    if reading.left_value is not None and reading.right_value is not None:
        given = {terms.folded(reading.left_value): LEFT, terms.folded(reading.right_value): RIGHT}
        yield "as the values given", lambda value: given.get(terms.folded(value))
        return
    sides = side_words(rows, pair)
    present = rows.words(name)
    phrase = terms.SIDE_PHRASE.fullmatch(heading)
    side = sides.get(phrase["side"]) if phrase and phrase["verb"] else None
    if heading in ("won", "win") and pair.sides.kind == "opponent" and pair.sides in terms.SIDES:
        side = LEFT if present <= terms.YES_OR_NO else None
    if side is not None:
        answers = dict.fromkeys(terms.TRUE, side) | dict.fromkeys(terms.FALSE, 1 - side)
        yield YES_OR_NO, lambda value: answers.get(terms.folded(value))
        return
    if heading.endswith(("id", "wins", "score", "type")):  # whose numbers are no sides
        sides = {word: side for word, side in sides.items() if not word.isdigit()}
    if pair.sides.kind == "place" and {"1", "2"} <= sides.keys():
        leans = {x for x in present if _lean(x) is not None} - {"1"}
        # AlpacaEval once wrote a tie as 0, and leaves out what its judge failed to say.
        own = {"0": TIE, "-1": SKIP} if (pair.stem, heading) == ("generator", "preference") else {}
        if leans - {"1.5", "2"} or (leans and own.keys() & present):
            meaning = {LEFT: sides["1"], RIGHT: sides["2"], TIE: TIE, None: None}
            yield _AS_LEAN, lambda value: own.get(terms.folded(value), meaning[_lean(value)])
            return
    if "2" not in present and "1" not in pair.sides:  # a 1 alone could also be one of 0 and 1
        sides.pop("1", None)
    yield "as a side", lambda value: side_of(value, sides)
    if terms.WINNER.fullmatch(heading) or rows.table.is_tuples:
        return
    # These speak of the first item: White, the home team, or the team that has an opponent.
    turned = bool(pair.sides.left) and pair.sides not in terms.SIDES
    first = quoted(pair.columns[turned])

    def for_first(outcome: int | None) -> int | None:
        return 1 - outcome if turned and outcome is not None and outcome < TIE else outcome

    def result(value: str) -> int | None:
        forfeits = pair.sides.kind == "chess" and terms.key(value) == "00"  # neither turned up
        return SKIP if forfeits else for_first(_result(value))

    if "left" in sides or pair.sides.kind in ("chess", "opponent"):
        yield f"as a result, with {first} first", result
        yield f"as the result for {first}", lambda x: for_first(_won_or_lost(x))
    if pair.sides[::2] in (("white", "chess"), ("w", "chess")) and heading in ("result", "score"):
        yield "as White's points", lambda value: {"1": LEFT, "0": RIGHT}.get(terms.folded(value))


def _by_side(rows: Rows, name: str, vocabulary: Vocabulary) -> Outcomes:
    tie = rows.reading.tie_value

    def code(value: str) -> int:
        given_tie = tie is not None and terms.folded(value) == terms.folded(tie)
        side = None if given_tie else vocabulary(value)
        return neutral(rows, value) if side is None else side

    return rows[name].each(code, np.int8)


def _by_name(rows: Rows, pair: Pair, name: str) -> Outcomes:
    outcomes: Outcomes = rows[name].each(lambda value: neutral(rows, value), np.int8)
    for spelling in (terms.folded, terms.trimmed):  # the exact spelling has the last word
        winner, left, right = rows.coded((name, *pair.columns), spelling)
        decided = (left != right) & (winner >= 0)
        outcomes[decided & (winner == left)] = LEFT
        outcomes[decided & (winner == right)] = RIGHT
    return outcomes


def _readings(rows: Rows, items: Items, name: str) -> tuple[list[Layout], list[Layout]]:
    """Every way to read the column as sides, and as names."""
    reading, pair = rows.reading, items.pair
    kind = "side" if reading.left_value is not None else reading.outcome_is
    strict = rows.table.is_tuples or rows.header.is_export
    if kind is None and strict and set(rows[name].values) <= {*OUTCOMES, ""}:
        kind = "side"
    sides = [
        Layout(how, (name,), _by_side(rows, name, vocabulary))
        for how, vocabulary in (_vocabularies(rows, pair, name) if kind != "name" else ())
    ]
    # The winner may be given by id, where the items have both names and ids.
    kin = [x for x in rows.header.item_pairs if x.sides == pair.sides and x != pair]
    kin = [x for x in kin if name not in x.columns]
    values = rows[name].words() - {""}
    names = [
        Layout("as the winner's name", (name,), _by_name(rows, x, name))
        for x in ([pair, *kin] if kind != "side" else ())
        if any(values & rows[side].words() for side in x.columns) or (x == pair and not sides)
    ]
    return sides, names


def says_who_won(rows: Rows, items: Items, name: str) -> bool:
    """Whether any row of the column can be read as a win."""
    sides, names = _readings(rows, items, name)
    return any(rows.any(read.outcomes < TIE) for read in sides + names)


def read_outcomes(rows: Rows, items: Items, name: str) -> Layout:
    """The one reading that fits every row. Where two fit and differ, the user must choose."""
    sides, names = _readings(rows, items, name)
    readings = sides + names
    fitting = [read for read in readings if not rows.any(read.outcomes == UNKNOWN)]
    words = side_words(rows, items.pair)
    if not fitting and sides and names and all(side_of(x, words) is None for x in items.names):
        either = np.where(names[0].outcomes == UNKNOWN, sides[0].outcomes, names[0].outcomes)
        readings.append(Layout("as a side or the winner's name", (name,), either))
        fitting = readings[-1:]
    best = min(fitting or readings, key=lambda x: np.sum((x.outcomes == UNKNOWN) & rows.live))
    _refuse_unknown(rows, items, name, best)
    for other in fitting[1:]:
        if (differ := other.outcomes != best.outcomes).any():
            options = _SIDE_OR_NAME if any(other is x for x in names) else _meanings(rows, name)
            problem = f"could be read {best.how} or {other.how}, and the results differ."
            rows.refuse_value(differ, name, problem, *options)
    if rows.reading.outcome_is is None and any(best is read for read in names):
        both = rows[name].matches(terms.TIE_NAME) & (best.outcomes < TIE)
        problem = "could be a tie or the winner's name. For a tie, write 'equal'."
        rows.refuse_value(both, name, problem, *_SIDE_OR_NAME)
    if terms.key(name).startswith("loser"):
        turned = np.where(best.outcomes < TIE, 1 - best.outcomes, best.outcomes)
        return Layout("as the loser", (name,), turned)
    return best


def _meanings(rows: Rows, name: str) -> list[Option]:
    """Each way to give two or three values to the left, the right and a tie."""
    present = sorted(rows.words(name))
    values = [x for x in present if neutral(rows, x) == UNKNOWN]
    if len(values) == 1:  # only one side ever won, or 't' is true and no tie
        other = {"1": ["0"], "0": ["1"], "true": ["false"], "false": ["true"], "f": ["t"]}
        values = sorted(values + other.get(values[0], []))
    column = {} if "winner" in rows.named else {"outcome": name}
    choices = ("left_value", "right_value", "tie_value")
    orders = permutations(values) if len(values) in (2, 3) else ()
    return [column | dict(zip(choices, order, strict=False)) for order in orders]


def _refuse_unknown(rows: Rows, items: Items, name: str, read: Layout) -> None:
    if (row := rows.first(unknown := read.outcomes == UNKNOWN)) is None:
        return
    strange = {terms.folded(x) for x in rows.values(name, unknown)}
    sides = [rows.any(read.outcomes == side) for side in (LEFT, RIGHT)]
    # Beside a value that is understood, another word is more likely a slip than a side.
    is_code = not any(sides) or all(np.isfinite(number(x)) for x in strange)
    options = _meanings(rows, name) if is_code and rows.reading.left_value is None else []
    if all(sides) and len(strange) == 1 and not options and rows.reading.tie_value is None:
        options = [{"tie_value": strange.pop()}]
    advice = "Write left, right, tie or the winner's name"
    if not options:
        advice += "; or say what the values mean with --left-value, --right-value and --tie-value"
    elif is_code:
        advice = "Data sets use such values both ways round"
    left, right = (quoted(items.names[side[row]]) for side in (items.left, items.right))
    cell = f"{quoted(rows[name].cell(row))} in {quoted(name)}"
    problem = f"cannot read {cell} as the outcome of {left} against {right}. {advice}."
    rows.refuse(unknown, problem, *options)


def read_scores(rows: Rows, pair: Pair) -> Layout:
    sign = score_difference(rows, pair)
    outcomes = np.select([sign > 0, sign < 0, sign == 0], [LEFT, RIGHT, TIE], BLANK)
    return Layout(f"their scores in {pair}", pair.columns, outcomes.astype(np.int8), SCORES)


def score_difference(rows: Rows, pair: Pair) -> Floats:
    """The sign of the left score less the right; NaN where either is missing."""
    values = [x.strip() for name in pair.columns for x in rows[name].values]
    commas = any("," in x for x in values)
    signs = []
    # Points alone are decimal points. Beside commas, either mark may be the one that groups.
    for mark in ",." if commas else ",":
        left, right = (
            rows[name].each(lambda x, mark=mark: number(x, grouped=mark in x), np.float64)  # type: ignore[misc]
            for name in pair.columns
        )
        for name, scores in zip(pair.columns, (left, right), strict=True):
            rows.refuse_value(np.isinf(scores), name, "is not a score. Write a number, or nothing.")
        with np.errstate(invalid="ignore", over="ignore"):
            signs.append(np.sign(left - right))
    for sign, mark in zip(signs[::-1], ",.", strict=False):
        if commas and any(re.fullmatch(rf"-?[\d.,]*\{mark}(\d\d?|\d{{4,}})", x) for x in values):
            return np.asarray(sign)  # this mark is plainly the decimal one
    rows.refuse(
        (signs[0] != signs[-1]) & ~np.isnan(signs[0]),
        lambda row: (
            f"the scores {' and '.join(quoted(rows[x].cell(row)) for x in pair.columns)} depend "
            "on whether a comma marks thousands or decimals. Write them as 1234 or 1.234."
        ),
    )
    return np.asarray(signs[0])
