"""A sweep in a few lines: what varied, and how each policy fared over all the scenarios."""

from collections.abc import Mapping, Sequence

import polars as pl
from rich.table import Table

from wakeduel.reports.lab.regret_table import amount, plain_table

SCENARIO_KEYS = ("preferences", "items", "availability", "rounds", "distinct", "delay")
_MOST_ROWS = 20


def varying(table: pl.DataFrame) -> list[str]:
    """The keys that tell scenarios apart. Not `items`, say, if the preferences fix it."""
    keys: list[str] = []
    for key in SCENARIO_KEYS:
        if table.n_unique([*keys, key]) > (table.n_unique(keys) if keys else 1):
            keys.append(key)
    return keys


def describe(row: Mapping[str, object], keys: Sequence[str]) -> str:
    words = {
        "items": f"{row['items']:,} items",
        "rounds": f"{row['rounds']:,} rounds",
        "distinct": "distinct" if row["distinct"] else "",
        "delay": f"delay {row['delay']:,}" if row["delay"] else "",
    }
    return ", ".join(filter(None, (words.get(key, str(row[key])) for key in keys)))


def standing(table: pl.DataFrame) -> pl.DataFrame:
    """One row for each policy, by its mean place among the policies in a scenario."""
    regret = pl.col("regret")
    return (
        table.with_columns(
            place=regret.rank().over(SCENARIO_KEYS),
            lowest=regret == regret.min().over(SCENARIO_KEYS),
        )
        .group_by("policy", maintain_order=True)
        .agg(pl.mean("place"), pl.sum("lowest"), pl.len(), least=regret.min(), most=regret.max())
        .sort("place", maintain_order=True)
    )


def summary_table(table: pl.DataFrame) -> Table:
    summary, rows = plain_table(), standing(table)
    summary.add_column("Policy", overflow="fold")
    for heading in ("Mean place", "Lowest regret in", "Regret"):
        summary.add_column(heading, justify="right")
    for policy, place, lowest, scenarios, least, most in rows.head(_MOST_ROWS).rows():
        span = " to ".join(dict.fromkeys(map(amount, (least, most))))
        summary.add_row(policy, f"{place:.1f}", f"{lowest:,} of {scenarios:,}", span)
    if len(rows) > _MOST_ROWS:
        summary.add_row(f"… and {len(rows) - _MOST_ROWS:,} more")
    return summary
