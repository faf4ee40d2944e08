"""The claims of the paper's Section 6, each as comparisons of runs. No verdict is written here."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from wakeduel.core.counts import Floats
from wakeduel.lab.paper.experiments import (
    ALGORITHMS,
    ED,
    SCHEDULES,
    SIZED_INSTANCES,
    SIZES,
    UCB,
    Reproduction,
    Setting,
    sized,
    slope,
)
from wakeduel.lab.paper.verdicts import Claim, Comparison, compare, number
from wakeduel.lab.scenarios.availability import CORRELATED
from wakeduel.lab.scenarios.preferences import INSTANCES

#: The paper reads its rate off a plot, so a slope may pass 2/3 by this much and still agree.
SLOPE_ALLOWANCE = 0.05


def claims(done: Reproduction) -> list[Claim]:
    """Those on the figures that were run."""
    makers = {"2": _instances, "3": _schedules, "4": _sizes, "5": _worst_cases}
    return [claim for key in done.plan.figures if key in makers for claim in makers[key](done)]


def name_of(policy: str) -> str:
    return {UCB: "SlDB-UCB", ED: "SlDB-ED"}.get(policy, policy)


def _mean(finals: Floats) -> float:
    return float(finals.mean())


def _spread(finals: Floats) -> float:
    return float(finals.std(ddof=1))


def _added(ends: Floats) -> float:
    return float(ends[:, 1].mean() - ends[:, 0].mean())


def _factor(ends: Floats) -> float:
    return float(ends[:, 1].mean() / ends[:, 0].mean())


def _cheaper(done: Reproduction, subject: str, lower: Setting, higher: Setting) -> Comparison:
    return compare(subject, _mean, done.results[lower].finals, done.results[higher].finals)


def _and_for_uniform(figure: str, text: str, steps: dict[str, list[Comparison]]) -> Claim:
    """A claim on both algorithms, noting whether a policy that learns nothing shows it too."""
    control = Claim(figure, text, steps["uniform"])
    note = f"The verdict for uniform pairs, which learn nothing, is '{control.verdict}'."
    return Claim(figure, text, steps[UCB] + steps[ED], note)


def _instances(done: Reproduction) -> Iterator[Claim]:
    steps = {
        policy: [
            _cheaper(
                done, f"{name_of(policy)}: {a} under {b}", *(Setting(policy, x) for x in (a, b))
            )
            for a, b in pairwise(INSTANCES)
        ]
        for policy in (*ALGORITHMS, "uniform")
    }
    yield _and_for_uniform("2", "Easy costs less than medium, and medium less than hard", steps)
    yield Claim(
        "2",
        "SlDB-UCB costs slightly less than SlDB-ED",
        [
            _cheaper(done, f"{name}: SlDB-UCB under SlDB-ED", Setting(UCB, name), Setting(ED, name))
            for name in INSTANCES
        ],
        _still_exploring(done),
    )


def _still_exploring(done: Reproduction) -> str:
    def last_tenth(policy: str) -> float:
        result = done.results[Setting(policy)]
        before = np.interp(0.9 * result.checkpoints[-1], result.checkpoints, result.curve)
        return result.regret - float(before)

    shares = (
        f"{name_of(policy)} {last_tenth(policy) / last_tenth('uniform'):.0%}"
        for policy in (*ALGORITHMS, "pooled-ts")
    )
    return (
        "Regret in the last tenth of the rounds on the hard instance, as a share of that of "
        f"uniform pairs: {', '.join(shares)}. A policy that has stopped exploring is near 0%."
    )


def _schedules(done: Reproduction) -> Iterator[Claim]:
    steps = {
        policy: [
            _cheaper(
                done,
                f"{name_of(policy)}: low under high",
                *(Setting(policy, availability=name) for name in CORRELATED),
            )
        ]
        for policy in (*ALGORITHMS, "uniform")
    }
    yield _and_for_uniform("3", "Low correlation costs less than high", steps)


def _sizes(done: Reproduction) -> Iterator[Claim]:
    def finals(policy: str, name: str, sizes: Sequence[int]) -> Floats:
        return np.column_stack([done.results[sized(policy, name, size)].finals for size in sizes])

    steps = {
        policy: [
            _cheaper(
                done,
                f"{name_of(policy)}, {name}: {few} items under {many}",
                *(sized(policy, name, size) for size in (few, many)),
            )
            for name, (few, many) in product(SIZED_INSTANCES, pairwise(SIZES))
        ]
        for policy in (*ALGORITHMS, "uniform")
    }
    yield _and_for_uniform("4", "Regret grows with the number of items", steps)
    ends = SIZES[0], SIZES[-1]
    yield Claim(
        "4",
        "More items hurt SlDB-ED slightly more than SlDB-UCB",
        [
            compare(
                f"{name}, {reading}: SlDB-UCB under SlDB-ED",
                statistic,
                *(finals(policy, name, ends) for policy in ALGORITHMS),
            )
            for reading, statistic in (("regret added", _added), ("regret's factor", _factor))
            for name in SIZED_INSTANCES
        ],
        f"From {ends[0]} items to {ends[1]}. The text allows both readings, so both are tested.",
    )
    yield Claim(
        "4",
        "SlDB-UCB varies more between runs than SlDB-ED",
        [
            compare(
                f"{name}, {size} items: SlDB-ED under SlDB-UCB",
                _spread,
                *(finals(policy, name, [size]) for policy in (ED, UCB)),
            )
            for name, size in product(SIZED_INSTANCES, SIZES)
        ],
        "Measured as the standard deviation of the final regret.",
    )


def _worst_cases(done: Reproduction) -> Iterator[Claim]:
    def under(subject: str, lower: tuple[float, float], higher: tuple[float, float]) -> Comparison:
        measured = f"{number(lower[0])} against {number(higher[0])}"
        difference, stderr = higher[0] - lower[0], higher[1] + lower[1]
        return Comparison(subject, measured, difference, stderr, done.plan.scale.runs)

    slopes = {key: slope(done.worst_case(*key).result) for key in product(ALGORITHMS, SCHEDULES)}
    latest = [f"{slope(done.worst_case(ED, name).result, 0.75)[0]:.2f}" for name in SCHEDULES]
    limit = (2 / 3 + SLOPE_ALLOWANCE, 0.0)
    yield Claim(
        "5",
        "SlDB-ED's worst-case regret grows as T^(2/3)",
        [under(f"{name}: slope under the limit", slopes[ED, name], limit) for name in SCHEDULES],
        "The slope is of log regret on log t, fitted over evenly spaced rounds. The limit is "
        f"2/3 with {SLOPE_ALLOWANCE} to spare. Over the last quarter of the rounds alone, the "
        f"slopes are {', '.join(latest)}. This tests the paper's figure, not Theorem 6.",
    )
    yield Claim(
        "5",
        "SlDB-UCB's worst-case regret grows at a lower rate than SlDB-ED's",
        [
            under(f"{name}: SlDB-UCB's slope under SlDB-ED's", slopes[UCB, name], slopes[ED, name])
            for name in SCHEDULES
        ],
    )
