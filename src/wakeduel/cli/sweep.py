"""`wakeduel sweep`: a grid of simulations, on this machine or a Dask cluster."""

from pathlib import Path
from typing import Annotated

import typer

from wakeduel.cli.terminal import notify, progress_bar, show

OutFlag = Annotated[
    Path, typer.Option(metavar="DIR", help="The folder to write to. It is made if need be.")
]
SchedulerFlag = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, such as tcp://host:8786."),
]
ClusterWorkersFlag = Annotated[
    int | None,
    typer.Option(metavar="N", help="Threads to use. Default: all cores, or all the cluster's."),
]


def sweep(
    spec: Annotated[
        Path, typer.Argument(metavar="SPEC.toml", help="The grid: a value or a list for each key.")
    ],
    out: OutFlag,
    workers: ClusterWorkersFlag = None,
    scheduler: SchedulerFlag = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="If DIR holds another sweep, drop the results that this one lacks."
        ),
    ] = False,
) -> None:
    """Simulate every combination in a spec, into one Parquet table and a plot.

    A sweep that was stopped goes on where it was, when run again, and a
    finished one shows its results. The spec's keys are policy, preferences,
    availability, items, rounds, goal, changes, drift, ties, distinct, delay,
    segments, spread, size, places, runs and seed.

    \b
    A spec:
      policy = ["pooled-ts", { name = "sldb-ucb", alpha = [0.6, 1] }, "mine.py:Mine"]
      preferences = ["easy", "hard"]
      items = [10, 20, 40]

    \b
    Examples:
      wakeduel sweep sweep.toml --out results
      wakeduel sweep sweep.toml --out results --scheduler tcp://127.0.0.1:8786
    """
    from wakeduel.lab.simulation.cluster import connect
    from wakeduel.lab.simulation.dispatch import default_workers
    from wakeduel.lab.simulation.job import warn_of_goals
    from wakeduel.lab.sweeps.folder import PLOT, TABLE, SweepFolder, of_another_version
    from wakeduel.lab.sweeps.grid import read_grid
    from wakeduel.lab.sweeps.spec import past_policy
    from wakeduel.reports.figure import save
    from wakeduel.reports.lab.sweep_plot import comparison_figure
    from wakeduel.reports.lab.tables import summary_table

    past = of_another_version(out) and not replace
    grid = read_grid(spec, past_policy) if past else read_grid(spec)
    folder = SweepFolder(out, grid, replace=replace)
    if (table := folder.earlier_table()) is not None:
        notify(f"Computed by wakeduel {folder.engine}. Nothing was run: --replace runs it again.")
    else:
        warn_of_goals((each.policy, each.recipe.goal) for each in grid.combinations)
        if workers is None and scheduler is None:
            workers = default_workers(each.policy for each in grid.combinations)
        with connect(scheduler, workers, notify) as team:
            folder.claim()
            with progress_bar("Simulating") as advance:
                table = folder.fill(team, notify, advance)
        save(comparison_figure(table), out / PLOT)
    show(summary_table(table))
    if not (out / PLOT).exists():
        save(comparison_figure(table), out / PLOT)
    notify(f"The table is {out / TABLE}, and the plot is {out / PLOT}")
