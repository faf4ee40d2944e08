"""Does `best` give one answer, whose fields agree, and forecast the votes that it still takes?

    python -m benchmarks.answers

The table of views uses real football results. The other votes are simulated.
"""

import itertools
import tempfile
from pathlib import Path

import numpy as np

import wakeduel as wd
from benchmarks.tables import at_least, at_most, data_folder, print_table
from tests.standings.answers import FORECASTS, disagreements, upset
from tests.standings.looking import forecast_ratios
from wakeduel.standings.best import find_best

RUNS = 200
SORTED = Path(__file__).parent.parent / "tests/cases/sorted-by-category.csv"
VIEWS = (
    {"where": "tournament=British Home Championship"},
    {"since": "1900-01-01", "until": "1913-12-31"},
)


def view_rows(results):
    with tempfile.TemporaryDirectory() as folder, wd.Arena(Path(folder) / "a.db") as arena:
        arena.import_votes(results)
        for view in VIEWS:
            answers = wd.rank(results, **view).best(), arena.best(**view)
            gap = 100 * abs(answers[0].probability - answers[1].probability)
            told = (f"{best.item}, {best.probability:.0%}" for best in answers)
            yield " to ".join(view.values()), *told, at_most(gap, 0.1)


def agreement_rows():
    records = [(wins, round(wins * part)) for wins in range(5, 200, 5) for part in (0, 0.3, 0.7)]
    for within in (0.0, 0.05):
        answers = [find_best(upset(*record), list("abcd"), within) for record in records]
        chances = [best.probability for best in answers if best.decided]
        broken = sum(bool(disagreements(best)) for best in answers)
        yield within, len(answers), len(chances), f"{min(chances):.0%}", at_most(broken, 0, "d")


def sorted_rows():
    board = wd.rank(SORTED)
    yield SORTED.name, at_most(len(board.changes), 0, "d"), at_least(len(board.differences), 1, "d")


def forecast_rows():
    for (name, (chances, looks)), within in itertools.product(FORECASTS.items(), (0.0, 0.05)):
        ratios = forecast_ratios(chances, within, looks, RUNS)
        low, median, high = np.quantile(ratios, [0.1, 0.5, 0.9])
        spread = (f"{ratio:.2f}" for ratio in (low, median, high))
        yield name, within, len(ratios), *spread, at_most(max(median, 1 / median), 1.5)


def main():
    if folder := data_folder():
        print_table(
            "The best under a view, of a file and of an arena with the same votes",
            ["View", "rank", "Arena", "Gap, in percentage points"],
            view_rows(folder / "football/results.csv"),
        )
    print_table(
        "An item that wins every direct record, against the ratings",
        ["within", "Answers", "Decided", "Their lowest chance", "Fields that disagree"],
        agreement_rows(),
    )
    print_table(
        "Votes that came one category after another",
        ["", "Changes over time", "Differences between categories"],
        sorted_rows(),
    )
    print_table(
        f"Votes still taken, over votes_needed, at two looks in each of {RUNS} runs of settle",
        ["", "within", "Forecasts", "Lowest tenth", "Median", "Highest tenth", "Factor"],
        forecast_rows(),
    )


if __name__ == "__main__":
    main()
