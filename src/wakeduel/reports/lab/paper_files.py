"""A reproduction's folder, and its summary for the terminal."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from rich.table import Table

from wakeduel.core.errors import WakeduelError
from wakeduel.files.output import prepare, remove, replacing, write_text
from wakeduel.lab.paper.experiments import (
    ALGORITHMS,
    FIGURES,
    FULL,
    SCHEDULES,
    Reproduction,
    growth,
    settings_of,
)
from wakeduel.lab.paper.verdicts import Claim
from wakeduel.lab.simulation.job import Result
from wakeduel.lab.simulation.provenance import versions
from wakeduel.reports.figure import save
from wakeduel.reports.lab import paper_page, paper_plots
from wakeduel.reports.lab.tables import plain_table

REPORT, _RECORD = "report.html", "provenance.json"
Row = dict[str, object]


def _figure_files(key: str) -> list[str]:
    stem = key if key == "pairs" else f"figure{key}"
    return [f"{stem}.{ending}" for ending in ("png", "pdf", "csv")]


def file_names(figures: Sequence[str]) -> list[str]:
    verdicts = ["verdicts.csv"] if set(figures) - {"pairs"} else []
    own = (name for key in figures for name in _figure_files(key))
    return [*own, *verdicts, "runs.csv", _RECORD, REPORT]


def claim_folder(folder: Path, figures: Sequence[str]) -> None:
    """Fail now if the results could not be saved, or would replace files that are not ours."""
    names = file_names(figures)
    prepare(folder, names)
    taken = [name for name in names if (folder / name).exists()]
    if taken and not _holds_a_reproduction(folder):
        raise WakeduelError(
            f"{folder} already holds {', '.join(taken)}, but no record of an earlier "
            "reproduction. Move what it holds, or choose another --out."
        )


def _holds_a_reproduction(folder: Path) -> bool:
    try:
        return "wakeduel" in json.loads((folder / _RECORD).read_bytes())["versions"]
    except (OSError, ValueError, LookupError, TypeError):
        return False


def leftovers(folder: Path, figures: Sequence[str]) -> list[str]:
    """Files of an earlier reproduction that one of these figures does not replace."""
    written = file_names(figures)
    return [
        name for name in file_names(FIGURES) if name not in written and (folder / name).exists()
    ]


def write(done: Reproduction, claims: Sequence[Claim], folder: Path) -> None:
    plan = done.plan
    prepare(folder)
    figures = {key: paper_plots.draw(done, key) for key in plan.figures}
    provenance = {
        "seed": plan.seed,
        "quick": plan.scale != FULL,
        "runs": plan.scale.runs,
        "files": file_names(plan.figures),
        "versions": versions(),
    }
    names = [name for name in file_names(plan.figures) if name != _RECORD]
    with ExitStack() as stack:
        # The drafts come first, to take the older files' permissions.
        drafts = {name: stack.enter_context(replacing(folder / name)) for name in names}
        # If this is cut short, the record is there, and no older file stands under its new seed.
        remove(folder / name for name in names)
        write_text(folder / _RECORD, json.dumps(provenance, indent=2) + "\n")
        for key, figure in figures.items():
            png, pdf, numbers = (drafts[name] for name in _figure_files(key))
            save(figure, png)
            save(figure, pdf)
            _write_csv(numbers, figure_rows(done, key))
        if "verdicts.csv" in drafts:
            _write_csv(drafts["verdicts.csv"], verdict_rows(claims))
        _write_csv(drafts["runs.csv"], run_rows(done))
        write_text(drafts[REPORT], paper_page.render(done, claims, figures))


def _write_csv(path: Path, rows: Iterable[Row]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for position, row in enumerate(rows):
            writer.writerows([row.values()] if position else [row.keys(), row.values()])


def verdict_table(claims: Sequence[Claim]) -> Table:
    table = plain_table("Figure", "The paper's claim", "Verdict", "Comparisons")
    for claim in claims:
        table.add_row(claim.figure, claim.text, claim.verdict, claim.tally)
    return table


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
