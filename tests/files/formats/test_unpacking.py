import gzip
import io
import sys

import polars as pl
import pytest

from tests.files.samples import RECORDS, SOURCES
from wakeduel.files.votes import read_votes


@pytest.mark.parametrize("form", ["gzip", "json list", "parquet", "xlsx"])
def test_standard_input(monkeypatch, form):
    content = SOURCES[form] if isinstance(SOURCES[form], bytes) else SOURCES[form].encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert read_votes("-").outcome.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "form", ["gzip", "zstd", "zip", "json list", "nested json lines", "parquet", "xlsx"]
)
def test_a_file_cut_short_is_refused(read, form):
    assert read.error(SOURCES[form][:-9]).code in ("damaged", "bad-json")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('[Event "Club"]\n[White "p"]\n[Black "q"]\n[Result "1-0"]\n\n1. e4 1-0\n', "PGN"),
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
    assert name in read.error(content).fields["what"]
