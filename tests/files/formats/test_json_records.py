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
