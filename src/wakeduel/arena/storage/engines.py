"""All that differs between SQLite and PostgreSQL: connecting durably, and starting to write."""

import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool, create_engine
from sqlalchemy.exc import OperationalError

#: How long a write waits for others. A large import holds the lock for minutes.
LOCK_SECONDS = 600
# SQLite waits in C, deaf to Ctrl-C, so the long wait is made of short ones.
_BUSY_SECONDS = 5

# Transactions are begun by hand, because each database needs its own words for that.
_ENGINE: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "poolclass": QueuePool,
    "pool_size": 8,
    "max_overflow": 8,
    "pool_use_lifo": True,
    "hide_parameters": True,
}
# A server that vanishes without a word is noticed within half a minute.
_LIBPQ_DEFAULTS = {
    "application_name": "wakeduel",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
# Settings last for one transaction: behind PgBouncer, the next may run in another session.
_TIMEOUTS = (
    f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{LOCK_SECONDS}s'"
)
_BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_TIMEOUTS}"
_BEGIN_WRITE = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; {_TIMEOUTS}; "
    "SELECT set_config('synchronous_commit', 'on', true) "
    "WHERE current_setting('synchronous_commit') = 'off'"
)


def sqlite_cautions() -> list[str]:
    version = sqlite3.sqlite_version_info
    mended = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(version[:2], (3, 51, 3))
    if version >= mended:
        return []
    return [
        f"SQLite {sqlite3.sqlite_version} has a rare fault that can damage a store when several "
        "processes write to it at once. Keep backups, or use a Python with SQLite 3.51.3 or later."
    ]


def create_sqlite_file(path: Path) -> None:
    # Through SQLite: closing the file in any other way would drop this process's locks on it.
    with closing(sqlite3.connect(path)):
        pass


def sqlite_engine(path: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        uri = f"{path.as_uri()}?mode=rw"
        connection = sqlite3.connect(uri, _BUSY_SECONDS, uri=True, check_same_thread=False)
        try:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync stops at the cache
            connection.execute("PRAGMA journal_size_limit = 67108864")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    return create_engine("sqlite://", creator=connect, **_ENGINE)


def postgresql_engine(parameters: Mapping[str, str]) -> Engine:
    # A prepared statement belongs to a session too.
    fixed = {"client_encoding": "utf8", "prepare_threshold": None}
    arguments = {**_LIBPQ_DEFAULTS, **parameters, **fixed}
    return create_engine(
        "postgresql+psycopg://", connect_args=arguments, use_native_hstore=False, **_ENGINE
    )


def _when_free(connection: Connection, statement: str) -> None:
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            connection.exec_driver_sql(statement).close()
            return
        except OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
            if not busy or time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def begin(connection: Connection, *, write: bool) -> None:
    """A read sees one snapshot. A write sees all that was committed before it got its lock."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(_BEGIN_WRITE if write else _BEGIN_READ)
    elif not write:
        connection.exec_driver_sql("BEGIN")
    else:
        # Not on connecting: that would alter a file before we know that it is a store.
        if not connection.info.get("wal"):
            _when_free(connection, "PRAGMA journal_mode = WAL")
            connection.info["wal"] = True
        _when_free(connection, "BEGIN IMMEDIATE")


def lock_store(connection: Connection) -> None:
    """Inside a write, shut out others who create tables or arenas. SQLite has done so already."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({int.from_bytes(b'wakeduel')})")
