import re

import pytest

from wakeduel.core.context import Wanted
from wakeduel.core.views import View


def test_a_spreadsheet_as_windows_saves_it(read, cases):
    votes = read(cases / "from-a-spreadsheet.csv")
    assert votes.replace("Crème brûlée", "c").replace("Gâteau", "g") == "c<g g>c g=c c>g"


def test_repeated_vote_ids(read, cases):
    path = cases / "repeated-vote-id.csv"
    assert read.log(path).extras["vote_id"] == ["k7", "k8", "k9"]
    assert read.notes(path)["repeated-id"]["rows"] == 2


def test_items_named_left_and_right(read, cases):
    assert read.readings(cases / "items-named-left-and-right.csv") == [
        "left<right right<left right>left",
        "left<right right>left right<left",
    ]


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
        ("share-row.jsonl", "s<o a>s"),
        ("half-wins.csv", "4×a>o 3×o<s 1×o=s"),
        ("answer-value.csv", "s<o a>o o>s a<s"),
        ("three-scores.csv", "[o>a>s] [o>a=s]"),
    ],
)
def test_small_files(read, cases, name, votes):
    assert re.sub("assam|oolong|sencha", lambda tea: tea[0][0], read(cases / name)) == votes


def test_votes_that_were_not_blind_can_be_left_out(read, cases):
    path = cases / "share-row.jsonl"
    assert read.notes(path)["not-blind"]["rows"] == 1
    assert read(path) == read(path, valid="anony") == "sencha<oolong assam>sencha"
    assert read(path, valid="none") == "sencha<oolong assam=oolong assam>sencha"


def test_a_missing_count_is_not_nought(read, cases):
    assert read.fault(cases / "missing-count.csv") == ("missing-count", 3)


def initials(votes):
    return re.sub("alder|birch|cedar|elm|fir", lambda tree: tree[0][0], votes)


@pytest.mark.parametrize(
    ("name", "votes"),
    [
        ("both-sides.csv", "a>b a=c b>c"),
        ("failed-grade.csv", "a>b b<a a>b"),
        ("crowd-batch.csv", "a>b a>b b<a"),
        ("ballots.soi", "4×[a>b>c] 3×[b>c>a] 1×[c>a>b]"),
        ("short-ballots.soi", "300×[a>b=c] 60×[b>a>c] 40×[b>c>a]"),
        ("zero-is-unranked.csv", "a>b [a>c>e] [b>a>c] [a>b>c>e] b>c"),
        ("listening-test.csv", "[a>b>c] [a=b>c] [a>b>c]"),
        ("long-choices.csv", "car>train [train>bus=car] car>bus"),
    ],
)
def test_files_that_need_no_options(read, cases, name, votes):
    assert initials(read(cases / name)) == votes


@pytest.mark.parametrize(
    ("name", "fault", "offers"),
    [
        ("stray-quote.csv", ("stray-quote", 3), []),
        ("answers-only.csv", ("no-items", 1), []),
        (
            "frequency-in-hertz.csv",
            ("count-or-not", 1),
            [{"count": "none"}, {"count": "frequency"}],
        ),
        ("review-status.csv", ("whose-status", 3), [{"valid": "none"}, {"valid": "review_status"}]),
        ("weighted.csv", ("weight-or-not", 1), [{"weight": "weight"}, {"weight": "none"}]),
        ("doubles.csv", ("teams", 1), [{"winner": "winner1+winner2", "loser": "loser1+loser2"}]),
    ],
)
def test_files_that_get_a_question(read, cases, name, fault, offers):
    assert read.fault(cases / name) == fault
    found = read.error(cases / name).fields.get("offers", [])
    assert [offer.fields["options"] for offer in found] == offers


def test_weights_leave_the_votes_as_many(read, cases):
    log = read.log(cases / "weighted.csv", weight="weight")
    assert (log.count(), log.weight.tolist()) == (3, [0.1, 0.2, 1.7])


def test_a_time_in_the_future_never_counts(read, cases):
    path = cases / "far-future.csv"
    for wanted in (
        Wanted(time=True),
        Wanted(everything=True),
        View.from_keywords(half_life=3).wanted,
    ):
        assert read.fault(path, wanted=wanted) == ("future-time", 6)
    assert read.notes(path)["future-time"]["line"] == 6
    assert read.log(path).context.time is None
