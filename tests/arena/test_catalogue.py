"""Arenas of very many items. Work is counted here; benchmarks/arena_catalogue.py has the times."""

import sqlite3
from contextlib import closing
from itertools import count

import numpy as np
import pytest
from sqlalchemy import event

import wakeduel as wd
from tests.arena.helpers import import_as_read, simulated_votes, tally, winner
from wakeduel.arena.storage import queries
from wakeduel.arena.storage.roster import Roster
from wakeduel.arena.transfer.sources import Source
from wakeduel.arena.values import new_id
from wakeduel.core.counts import MAX_ITEMS
from wakeduel.core.names import TwinWarning
from wakeduel.core.votes import VoteLog
from wakeduel.policies.states import States

MANY = tuple(f"item-{number}" for number in range(MAX_ITEMS + 1000))
NAMES = list("abcdef")


def fill(arena, left, right, outcome):
    log = VoteLog(MANY, *(np.array(x, np.int32) for x in (left, right)), np.array(outcome, np.int8))
    import_as_read(arena, Source(log, [new_id() for _ in left], None, None, None))


def play(arena, rounds, favourite, available=None):
    """The duels that were shown."""
    duels = []
    for _ in range(rounds):
        duels.append(duel := arena.ask(available))
        arena.tell(duel.id, winner(duel, favourite))
    return duels


def spy(monkeypatch, owner, name, before=lambda: None):
    calls, real = [], getattr(owner, name)

    def counted(*arguments):
        calls.append(arguments)
        before()
        return real(*arguments)

    monkeypatch.setattr(owner, name, counted)
    return calls


@pytest.mark.long
def test_votes_against_retired_items_still_choose_and_rank(arena, store):
    """The ten that stay never met: only their votes against the retired tell them apart."""
    stay, others = MANY[:10], np.arange(10, len(MANY))
    wins = np.random.default_rng(0).random(len(others)) < np.where(others % 10 == 7, 0.95, 0.3)
    fill(arena, others % 10, others, ~wins)
    arena.retire(*MANY[10:])
    with wd.Arena(store, seed=2) as reopened:
        assert [item.name for item in reopened.items() if item.state == "active"] == list(stay)
        assert reopened.best().item == "item-7"
        assert next(row.item for row in reopened.leaderboard().rows if row.item in stay) == "item-7"
        duels = play(reopened, 30, "item-7")
        assert all({*duel.items} <= {*stay} for duel in duels)
        assert sum("item-7" in duel.items for duel in duels) >= 27
        assert (reopened.verify().items, reopened.verify().votes) == (len(MANY), len(others) + 30)


@pytest.mark.long
def test_a_newcomer_among_thousands_gets_its_chance(tmp_path):
    random = np.random.default_rng(0)
    left = np.arange(8 * len(MANY)) % len(MANY)
    right = (left + random.integers(1, len(MANY), len(left))) % len(MANY)
    with wd.Arena(tmp_path / "a.db", seed=1) as arena:
        fill(arena, left, right, random.integers(2, size=len(left)))
        arena.ask()
        arena.add("newcomer")
        assert sum("newcomer" in duel.items for duel in play(arena, 300, "newcomer")) >= 4


@pytest.mark.long
def test_the_work_of_a_call_does_not_grow_with_the_retired(tmp_path, monkeypatch):
    def work(items):
        with wd.Arena(path := tmp_path / f"{items}.db", seed=1) as arena, wd.Arena(path) as other:
            arena.add(*MANY[:items], *NAMES)
            arena.retire(*MANY[:items])
            steps = count()

            def count_steps(connection, *_):
                connection.set_progress_handler(lambda: next(steps) < 0, 1)

            def turn(name):
                other.add(name)
                play(arena, 1, name)
                arena.pause("a")
                arena.resume("a")
                arena.retire(name)
                assert len([*arena.history(last=1)]) == 1 and not arena.requested("none")
                assert arena.counts().items[-1] == name

            for name in "uvw":
                turn(name)
            for opened in (arena, other):
                event.listen(opened._store._engine, "checkout", count_steps)
            with monkeypatch.context() as patched:
                put, built = spy(patched, Roster, "put"), spy(patched, States, "build")
                for name in "xyz":
                    turn(name)
            assert not built
            return next(steps), len(put)

    (few_steps, few_put), (steps, put) = work(300), work(len(MANY))
    assert 0 < steps < 1.2 * few_steps and put == few_put


@pytest.mark.parametrize("segment", [None, "phone"])
def test_an_ask_that_is_always_outdated_ends_without_holding_up_votes(
    tmp_path, monkeypatch, segment
):
    def interfere():
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            connection.execute("BEGIN IMMEDIATE")  # fails if the ask has the lock
        other.retract(votes.pop().id)
        other.pause(NAMES[len(votes)])
        other.add(f"new-{len(votes)}")

    with wd.Arena(path := tmp_path / "a.db", seed=1) as arena, wd.Arena(path) as other:
        other.add(*NAMES)
        votes = [other.record(*vote, segment=segment) for vote in simulated_votes(6)]
        arena.warm_up()  # or its rehearsal would count as a build
        built = spy(monkeypatch, States, "build", interfere)
        duel = arena.ask()
        assert len(built) == 3
        assert {*duel.items} <= {item.name for item in arena.items() if item.state == "active"}
        monkeypatch.undo()
        arena.ask()
        assert tally(arena._asker.follower.chooser.counts()) == tally(other.counts())


def test_many_new_votes_are_fed_in_outside_the_lock(tmp_path, monkeypatch):
    def check_unlocked():
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            connection.execute("BEGIN IMMEDIATE")

    monkeypatch.setattr("wakeduel.arena.follower._MOST_FED", 2)
    with wd.Arena(path := tmp_path / "a.db", seed=1) as arena:
        arena.import_votes(simulated_votes(200))
        arena.ask()
        chooser = arena._asker.follower.chooser
        fed = spy(monkeypatch, chooser, "add", check_unlocked)
        for other in NAMES[1:]:
            arena.record("a", other, "left")
        arena.ask()
        assert arena._asker.follower.chooser is chooser and len(fed) == 5
        assert tally(chooser.counts()) == tally(arena.counts())


def test_counts_are_kept_level_without_reading_them_all(arena, store, monkeypatch):
    arena.import_votes(simulated_votes(60, names="abcdefghijkl"))
    arena.counts()
    random, cast = np.random.default_rng(0), []
    for turn in range(12):
        for vote in simulated_votes(3, turn, "abcdefghijklmnopqrstuvwx"[: 13 + turn]):
            cast.append(arena.record(*vote).id)
        arena.retract(cast.pop(random.integers(len(cast))))
        with wd.Arena(store) as fresh, monkeypatch.context() as patched:
            due, read = fresh.counts(), spy(patched, queries, "read_counts")
            np.testing.assert_equal(vars(arena.counts()), vars(due))
        assert not read


def test_a_full_arena_takes_no_new_name_but_goes_on(arena, monkeypatch):
    monkeypatch.setattr("wakeduel.core.counts.MAX_CATALOGUE", 6)
    arena.add(*NAMES[:5])
    for call in (
        lambda: arena.add("x", "y"),
        lambda: arena.ask(["x", "y"]),
        lambda: arena.record("x", "y", "tie"),
    ):
        with pytest.raises(wd.WakeduelError, match="limit of 6"):
            call()
    arena.record("a", "X", "tie")
    assert arena.verify().items == 6


def test_a_twin_of_what_another_process_added_is_noticed(arena, store):
    arena.add("alder")
    with wd.Arena(store) as other:
        other.add("birch")
    arena.add("cedar")
    for name in ("Alder", "Birch", "Cedar"):
        with pytest.warns(TwinWarning, match=name.lower()):
            arena.add(name)
