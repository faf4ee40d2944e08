import gzip
import io
import json
import tracemalloc
import zipfile

import pytest

from tests.files.samples import CSV, SOURCES, VOTES
from wakeduel.files import limits, table
from wakeduel.files.formats import unpacking
from wakeduel.files.layouts import items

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


def chain(size):
    return "winner,loser\n" + "".join(f"m{i},m{i + 1}\n" for i in range(size - 1))


def test_a_catalogue_is_read(read):
    assert len(read.log(chain(20_000)).items) == 20_000


def test_ids_are_not_taken_for_items(read):
    rows = [f"id-{i},m{i % 7}" for i in range(6_000)]
    message = read.error("\n".join(["winner,loser", *rows]))
    assert "6,007 items, and nearly every row names one that no other row does" in message
    assert "--left and --right" in message
    # A total against a baseline does rate an item.
    assert read.log("\n".join(["winner,loser,count", *(f"{x},9" for x in rows)])).count() == 54_000


def test_too_many_items(read, monkeypatch):
    monkeypatch.setattr(items, "MAX_CATALOGUE", 100)
    assert len(read.log(chain(100)).items) == 100
    assert "101 items, more than the limit of" in read.error(chain(101))
    monkeypatch.setattr(table, "_HOPELESS", 100_000)
    hopeless = gzip.compress(chain(300_000).encode(), 1) + b"damage"
    assert "has over 100,000 items" in read.error(hopeless)


@pytest.mark.parametrize(
    ("limit", "enough", "message"),
    [
        ("MAX_ROWS", 4, " has more than the limit of 3 rows. Give counts per pair instead."),
        ("MAX_LINES", 6, " has more than the limit of 5 lines. Give counts per pair instead."),
        ("MAX_COLUMNS", 3, ", line 1 has more than the limit of 2 columns. Keep only those of"),
        ("MAX_VOTES", 4, " has more than the limit of 3 votes. Check that the right columns"),
    ],
)
def test_a_limit_on_a_number_holds_exactly(read, monkeypatch, limit, enough, message):
    text = "left,right,winner\n" + "p,q,left\n" * 4
    monkeypatch.setattr(limits, limit, enough)
    assert read(text) == "p>q p>q p>q p>q"
    monkeypatch.setattr(limits, limit, enough - 1)
    assert read.error(text).startswith(f"{read.path}{message}")


def unpacked_size(archive):
    return sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(archive)).infolist())


@pytest.mark.parametrize(
    ("limit", "source", "enough", "cause"),
    [
        ("MAX_BYTES", CSV, len(CSV.encode()), "holds more"),
        (
            "MAX_WORKBOOK",
            SOURCES["xlsx"],
            unpacked_size(SOURCES["xlsx"]),
            "is a workbook that unpacks to more",
        ),
        (
            "MAX_WORKBOOK",
            SOURCES["gzipped parquet"],
            len(gzip.decompress(SOURCES["gzipped parquet"])),
            "is piped or packed again, and holds more",
        ),
    ],
    ids=["text", "workbook", "packed again"],
)
def test_a_limit_on_bytes_holds_exactly(read, monkeypatch, limit, source, enough, cause):
    monkeypatch.setattr(limits, "MEGABYTE", 1)  # so that the message tells every byte
    monkeypatch.setattr(limits, limit, enough)
    assert read(source) == VOTES
    monkeypatch.setattr(limits, limit, enough - 1)
    assert f"{read.path} {cause} than the limit of {enough - 1:,} MB. " in read.error(source)


@pytest.mark.parametrize("form", ["json lines", "parquet", "xlsx", "polars", "pandas", "tuples"])
def test_every_format_is_held_to_the_rows(read, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    assert read(SOURCES[form]) == VOTES
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert "more than the limit of 2 rows" in read.error(SOURCES[form])


def test_only_an_object_around_all_votes_is_held_whole(read, monkeypatch):
    monkeypatch.setattr(unpacking, "PIECE", 1000)
    monkeypatch.setattr(limits, "MAX_DOCUMENT", 10_000)
    assert len(read.log(json.dumps({"votes": [VOTE] * 200})).left) == 200
    assert len(read.log(json.dumps([VOTE] * 1000)).left) == 1000
    message = read.error(json.dumps({"votes": [VOTE] * 1000}))
    assert "line 1: one JSON value is longer than the limit" in message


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
