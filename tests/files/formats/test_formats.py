import bz2
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import unicodedata
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from xopen import xopen

import wakeduel as wd
from wakeduel.files.formats import unpacking
from wakeduel.files.output import EXPORT_COLUMNS
from wakeduel.files.votes import read_votes

HEADER = ("left", "right", "winner")
ROWS = [("Café", "Müller", "left"), ("Müller", "007", "right"), ("007", "Café", "tie")]
VOTES = "Café>Müller Müller<007 007=Café"
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
CSV = "".join(",".join(row) + "\n" for row in [HEADER, *ROWS])
TALK = {"conversation_a": [{"role": "user", "content": 'a "b"\n}'}] * 2, "meta": {"turns": [1]}}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(records):
    pl.DataFrame(records).write_parquet(file := io.BytesIO())
    return file.getvalue()


def zstandard(text):
    with xopen(file := io.BytesIO(), "wb", format="zst", threads=0) as packed:
        packed.write(text.encode())
    return file.getvalue()


def zipped(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("data/votes.csv", text)
    return file.getvalue()


SOURCES = {
    **{f"separator {x!r}": CSV.replace(",", x) for x in [";", "\t", "|", " , ", "   "]},
    **{f"line end {x!r}": CSV.replace("\n", x) for x in ["\r\n", "\r", "\n\n", ",,\n", "\n,,\n"]},
    **{x: CSV.encode(x) for x in ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]},
    **{x: CSV.encode(x) for x in ["mac-roman", "cp850"]},
    **{x.__name__: x.compress(CSV.encode()) for x in (gzip, bz2, lzma)},
    "zstd": zstandard(CSV),
    "zip": zipped(CSV),
    "title": "\n[2024] Winner vs loser, round 2\nsep=,\n\n" + CSV.rstrip(),
    "two spellings of an accent": CSV.replace("Café", unicodedata.normalize("NFD", "Café"), 1),
    "markdown": "| left | right | winner |\n|---|---|---|\n"
    + "".join(f"| {' | '.join(row)} |\n" for row in ROWS),
    "json lines": "".join(json.dumps(x) + "\n" for x in RECORDS),
    "nested json lines": "\r\n\r\n".join(json.dumps(x | TALK) for x in RECORDS),
    "json list": json.dumps([x | TALK for x in RECORDS], indent=2),
    "wrapped json": json.dumps({"about": {"tags": ["x"]}, "data": {"votes": RECORDS}}),
    "json of inner names": json.dumps(
        [{"left": {"name": a}, "right": {"name": b}, "winner": c} for a, b, c in ROWS]
    ),
    "json of pairs": json.dumps([{"models": [a, b], "type": c + "vote"} for a, b, c in ROWS]),
    **{
        f"pandas json by {x}": pd.DataFrame(RECORDS).to_json(orient=x)
        for x in ["columns", "index", "split", "values", "table"]
    },
    "parquet": parquet([x | TALK for x in RECORDS]),
    "gzipped parquet": gzip.compress(parquet(RECORDS)),
    "xlsx": workbook(About=[["Tasting"]], Votes=[["Spring"], [], HEADER, *ROWS]),
    "polars": pl.DataFrame(RECORDS),
    "lazy categorical": pl.DataFrame(RECORDS).cast(pl.Categorical).lazy(),
    "pandas": pd.DataFrame([x | TALK for x in RECORDS]),
    "pandas with an index": pd.DataFrame(RECORDS, dtype="category").set_index(["left", "right"]),
    "pandas from tuples": pd.DataFrame(ROWS),
    "tuples": ROWS,
    "array": np.array(ROWS),
    "dictionaries": RECORDS,
    "dictionary of lists": pl.DataFrame(RECORDS).to_dict(as_series=False),
}


@pytest.mark.parametrize("form", SOURCES)
def test_every_format_gives_the_same_votes(read, form):
    assert read(SOURCES[form]) == VOTES


@pytest.mark.parametrize("form", ["gzip", "json list", "parquet", "xlsx"])
def test_standard_input(monkeypatch, form):
    content = SOURCES[form] if isinstance(SOURCES[form], bytes) else SOURCES[form].encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert read_votes("-").outcome.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "form", ["gzip", "zstd", "zip", "json list", "nested json lines", "parquet", "xlsx"]
)
def test_a_file_cut_short_is_refused(read, form):
    assert "cut short" in read.error(SOURCES[form][:-9])


def test_tuples_speak_of_sides_and_may_be_a_generator(read):
    assert read(iter([("right", "left", "left"), (1, 2.0, "right")])) == "right>left 1<2"
    assert "vote 2: expected (left, right, outcome)" in read.error([ROWS[0], ("a", "b")])


@pytest.mark.parametrize("source", [[], "winner,loser\n", "[]", pl.DataFrame(RECORDS).clear()])
def test_no_votes_yet(read, source):
    assert read.log(source).items == ()


def test_missing_values_in_frames(read):
    columns = {"a": [1, 2, 1], "b": [2, 3, 3], "winner": [1.0, None, 3.0]}
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns)):
        assert read(frame) == "1>2 1<3"
        assert "Left out 1 row: no outcome (first: row 2)" in read.notes(frame)


def test_two_sheets_or_keys_of_votes_need_a_choice(read):
    book = workbook(May=[HEADER, *ROWS], June=[HEADER, ROWS[0]])
    for source in (book, json.dumps({"May": RECORDS, "June": RECORDS[:1]})):
        assert "--sheet" in read.error(source)
        assert read(source, sheet="June") == "Café>Müller"


@pytest.mark.parametrize(
    ("encoding", "winner", "loser"),
    [
        ("cp1250", "Janáček", "Dvořák"),
        ("cp1250", "Łódź", "Kraków"),
        ("cp1251", "Чай", "Кофе"),
        ("cp1252", "Ann’s", "Curaçao"),
        ("cp1252", "Bodø", "£5 wine"),
        ("cp1254", "Beşiktaş", "Muğla"),
    ],
)
def test_an_encoding_is_guessed_with_a_note(read, encoding, winner, loser):
    content = f"winner,loser\n{winner},{loser}\n".encode(encoding)
    assert read(content) == read(content, encoding=encoding) == f"{winner}>{loser}"
    assert f"read as {encoding}, which gives '{winner}'" in read.notes(content)
    assert "--encoding" not in read.notes(content, encoding=encoding)


@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
@pytest.mark.parametrize("between", [0, 1000])
def test_two_encodings_in_one_file_are_refused(read, monkeypatch, encodings, between):
    monkeypatch.setattr(unpacking, "PIECE", 100)
    first, last = ("Café,q\n".encode(x) for x in encodings)
    error = read.error(b"winner,loser\n" + first + b"p,q\n" * 2 * between + last)
    line = 2 * between + 3 if between or encodings[0] == "utf-8" else 2
    assert f"line {line}: the text is not UTF-8 throughout" in error


def test_json_as_python_writes_it(read):
    odd = {"cost": float("nan"), "prompt": "half an emoji \ud83d"}
    assert read(json.dumps([x | odd for x in RECORDS])) == VOTES


def test_one_object_in_a_list_has_a_place(read):
    records = [{"left": "p", "right": "q", "games": [{"score": "left"}]}] * 2
    assert read(json.dumps(records), outcome="games[1].score") == "p>q p>q"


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
ROUNDED_IDS = {
    "polars": pl.DataFrame(SAME | {"vote_id": IDS}).cast({"vote_id": pl.Float64}),
    "polars float32": pl.DataFrame(SAME | {"vote_id": np.arange(50, dtype="f4") + 2**25}),
    "pandas float32": pd.DataFrame(SAME | {"vote_id": np.arange(50, dtype="f4") + 2**25}),
    "pandas with a gap": pd.DataFrame(SAME | {"vote_id": [None, *IDS[1:]]}),
    "json": json_lines(map(float, IDS)),
    "csv": "winner,loser,vote_id\n" + "p,q,1.23457E+18\n" * 2,
    "xlsx": workbook(Votes=[("winner", "loser", "vote_id"), *[("p", "q", 1234567890123450)] * 2]),
}


@pytest.mark.parametrize("form", LONG_IDS)
def test_long_ids_stay_exact(read, form):
    assert read.log(LONG_IDS[form]).extras["vote_id"] == list(map(str, IDS))


@pytest.mark.parametrize("form", ROUNDED_IDS)
def test_rounded_ids_are_no_repeats(read, form):
    assert "is a rounded number" in read.error(ROUNDED_IDS[form])
    assert len(read.log(ROUNDED_IDS[form], vote_id="none").left) > 1


@pytest.mark.parametrize("make", [json.dumps, list, pl.DataFrame, parquet, pd.DataFrame])
def test_nan_is_no_count_and_no_name(read, make):
    def counts(*losses):
        return make([{"left": "p", "right": "q", "wins": 2, "losses": x} for x in losses])

    assert "'NaN' in 'losses'" in read.error(counts(None, 1.0, float("nan")))
    if make is not pd.DataFrame:  # which turns None into NaN
        assert read(counts(None, 1.0)) == "2×p>q 2×p>q 1×p<q"
    votes = [{"winner": 1.0, "loser": 2.0}, {"winner": 1.0, "loser": float("nan")}]
    assert "no item in 'loser'" in read.error(make(votes))


def test_nan_may_be_only_on_a_cross_tables_diagonal(read):
    assert "'NaN' in 'q'" in read.error(pd.DataFrame({"p": [0, 1], "q": [np.nan, 0]}, ["p", "q"]))
    assert read(pd.DataFrame({"p": [np.nan, 1], "q": [2, np.nan]}, ["p", "q"])) == "2×p>q 1×q>p"


@pytest.mark.parametrize(
    ("text", "votes"),
    [
        ('prompt,winner,loser\n# add,p,q\n"# sort",q,r\n#include,r,p,,\n', "p>q q>r r>p"),
        ("#,left,right,winner\n1,winner,loser,left\n2,p,q,right\n", "winner>loser p<q"),
        ("winner,loser\n# 1,C#\n# a note\n# padded,\n# one, two, three\n", "# 1>C#"),
        ("winner loser\n# note\n#1 q\n", "#1>q"),
        (",# 1,C#\n# 1,0,2\nC#,1,0\n", "2×# 1>C# 1×C#># 1"),
    ],
)
def test_a_complete_row_is_no_comment(read, text, votes):
    assert read(text) == votes


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('[Event "Club"]\n[White "p"]\n[Black "q"]\n[Result "1-0"]\n\n1. e4 1-0\n', "PGN"),
        ("# FILE NAME: x.soi\n# DATA TYPE: soi\n3: 1,2\n", "PrefLib"),
        (pl.DataFrame(RECORDS).write_ipc(None).getvalue(), "Arrow"),
        (pl.DataFrame(RECORDS).write_ipc_stream(None).getvalue(), "Arrow"),
        (b"$FL2@(#) IBM SPSS STATISTICS", "SPSS"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "RData"),
        (b"\x80\x04\x95\0", "pickle"),
        (b"\x89PNG\r\n\x1a\n", "image"),
    ],
    ids=lambda x: x if len(x) < 8 and isinstance(x, str) else "",
)
def test_a_format_that_is_not_read_is_named(read, content, name):
    assert name in read.error(content).removeprefix(str(read.path))


def test_empty_json_lines_are_refused_but_import_as_no_votes(read, tmp_path):
    (path := tmp_path / "votes.jsonl").touch()
    assert "is empty" in read.error(path)
    with wd.Arena(tmp_path / "a.db") as arena:
        imported = arena.import_votes(path)
    assert imported.added == 0
    assert "The file is empty." in imported.notes


FORKING = """
import os, signal, polars as pl
frame = pl.DataFrame({"winner": ["p", "q"] * 200_000, "loser": ["q", "r"] * 200_000})
frame.write_csv("csv"), frame.write_parquet("parquet")
pl.read_csv("csv"), pl.read_parquet("parquet")
small = frame.head(9)
sources = ["csv", small, "parquet", small.lazy()]
if os.fork():
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
signal.alarm(60)
from wakeduel.core.errors import WakeduelError
from wakeduel.files.votes import read_votes
for source in sources:
    try:
        print(len(read_votes(source).left), flush=True)
    except WakeduelError as error:
        print(error, flush=True)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_reading_after_a_fork_works_or_names_the_fix(tmp_path):
    command = [sys.executable, "-c", FORKING]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert printed[:2] == ["400000", "9"]
    for line, votes in zip(printed[2:], ["400000", "9"], strict=True):
        assert line == votes or "get_context('spawn')" in line


def test_broken_json_names_its_line(read):
    good = json.dumps(RECORDS[0])
    assert "line 2: this is not valid JSON" in read.error(f"{good}\n{good[:-1]}\n{good}\n")
    assert "line 3: expected an object" in read.error(f"{good}\n\n7\n")
    assert "line 1, record 2" in read.error(json.dumps([RECORDS[0], RECORDS[0] | {"winner": "?x"}]))
    assert "is a list" in read.error(json.dumps([RECORDS[0] | {"left": ["a"]}]))


def test_what_is_no_source(read, tmp_path):
    assert "no such file" in read.error(tmp_path / "absent.csv")
    assert "folder" in read.error(tmp_path)
    assert "empty" in read.error(" \n")
    assert "web page" in read.error("<!DOCTYPE html><p>Sign in")
    assert "Give a path" in read.error(7)


def test_an_export_is_read_to_the_letter(read):
    export = (
        ",".join(EXPORT_COLUMNS) + "\r\n"
        '# 1, a,\'=b,left,2,,"{""k"":1}",,,,\r\n'
        'NA,right,"l\r\nt",right,1,,,,,,\r\n'
        "3,a,A,tie,1,,,,,2025-01-01T00:00:00Z,'-spam\r\n"
    )
    assert read(export) == "2× a>=b 1×right<l\r\nt"
    assert "Left out 1 row: retracted" in read.notes(export)
    log = read.log(export, extras=["metadata", "retracted_at", "retraction_reason", "absent"])
    assert log.extras == {
        "vote_id": ["# 1", "NA", "3"],
        "metadata": ['{"k":1}', None, None],
        "retracted_at": [None, None, "2025-01-01T00:00:00Z"],
        "retraction_reason": [None, None, "-spam"],
    }


def test_a_third_name_in_a_list_is_not_dropped(read):
    votes = [{"models": [*"pq"], "type": "leftvote"}] * 30 + [{"models": [*"pqr"], "type": "tie"}]
    assert "vote 31" in read.error(votes)


def test_a_rounded_name_is_pointed_out(read):
    frame = pd.DataFrame({"winner": [float(10**18 + 1), float(10**18 + 2)], "loser": [7, 7]})
    assert "a rounded number" in read.notes(frame)
