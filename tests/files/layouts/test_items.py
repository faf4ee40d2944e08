import pytest

from tests.files.samples import lines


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
def test_a_third_contestant_is_never_dropped(read, header):
    assert read(lines(f"{header},winner / p,q,,p / p,q,r,r")) == "p>q [r>p=q]"
    if header != "first,second,third":
        message = read.error(lines(f"id,{header} / 1,p,q,r"))
        assert "order of" in message
        assert "\n  --winner" in message


def test_a_third_column_that_holds_no_contestant(read):
    assert read(lines("player1,player2,player3,winner / p,q,,p")) == "p>q"
    assert read(lines("x,y,z,winner / p,q,0.3,p")) == "p>q"
    chosen = read.notes(lines("a,b,c,winner / p,q,r,p"), left="a", right="b")
    assert "and not 'c'" in chosen


@pytest.mark.parametrize("header", ["Team,Won,Lost", "Team,Win,Lose"])
def test_a_league_table_holds_no_votes(read, header):
    assert "cannot tell" in read.error(lines(f"{header} / p,3,1 / q,1,3"))


def test_a_spreadsheets_error_is_no_item(read):
    message = read.error(lines("winner,loser / p,q / p,#REF!"))
    assert "line 3: '#REF!' in 'loser' is a spreadsheet's error" in message
