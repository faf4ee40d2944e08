import json

from tests.files.samples import RECORDS, VOTES


def test_json_as_python_writes_it(read):
    odd = {"cost": float("nan"), "prompt": "half an emoji \ud83d"}
    assert read(json.dumps([x | odd for x in RECORDS])) == VOTES


def test_broken_json_names_its_line(read):
    good = json.dumps(RECORDS[0])
    assert read.fault(f"{good}\n{good[:-1]}\n{good}\n") == ("bad-json", 2)
    assert read.fault(f"{good}\n\n7\n") == ("bad-record", 3)
    assert read.fault(json.dumps([RECORDS[0], RECORDS[0] | {"winner": "?x"}])) == ("bad-outcome", 2)
    assert read.error(json.dumps([RECORDS[0] | {"left": ["a"]}])).code == "nested-name"


def test_an_inner_field_may_first_come_late(read):
    calls = [{"error": "time-out"}] * 60 + [{"verdict": {"winner": "left"}}] * 2
    records = [{"left": "p", "right": "q", "call": call} for call in calls]
    assert read(json.dumps(records), outcome="call.verdict.winner") == "p>q p>q"
