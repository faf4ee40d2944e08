"""Two columns that mirror each other, such as home_team and away_team."""

from collections.abc import Iterator
from typing import NamedTuple

from wakeduel.errors import quoted
from wakeduel.files import words
from wakeduel.files.words import Sides

#: How well a pair of columns serves as the items: lower is better.
NAMES, TEXTS, IDS, UNKNOWN = range(4)

_BY_PLACE = Sides("", "", "place")


class Pair(NamedTuple):
    """Two columns that say the same of each side."""

    left: str
    right: str
    sides: Sides = _BY_PLACE
    stem: str = ""

    @property
    def columns(self) -> tuple[str, str]:
        return self.left, self.right

    @property
    def is_result(self) -> bool:
        return self.sides.kind == "result"

    @property
    def fitness(self) -> int | None:
        """As the items; None where the columns hold something else."""
        if words.NAME_STEM.fullmatch(self.stem) or words.THING_STEM.fullmatch(self.stem):
            # Preference data sets keep whole answers under a bare 'chosen' and 'rejected'.
            return TEXTS if (self.sides.left, self.stem) == ("chosen", "") else NAMES
        if words.TEXT_STEM.fullmatch(self.stem):
            return TEXTS
        if words.ID_STEM.fullmatch(self.stem):
            return IDS
        return None if self.is_score or self.is_tally or self.sides.left == "w" else UNKNOWN

    @property
    def is_score(self) -> bool:
        return bool(words.SCORE_STEM.fullmatch(self.stem))

    @property
    def is_tally(self) -> bool:
        return not self.is_result and (self.is_mark or bool(words.TALLY_STEM.fullmatch(self.stem)))

    @property
    def is_mark(self) -> bool:
        return bool(words.ONE_HOT_STEM.fullmatch(self.stem))

    def option(self, *choices: str) -> dict[str, str]:
        """The flags that name these columns: as the items, unless `choices` says otherwise."""
        usual = ("winner", "loser") if self.is_result else ("left", "right")
        return dict(zip(choices or usual, self.columns, strict=True))

    def __str__(self) -> str:
        return f"{quoted(self.left)} and {quoted(self.right)}"


def mirrors(word: str) -> Iterator[tuple[Sides, str, str]]:
    """Each way to read `word` as a left column: the marks, the right column, and the stem."""
    for sides in words.SIDES if len(word) < 60 else ():
        start = word.find(sides.left)
        while start >= 0:
            before, after = word[:start], word[start + len(sides.left) :]
            yield sides, before + sides.right + after, before + after
            start = word.find(sides.left, start + 1)
