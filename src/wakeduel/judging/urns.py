"""A pair's calls as an urn, drawn without replacement, and the bets on what the whole urn holds.

Calls come in couples, one in each order, so a taste for one side cancels. The first couple shares
its prompt, which shows whether the orders agree. Later ones draw a prompt for each order, which
tells more. Two independent factors whose means add up to at most 2 have a product of mean at most
1, so a couple is a fair bet although neither of its calls is.
"""

from collections.abc import Sequence

import numpy as np

from wakeduel.core.counts import Floats
from wakeduel.files.answers import Prompt
from wakeduel.judging.calls import Call, digest
from wakeduel.models.bets import STAKES, holding_stakes
from wakeduel.models.decision import Flags, is_rival, is_ruled_out

Couple = tuple[Call, Call]
#: An item's points from a couple's two calls. None where there was no verdict.
Points = Sequence[float | None]

# Of its wealth, what a bet may lose on one call.
_MOST_AT_RISK = 0.75
_PLENTY = 1e100
_ROUNDING = 1e-9


def couples(prompts: Sequence[Prompt], one: str, other: str, shuffle: str) -> list[Couple]:
    """All calls on a pair, in an order that only `shuffle` decides: a later run finds it again."""

    def shuffled(among: Sequence[Prompt], *key: str) -> list[Prompt]:
        return sorted(among, key=lambda prompt: digest(shuffle, *key, prompt.key))

    shared = [prompt for prompt in prompts if one in prompt.answers and other in prompt.answers]
    shared = shuffled(shared, one, other, "both")
    there, back = (
        [Call(prompt, *sides) for prompt in shared[:1] + shuffled(shared[1:], *sides)]
        for sides in ((one, other), (other, one))
    )
    return list(zip(there, back, strict=True))


class Bet:
    """That an item takes over `share` of the points in an urn of so many `calls`.

    Each call is bet against the share that the rest of the urn would need (Waudby-Smith and
    Ramdas, 2020). One without a verdict could have gone either way, so it scores as a loss.
    """

    def __init__(self, calls: int, share: float, stakes: Sequence[float]) -> None:
        self._calls = self._left = calls
        self._share, self._stakes, self._surplus = share, np.array(stakes), 0.0
        self._wealths = np.ones(len(stakes))

    @property
    def wealth(self) -> float:
        if self._surplus - self._left * self._share > _ROUNDING:
            return _PLENTY  # the rest cannot undo it
        return 0.0 if self.is_lost else float(self._wealths.mean())

    @property
    def is_lost(self) -> bool:
        return self._surplus + self._left * (1 - self._share) <= _ROUNDING

    def take(self, points: Points) -> Floats:
        """Returns the factor by which the wealth of each stake grew."""
        scores = np.array([0.0 if x is None else x for x in points])
        needed = min(max(self._share - self._surplus / self._left, _ROUNDING), 1.0)
        # A lead in the whole urn is the larger in its rest, the less is left.
        stakes = np.minimum(self._stakes * self._calls / self._left, _MOST_AT_RISK / needed)
        draws = scores.mean(keepdims=True) if self._left == self._calls else scores
        factors: Floats = (1 + np.outer(draws - needed, np.minimum(stakes, 2.0))).prod(axis=0)
        self._wealths = np.minimum(self._wealths * factors, _PLENTY)
        self._surplus += float((scores - self._share).sum())
        self._left -= len(scores)
        return factors


class Evidence:
    """The bets among all items, under the rule of `best`. `calls` is the size of each urn."""

    def __init__(self, calls: Floats, within: float) -> None:
        self._calls, self._within, self._size = calls, within, len(calls)
        self._bets: dict[tuple[int, int], tuple[Bet, Bet, Bet]] = {}
        # Of row against column.
        self._losing, self._threat, self._holding = np.zeros((3, *calls.shape))
        self._may_lose, self._unmet = calls > 0, calls > 0
        self._overall = np.ones((self._size, len(STAKES)))
        self.ruled_out: Flags = np.zeros(self._size, np.bool_)
        #: Whether column stands in the way of row.
        self.rivals: Flags = ~np.eye(self._size, dtype=np.bool_)
        self._unrivalled = np.zeros(self._size, np.bool_)

    @property
    def winners(self) -> Flags:
        """A decision holds whenever it came, so replies that were still on their way keep it."""
        return self._unrivalled & ~self.ruled_out

    def take(self, one: int, other: int, points: Points) -> None:
        """The next couple of this pair's urn, as the points of `one`."""
        rest = [None if x is None else 1 - x for x in points]
        for pair, won, lost in (((one, other), points, rest), ((other, one), rest, points)):
            if pair not in self._bets:
                calls, within = int(self._calls[pair]), self._within
                holding = Bet(calls, 0.5 - within, holding_stakes(within))
                self._bets[pair] = Bet(calls, 0.5, STAKES), Bet(calls, 0.5, STAKES), holding
            losing, threat, holding = self._bets[pair]
            overall = self._overall[pair[0]] * losing.take(lost)
            self._overall[pair[0]] = np.minimum(overall, _PLENTY)
            holding.take(won)
            # This bet only holds a decision up, so it takes the worst that may have happened.
            threat.take([1.0 if x is None else x for x in lost])
            self._threat[pair] = threat.wealth
            self._losing[pair], self._holding[pair] = losing.wealth, holding.wealth
            self._may_lose[pair], self._unmet[pair] = not losing.is_lost, False

        rule = self._size, self._within
        self.ruled_out = is_ruled_out(self._overall.mean(axis=1), self._losing.sum(axis=1), *rule)
        self.ruled_out &= self._may_lose.any(axis=1)
        self.rivals = is_rival(self.ruled_out, self._threat, self._holding, *rule)
        self.rivals |= self._unmet  # it may be ruled out by others, and yet beat the leader
        np.fill_diagonal(self.rivals, False)
        self._unrivalled |= ~self.rivals.any(axis=1) & ~self.ruled_out
