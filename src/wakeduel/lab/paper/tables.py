"""The numbers behind each figure, and behind the verdicts."""

from collections.abc import Iterator, Sequence
from itertools import product

from wakeduel.lab.paper.experiments import ALGORITHMS, SCHEDULES, Reproduction, Setting, settings_of
from wakeduel.lab.paper.theorems import gaps_of, theorem_1
from wakeduel.lab.paper.verdicts import Claim
from wakeduel.lab.scenarios.scenario import make_preferences
from wakeduel.lab.simulation.job import Result

Row = dict[str, object]


def growth(setting: Setting) -> float:
    """Theorem 1's Σ log T / Δ(i, j)."""
    return theorem_1(gaps_of(make_preferences(setting.preferences, setting.items)), setting.rounds)


def figure_rows(done: Reproduction, figure: str) -> Iterator[Row]:
    """One row for each point that the figure draws."""
    if figure == "5":
        for policy, name in product(ALGORITHMS, SCHEDULES):
            result, gaps = done.worst_case(policy, name)
            for point, gap in zip(_points(result), gaps.tolist(), strict=True):
                yield {"policy": policy, "availability": name, **point, "worst_gap": gap}
        return
    for setting in settings_of(figure, done.plan.scale):
        result = done.results[setting]
        if figure in ("2", "3"):
            yield from (setting._asdict() | point for point in _points(result))
        else:
            extra = {"theorem_1": growth(setting)} if figure == "pairs" else {}
            yield setting._asdict() | {"regret": result.regret, "stderr": result.stderr} | extra


def _points(result: Result) -> Iterator[Row]:
    columns = (result.checkpoints.tolist(), result.curve.tolist(), result.curve_stderr.tolist())
    for values in zip(*columns, strict=True):
        yield dict(zip(("round", "regret", "stderr"), values, strict=True))


def run_rows(done: Reproduction) -> Iterator[Row]:
    """Every run's final regret."""
    for figure in done.plan.figures:
        for setting in settings_of(figure, done.plan.scale):
            for run, regret in enumerate(done.results[setting].finals.tolist(), start=1):
                yield {"figure": figure, **setting._asdict(), "run": run, "regret": regret}


def verdict_rows(claims: Sequence[Claim]) -> Iterator[Row]:
    for claim in claims:
        for comparison in claim.comparisons:
            yield {
                "figure": claim.figure,
                "claim": claim.text,
                "verdict": claim.verdict,
                "comparison": comparison.subject,
                "measured": comparison.measured,
                "difference": comparison.difference,
                "stderr": comparison.stderr,
                "margin": comparison.margin,
                "finding": comparison.finding,
            }
