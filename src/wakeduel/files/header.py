"""What the names of a source's columns suggest, before any value is seen."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from wakeduel.core.context import Wanted
from wakeduel.core.errors import WakeduelError, quoted, suggestion
from wakeduel.files import vocabulary as terms
from wakeduel.files.output import EXPORT_COLUMNS, RANKING_COLUMNS
from wakeduel.files.reading import CONTEXT_CHOICES, Reading, UnclearError, flag
from wakeduel.files.shapes import BEST, WORST, Shapes
from wakeduel.files.vocabulary import NAMES, UNKNOWN, Pair, Sides, key, mirrors

_COPY = re.compile(r"( \(\d+\)|\.1)\Z")
_SINGLES = (
    *terms.OUTCOME_COLUMNS,
    *(terms.TIES, terms.COUNT, terms.DOUBTFUL_COUNT, terms.GROUP_SIZE, terms.DOUBTFUL_GROUP_SIZE),
    *(terms.VOTE_ID, terms.VALID, terms.INVALID, terms.KEPT, terms.DROPPED),
    *(terms.WITHDRAWN_AT, terms.STATUS, terms.BLIND),
)
_JOINED_CHOICES = ("left", "right", "winner", "loser", "entrant", "place", "score", "vote_id")
TRIPLE = ("left", "right", "outcome")
#: No context but voters and prompts.
NO_MORE = Wanted()


@dataclass(frozen=True)
class Request:
    """What the caller wants of a source, and so which columns are worth loading."""

    reading: Reading
    extras: Sequence[str] = ()
    wanted: Wanted = NO_MORE
    #: For a table of something other than votes: whether a header is its own. All of it is loaded.
    recognises: "Callable[[Header], bool] | None" = None


def distinct_names(cells: Sequence[str]) -> list[str]:
    """Trimmed, with a name's second use as 'name (2)'."""
    seen: Counter[str] = Counter()
    names = []
    for cell in map(terms.trimmed, cells):
        name = cell
        while name in seen:
            seen[cell] += 1
            name = f"{cell} ({seen[cell]})"
        seen[name] = 1
        names.append(name)
    return names


class Header:
    def __init__(self, names: Sequence[str], request: Request) -> None:
        self.names, self.request, self.reading = list(names), request, request.reading
        self.is_export = set(EXPORT_COLUMNS) <= set(self.names)
        #: Whether a row that reads as a pair may have all of a ranking beside it.
        self.has_rankings = set(RANKING_COLUMNS) <= set(self.names) and (
            self.is_export or self.names == [*TRIPLE, *RANKING_COLUMNS]
        )
        self.by_key: dict[str, list[str]] = {}
        for name in names:
            self.by_key.setdefault(_column_key(name), []).append(name)

    def find(self, name: str) -> str | None:
        if name in self.names:
            return name
        return self.by_key.get(key(name), [None])[0] if key(name) else None

    def parts(self, name: str) -> list[str]:
        """The column so named, or those of 'codec+level'; none if any is missing."""
        if (whole := self.find(name)) is not None:
            return [whole]
        parts = [self.find(part) for part in name.split("+")]
        return [] if None in parts else [str(part) for part in parts]

    def position(self, name: str) -> int:
        return max(map(self.names.index, self.parts(name)))

    def matching(self, pattern: re.Pattern[str], besides: Collection[str] = ()) -> list[str]:
        """The columns so named, without their twins."""
        found = (names[0] for word, names in self.by_key.items() if pattern.fullmatch(word))
        return [name for name in found if name not in besides]

    def twins(self, name: str) -> list[str]:
        """The other columns of the same name."""
        return [other for other in self.by_key.get(_column_key(name), ()) if other != name]

    @cached_property
    def pairs(self) -> list[Pair]:
        found: dict[frozenset[str], Pair] = {}
        for word, names in self.by_key.items():
            for sides, mirror, stem in mirrors(word):
                if mirror in self.by_key and (word, mirror) != ("w", "l"):
                    pair = Pair(names[0], self.by_key[mirror][0], sides, stem)
                    found.setdefault(frozenset(pair.columns), pair)
            if word and len(names) > 1:  # as in Team, Score, Team, Score
                twins = Pair(names[0], names[1], stem=word)
                two = len(names) == 2 and (twins.is_score or twins.fitness == NAMES)
                if two or terms.THING_STEM.fullmatch(word):
                    found[frozenset(names)] = twins
        best, worst = self.matching(BEST), self.matching(WORST)
        if len(best) == len(worst) == 1 and not (found or self.shapes.items or self.shapes.shown):
            return [Pair(best[0], worst[0], Sides("best", "worst", "result"))]  # no others named
        return list(found.values())

    def pair_of(self, left: str, right: str) -> Pair:
        """The pair that a user named, with its marks if it has any."""
        leading = tuple(x.partition("+")[0] for x in (left, right))
        for pair in self.pairs:
            if pair.columns in ((left, right), leading):
                return pair._replace(left=left, right=right)
            if pair.columns[::-1] in ((left, right), leading):
                marks = pair.sides
                return Pair(left, right, Sides(marks.right, marks.left, marks.kind), pair.stem)
        return Pair(left, right)

    @cached_property
    def item_pairs(self) -> list[Pair]:
        pairs = [pair for pair in self.pairs if pair.fitness is not None]
        return [pair for pair in pairs if pair.fitness != UNKNOWN] or pairs

    @cached_property
    def tallies(self) -> list[Pair]:
        plain = [
            Pair(self.by_key[wins][0], self.by_key[losses][0], stem="wins")
            for wins, losses in (both.split("/") for both in terms.WINS_AND_LOSSES)
            if wins in self.by_key and losses in self.by_key
        ]
        return [pair for pair in self.pairs if pair.is_tally] + plain

    def settings(self, items: Pair) -> list[Pair]:
        """The pairs that may hold a further part of each item."""
        return [
            pair
            for pair in self.pairs
            if (pair.sides, pair.fitness) == (items.sides, UNKNOWN)
            and pair != items
            and (terms.SETTING_STEM.fullmatch(pair.stem) or not terms.MEASURE_STEM.match(pair.stem))
        ]

    def thirds(self, items: Pair) -> list[str]:
        """The columns that are named like a third contestant beside these two."""
        left, right = map(_column_key, items.columns)
        if left == right:
            return self.by_key[left][2:]
        marks = (*terms.THIRD_MARKS.get(items.sides.right, ()), "third", "3rd")
        start = next((i for i, (x, y) in enumerate(zip(left, right, strict=False)) if x != y), 0)
        start = max(right.rfind(items.sides.right, 0, start + len(items.sides.right)), 0)
        before, after = right[:start], right[start + len(items.sides.right) :]
        keys = [before + mark + after for mark in marks] + [items.stem + "3", "third" + items.stem]
        if items.sides.kind in ("result", "opponent"):
            keys += [right + "2", "second" + right, "other" + right, "thirdplace"]
        if items.stem in ("loser", "rejected"):
            keys += ["winner", "chosen"]
        return [x for word in dict.fromkeys(keys) for x in self.by_key.get(word, ())]

    def others(self, items: Pair) -> list[str]:
        """The columns that are left to say who won, whatever they are called."""
        given = [*items.columns, *self.reading.columns().values()]
        taken = {part for name in given for part in (name, *self.parts(name))}
        rest = [name for name in self.names if name not in taken]
        return [name for name in rest if not terms.BOOKKEEPING.fullmatch(key(name))]

    @cached_property
    def games(self) -> list[str]:
        """Arena-Hard's verdicts on one model: a column for each game, or one list of them."""
        aside = {"valid", "vote_id", "count", *CONTEXT_CHOICES}
        if not self.find("model") or self.reading.columns().keys() - aside:
            return []
        if self.item_pairs and (self.matching(terms.WINNER) or self.matching(terms.OUTCOME)):
            return []
        listed = ("games[1].score", "games[2].score", *["games"] * ("judge" in self.names))
        return [name for name in listed if name in self.names]

    @cached_property
    def names_outcome(self) -> bool:
        """Whether a flag or a column's name says where to find who won."""
        return bool(
            self.reading.columns().keys() & {"outcome", "winner", "left_score", "wins"}
            or any(pair.is_result for pair in self.item_pairs)
            or any(pair.is_score for pair in self.pairs)
            or self.tallies
            or any(map(self.matching, terms.OUTCOME_COLUMNS))
        )

    @cached_property
    def recognised(self) -> bool:
        """Whether these names are those of items and of some outcome."""
        if self.request.recognises:
            return self.request.recognises(self)
        if not all(map(self.parts, self.reading.columns().values())):
            return False
        return self.names_pairs or self.shapes.recognised

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes(self)

    @cached_property
    def names_pairs(self) -> bool:
        named = self.reading.columns()
        if named.keys() & {"entrant", "place", "score"} or not all(map(self.parts, named.values())):
            return False
        if named.keys() & {"left", "loser"} or self.games:
            return True
        return any(self.names_outcome or self._leaves_one(pair) for pair in self.item_pairs)

    def _leaves_one(self, pair: Pair) -> bool:
        """Whether one more column stands beside what are plainly two items, and this is no vote."""
        plain = pair.stem or len(pair.sides.left) > 1
        if pair.fitness == UNKNOWN or pair.sides.kind != "place" or not plain:
            return False
        rest = list(map(_column_key, self.others(pair)))
        votes = ("left", "right", "a", "b", "modela", "modelb", "leftvote", "rightvote", "skip")
        return (
            len(rest) == 1
            and rest[0] not in (*votes, *map(key, pair.columns))
            and not terms.TIE_VALUE.fullmatch(rest[0])
        )

    @cached_property
    def is_survey(self) -> bool:
        """Whether these are the columns of a Qualtrics export."""
        own = ("responseid", "startdate"), ("responseid", "finished"), ("v1", "v7", "v10")
        return any(self.by_key.keys() >= set(x) for x in (*own, ("distributionchannel",)))

    @cached_property
    def wanted(self) -> dict[str, int]:
        """The columns to load, with their places. This spares long ones such as conversations."""
        places = {name: index for index, name in enumerate(self.names)}
        if self.request.recognises:
            return places
        # A cross table of items such as A, B and C looks like two sides and an outcome.
        may_be_cross = all(len(name) < 3 for name in self.names[1:])
        if may_be_cross or not self.names_pairs or not (self.names_outcome or self.games):
            return places
        if not self.games and (self.shapes.is_long or self.shapes.questions):
            return places
        pairs = [*self.item_pairs, *self.tallies, *(x for x in self.pairs if x.is_score)]
        pairs += [x for pair in self.item_pairs for x in self.settings(pair)]
        asked = [x for choice, x in self.reading.columns().items() if choice not in CONTEXT_CHOICES]
        asked += [*self.request.extras, *RANKING_COLUMNS * self.has_rankings, *self.shapes.wanted]
        asked += [*self.games, "model", "baseline"] if self.games else []
        chosen = {name for pair in pairs for name in pair.columns}
        chosen.update(*map(self.parts, asked), *map(self.thirds, self.item_pairs))
        singles = (*_SINGLES, *[terms.SURVEY_LABEL] * self.is_survey)
        chosen.update(*map(self.matching, singles))
        keys = set(map(_column_key, chosen))
        return {name: index for name, index in places.items() if _column_key(name) in keys}

    def named(self, place: str) -> dict[str, str]:
        """The column that each flag stands for. The parts of an item are joined by '+'."""
        columns: dict[str, str] = {}
        for choice, name in self.reading.columns().items():
            parts = self.parts(name)
            if not parts or (len(parts) > 1 and choice not in _JOINED_CHOICES):
                name = next((x for x in name.split("+") if not self.parts(x)), name)
                raise WakeduelError(
                    f"{place}: there is no column {quoted(name)} for {flag(choice)}."
                    f"{suggestion(name, self.names)} {self.listing()}"
                )
            if (column := "+".join(parts)) in columns.values():
                raise WakeduelError(f"Two flags name the column {quoted(column)}. Give it once.")
            columns[choice] = column
        return columns

    def listing(self) -> str:
        more = f" and {len(self.names) - 30:,} more" if len(self.names) > 30 else ""
        return f"The columns are {', '.join(quoted(x, 40) for x in self.names[:30])}{more}."

    def puzzled(self, place: str) -> UnclearError:
        self.named(place)
        if self.reading.columns().keys() & {"entrant", "place", "score"}:
            return UnclearError(
                f"{place}: cannot tell which columns hold the rankings. {self.listing()}",
                advice="Give --entrant, --vote-id, and --place or --score.",
            )
        if self.shapes.lineups and self.reading.left is None:
            return UnclearError(
                f"{place}: cannot tell what gives the order of {self.shapes.lineups[0]}. "
                f"{self.listing()}",
                advice="Name it with --outcome, --place or --score.",
            )
        if len(self.item_pairs) == 1 or self.reading.left is not None:
            return UnclearError(
                f"{place}: cannot tell which column says who won. {self.listing()}",
                advice="Name it with --outcome, or give --left-score and --right-score, "
                "or --wins and --losses.",
            )
        return UnclearError(
            f"{place}: cannot tell which columns hold the votes. {self.listing()} If there is no "
            "header, add one, such as left,right,outcome or winner,loser.",
            advice="Or name them with --left, --right and --outcome, or with --winner and --loser; "
            "with a row for each entrant, with --entrant, --vote-id, and --place or --score.",
        )


def _column_key(name: str) -> str:
    """The key, without the number that we or pandas give to the second use of a name."""
    return key(_COPY.sub("", name))
