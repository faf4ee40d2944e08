"""All that differs between SQLite and PostgreSQL: connecting durably, and starting to write."""

import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import OperationalError

from wakeduel.files import databases

#: How long a write waits for others. A large import holds the lock for minutes.
LOCK_SECONDS = 600
# SQLite waits in C, deaf to Ctrl-C, so the long wait is made of short ones.
_BUSY_SECONDS = 5
# About where SQLite itself would move its log into the database.
_LOG_BYTES = 1 << 22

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
        f"SQLite {sqlite3.sqlite_version} has a rare fault, which this wakeduel avoids. Let no "
        "other program, such as an older wakeduel, write to the store at the same time, or use a "
        "Python with SQLite 3.51.3 or later."
    ]


def create_sqlite_file(path: Path) -> None:
    # Through SQLite: closing the file in any other way would drop this process's locks on it.
    with closing(sqlite3.connect(path)):
        pass


def copy_sqlite_file(path: Path, copy: Path) -> None:
    """All that is committed, as one file that needs no log."""
    with closing(_connect(path)) as source, closing(_connect(copy)) as target:
        source.backup(target)


def _connect(path: Path) -> sqlite3.Connection:
    connection = databases.connect(path, timeout=_BUSY_SECONDS)
    try:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync stops at the cache
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        connection.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def sqlite_engine(path: Path) -> Engine:
    engine = create_engine("sqlite://", creator=partial(_connect, path), **_ENGINE)

    @event.listens_for(engine, "checkin")
    def use_once(driver: object, entry: Any) -> None:
        if isinstance(driver, databases.AtRest):  # it would never see a later write
            entry.close()

    return engine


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


def begin(connection: Connection, path: Path | None, *, write: bool) -> None:
    """A read sees one snapshot. A write sees all that was committed before it got its lock."""
    if path is None:
        connection.exec_driver_sql(_BEGIN_WRITE if write else _BEGIN_READ)
    elif not write:
        connection.exec_driver_sql("BEGIN")
    else:
        # Not on connecting: that would alter a file before we know that it is a store.
        if "log" not in connection.info:
            _when_free(connection, "PRAGMA journal_mode = WAL")
            connection.info["log"] = Path(f"{path.resolve()}-wal")
        _when_free(connection, "BEGIN IMMEDIATE")
        if _checkpoint_if_due(connection.info["log"], path):
            # Only a transaction that begins afterwards starts the log afresh.
            connection.exec_driver_sql("ROLLBACK")
            _when_free(connection, "BEGIN IMMEDIATE")


def _checkpoint_if_due(log: Path, path: Path) -> bool:
    """For the holder of the write lock.

    Before 3.51.3, a checkpoint that races a commit can lose it (sqlite.org/wal.html, "The
    WAL-Reset Bug"). SQLite's automatic ones run outside the lock, so they are turned off.
    """
    with suppress(OSError, sqlite3.Error):  # the log keeps everything until the next try
        if log.stat().st_size > _LOG_BYTES:
            with closing(_connect(path)) as other:
                other.execute("PRAGMA wal_checkpoint(PASSIVE)")
            return True
    return False


def was_overtaken(connection: Connection) -> bool:
    """At the end of a read: whether it held no lock, and the file changed meanwhile."""
    driver = connection.connection.driver_connection
    return isinstance(driver, databases.AtRest) and driver.was_changed()


def lock_store(connection: Connection) -> None:
    """Inside a write, shut out others who create tables or arenas. SQLite has done so already."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({int.from_bytes(b'wakeduel')})")
