import pytest

from tests.files.samples import lines


def test_names_that_differ_in_case_are_one_item_unless_they_meet(read):
    table = lines("winner,loser / big oak,q / BIG  OAK,q / q,big\xa0oak")
    assert read(table) == "big oak>q big oak>q q>big oak"
    assert read.notes(table)["names-merged"]["usual"] == "big oak"
    assert len(read.log(table, names="exact").items) == 4
    assert read(lines("winner,loser / m,M / Q,m / q,m")) == "m>M Q>m q>m"


def test_namesakes_are_pointed_out(read):
    table = lines("winner_id,winner_name,loser_id,loser_name / 1,p,2,q / 3,p,2,q")
    assert "namesakes" in read.notes(table)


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
        assert read.readings(lines(f"id,{header} / 1,p,q,r")) in (["[p>q>r]"], ["[p>r>q]"])


def test_a_third_column_that_holds_no_contestant(read):
    assert read(lines("player1,player2,player3,winner / p,q,,p")) == "p>q"
    assert read(lines("x,y,z,winner / p,q,0.3,p")) == "p>q"
    chosen = read.notes(lines("a,b,c,winner / p,q,r,p"), left="a", right="b")
    assert "third-item" in chosen


@pytest.mark.parametrize("header", ["Team,Won,Lost", "Team,Win,Lose"])
def test_a_league_table_holds_no_votes(read, header):
    assert read.error(lines(f"{header} / p,3,1 / q,1,3")).code == "totals"


def test_a_spreadsheets_error_is_no_item(read):
    assert read.fault(lines("winner,loser / p,q / p,#REF!")) == ("spreadsheet-error", 3)


def test_a_final_stop_and_wide_letters_make_no_other_item(read):
    table = lines("winner,loser / Acme Inc,q / Acme Inc.,q / ＱＲ,q / QR,q / QR,q")
    assert read.log(table).items == ("Acme Inc", "QR", "q")
    assert read.notes(table)["names-merged"]["names"] == 2


def test_ids_are_preferred_to_long_texts(read):
    one, other = "word " * 20, "text " * 20
    table = f"id_a,id_b,text_a,text_b,winner / 1,2,{one},{other},A / 2,1,{other},{one},A"
    assert read(lines(table)) == "1>2 2>1"


@pytest.mark.parametrize(
    "header", ["team1_player1,team1_player2,team2_player1,team2_player2", "a1,a2,b1,b2"]
)
def test_partners_are_one_item_in_any_order(read, header):
    table = lines(f"{header},winner / p,q,r,s,left / s,r,q,p,left / p,r,q,s,right")
    assert read.error(table).code == "teams"
    assert read.readings(table) == ["p+q>r+s r+s>p+q p+r<q+s"]
