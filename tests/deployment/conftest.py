import os
import shutil

import pytest

from tests.postgres import postgres  # noqa: F401


@pytest.fixture(scope="session")
def program(missing):
    """Finds a program, also where a normal user's PATH does not look."""

    def find(name):
        found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        return found or missing(f"needs {name} (on Debian: apt-get install {name})")

    return find
