import json

import numpy as np
import pandas as pd
import pytest

from tests.files.samples import lines


def test_nan_may_be_only_on_a_cross_tables_diagonal(read):
    frame = pd.DataFrame({"p": [0, 1], "q": [np.nan, 0]}, ["p", "q"])
    assert read.fault(frame) == ("missing-count", 1)
    assert read(pd.DataFrame({"p": [np.nan, 1], "q": [2, np.nan]}, ["p", "q"])) == "2×p>q 1×q>p"


def test_items_in_several_columns(read):
    table = lines("home,home_year,away,away_year,winner / p,1,p,2,home / p,2,q,1,away")
    assert read(table, left="home+home_year", right="Away+Away Year") == "p+1>p+2 p+2<q+1"
    assert read.error(table, left="home+yaer", right="away").fields["column"] == "yaer"
    table = lines("model_a,temp_a,model_b,temp_b,winner / p,0,q,1,A / p,1,q,1,B")
    assert read.notes(table)["item-parts"]["options"]["left"] == "model_a+temp_a"


def json_lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    ("baseline", "scores", "votes"),
    [
        ({"baseline": "b"}, [["A>>B", "A<B"], [None, "B=A"]], "b>p p<b p=b"),
        ({}, [["B>A", "A>B"]], "baseline<p p>baseline"),
        ({}, [["A>B"], [None], ["B>>A"]], "baseline>p baseline<p"),
    ],
)
def test_arena_hard(read, baseline, scores, votes):
    games = [[{"judgment": '"score": "A=B"', "score": x} for x in row] for row in scores]
    records = [{"uid": "u", "model": "p", "judge": "j", "games": x} | baseline for x in games]
    assert read(json_lines(records)) == votes


@pytest.mark.parametrize("total", ["All", "Grand Total"])
def test_a_cross_tables_totals_are_no_item(read, total):
    assert read(lines(f",p,q,{total} / p,0,3,3 / q,1,0,1 / {total},1,3,4")) == "3×p>q 1×q>p"


def test_chances_are_no_counts(read):
    assert read.error(lines(",p,q,r / p,0.5,1,0.5 / q,0,0.5,1 / r,0.5,0,0.5")).code == "chances"
