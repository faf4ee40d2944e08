"""A refusal for ambiguity offers flags, and each line of them reads the file."""

import json

import polars as pl
import pytest


@pytest.mark.parametrize(
    ("table", "votes"),
    [
        ("a,b,winner / A,B,A / B,A,A", ["A>B B>A", "A>B B<A"]),
        ("a,b,winner / p,q,p / tie,p,tie", ["p>q tie>p"]),
        ("a,b,label / p,q,0 / q,r,1", ["p>q q<r", "p<q q>r"]),
        ("item1,item2,y / 1,2,1 / 2,3,0", ["1<2 2>3", "1>2 2<3"]),
        ("listener,p,q,r / u,100,20,70 / v,95,25,60", ["[p>r>q] [p>r>q]", "[q>r>p] [q>r>p]"]),
        ("a,b,winner / p,q,1", ["p<q", "p>q"]),
        ("a,b,winner / p,q,t / p,q,f", ["p<q p>q", "p>q p<q"]),
        ("a,b,winner / p,q,-1 / p,q,1 / p,q,tie", ["p>q p<q p=q", "p<q p>q p=q"]),
        ("a,b,winner / p,q,a / p,q,b / p,q,meh", ["p>q p<q p=q"]),
        ("a,b,human_winner,gpt4_winner / p,q,a,b", ["p>q", "p<q"]),
        ("a,b,winner,winner / p,q,a,b", ["p>q", "p<q"]),
        ("left,left,right,winner / p,r,q,left", ["p>q", "r>q"]),
        ("a,b,outcome_x,outcome_y / p,q,A,B", ["p>q", "p<q"]),
        ("a,b,winner_1,winner_2,winner_3 / p,q,p,p,q", ["p>q", "p>q", "p<q"]),
        ("a,b,winner_x,winner_y / p,q,0,1 / p,q,1,1", ["p>q p<q", "p<q p>q", "p<q p<q"]),
        ("a,b,winner,wins_a,wins_b / p,q,a,7,2", ["p>q", "7×p>q 2×p<q"]),
        ("a,b,winner,is_tie / p,q,b,1", ["p<q"]),
        ("a,b,score_a,score_b,human_winner / p,q,2,1,b", ["p<q", "p>q"]),
        ("a,b,goals_a,goals_b,points_a,points_b / p,q,1,0,0,1", ["p>q", "p<q"]),
        ("a,b,winner,weight / p,q,a,3", ["p>q", "3×p>q", "p>q"]),
        ("winner,loser,count / p,q,many", ["p>q"]),
        ("vote_id,winner,loser / 1,p,q / 1,q,p", ["p>q q>p"]),
        ("winner,loser,valid / p,q,perhaps", ["p>q"]),
        ("winner,loser / tie,q", ["tie>q"]),
        ("team1,team2,player1,player2,winner / s,t,p,q,2", ["s<t", "p<q", "s+p<t+q"]),
        ("Sieger,Verlierer / p,q", ["p>q", "q>p"]),
        ("model_a,model_b,rank_a,rank_b / p,q,1,2 / p,q,3,1", ["p>q p<q"]),
        ("a,b,lean / p,q,-2 / p,q,0 / p,q,3 / p,q,1", ["p>q p=q p<q p<q", "p<q p=q p>q p>q"]),
        ("model_0,model_1,better_id,safer / p,q,0,yes / p,q,1,yes", ["p>q p<q"]),
        ("u,v,k / p,q,4", ["4×p>q"]),
        ("a,b,Which came first? / p,q,A", ["p>q"]),
        # Two questions at once, and names that a shell would trip over.
        ("my cup,$glass,it's `liked` / p,q,0 / q,p,1", ["p>q q<p", "p<q q>p"]),
        ("a,b,label,weight / p,q,0,3 / p,q,1,5", ["p>q p<q", "3×p>q 5×p<q", "p>q p<q"]),
        ('a,b,"Shown\nfirst?" / p,q,A', ["p>q"]),
    ],
)  # fmt: skip
def test_each_offer_gives_its_votes(read, table, votes):
    assert read.readings(table.replace(" / ", "\n")) == votes


def test_an_offer_repeats_the_flags_that_were_given(read):
    offers = read.offers("u,v,liked\np,q,0\nP,q,1\n", left="u", right="v", names="exact")
    assert offers[0] == {
        **{"left": "u", "right": "v", "outcome": "liked"},
        **{"left_value": "0", "right_value": "1", "names": "exact"},
    }


@pytest.mark.parametrize(
    "table", ["p,q\nq,r\n", "Team,W,L\np,3,1\nq,1,3\n", "a,b,winner\np,q,a\np,q,aa\n"]
)
def test_nothing_is_offered_that_would_misread(read, table):
    assert not read.offers(table)


def test_the_small_cases(read, cases):
    assert read.readings(cases / "accepted-index.csv") == [
        "oolong<sencha oolong>sencha sencha>oolong sencha<oolong",
        "oolong>sencha oolong<sencha sencha<oolong sencha>oolong",
    ]
    assert read.readings(cases / "merged-winners.csv") == [
        "sencha<oolong oolong=assam assam>sencha",
        "sencha>oolong oolong=assam assam>sencha",
    ]
    path = cases / "item-in-two-columns.csv"
    at_a_size, plain = read.offers(path)
    assert at_a_size == {"left": "filter1+size1", "right": "filter2+size2"}
    log = read.log(path, **at_a_size)
    assert (len(log.left), log.items) == (5, ("blur+3", "blur+5", "median+3", "median+5"))
    assert read(path, **plain) == "blur>median blur<median median>blur"


@pytest.mark.parametrize("form", [pl.DataFrame.write_csv, pl.DataFrame.write_ndjson, pl.DataFrame])
def test_a_long_source_gets_offers_from_its_first_rows(read, form):
    frame = pl.DataFrame(
        {"cup": ["p", "q"] * 9000, "glass": ["q", "p"] * 9000, "liked": [0, 1] * 9000}
    )
    assert [set(x.split()) for x in read.readings(form(frame))] == [{"p>q", "q<p"}, {"p<q", "q>p"}]


def test_each_list_of_votes_is_offered(read):
    lists = {"day 1": [{"winner": "p", "loser": "q"}], "day 2": [{"winner": "q", "loser": "p"}]}
    assert read.readings(json.dumps(lists)) == ["p>q", "q>p"]


def test_an_offer_shows_its_first_vote(read):
    error = read.error("a,b,label\np,q,0\nq,r,1\n")
    assert [offer.fields["vote"] for offer in error.fields["offers"]] == ["p > q", "q > p"]
    assert str(error).splitlines()[1:] == [f"  {offer}" for offer in error.fields["offers"]]


def test_without_an_offer_the_missing_role_is_named(read):
    fields = read.error("model_a,model_b,turn,text,more\np,q,1,hi,ho\n").fields
    assert fields["role"] == "outcome"


def test_listeners_are_not_set_against_trials(read):
    rows = [
        f"{who},{clip},{codec},{mark}"
        for who in ("ann", "bob", "cy")
        for clip in ("rain", "door")
        for codec, mark in (("p", 80), ("q", 55), ("r", 20))
    ]
    offers = read.offers("\n".join(["hoerer,klang,verfahren,punkte", *rows]))
    assert offers[0] == {"entrant": "verfahren", "score": "punkte", "vote_id": "hoerer+klang"}
    assert len(offers) <= 3


@pytest.mark.parametrize(
    "table",
    [
        "w_elo,b_elo,w_result,b_result / 9,8,win,lost / 7,9,lost,win / 8,6,win,lost",
        "who,m1,m2,m3,m4 / p,2,3,2,3 / q,1,1,3,2 / r,3,2,1,1",
        "wine,ann,bob,cy / p,7,8,7 / q,8,6,6 / r,6,7,9",
        'judge,step,decision,took / u,s,"1,2 -> 2,1",31 / u,t,"1,3 -> 1,3",17',
    ],
)
def test_results_voters_and_arrows_are_not_offered_as_items(read, table):
    error = read.error(table.replace(" / ", "\n"))
    assert (error.code, error.fields["offers"]) == ("missing-role", [])


def test_an_arrow_is_no_order(read):
    assert read.fault("voter,ranking\nu,p -> q\n") == ("bad-order", 2)


def test_offers_that_begin_alike_show_where_they_differ(read):
    offers = read.error("a,b,winner_x,winner_y\np,q,p,p\nq,r,q,r\n").fields["offers"]
    assert [x.partition("# ")[2] for x in offers] == [
        "first vote: p > q; vote 2: q > r",
        "first vote: p > q; vote 2: r > q",
    ]


def test_a_header_is_asked_for_only_where_it_may_be_missing(read):
    assert "no header" in str(read.error("p,q\nq,r\n"))
    assert "no header" not in str(read.error("town,size\np,3\nq,4\n"))


def test_the_first_note_names_the_weight_and_tells_long_headings_apart(read):
    assert "weighted by 'pull'" in read.log("winner,loser,pull\np,q,2\n", weight="pull").notes[0]
    header = ",".join(f"Rank these {'very ' * 20}fine trees [{x}]" for x in ("ash", "elm", "oak"))
    note = read.log(f"{header}\n1,2,3\n").notes[0]
    assert "[ash]" in note
    assert "[oak]" in note
