"""Three made-up votes in every format, and ways to write others."""

import bz2
import gzip
import io
import json
import lzma
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
from xopen import xopen

HEADER = ("left", "right", "winner")
ROWS = [("Café", "Müller", "left"), ("Müller", "007", "right"), ("007", "Café", "tie")]
VOTES = "Café>Müller Müller<007 007=Café"
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
CSV = "".join(",".join(row) + "\n" for row in [HEADER, *ROWS])
TALK = {"conversation_a": [{"role": "user", "content": 'a "b"\n}'}] * 2, "meta": {"turns": [1]}}


def lines(text):
    """A ' / ' stands for a new line."""
    return text.replace(" / ", "\n") + "\n"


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
    "fenced": f"```csv\n{CSV}```\n",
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
