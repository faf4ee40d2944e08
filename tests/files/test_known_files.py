import re

import pytest


def test_a_spreadsheet_as_windows_saves_it(read, cases):
    votes = read(cases / "from-a-spreadsheet.csv")
    assert votes.replace("Crème brûlée", "c").replace("Gâteau", "g") == "c<g g>c g=c c>g"


def test_repeated_vote_ids(read, cases):
    log = read.log(cases / "repeated-vote-id.csv")
    assert log.extras["vote_id"] == ["k7", "k8", "k9"]
    assert "Left out 2 rows: repeats" in log.notes[1]


def test_items_named_left_and_right(read, cases):
    path = cases / "items-named-left-and-right.csv"
    assert "--outcome-is" in read.error(path)
    assert read(path, outcome_is="side") == "left<right right<left right>left"
    assert read(path, outcome_is="name") == "left<right right>left right<left"


@pytest.mark.parametrize(
    ("path", "votes", "items", "one"),
    [
        ("arena33k/human.jsonl", 26_919, 20, "gpt-4"),
        ("llmfao/crowd-comparisons.csv", 8_931, 59, "GPT 4"),
        ("arena_counts_2024/chatbotarena_20240814.json", 1_670_250, 129, "llama-13b"),
        ("football/results.csv", 49_520, 337, "Brazil"),
        ("nascar2002/nascar2002.txt", 36, 83, "51"),
    ],
)
def test_public_logs_need_no_flags(read, data, path, votes, items, one):
    log = read.log(data / path)
    assert (log.counts().votes, len(log.items)) == (votes, items)
    assert one in log.items


@pytest.mark.parametrize(
    ("name", "votes"),
    [
        ("both-bad.jsonl", "s=o o>s s>o s<o o>s o=s"),
        ("winner-by-name.csv", "s<o a=s a>o o>s s>a"),
        ("names-like-numbers.csv", "12<012 nan>12.0 None=nan 012>None 12.0<12 1e3>12"),
        ("soft-preference.json", "o<s o=a o>a o>s"),
        ("swapped-games.jsonl", "a>o o=a a<s s<a"),
        ("share-row.jsonl", "s<o a=o a>s"),
        ("half-wins.csv", "4×a>o 3×o<s 1×o=s"),
        ("answer-value.csv", "s<o a>o o>s a<s"),
        ("three-scores.csv", "[o>a>s] [o>a=s]"),
    ],
)
def test_small_files(read, cases, name, votes):
    assert re.sub("assam|oolong|sencha", lambda tea: tea[0][0], read(cases / name)) == votes


def test_votes_that_were_not_blind_can_be_left_out(read, cases):
    path = cases / "share-row.jsonl"
    assert "1 row whose vote was not blind" in read.notes(path)
    assert read.notes(path).endswith("give --valid anony")
    assert read(path, valid="anony") == "sencha<oolong assam>sencha"
    assert "not blind" not in read.notes(path, valid="anony")


def test_a_missing_count_is_not_nought(read, cases):
    assert "line 3: '#N/A' in 'losses'" in read.error(cases / "missing-count.csv")
