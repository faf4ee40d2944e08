"""Fixtures that run `wakeduel judge`, with the real client, against a stand-in on loopback."""

import json
from pathlib import Path

import pytest

from tests.arena.conftest import new_store, store  # noqa: F401
from tests.judging.judges import close_race
from tests.judging.stand_in import StandIn
from tests.postgres import postgres  # noqa: F401

KEY = "sk-made-up-for-this-test"


@pytest.fixture
def server(tmp_path, monkeypatch):
    race = close_race(0, (2.0, 0.0, -1.0))
    rows = [row | {"category": ["art", "law"][int(row["prompt"][1:]) % 2]} for row in race.answers]
    monkeypatch.chdir(tmp_path)
    Path("answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with StandIn(race) as stand_in:
        monkeypatch.setenv("OPENAI_BASE_URL", stand_in.url)
        stand_in.command = ["judge", "answers.jsonl", "--model", "oak"]
        yield stand_in


@pytest.fixture
def judge(cli, server):
    def run(*flags, model="oak"):
        finished = cli(*server.command[:-1], model, "--workers", 1, "--seed", 1, *flags)
        written = b"".join(file.read_bytes() for file in Path().iterdir()).decode("latin-1")
        assert KEY not in finished.out + finished.err + written
        return finished

    return run
