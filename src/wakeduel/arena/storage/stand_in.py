"""Reading a store of an earlier format without changing it, through a private, upgraded copy."""

import os
import sqlite3
import threading

from sqlalchemy import Connection, Engine, MetaData, StaticPool, create_engine, func, select

from wakeduel.arena.storage import migrate, schema
from wakeduel.arena.storage.copying import copy_rows

# In every format, a write changes one of these.
_ARENAS = select(*schema.arenas.c["id", "version", "last_duel"]).order_by(schema.arenas.c.id)
_ANSWERED = select(func.count(schema.duels.c.outcome))


class StandIn:
    """The copy is one of SQLite's nameless files, which not even a kill leaves behind."""

    def __init__(self) -> None:
        #: Held for every use, since the copy has one connection.
        self.lock = threading.RLock()
        self._engine: Engine | None = None
        self._copied: tuple[object, ...] = ()

    def refresh(self, store: Connection, revision: str, *, latest: bool) -> bool:
        """Whether it had to be copied anew. Unless `latest`, any copy will do."""
        if not latest and self._copied[:1] == (os.getpid(),):
            return False
        state = os.getpid(), revision, store.execute(_ARENAS).all(), store.scalar(_ANSWERED)
        if state == self._copied:
            return False
        self.close()
        self._engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect("", check_same_thread=False),
            poolclass=StaticPool,
            hide_parameters=True,
        )
        with self._engine.begin() as copy:
            migrate.upgrade(copy, revision)
            old = MetaData()
            old.reflect(copy, only=lambda name, _: name != schema.revisions.name)
            copy_rows(old.tables.values(), store, copy)
            migrate.upgrade(copy)
        self._copied = state
        return True

    def connect(self) -> Connection:
        assert self._engine is not None
        return self._engine.connect()

    def close(self) -> None:
        with self.lock:
            if self._engine is not None:
                self._engine.dispose()
            self._engine, self._copied = None, ()
