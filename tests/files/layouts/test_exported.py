import csv
import io
import json

import numpy as np
import pytest

from wakeduel.core.context import Wanted
from wakeduel.core.segments import MAX_SEGMENTS
from wakeduel.files.output import EXPORT_COLUMNS

COLUMNS = (*EXPORT_COLUMNS, "time", "voter", "prompt", "labels", "features", "items", "places")
PAIR = {"left": "q", "right": "p", "outcome": "left", "features": {"cost": [1, 2]}}
RANKED = {
    **{"left": "p", "right": "q", "outcome": "tie", "labels": {"segment": "phone"}},
    **{"items": ["p", "q", "=r"], "places": [2, 2, 1], "features": {"cost": [3, None, 5]}},
}
EVERYTHING = Wanted(everything=True)


def export(*votes, form="csv"):
    rows = [
        dict.fromkeys(COLUMNS) | {"vote_id": f"v{at}", "count": 1} | vote
        for at, vote in enumerate(votes)
    ]
    if form == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows)
    text = io.StringIO()
    cells = [[json.dumps(x) if isinstance(x, list | dict) else x for x in r.values()] for r in rows]
    csv.writer(text).writerows([COLUMNS, *cells])
    return text.getvalue()


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_rankings_come_back_with_their_context(read, form):
    text = export(PAIR, RANKED, form=form)
    assert read(text) == "q>p [=r>p=q]"
    assert read.notes(text)["read"]["items"] == 3
    segments = read.log(text).context.labels["segment"]
    assert (segments.values, segments.codes.tolist()) == (("phone",), [-1, 0])
    log = read.log(text, wanted=EVERYTHING)
    assert list(log.context.labels) == ["segment"]
    np.testing.assert_equal(log.context.features, {"cost": np.array([[1, 2], [3, np.nan]])})
    np.testing.assert_equal(log.rankings.features, {"cost": np.array([3, np.nan, 5])})
    asked = read.log(text, wanted=Wanted(features=("Cost",)))
    np.testing.assert_equal(asked.rankings.features[asked.context.aliases["Cost"]], [3, np.nan, 5])


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"items": "p q r"}, "bad-ranking"),
        ({"items": ["p", "q", "p"]}, "bad-ranking"),
        ({"places": [1, 2]}, "bad-ranking"),
        ({"places": None}, "bad-ranking"),
        ({"outcome": "left"}, "bad-ranking"),
        ({"features": {"cost": [1, 2]}}, "bad-feature"),
        ({"vote_id": "v0", "places": [1, 1, 3]}, "id-reused"),
    ],
)
def test_a_damaged_ranking_is_refused(read, change, problem):
    assert read.fault(export(RANKED, RANKED | change), wanted=EVERYTHING) == (problem, 3)


def test_a_segment_comes_unasked(read):
    log = read.log("left,right,outcome,Segment\np,q,left,NA\np,q,tie,\np,q,tie,EU\n")
    assert log.context.labels["segment"].values == ("NA", "EU")
    assert log.notes[-1].fields["parts"][0].code == "segment"


@pytest.mark.parametrize("wanted", [Wanted(), Wanted(labels=("segment",)), EVERYTHING])
def test_numbered_sentences_are_no_segments(read, wanted):
    text = "winner,loser,segment\n" + "".join(f"p,q,{n}\n" for n in range(MAX_SEGMENTS + 1))
    log = read.log(text, wanted=wanted)
    assert (list(log.context.labels), log.context.features) == (["segment_id"], {})
    assert log.context.aliases["segment"] == "segment_id"
    assert [note.code for note in log.notes] == ["read", "many-segments"]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_exports_weights_need_no_option(read, monkeypatch, form):
    monkeypatch.setitem(globals(), "COLUMNS", (*COLUMNS, "weight"))
    log = read.log(export(PAIR, RANKED | {"weight": 0.25}, form=form), wanted=EVERYTHING)
    assert (log.weight.tolist(), list(log.context.features)) == ([1, 0.25], ["cost"])
