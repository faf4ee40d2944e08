"""Public vote logs against maximum-likelihood ratings that were computed apart from wakeduel."""

import pytest

import wakeduel as wd

REFERENCES = {
    "arena33k/human.jsonl": (
        26_919,
        {
            "gpt-4": 1237.4,
            "claude-v1": 1192.0,
            "claude-instant-v1": 1169.2,
            "gpt-3.5-turbo": 1138.0,
            "guanaco-33b": 1078.9,
            "vicuna-13b": 1059.0,
            "llama-13b": 824.3,
        },
    ),
    "llmfao/crowd-comparisons.csv": (
        8931,
        {
            "GPT 4": 1172.1,
            "Platypus-2 Instruct (70B)": 1112.4,
            "command": 1110.2,
            "Dolly v2 (3B)": 845.7,
        },
    ),
    "arena_counts_2024/chatbotarena_20240814.json": (
        1_670_250,
        {
            "chatgpt-4o-latest": 1203.9,
            "gemini-1.5-pro-exp-0801": 1187.2,
            "gpt-4o-2024-05-13": 1174.6,
            "llama-13b": 687.6,
        },
    ),
}


@pytest.mark.parametrize("file", REFERENCES)
def test_the_top_and_the_last_match_under_the_flat_prior(cli, data, file):
    votes, ratings = REFERENCES[file]
    board = cli("rank", data / file, "--prior", "flat", "--json").json()
    rows = [*board["rows"][: len(ratings) - 1], board["rows"][-1]]
    assert board["votes"] == votes
    assert {row["item"]: row["rating"] for row in rows} == pytest.approx(ratings, abs=1)


def test_one_match_does_not_top_the_football_table(data):
    board = wd.rank(data / "football/results.csv")
    assert (board.votes, len(board.rows)) == (49_520, 337)
    assert [row.item for row in board.rows[:3]] == ["Brazil", "Spain", "Argentina"]
    assert next(row for row in board.rows if row.item == "Asturias").provisional
    best = board.best()
    assert (best.item, best.state) == ("Brazil", "open")


def test_gpt_4_is_likely_the_best_but_not_proven(data):
    best = wd.rank(data / "arena33k/human.jsonl").best()
    assert (best.state, best.next_pair) == ("likely", ("gpt-4", "claude-v1"))
    assert best.contenders[:2] == ["gpt-4", "claude-v1"]
