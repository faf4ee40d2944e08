"""The formats that we do not read, known by their first bytes."""

import re

from wakeduel.errors import WakeduelError

_SAVE = "Save the table as CSV"
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain .xlsx or CSV",
    rb"SQLite format 3\0": "a database. For an arena's store, use 'wakeduel arena leaderboard'",
    rb"(?s).{8}DUCK.\0": f"a DuckDB database. {_SAVE}",
    rb"ARROW1\0|FEA1\0|\xff{4}..\0\0": "an Arrow file. Save it as Parquet or CSV",
    rb"Obj\x01": f"an Avro file. {_SAVE}",
    rb"\$FL[23]@": f"an SPSS file. {_SAVE}",
    rb"<stata_dta>|[n-s][\x01\x02]\x01\0": f"a Stata file. {_SAVE}",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": f"a SAS file. {_SAVE}",
    rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]": "R data (RData or RDS). Save the table with write.csv",
    rb"MATLAB \d\.\d MAT-file": f"a MATLAB file. {_SAVE}",
    rb"\x89HDF\r\n": f"an HDF5 file. {_SAVE}",
    rb"\x93NUMPY": f"a NumPy array. {_SAVE}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which is unsafe to open. {_SAVE}",
    rb"%PDF-": f"a PDF. {_SAVE}",
    rb"\{\\rtf": "rich text (RTF). Save it as plain text",
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*": f"an image. {_SAVE}",
    rb"(?s)7z\xbc\xaf|Rar!\x1a|.{257}ustar[ \0]": "a 7z, RAR or tar archive. Unpack it",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with 'git lfs pull'",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Get the raw data, as CSV or JSON",
    rb'\s*([%;].*\s+)*+(\[\w+ +".*"\]\s*){2}': (
        "chess games in PGN. Save each game's White, Black and Result as a row of CSV"
    ),
    rb"(#.*\n)*# DATA TYPE: (soc|soi|toc|toi|cat|wmd)\b": (
        "in PrefLib's format. Write the preferences as CSV, with the columns winner,loser,count"
    ),
}


def refuse_foreign(name: str, head: bytes) -> None:
    for magic, what in _FOREIGN.items():
        if re.match(magic, head.removeprefix(b"\xef\xbb\xbf")):
            raise WakeduelError(f"{name} is {what}.")
