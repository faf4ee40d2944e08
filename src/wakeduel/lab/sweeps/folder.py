"""A sweep's folder: which sweep it holds, and a file for each combination that is finished.

A file is named by its combination's key, so nothing can be read back for a different one.
"""

import hashlib
import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from wakeduel.core.errors import WakeduelError
from wakeduel.files.output import prepare, remove, replacing, write_text
from wakeduel.lab.simulation.job import Result
from wakeduel.lab.simulation.provenance import engine_version, versions
from wakeduel.lab.sweeps.grid import Grid

TABLE, PLOT, RECORD, PARTS = "results.parquet", "comparison.png", "sweep.json", "parts"


class Store:
    def __init__(self, folder: Path, grid: Grid, *, replace: bool = False) -> None:
        """Claim the folder for this sweep. If it holds another, refuse unless `replace`."""
        self.folder = folder
        keys = {grid.key(combination) for combination in grid.combinations}
        record = {
            "digest": hashlib.sha256(" ".join(sorted(keys)).encode()).hexdigest(),
            "spec": grid.spec._asdict(),
            "versions": versions(),
        }
        text = json.dumps(record, indent=2) + "\n"
        prepare(folder, (TABLE, PLOT, RECORD))
        self._record = json.loads(text)
        if change := self._change(self._record):
            if not replace:
                raise WakeduelError(
                    f"{folder} holds the results of another sweep: {change}. Choose another "
                    "--out, or add --replace to drop those that this sweep does not share."
                )
            self._drop_all_but(keys)
        prepare(folder / PARTS)
        write_text(folder / RECORD, text)

    def check_claim(self) -> None:
        """Another sweep may have taken the folder since this one began. Leave it to that one."""
        if change := self._change(self._record):
            raise WakeduelError(
                f"Another sweep took over {self.folder} while this one ran: {change}. "
                "Run this one again with another --out."
            )

    def _change(self, new: dict[str, Any]) -> str | None:
        if not any((self.folder / name).exists() for name in (TABLE, PLOT, RECORD)):
            return None
        try:
            old = json.loads((self.folder / RECORD).read_bytes())
            if old["digest"] == new["digest"]:
                return None
            if keys := [key for key in new["spec"] if old["spec"].get(key) != new["spec"][key]]:
                return f"the spec differs in {', '.join(keys)}"
            if old["versions"]["wakeduel"] != engine_version():
                return f"it ran on another version of wakeduel than this {engine_version()}"
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return f"its {RECORD} is missing or damaged"
        return "a matrix or a schedule that the spec names has changed"

    def _drop_all_but(self, keys: set[str]) -> None:
        parts = (self.folder / PARTS).glob("*.npz")
        ours = [part for part in parts if re.fullmatch("[0-9a-f]{32}", part.stem)]
        stale = (part for part in ours if part.stem not in keys)
        remove([self.folder / TABLE, self.folder / PLOT, *stale])

    def _part(self, key: str) -> Path:
        return self.folder / PARTS / f"{key}.npz"

    def save(self, key: str, result: Result) -> None:
        with replacing(self._part(key)) as draft:
            np.savez(draft, allow_pickle=False, **asdict(result))

    def load(self, key: str) -> Result | None:
        """None if the combination is still to run, or must run again because its file is bad."""
        try:
            with self._part(key).open("rb") as file, np.load(file, allow_pickle=False) as saved:
                arrays = dict(saved)
            return Result(**{name: x if x.ndim else x.item() for name, x in arrays.items()})
        except Exception:  # a crash can leave any damage, and the archive's checksums catch it
            return None
