"""A picture of some items' ratings over time."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from wakeduel.core.errors import WakeduelError
from wakeduel.core.names import named
from wakeduel.core.notes import as_flags, worded
from wakeduel.reports.figure import label, new_figure, tidy
from wakeduel.reports.standings.plot import fonts
from wakeduel.standings.leaderboard import Leaderboard, course_of

_MOST_ITEMS, _UNASKED, _OF_THEM_CHANGED = 12, 5, 2
_LINE, _CHANGE = "#0072B2", "#D55E00"


@rc_context({"date.converter": "concise"})
def plot_timeline(board: Leaderboard, items: Sequence[str], title: str) -> Figure:
    """A panel for each item, on one scale. By default the leaders, and the latest to change."""
    if len(items := list(dict.fromkeys(items or _worth_a_look(board)))) > _MOST_ITEMS:
        raise WakeduelError(f"A timeline shows at most {_MOST_ITEMS} items. Name fewer.")
    if not items:
        raise WakeduelError("There are no votes yet, so there is no timeline to plot.")
    ratings = {row.item: row.rating for row in board.rows}
    courses = [course_of(board, item) for item in items]
    figure = new_figure(8, 1.1 + 1.45 * len(items))
    panels = figure.subplots(len(items), sharex=True, sharey=True, squeeze=False).ravel()
    for axes, item, (time, rating, margin) in zip(panels, items, courses, strict=True):
        moments = time.astype("datetime64[us]")
        axes.axhline(ratings[item], color="#777777", linestyle=":", linewidth=1)
        axes.fill_between(moments, rating - margin, rating + margin, color=_LINE, alpha=0.18, lw=0)
        axes.plot(moments, rating, color=_LINE, marker="o" if len(moments) < 3 else None)
        for change in (change for change in board.changes if change.item == item):
            moment = np.datetime64(change.time.replace(tzinfo=None))
            axes.axvline(moment, color=_CHANGE, linestyle="--", linewidth=1)
            beside = {"xytext": (3, -2), "textcoords": "offset points", "va": "top", "size": 8}
            at = {"xy": (moment, 1), "xycoords": ("data", "axes fraction"), "color": _CHANGE}
            axes.annotate(f"{change.points:+.0f}".replace("-", "−"), **at, **beside)
        axes.set_title(label(named(item, 60), 70), loc="left", size=10, family=fonts())
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.locator_params(axis="y", nbins=5)
        tidy(axes)
    figure.suptitle(f"{label(title, 50)}: ratings over time", family=fonts())
    key = "Bands are 95% intervals. Dotted: the overall rating. Dashed: a change, in points."
    told = worded([key, *board.view], as_flags)
    notes = [label(line, 120) for note in told for line in textwrap.wrap(note, 120)]
    figure.supxlabel("\n".join(notes), x=0.01, ha="left", size=8.5)
    return figure


def _worth_a_look(board: Leaderboard) -> list[str]:
    changed = list(dict.fromkeys(change.item for change in board.changes))[:_OF_THEM_CHANGED]
    voted = [row.item for row in board.rows if row.wins or row.losses or row.ties]
    chosen = list(dict.fromkeys(changed + voted))[:_UNASKED]
    return [item for item in voted if item in chosen]
