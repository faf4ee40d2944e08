import json

from tests.files.samples import RECORDS, VOTES


def test_json_as_python_writes_it(read):
    odd = {"cost": float("nan"), "prompt": "half an emoji \ud83d"}
    assert read(json.dumps([x | odd for x in RECORDS])) == VOTES


def test_broken_json_names_its_line(read):
    good = json.dumps(RECORDS[0])
    assert "line 2: this is not valid JSON" in read.error(f"{good}\n{good[:-1]}\n{good}\n")
    assert "line 3: expected an object" in read.error(f"{good}\n\n7\n")
    assert "line 1, record 2" in read.error(json.dumps([RECORDS[0], RECORDS[0] | {"winner": "?x"}]))
    assert "is a list" in read.error(json.dumps([RECORDS[0] | {"left": ["a"]}]))
