import gzip
import json
import tracemalloc

import pytest

from wakeduel.files import limits
from wakeduel.files.formats import unpacking

VOTE = {"winner": "p", "loser": "q"}


@pytest.mark.parametrize("start", [b"winner,loser\np,", b'{"winner": "', b'[{"winner": "'])
def test_an_endless_line_is_refused_before_its_end(read, start):
    # Reading on would reach the damaged end, and give another message.
    packed = gzip.compress(start) + gzip.compress(b"x" * limits.MEGABYTE) * 40 + b"damage"
    assert "longer than the limit of 16 MB" in read.error(packed)


def test_a_long_prompt_is_fine(read):
    prompt = "a line\n" * 100_000
    assert read(f'winner,prompt,loser\np,"{prompt}",q\n') == "p>q"


def test_nesting(read):
    def nested(depth):
        return json.dumps(VOTE)[:-1] + ', "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert read(nested(100)) == "p>q"
    for depth in (101, 100_000):
        assert "limit of 100 levels" in read.error(nested(depth))


def test_items(read):
    def chain(items):
        return "winner,loser\n" + "".join(f"m{i},m{i + 1}\n" for i in range(items - 1))

    assert len(read.log(chain(5_000)).items) == 5_000
    assert "5,001 items, more than the limit of 5,000" in read.error(chain(5_001))
    assert "limit of 5,000" in read.error(gzip.compress(chain(300_000).encode(), 1) + b"damage")


@pytest.mark.parametrize(
    ("limit", "enough", "message"),
    [
        ("MAX_ROWS", 4, "limit of 3 rows"),
        ("MAX_LINES", 6, "limit of 5 lines"),
        ("MAX_BYTES", 54, "holds more than the limit of 0 MB"),
        ("MAX_COLUMNS", 3, "limit of 2 columns"),
        ("MAX_VOTES", 4, "limit of 3 votes"),
    ],
)
def test_other_limits(read, monkeypatch, limit, enough, message):
    text = "left,right,winner\n" + "p,q,left\n" * 4
    monkeypatch.setattr(limits, limit, enough)
    assert read(text) == "p>q p>q p>q p>q"
    monkeypatch.setattr(limits, limit, enough - 1)
    assert message in read.error(text)


@pytest.mark.parametrize(("start", "gap", "end"), [("[", ",", "]"), ("", "\n", "")])
def test_long_conversations_are_not_held_in_memory(read, monkeypatch, start, gap, end):
    monkeypatch.setattr(unpacking, "PIECE", 1 << 16)
    record = json.dumps(VOTE | {"conversation": [{"content": "word " * 2_000}] * 3})
    read(start + gap.join([record] * 400) + end)
    tracemalloc.start()
    try:
        assert len(read.log(read.path).left) == 400
        assert tracemalloc.get_traced_memory()[1] < read.path.stat().st_size / 4
    finally:
        tracemalloc.stop()
