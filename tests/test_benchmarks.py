from importlib import import_module
from pathlib import Path

import pytest

BENCHMARKS = sorted(file.stem for file in (Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("name", [name for name in BENCHMARKS if name != "tables"])
def test_a_benchmark_finds_what_it_imports(name):
    assert callable(import_module(f"benchmarks.{name}").main)
