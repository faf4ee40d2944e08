"""A policy over item names, in memory."""

import secrets
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn

from wakeduel.core.counts import Counts
from wakeduel.core.errors import WakeduelError, whole_number
from wakeduel.core.names import check_available, check_name, warn_of
from wakeduel.core.streams import new_stream
from wakeduel.core.votes import Outcome, check_outcome
from wakeduel.policies.chooser import Chooser
from wakeduel.policies.own import OwnPolicyFactory
from wakeduel.policies.registry import DEFAULT_POLICY, any_policy

if TYPE_CHECKING:
    from wakeduel.standings.best import Best
    from wakeduel.standings.leaderboard import Leaderboard


class Learner:
    """Chooses pairs and learns from their outcomes. Items join when they are first named.

    It keeps nothing on disk and serves one thread; `Arena` does both.

    >>> learner = Learner(seed=1)
    >>> left, right = learner.choose(["a", "b", "c"], distinct=True)
    >>> learner.update(left, right, "left")
    >>> learner.best().item == left
    True
    """

    def __init__(
        self,
        policy: str | OwnPolicyFactory = DEFAULT_POLICY,
        seed: int | None = None,
        *,
        distinct: bool = False,
    ) -> None:
        seed = secrets.randbits(64) if seed is None else whole_number("seed", seed, 0)
        self._chooser = Chooser(any_policy(policy), Counts.empty(), seed)
        self._stream, self._distinct, self._rounds = new_stream(seed), distinct, 0

    def __reduce__(self) -> NoReturn:
        raise WakeduelError("A Learner cannot be pickled or copied. To keep votes, use an Arena.")

    def choose(self, available: Iterable[str], *, distinct: bool | None = None) -> tuple[str, str]:
        """The next pair, on random sides.

        It is one item twice when the policy sees no comparison worth its cost: show that item
        alone. With `distinct`, here or on the learner, the two always differ.
        """
        names = check_available(available)
        distinct = self._distinct if distinct is None else distinct
        if distinct and len(names) < 2:
            raise WakeduelError("Two different items need at least two available. Name another.")
        warn_of(self._chooser.join(names))
        self._rounds += 1
        return self._chooser.choose(names, self._stream, distinct, self._rounds)

    def update(self, left: str, right: str, outcome: Outcome) -> None:
        """Take the outcome of any duel, at any time: "left", "right", "tie" or "skip".

        A skip, and an item against itself, count as no vote.
        """
        left, right, outcome = check_name(left), check_name(right), check_outcome(outcome)
        wins, losses, ties = (int(outcome == kind) for kind in ("left", "right", "tie"))
        warn_of(self._chooser.join((left, right)))
        self._chooser.add(left, right, wins, losses, ties)

    def best(self, available: Iterable[str] | None = None, within: float = 0.0) -> "Best":
        """Who is best among `available` (by default, all items), and whether it is safe to stop."""
        from wakeduel.standings.best import find_best

        return find_best(self._chooser.counts(), available, within)

    def leaderboard(self) -> "Leaderboard":
        """The ratings of the votes so far, as `rank` gives them."""
        from wakeduel.standings.leaderboard import from_counts

        return from_counts(self._chooser.counts())
