"""`wakeduel simulate`: policies side by side in a scenario."""

from typing import Annotated

import typer

from wakeduel.cli import simulating as shared
from wakeduel.cli.terminal import JsonFlag, check_plot, notify, show, show_json


def simulate(
    policy: shared.PolicyFlag = None,
    preferences: Annotated[
        str,
        typer.Option(
            metavar="KIND", help="easy, medium, hard, gap:0.1, scores:3,2,1 or a matrix's file."
        ),
    ] = "hard",
    items: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many items. Default: 10, or as the preferences fix."),
    ] = None,
    availability: Annotated[
        str,
        typer.Option(
            metavar="KIND",
            help="always, independent:0.5, low-correlation, high-correlation, pairs, "
            "adaptive:0.5 or a schedule's file.",
        ),
    ] = "independent:0.5",
    rounds: Annotated[
        int | None,
        typer.Option(metavar="N", help="Rounds in a run. Default: 10,000, or the schedule's."),
    ] = None,
    runs: shared.RunsFlag = 50,
    seed: shared.SeedFlag = 0,
    workers: shared.WorkersFlag = None,
    distinct: shared.DistinctFlag = False,
    delay: shared.DelayFlag = 0,
    bounds: Annotated[
        bool, typer.Option("--bounds", help="Add the paper's bounds, and whether they apply.")
    ] = False,
    plot: shared.PlotFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare the regret of policies on simulated votes.

    \b
    Examples:
      wakeduel simulate --plot regret.png
      wakeduel simulate --policy sldb-ucb:paper --policy sldb-ed:paper --bounds
      wakeduel simulate --policy mine.py:Mine:epsilon=0.1 --policy pooled-ts
      wakeduel simulate --preferences matrix.txt --availability always --json
    """
    from wakeduel.lab.scenarios.scenario import make_scenario

    check_plot(plot)
    scenario = make_scenario(preferences, availability, items, rounds)
    results = shared.run_policies(
        policy, scenario, workers, runs=runs, seed=seed, distinct=distinct, delay=delay
    )
    theorems = []
    if bounds:
        from wakeduel.lab.paper.bounds import bounds_for
        from wakeduel.lab.simulation.class_spec import class_named
        from wakeduel.policies.registry import parse_policy

        specs = [
            parse_policy(result.policy) for result in results if not class_named(result.policy)
        ]
        theorems = bounds_for(specs, scenario, distinct=distinct, delay=delay)

    title = shared.heading(scenario, runs)
    if as_json:
        extra = {"bounds": [bound.to_dict() for bound in theorems]} if bounds else {}
        show_json(shared.as_plain(scenario, results) | extra)
    else:
        shared.show_results(title, results, distinct)
        for bound in theorems:
            show(f"\n{bound}")
        if len(theorems) == 1:
            show("\nOnly sldb-ucb and sldb-ed have upper bounds: add one with --policy.")
    if plot:
        from wakeduel.reports.lab.regret_plot import plot_regret

        plot_regret(results, plot, title=title)
        notify(f"Saved {plot}")
