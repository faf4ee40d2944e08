"""Which columns may hold the votes' context, going by their names, and how to load each."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from wakeduel.core.context import LENGTH, PROMPT, VOTER
from wakeduel.core.segments import SEGMENT
from wakeduel.files import vocabulary as terms
from wakeduel.files.header import Header
from wakeduel.files.output import EXPORT_COLUMNS, RANKING_COLUMNS
from wakeduel.files.vocabulary import Pair, key

TIME = "time"
#: What an export has besides `EXPORT_COLUMNS`. Those of the first release lack these.
EXPORTED_CONTEXT = (TIME, VOTER, PROMPT, "labels", "features")


_ANSWER = "(model)?(answer|response|output|completion|reply|text|generation|summary|assistant)s?"
# These three are for what is left of a pair's names without the marks.
_LENGTHS = [
    re.compile(f"(?!.*(prompt|user|input|context|question|max|bold|header|list)){name}")
    for name in (
        f"({_ANSWER})?(length|len)",
        ".*(length|len|char(acter)?s|charcount)",
        ".*(tokens|tokencount|words|wordcount)",
    )
]
_ANSWERS = [
    re.compile(f"({_ANSWER})(text|content)?"),
    re.compile("(states|full)?(conv|conversation|messages|chat|dialog(ue)?)"),
]


class Form(Enum):
    """How a column is held while it is loaded."""

    #: Text to the letter.
    WHOLE = auto()
    #: Text, shortened where it is long.
    LABEL = auto()
    #: Numbers or short texts. A frame's numbers stay an array.
    VALUE = auto()
    #: The same, and a frame's times stay an array too.
    TIME = auto()
    #: Only the length of each text or conversation.
    LENGTH = auto()


class Load(NamedTuple):
    name: str
    form: Form


class ContextColumns:
    def __init__(self, header: Header, wholes: Sequence[str] = ()) -> None:
        """`wholes` are the objects and lists whose inner fields are among the header's names."""
        self.source, self.wanted = header, header.request.wanted
        self.wholes = [name for name in wholes if name not in header.names]
        names = [*header.names, *self.wholes]
        self.is_new_export = header.is_export and set(EXPORTED_CONTEXT) <= set(names)
        own = (*EXPORT_COLUMNS, *EXPORTED_CONTEXT * self.is_new_export) * header.is_export
        own += RANKING_COLUMNS * header.has_rankings
        #: The columns whose names are all that there is to go by.
        self.header = Header([x for x in names if x.partition(".")[0] not in own], header.request)
        self._places = {name: index for index, name in enumerate(names)}

    def candidates(self, part: str) -> list[str]:
        """The columns that may hold the voter, prompt, segment or time, the likeliest first."""
        header, reading = self.header, self.source.reading
        if (given := getattr(reading, part, None)) is not None:
            found = None if reading.declines(part) else self.source.find(given)
            return [] if found is None else [found]
        if self.source.is_export and part != SEGMENT:
            return []

        def matching(patterns: list[re.Pattern[str]]) -> list[str]:
            taken = set(map(header.find, reading.columns().values()))
            return [x for pattern in patterns for x in header.matching(pattern) if x not in taken]

        if part == TIME:
            return matching(terms.TIMES)
        if part == SEGMENT:
            return matching(terms.SEGMENTS)
        if part == VOTER:
            return matching(terms.VOTERS + terms.usual("responseid") * header.is_survey)
        ids = matching(terms.PROMPT_IDS + terms.usual("uid") * bool(self.source.games))
        return ids or matching(terms.PROMPT_TEXTS)

    def pairs(self, name: str) -> list[Pair]:
        """The pairs of columns that may hold this feature, the likeliest first."""
        if key(name) == LENGTH:
            return self._with_stems(_LENGTHS)
        return [pair for pair in self.header.pairs if pair.stem == key(name) != ""]

    @cached_property
    def answers(self) -> list[Pair]:
        bare = [x for x in self.header.pairs if (x.sides.left, x.stem) == ("chosen", "")]
        return self._with_stems(_ANSWERS) + bare

    def _with_stems(self, patterns: list[re.Pattern[str]]) -> list[Pair]:
        pairs = (x for stem in patterns for x in self.header.pairs if stem.fullmatch(x.stem))
        return list(dict.fromkeys(pairs))

    def _columns(self, pairs: list[Pair]) -> list[str]:
        """With those of any further entrants."""
        series = (self.source.shapes.series_of(*pair.columns) or pair for pair in pairs)
        return [name for each in series for name in each.columns]

    @cached_property
    def others(self) -> list[str]:
        """What an import may keep under its own name: neither an answer nor a part of one."""
        answers = set(self._columns(self.answers))
        return [
            name
            for name in self.header.names
            if key(name)
            and name not in self.wholes
            and answers.isdisjoint((name, re.split(r"[.\[]", name)[0]))
        ]

    @cached_property
    def loads(self) -> dict[Load, int]:
        """What to load, with each column's place among the header's names and then `wholes`."""
        if not self.source.recognised:
            return {}
        wanted, find = self.wanted, self.header.find
        features = [*wanted.features, *(name for name in wanted.labels if find(name) is None)]
        values = [*map(find, features)]
        values += [x for name in features for x in self._columns(self.pairs(name))]
        loaded = () if self.source.games else self.source.wanted  # as the votes' own columns
        wants_length = wanted.everything or LENGTH in map(key, features)
        by_form: dict[Form, Sequence[str | None]] = {
            Form.WHOLE: self._exported(),
            Form.LABEL: [
                *self.candidates(VOTER),
                *self.candidates(PROMPT),
                *self.candidates(SEGMENT),
                *map(find, wanted.labels),
            ],
            Form.VALUE: values + [x for x in self.others if x not in loaded] * wanted.everything,
            Form.TIME: self.candidates(TIME),
            Form.LENGTH: self._columns(self.answers) * wants_length,
        }
        return {
            Load(name, form): self._places[name]
            for form, names in by_form.items()
            for name in names
            if name is not None
        }

    def _exported(self) -> list[str]:
        wanted = self.wanted
        if not self.source.is_export:
            return []
        if not self.is_new_export:
            return ["metadata", "duel_metadata", "voted_at"]
        further = wanted.everything or bool({*wanted.labels, *wanted.features} - {VOTER, PROMPT})
        return [VOTER, PROMPT, TIME, "labels", *["features"] * further]
