"""The columns that may hold votes on more than two items, going by their names alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from string import ascii_lowercase
from typing import TYPE_CHECKING, NamedTuple

from wakeduel.core.errors import quoted
from wakeduel.files import vocabulary as terms
from wakeduel.files.vocabulary import ID, THING, UNKNOWN, Pair, key, words

if TYPE_CHECKING:
    from wakeduel.files.header import Header

_ENTRANT = (
    f"({THING}|driver|rider|athlete|runner|horse|racer|swimmer|skier|skater|golfer|boat|entrant|"
    "entry|finisher|alt|brand|doc|document)"
)
# The likeliest come first.
_ITEMS = [
    re.compile(f"(?!participant){x}")
    for x in (f"{_ENTRANT}(full)?name", "(full)?name", f"(?!team|club|side|choice){_ENTRANT}")
] + [re.compile(x) for x in (f"(?!team|part){_ENTRANT}{ID}", f"{_ENTRANT}(name|{ID})?")]
RACE = re.compile(
    "(race|heat|event|match|game|contest|competition|tournament|ballot|vote|ranking|round|stage|"
    f"leg|(choice)?(set|task)|trial|tuple|battle|comparison|session|season|year)(name|{ID})?"
)
PLACE = re.compile(
    f"(final|finish(ing)?|overall|{THING})?(place|placing|placement|rank(ing)?|pos(ition)?|finish)s?"
    "(order)?"
)
SCORE = re.compile(f"(final|total|{THING})?(scores?|points|pts|goals)")
#: Nothing says whether more of these is better.
MEASURE = re.compile(
    "(final|finish|total|lap|race)?(time|seconds|duration|result|rating|value|mark|grade|distance|"
    "strokes|errors?|loss|latency|accuracy|total|votes)s?"
)
BEST = re.compile(
    f"(is)?(best|most(preferred|important|liked|appealing)?|picked|clicked)({THING})?(id|name)?"
)
WORST = re.compile(
    f"(is)?(worst|least(preferred|important|liked|appealing|favou?rite)?|loser)({THING})?(id|name)?"
)
MARKED = re.compile("(is)?(winner|won|win|chosen|choice|selected|preferred)")
#: A whole order in one cell.
RANKING = re.compile("rank(ing|ed)|(finish(ing)?|rank|preference)order|ordering|preferences")
_SHOWN = re.compile(f"shown|entrants|{THING}(?<=s)")
_ORDERED = re.compile(f"({THING})?(rank(ed)?|place|pref(erence)?|finish(er)?)({THING})?(name|id)?")
_ORDERED_IF_ORDINAL = re.compile("|choice|pick|prize|best|position|favou?rite")

_ORDINALS = words("first second third fourth fifth sixth seventh eighth ninth tenth")
_CARDINALS = words("one two three four five six seven eight nine ten")
_NUMBERS = {word: at for kind in (_ORDINALS, _CARDINALS) for at, word in enumerate(kind, 1)}
_MARK = re.compile(
    rf"(\d{{1,4}})(st$|nd$|rd$|th$|(?<=1)st|(?<=2)nd|(?<=3)rd|th)?|{'|'.join(_NUMBERS)}"
)
_PODIUM = {1: words("gold winner"), 2: words("silver runnerup"), 3: words("bronze")}
_RANK_OF = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"(?P<question>.*\brank.*)\[(?P<item>.+)\]",
        r"(?P<question>.*\brank.*) - (?P<item>.+)",
        r"(?P<question>rank(ing)?)[\W_]+(?P<item>.+)",
        r"(?P<item>.+?)[\W_]+(?P<question>rank(ing)?)",
    )
]


class Series(NamedTuple):
    """Three or more columns that say the same of each entrant, as model_a to model_d do."""

    columns: tuple[str, ...]
    marks: tuple[str, ...]
    stem: str
    #: Whether the names say that the first column holds the best, and so on.
    is_ordered: bool = False
    #: Whether they say that it holds the winner, and no more.
    is_winner_first: bool = False

    @property
    def pair(self) -> Pair:
        return Pair(self.columns[0], self.columns[1], stem=self.stem)

    def along(self, other: "Series") -> tuple[str, ...] | None:
        """Its columns in the order of the other's, if each has its match."""
        if set(self.marks) == set(other.marks):
            return tuple(self.columns[self.marks.index(mark)] for mark in other.marks)
        return self.columns if len(self.columns) == len(other.columns) else None

    def __str__(self) -> str:
        return span(self.columns)


def span(columns: Sequence[str]) -> str:
    return " to ".join(map(quoted, dict.fromkeys((columns[0], columns[-1]))))


class Shapes:
    def __init__(self, header: "Header") -> None:
        self.header, self.reading = header, header.reading
        self._keys = {key(name): name for name in reversed(header.names)}

    def given(self, *choices: str) -> list[str]:
        """The columns that the first of these flags names."""
        named = self.reading.columns()
        return next((self.header.parts(named[x]) for x in choices if x in named), [])

    @cached_property
    def series(self) -> list[Series]:
        found: list[Series] = []
        covered: set[str] = set()
        for series in (*self._numbered(), *self._paired()):
            if len(series.columns) < 3 or covered.issuperset(series.columns):
                continue
            field, bracket, _ = series.columns[0].partition("[")
            if not (bracket and field in self.header.names):  # a list that is there as a whole
                found.append(series)
                covered.update(series.columns)
        return found

    def _numbered(self) -> Iterator[Series]:
        templates: dict[tuple[str, str, bool], dict[int, str]] = defaultdict(dict)
        for word, name in self._keys.items():
            if word.isdecimal() or (name.endswith(")") and self.header.twins(name)):
                continue
            for mark in _MARK.finditer(word):
                is_ordinal = bool(mark[2]) or mark[0] in _ORDINALS
                template = word[: mark.start()], word[mark.end() :], is_ordinal
                templates[template][int(mark[1] or _NUMBERS[mark[0]])] = name
        for after in ("", "place"):
            for place, names in _PODIUM.items():
                for name in filter(None, map(self._keys.get, names)):
                    templates["", after, True].setdefault(place, name)
        for (before, after, is_ordinal), columns in templates.items():
            stem, numbers = before + after, sorted(columns)
            if stem in ("loser", "rejected") and (winner := self._winner):
                names = (
                    winner,
                    *filter(None, [self._keys.get(stem)]),
                    *map(columns.__getitem__, numbers),
                )
                yield Series(names, names, "", is_winner_first=True)
            elif 1 in columns and 2 in columns:
                ordered = _ORDERED.fullmatch(stem) or (
                    is_ordinal and _ORDERED_IF_ORDINAL.fullmatch(stem)
                )
                names = tuple(map(columns.__getitem__, numbers))
                yield Series(names, tuple(map(str, numbers)), stem, bool(ordered))

    @property
    def _winner(self) -> str | None:
        return self._keys.get("winner") or self._keys.get("chosen")

    def _paired(self) -> Iterator[Series]:
        for word, twins in self.header.by_key.items():
            if word:
                yield Series(tuple(twins), tuple(str(x + 1) for x in range(len(twins))), word)
        for pair in self.header.pairs:
            marks, thirds = [pair.sides.left, pair.sides.right], self.header.thirds(pair)
            columns = [*pair.columns, *(x for x in thirds if x not in pair.columns)]
            if len(columns) < 3:
                continue
            if marks == ["a", "b"]:
                left, right = map(key, pair.columns)
                at = next(i for i, (x, y) in enumerate(zip(left, right, strict=True)) if x != y)
                later = (left[:at] + x + left[at + 1 :] for x in ascii_lowercase)
                lettered = [self._keys[x] for x in takewhile(self._keys.__contains__, later)]
                columns = max(lettered, columns, key=len)
                marks = list(ascii_lowercase[: len(columns)])
            marks += [key(x).replace(pair.stem, "", 1) for x in columns[len(marks) :]]
            if marks[0] == "left" and len(marks) == 3 and marks[2] in terms.THIRD_MARKS["right"]:
                columns[1:], marks[1:] = columns[:0:-1], marks[:0:-1]
            is_ordered = pair.is_result and marks[2].startswith(("third", "3rd"))
            yield Series(
                tuple(columns),
                tuple(marks),
                pair.stem,
                is_ordered,
                pair.is_result and not is_ordered,
            )

    def series_of(self, *columns: str) -> Series | None:
        return next((x for x in self.series if set(columns) <= set(x.columns)), None)

    @cached_property
    def lineups(self) -> list[Series]:
        """The series that may name the entrants, the likeliest first."""
        if given := self.given("entrant"):
            return list(filter(None, [self.series_of(*given)]))

        def fitness(series: Series) -> tuple[int, bool]:
            level = UNKNOWN + 1 if series.pair.fitness is None else series.pair.fitness
            return level, bool(PLACE.fullmatch(series.stem))

        limit = min((pair.fitness or 0 for pair in self.header.item_pairs), default=UNKNOWN)
        fit = (x for x in self.series if x.is_ordered or fitness(x)[0] <= limit)
        return sorted((x for x in fit if not MEASURE.fullmatch(x.stem)), key=fitness)

    @cached_property
    def lists(self) -> dict[str, list[str]]:
        """Each field that may hold a list, and its columns: JSON's list of two has two."""
        find = self.header.find
        whole = {x: [x] for x in self.header.names if "[" not in x}
        halves = (x.removesuffix("[1]") for x in self.header.names if x.endswith("[1]"))
        return {x: [f"{x}[1]", f"{x}[2]"] for x in halves if find(f"{x}[2]")} | whole

    @cached_property
    def shown(self) -> str | None:
        """The field that may list the items of each vote."""
        return next((name for name in self.lists if _SHOWN.fullmatch(key(name))), None)

    @cached_property
    def verdicts(self) -> list[str]:
        """The columns that may name the best item or give an order, the likeliest first."""
        patterns = (RANKING, BEST, *terms.OUTCOME_COLUMNS[:3])
        found = (x for pattern in patterns for x in self.header.matching(pattern))
        return self.given("outcome", "winner") or [
            x for x in dict.fromkeys(found) if x not in self.worst
        ]

    @cached_property
    def worst(self) -> list[str]:
        return self.header.matching(WORST)[:1]

    @cached_property
    def items(self) -> list[str]:
        """The columns that may name the entrant of each row, the likeliest first."""
        if self.reading.entrant is not None:
            return ["+".join(self.given("entrant"))]
        taken = {x for name in self.reading.columns().values() for x in self.header.parts(name)}
        return list(dict.fromkeys(x for kind in _ITEMS for x in self.header.matching(kind, taken)))

    @cached_property
    def groupings(self) -> list[str]:
        """The columns that may tell which rows are one vote."""
        patterns = (
            RACE,
            *terms.VOTERS,
            *terms.PROMPT_IDS,
            *terms.PROMPT_TEXTS,
            *terms.SEGMENTS,
            *terms.TIMES,
        )
        found = [x for pattern in patterns for x in self.header.matching(pattern)]
        found += [x for choice in ("voter", "prompt") for x in self.given(choice)]
        results = (PLACE, MEASURE, RANKING)
        found = [x for x in found if not any(kind.fullmatch(key(x)) for kind in results)]
        return [x for x in dict.fromkeys(found) if x not in self.items[:1]]

    @cached_property
    def is_long(self) -> bool:
        """Whether each row may be one entrant."""
        if not self.items or (self.reading.entrant is None and self._has_plain_pairs):
            return False
        if self.given("place", "score"):
            return len(self.given("place", "score")) == 1
        results = any(map(self.header.matching, (PLACE, SCORE, MEASURE, BEST, MARKED)))
        return results and bool(self.groupings or self.given("vote_id", "entrant"))

    @cached_property
    def _has_plain_pairs(self) -> bool:
        return self.header.names_pairs and any(x.fitness != UNKNOWN for x in self.header.item_pairs)

    @cached_property
    def questions(self) -> list[tuple[str, ...]]:
        """Sets of columns that are each named for an item, and hold its place."""
        if len(given := self.given("place", "score")) > 1:
            return [tuple(given)]
        found: dict[str, list[str]] = defaultdict(list)
        for name in () if given or self._has_plain_pairs else self.header.names:
            if (
                "rank" in name.lower()
                and (match := rank_of(name))
                and not match["item"].isdecimal()
            ):
                found[match["question"]].append(name)
        return [tuple(columns) for columns in found.values() if len(columns) > 2]

    @cached_property
    def recognised(self) -> bool:
        if self.reading.columns().keys() & {"left", "loser", "left_score", "wins"}:
            return False
        if self.is_long or self.questions or self.header.matching(RANKING):
            return True
        if self.given("place", "score", "outcome", "winner"):
            return bool(self.lineups or self.shown or self.given("outcome"))
        named = self.verdicts or self.worst
        if self.shown and (named or any(map(is_result, self.lists))):
            return True
        return any(
            names.is_ordered
            or names.is_winner_first
            or named
            or any(is_result(x.stem) or x.pair.is_tally for x in self.series if x != names)
            for names in self.lineups
        )

    @cached_property
    def wanted(self) -> list[str]:
        """What to load beside the columns of pairs, in case some row has a third item."""
        halved = self.shown and len(self.lists[self.shown]) > 1
        if not (self.lineups or halved):
            return []
        results = [x for x in self.series if is_result(x.stem) or x.pair.is_tally]
        listed = [x for x in self.lists if x == self.shown or is_result(x)] if halved else []
        columns = [name for series in (*self.lineups, *results) for name in series.columns]
        return [
            *columns,
            *(x for name in listed for x in self.lists[name]),
            *self.verdicts,
            *self.worst,
        ]


def is_result(name: str) -> bool:
    return any(kind.fullmatch(key(name)) for kind in (PLACE, SCORE, MEASURE))


def rank_of(heading: str) -> re.Match[str] | None:
    """As in 'Rank these [alder]' or 'rank_alder'."""
    short = heading if len(heading) < 1000 else ""
    return next(filter(None, (pattern.fullmatch(short) for pattern in _RANK_OF)), None)
