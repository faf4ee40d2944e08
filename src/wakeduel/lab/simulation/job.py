"""A job is all the runs of one policy in one scenario; a batch is some of them, played in turn."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeduel.core.blas_threads import one_blas_thread
from wakeduel.core.counts import Counts, Floats, Ints
from wakeduel.core.errors import WakeduelError, whole_number
from wakeduel.core.goals import DEFAULT_GOAL, Goal
from wakeduel.core.streams import new_stream
from wakeduel.lab.scenarios.scenario import Scenario
from wakeduel.lab.simulation import group_loop, varied_loop
from wakeduel.lab.simulation import loop as plain_loop
from wakeduel.lab.simulation.class_spec import ClassSpec
from wakeduel.lab.simulation.loop import TIE, Loop, Run, World, new_run, new_world
from wakeduel.lab.simulation.segment_loop import Borrower, Segmented, draw_segments
from wakeduel.policies import own
from wakeduel.policies.own import OwnPolicyFactory
from wakeduel.policies.registry import AnySpec, PolicySpec, any_policy, check_group_policy

if TYPE_CHECKING:
    import polars as pl

MAX_RUNS = 100_000
MAX_DELAY = 10_000_000
MAX_DUELS = 10_000_000
# Compiled code cannot be interrupted, so it hands back control about this often.
_SLICE_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Job:
    """Make one with `new_job`. It can be pickled, to run on another machine."""

    policy: AnySpec | ClassSpec
    scenario: Scenario
    runs: int
    seed: int
    distinct: bool
    delay: int
    duels: bool

    @property
    def total_rounds(self) -> int:
        return self.runs * self.scenario.rounds


def new_job(
    policy: str | OwnPolicyFactory | PolicySpec | ClassSpec,
    scenario: Scenario,
    *,
    runs: int,
    seed: int = 0,
    distinct: bool = False,
    delay: int = 0,
    duels: bool = False,
) -> Job:
    job = Job(
        policy=policy if isinstance(policy, PolicySpec | ClassSpec) else any_policy(policy),
        scenario=scenario,
        runs=whole_number("runs", runs, 1, MAX_RUNS),
        seed=whole_number("seed", seed, 0),
        distinct=bool(distinct),
        delay=whole_number("delay", delay, 0, MAX_DELAY),
        duels=bool(duels),
    )
    if scenario.size > 2:
        check_group_policy(job.policy)
        if job.duels:
            raise WakeduelError("duels=True keeps pairs only. Leave it out, or leave out size.")
    check_delay(job.delay, scenario.segments)
    if job.duels and job.total_rounds > MAX_DUELS:
        raise WakeduelError(
            f"duels=True keeps at most {MAX_DUELS:,} rounds in all, not {job.total_rounds:,}. "
            "Use fewer runs or rounds."
        )
    return job


def check_delay(delay: int, segments: int) -> None:
    if segments > 1 and delay:
        raise WakeduelError("Segments cannot be simulated with a delay. Leave out one of the two.")


@lru_cache(maxsize=16)
def checkpoints(rounds: int) -> Ints:
    """The rounds at which regret is kept: even steps, and enough early ones for a log axis."""
    even = [-(-rounds * step // 200) for step in range(1, 201)]
    early = [round(10 ** (step / 10)) for step in range(math.ceil(10 * math.log10(rounds)))]
    return np.array(sorted({*even, *early}), np.int64)


class Batch(NamedTuple):
    curves: Floats  # one row for each run
    leaderless_rounds: int
    seconds: float
    duels: list[NDArray[np.void]]  # of each run, if they are kept


def play_batch(job: Job, numbers: range, watch: Callable[[int], None] | None = None) -> Batch:
    """Play the runs with these numbers. `watch` hears of rounds played, and may raise to stop."""
    with one_blas_thread:  # the number of threads would change the rounding, and so the results
        return play(job, numbers, *engine(job), watch=watch)


def play(
    job: Job,
    numbers: range,
    loop: Loop,
    start: Callable[[Run], Any],
    borrower: Borrower | None = None,
    watch: Callable[[int], None] | None = None,
) -> Batch:
    scenario, rounds = job.scenario, job.scenario.rounds
    world = new_world(scenario, checkpoints(rounds), job.distinct)
    curves, leaderless = np.empty((len(numbers), len(world.checkpoints))), 0
    seconds, step = 0.0, max(1, 1_000_000 // (scenario.items**2 * scenario.segments**2))
    duels = []
    for row, number in enumerate(numbers):
        began = time.perf_counter()
        run = new_run(world, job.seed, number, min(job.delay, rounds), rounds * job.duels)
        if scenario.segments == 1:
            play_on = partial(
                loop, start(run), _own_world(scenario, world, run, job.seed, number), run
            )
        else:
            worlds = [
                _own_world(
                    x, new_world(x, world.checkpoints, job.distinct), run, job.seed, number, at
                )
                for at, x in enumerate(draw_segments(scenario, job.seed, number))
            ]
            stream = new_stream(job.seed, number, 7)
            play_on = partial(
                Segmented(worlds, scenario.items, partial(start, run), borrower, stream).play,
                loop,
                run,
            )
        seconds += time.perf_counter() - began
        if row == 0:
            play_on(0)  # compile off the clock
        played = 0
        while played < rounds:
            began, ahead = time.perf_counter(), min(step, rounds - played)
            play_on(played := played + ahead)
            seconds += (took := time.perf_counter() - began)
            step = max(1, min(4 * step, int(ahead * _SLICE_SECONDS / (took + 1e-9))))
            if watch:
                watch(ahead)
        curves[row] = run.curve
        leaderless += int(run.so_far.leaderless_rounds)
        if job.duels:
            duels.append(run.duels[run.duels["round"] > 0])
        del play_on  # or two large states would be alive while the next is built
    return Batch(curves, leaderless, seconds, duels)


def _own_world(scenario: Scenario, world: World, run: Run, *key: int) -> object:
    if not (scenario.varied or scenario.size > 2):
        return world
    varied = varied_loop.new_varied(scenario, world, run, *key)
    return varied if scenario.size == 2 else group_loop.new_grouped(scenario, varied, run)


def engine(job: Job) -> tuple[Loop, Callable[[Run], Any], Borrower | None]:
    """The job's loop, what makes a run's policy state, and how its segments borrow."""
    spec, scenario = job.policy, job.scenario
    loops = varied_loop if scenario.varied else plain_loop
    if not isinstance(spec, PolicySpec):
        loop = loops.interpreted_loop(own.choose, own.update)
        return loop, lambda run: own.start(spec.factory, scenario.items, run.policy_stream), None
    spec = spec.for_goal(scenario.goal)
    if scenario.segments == 1:  # segments read their votes off the tables
        spec = spec.for_items(scenario.items, simulated=True)
    policy, no_votes = spec.policy, Counts.empty([str(item) for item in range(scenario.items)])
    init = partial(policy.init, **spec.parameters(scenario.rounds))
    if scenario.size > 2:
        loop = group_loop.compiled_loop(check_group_policy(spec))
    else:
        loop = loops.compiled_loop(policy.choose, policy.update)
    return loop, lambda run: init(no_votes), init if policy.borrows else None


@dataclass(frozen=True, eq=False)
class Result:
    """The regret of one policy in one scenario."""

    policy: str
    #: The mean final regret, and its standard error (0 for a single run, which cannot show one).
    regret: float
    stderr: float
    #: Time spent playing, summed over the runs, without compiling.
    seconds: float
    #: Each run's final regret.
    finals: Floats = field(repr=False)
    #: The mean regret, and its standard error, after each of the rounds in `checkpoints`.
    checkpoints: Ints = field(repr=False)
    curve: Floats = field(repr=False)
    curve_stderr: Floats = field(repr=False)
    #: The share of rounds in which no available item beat all the others.
    leaderless: float
    #: With `duels=True`, a row for each duel: run, round, left, right, winner, best, leaderless
    #: and regret; and the segment, if there are several. A tie has no winner.
    duels: "pl.DataFrame | None" = field(default=None, repr=False)
    #: The goal that regret is measured against.
    goal: Goal = DEFAULT_GOAL
    #: The rounds at which the preferences changed.
    changes: Ints = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)

    @property
    def leaderless_rounds(self) -> int:
        """How many rounds had no best item, in all the runs together."""
        return round(self.leaderless * len(self.finals) * int(self.checkpoints[-1]))

    def to_dict(self) -> dict[str, Any]:
        """The final figures as plain values, ready for JSON."""
        names = ("policy", "regret", "stderr", "seconds", "leaderless")
        return {name: getattr(self, name) for name in names}


def summarise(name: str, scenario: Scenario, batches: Sequence[Batch]) -> Result:
    """Join batches, given in the order of their runs, so that sums never depend on the split."""
    curves = np.concatenate([batch.curves for batch in batches])
    runs, rounds, mean = len(curves), scenario.rounds, curves.mean(axis=0)
    stderr = curves.std(axis=0, ddof=1) / math.sqrt(runs) if runs > 1 else np.zeros_like(mean)
    return Result(
        policy=name,
        regret=float(mean[-1]),
        stderr=float(stderr[-1]),
        seconds=sum(batch.seconds for batch in batches),
        finals=curves[:, -1].copy(),
        checkpoints=checkpoints(rounds).copy(),
        curve=mean,
        curve_stderr=stderr,
        leaderless=sum(batch.leaderless_rounds for batch in batches) / (runs * rounds),
        duels=_duel_table([run for batch in batches for run in batch.duels], scenario),
        goal=scenario.goal,
        changes=np.array([change.round for change in scenario.changes], np.int64),
    )


def _duel_table(runs: list[NDArray[np.void]], scenario: Scenario) -> "pl.DataFrame | None":
    if not runs:
        return None
    import polars as pl

    numbers = pl.Series("run", np.repeat(np.arange(len(runs)), list(map(len, runs))))
    table = pl.DataFrame(np.concatenate(runs)).insert_column(0, numbers)
    table = table.drop(*["segment"] * (scenario.segments == 1))
    return table.with_columns(pl.when(pl.col("winner") != TIE).then("winner"))
