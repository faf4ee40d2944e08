import numpy as np
import pytest

import wakeduel as wd
from tests.files.samples import lines
from wakeduel.core.context import Wanted

NAMES = "".join(f"# ALTERNATIVE NAME {at}: {x}\n" for at, x in enumerate("pqr", 1))
ELECTIONS = [
    "rank1,rank2,rank3\n" + "p,,\n" * 180 + "q,r,p\n" * 80 + "r,q,p\n" * 40,
    "ranking,count\np,180\nq>r>p,80\nr>q>p,40\n",
    "rank_p,rank_q,rank_r,count\n1,,,180\n3,1,2,80\n3,2,1,40\n",
    lines(
        "ballot,name,rank,count / 1,p,1,180 / 2,q,1,80 / 2,r,2,80 / 2,p,3,80 / 3,r,1,40 / 3,q,2,40"
    ),
    NAMES + "180: 1\n80: 2,3,1\n40: 3,2,1\n",
]


@pytest.mark.parametrize(
    ("text", "votes"),
    [
        ("first,second,third / p,q, / ,, / r,s,q", "[p>q>r=s] [r>s>q>p]"),
        ("race,name,place / 1,p,1 / 1,q, / 2,r,1 / 2,q,DNF / 3,p,", "[p>q=r] [r>p=q]"),
        ("a,b,c,rank_a,rank_b,rank_c / p,q,r,,1, / p,s,,2,1,", "[q>p=r] p<s"),
        ("rank_p,rank_q,rank_r / 1,, / ,, / 2,1,", "[p>q=r] [q>p>r]"),
    ],
)
def test_unranked_last(read, text, votes):
    assert read(lines(text), unranked="last") == votes


def test_an_alternative_that_nobody_ranks_is_last_too(read):
    assert read(NAMES + "2: 2,1\n", unranked="last") == "2×[q>p>r]"


def test_an_unlisted_item_has_no_features(read):
    text = lines("race,name,place,age / 1,p,1,20 / 1,q,2,30 / 2,r,1,40")
    log = read.log(text, unranked="last", wanted=Wanted(everything=True))
    np.testing.assert_equal(log.rankings.features["age"], [20, 30, np.nan, 40, np.nan, np.nan])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("first,second,third / p,q, / r,q,p", True),
        ("voter,item,rank / u,p,1 / u,q,2 / v,r,1 / v,q,2", True),
        ("rank_p,rank_q,rank_r / 1,2,", True),
        ("first,second,third / p,q,r / r,q,p", False),
        ("race,item,rank / u,p,1 / u,q,2 / v,r,1 / v,q,2", False),
        ("a,b,c,winner / p,q,r,p / p,q,s,s", False),
    ],
)
def test_the_flag_is_named_where_ballots_list_only_some(read, text, named):
    assert ("absent" in read.notes(lines(text))) == named


def test_refusals(read):
    assert read.error("winner,loser\np,q", unranked="last").code == "no-rankings"
    assert read.error("winner,loser\np,q", unranked="first").code == "bad-option"
    many = "first,second,third\n" + "".join(f"p{x},q{x},r{x}\n" for x in range(400))
    assert read.error(many, unranked="last").fields["items"] == 1200


@pytest.mark.parametrize("text", ELECTIONS, ids=range(len(ELECTIONS)))
def test_ballots_of_one_name_count_or_get_a_question(read, text):
    if text.startswith(("rank_p", "#")):  # which list the candidates
        assert read.log(text).count() == 300
    else:
        assert read.offers(text) == [{"unranked": "last"}, {"unranked": "absent"}]
    assert read.log(text, unranked="absent").count() == 120
    board = wd.rank(read.path, unranked="last")
    assert board.votes == 300
    assert {row.item: row.wins for row in board.rows} == {"p": 360, "q": 200, "r": 160}
