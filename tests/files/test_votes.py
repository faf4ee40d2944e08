# ruff: noqa: E501
import pytest

from tests.files.samples import lines
from wakeduel.files.output import EXPORT_COLUMNS


def test_an_export_is_read_to_the_letter(read):
    export = (
        ",".join(EXPORT_COLUMNS) + "\r\n"
        '# 1, a,\'=b,left,2,,"{""k"":1}",,,,\r\n'
        'NA,right,"l\r\nt",right,1,,,,,,\r\n'
        "3,a,A,tie,1,,,,,2025-01-01T00:00:00Z,'-spam\r\n"
    )
    assert read(export) == "2× a>=b 1×right<l\r\nt"
    assert read.notes(export)["retracted"]["rows"] == 1
    log = read.log(export, extras=["metadata", "retracted_at", "retraction_reason", "absent"])
    assert log.extras == {
        "vote_id": ["# 1", "NA", "3"],
        "metadata": ['{"k":1}', None, None],
        "retracted_at": [None, None, "2025-01-01T00:00:00Z"],
        "retraction_reason": [None, None, "-spam"],
    }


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
    ("table", "option", "choices", "votes"),
    [
        ("a,b,winner / A,B,A / B,A,A", "outcome_is", {"outcome_is": "name"}, "A>B B<A"),
        ("a,b,winner / 2,1,1 / 1,2,2", "outcome_is", {"outcome_is": "side"}, "2>1 1<2"),
        ("a,b,winner / p,q,p / tie,p,tie", "outcome_is", {"outcome_is": "name"}, "p>q tie>p"),
        ("a,b,label / p,q,0 / q,r,1", "left_value", {"left_value": 0, "right_value": 1}, "p>q q<r"),
        ("a,b,winner / p,q,1", "left_value", {"left_value": 0, "right_value": 1}, "p<q"),
        ("a,b,result / p,q,1 / p,q,2 / p,q,0", "tie_value", {"tie_value": 0}, "p>q p<q p=q"),
        ("a,b,human_winner,gpt4_winner / p,q,a,b", "outcome", {"outcome": "GPT4 winner"}, "p<q"),
        ("a,b,winner,winner / p,q,a,b", "outcome", {"outcome": "winner (2)"}, "p<q"),
        ("a,b,winner,wins_a,wins_b / p,q,a,7,2", "outcome", {"outcome": "winner"}, "p>q"),
        ("a,b,winner,weight / p,q,a,3", "count", {"count": "none"}, "p>q"),
        ("a,b,winner,weight / p,q,a,3", "count", {"count": "weight"}, "3×p>q"),
        ("team1,team2,player1,player2,winner / s,t,p,q,2", "left", {"left": "player1", "right": "player2"}, "p<q"),
        ("a,b,goals_a,goals_b,points_a,points_b / p,q,1,0,0,1", "left_score", {"left_score": "goals_a", "right_score": "goals_b"}, "p>q"),
        ("Sieger,Verlierer / p,q", "winner", {"winner": "Sieger", "loser": "Verlierer"}, "p>q"),
        ("u,v,k / p,q,4", "left", {"left": "u", "right": "v", "wins": "k"}, "4×p>q"),
        ("vote_id,winner,loser / 1,p,q / 1,q,p", "vote_id", {"vote_id": "none"}, "p>q q>p"),
        ("winner,loser,valid / p,q,perhaps", "valid", {"valid": "none"}, "p>q"),
    ],
)  # fmt: skip
def test_an_unclear_table_names_the_flag_that_settles_it(read, table, option, choices, votes):
    assert any(option in options for options in read.offers(lines(table)))
    assert read(lines(table), **choices) == votes


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ("left,right,winner / p,q,left / p,q,lefft", ("bad-outcome", 3)),
        ("left,right,winner / p,q,p / p,q,s", ("bad-outcome", 3)),
        ("home,away,winner / p,q,A / p,q,B", ("bad-outcome", 3)),
        ("left,right,winner / p,,left / p,q,left", ("no-item", 2)),
        ("left,right,winner / p,q,left / p,q", ("short-row", 3)),
        ("winner,loser / p,q / Smith, Ann,q", ("long-row", 3)),
        ('winner,loser / p,q / "p,q / q,p', ("stray-quote", 3)),
        ('winner,loser / "p,q / q,"p r" / q,p', ("stray-quote", 2)),
        ("winner,loser / p,q / loser,winner / p,q", ("header-reordered", 3)),
        ("winner,loser / p,q / tie,q", ("tie-as-item", 3)),
        ("home,away,home_score,away_score / p,q,two,1", ("bad-number", 2)),
        ('a,b,score_a,score_b / p,q,"1,200",900', ("bad-number", 2)),
        ("a,b,wins,losses / p,q,2,-1", ("bad-count", 2)),
        ("a,b,wins,losses / p,q,1.200,3", ("bad-count", 2)),
        ("a,b,winner_a,winner_b / p,q,1,0 / p,q,1,1", ("several-marks", 3)),
        ("a,b,winner_a,winner_b / p,q,0.7,0.3", ("bad-mark", 2)),
        (
            "vote_id,winner,loser / 7,p,q / 8,p,q / 7,q,p",
            ("id-reused", 4),
        ),
        ("left,left,right,winner / p,r,q,left", ("which-items", 2)),
        ("a,b,wins / p,q,1 / q,r,2", ("missing-role", 1)),
        ("a,b,winner,score_a,score_b / p,q,s,1,2", ("bad-outcome", 2)),
        ("Team,W,L / p,3,1 / q,1,3", ("missing-role", 1)),
        ("left,right,winner / p,q,skip", ("no-votes", None)),
        (f"winner,loser / p,q / {'p' * 501},q", ("long-name", 3)),
    ],
)
def test_a_broken_table_gets_its_line_and_cause(read, table, fault):
    assert read.fault(lines(table)) == fault


def test_the_notes_account_for_every_row(read):
    table = lines(
        "left,right,winner,valid / p,q,left,yes / p,q,?!,no / p,p,left, / p,q,skip, / p,q,NA, / "
        "left,right,winner,valid / # checked / q,p,tie, / Exported on Monday,,,"
    )
    assert read(table) == "p>q q=p"
    notes = read.notes(table)
    codes = ["marked-invalid", "self-duel", "skipped", "no-outcome", "header-again", "comment"]
    for code, line in [*zip(codes, range(3, 9), strict=True), ("remark", 10)]:
        assert (notes[code]["rows"], notes[code]["line"]) == (1, line)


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
