from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.files.samples import parquet, workbook

IDS = [1234567890123456789 + x for x in range(50)]
SAME = {"winner": ["p"] * 50, "loser": ["q"] * 50}
DECIMALS = pl.DataFrame(SAME | {"vote_id": [Decimal(f"{x}.00") for x in IDS]})


def json_lines(ids):
    return "".join(f'{{"winner": "p", "loser": "q", "vote_id": {x}}}\n' for x in ids)


LONG_IDS = {
    "parquet": parquet(DECIMALS),
    "polars": DECIMALS,
    "pandas decimals": pd.DataFrame(DECIMALS.to_dict(as_series=False)),
    "pandas nullable": pd.DataFrame(SAME | {"vote_id": pd.array(IDS, "Int64")}),
    "python": DECIMALS.to_dicts(),
    "json": json_lines(IDS),
    "json with points": json_lines(f"{x}.0" for x in IDS),
}


@pytest.mark.parametrize("form", LONG_IDS)
def test_long_ids_stay_exact(read, form):
    assert read.log(LONG_IDS[form]).extras["vote_id"] == list(map(str, IDS))


ROUNDED_IDS = {
    "polars": pl.DataFrame(SAME | {"vote_id": IDS}).cast({"vote_id": pl.Float64}),
    "polars float32": pl.DataFrame(SAME | {"vote_id": np.arange(50, dtype="f4") + 2**25}),
    "pandas float32": pd.DataFrame(SAME | {"vote_id": np.arange(50, dtype="f4") + 2**25}),
    "pandas with a gap": pd.DataFrame(SAME | {"vote_id": [None, *IDS[1:]]}),
    "json": json_lines(map(float, IDS)),
    "csv": "winner,loser,vote_id\n" + "p,q,1.23457E+18\n" * 2,
    "xlsx": workbook(Votes=[("winner", "loser", "vote_id"), *[("p", "q", 1234567890123450)] * 2]),
}


@pytest.mark.parametrize("form", ROUNDED_IDS)
def test_rounded_ids_are_no_repeats(read, form):
    assert "is a rounded number" in read.error(ROUNDED_IDS[form])
    assert len(read.log(ROUNDED_IDS[form], vote_id="none").left) > 1


def test_a_rounded_name_is_pointed_out(read):
    frame = pd.DataFrame({"winner": [float(10**18 + 1), float(10**18 + 2)], "loser": [7, 7]})
    assert "a rounded number" in read.notes(frame)
