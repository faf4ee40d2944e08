"""Policies' regret side by side, and what the numbers mean."""

from collections.abc import Sequence

from rich import box
from rich.table import Table

from wakeduel.core.errors import printable
from wakeduel.core.names import percent
from wakeduel.lab.simulation.job import Result

MEANING = (
    "Regret is the cost of showing items other than the best available one. Each round adds how "
    "far the best item's chance against the two shown is above a half, on average: showing items "
    "that it beats 60% of the time costs 0.1. Lower is better."
)


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1_000 else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def plain_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)


def as_table(results: Sequence[Result]) -> Table:
    table = plain_table()
    table.add_column("Policy", overflow="fold")
    for heading in ("Regret", "Std. error", "Per round", "Seconds"):
        table.add_column(heading, justify="right")
    for result in results:
        table.add_row(
            printable(result.policy),
            amount(result.regret),
            amount(result.stderr) if len(result.finals) > 1 else "–",
            f"{result.regret / result.checkpoints[-1]:.3g}",
            f"{result.seconds:.2f}",
        )
    return table


def footnotes(results: Sequence[Result], distinct: bool) -> list[str]:
    notes = [MEANING]
    if distinct:
        notes.append("Two different items were required, so regret counts from the best such pair.")
    if leaderless := max(result.leaderless for result in results):
        notes.append(
            f"In {percent(leaderless)} of the rounds no available item beat all the others. There "
            "the best is the item whose worst chance is highest, and one that beats it costs 0."
        )
    return notes


def against_the_log(results: Sequence[Result], logged: Result, distinct: bool) -> str:
    """A replay's verdict."""
    best = min(results, key=lambda result: result.regret)
    if best.regret >= logged.regret:
        return "No policy here would have cost less than the log's own pairs ('logged')."
    verdict = (
        f"The log's own pairs ('logged') cost {amount(logged.regret)}. "
        f"{printable(best.policy)} would have cost {amount(best.regret)}"
    )
    if distinct or best.policy in ("uniform", "active-rank"):  # these never show one item alone
        verdict += f", or {percent(1 - best.regret / logged.regret)} less."
    else:
        verdict += (
            ", but it may show an item against itself, and the log may not. "
            "To compare like with like, add --distinct."
        )
    if best.policy not in ("uniform", "active-rank"):
        verdict += " A policy that keeps to the leaders learns less about the order of the rest."
    return verdict
