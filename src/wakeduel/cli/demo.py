"""`wakeduel demo`: the main job, on a built-in scenario."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import TYPE_CHECKING, Annotated

import typer

from wakeduel.cli import simulating as shared
from wakeduel.cli.terminal import check_plot, notify, progress_bar, show
from wakeduel.core.cores import usable_cores
from wakeduel.core.errors import whole_number

if TYPE_CHECKING:
    from wakeduel.lab.simulation.demo import Phase

_RUNS, _MODELS_SHOWN = 20, 6


def demo(
    plot: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to save the plot: .png, .pdf or .svg.")
    ] = Path("wakeduel-demo.png"),
    seed: shared.SeedFlag = 0,
    serve: Annotated[
        bool,
        typer.Option("--serve", help="Open the voting page and leaderboard on sample content."),
    ] = False,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65_535, help="The port for --serve.")
    ] = 8000,
    browser: Annotated[
        bool, typer.Option(help="With --serve: open the pages in a browser.")
    ] = True,
) -> None:
    """Watch the best of 20 language models be found, while they launch and the leader goes down.

    \b
    Examples:
      wakeduel demo
      wakeduel demo --serve
    """
    if serve:
        from wakeduel.server.demo import serve_demo

        serve_demo(port, browser)
        return

    whole_number("seed", seed, 0)
    with _compiling_aside(shared.USUAL_POLICIES[1:]):  # first, so that it works during the imports
        check_plot(plot)
        from wakeduel.lab.simulation import demo as story
        from wakeduel.reports.figure import save
        from wakeduel.reports.lab.regret_plot import regret_figure

        _show_story()
        with progress_bar("Voting (the first run also compiles)") as advance:
            phases = story.follow_one_run(seed, advance)
        _show_phases(phases)

    scenario = story.scenario()
    results = shared.run_policies(None, scenario, runs=_RUNS, seed=seed)
    title = shared.heading(scenario, _RUNS)
    shared.show_results(f"\n{title}", results, distinct=False)
    show(f"\n{story.CREDIT}\n\nNext, on your own votes: wakeduel rank FILE, wakeduel replay FILE")
    save(regret_figure(results, title, story.LAUNCHES, story.OUTAGE), plot)
    notify(f"Saved {plot}")


@contextmanager
def _compiling_aside(policies: Iterable[str]) -> Iterator[None]:
    """Numba compiles one thing at a time, so a second process fills its cache with these.

    If that fails, they compile here when they are needed.
    """
    command = [sys.executable, "-P", "-m", "wakeduel", "simulate", "--runs=1", "--rounds=1"]
    command += ["--json", *(f"--policy={policy}" for policy in policies)]
    with ExitStack() as stack:
        helper = None
        with suppress(OSError):
            if usable_cores() > 1:
                helper = stack.enter_context(Popen(command, stdout=DEVNULL, stderr=DEVNULL))
                stack.callback(helper.kill)
        yield
        if helper:
            with progress_bar("Compiling the policies to compare it with"):
                helper.wait()


def _show_story() -> None:
    from wakeduel.lab.simulation import demo as story
    from wakeduel.reports.lab.tables import plain_table

    models, (first, last, outage) = story.MODELS, story.OUTAGE
    show(
        f"{len(models)} language models are compared in {story.ROUNDS:,} rounds of simulated "
        f"votes. {len(story.LAUNCHES)} launch along the way, and {outage} from round {first:,} "
        f"to {last:,}.\n"
    )
    table = plain_table("Model", figures=("True rating", "From round"))
    for name, (rating, first) in list(models.items())[:_MODELS_SHOWN]:
        table.add_row(name, str(rating), f"{first:,}")
    table.add_row(f"and {len(models) - _MODELS_SHOWN} weaker ones")
    show(table)
    show("\nThe policy sees no ratings: only who is available, and who wins the duels it picks.\n")


def _show_phases(phases: list["Phase"]) -> None:
    from wakeduel.core.names import percent
    from wakeduel.reports.lab.tables import plain_table

    table = plain_table("", "Chosen as best", "How sure", "Shown lately", "Truly best")
    for phase in phases:
        sureness = f"{phase.chosen.state}, {percent(phase.chosen.probability)}"
        table.add_row(
            phase.name, phase.chosen.item, sureness, percent(phase.share), phase.true_best
        )
    show(table)
