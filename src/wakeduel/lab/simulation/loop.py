"""The loop of rounds: compiled around a built-in policy, or interpreted around a user's own."""

from collections.abc import Callable
from functools import cache
from typing import Any

from wakeduel.core.compiled import entry
from wakeduel.lab.simulation.world import Run, World, close_round, open_round
from wakeduel.policies.contract import Choose, Update

#: Plays a run on, with this policy state, to the end of the given round.
Loop = Callable[[Any, World, Run, int], None]


def _loop(
    choose: Choose,
    update: Update,
    begin: Callable[[World, Run], int],
    end: Callable[[World, Run, int, int], tuple[int, int]],
) -> Loop:
    # A closure, because Numba never caches a function that takes kernels as arguments.
    def play(state: Any, world: World, run: Run, until: int) -> None:
        for round_number in range(run.now.round_number + 1, until + 1):
            count = begin(world, run)
            left = right = 0
            if count > 1:
                available = run.available[:count]
                left, right = choose(
                    state, available, round_number, world.distinct, run.policy_stream
                )
            winner, loser = end(world, run, left, right)
            if winner != loser:
                update(state, winner, loser, 1.0, 0.0)

    return play


@cache
def compiled_loop(choose: Choose, update: Update) -> Loop:
    return entry(_loop(choose, update, open_round, close_round))


def interpreted_loop(choose: Choose, update: Update) -> Loop:
    return _loop(choose, update, _open_round, _close_round)


@entry
def _open_round(world: World, run: Run) -> int:
    return open_round(world, run)


@entry
def _close_round(world: World, run: Run, left: int, right: int) -> tuple[int, int]:
    return close_round(world, run, left, right)
