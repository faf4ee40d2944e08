import json

import pandas as pd
import polars as pl
import pytest

from tests.files.samples import lines, parquet


@pytest.mark.parametrize("make", [json.dumps, list, pl.DataFrame, parquet, pd.DataFrame])
def test_nan_is_no_count_and_no_name(read, make):
    def counts(*losses):
        return make([{"left": "p", "right": "q", "wins": 2, "losses": x} for x in losses])

    assert "'NaN' in 'losses'" in read.error(counts(None, 1.0, float("nan")))
    if make is not pd.DataFrame:  # which turns None into NaN
        assert read(counts(None, 1.0)) == "2×p>q 2×p>q 1×p<q"
    votes = [{"winner": 1.0, "loser": 2.0}, {"winner": 1.0, "loser": float("nan")}]
    assert "no item in 'loser'" in read.error(make(votes))


@pytest.mark.parametrize(
    ("table", "votes"),
    [
        ("a,b,wins,losses / p,q,0.5,½ / q,r,,3 / p,r,1,-", "1×p=q 3×q<r 1×p>r"),
        (",p,q,r / p,NA,1.5,2 / r,,1,- / q,0.5,-,1", "1×p>q 2×p>r 1×r>q 1×q>r 1×p=q"),
        ("a,b,winner_a,winner_b / p,q,0.5,0.5 / p,q,NA,NA / p,q,1,0", "p=q p>q"),
        ("a,b,winner_x,winner_y / p,q,p,p", "p>q"),
        ("x,y,winner_x,winner_y / p,q,0,1", "p<q"),
        ("worker_id,model_1,model_2,Q7 / w,p,q,1 / w,p,q,2", "p>q p<q"),
        ("methodA,methodB,answerValue,Notes / p,q,B,close", "p<q"),
        ("left,right,gewinner_des_duells / p,q,right", "p<q"),
        ("condition_A,condition_B,is_A_selected / p,q,1 / p,q,0", "p>q p<q"),
        (",Team A,Team B / Team A,0,2 / Team B,1,0", "2×Team A>Team B 1×Team B>Team A"),
        ("a,b,length_a,length_b,winner / p,p,1,2,a / p,q,1,2,a", "p>q"),
    ],
)
def test_halves_blanks_and_unusual_outcome_columns(read, table, votes):
    assert read(lines(table)) == votes


@pytest.mark.parametrize(
    ("table", "part"),
    [
        ("a,b,wins,losses / p,q,2,1 / q,r,NaN,1", "line 3: 'NaN' in 'wins' is a missing count"),
        ("a,b,wins,losses,ties / p,q,1,0,NA", "line 2: 'NA' in 'ties' is a missing count"),
        (",p,q / p,0,2 / q,#N/A,0", "line 3: '#N/A' in 'p' is a missing count"),
        ("a,b,wins,losses / p,q,2.5,1", "line 2: '2.5' in 'wins' has half a win"),
        ("a,b,wins,losses,ties / p,q,2.5,1.5,1", "counts its ties too"),
        (",p,q / p,-,1.5 / q,1,-", "line 2: '1.5' in 'q' has half a win"),
        ("model_a,model_b,position / p,q,A", "cannot tell"),
        ("model_1,model_2,turn / p,q,1 / p,q,2", "cannot tell"),
        ("model_1,model_2,preference / p,q,1.2 / p,q,2.5", "line 3: cannot read '2.5'"),
    ],
)
def test_doubtful_numbers_and_columns_are_refused(read, table, part):
    assert part in read.error(lines(table))


def test_a_float_nan_is_a_missing_count(read):
    rows = [{"a": "p", "b": "q", "wins": float("nan"), "losses": 3}]
    assert "'NaN' in 'wins' is a missing count" in read.error(rows)
    assert read([rows[0] | {"wins": None}]) == "3×p<q"


def test_a_total_beside_grouped_rows_needs_a_flag(read):
    table = lines("winner,loser,total / p,q,7 / q,p,2")
    assert "--count" in read.error(table)
    assert read(table, count="total") == "7×p>q 2×q>p"
