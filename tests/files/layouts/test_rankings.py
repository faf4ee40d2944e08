import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files.samples import lines, workbook
from wakeduel.core.context import Wanted
from wakeduel.core.rankings import Ranking
from wakeduel.core.votes import RIGHT

EVERYTHING = Wanted(everything=True)


def offered(read, text):
    found = read.offers(lines(text))
    return [" ".join(f"{name}={value}" for name, value in x.items()) for x in found]


@pytest.mark.parametrize(
    ("text", "votes"),
    [
        # A row for each entrant.
        ("Rider Heat Place / p 1 2 / q 1 1 / r  1 3 / r 2 1 / p 2 2", "[q>p>r] r>p"),
        ("race_id,name,position / 9,p,T1 / 8,p,2nd / 9,q,T1 / 8,q,1st / 9,r,3.", "[p=q>r] q>p"),
        ("game;player;points / 1;p;2,5 / 1;q;10 / 1;r;-2", "[q>p>r]"),
        ("race,driver,pos / 1,p,DNF / 1,q,1 / 1,r,DNS / 1,s, / 1,t,DSQ", "[q>p=t]"),
        ("race,driver,pos,status / 1,p,,Retired / 1,q,1,OK / 1,r,3,DNS / 1,s,2,", "[q>s>p]"),
        ("race,driver,place / 1,p,0 / 1,q,2 / 1,r,1", "[p>r>q]"),
        ("race,name,place / 1,p,1 / 1,q,0 / 2,p,1 / 2,q,2", "p>q"),
        ("race,driver,place / 1,p,1 / 2,p,2 / 2,q,1 / 3,p,DNF / 3,q,DNF", "q>p"),
        ("race,driver_id,driver,team,place / 1,7,p,t,2 / 1,8,q,t,1", "q>p"),
        ("race,driver,place,points,q1,q2 / 1,p,2,0,a,b / 1,q,1,9,c,d / 1,r,3,0,e,f", "[q>p>r]"),
        ("season,race,driver,place / 01,1,p,1 / 01,1,q,2 / 02,1,r,1 / 02,1,s,2", "p>q r>s"),
        (
            "race,date,horse,place / 1,2024-05-01,p,1 / 1,2024-05-01,q,2 / "
            "1,2024-05-02,r,1 / 1,2024-05-02,s,2",
            "p>q r>s",
        ),
        ("voter,item,rank / u,p,1 / u,q,2 / v,p,2 / v,q,1", "p>q q>p"),
        ("rater,task,model,rank / u,1,p,1 / u,1,q,2 / v,1,p,2 / v,1,q,1", "p>q q>p"),
        ("set,option,chosen / 1,p,0 / 1,q,1 / 1,r,0 / 2,p,0 / 2,q,0", "[q>p=r]"),
        ("set,item,best,worst / 1,p,0,1 / 1,q,1,0 / 1,r,0,0 / 1,s,0,0", "[q>r=s>p]"),
        ("ballot,name,rank,count / 1,p,1,4 / 1,q,2,4 / 2,q,1,7 / 2,p,2,7", "4×p>q 7×q>p"),
        ("race,name,place / 1,Pat,1 / 1,q,2 / 2,PAT ,1 / 2,q,2 / Exported today,,", "Pat>q Pat>q"),
        ("race,name,place / 1,p,1 / １,q,2", "p>q"),
        # Columns of names.
        ("team1,team2,team3,score1,score2,score3 / p,q,r,1,5,1 / p,q,,2,1,", "[q>p=r] p>q"),
        ("model_a,model_b,model_c,rank_a,rank_b,rank_c / p,q,r,2,3,1", "[r>p>q]"),
        ("p1,place1,p2,place2,p3,place3,p4,place4 / p,2,q,DNF,r,1,NA,NA", "[r>p>q]"),
        ("Team,Score,Team,Score,Team,Score / p,1,q,3,r,2", "[q>r>p]"),
        ("model_a,model_b,model_c,model_d,winner / p,q,r,s,model_d / p,q,r,s,D", "[s>p=q=r] " * 2),
        ("item1,item2,item3,choice / p,q,r,3 / p,q,r,tie / p,q,r,", "[r>p=q] [p=q=r]"),
        ("item_0,item_1,item_2,label / p,q,r,0", "[p>q=r]"),
        ("left,middle,right,winner / p,q,r,right / p,q,r,middle", "[r>p=q] [q>p=r]"),
        ("a,b,c,ranking / p,q,r,C>A=B / p,q,r,B>C>A", "[r>p=q] [q>r>p]"),
        ("model_a,model_b,model_c,winner_a,winner_b,winner_c / p,q,r,0,0,1", "[r>p=q]"),
        ("item_a,item_b,item_c,votes_a,votes_b,votes_c / p,q,r,4,0,2", "4×[p>q=r] 2×[r>p=q]"),
        ("a,b,c,winner,count / p,q,r,q,5 / p,p,r,r,1", "5×[q>p=r]"),
        ("vote_id,a,b,c,winner / 1,p,q,r,q / 1,r,q,p,q", "[q>p=r]"),
        ("a,b,c,winner / p,q,r,q / Exported today", "[q>p=r]"),
        # Best and worst.
        ("item1,item2,item3,item4,best,worst / p,q,r,s,r,p / p,q,r,s,,q", "[r>q=s>p] [p=r=s>q]"),
        ("Option A,Option B,Option C,Most,Least / p,q,r,2,1 / p,q,r,1,1", "[q>r>p]"),
        ("item1,item2,item3,best,worst / 11,12,13,13,11", "[13>12>11]"),
        ("a,b,c,winner,loser / p,q,r,q,p", "[q>r>p]"),
        # In order.
        ("first,second,third / p,q,", "p>q"),
        ("first,second,third / p,q,r / q,p", "[p>q>r] q>p"),
        ("voter,rank1,rank2,rank3 / u,p,undervote,r / v,r,q,p", "p>r [r>q>p]"),
        ("1st choice,2nd choice,3rd choice / p,q,r", "[p>q>r]"),
        ("event,gold,silver,bronze / e,p,q,r", "[p>q>r]"),
        ("winner,runner_up,third / p,q,r", "[p>q>r]"),
        ("rank1,rank2,rank3,winner / p,q,r,p", "[p>q>r]"),
        ("rank1,rank2,rank3 / 40,7,2", "[40>7>2]"),
        ("winner,loser,loser2 / p,q,r / p,q,", "[p>q=r] p>q"),
        ("winner,loser1,loser2,loser3 / p,q,r,s", "[p>q=r=s]"),
        ("voter,ranking / u,q > p = r / v,p;r;q; / w,", "[q>p=r] [p>r>q]"),
        # A column for each item.
        ("id,Rank these [p],Rank these [q],Rank these [r] / 1,2,3,1 / 2,1,,2", "[r>p>q] p>r"),
        ("p_rank,q_rank,r_rank / 3rd,1st,2nd", "[q>r>p]"),
    ],
)
def test_layouts_need_no_flags(read, text, votes):
    assert read(lines(text)) == votes.strip()
    assert read.log(lines(text), wanted=EVERYTHING).count() == read.log(lines(text)).count()


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("race,name,time / 1,p,1:02.5 / 1,q,59.9", ["place=time", "score=time"]),
        ("race,name,rank,score / 1,p,1,3 / 1,q,2,8", ["place=rank", "score=score"]),
        ("query,doc,position,clicked / 1,p,1,0 / 1,q,2,1", ["place=position", "score=clicked"]),
        ("set,alt,choice / 1,1,0 / 1,2,1", ["entrant=alt"]),
        ("rank_p,rank_q,rank_r / 1,0,2", ["place=rank_p+rank_q+rank_r", "unranked=absent"]),
        ("race,pool,name,place / 1,u,p,1 / 1,u,q,2 / 1,v,p,2 / 1,v,q,1", ["vote_id=race+pool"]),
        (
            "race,class,name,place / 1,u,p,1 / 1,u,q,2 / 1,v,r,2 / 1,v,s,1",
            ["vote_id=race+class", "vote_id=race"],
        ),
        ("a,b,c,time_a,time_b,time_c / p,q,r,3,1,2", ["place=time_a", "score=time_a"]),
        ("a,b,c,pos_a,pos_b,pos_c,winner / p,q,r,1,2,3,q", ["outcome=winner", "place=pos_a"]),
        ("item1,item2,item3,best / 2,3,1,1", ["outcome_is=side", "outcome_is=name"]),
        ("choice1,choice2,choice3 / p,q,r", ["winner=choice1"]),
        ("rank1,rank2,rank3 / 2,3,1", ["winner=rank1", "place=rank1+rank2+rank3"]),
        ("id,p,q,r / 1,2,3,1 / 2,1,2,3", ["place=p+q+r", "score=p+q+r"]),
    ],
)  # fmt: skip
def test_what_is_unclear_gets_flags(read, text, flags):
    assert sorted(offered(read, text)) == sorted(flags)


def test_flags_say_whether_low_or_high_is_better(read):
    times = lines("race,name,time / 1,p,1:02.5 / 1,q,59.9 / 1,r,1:00:00")
    assert read(times, place="time") == "[q>p>r]"
    assert read(times, score="time") == "[r>p>q]"
    other = lines("lauf,vor,nach,platz / 1,p,x,2 / 1,q,y,1 / 2,p,x,1 / 2,q,y,2")
    assert read(other, entrant="vor+nach", vote_id="lauf", place="platz") == "q+y>p+x p+x>q+y"
    assert "vote_id" not in read.log(other, entrant="vor", vote_id="lauf", place="platz").extras
    assert read.error(other, place="platz").fields["role"] == "entrants"
    assert read(lines("choice1,choice2,choice3 / p,q,r"), winner="choice1") == "[p>q>r]"


def test_qualtrics_names_the_items_under_its_header(read):
    text = lines(
        "StartDate,ResponseId,Q1_1,Q1_2,Q1_3 / Start Date,Response ID,Sort - p,Sort - q,Sort - r / "
        "2024-01-01,R_1,2,3,1"
    )
    assert read.offers(text)[0] == {"place": "Q1_1+Q1_2+Q1_3"}
    assert read(text, place="Q1_1+Q1_2+Q1_3") == "[r>p>q]"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("race,name,place / 1,p,1 / 1,q,soon", ("bad-number", 3)),
        ("race,name,place / 1,p,1 / 1,p,2", ("entrant-twice", 3)),
        ("race,name,place / 1,p,1 / ,q,2", ("no-vote-named", 3)),
        ("race,name,place / 1,p,1 / #N/A,q,2", ("no-vote-named", 3)),
        ("race,name,place / 1,p,1 / 1,,2", ("no-item", 3)),
        ("race,name,place / 1,p,1 / 1,2 / 1,q,3", ("short-row", 3)),
        ("race,name,place / 1,p,1 / 1,#REF!,2", ("spreadsheet-error", 3)),
        ("race,name,place / 1,p,1 / 2,q,1", ("no-votes", None)),
        ("Pos,Team,Points / 1,p,9 / 2,q,3", ("missing-role", 1)),
        ("p1,p2,p3,score1,score2,score3 / p,q,r,1,2,3 / p,q,2,1", ("short-row", 3)),
        ("p1,p2,p3,score1,score2,score3 / p,q,r,1,2,3 / p,,r,1,2,3", ("no-item", 3)),
        ("a,b,c,winner / p,q,r,p / p,q,r,s", ("unknown-entrant", 3)),
        ("a,b,c,winner / p,q,r,A / p,q,,C", ("unknown-entrant", 3)),
        ("a,b,c,winner / p,q,r,0", ("unknown-entrant", 2)),
        ("a,b,c,ranking / p,q,r,p>q>p", ("unknown-entrant", 2)),
        ('a,b,c,ranking / p,q,r,"[2,3,1]"', ("unknown-entrant", 2)),
        ("vote_id,a,b,c,winner / 1,p,q,r,q / 1,p,q,s,q", ("id-reused", 3)),
        ("winner,loser,loser2 / p,q,r / ,q,r", ("no-item", 3)),
        ("school,art_rank,law_rank,all_rank / p,14,3,7", ("bad-place", 2)),
    ],
)  # fmt: skip
def test_faults_are_named(read, text, problem):
    assert read.fault(lines(text)) == problem


def test_limits(read):
    large = [{"race": 1, "name": n, "place": n} for n in range(1, 1002)]
    many = [{"race": n // 2, "name": n, "score": n} for n in range(5002)]
    assert [read.error(x).code for x in (large, many)] == ["large-vote", "ids-as-items"]


def test_the_notes_say_what_was_done(read):
    text = "year,race,name,place / 1,1,p,DNF / 1,1,q,1 / 1,1,r, / 1,2,p,1 / 2,1,p,1 / 2,1,q,2"
    notes = read.notes(lines(text))
    assert notes.pop("read")["how"].fields["votes"] == ["year", "race"]
    lines_ = {code: fields["line"] for code, fields in notes.items()}
    assert lines_ == {"did-not-finish": 2, "absent": 4, "single-item": 5}


def test_a_time_for_each_entrant_does_not_split_a_race(read):
    text = lines("race,name,place,timestamp / 1,p,1,2024-05-01T10:00 / 1,q,2,2024-05-01T10:01")
    assert read(text) == "p>q"


def test_an_order_that_was_not_shown_is_no_side(read):
    log = read.log(lines("race,name,place / 1,p,3 / 1,q,2 / 1,r,1 / 2,p,2 / 2,q,1"))
    assert RIGHT not in log.pieces.log.outcome
    shown = read.log(lines("a,b,c,winner / p,q,r,r"))
    assert shown.rankings.at(0, shown.items) == Ranking(("p", "q", "r"), (2, 2, 1))


def test_context_beside_columns_of_names(read):
    text = lines(
        "vote_id,judge,date,topic,model_a,model_b,model_c,winner,length_a,length_b,length_c / "
        "v1,u,2024-01-02,art,p,q,r,model_c,1,2,3 / v2,w,2024-01-03,law,,q,r,model_b,,5,6"
    )
    for wanted in (EVERYTHING, Wanted(labels=("topic",), features=("length",))):
        log = read.log(text, wanted=wanted)
        labels = {name: label.values for name, label in log.context.labels.items()}
        assert labels.items() >= {"voter": ("u", "w"), "topic": ("art", "law")}.items()
        assert log.context.features["length"].tolist() == [[1, 2], [5, 6]]
        assert log.rankings.features["length"].tolist() == [1, 2, 3]
        assert log.extras["vote_id"] == ["v1", "v2"]
        assert np.diff(log.context.time).tolist() == [86_400 * 10**6]
    answers = lines("a,b,c,winner,answer_a,answer_b,answer_c / p,q,r,p,xx,x,xxx")
    assert read.log(answers, wanted=EVERYTHING).rankings.features["length"].tolist() == [2, 1, 3]
    two = lines("a,b,c,winner,cost_a,cost_b / p,q,r,p,1,2")
    assert read.error(two, wanted=Wanted(features=("cost",))).code == "unmatched-feature"


def test_context_beside_a_row_for_each_entrant(read):
    text = lines(
        "vote_id,rater,segment,name,team,rank,cost,heat_c / "
        "v,u,phone,p,t,3,1,20 / v,u,phone,q,t,1,2,20 / v,u,phone,r,k,2,3,20"
    )
    log = read.log(text, wanted=EVERYTHING)
    assert log.context.labels.keys() >= {"voter", "segment"}
    assert log.extras["vote_id"] == ["v"]
    assert log.rankings.features["cost"].tolist() == [2, 3, 1]
    assert log.context.features["heat_c"].tolist() == [20]
    assert "team" not in log.context.labels
    assert log.notes[-1].fields["names"] == ["team"]
    assert read.error(text, wanted=Wanted(labels=("team",))).code == "no-label"


def test_every_source_reads_alike(read):
    rows = [("race", "name", "place"), (1, "p", 2), (1, "q", None), (1, "r", 1), (1, "s", 3)]
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    sources = rows, records, json.dumps(records), workbook(results=rows)
    for source in (*sources, pl.DataFrame(records), pd.DataFrame(records)):
        assert read(source) == "[r>p>s]"


def test_lists(read):
    votes = [{"models": [*"pq"], "winner": "q"}, {"models": [*"pqr"], "winner": "r"}]
    assert read(votes) == read(pl.DataFrame(votes)) == "p<q [r>p=q]"
    orders = [["q"], ["r", "q"], [["p", "q"], "r"]]
    assert read([{"shown": [*"pqr"], "ranking": x} for x in orders]) == "[q>p=r] [r>q>p] [p=q>r]"
    assert read([{"ranking": x} for x in orders], unranked="absent") == "r>q [p=q>r]"
    assert read([{"players": [*"pqr"], "scores": [1, 3, 2]}]) == "[q>r>p]"
    assert read.error([{"players": [*"pqr"], "scores": [1, 3]}]).code == "bad-list"


def test_tuples(read):
    votes = [([*"pqr"], ["q"]), ("p", "q", "left"), ([*"pqrs"], ["s"], "p"), ([1, 2], [2])]
    assert read(votes) == "[q>p=r] p>q [s>q=r>p] 1<2"
    assert read([([*"pqr"], ["q"], "p")]) == "[q>r>p]"
    assert read.fault([votes[1], ([*"pqr"], ["z"])]) == ("bad-record", 2)
    assert read.fault([votes[0], ("p", "q")]) == ("bad-record", 2)


@given(
    st.lists(st.dictionaries(st.sampled_from("pqrst"), st.integers(1, 4), min_size=2), min_size=1)
)
def test_long_and_wide_tables_give_the_same_rankings(read, races):
    long = [
        {"race": at, "name": x, "place": n}
        for at, race in enumerate(races)
        for x, n in race.items()
    ]
    wide = [{f"rank_{x}": race.get(x) for x in "pqrst"} for race in races]
    expected = [Ranking.of(sorted(race), [race[x] for x in sorted(race)]).order() for race in races]
    for source in (long, wide):
        votes = (vote.strip("[]").split(">") for vote in read(source).split())
        assert [[sorted(tied.split("=")) for tied in vote] for vote in votes] == expected


def test_best_and_worst_without_the_others(read):
    assert read(lines("respondent,best,worst / 0,p,q / 1,r,p")) == "p>q r>p"
    assert read(lines("set,item,chosen / 1,p,0 / 1,q,1 / 1,r,-1 / 1,s,0")) == "[q>p=s>r]"
    assert read.error(lines("fruit,best,worst / p,30,2 / q,4,11")).code == "totals"


@pytest.mark.parametrize("name", ["respondent", "evaluator", "heat", "zeile"])
def test_an_id_is_never_offered_as_a_count(read, name):
    text = f"{name},kept,sold" + "".join(f" / {x},{'pq'[x % 2]},{'qp'[x % 2]}" for x in range(9))
    assert offered(read, text) == ["winner=kept loser=sold", "winner=sold loser=kept"]


def test_a_note_says_that_the_highest_score_wins(read):
    text = lines("round,player,score / 1,p,68 / 1,q,70")
    assert "highest-wins" in read.notes(text)
    assert read(text, place="score") == "p>q"
    assert "highest-wins" not in read.notes(text, score="score")


def test_flags_are_offered_for_orders_and_races_under_any_heading(read):
    assert offered(read, "ID,Name,Sort / 1,,p;q;r; / 2,,r;q;p;") == ["outcome=Sort"]
    assert offered(read, "p>q>r / q>r>p / r>q>p") == []
    races = "Circuit,Position,{},Laps / a,1,p,5 / a,2,q,5 / b,1,q,5 / b,2,p,5"
    flags = "entrant={} place=Position vote_id=Circuit"
    assert offered(read, races.format("Driver")) == [flags.format("Driver")]
    assert flags.format("Pilot") in offered(read, races.format("Pilot"))


def test_a_lone_column_of_orders_is_not_split_at_its_spaces(read):
    assert read("ranking\np > q > r\nq > p = r\n") == "[p>q>r] [q>p=r]"


def test_spaces_still_separate_beside_a_comparison(read):
    assert read("left right outcome\np q A>B\nq r B>A\n") == "p>q q<r"


@pytest.mark.parametrize("stem", ["rank", "place", "position"])
def test_nought_beside_names_is_no_place(read, stem):
    table = f"player1,player2,player3,{stem}1,{stem}2,{stem}3\np,q,r,1,2,0\np,q,r,1,2,3\n"
    assert read(table) == "p>q [p>q>r]"


def test_a_ballot_may_have_two_choices(read):
    assert read("rank1,rank2\np,q\nq,r\n") == "p>q q>r"
    short = "rank1,rank2\np,q\nr\n"
    assert (
        read.readings(short) == read.readings(short, winner="rank1") == ["[p>q>r] [r>p=q]", "p>q"]
    )


def test_two_ranks_beside_names_are_no_ballot(read):
    assert read("home,away,rank1,rank2,winner\np,q,12,40,q\n") == "p<q"
    assert read.fault("heim,gast,rank1,rank2\np,q,12,40\n")[0] == "missing-role"


@pytest.mark.parametrize("mark", ";|")
def test_a_lone_column_of_orders(read, mark):
    assert read("ranking\nq;p;r\np;r;q\n".replace(";", mark)) == "[q>p>r] [p>r>q]"
    assert read.fault("Ranking\nu;v;k\np;q;4\n".replace(";", mark)) == ("missing-role", 2)


def test_a_choice_id_parts_the_votes(read):
    table = "choice_id,alternative,choice\n1,p,0\n1,q,1\n1,r,0\n2,p,1\n2,q,0\n2,r,0\n"
    assert read(table) == "[q>p=r] [p>q=r]"


def test_quotes_around_each_name_are_not_read_into_an_order(read):
    assert read.error('ranking\n"q";"p";"r"\n"p";"r";"q"\n').code == "header-reordered"
