"""A run, round by round: who is available, the policy's pair, who wins, and what the pair cost."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.compiled import Record, entry, kernel, rare_kernel, signed
from wakeduel.core.counts import Floats, Ints
from wakeduel.core.streams import Stream, below, new_stream, uniform
from wakeduel.lab.scenarios.availability import (
    ADAPTIVE,
    GAUSSIAN,
    SCHEDULE,
    Availability,
    copy_stretch,
    draw_gaussian,
    draw_independent,
)
from wakeduel.lab.scenarios.scenario import Scenario
from wakeduel.policies.contract import Choose, Items, Update


class World(NamedTuple):
    """What all runs share, and none writes."""

    preferences: Floats
    place: NDArray[np.uint32]
    item_at: NDArray[np.uint32]
    total_order: bool
    availability: Availability
    checkpoints: Ints
    distinct: bool


class Now(Record):
    round_number: int
    count: int  # of the available items
    best: int
    leaderless: bool  # `best` loses to one of the others
    tied: bool  # `best` was drawn among equals
    floor: float  # the least that a pair can cost
    last_cost: float


class SoFar(Record):
    regret: float
    leaderless_rounds: int
    stretches: int  # of a schedule
    checkpoints: int


#: The winner of a duel that was tied.
TIE = -1
_ITEMS = [(name, np.int16) for name in ("left", "right", "winner", "best", "segment")]
DUEL = np.dtype([("round", np.int64), *_ITEMS, ("leaderless", bool), ("regret", float)], align=True)


class Run(NamedTuple):
    """One run in progress. It can stop after any round, and go on with the same result."""

    available: Items
    now: Now
    so_far: SoFar
    curve: Floats  # regret at each checkpoint
    in_transit: Ints  # a ring of (winner, loser), one place for each round of delay
    normals: Floats
    duels: NDArray[np.void]  # a DUEL for each round, or none if they are not kept
    # Separate streams, so that every policy meets the same scenario.
    availability_stream: Stream
    outcome_stream: Stream
    referee_stream: Stream
    policy_stream: Stream


def new_world(scenario: Scenario, checkpoints: Ints, distinct: bool) -> World:
    place, total = scenario.order
    kind, chance, *tables = scenario.availability
    return World(
        preferences=_own(scenario.preferences),
        place=_own(place),
        item_at=np.argsort(place).astype(np.uint32),
        total_order=total,
        availability=Availability(kind, float(chance), *map(_own, tables)),
        checkpoints=checkpoints,
        distinct=bool(distinct),
    )


def _own(array: Any) -> Any:
    """Arrays may come off the network read-only or unaligned, which would be another type."""
    return np.require(array, requirements=["C", "A", "W"])


def new_run(world: World, seed: int, number: int, delay: int, duels: int) -> Run:
    return Run(
        np.zeros(len(world.preferences), np.uint32),
        Now(),
        SoFar(),
        np.zeros(len(world.checkpoints)),
        np.zeros((delay, 2), np.int64),
        np.zeros(world.availability.loadings.shape[1]),
        np.zeros(duels, DUEL),
        *(new_stream(seed, number, purpose) for purpose in range(4)),
    )


@kernel
def open_round(world: World, run: Run) -> int:
    """Start the next round, and return how many items `run.available` holds."""
    changed = draw_available(world, run)
    count = run.now.count
    if count > 1 and (changed or run.now.tied):
        judge(world, run, run.available[:count])
    return count


@kernel
def draw_available(world: World, run: Run) -> bool:
    """Count a round and fill `run.available`. False if it is sure to be as it was."""
    run.now.round_number += 1
    rule, stream, changed = world.availability, run.availability_stream, True
    if rule.kind == SCHEDULE:
        begun = run.so_far.stretches
        changed = begun == 0 or run.now.round_number > rule.last_rounds[begun - 1]
        if changed:
            run.now.count = copy_stretch(rule, begun, run.available)
            run.so_far.stretches += 1
    elif rule.kind == GAUSSIAN:
        run.now.count = draw_gaussian(rule.loadings, run.available, run.normals, stream)
    elif rule.kind == ADAPTIVE and run.now.last_cost > 0.0:
        changed = False
    else:
        run.now.count = draw_independent(rule.chance, run.available, stream)
    return changed


@kernel
def judge(world: World, run: Run, available: Items) -> None:
    """Find the best available item, and the least that a pair can cost."""
    top = world.place[available[0]]
    for a in range(len(available)):
        top = min(top, world.place[available[a]])
    best = signed(world.item_at[top])
    if not world.total_order:
        best = _maximin(world.preferences, run, available, best)
    run.now.best = best
    if world.distinct:
        nearest = _worst(world.preferences, best, available, -math.inf)
        run.now.floor = max(nearest - 0.5, 0.0)


@kernel
def _worst(preferences: Floats, item: int, available: Items, floor: float) -> float:
    """The item's lowest chance against the others, or any one of them that is under `floor`."""
    worst = math.inf
    for rival in available:
        if rival != item:
            worst = min(worst, preferences[item, rival])
            if worst < floor:
                break
    return worst


@rare_kernel
def _maximin(preferences: Floats, run: Run, available: Items, guess: int) -> int:
    """The item whose worst chance is highest; a tie is broken at random."""
    best, best_worst, ties = guess, _worst(preferences, guess, available, -math.inf), 1
    for a in range(len(available)):
        if best_worst > 0.5:
            break
        item = signed(available[a])
        if item != guess and preferences[item, guess] >= best_worst:
            worst = _worst(preferences, item, available, best_worst)
            if worst >= best_worst:
                ties = ties + 1 if worst == best_worst else 1
                best_worst = worst
                best = item if below(run.referee_stream, ties) == 0 else best
    run.now.leaderless = best_worst < 0.5
    run.now.tied = ties > 1
    return best


@kernel
def close_round(world: World, run: Run, left: int, right: int) -> tuple[int, int]:
    """Charge for the pair and play it. Return the (winner, loser) that is due to the policy now.

    The two are equal where there is none. With under two items available, any pair is free.
    """
    cost = pair_cost(world, run, left, right) if run.now.count > 1 else 0.0
    return play_pair(world, run, left, right, cost)


@kernel
def pair_cost(world: World, run: Run, left: int, right: int) -> float:
    odds = world.preferences[run.now.best]
    gaps: float = max(odds[left] - 0.5, 0.0) + max(odds[right] - 0.5, 0.0)
    return 0.5 * max(gaps - run.now.floor, 0.0)


@kernel
def charge(world: World, run: Run, cost: float) -> None:
    if run.now.count > 1:
        run.so_far.leaderless_rounds += run.now.leaderless
    run.now.last_cost = cost
    run.so_far.regret += cost
    if run.now.round_number == world.checkpoints[run.so_far.checkpoints]:
        run.curve[run.so_far.checkpoints] = run.so_far.regret
        run.so_far.checkpoints += 1


@kernel
def play_pair(world: World, run: Run, left: int, right: int, cost: float) -> tuple[int, int]:
    chance = uniform(run.outcome_stream)
    charge(world, run, cost)
    winner = right + (left - right) * (chance < world.preferences[left, right])
    loser = left + right - winner
    if len(run.duels) and run.now.count > 1:
        duel = run.duels[run.now.round_number - 1]
        duel["round"], duel["regret"] = run.now.round_number, cost
        duel["left"], duel["right"], duel["winner"] = left, right, winner
        duel["best"], duel["leaderless"] = run.now.best, run.now.leaderless
    if len(run.in_transit):
        due = run.in_transit[run.now.round_number % len(run.in_transit)]
        winner, loser, due[0], due[1] = due[0], due[1], winner, loser
    return winner, loser


#: Plays a run on, with this policy state and in this world, to the end of the given round.
Loop = Callable[[Any, Any, Run, int], None]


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
    """For a policy in plain Python."""
    return _loop(choose, update, _open_round, _close_round)


@entry
def _open_round(world: World, run: Run) -> int:
    return open_round(world, run)


@entry
def _close_round(world: World, run: Run, left: int, right: int) -> tuple[int, int]:
    return close_round(world, run, left, right)
