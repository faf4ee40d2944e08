"""The backup under cron's rules, and the restore, around a real server."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

import wakeduel as wd
from tests.deployment.recipes import DEPLOY, recipe
from tests.postgres import find_programs
from tests.server.process import ServerProcess
from tests.server.samples import API

pytestmark = pytest.mark.long


@pytest.fixture
def home(tmp_path):
    """As /srv/wakeduel, with the scripts and the command."""
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (command := tmp_path / ".venv/bin/wakeduel").write_text(
        f"#!/bin/sh\nPYTHONPATH='{DEPLOY.parent}/src' exec '{sys.executable}' -m wakeduel \"$@\"\n"
    )
    command.chmod(0o755)
    for script in DEPLOY.glob("*.sh"):
        shutil.copy(script, tmp_path)
    return tmp_path


def as_cron_would(table):
    """By crontab(5): sh, a bare environment, and standard input from the first unescaped %."""
    *settings, job = (line for line in table.splitlines() if line and not line.startswith("#"))
    environment = {"PATH": "/usr/bin:/bin"} | dict(line.split("=", 1) for line in settings)
    command, *lines = (s.replace(r"\%", "%") for s in re.split(r"(?<!\\)%", job.split(None, 6)[6]))
    given = "\n".join(lines).encode()
    subprocess.run(["/bin/sh", "-c", command], input=given, env=environment, cwd="/", check=True)


def script(home, *arguments):
    path = os.pathsep.join(map(str, (home / ".venv/bin", find_programs(), os.environ["PATH"])))
    return subprocess.run(["sh", *arguments], cwd=home, env=os.environ | {"PATH": path}).returncode


@contextmanager
def voting(store):
    """Yields a function that adds votes by id, and returns how many there are. Ends in a crash."""
    with (
        ServerProcess("serve", store, "--port", 0) as server,
        httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http,
    ):

        def vote(ids):
            for key in ids:
                body = {"left": "a", "right": "b", "outcome": "left", "vote_id": key}
                http.post(f"{API}/votes", json=body).raise_for_status()
            return http.get(f"{API}/leaderboard").json()["votes"]

        yield vote
        server.kill()


def test_cron_backs_up_a_live_sqlite_store_and_the_backup_serves(home, program):
    program("sqlite3")
    with voting(home / "votes.db") as vote:
        vote("abc")
        as_cron_would(recipe("wakeduel.cron", {"/srv/wakeduel": home}))
        assert vote("de") == 5
    (backup,) = (home / "backups").iterdir()
    assert re.fullmatch(r"backup-\d{4}-\d\d-\d\dT\d{6}Z\.db", backup.name)
    assert (home / "votes.db-wal").stat().st_size
    assert script(home, "restore.sh", backup, "votes.db") == 0
    with voting(home / "votes.db") as vote:
        assert vote("cz") == 4
    with wd.Arena(next(home.glob("votes.db.replaced-*/votes.db"))) as replaced:
        assert replaced.verify().votes == 5


def test_a_live_postgresql_store_is_backed_up_and_the_backup_serves(home, postgres):
    store, restored = postgres.new_database(), postgres.new_database()
    with voting(store) as vote:
        vote("abc")
        assert script(home, "backup.sh", store, "backups") == 0
        assert vote("de") == 5
    (backup,) = (home / "backups").iterdir()
    assert backup.stat().st_mode & 0o777 == 0o600
    assert script(home, "restore.sh", backup, store) != 0  # it is not empty
    assert script(home, "restore.sh", backup, restored) == 0
    with voting(restored) as vote:
        assert vote("cz") == 4


def test_a_wrong_or_damaged_file_fails_and_changes_nothing(home, program):
    with wd.Arena(home / "votes.db", name="models") as arena:
        arena.record("a", "b", "left")
    damage = [program("sqlite3"), home / "votes.db", "DELETE FROM wakeduel_pairs"]
    subprocess.run(damage, check=True)
    (home / "backups").mkdir()
    before = sorted(home.rglob("*"))
    assert script(home, "backup.sh", "votes.db", "backups") != 0
    assert script(home, "backup.sh", "vtoes.db", "backups") != 0
    assert script(home, "restore.sh", "backup.sh", "votes.db") != 0
    assert sorted(home.rglob("*")) == before
