"""A vote log as a scenario, and the regret of the pairs that the log itself chose."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import kernel
from wakeduel.core.counts import Ints
from wakeduel.core.errors import WakeduelError
from wakeduel.core.streams import Stream
from wakeduel.core.votes import VoteLog
from wakeduel.lab.scenarios.from_log import between, estimate_preferences, lifetimes
from wakeduel.lab.scenarios.scenario import Scenario
from wakeduel.lab.simulation.job import Batch, Result, checkpoints, summarise
from wakeduel.lab.simulation.loop import compiled_loop
from wakeduel.lab.simulation.world import new_run, new_world
from wakeduel.policies import uniform
from wakeduel.policies.contract import Items

LOGGED = "logged"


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
        rounds = self.scenario.rounds
        world = new_world(self.scenario, checkpoints(rounds), distinct)
        run = new_run(world, seed, 0, 0)
        pairs = _Pairs(np.array(self.log.left, np.int32), np.array(self.log.right, np.int32))
        loop = compiled_loop(_as_logged, uniform.update)
        loop(pairs, world, run, 0)  # compile off the clock
        began = time.perf_counter()
        loop(pairs, world, run, rounds)
        seconds = time.perf_counter() - began
        batch = Batch(run.curve[None, :], int(run.so_far.leaderless_rounds), seconds)
        return summarise(LOGGED, rounds, [batch])


def make_replay(log: VoteLog, source: str) -> Replay:
    """One row is one round, and an item is available from its first row to its last."""
    if log.times is not None:
        raise WakeduelError(
            f"{source} holds counts for each pair, but a replay needs the votes in their order. "
            "Give a file with one vote to a row, or use `wakeduel rank` on this one."
        )
    if not len(log.left):
        raise WakeduelError(f"{source} holds no votes to replay.")
    first, last = lifetimes(log)
    title = f"{source}, {len(log.items):,} items"
    preferences = estimate_preferences(log.counts())
    return Replay(log, Scenario(preferences, between(first, last), len(log.left), title), first)
