"""A policy over item names, in memory."""

import secrets
import time
from array import array
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from wakeduel.core.context import Context
from wakeduel.core.counts import Counts
from wakeduel.core.errors import WakeduelError, whole_number
from wakeduel.core.goals import check_goal
from wakeduel.core.names import check_available, check_name, warn_of
from wakeduel.core.streams import new_stream
from wakeduel.core.views import View
from wakeduel.core.votes import OUTCOMES, Outcome, VoteLog, check_outcome
from wakeduel.policies.chooser import Chooser
from wakeduel.policies.own import OwnPolicyFactory
from wakeduel.policies.registry import DEFAULT_POLICY, any_policy
from wakeduel.policies.remembering import Memory

if TYPE_CHECKING:
    from wakeduel.standings.answer import Best
    from wakeduel.standings.leaderboard import Leaderboard


class Learner:
    """Chooses pairs and learns from their outcomes. Items join when they are first named.

    It keeps nothing on disk and serves one thread; `Arena` does both. The `goal` says what is best,
    and old votes fade by the `half_life`: a number of votes, or a time such as "12h".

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
        goal: str | None = None,
        half_life: str | float | None = None,
    ) -> None:
        seed = secrets.randbits(64) if seed is None else whole_number("seed", seed, 0)
        self._goal, self._view = check_goal(goal), View.from_keywords(half_life=half_life)
        spec, memory = any_policy(policy), Memory(self._log, self._view.half_life)
        self._chooser = Chooser(spec.for_goal(self._goal), Counts.empty(), seed, memory)
        # Four numbers for each vote: its two items, its outcome and its time.
        self._votes, self._latest, self._steady_until = array("q"), 0, 0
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
        if outcome != "skip" and left != right:
            self._latest = max(time.time_ns() // 1000, self._latest + 1)
            places = self._chooser.places(left, right)
            self._votes.extend((*places, OUTCOMES.index(outcome), self._latest))

    def best(
        self, available: Iterable[str] | None = None, within: float = 0.0, goal: str | None = None
    ) -> "Best":
        """Who is best among `available` (by default, all items), and whether it is safe to stop."""
        from wakeduel.standings.best import find_best

        if self._view.half_life or self._may_have_changed():
            return self.leaderboard().best(available, within, goal)
        return find_best(self._chooser.counts(), available, within, goal=goal or self._goal)

    def leaderboard(self) -> "Leaderboard":
        """The ratings of the votes so far, as `rank` gives them."""
        from wakeduel.standings.viewing import from_votes

        return replace(from_votes(self._log(), self._view), _goal=self._goal)

    def _may_have_changed(self) -> bool:
        """The search reads every vote, so a loop that asks after each one waits for a few more."""
        from wakeduel.models.shifts import find_shifts

        if (votes := self._chooser.votes) > self._steady_until:
            if find_shifts(self._log()):
                return True
            self._steady_until = votes + min(votes // 100, 30)
        return False

    def _log(self) -> VoteLog:
        left, right, outcome, moments = np.array(self._votes).reshape(-1, 4).T
        columns = left.astype(np.int32), right.astype(np.int32), outcome.astype(np.int8)
        context = Context(moments if len(moments) else None)
        return VoteLog(self._chooser.counts().items, *columns, context=context)
