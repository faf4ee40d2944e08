# ruff: noqa: E501
"""Made-up votes in the shapes that other tools export. A ' / ' stands for a new line."""

import json

import pytest


def lines(text):
    return text.replace(" / ", "\n")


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
    ("table", "votes"),
    [
        ("a,b,a_won,tie / p,q,1,0 / q,r,0,0 / r,p,0,1", "p>q q<r r=p"),
        ("winner,loser,len / p,q,7 / q,p,2", "7×p>q 2×q>p"),
        (",winner,loser,0 / 0,p,q,7 / 1,q,p,2", "7×p>q 2×q>p"),
        ("a,b,winner,num_battles / p,q,a,7 / p,q,b,2", "7×p>q 2×p<q"),
        ("winner,loser,size / p,q,7 / p,q,2", "p>q p>q"),
        ("winner,A,B,C / A,0,2,0 / B,0,0,3 / C,1,0,0", "2×A>B 3×B>C 1×C>A"),
        ("loser,p,q / p,0,2 / q,5,0", "2×q>p 5×p>q"),
        ("winner,a,b / a,p,q / b,p,q", "p>q p<q"),
        ("judge,won,lost / j,p,q", "p>q"),
        ("a,b,won,lost / p,q,3,1", "3×p>q 1×p<q"),
        ("First_pokemon,Second_pokemon,Winner / 266,298,298 / 702,701,702", "266<298 702>701"),
        ("Winner/tie,Loser/tie,Pts,Pts / p,q,7,3 / q,p,3,3", "p>q q=p"),
        ("winner,loser,outcome / p,q,W / q,r,D / r,p,skip / r,q,invalid", "p>q q=r"),
        ("White,Black,Result / p,q,1-0 / q,r,0-0", "p>q"),
        ("model,baseline,n_wins,n_wins_base,n_draws,n_total / p,q,3,2,1,6", "3×p>q 2×p<q 1×p=q"),
        ("left,right,winner / hi,bye,bye", "hi<bye"),
        ("a,b,winner,played / p,q,a,Monday / p,q,b,no", "p>q p<q"),
        ("home,away,home_wins,away_wins / p,q,1,0 / q,p,0,1 / p,r,2,0 / r,p,0,2 / q,r,3,0 / r,q,0,3", "1×p>q 1×q<p 2×p>r 2×r<p 3×q>r 3×r<q"),
    ],
)  # fmt: skip
def test_other_votes(read, table, votes):
    assert read(lines(table)) == votes


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("AssignmentStatus", "Approved", "Rejected"),
        ("ASSIGNMENT:status", "APPROVED", "REJECTED"),
        ("match_status", "Finished", "Postponed"),
        ("played", "TRUE", "FALSE"),
        ("include", "yes", "no"),
        ("skipped", "0", "1"),
    ],
)
def test_marked_rows_are_left_out(read, column, good, bad):
    table = lines(f"winner,loser,{column} / p,q,{good} / q,p,{bad}")
    assert read(table) == "p>q"
    assert f"1 row: marked as invalid in '{column}'" in read.notes(table)
    assert read(table, valid="none") == "p>q q>p"


@pytest.mark.parametrize(
    ("table", "outcome"),
    [
        ("a,b,score_a,score_b,human_winner / p,q,2,1,b", "human_winner"),
        ("a,b,winner,is_tie / p,q,b,1", "winner"),
    ],
)
def test_columns_that_disagree_need_a_flag(read, table, outcome):
    message = read.error(lines(table))
    assert "line 2" in message
    assert "--outcome" in message
    assert read(lines(table), outcome=outcome) == "p<q"


@pytest.mark.parametrize("header", ["Team,Won,Lost", "Team,Win,Lose"])
def test_a_league_table_holds_no_votes(read, header):
    assert "cannot tell" in read.error(lines(f"{header} / p,3,1 / q,1,3"))


@pytest.mark.parametrize("heading", ["Which is worse?", "least_liked_choice", "Which came first?"])
def test_another_question_is_no_outcome(read, heading):
    assert "--outcome" in read.error(lines(f"a,b,{heading} / p,q,A"))


def test_a_total_beside_grouped_rows_needs_a_flag(read):
    table = lines("winner,loser,total / p,q,7 / q,p,2")
    assert "--count" in read.error(table)
    assert read(table, count="total") == "7×p>q 2×q>p"


def test_qualtrics_has_three_header_rows(read):
    ids = ",".join(f'"{{""ImportId"":""QID{x}""}}"' for x in range(3))
    assert read(lines(f"left,right,choice / First,Second,Which? / {ids} / p,q,right")) == "p<q"


def test_fastchat_names_the_models_in_its_states(read):
    chat = {"type": "chat", "model": "p", "state": {}}
    states = [{"model_name": "p"}, {"model_name": "q"}]
    votes = [
        {"type": "leftvote", "models": ["", ""], "states": states},
        {"type": "rightvote", "models": ["### Model A: p", "### Model B: q"], "states": states},
    ]
    assert read("\n".join(map(json.dumps, [chat] * 25 + votes))) == "p>q p<q"


def test_matches_listed_for_both_teams_are_pointed_out(read):
    once = "team,opponent,result / p,q,W / q,r,D / r,p,L"
    assert "other side" in read.notes(lines(f"{once} / q,p,L / r,q,D / p,r,W"))
    assert "other side" not in read.notes(lines(f"{once} / q,p,W / r,q,D / p,r,W"))


def json_lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    ("preferences", "votes"),
    [
        ([1.0000001, 1.5, None, 1.5001, 2.0000000001], "p>q p=q p<q p<q"),
        ([1, 0, 2, -1, float("nan")], "p>q p=q p<q"),
        ([1.02, 1.125], "p>q p>q"),
    ],
)
def test_alpaca_eval(read, preferences, votes):
    fields = {"instruction": "Hi", "output_1": "Yes", "generator_1": "p", "dataset": "koala"}
    fields |= {"output_2": "No", "generator_2": "q", "annotator": "j", "price_per_example": 0.01}
    fields |= {"raw_completion": {"finish_reason": "length", "text": "m"}}
    assert read(json.dumps([fields | {"preference": x} for x in preferences])) == votes


@pytest.mark.parametrize(
    ("baseline", "scores", "votes"),
    [
        ({"baseline": "b"}, [["A>>B", "A<B"], [None, "B=A"]], "b>p p<b p=b"),
        ({}, [["B>A", "A>B"]], "baseline<p p>baseline"),
        ({}, [["A>B"], [None], ["B>>A"]], "baseline>p baseline<p"),
    ],
)
def test_arena_hard(read, baseline, scores, votes):
    games = [[{"judgment": '"score": "A=B"', "score": x} for x in row] for row in scores]
    records = [{"uid": "u", "model": "p", "judge": "j", "games": x} | baseline for x in games]
    assert read(json_lines(records)) == votes
    assert ("not named" in read.notes(json_lines(records))) == (not baseline)


def test_fastchat_logs_other_events(read):
    pair = {"models": ["p", "q"], "anony": True, "valid": True}
    records = [{"type": x, "model": "p"} for x in ("chat", "upvote", "flag")]
    records += [pair | {"type": x} for x in ("share", "bothbad_vote", "leftvote")]
    records += [pair | {"type": "rightvote", x: False} for x in ("anony", "valid")]
    assert read(json_lines(records)) == "p=q p>q p<q"
    assert "4 rows: another event" in read.notes(json_lines(records))
    assert read(json_lines(records), valid="anony") == "p=q p>q"


IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{x}""}}"' for x in range(6))
LABELS = "Start Date,Response Type,Response ID,left,right,Which do you prefer?"
LEGACY = "ResponseID,Status,Finished,left,right,Which do you prefer?"


@pytest.mark.parametrize(
    "top",
    [
        f"StartDate,Status,ResponseId,left,right,choice / {LABELS} / {IMPORT_IDS}",
        f"StartDate,Status,ResponseId,left,right,Q1 / {LABELS} / {IMPORT_IDS}",
        f"StartDate,Status,ResponseId,left,right,choice / {LABELS}",
        "StartDate,Status,ResponseId,left,right,choice",
        f"V1,V7,V10,left,right,choice / {LEGACY}",
        f"V1,V7,V10,left,right,Q1 / {LEGACY}",
    ],
)
@pytest.mark.parametrize(
    "statuses", ["0,1,2,8,4", "IP Address,Survey Preview,Survey Test,Spam,Imported"]
)
def test_qualtrics_without_labels_and_previews(read, top, statuses):
    rows = [f"x,{status},y,p,q{i},Left" for i, status in enumerate(statuses.split(","))]
    table = lines(" / ".join([top, *rows]))
    assert read(table) == "p>q0 p>q4"
    assert "3 rows: a preview, test or spam" in read.notes(table)
    assert len(read.log(table, valid="none").left) == 5


def test_only_a_survey_has_previews(read):
    assert read(lines("DistributionChannel,winner,loser / preview,p,q / email,q,p")) == "q>p"
    assert read(lines("start_date,status,winner,loser / x,1,p,q")) == "p>q"


@pytest.mark.parametrize("total", ["All", "Grand Total"])
def test_a_cross_tables_totals_are_no_item(read, total):
    assert read(lines(f",p,q,{total} / p,0,3,3 / q,1,0,1 / {total},1,3,4")) == "3×p>q 1×q>p"


def test_chances_are_no_counts(read):
    assert "line" in read.error(lines(",p,q,r / p,0.5,1,0.5 / q,0,0.5,1 / r,0.5,0,0.5"))


def test_a_spreadsheets_error_is_no_item(read):
    assert "line 3" in read.error(lines("winner,loser / p,q / p,#REF!"))


def test_a_full_row_that_looks_like_a_comment_is_pointed_out(read):
    assert "line 3" in read.notes(lines("winner,loser / p,q / # round 2, Tuesday"))


@pytest.mark.parametrize("heading", ["eliminated", "host"])
def test_a_column_of_names_need_not_hold_the_winners(read, heading):
    assert f"--outcome {heading}" in read.error(lines(f"team1,team2,{heading} / p,q,p / q,r,r"))


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "cp850"])
def test_one_accent_is_enough(read, encoding):
    assert read("winner,loser\nCafé,Tea\n".encode(encoding)) == "Café>Tea"
