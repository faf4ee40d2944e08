"""What the benchmarks share: Markdown tables, figures against limits, and the public vote logs."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they are measured."""
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n|---|{'---:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def at_most(value: float, target: float, form: str = ".2f") -> str:
    return f"{value:{form}} (target ≤ {target:,g}{'' if value <= target else ', MISSED'})"


def at_least(value: float, target: float, form: str = ".2f") -> str:
    return f"{value:{form}} (target ≥ {target:,g}{'' if value >= target else ', MISSED'})"


def data_folder() -> Path | None:
    folder = os.environ.get("WAKEDUEL_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder)
    print("Skipping the public vote logs: set WAKEDUEL_DATA (see docs/contributing.md).")
    return None
