# ruff: noqa: E501
import pytest

from tests.files.samples import lines


@pytest.mark.parametrize(
    "table",
    [
        "model_a,model_b,winner / p,q,model_a / q,r,model_b / r,p,tie (bothbad)",
        "MODELB,MODELA,WINNER / q,p,A / r,q,b / p,r,both_bad",
        "left,right,type / p,q,leftvote / q,r,rightvote / r,p,bothbad_vote",
        "Option 1,Option 2,Choice / p,q,Option 1 / q,r,2 / r,p,No preference",
        "model_1,model_2,verdict / p,q,[[A>>B]] / q,r,B>A / r,p,A=B",
        "model_a,model_b,vote / p,q,A is better / q,r,Model B is better / r,p,Both are bad",
        "wine_a,wine_b,preferred / p,q,P / q,r,r / r,p,draw",
        "left,right,winner / p,q,left / q,r,r / r,p,tievote",
        "left,right,loser / p,q,q / q,r,q / r,p,tie",
        "left_id,right_id,left_name,right_name,winner_id / 1,2,p,q,1.0 / 2,3,q,r,3 / 3,1,r,p,tie",
        "id,model_x,model_y,winner,left,right / 0,1,2,left,p,q / 0,2,3,right,q,r / 0,3,1,tie,r,p",
        "model_a,model_b,winner_model_a,winner_model_b,winner_tie / p,q,1,0,0 / q,r,0,1,0 / r,p,0,0,1",
        "model_a,model_b,b_won,a_won,tie / p,q,False,True,False / q,r,True,False,False / r,p,,,x",
        "HomeTeam,AwayTeam,FTHG,FTAG,FTR,HTHG,HTAG,HTR / p,q,1,0,H,0,0,D / q,r,0,2,A,0,0,D / r,p,1,1,D,1,0,H",
        "away_score,home_team,away_team,home_score / 9,p,q,10 / 2,q,r,1 / 0,r,p,0",
        "Visitor/Neutral,PTS,Home/Neutral,PTS / q,99,p,100 / r,3,q,2 / p,1,r,1",
        "Team,Score,Team,Score / p,2,q,1 / q,0,r,1 / r,1,p,1",
        "team1;team2;score1;score2 / p;q;1,5;1,25 / q;r;999,5;1.200,5 / r;p;½;0,5",
        "home,away,winner,home_goals,away_goals / p,q,p,1,1 / q,r,r,0,1 / r,p,,2,2",
        "Team 1,Team 2,FT / p,q,10-9 / q,r,0–1 / r,p,2:2",
        "home,away,result / p,q,1 / q,r,2 / r,p,X",
        "White,Black,Result,WhiteElo,BlackElo / p,q,1-0,1,2 / q,r,0-1,2,3 / r,p,1/2-1/2,3,1",
        "white,black,score / p,q,1 / q,r,0 / r,p,0.5",
        "white_id,black_id,winner / p,q,white / q,r,black / r,p,draw",
        "R_fighter,B_fighter,Winner / p,q,Red / q,r,Blue / r,p,Draw",
        "team,opponent,result / p,q,W / q,r,L / r,p,D",
        "team1,team2,toss_winner,result,winner / p,q,q,normal,p / q,r,q,normal,r / r,p,r,tie,tie",
        "p,q,left / q,r,right / r,p,tie",
    ],
)
def test_every_layout_gives_the_same_votes(read, table):
    assert read(lines(table)) == "p>q q<r r=p"


@pytest.mark.parametrize(
    "table",
    [
        "Option A,Option B,Which do you prefer? / p,q,Option A / q,r,Option B / r,p,About the same",
        "Design A,Design B,Preferred design / p,q,A / q,r,B / r,p,tie / r,p,I can't decide",
        "Wine 1,Wine 2,Favourite / p,q,p / q,r,r / r,p,tie",
        "model_a,model_b,verdict / p,q,[[A]] / q,r,[[B]] / r,p,[[C]]",
        "generator_1,generator_2,preference / p,q,1.0 / q,r,2.0 / r,p,1.5",
        "model_a_name,model_b_name,chosen_model_name,both_equal / p,q,p,False / q,r,r,False / r,p,,True / p,r,,",
        "model_1,model_2,g1_winner,g2_winner,g1_judgment / p,q,model_1,model_1,[[A]] / q,r,model_2,model_2,[[B]] / r,p,model_1,model_2,[[A]] / r,p,error,tie,",
        "Team,Opponent,Result / p,q,W 2-1 / q,r,L 3-1 (OT) / r,p,T 1-1",
        "away_team,away_score,home_team,home_score,result / q,17,p,18,1 / r,17,q,14,-3 / p,3,r,3,0",
        "team1,team2,toss_winner,score1,score2 / p,q,q,2,1 / q,r,q,0,1 / r,p,r,1,1",
        "model_a,model_b,score_a,score_b,judge_winner / p,q,2,1,A / q,r,0,1,B / r,p,1,1,tie",
        "round,player1,player2,winner / 1,p,q,p / 1,r,BYE,r / 2,q,r,r / 3,r,p,draw",
    ],
)
def test_the_same_votes(read, table):
    assert read(lines(table)) == "p>q q<r r=p"


@pytest.mark.parametrize(
    ("table", "outcome"),
    [
        ("a,b,score_a,score_b,human_winner / p,q,2,1,b", "human_winner"),
        ("a,b,winner,is_tie / p,q,b,1", "winner"),
    ],
)
def test_columns_that_disagree_need_a_flag(read, table, outcome):
    assert read.offers(lines(table))[0] == {"outcome": outcome}
    assert read(lines(table), outcome=outcome) == "p<q"


@pytest.mark.parametrize("heading", ["Which is worse?", "least_liked_choice", "Which came first?"])
def test_another_question_is_no_outcome(read, heading):
    assert read.offers(lines(f"a,b,{heading} / p,q,A")) == [{"outcome": heading}]


@pytest.mark.parametrize("heading", ["eliminated", "host"])
def test_a_column_of_names_need_not_hold_the_winners(read, heading):
    assert read.offers(lines(f"team1,team2,{heading} / p,q,p / q,r,r")) == [{"outcome": heading}]


@pytest.mark.parametrize("header", ["winner,loser,tie", "left,right,tie,left_won"])
def test_an_odd_cell_does_not_hide_the_marked_ties(read, header):
    more = ",0" * (header.count(",") - 2)
    rows = "".join(f"p,q,{mark}{more}\n" for mark in ("0", "1", "maybe"))
    assert read.fault(f"{header}\n{rows}") == ("not-yes-or-no", 4)


def test_a_draw_of_lanes_marks_no_ties(read):
    assert read("winner,loser,draw\np,q,1\np,q,2\np,q,3\n") == "p>q p>q p>q"


@pytest.mark.parametrize(
    ("column", "cells", "votes"),
    [
        ("date,voter", ("2024-01-01,u", "2024-01-01,v"), 2),
        ("date,count", ("2024-01-01,2", "2024-01-01,7"), 9),
        ("date", ("", ""), 2),
        ("date,voter", ("2024-01-01,u", "2024-01-01,u"), 1),
    ],
)
def test_only_the_same_match_is_a_mirror(read, column, cells, votes):
    table = f"team,opponent,result,{column}\np,q,W,{cells[0]}\nq,p,L,{cells[1]}\n"
    assert read.log(table).count() == votes
