"""The arrays that views read equal the history, whatever happened since they were last read."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import sqlalchemy as sa

import wakeduel as wd
from tests.arena.helpers import context_of, run_sql, simulated_votes, tally, write_csv
from wakeduel.arena.storage import vote_columns
from wakeduel.core.context import NO_TIME, Wanted
from wakeduel.core.votes import OUTCOMES

EVERYTHING = Wanted(everything=True)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def rows_of(log):
    context = log.context
    for row in range(len(log.left)):
        labels = {k: x.values[x.codes[row]] for k, x in context.labels.items() if x.codes[row] >= 0}
        found = {name: labels.pop(name, None) for name in ("voter", "prompt")}
        found["labels"] = labels
        found["features"] = {
            name: tuple(x[row]) if x.ndim == 2 else x[row]
            for name, x in context.features.items()
            if not np.isnan(x[row]).any()
        }
        time = NO_TIME if context.time is None else int(context.time[row])
        yield (
            *(log.items[log.left[row]], log.items[log.right[row]], OUTCOMES[log.outcome[row]]),
            None if time == NO_TIME else EPOCH + timedelta(microseconds=time),
            {name: value for name, value in found.items() if value},
        )


def counted(arena):
    votes = (vote for vote in arena.history() if not vote.retracted_at)
    return [(vote.left, vote.right, vote.outcome, vote.time, context_of(vote)) for vote in votes]


def test_every_snapshot_gives_the_votes_of_its_own_moment(arena, store, monkeypatch):
    monkeypatch.setattr(vote_columns, "_PAGE", 7)
    draw, ids, moments = random.Random(0), [], []
    with wd.Arena(store) as other:
        other.import_votes(simulated_votes(3))
        for turn, vote in enumerate(simulated_votes(50, seed=1, names="abcdefghij")):
            given = {
                "voter": draw.choice("uvw"),
                "prompt": turn % 4,
                "labels": {f"kind{turn // 20}": draw.choice("xy")},
                "features": draw.choice([{"n": turn}, {"length": (turn, 0.5)}]),
            }
            ids.append(other.record(*vote, **dict(draw.sample([*given.items()], turn % 3))).id)
            if draw.random() < 0.4:
                other.retract(draw.choice(ids))
            moments.append((arena._current(), counted(other)))
            if draw.random() < 0.5:
                snapshot, expected = draw.choice(moments[-4:])
                log = snapshot.votes(draw.choice([Wanted(), Wanted(labels=("n",)), EVERYTHING]))
                assert [row[:3] for row in rows_of(log)] == [row[:3] for row in expected]
    for snapshot, expected in moments:
        log = snapshot.votes(EVERYTHING)
        assert list(rows_of(log)) == expected
        assert (log.items, tally(log.counts())) == (snapshot.counts.items, tally(snapshot.counts))


def test_only_what_is_wanted_and_known_is_given(arena, tmp_path):
    assert len(arena._current().votes(EVERYTHING).left) == 0
    arena.import_votes(write_csv(tmp_path / "c.csv", ["xy72"], "left,right,wins,losses"))
    log = arena._current().votes(EVERYTHING)
    assert (log.times.tolist(), log.context.time, log.context.labels) == ([7, 2], None, {})
    arena.record("x", "y", "tie", voter="v", labels={"a": "1", "b": "2"}, features={"n": 1, "m": 2})
    context = arena._current().votes(Wanted(labels=("n", "absent"), features=("a",))).context
    assert (context.timed, [*context.labels], [*context.features]) == (True, ["voter", "a"], ["n"])


def test_only_votes_that_count_name_anyone(arena):
    duel = arena.ask(["a", "b"], prompt="p", policy="uniform")
    arena.record("a", "b", "left", labels={"kind": "k"})
    assert not arena._current().names_anyone
    arena.tell(duel.id, "left")
    assert arena._current().names_anyone
    arena.retract(duel.id)
    assert not arena._current().names_anyone


def test_catching_up_reads_only_what_changed(tmp_path):
    steps = []

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 1)

    with wd.Store(tmp_path / "a.db") as store:
        arena = wd.Arena(store)
        arena.import_votes(simulated_votes(3000))
        arena._current().votes(EVERYTHING)
        arena.retract(next(arena.history()).id)
        arena.record("a", "b", "left", voter="v")
        sa.event.listen(store._engine, "checkout", count_steps)
        assert len(arena._current().votes(EVERYTHING).left) == 3000
        assert wd.Arena(store)._current().names_anyone
    assert 0 < len(steps) < 3000


def test_a_restored_store_is_read_afresh(arena, store):
    arena.record("a", "b", "left", voter="lost")
    arena.add("c")
    arena._current().votes(EVERYTHING)
    run_sql(store, "UPDATE wakeduel_votes SET voter = 'restored'")
    run_sql(store, "UPDATE wakeduel_arenas SET version = 1")
    assert arena._current().votes(EVERYTHING).context.labels["voter"].values == ("restored",)


def test_missing_votes_are_not_passed_over(arena, store):
    arena.import_votes(simulated_votes(5))
    run_sql(store, "DELETE FROM wakeduel_votes WHERE number = 2")
    with pytest.raises(wd.StoreUnavailableError, match="Votes are missing"):
        arena._current().votes(Wanted())
