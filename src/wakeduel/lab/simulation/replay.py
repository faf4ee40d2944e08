"""A vote log as a scenario, and the regret of the pairs that the log itself chose.

A log holds only the pairs that were asked, so other pairs' votes have to be simulated.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import kernel
from wakeduel.core.counts import Counts, Floats, Ints, check_item_count
from wakeduel.core.errors import WakeduelError
from wakeduel.core.streams import Stream
from wakeduel.core.votes import VoteLog
from wakeduel.lab.scenarios.availability import Availability, stretches
from wakeduel.lab.scenarios.scenario import Scenario
from wakeduel.lab.simulation.job import Result, new_job, play, summarise
from wakeduel.lab.simulation.players import compiled_player
from wakeduel.models.fit import fit_strengths
from wakeduel.policies import uniform
from wakeduel.policies.contract import Items, Policy

# A pair's own record is blended with this many imaginary votes that follow the ratings.
_PRIOR_VOTES = 10


class _Pairs(NamedTuple):
    left: NDArray[np.int32]
    right: NDArray[np.int32]


@kernel
def _as_logged(
    pairs: _Pairs, available: Items, round_number: int, distinct: bool, stream: Stream
) -> tuple[int, int]:
    return int(np.int64(pairs.left[round_number - 1])), int(np.int64(pairs.right[round_number - 1]))


@dataclass(frozen=True, eq=False)
class Replay:
    log: VoteLog
    scenario: Scenario
    first_rounds: Ints

    def launches(self) -> list[tuple[int, str]]:
        """The items that arrived later than chance would explain, with their first rounds."""
        found: list[tuple[int, str]] = []
        earlier = previous = 0
        for item in np.argsort(self.first_rounds, kind="stable"):
            start = int(self.first_rounds[item])
            # With pairs at random, an item that was always there stays unseen so long 1 in 20,000.
            if start - previous > 5 * (earlier + 1) or found:
                found.append((start, self.log.items[item]))
            earlier, previous = earlier + 1, start
        return found

    def looks_sorted(self) -> bool:
        """Whether one side names each item in a single block of rows, as no live log does."""
        return any(
            len(side) > 10 * (items := len(np.unique(side)))
            and np.count_nonzero(np.diff(side)) + 1 == items > 2
            for side in (self.log.left, self.log.right)
        )

    def logged(self, *, seed: int = 0, distinct: bool = False) -> Result:
        job = new_job("uniform", self.scenario, runs=1, seed=seed, distinct=distinct)
        pairs = _Pairs(np.array(self.log.left, np.int32), np.array(self.log.right, np.int32))
        policy = Policy("logged", lambda counts: pairs, _as_logged, uniform.update)
        batch = play(job, range(1), compiled_player(policy, self.scenario))
        return summarise("logged", self.scenario, [batch])


def make_replay(log: VoteLog, source: str) -> Replay:
    """One row is one round, and an item is available from its first row to its last."""
    if log.rankings:
        raise WakeduelError(
            f"{source} holds votes on more than two items, and a replay is of pairs. "
            "Use `wakeduel rank` on it, or `wakeduel simulate --size`."
        )
    if log.times is not None:
        raise WakeduelError(
            f"{source} holds counts for each pair, but a replay needs the votes in their order. "
            "Give a file with one vote to a row, or use `wakeduel rank` on this one."
        )
    if not len(log.left):
        raise WakeduelError(f"{source} holds no votes to replay.")
    check_item_count(len(log.items))
    first, last = _lifetimes(log)
    title = f"{source}, {len(log.items):,} items"
    preferences = estimate_preferences(log.counts())
    return Replay(log, Scenario(preferences, _between(first, last), len(log.left), title), first)


def estimate_preferences(counts: Counts) -> Floats:
    """`(w + 10 p) / (n + 10)`, with `p` from the Bradley-Terry fit and ties as halves."""
    strengths, points = fit_strengths(counts), counts.points()
    fitted = 0.5 + 0.5 * np.tanh((strengths[:, None] - strengths) / 2)
    return np.asarray((points + _PRIOR_VOTES * fitted) / (points + points.T + _PRIOR_VOTES))


def _lifetimes(log: VoteLog) -> tuple[Ints, Ints]:
    """The first and last round of each item, where one row is one round."""
    rounds = np.arange(1, len(log.left) + 1)
    first, last = np.full(len(log.items), len(rounds) + 1), np.zeros(len(log.items), np.int64)
    for side in (log.left, log.right):
        np.minimum.at(first, side, rounds)
        np.maximum.at(last, side, rounds)
    return first, last


def _between(first: Ints, last: Ints) -> Availability:
    """Each item is available from its first round to its last."""
    ends = np.unique(np.concatenate([first - 1, last]))
    ends = ends[ends > 0]
    sets = [np.flatnonzero((first <= end) & (end <= last)).astype(np.uint16) for end in ends]
    return stretches(ends, [len(members) for members in sets], np.concatenate(sets))
