import csv
from dataclasses import replace

import pytest

import wakeduel as wd
from tests.arena.helpers import simulated_votes, tally, write_csv
from wakeduel.files.output import EXPORT_COLUMNS

AWKWARD = [
    *("left", "right", "tie", "a", "A", " a", "a ", "007", "7", "NA", "null", "=1+1", "'=1+1"),
    *("-x", 'say "hi", twice', "two\nlines", "cr\rlf\r\n", "\ttab", "é", "e\u0301", "🙂\u2028"),
]


def fill(arena):
    for number, (left, right) in enumerate(zip(AWKWARD, AWKWARD[1:] + AWKWARD[:1], strict=True)):
        outcome = ["left", "right", "tie"][number % 3]
        arena.record(left, right, outcome, vote_id=left, metadata={right: [left, number]})
    for metadata in ({"prompt": "🙂" * 99_000}, {}, None):
        arena.tell(arena.ask(["a", "A"], metadata=metadata).id, "left", metadata=metadata)
    for number, text in enumerate(AWKWARD):
        context = {"voter": text, "prompt": AWKWARD[number - 1], "labels": {text: text}}
        features = {"n": -number / 3, text: (number, 1e-300)}
        arena.record(
            "a",
            "A",
            "tie",
            features=features,
            time=f"{1 + 2024 * number // len(AWKWARD):04}-02-03",
            **context,
        )
    arena.retract("=1+1", reason="=spam, \n really ")
    arena.retract("007")


def history(arena):
    return [replace(vote, number=0) for vote in arena.history()]


@pytest.mark.parametrize("name", ["votes.csv", "votes.jsonl", "votes.csv.gz"])
def test_import_and_rank_read_an_export_back_whole(store, tmp_path, name):
    """From SQLite to either database, and back."""
    file = tmp_path / name
    with wd.Arena(tmp_path / "old.db") as old, wd.Arena(store) as new:
        fill(old)
        counts = write_csv(tmp_path / "c.csv", [("p", "q", "7", "2")], "left,right,wins,losses")
        old.import_votes(counts)
        old.export(file)
        imported = new.import_votes(file)
        assert (imported.added, imported.retracted) == (old.counts().votes, 2)
        assert history(new) == history(old)
        assert new.verify() == old.verify()
        assert tally(wd.rank(file).counts) == tally(new.counts()) == tally(old.counts())
        new.export(file)
        assert old.import_votes(file).repeated == old.counts().votes + 2


def test_an_export_of_the_first_format_keeps_its_voters_and_prompts(tmp_path):
    file = tmp_path / "votes.csv"
    with wd.Arena(tmp_path / "a.db") as old, wd.Arena(tmp_path / "b.db") as new:
        old.tell(old.ask(["a", "b"], metadata={"prompt": 17}).id, "left", metadata={"voter": "v"})
        with file.open("w", newline="") as output:
            rows = csv.reader("".join(old.export_text()).splitlines())
            csv.writer(output).writerows(row[: len(EXPORT_COLUMNS)] for row in rows)
        new.import_votes(file)
        assert history(new) == history(old)
        assert old.import_votes(file).added == 0


def test_a_later_export_brings_a_copy_up_to_date(tmp_path):
    file = tmp_path / "votes.csv"
    with wd.Arena(tmp_path / "live.db") as live:
        live.record("a", "b", "left", vote_id="spam")
        duel = live.ask()
    (tmp_path / "backup.db").write_bytes((tmp_path / "live.db").read_bytes())
    with wd.Arena(tmp_path / "live.db") as live, wd.Arena(tmp_path / "backup.db") as backup:
        live.retract("spam", reason="bot")
        live.tell(duel.id, "tie")
        live.export(file)
        backup.import_votes(file)
        assert (history(backup), backup.verify()) == (history(live), live.verify())


def test_a_moved_arena_still_knows_its_imports(arena, tmp_path):
    votes = simulated_votes(700)
    with wd.Arena(tmp_path / "old.db") as old:
        for length in (50, 600):
            old.import_votes(votes[:length])
        old.export(tmp_path / "votes.jsonl")
    assert arena.import_votes(tmp_path / "votes.jsonl").added == 600
    assert arena.import_votes(votes).added == 100


@pytest.mark.parametrize("name", ["votes.csv", "votes.jsonl"])
def test_an_empty_export_reads_back(tmp_path, name):
    with wd.Arena(tmp_path / "a.db") as arena:
        arena.export(tmp_path / name)
        assert arena.import_votes(tmp_path / name).added == 0


def test_no_cell_is_a_formula(tmp_path):
    with wd.Arena(tmp_path / "a.db") as arena:
        fill(arena)
        arena.export(tmp_path / "votes.csv")
    with (tmp_path / "votes.csv").open(newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "-", "+", "@", "\t")) for cell in cells)


def test_a_damaged_export_is_refused_with_the_vote_named(tmp_path):
    file = tmp_path / "votes.csv"
    with wd.Arena(tmp_path / "a.db") as arena, wd.Arena(tmp_path / "b.db") as other:
        arena.record("a", "b", "left", vote_id="v1")
        arena.export(file)
        file.write_text(file.read_text().replace("Z,", "Zulu,", 1))
        with pytest.raises(wd.WakeduelError, match=r"'v1'.*not a time"):
            other.import_votes(file)


@pytest.mark.parametrize("name", ["a.db", "a.db-wal", "votes.xlsx", "no/votes.csv"])
def test_an_export_refuses_a_bad_place(tmp_path, name):
    with wd.Arena(tmp_path / "a.db") as arena:
        arena.record("a", "b", "left")
        with pytest.raises(wd.WakeduelError):
            arena.export(tmp_path / name, "csv" if ".db" in name else None)
        assert arena.verify().votes == 1
