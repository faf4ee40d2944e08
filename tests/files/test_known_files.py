import pytest


def test_the_small_cases(read, cases):
    assert read(cases / "both-bad.jsonl") == "alder>birch birch<alder alder<birch alder=birch"
    assert read(cases / "winner-by-name.csv") == "alder>birch birch<alder birch>cedar cedar=alder"
    assert read(cases / "three-nil.csv") == "alder>birch alder>birch alder>birch"
    assert read(cases / "names-like-numbers.csv") == "007>7 7>7.0 NA<null NA=007 7.0>null"
    assert read.log(cases / "two-islands.csv").counts().pair_votes.tolist() == [12, 12]
    assert read(cases / "from-a-spreadsheet.csv") == (
        "Café Noir>Müller Mild Müller Mild<Café Noir Café Noir=Müller Mild"
    )


def test_repeated_vote_ids(read, cases):
    log = read.log(cases / "repeated-vote-id.csv")
    assert log.extras["vote_id"] == ["v1", "v2"]
    assert "Left out 2 rows: repeats" in log.notes[1]


def test_items_named_left_and_right(read, cases):
    path = cases / "items-named-left-and-right.csv"
    assert "--outcome-is" in read.error(path)
    assert read(path, outcome_is="side") == "right>left left>right"
    assert read(path, outcome_is="name") == "right<left left>right"


@pytest.mark.parametrize(
    ("path", "votes", "items", "one"),
    [
        ("arena33k/human.jsonl", 26_919, 20, "gpt-4"),
        ("llmfao/crowd-comparisons.csv", 8_931, 59, "GPT 4"),
        ("arena_counts_2024/chatbotarena_20240814.json", 1_670_250, 129, "llama-13b"),
        ("football/results.csv", 49_520, 337, "Brazil"),
    ],
)
def test_public_logs_need_no_flags(read, data, path, votes, items, one):
    log = read.log(data / path)
    assert (log.counts().votes, len(log.items)) == (votes, items)
    assert one in log.items


@pytest.mark.parametrize(
    ("name", "votes"),
    [
        ("soft-preference.json", "a>b a<b a<b a<b a=b"),
        ("swapped-games.jsonl", "a<b b>a a<b b>a a=b b>a"),
        ("share-row.jsonl", "a>b a>b a<b"),
        ("half-wins.csv", "2×a>b 1×a<b 1×a=b 3×b>cedar 1×b<cedar"),
        ("answer-value.csv", "a>b a<b b<a"),
    ],
)
def test_other_tools_files(read, cases, name, votes):
    assert read(cases / name).replace("alder", "a").replace("birch", "b") == votes


def test_votes_that_were_not_blind_can_be_left_out(read, cases):
    path = cases / "share-row.jsonl"
    assert "1 row whose vote was not blind" in read.notes(path)
    assert read.notes(path).endswith("give --valid anony")
    assert read(path, valid="anony") == "alder>birch alder>birch"
    assert "not blind" not in read.notes(path, valid="anony")


def test_files_that_must_be_refused(read, cases):
    assert "line 2: '#N/A' in 'wins'" in read.error(cases / "missing-count.csv")
