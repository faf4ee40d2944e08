from importlib import import_module
from pathlib import Path

import pytest

BENCHMARKS = sorted(file.stem for file in (Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark_imports_and_says_what_it_measures(name):
    assert import_module(f"benchmarks.{name}").__doc__
