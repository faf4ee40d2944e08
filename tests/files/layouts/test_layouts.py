# ruff: noqa: E501
"""Which columns hold the votes, and what their values mean. A ' / ' stands for a new line."""

import pytest


def lines(text):
    return text.replace(" / ", "\n") + "\n"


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
    ("table", "votes"),
    [
        ("winner_id,winner_name,winner_ioc,loser_id,loser_name,loser_ioc,score / 1,p,X,2,q,Y,6-4 6-3", "p>q"),
        ("Winner ID,Winner Text,Loser ID,Loser Text,Left Choice ID,Right Choice ID / 1,p,2,q,2,1", "p>q"),
        ("Winner,Loser,WRank,LRank,W1,L1,W2,L2,Wsets,Lsets / p,q,9,1,4,6,6,3,2,1", "p>q"),
        ("WTeamID,WScore,LTeamID,LScore / 11,80,12,70", "11>12"),
        ("chosen,rejected,chosen_model,rejected_model / Yes.,No.,p,q", "p>q"),
        ("left,right,winner_id,loser_id / p,q,2,1", "2>1"),
        ("Winner/tie,Loser/tie,PtsW,PtsL / p,q,7,3 / q,p,3,3", "p>q q=p"),
        ("winner,loser,draw / p,q,no / q,p,yes", "p>q q=p"),
        ("a,b,left_wins / p,q,1 / q,r,0", "p>q q<r"),
        ("item_a,item_b,winner / A,B,A / B,C,C / C,A,A", "A>B B<C C<A"),
        ("winner,loser,count / p,q,3 / q,p,0 / q,r,\"1,200\"", "3×p>q 1200×q>r"),
        ("left,right,winner,n / p,q,left,5 / p,q,tie,2", "5×p>q 2×p=q"),
        ("n,left,right,winner / 1,p,q,left / 2,p,q,left", "p>q p>q"),
        ("a,b,wins,losses,ties,both_bad,count / p,q,3,1,1,1,6", "3×p>q 1×p<q 2×p=q"),
        ("losses,wins,item_b,item_a / 1,3,q,p", "3×p>q 1×p<q"),
        ("p1_name,p2_name,winner / p,q,P2", "p<q"),
        ("player,opponent,won / p,q,True / p,r,False", "p>q p<r"),
        ("a,b,a_score,b_score,status / p,q,0,0,Postponed / p,q,1,0,final", "p>q"),
        ("Black,White,Result / q,p,1-0", "p>q"),
        ("model_b,model_a,wins_a,wins_b / q,p,3,1", "3×p>q 1×p<q"),
        (",p,q,r / q,1,-,0 / p,-,3,2 / r,0,4,-", "1×q>p 3×p>q 2×p>r 4×r>q"),
        ("a,b,wins,losses / p,q,2,0 / q,p,0,2 / p,r,3,0 / r,p,0,3 / q,r,4,0 / r,q,0,4", "2×p>q 3×p>r 4×q>r"),
        ("vote_id,left,right,winner / 1,p,q,left / 1,q,p,right / ,p,q,tie / ,p,q,tie", "p>q p=q p=q"),
        ("id,question_id,match_id,winner,loser / 1,1,1,p,q / 1,1,1,p,q", "p>q p>q"),
    ],
)  # fmt: skip
def test_other_tables(read, table, votes):
    assert read(lines(table)) == votes


@pytest.mark.parametrize(
    ("table", "flag", "choices", "votes"),
    [
        ("a,b,winner / A,B,A / B,A,A", "--outcome-is", {"outcome_is": "name"}, "A>B B<A"),
        ("a,b,winner / 2,1,1 / 1,2,2", "--outcome-is", {"outcome_is": "side"}, "2>1 1<2"),
        ("a,b,winner / p,q,p / tie,p,tie", "--outcome-is", {"outcome_is": "name"}, "p>q tie>p"),
        ("a,b,label / p,q,0 / q,r,1", "--left-value", {"left_value": 0, "right_value": 1}, "p>q q<r"),
        ("a,b,winner / p,q,1", "--left-value", {"left_value": 0, "right_value": 1}, "p<q"),
        ("a,b,result / p,q,1 / p,q,2 / p,q,0", "--tie-value", {"tie_value": 0}, "p>q p<q p=q"),
        ("a,b,human_winner,gpt4_winner / p,q,a,b", "--outcome", {"outcome": "GPT4 winner"}, "p<q"),
        ("a,b,winner,winner / p,q,a,b", "--outcome", {"outcome": "winner (2)"}, "p<q"),
        ("a,b,winner,wins_a,wins_b / p,q,a,7,2", "--outcome", {"outcome": "winner"}, "p>q"),
        ("a,b,winner,weight / p,q,a,3", "--count", {"count": "none"}, "p>q"),
        ("a,b,winner,weight / p,q,a,3", "--count", {"count": "weight"}, "3×p>q"),
        ("team1,team2,player1,player2,winner / s,t,p,q,2", "--left", {"left": "player1", "right": "player2"}, "p<q"),
        ("a,b,goals_a,goals_b,points_a,points_b / p,q,1,0,0,1", "--left-score", {"left_score": "goals_a", "right_score": "goals_b"}, "p>q"),
        ("Sieger,Verlierer / p,q", "--winner", {"winner": "Sieger", "loser": "Verlierer"}, "p>q"),
        ("u,v,k / p,q,4", "--left", {"left": "u", "right": "v", "wins": "k"}, "4×p>q"),
        ("vote_id,winner,loser / 1,p,q / 1,q,p", "--vote-id none", {"vote_id": "none"}, "p>q q>p"),
        ("winner,loser,valid / p,q,perhaps", "--valid none", {"valid": "none"}, "p>q"),
    ],
)  # fmt: skip
def test_an_unclear_table_names_the_flag_that_settles_it(read, table, flag, choices, votes):
    message = read.error(lines(table))
    assert flag in message
    assert f"{read.path}, line " in message
    assert read(lines(table), **choices) == votes


def test_a_side_keeps_its_column_when_flags_turn_the_pair(read):
    table = lines("model_a,model_b,winner / p,q,A / p,q,model_b")
    assert read(table, left="model_b", right="model_a") == "q<p q>p"
    assert read(lines("white,black,result / p,q,1-0"), left="black", right="white") == "q<p"
    scores = lines("home,away,home_score,away_score / p,q,1,0")
    assert read(scores, left="away", right="home") == "q<p"


@pytest.mark.parametrize(
    ("table", "parts"),
    [
        ("left,right,winner / p,q,left / p,q,lefft", ["line 3", "'lefft'"]),
        ("left,right,winner / p,q,p / p,q,s", ["line 3", "'s'"]),
        ("home,away,winner / p,q,A / p,q,B", ["line 3", "'B'"]),
        ("left,right,winner / p,,left / p,q,left", ["line 2", "no item in 'right'"]),
        ("left,right,winner / p,q,left / p,q", ["line 3", "only 2 cells"]),
        ("winner,loser / p,q / Smith, Ann,q", ["line 3", "3 cells"]),
        ('winner,loser / p,q / "p,q / q,p', ["line 3", "quote"]),
        ('winner,loser / "p,q / q,"p r" / q,p', ["line 2", "quote"]),
        ("winner,loser / p,q / loser,winner / p,q", ["line 3", "another order"]),
        ("winner,loser / p,q / tie,q", ["line 3", "between whom"]),
        ("home,away,home_score,away_score / p,q,two,1", ["line 2", "not a score"]),
        ('a,b,score_a,score_b / p,q,"1,200",900', ["line 2", "thousands"]),
        ("a,b,wins,losses / p,q,2,-1", ["line 2", "not a count"]),
        ("a,b,wins,losses / p,q,1.200,3", ["line 2", "plain digits"]),
        ("a,b,winner_a,winner_b / p,q,1,0 / p,q,1,1", ["line 3", "more than one"]),
        ("a,b,winner_a,winner_b / p,q,0.7,0.3", ["line 2", "'0.7'"]),
        ("vote_id,winner,loser / 7,p,q / 8,p,q / 7,q,p", ["line 4", "line 2"]),
        ("left,left,right,winner / p,r,q,left", ["line 1", "'left (2)'"]),
        ("a,b,wins / p,q,1 / q,r,2", ["line 1", "--wins"]),
        ("a,b,winner,score_a,score_b / p,q,s,1,2", ["line 2", "'s'"]),
        ("Team,W,L / p,3,1 / q,1,3", ["line 1", "cannot tell"]),
        ("left,right,winner / p,q,skip", ["no votes", "skipped"]),
        (f"winner,loser / p,q / {'p' * 501},q", ["line 3", "500 characters"]),
    ],
)
def test_a_broken_table_gets_its_line_and_cause(read, table, parts):
    message = read.error(lines(table))
    assert all(part in message for part in parts), message


def test_the_notes_account_for_every_row(read):
    table = lines(
        "left,right,winner,valid / p,q,left,yes / p,q,?!,no / p,p,left, / p,q,skip, / p,q,NA, / "
        "left,right,winner,valid / # checked / q,p,tie, / Exported on Monday,,,"
    )
    assert read(table) == "p>q q=p"
    notes = read.notes(table)
    reasons = ["marked as invalid in 'valid'", "an item against itself", "skipped", "no outcome"]
    for line, reason in enumerate([*reasons, "the header again"], 3):
        assert f"Left out 1 row: {reason} (first: line {line})." in notes
    assert "1 comment" in notes
    assert "a remark under the table (first: line 10)" in notes


def test_names_that_differ_in_case_are_one_item_unless_they_meet(read):
    table = lines("winner,loser / big oak,q / BIG  OAK,q / q,big\xa0oak")
    assert read(table) == "big oak>q big oak>q q>big oak"
    assert "Took 'BIG  OAK' as 'big oak'" in read.notes(table)
    assert len(read.log(table, names="exact").items) == 4
    assert read(lines("winner,loser / m,M / Q,m / q,m")) == "m>M Q>m q>m"


def test_namesakes_are_pointed_out(read):
    table = lines("winner_id,winner_name,loser_id,loser_name / 1,p,2,q / 3,p,2,q")
    assert "'p' has more than one id" in read.notes(table)


@pytest.mark.parametrize(
    ("choices", "part"),
    [
        ({"left": "left"}, "together"),
        ({"outcome": "winer"}, "Did you mean 'winner'"),
        ({"outcome": "winner", "wins": "winner"}, "not both"),
        ({"left": "left", "right": "LEFT"}, "Two flags"),
        ({"left_value": "a", "right_value": "A"}, "differ"),
        ({"encoding": "zlib"}, "Unknown --encoding"),
    ],
)
def test_wrong_flags(read, choices, part):
    assert part in read.error("left,right,winner\np,q,left\n", **choices)


@pytest.mark.parametrize(
    "header",
    [
        "model_a,model_b,model_c",
        "A,B,C",
        "left,right,middle",
        "item_0,item_1,item_2",
        "team_1_name,team_2_name,team_3_name",
        "Player One,Player Two,Player Three",
        "first,second,third",
        "player,opponent,opponent2",
        "Team,Team,Team",
    ],
)
def test_a_third_contestant_is_refused_by_name(read, header):
    assert "line 3: 'r' in" in read.error(lines(f"{header},winner / p,q,,p / p,q,r,p"))
    assert "third contestant" in read.error(lines(f"id,{header} / 1,p,q,r"))


def test_a_third_column_that_holds_no_contestant(read):
    assert read(lines("player1,player2,player3,winner / p,q,,p")) == "p>q"
    assert read(lines("x,y,z,winner / p,q,0.3,p")) == "p>q"
    chosen = read.notes(lines("a,b,c,winner / p,q,r,p"), left="a", right="b")
    assert "and not 'c'" in chosen


@pytest.mark.parametrize(
    ("table", "votes"),
    [
        ("a,b,wins,losses / p,q,0.5,½ / q,r,,3 / p,r,1,-", "1×p=q 3×q<r 1×p>r"),
        (",p,q,r / p,NA,1.5,2 / r,,1,- / q,0.5,-,1", "1×p>q 2×p>r 1×r>q 1×q>r 1×p=q"),
        ("a,b,winner_a,winner_b / p,q,0.5,0.5 / p,q,NA,NA / p,q,1,0", "p=q p>q"),
        ("a,b,winner_x,winner_y / p,q,p,p", "p>q"),
        ("x,y,winner_x,winner_y / p,q,0,1", "p<q"),
        ("worker_id,model_1,model_2,Q7 / w,p,q,1 / w,p,q,2", "p>q p<q"),
        ("methodA,methodB,answerValue,Notes / p,q,B,close", "p<q"),
        ("left,right,gewinner_des_duells / p,q,right", "p<q"),
        ("condition_A,condition_B,is_A_selected / p,q,1 / p,q,0", "p>q p<q"),
        (",Team A,Team B / Team A,0,2 / Team B,1,0", "2×Team A>Team B 1×Team B>Team A"),
        ("a,b,length_a,length_b,winner / p,p,1,2,a / p,q,1,2,a", "p>q"),
    ],
)
def test_halves_blanks_and_unusual_outcome_columns(read, table, votes):
    assert read(lines(table)) == votes


@pytest.mark.parametrize(
    ("table", "part"),
    [
        ("a,b,wins,losses / p,q,2,1 / q,r,NaN,1", "line 3: 'NaN' in 'wins' is a missing count"),
        ("a,b,wins,losses,ties / p,q,1,0,NA", "line 2: 'NA' in 'ties' is a missing count"),
        (",p,q / p,0,2 / q,#N/A,0", "line 3: '#N/A' in 'p' is a missing count"),
        ("a,b,wins,losses / p,q,2.5,1", "line 2: '2.5' in 'wins' has half a win"),
        ("a,b,wins,losses,ties / p,q,2.5,1.5,1", "counts its ties too"),
        (",p,q / p,-,1.5 / q,1,-", "line 2: '1.5' in 'q' has half a win"),
        ("model_a,model_b,position / p,q,A", "cannot tell"),
        ("model_1,model_2,turn / p,q,1 / p,q,2", "cannot tell"),
        ("model_1,model_2,preference / p,q,1.2 / p,q,2.5", "line 3: cannot read '2.5'"),
    ],
)
def test_doubtful_numbers_and_columns_are_refused(read, table, part):
    assert part in read.error(lines(table))


def test_items_in_several_columns(read):
    table = lines("home,home_year,away,away_year,winner / p,1,p,2,home / p,2,q,1,away")
    assert read(table, left="home+home_year", right="Away+Away Year") == "p+1>p+2 p+2<q+1"
    assert "no column 'yaer'" in read.error(table, left="home+yaer", right="away")
    table = lines("model_a,temp_a,model_b,temp_b,winner / p,0,q,1,A / p,1,q,1,B")
    assert "give --left model_a+temp_a --right model_b+temp_b" in read.notes(table)


def test_a_float_nan_is_a_missing_count(read):
    rows = [{"a": "p", "b": "q", "wins": float("nan"), "losses": 3}]
    assert "'NaN' in 'wins' is a missing count" in read.error(rows)
    assert read([rows[0] | {"wins": None}]) == "3×p<q"
