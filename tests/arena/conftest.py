import itertools

import pytest

import wakeduel as wd
from tests.postgres import postgres  # noqa: F401


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.long)])
def new_store(request, tmp_path):
    """Makes the path or URL of a store that does not exist yet, on each database."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_schema
    numbers = itertools.count()
    return lambda: str(tmp_path / f"store-{next(numbers)}.db")


@pytest.fixture
def store(new_store):
    return new_store()


@pytest.fixture
def arena(store):
    with wd.Arena(store, seed=1) as opened:
        yield opened
