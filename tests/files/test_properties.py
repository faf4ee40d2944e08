import contextlib
import csv
import gzip
import io
import json
import re
from unittest.mock import patch

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from wakeduel.core.errors import WakeduelError
from wakeduel.files.formats import delimited, unpacking
from wakeduel.lab.scenarios.matrix_file import read_matrix
from wakeduel.lab.scenarios.schedule_file import read_schedule

HEADINGS = (
    *("left", "right", "winner", "loser", "a", "b", "score_a", "score_b", "wins", "losses"),
    *("ties", "count", "n", "vote_id", "valid", "winner_a", "winner_b", "result", "", "models"),
    *("X", "Y", "columns", "data", "left_id", "right_id", "home", "away", "a_won"),
)
CELLS = (
    "p",
    "q",
    "left",
    "tie",
    "",
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "1e999",
    "1,200",
    "1-0",
    "#",
    "NA",
)
words = st.sampled_from(HEADINGS + CELLS)
values = st.recursive(
    words | st.none() | st.booleans() | st.integers(-1, 3) | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)
marks = st.sampled_from([",", ",", "\n", "\r", ";", " ", '"', "{", "}", "[", "]", ":", "\ufeff"])
soup = st.lists(words | marks).map(lambda parts: "".join(parts).encode())


@st.composite
def tables(draw):
    start = draw(st.sampled_from([["left", "right"], ["winner", "loser"], ["a", "b"]]))
    header = start + draw(st.lists(st.sampled_from(HEADINGS), max_size=4))
    row = st.tuples(*[st.sampled_from(CELLS)] * len(header))
    return as_csv([header, *draw(st.lists(row, max_size=4))]).encode()


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def check_result_or_error(read, source):
    """A refusal must name its source and say what to do or what was expected."""
    try:
        log = read.log(source)
    except WakeduelError as error:
        assert str(error).startswith((str(read.path), "The list of votes", "The dictionary"))
        assert re.search(r"[.?] \S|must be|expected", str(error))
        return
    assert len(log.left) == len(log.right) == len(log.outcome)
    assert set(log.outcome) <= {0, 1, 2}
    assert (log.left != log.right).all()
    assert {*log.left, *log.right} == set(range(len(set(log.items))))
    assert f"Read {log.counts().votes:,} vote" in log.notes[0]


@settings(max_examples=300)
@given(st.binary() | soup | tables() | values.map(lambda x: json.dumps(x).encode()))
def test_any_bytes_give_a_result_or_an_error(read, content):
    check_result_or_error(read, content)
    with contextlib.suppress(WakeduelError):
        matrix = read_matrix(read.path)
        assert abs(matrix + matrix.T - 1).max() < 1e-9
    with contextlib.suppress(WakeduelError):
        assert read_schedule(read.path, 3).shape[1] == 3


@given(st.lists(values, max_size=3) | st.dictionaries(words, values, max_size=4))
def test_any_objects_give_a_result_or_an_error(read, source):
    check_result_or_error(read, source)


@given(st.booleans(), st.integers(0, 10**6), st.binary(min_size=1, max_size=4))
def test_a_damaged_binary_file_gives_a_result_or_an_error(read, as_parquet, at, damage):
    frame = pl.DataFrame({"winner": ["p", "q"], "loser": ["q", "r"]})
    frame.write_parquet(file := io.BytesIO())
    whole = file.getvalue() if as_parquet else gzip.compress(frame.write_csv().encode(), mtime=0)
    assert read(whole) == "p>q q>r"
    at %= len(whole)
    check_result_or_error(read, whole[:at] + damage + whole[at + len(damage) :])


names = st.tuples(st.sampled_from("<#"), st.text('pq7é,;"\n\\{ #', max_size=4)).map(
    lambda parts: "".join(parts) + ">"
)
votes = st.tuples(names, names, st.sampled_from(["left", "right", "tie"]))
logs = st.lists(votes.filter(lambda vote: vote[0] != vote[1]), min_size=1, max_size=8)
forms = st.sampled_from([",", ";", "\t", "lines", "list"])
# The first piece is never shorter than this, so padding makes the others end among the votes.
PADDING = "\n" * 4090


def written(rows, form):
    header = ("left", "right", "outcome")
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if form == "lines":
        return "\n".join(map(json.dumps, records)).replace("{", "{" + PADDING, 1)
    if form == "list":
        return json.dumps(records, indent=1).replace("{", "{" + PADDING, 1)
    return as_csv([header, *[("p", "q", "left")] * 500, *rows], form)


@given(logs, forms, st.integers(1, 60), st.sampled_from([bytes, gzip.compress]))
def test_votes_come_back_wherever_pieces_end(read, rows, form, piece, pack):
    with patch.object(unpacking, "PIECE", piece):
        found = read(pack(written(rows, form).encode()), names="exact")
    signs = {"left": ">", "right": "<", "tie": "="}
    expected = " ".join(left + signs[outcome] + right for left, right, outcome in rows)
    assert found == ("" if form in ("lines", "list") else "p>q " * 500) + expected


@given(logs, forms, st.integers(1, 60), st.sampled_from([1, 1000]))
def test_an_error_names_its_line_wherever_pieces_end(read, rows, form, piece, stretch):
    text = written([*rows, ("p", "q", "left"), ("p", "q", "lfet"), *rows], form)
    line = text[: text.index("lfet")].count("\n") + 1 - 3 * (form == "list")
    with patch.object(unpacking, "PIECE", piece), patch.object(delimited, "_STRETCH", stretch):
        assert f"line {line}:" in read.error(text, names="exact")


@given(st.lists(st.integers(10**18, 10**19), min_size=1, max_size=5, unique=True), st.booleans())
def test_long_numbers_in_json_keep_their_digits(read, ids, point):
    lines = (f'{{"winner": {x}{".0" * point}, "loser": "q"}}\n' for x in ids)
    assert read("".join(lines)) == " ".join(f"{x}>q" for x in ids)
