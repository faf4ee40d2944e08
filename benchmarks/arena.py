"""What an arena costs, on SQLite and PostgreSQL: python -m benchmarks.arena

All votes are simulated. The two sides of a ratio are measured in turns. A time is this
process's CPU time, without the disk's and the server's, as the first quartile of its calls.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from scipy.special import expit

import wakeduel as wd
from benchmarks.tables import at_most, print_table
from tests.arena.helpers import import_as_read
from tests.postgres import ABSENT, Postgres, find_programs
from wakeduel.arena.storage.recent import REPLAYED
from wakeduel.arena.transfer.sources import Details, Source
from wakeduel.arena.values import new_id
from wakeduel.core.context import Context, Label
from wakeduel.core.votes import VoteLog

RANDOM = np.random.default_rng(0)


class Clock:
    def __init__(self):
        self._seconds = defaultdict(list)

    @contextmanager
    def timing(self, *key):
        start = time.process_time()
        yield
        self._seconds[key].append(time.process_time() - start)

    def ms(self, *key):
        return 1000 * np.quantile(self._seconds[key], 0.25)


def names(items):
    return [f"item-{number}" for number in range(items)]


def evenly_spaced(items):
    return -3 * np.arange(items) / items


def outcome(duel, items):
    left, right = evenly_spaced(items)[[int(name.removeprefix("item-")) for name in duel.items]]
    return "left" if RANDOM.random() < expit(left - right) else "right"


def filled(store, strengths, votes, segments=0):
    """A store as if it had asked for every vote: each has a duel, a time and a random id."""
    left = RANDOM.integers(items := len(strengths), size=votes, dtype=np.int32)
    right = (left + RANDOM.integers(1, items, size=votes, dtype=np.int32)) % items
    lost = RANDOM.random(votes) > expit(strengths[left] - strengths[right])
    context = Context(np.arange(votes) * 10**6)
    if segments:
        codes = RANDOM.integers(segments, size=votes, dtype=np.int32)
        context = Context(context.time, {"segment": Label(tuple(map(str, range(segments))), codes)})
    log = VoteLog(tuple(names(items)), left, right, lost.astype(np.int8), context=context)
    ids = [new_id() for _ in range(votes)]
    with wd.Arena(store) as arena:
        import_as_read(arena, Source(log, ids, [Details(asked_at=0)] * votes, None, None))
    return store


def play(arena, items, clock, label, available=None):
    with clock.timing("ask", label):
        duel = arena.ask(available)
    told = outcome(duel, items)
    with clock.timing("tell", label):
        arena.tell(duel.id, told)


def growth(new_store, many, items=50):
    stores = {votes: filled(new_store(), evenly_spaced(items), votes) for votes in (REPLAYED, many)}
    clock = Clock()
    for _ in range(30):
        for votes, store in stores.items():
            with clock.timing("open and first ask", votes):
                with clock.timing("open", votes):
                    arena = wd.Arena(store)
                duel = arena.ask()
            arena.tell(duel.id, outcome(duel, items))
            arena.close()
    with wd.Arena(stores[REPLAYED]) as small, wd.Arena(stores[many]) as large:
        for _ in range(300):
            play(small, items, clock, REPLAYED)
            play(large, items, clock, many)
    for step in ("open", "open and first ask", "ask", "tell"):
        before, after = clock.ms(step, REPLAYED), clock.ms(step, many)
        yield step, f"{before:.2f}", f"{after:.2f}", at_most(after / before, 1.5)


def bare_engine(store):
    """As durable as a store."""
    if not isinstance(store, Path):
        return sa.create_engine(sa.make_url(store).set(drivername="postgresql+psycopg"))
    engine = sa.create_engine(f"sqlite:///{store}")

    @sa.event.listens_for(engine, "connect")
    def configure(connection, _record):
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")

    return engine


def overhead(new_store, items=10):
    engine, clock = bare_engine(new_store()), Clock()
    columns = sa.Column("id", sa.Integer, primary_key=True), sa.Column("text", sa.Text)
    table = sa.Table("bare", sa.MetaData(), *columns)
    table.create(engine)
    insert = table.insert()
    with wd.Arena(new_store()) as arena:
        for _ in range(20):
            for _ in range(50):
                with clock.timing("bare"), engine.begin() as connection:
                    connection.execute(insert, {"text": "left"})
            for _ in range(50):
                play(arena, items, clock, items, names(items))
    engine.dispose()
    bare, ours = 2 * clock.ms("bare"), clock.ms("ask", items) + clock.ms("tell", items)
    return f"{bare:.2f}", f"{ours:.2f}", at_most(ours / bare, 8)


def measure(database, new_store, flags):
    many = flags.votes
    print_table(
        f"{database}: an ask and a tell, at 10 items (ms)",
        ["Two bare inserts", "Ask and tell", "Ratio"],
        [overhead(new_store)],
    )
    print_table(
        f"{database}: by stored votes, at 50 items (ms)",
        ["Step", f"{REPLAYED:,} votes", f"{many:,} votes", "Ratio"],
        growth(new_store, many),
    )


def databases(description, measure, **sizes):
    """Run `measure` on each database that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="in the large store")
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    flags, files = parser.parse_args(), count()
    if flags.only != "postgresql":
        with tempfile.TemporaryDirectory() as folder:
            measure("SQLite", lambda: Path(folder, f"{next(files)}.db"), flags)
    if flags.only == "sqlite":
        return
    if find_programs() is None:
        print(f"\nSkipping PostgreSQL: the benchmark {ABSENT}.")
        return
    with Postgres() as server:
        measure("PostgreSQL", server.new_schema, flags)


if __name__ == "__main__":
    databases(__doc__, measure, votes=1_000_000)
