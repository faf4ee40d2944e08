"""Where everything is required, no test is left out quietly."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SKIPPING = """
import pytest
def test_data(data): pass
def test_program(missing): missing("needs a program")
@pytest.mark.skipif(True, reason="needs a platform")
def test_platform(): pass
@pytest.mark.parametrize("case", [])
def test_no_cases(case): pass
"""


@pytest.mark.parametrize(("required", "summary"), [("", "5 skipped"), ("1", "1 failed, 4 errors")])
def test_a_skip_fails_only_where_everything_is_required(tmp_path, required, summary):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_things.py").write_text(SKIPPING)
    (tmp_path / "test_module.py").write_text("import pytest; pytest.importorskip('absent_extra')")
    command = [sys.executable, "-m", "pytest", "-q", "-ra", "--continue-on-collection-errors"]
    variables = os.environ | {"WAKEDUEL_REQUIRE_ALL": required, "WAKEDUEL_DATA": ""}
    variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    out = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True).stdout.decode()
    assert out.splitlines()[-1].startswith(f"{summary} in "), out
    assert "set WAKEDUEL_DATA" in out
