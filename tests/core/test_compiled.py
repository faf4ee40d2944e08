"""The compile cache may be stale, damaged or unwritable; results must not notice."""

import os
import subprocess
import sys

import pytest

from wakeduel.core.compiled import entry, kernel, rare_kernel

KERNEL = "from wakeduel.core.compiled import kernel\n@kernel\ndef scale(x):\n    return {} * x\n"
PROGRAM = """
from part import scale
from wakeduel.core.compiled import entry
@entry
def run(x):
    return scale(x)
print(run(7))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "part.py").write_text(KERNEL.format(2))
    (tmp_path / "program.py").write_text(PROGRAM)

    def run_program(**variables):
        kept = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        command = [sys.executable, "-B", tmp_path / "program.py"]
        return subprocess.check_output(command, env=kept | variables, text=True)

    return run_program


@pytest.mark.long
def test_a_cache_is_used_but_never_when_stale_or_damaged(run, tmp_path):
    assert run() == "14\n"
    assert "data loaded" in run(NUMBA_DEBUG_CACHE="1")
    (tmp_path / "part.py").write_text(KERNEL.format(3))
    assert run() == "21\n"
    for pattern in ("*.nbc", "*.nbi"):
        files = list((tmp_path / "__pycache__").glob(pattern))
        assert files
        for file in files:
            file.write_bytes(file.read_bytes()[:40])
        assert run() == "21\n"


@pytest.mark.long
def test_it_runs_with_nowhere_to_keep_a_cache(run, tmp_path):
    # A file in the folder's place stops root too, which permissions would not.
    (blocked := tmp_path / "__pycache__").touch()
    assert run(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "14\n"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.long
def test_the_cache_notices_an_edit_to_a_kernel_called_through_its_module(run, tmp_path):
    program = PROGRAM.replace("from part import scale", "import part")
    (tmp_path / "program.py").write_text(program.replace("scale(x)", "part.scale(x)"))
    assert run() == "14\n"
    (tmp_path / "part.py").write_text(KERNEL.format(3))
    assert run() == "21\n"


@pytest.mark.long
def test_a_kernel_compiles_once_for_all_callers_and_stays_a_python_function():
    @kernel
    def double(x):
        return 2.0 * x

    @rare_kernel
    def twice(x):
        return double(double(x))

    assert entry(lambda x: double(x) + twice(x))(1.0) == double(1.0) + twice(1.0) == 6.0
    assert len(double.compiled.signatures) == 1
