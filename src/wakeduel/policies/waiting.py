"""Duels that have no vote, and what they count for in the choice of the next."""

import math

Pair = tuple[str, str]

# A pair is crowded once its awaited votes are this share of those that it has, and one more.
_CROWDED = 0.4
# It also is once more of its duels have lapsed, for each vote, than chance explains 1 time in 20.
_SURPRISE = math.log(20)
_SUREST = 0.99


class Waiting:
    def __init__(self, answered: float = 1.0) -> None:
        #: The share of duels that get a vote in the end.
        self.answered = answered
        #: How many votes are awaited, on all pairs.
        self.votes = 0.0
        # For each pair, its duels without a vote, and how many votes they are likely to bring.
        self._pairs: dict[Pair, tuple[int, float]] = {}

    def add(self, pair: Pair, duels: int, votes: float) -> None:
        """So many more duels, or fewer, and the votes that they are likely to bring."""
        before, awaited = self._of(pair)
        self._pairs[min(pair, pair[::-1])] = before + duels, awaited + votes
        self.votes += votes

    def chance(self, overtaken: float) -> float:
        """That an open duel is answered yet, where this share of the later ones have been.

        It has waited longer than they, so at least that share of duels have their vote by now.
        """
        return max(self.answered - overtaken, 0.0) / (1 - overtaken)

    def awaited(self, pair: Pair) -> float:
        """The votes that are on their way.

        Even where answers come at once, the duels since the last one seem to promise `1 - answered`
        votes on average. Only what goes well beyond that counts.
        """
        return max(self._of(pair)[1] - _SURPRISE * (1 - self.answered), 0.0)

    def crowding(self, pair: Pair, votes: int) -> float:
        """Above 1, the pair should give way: for the votes that will come, or as none ever do."""
        duels, awaited = self._of(pair)[0], self.awaited(pair)
        surprise = -(duels - awaited) * math.log(1 - min(self.answered, _SUREST))
        return (awaited / _CROWDED + surprise / _SURPRISE) / (votes + 1)

    def __contains__(self, pair: Pair) -> bool:
        return self._of(pair)[0] > 0

    def _of(self, pair: Pair) -> tuple[int, float]:
        return self._pairs.get(min(pair, pair[::-1]), (0, 0.0))
