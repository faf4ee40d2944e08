"""Stores of the first format, on both databases."""

import json
import os
import signal
import sqlite3
import tracemalloc
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sa

import wakeduel as wd
from tests.arena import stores
from tests.arena.helpers import FORK, context_of
from wakeduel.arena.storage import migrate
from wakeduel.core.context import Wanted


@contextmanager
def bare(store):
    """A transaction that upgrades nothing."""
    url = store.replace("postgresql:", "postgresql+psycopg:")
    engine = sa.create_engine(url if "://" in url else f"sqlite:///{url}", poolclass=sa.NullPool)
    with engine.begin() as connection:
        yield connection


def first_format(store, rows):
    """`rows` has a list of dictionaries for each table."""
    with bare(store) as connection:
        migrate.upgrade(connection, "0001")
        for name, some in rows.items():
            columns = map(sa.column, some[0])
            connection.execute(sa.table(f"wakeduel_{name}", *columns).insert(), some)
    return store


def contents(store):
    with bare(store) as connection:
        return {
            name: connection.execute(sa.text(f"SELECT * FROM {name} ORDER BY 1")).mappings().all()
            for name in sa.inspect(connection).get_table_names()
        }


def with_votes(store, entries):
    """Each entry has its duel's metadata, its vote's, and `voted_at`. False is for no such row."""
    rows = {"duels": [], "votes": []}
    for key, (of_duel, of_vote, moment) in enumerate(entries):
        for name, metadata, own in (
            ("duels", of_duel, {"asked_at": 1, "outcome": "skip" if of_vote is False else "left"}),
            ("votes", of_vote, {"voted_at": moment, "outcome": "left", "times": 1}),
        ):
            if metadata is not False:
                own |= {"arena": 1, "number": len(rows[name]) + 1, "id": f"id-{key}"}
                own |= {"left_item": 0, "right_item": 1}
                rows[name].append(own | {"metadata": metadata and json.dumps(metadata)})
    votes, first = len(rows["votes"]), {"arena": 1, "version": 1}
    head = {"id": 1, "name": "default", "policy": "uniform", "created_at": 0, "version": 1}
    head |= {"items_version": 1, "last_duel": len(rows["duels"]), "last_vote": votes}
    rows["arenas"] = [head]
    rows["items"] = [first | {"number": n, "name": "ab"[n], "state": "active"} for n in (0, 1)]
    pair = {"first_item": 0, "second_item": 1, "wins": votes, "losses": 0, "ties": 0}
    rows["pairs"] = [first | pair]
    return first_format(store, rows)


def with_many_votes(store, count, filling=""):
    return with_votes(store, [({"voter": n}, {"prompt": filling}, n) for n in range(count)])


def upgrade(store):
    with wd.Store(store) as opened:
        opened.upgrade()


def check_many_votes(store, count):
    with wd.Arena(store, create=False) as arena:
        assert [vote.voter for vote in arena.history()] == [*map(str, range(count))]
        assert arena.verify().votes == count


def test_the_kept_store_upgrades_whole(store, tmp_path, caplog):
    kept = f"{(stores.FOLDER / '0001.db').as_uri()}?immutable=1"
    with closing(sqlite3.connect(kept, uri=True)) as source:
        source.row_factory = sqlite3.Row
        names = "arenas", "items", "pairs", "duels", "votes", "imports"
        rows = {x: [*map(dict, source.execute(f"SELECT * FROM wakeduel_{x}"))] for x in names}
    upgrade(first_format(store, rows))
    after = contents(store)
    for name, old in rows.items():
        assert {tuple(row[column] for column in old[0]) for row in after[f"wakeduel_{name}"]} == {
            tuple(row.values()) for row in old
        }
    stores.check(store, tmp_path, "0001")
    assert caplog.text.count("from format 0001 to") == 1


def test_voters_and_prompts_are_lifted_as_new_calls_lift_them(new_store):
    cases = [
        ({"voter": "d", "prompt": 17}, None, {"voter": "d", "prompt": "17"}),
        ({"voter": "d", "prompt": "p"}, {"voter": 0}, {"voter": "0", "prompt": "p"}),
        ({"voter": "d"}, {"voter": None, "prompt": ""}, {"voter": "d"}),
        (False, {"voter": True, "prompt": 1.5}, {}),
        (False, {"voter": ["x"], "inner": {"prompt": "p"}}, {}),
        (False, {"voter": "a\0b"}, {"voter": "a\ufffdb"}),
        (False, {"prompt": "é" * 9000}, {"prompt": "é" * 9000}),
        (None, None, {}),
    ]
    old = with_votes(new_store(), [(duel, vote, n) for n, (duel, vote, _) in enumerate(cases)])
    with wd.Arena(old) as upgraded, wd.Arena(new_store(), "uniform") as new:
        for duel, vote, _ in cases:
            new.tell(new.ask(["a", "b"], metadata=duel or None).id, "left", metadata=vote)
        for arena in (upgraded, new):
            found = [(x.duel_metadata, x.metadata, context_of(x)) for x in arena.history()]
            assert found == [(duel or None, vote, context) for duel, vote, context in cases]
            assert arena.verify().votes == len(cases)


def test_a_skip_keeps_its_voter_and_only_imports_have_no_time(store):
    skip = {"wakeduel:skipped": [{"prompt": "p"}, {"voter": "v"}]}
    moments = [(False, 1), (False, 2), (False, 2), (False, 3), (None, 4), (None, 4)]
    with_votes(store, [(skip, False, 0), *((duel, None, moment) for duel, moment in moments)])
    with wd.Arena(store) as arena:
        assert context_of(arena.duel("id-0")) == {"voter": "v", "prompt": "p"}
        times = [vote.time and vote.time.microsecond for vote in arena.history()]
        assert times == [1, None, None, 3, 4, 4]
        assert not arena._current().names_anyone
        arena.retract("id-1")
        assert len(arena._current().votes(Wanted()).left) == 5


def test_processes_that_upgrade_an_old_store_at_once_all_get_it(store):
    with_many_votes(store, 500)
    barrier = FORK.Barrier(3, timeout=60)

    def open_it():
        barrier.wait()
        upgrade(store)
        check_many_votes(store, 500)

    processes = [FORK.Process(target=open_it) for _ in range(3)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0, 0]


def test_a_store_that_cannot_be_changed_says_why_it_must_be(postgres):
    store = with_many_votes(postgres.new_schema(), 3) + "%20-cdefault_transaction_read_only%3Don"
    with pytest.raises(wd.StoreUnavailableError, match=r"takes no writes.*upgrading"):
        upgrade(store)
    check_many_votes(store, 3)


@pytest.mark.long
def test_upgrading_holds_only_a_page_of_the_votes(store):
    with_many_votes(store, 3_000, "x" * 20_000)
    tracemalloc.start()
    upgrade(store)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000 * 20_000 / 3


@pytest.mark.long
def test_a_kill_after_any_statement_leaves_the_old_store(store):
    # More than SQLite's cache holds, so that unfinished changes reach the disk.
    before = contents(with_many_votes(store, 600, "x" * 5_000))

    def open_and_die(statements):
        left = iter(range(statements))

        @sa.event.listens_for(sa.Engine, "after_cursor_execute")
        def count(_connection, _cursor, statement, *_):
            if statement.split()[0] in ("ALTER", "CREATE", "UPDATE") and next(left, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)

        upgrade(store)

    for statements in range(100):
        child = FORK.Process(target=open_and_die, args=(statements,))
        child.start()
        child.join()
        if child.exitcode != -signal.SIGKILL:
            break
        assert contents(store) == before
    assert child.exitcode == 0 and statements > 20
    check_many_votes(store, 600)
