import gzip
import io
import json
import zipfile

import pytest

from tests.files.samples import CSV, SOURCES, VOTES
from wakeduel.files import limits

VOTE = {"winner": "p", "loser": "q"}


@pytest.mark.parametrize("start", [b"winner,loser\np,", b'{"winner": "', b'[{"winner": "'])
def test_an_endless_line_is_refused_before_its_end(read, start):
    # Reading on would reach the damaged end, and give another message.
    packed = gzip.compress(start) + gzip.compress(b"x" * limits.MEGABYTE) * 40 + b"damage"
    assert read.error(packed).code == "too-large"


def test_a_long_prompt_is_fine(read):
    prompt = "a line\n" * 100_000
    assert read(f'winner,prompt,loser\np,"{prompt}",q\n') == "p>q"


def test_nesting(read):
    def nested(depth):
        return json.dumps(VOTE)[:-1] + ', "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert read(nested(100)) == "p>q"
    assert read.fault(nested(100_000)) == ("bad-json", 1)


def chain(size):
    return "winner,loser\n" + "".join(f"m{i},m{i + 1}\n" for i in range(size - 1))


def test_a_catalogue_is_read(read):
    assert len(read.log(chain(20_000)).items) == 20_000


def test_ids_are_not_taken_for_items(read):
    rows = [f"id-{i},m{i % 7}" for i in range(6_000)]
    assert read.error("\n".join(["winner,loser", *rows])).code == "ids-as-items"
    # A total against a baseline does rate an item.
    assert read.log("\n".join(["winner,loser,count", *(f"{x},9" for x in rows)])).count() == 54_000


def test_too_many_items(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CATALOGUE", 100)
    assert len(read.log(chain(100)).items) == 100
    assert read.error(chain(101)).fields["unit"] == "items"


@pytest.mark.parametrize(
    ("unit", "enough"), [("rows", 4), ("lines", 5), ("columns", 3), ("votes", 4)]
)
def test_a_limit_on_a_number_holds_exactly(read, monkeypatch, unit, enough):
    text = "left,right,winner\n" + "p,q,left\n" * 4
    monkeypatch.setattr(limits, f"MAX_{unit.upper()}", enough)
    assert read(text) == "p>q p>q p>q p>q"
    monkeypatch.setattr(limits, f"MAX_{unit.upper()}", enough - 1)
    error = read.error(text)
    assert (error.code, error.fields["unit"]) == ("too-many", unit)


def unpacked_size(archive):
    return sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(archive)).infolist())


@pytest.mark.parametrize(
    ("limit", "source", "enough", "cause"),
    [
        ("MAX_BYTES", CSV, len(CSV.encode()), "the text"),
        (
            "MAX_WORKBOOK",
            SOURCES["xlsx"],
            unpacked_size(SOURCES["xlsx"]),
            "the unpacked workbook",
        ),
        (
            "MAX_WORKBOOK",
            SOURCES["gzipped parquet"],
            len(gzip.decompress(SOURCES["gzipped parquet"])),
            "the content",
        ),
    ],
    ids=["text", "workbook", "packed again"],
)
def test_a_limit_on_bytes_holds_exactly(read, monkeypatch, limit, source, enough, cause):
    monkeypatch.setattr(limits, "MEGABYTE", 1)  # so that the message tells every byte
    monkeypatch.setattr(limits, limit, enough)
    assert read(source) == VOTES
    monkeypatch.setattr(limits, limit, enough - 1)
    fields = read.error(source).fields
    assert (fields["what"], fields["megabytes"]) == (cause, enough - 1)


@pytest.mark.parametrize("form", ["json lines", "parquet", "xlsx", "polars", "pandas", "tuples"])
def test_every_format_is_held_to_the_rows(read, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    assert read(SOURCES[form]) == VOTES
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert read.error(SOURCES[form]).fields["limit"] == 2
