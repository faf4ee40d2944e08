"""A reproduction's folder, and its summary for the terminal."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.table import Table

from wakeduel.core.errors import WakeduelError
from wakeduel.files.output import prepare, remove, replacing, write_text
from wakeduel.lab.paper import tables
from wakeduel.lab.paper.experiments import FIGURES, FULL, Reproduction
from wakeduel.lab.paper.verdicts import Claim
from wakeduel.lab.simulation.provenance import versions
from wakeduel.reports.figure import save
from wakeduel.reports.lab import paper_page, paper_plots
from wakeduel.reports.lab.regret_table import plain_table

REPORT, _RECORD = "report.html", "provenance.json"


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
    # If this is cut short, the record is there, and no older file stands under its new seed.
    remove(folder / name for name in file_names(plan.figures) if name != _RECORD)
    write_text(folder / _RECORD, json.dumps(provenance, indent=2) + "\n")
    for key, figure in figures.items():
        png, pdf, numbers = (folder / name for name in _figure_files(key))
        save(figure, png)
        save(figure, pdf)
        _write_csv(numbers, tables.figure_rows(done, key))
    if claims:
        _write_csv(folder / "verdicts.csv", tables.verdict_rows(claims))
    _write_csv(folder / "runs.csv", tables.run_rows(done))
    write_text(folder / REPORT, paper_page.render(done, claims, figures))


def _write_csv(path: Path, rows: Iterable[tables.Row]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for position, row in enumerate(rows):
            writer.writerows([row.values()] if position else [row.keys(), row.values()])


def verdict_table(claims: Sequence[Claim]) -> Table:
    table = plain_table()
    for heading in ("Figure", "The paper's claim", "Verdict", "Comparisons"):
        table.add_column(heading)
    for claim in claims:
        table.add_row(claim.figure, claim.text, claim.verdict, claim.tally)
    return table
