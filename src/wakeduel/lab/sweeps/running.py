"""Running a grid, from wherever it was stopped, into one table."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import polars as pl

from wakeduel.files.output import replacing
from wakeduel.lab.simulation.cluster import Workers
from wakeduel.lab.simulation.dispatch import Progress, run_jobs
from wakeduel.lab.simulation.job import Result
from wakeduel.lab.sweeps.folder import Store
from wakeduel.lab.sweeps.grid import Grid
from wakeduel.policies.registry import parse_policy

#: The columns that hold a list in each row, as `Result` has them.
LIST_COLUMNS = ("finals", "checkpoints", "curve", "curve_stderr")


def run_sweep(
    grid: Grid, store: Store, workers: Workers, notify: Callable[[str], None], progress: Progress
) -> pl.DataFrame:
    """Run what the store lacks, saving each combination as it finishes."""
    keys = [grid.key(combination) for combination in grid.combinations]
    combinations = dict(zip(keys, grid.combinations, strict=True))
    results = {key: result for key in combinations if (result := store.load(key))}
    waiting = [key for key in combinations if key not in results]
    rounds = {key: grid.spec.runs * each.recipe.rounds for key, each in combinations.items()}
    total, before = sum(rounds.values()), sum(rounds[key] for key in results)
    kept = sum(key in results for key in keys)
    notify(
        f"Combinations: {len(keys):,}{f', of which {kept:,} already finished' if kept else ''}. "
        f"Rounds to simulate: {total - before:,}."
    )
    for position, result in run_jobs(
        grid.jobs(combinations[key] for key in waiting),
        executor=workers.executor,
        workers=workers.threads,
        on_rounds=lambda played: progress((before + played) / total),
    ):
        store.save(waiting[position], result)
        results[waiting[position]] = result
    return _table(grid, [results[key] for key in keys])


def _table(grid: Grid, results: list[Result]) -> pl.DataFrame:
    """One row for each combination. It holds no timings, so equal sweeps give equal tables."""
    recipes, distinct, delay, policies = zip(*grid.combinations, strict=True)
    specs = [parse_policy(policy) for policy in policies]
    parameters = [spec.parameters(at.rounds) for spec, at in zip(specs, recipes, strict=True)]

    def column(rows: Iterable[object], name: str) -> list[Any]:
        return [getattr(row, name) for row in rows]

    return pl.DataFrame(
        {
            "policy": policies,
            "name": column(specs, "name"),
            **{
                name: pl.Series([given.get(name) for given in parameters], dtype=pl.Float64)
                for name in sorted({name for given in parameters for name in given})
            },
            **{
                name: column(recipes, name)
                for name in ("preferences", "availability", "items", "rounds")
            },
            "distinct": distinct,
            "delay": delay,
            "runs": [grid.spec.runs] * len(results),
            "seed": [grid.spec.seed] * len(results),
            **{name: column(results, name) for name in ("regret", "stderr", "leaderless")},
            **{name: [pl.Series(x) for x in column(results, name)] for name in LIST_COLUMNS},
        }
    )


def write_table(table: pl.DataFrame, path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        table.write_parquet(file)
