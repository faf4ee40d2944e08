"""A sweep's comparison plot: the policies along one varying key, in panels for the others."""

import math
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from scipy.special import stdtrit

from wakeduel.reports import figure as look
from wakeduel.reports.lab.regret_plot import policy_labels
from wakeduel.reports.lab.tables import describe, scenario_keys, standing, varying

_MOST_PANELS, _MOST_POLICIES, _MOST_TICKS = 24, 16, 8
_NUMERIC = {
    "items": "Items",
    "rounds": "Rounds",
    "delay": "Delay, in rounds",
    "gap": "Gap, Δ",
    "drift": "Drift, in log-odds a round",
    "ties": "Share of ties",
    "segments": "Segments",
    "spread": "Spread between segments, in log-odds",
    "size": "Items shown",
    "places": "Places named",
}
_MARKERS = "os^Dv<>PX*phH8d."
# Past this ratio of the highest value to the lowest, a linear axis would flatten the low ones.
_LOG_RATIO = 15.0
_PLAIN = FuncFormatter(lambda value, _: f"{value:,.10g}")


def comparison_figure(table: pl.DataFrame) -> Figure:
    runs = table["runs"][0]
    table = table.with_columns(reach=pl.col("stderr") * float(stdtrit(max(runs - 1, 1), 0.975)))
    every = table["policy"].unique(maintain_order=True).to_list()
    best = set(standing(table)["policy"].head(_MOST_POLICIES))
    policies = [policy for policy in every if policy in best]
    shown, notes = table.filter(pl.col("policy").is_in(policies)), []
    if len(policies) < len(every):
        notes.append(f"The best {len(policies)} of {len(every):,} policies.")
    if keys := varying(table):
        figure = _panels(shown, policies, keys, notes)
    else:
        figure = _one_scenario(shown)
    constant = [key for key in scenario_keys(table) if table[key].n_unique() == 1]
    fixed = describe(table.row(0, named=True), constant)
    notes.insert(0, f"Mean of {runs:,} runs, with 95% intervals." if runs > 1 else "One run each.")
    lines = [f"Final regret on simulated votes{f': {fixed}' if fixed else ''}", " ".join(notes)]
    width = int(10 * figure.get_figwidth())
    wrapped = (look.label(part, 200) for line in lines for part in textwrap.wrap(line, width))
    figure.suptitle("\n".join(wrapped), x=0.01, ha="left", size=11)
    return figure


def _one_scenario(table: pl.DataFrame) -> Figure:
    figure = look.new_figure(8.0, 1.6 + 0.35 * len(table))
    axes, table = figure.subplots(), table.sort("regret", maintain_order=True)
    for place, (policy, regret, reach) in enumerate(table["policy", "regret", "reach"].rows()):
        colour = look.policy_style(policy)[0]
        axes.errorbar(regret, place, xerr=reach, color=colour, marker="o", capsize=3)
    axes.set_yticks(range(len(table)), policy_labels(table["policy"].to_list()))
    axes.set_ylim(len(table) - 0.5, -0.5)
    axes.set_xlabel(_scale_regret(axes, axes.xaxis, table))
    look.tidy(axes)
    return figure


def _panels(table: pl.DataFrame, policies: list[str], keys: list[str], notes: list[str]) -> Figure:
    along = max(keys, key=lambda key: _merit(table, key))
    across = [key for key in keys if key != along]
    panels = table.partition_by(across, maintain_order=True) if across else [table]
    if len(panels) > _MOST_PANELS:
        notes.append(f"The first {_MOST_PANELS} of {len(panels):,} panels.")
        panels = panels[:_MOST_PANELS]
    columns = _columns(len(panels), table[across[-1]].n_unique() if across else 1)
    rows = math.ceil(len(panels) / columns)
    figure = look.new_figure(3.0 + max(5.5, 3.4 * columns), 1.0 + max(3.8, 2.8 * rows))
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    for axes, panel in zip(grid.flat, panels, strict=False):
        _panel(axes, panel, policies, *_positions(table, along))
        title = textwrap.wrap(describe(panel.row(0, named=True), across), 36, max_lines=3)
        axes.tick_params(labelbottom=True)
        axes.set_title("\n".join(map(look.label, title)), size=10)
    label = _scale_regret(grid[0, 0], grid[0, 0].yaxis, pl.concat(panels))
    for axes in grid[:, 0]:
        axes.set_ylabel(label)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(),
        loc="outside right center",
        frameon=False,
        fontsize=9,
        handlelength=3,
    )
    return figure


def _merit(table: pl.DataFrame, key: str) -> tuple[int, bool]:
    """The key with most values goes along the axis; of equals, one that is a number."""
    return table[key].n_unique(), _positions(table, key)[2] in _NUMERIC


def _columns(panels: int, last_values: int) -> int:
    """Where they fit, one column for each value of the key that changes fastest."""
    if 1 < last_values <= 4 and panels <= 6 * last_values:
        return last_values
    return min(4, math.ceil(math.sqrt(panels)))


def _positions(table: pl.DataFrame, key: str) -> tuple[str, dict[Any, float], str]:
    """The key, the place of each of its values on the axis, and what kind of axis that is."""
    values = table[key].unique(maintain_order=True).to_list()
    if key in _NUMERIC:
        return key, {value: float(value) for value in values}, key
    if key == "preferences" and all(value.startswith("gap:") for value in values):
        return key, {value: float(value.removeprefix("gap:")) for value in values}, "gap"
    return key, {value: float(place) for place, value in enumerate(values)}, "names"


def _panel(
    axes: Axes,
    panel: pl.DataFrame,
    policies: Sequence[str],
    key: str,
    positions: dict[Any, float],
    kind: str,
) -> None:
    variants: Counter[str] = Counter()
    for place, (policy, label) in enumerate(zip(policies, policy_labels(policies), strict=True)):
        rows = panel.filter(pl.col("policy") == policy)
        x = np.array([positions[value] for value in rows[key]])
        order, (colour, dashes) = np.argsort(x), look.policy_style(policy)
        aside = 0.6 * ((place + 0.5) / len(policies) - 0.5) if kind == "names" else 0.0
        axes.errorbar(
            x[order] + aside,
            rows["regret"].to_numpy()[order],
            rows["reach"].to_numpy()[order],
            color=colour,
            linestyle="none" if kind == "names" else dashes,
            linewidth=1.1,
            # One policy keeps one colour, so each line has a marker of its own.
            marker=_MARKERS[place],
            markersize=5,
            markevery=math.ceil(len(x) / 20) if kind != "names" else 1,
            markerfacecolor="white" if variants[colour] % 2 else colour,
            label=label,
        )
        variants[colour] += 1
    _along_axis(axes, key, positions, kind)
    look.tidy(axes)


def _along_axis(axes: Axes, key: str, positions: dict[Any, float], kind: str) -> None:
    places = sorted(positions.values())
    if kind == "names":
        step = math.ceil(len(places) / (2 * _MOST_TICKS))
        labels = [_short(str(value) or "none") for value in positions][::step]
        slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(places[::step], labels, **(slant if sum(map(len, labels)) > 28 else {}))
        axes.set(xlabel=key.capitalize(), xlim=(-0.5, len(places) - 0.5))
        return
    even = len(places) > 2 and np.allclose(np.diff(places, 2), 0)
    if logarithmic := not even and places[-1] > _LOG_RATIO * places[0] > 0:
        axes.set_xscale("log")
        _log_ticks(axes.xaxis, places[-1] / places[0] < 100)
    elif len(places) <= 5 and np.diff(places).min() > np.ptp(places) / 6:
        axes.set_xticks(places)
    else:
        axes.locator_params("x", nbins=4, integer=kind in ("items", "rounds", "delay"))
    axes.xaxis.set_major_formatter(_PLAIN)
    axes.set_xlabel(_NUMERIC[kind] + (" (log scale)" if logarithmic else ""))


def _short(name: str) -> str:
    """Keeps both ends, since paths and lists of scores tend to differ near the last."""
    return look.label(name if len(name) <= 28 else f"{name[:9]}…{name[-18:]}")


def _log_ticks(axis: Axis, short: bool) -> None:
    axis.set_major_locator(LogLocator(subs=(1.0, 3.0) if short else (1.0,)))
    axis.set_minor_locator(NullLocator())


def _scale_regret(axes: Axes, axis: Axis, rows: pl.DataFrame) -> str:
    """Fit the axis to the rows of every panel that shares it. Returns its label."""
    values, name = rows["regret"].to_numpy(), "x" if axis is axes.xaxis else "y"
    if logarithmic := values.max() > _LOG_RATIO * values.min() > 0:
        axes.set(**{f"{name}scale": "log"})
        _log_ticks(axis, values.max() < 1_000 * values.min())
    else:
        axes.set(**{f"{name}lim": (0, 1.04 * (values + rows["reach"].to_numpy()).max() or 1)})
    axis.set_major_formatter(_PLAIN)
    return "Final regret (log scale)" if logarithmic else "Final regret"
