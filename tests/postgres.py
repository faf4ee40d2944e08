"""A real, throw-away PostgreSQL server on loopback, for the tests and the benchmarks."""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest

ABSENT = "needs PostgreSQL's server programs (on Debian: apt-get install postgresql)"


def find_programs():
    """The folder of `initdb` and `postgres`, or None."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest_first = sorted(debian, key=lambda path: float(path.parts[-3]), reverse=True)
    for initdb in filter(None, (*newest_first, shutil.which("initdb"))):
        if ((folder := Path(initdb).resolve().parent) / "postgres").exists():
            return folder
    return None


def unprivileged():
    """Arguments for Popen: PostgreSQL and PgBouncer refuse to run as root."""
    if os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Postgres:
    """Use as `with Postgres() as server`. Commits are flushed to the disk, as in production."""

    def __init__(self):
        self.password = secrets.token_hex(8)
        self._programs = find_programs()
        if self._programs is None:
            raise RuntimeError(f"This {ABSENT}.")
        self._databases = itertools.count()
        self._process = None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="wakeduel-postgres-"))
        self.socket_folder = self._folder
        try:
            self._create_cluster()
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self.port = probe.getsockname()[1]
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, database="postgres"):
        return f"postgresql://tester:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        return self.url(self._create("DATABASE"))

    def new_schema(self):
        """The URL of an empty schema: as good as a database for a store, and quicker to make."""
        return f"{self.url()}?options=-csearch_path%3D{self._create('SCHEMA')}"

    def start(self):
        """Returns once the server takes connections."""
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": self.socket_folder,
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        self._process = self._run("postgres", *flags)
        deadline = time.monotonic() + 120
        while True:
            try:
                return psycopg.connect(self.url()).close()
            except psycopg.OperationalError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise self._failure() from None
                time.sleep(0.02)

    def stop(self):
        """As in a crash: no checkpoint, so the next start recovers from the log."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
            self._process = None

    def restart(self):
        self.stop()
        self.start()

    def _create(self, kind):
        name = f"store_{os.getpid()}_{next(self._databases)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE {kind} {name}")
        return name

    def _create_cluster(self):
        (self._folder / "password").write_text(self.password)
        if account := unprivileged():
            for path in (self._folder, self._folder / "password"):
                os.chown(path, account["user"], account["group"])
        flags = "--username=tester --pwfile=password --auth=md5 --encoding=UTF8 --locale=C"
        if self._run("initdb", "--no-sync", *flags.split()).wait():
            raise self._failure()

    def _run(self, program, *flags):
        with (self._folder / "log").open("ab") as log:
            return subprocess.Popen(
                [self._programs / program, "-D", self._folder / "data", *flags],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **unprivileged(),
            )

    def _failure(self):
        return RuntimeError(f"PostgreSQL did not start:\n{(self._folder / 'log').read_text()}")


@pytest.fixture(scope="session")
def postgres(missing):
    """A running server. A test that stops it must start it again."""
    if find_programs() is None:
        missing(ABSENT)
    with Postgres() as server:
        yield server
