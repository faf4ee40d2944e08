"""Regret against the rounds, with error bands."""

import os
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from scipy.special import stdtrit

from wakeduel.core.errors import WakeduelError, quoted
from wakeduel.lab.simulation.job import Result
from wakeduel.reports import figure as look
from wakeduel.reports.lab.tables import amount

# Past this ratio of the highest regret to the lowest, a linear axis flattens the best policies.
_LOG_RATIO = 15.0
_MOST_NAMED_LAUNCHES = 16
_VARIANT_DASHES = ((0, (3, 1, 1, 1, 1, 1)), (0, (1, 2.5)), (0, (9, 1.5)), (0, (3, 4)))


def policy_labels(policies: Sequence[str]) -> list[str]:
    """Wrapped, since settings differ at the end. Any that are still alike are numbered."""
    lines = (textwrap.wrap(policy, 40)[:5] for policy in policies)
    texts = ["\n".join(map(look.label, each)) for each in lines]
    return [
        f"{text} ({texts[: place + 1].count(text)})" if texts.count(text) > 1 else text
        for place, text in enumerate(texts)
    ]


def draw_regret(axes: Axes, result: Result, label: str) -> Line2D:
    """The mean regret with its 95% band, in the policy's own style."""
    colour, dashes = look.policy_style(result.policy)
    reach = stdtrit(max(len(result.finals) - 1, 1), 0.975) * result.curve_stderr
    low, high = np.maximum(result.curve - reach, 0.0), result.curve + reach
    axes.fill_between(result.checkpoints, low, high, color=colour, alpha=0.25, linewidth=0)
    return axes.plot(result.checkpoints, result.curve, color=colour, ls=dashes, label=label)[0]


def plot_regret(
    results: Result | Sequence[Result],
    path: str | os.PathLike[str] | None = None,
    *,
    title: str = "Regret on simulated votes",
) -> Figure:
    """Plot the results of `simulate` together, and save the figure if a path is given."""
    several = list(results) if isinstance(results, Sequence) else [results]
    if not several or not all(isinstance(result, Result) for result in several):
        raise WakeduelError(f"Give one or more results of simulate, not {quoted(results)}.")
    figure = regret_figure(several, title)
    if path is not None:
        look.save(figure, path)
    return figure


def regret_figure(
    results: Sequence[Result],
    title: str,
    launches: Sequence[tuple[int, str]] = (),
    outage: tuple[int, int, str] | None = None,
) -> Figure:
    """`launches` are (round, item), in order; an `outage` is its first round, last, and label."""
    figure = look.new_figure(9.0, 5.6 if launches else 4.8)
    axes = figure.subplots()
    look.tidy(axes)
    drawn: Counter[str] = Counter()
    goals = {result.goal for result in results}
    names = [f"{x.policy}, goal {x.goal}" if len(goals) > 1 else x.policy for x in results]
    labels = policy_labels(names)
    for result, label in sorted(zip(results, labels, strict=True), key=lambda x: -x[0].regret):
        line = draw_regret(axes, result, f"{label}: {amount(result.regret)}")
        colour = str(line.get_color())
        if drawn[colour]:  # one policy keeps one colour, so its variants differ in their dashes
            line.set_linestyle(_VARIANT_DASHES[(drawn[colour] - 1) % len(_VARIANT_DASHES)])
        drawn[colour] += 1

    rounds = max(int(result.checkpoints[-1]) for result in results)
    axes.set(xlim=(0, rounds), xlabel="Round")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    measure = {"copeland": "Copeland regret", "borda": "Borda regret"}.get("".join(goals), "regret")
    _scale_regret(axes, [result.regret for result in results], f"Mean {measure} so far")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    if outage:
        axes.axvspan(*outage[:2], color="#F0E442", alpha=0.3, lw=0, label=look.label(outage[2]))
    _mark_launches(axes, launches, rounds)
    _mark_changes(axes, sorted({int(start) for result in results for start in result.changes}))
    axes.legend(
        title="Final regret\n(bands: 95%)",
        alignment="left",
        frameon=False,
        handlelength=3,
        loc="upper left",
        bbox_to_anchor=(1.02, 1.0),
    )
    figure.suptitle(
        "\n".join(look.label(line, 100) for line in textwrap.wrap(title, 90, max_lines=2)),
        x=0.01,
        ha="left",
    )
    return figure


def _scale_regret(axes: Axes, finals: list[float], label: str) -> None:
    if min(finals) > 0 and max(finals) > _LOG_RATIO * min(finals):
        axes.set(yscale="log", ylabel=f"{label} (log scale)")
        axes.set_ylim(min(finals) / 15, max(finals) * 1.5)
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylabel(label)
        axes.set_ylim(0, None if max(finals) else 1)


def _mark_changes(axes: Axes, changes: Sequence[int]) -> None:
    if changes:
        height = 1.0 if len(changes) <= _MOST_NAMED_LAUNCHES else 0.03
        style: dict[str, Any] = {"color": "#444444", "linewidth": 0.8, "linestyle": (0, (5, 3))}
        axes.vlines(
            changes,
            0,
            height,
            transform=axes.get_xaxis_transform(),
            label="preferences change",
            **style,
        )


def _mark_launches(axes: Axes, launches: Sequence[tuple[int, str]], rounds: int) -> None:
    if not launches:
        return
    groups: list[tuple[int, list[str]]] = []
    for start, item in launches:
        if groups and start - groups[-1][0] < rounds / 45:  # nearer labels would overlap
            groups[-1][1].append(item)
        else:
            groups.append((start, [item]))
    named = len(groups) <= _MOST_NAMED_LAUNCHES
    axes.vlines(
        [start for start, _ in launches],
        0.0 if named else 0.97,
        1.0,
        transform=axes.get_xaxis_transform(),
        color="#999999",
        linewidth=0.6,
        label="an item launches",
        zorder=1,
    )
    if named:
        axes.grid(False, axis="x")
        top = axes.secondary_xaxis("top")
        top.spines["top"].set_visible(False)
        labels = [
            look.label(items[0], 22) + (f" +{len(items) - 1}" if len(items) > 1 else "")
            for _, items in groups
        ]
        starts = [start for start, _ in groups]
        top.set_xticks(starts, labels, size=7.5, rotation=50, rotation_mode="anchor", ha="left")
        top.tick_params(color="#999999", pad=1)
