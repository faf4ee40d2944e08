"""A named lock on a store, for work that outlasts any transaction. It ends with its process."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from wakeduel.arena.storage import engines
from wakeduel.arena.storage.location import Location

_SECONDS_BETWEEN_TRIES = 0.2


@contextmanager
def exclusive(where: Location, name: str, waiting: Callable[[], None]) -> Iterator[None]:
    key = hashlib.sha256(name.encode()).digest()[:7]
    with _beside(where.path, key) if where.path else _on_server(where, key) as take:
        if not take():
            waiting()
            while not take():
                time.sleep(_SECONDS_BETWEEN_TRIES)
        yield


@contextmanager
def _beside(store: Path, key: bytes) -> Iterator[Callable[[], bool]]:
    """An empty database beside the store lends its lock. Deleting it would let two in."""
    real = store.resolve()

    def take() -> bool:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        return connection.in_transaction

    path = real.with_name(f".{real.name}.{key.hex()}.lock")
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        yield take


@contextmanager
def _on_server(where: Location, key: bytes) -> Iterator[Callable[[], bool]]:
    """A transaction holds it, since behind PgBouncer a session is not ours to keep."""
    engine = engines.postgresql_engine(where.parameters)
    take = f"SELECT pg_try_advisory_xact_lock({int.from_bytes(key)})"
    try:
        with engine.connect() as connection:
            connection.exec_driver_sql("BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0")
            try:
                yield lambda: bool(connection.exec_driver_sql(take).scalar())
            finally:
                connection.invalidate()  # closes it without a word, in case the server has gone
    finally:
        engine.dispose()
