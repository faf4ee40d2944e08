"""A vote is the same vote whether it came from a file, a call or an earlier release's store."""

import csv
import sqlite3
from contextlib import closing

import pytest

import wakeduel as wd

PROMPTS = [f"Prompt {n}. " + "It goes on and on. " * 20 + "End." for n in range(7)]


def write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def test_a_long_prompt_is_one_cluster_however_it_came(arena, tmp_path):
    rows = [("a", "b", "left", prompt) for prompt in PROMPTS]
    arena.import_votes(write(tmp_path / "v.csv", "left,right,outcome,prompt", rows * 3))
    for prompt in PROMPTS * 3:
        arena.record("a", "b", "left", prompt=f" {prompt}\n")
    assert arena.leaderboard().clusters == {"prompt": 7}
    assert arena.best().state != "proven"
    assert arena.leaderboard(where={"prompt": PROMPTS[0]}).votes == 6
    assert next(arena.history(last=1)).prompt.strip() == PROMPTS[-1]


def test_a_voter_is_retracted_in_every_spelling(arena):
    for voter in ("v1", " v1 ", "v2"):
        arena.record("a", "b", "left", voter=voter)
    assert [voter.votes for voter in arena.leaderboard().voters] == [2, 1]
    assert arena.retract_voter("v1") == 2


def test_a_future_time_that_an_earlier_import_stored_silences_nothing(tmp_path):
    with wd.Arena(tmp_path / "v.db") as arena:
        for day in range(1, 10):
            arena.record("best", "worst", "left", time=f"2024-01-0{day}")
        arena.record("best", "worst", "right", vote_id="typo")
    with closing(sqlite3.connect(tmp_path / "v.db")) as connection, connection:
        connection.execute("UPDATE wakeduel_votes SET time = 2 * time WHERE id = 'typo'")
    board = wd.rank(tmp_path / "v.db", half_life="30d")
    assert (board.rows[0].item, board.votes) == ("best", 9)
    assert "untimed" in [getattr(note, "code", None) for note in board.notes]


@pytest.mark.parametrize(
    "view",
    [
        {"without": {"worker": "w1"}},
        {"by": "Worker"},
        {"cluster": "question_id"},
        {"where": {"question_id": 2}},
        {"by": "year"},
    ],
    ids=str,
)
def test_a_view_of_a_file_works_on_its_arena(arena, tmp_path, view):
    rows = [
        ("a", "bc"[n % 2], ["left", "right"][n % 5 == 0], f"w{n % 3}", n % 4, 2020 + n % 2)
        for n in range(60)
    ]
    path = write(tmp_path / "v.csv", "left,right,outcome,worker,question_id,year", rows)
    arena.import_votes(path)
    ours, theirs = arena.leaderboard(**view), wd.rank(path, **view)
    assert (ours.votes, list(ours.segments)) == (theirs.votes, list(theirs.segments))
    assert [row.low for row in ours.rows] == pytest.approx([row.low for row in theirs.rows])


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_weight_changes_the_pull_and_adds_no_evidence(arena, scale):
    for outcome, weight in (("left", 0.1), ("left", 0.2), ("right", 1.7)):
        arena.record("alder", "birch", outcome, weight=weight * scale)
    board = arena.leaderboard()
    assert (board.rows[0].item, board.votes, arena.best().item) == ("birch", 3, "birch")
    assert arena.best().state == "open"
    plain = wd.rank([("alder", "birch", outcome) for outcome in ("left", "right", "right")])
    assert board.rows[0].high - board.rows[0].low > plain.rows[0].high - plain.rows[0].low
    assert arena.verify().votes == 3


@pytest.mark.parametrize("weight", [0, -1, float("nan"), float("inf"), "2", True])
def test_a_weight_is_a_positive_number(arena, weight):
    with pytest.raises(wd.WakeduelError, match="weight"):
        arena.record("a", "b", "left", weight=weight)


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_weights_survive_an_import_and_an_export(arena, new_store, tmp_path, form):
    rows = [("a", "b", "left", 0.1), ("a", "b", "left", 1), ("a", "b", "right", 1.7)]
    path = write(tmp_path / "v.csv", "left,right,outcome,weight", rows)
    arena.import_votes(path, weight="weight")
    arena.export(exported := tmp_path / f"out.{form}")
    with wd.Arena(new_store()) as other:
        other.import_votes(exported)
        assert [vote.weight for vote in other.history()] == [0.1, 1, 1.7]
        assert other.leaderboard().rows == wd.rank(path, weight="weight").rows
    assert wd.rank(exported).rows == arena.leaderboard().rows


@pytest.mark.parametrize(
    "where", [{"worker_id": "u"}, {"mylang": "en"}, {"heat": "0.50"}, {"heat": 1.0}]
)
def test_an_arena_knows_names_and_numbers_as_its_file_does(arena, tmp_path, where):
    rows = [("a", "b", "left", "u", "en", "0.50"), ("a", "b", "right", "v", "de", "1.0")] * 2
    path = write(tmp_path / "v.csv", "left,right,outcome,WorkerId,My Lang,heat", rows)
    arena.import_votes(path)
    assert wd.rank(path, where=where).votes == arena.leaderboard(where=where).votes == 2
