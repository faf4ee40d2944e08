"""`wakeduel reproduce`: the paper's experiments, with a verdict on each of its claims."""

from typing import Annotated

import typer

from wakeduel.cli.simulating import SeedFlag
from wakeduel.cli.sweep import ClusterWorkersFlag, OutFlag, SchedulerFlag
from wakeduel.cli.terminal import notify, progress_bar, show


def reproduce(
    out: OutFlag,
    figure: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="2, 3, 4, 5 or pairs. Repeat it for more. Default: all."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="A small version: 8 runs, not 50, and fewer settings.")
    ] = False,
    seed: SeedFlag = 0,
    workers: ClusterWorkersFlag = None,
    scheduler: SchedulerFlag = None,
) -> None:
    """Rerun the paper's experiments, and test its claims against the runs.

    The paper is Saha and Gaillard's "Dueling Bandits with Adversarial Sleeping".
    This writes each figure as PNG, PDF and CSV, and report.html. It takes a
    minute or two on two cores.

    \b
    Examples:
      wakeduel reproduce --out paper
      wakeduel reproduce --out paper --quick --figure 2
    """
    from wakeduel.lab.paper import experiments
    from wakeduel.lab.paper.claims import claims
    from wakeduel.lab.simulation import cluster
    from wakeduel.reports.lab import paper_files, paper_page

    plan = experiments.plan(figure or (), experiments.QUICK if quick else experiments.FULL, seed)
    with cluster.connect(scheduler, workers, notify) as team:
        paper_files.claim_folder(out, plan.figures)
        notify(f"Rounds to simulate: {sum(job.total_rounds for job in plan.jobs.values()):,}.")
        with progress_bar("Simulating") as advance:
            done = experiments.reproduce(plan, team, advance)
    judged = claims(done)
    paper_files.write(done, judged, out)
    if judged:
        show(paper_files.verdict_table(judged))
    if quick:
        notify(paper_page.smaller(plan.scale))
    if old := paper_files.leftovers(out, plan.figures):
        notify(f"Left from an earlier run, and not in this report: {', '.join(old)}.")
    notify(f"Saved the figures and their numbers. Open {out / paper_files.REPORT}")
