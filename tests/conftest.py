import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under WAKEDUEL_REQUIRE_ALL every skip is a failure, however it came about."""
    report = yield
    if report.skipped and os.environ.get("WAKEDUEL_REQUIRE_ALL"):
        report.outcome = "failed"
        report.longrepr = f"WAKEDUEL_REQUIRE_ALL allows no skip: {report.longrepr}"
    return report


pytest_make_collect_report = pytest_runtest_makereport  # for a module that skips as a whole


@pytest.fixture(scope="session")
def data():
    """The folder of public vote logs, which the project does not ship."""
    folder = os.environ.get("WAKEDUEL_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public vote logs: set WAKEDUEL_DATA (see docs/contributing.md)")
    return Path(folder)


@pytest.fixture(scope="session")
def cases():
    """The folder of small made-up inputs."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def missing():
    """Call with a reason where a program is absent: a skip at home, a failure in CI."""
    return pytest.skip


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""
    from wakeduel.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Finished(stop.value.code, *capsys.readouterr())

    return run
