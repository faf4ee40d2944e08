import json

import pytest

from tests.files.samples import lines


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
    assert read.notes(table)["marked-invalid"]["column"] == column
    assert read(table, valid="none") == "p>q q>p"


def test_qualtrics_has_three_header_rows(read):
    ids = ",".join(f'"{{""ImportId"":""QID{x}""}}"' for x in range(3))
    assert read(lines(f"left,right,choice / First,Second,Which? / {ids} / p,q,right")) == "p<q"


def json_lines(records):
    return "\n".join(map(json.dumps, records))


def test_fastchat_logs_other_events(read):
    pair = {"models": ["p", "q"], "anony": True, "valid": True}
    records = [{"type": x, "model": "p"} for x in ("chat", "upvote", "flag")]
    records += [pair | {"type": x} for x in ("share", "bothbad_vote", "leftvote")]
    records += [pair | {"type": "rightvote", x: False} for x in ("anony", "valid")]
    assert read(json_lines(records)) == "p=q p>q"
    assert read.notes(json_lines(records))["other-event"]["rows"] == 4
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
    assert read.notes(table)["preview"]["rows"] == 3
    assert len(read.log(table, valid="none").left) == 5


def test_only_a_survey_has_previews(read):
    assert read(lines("DistributionChannel,winner,loser / preview,p,q / email,q,p")) == "q>p"
    assert read(lines("start_date,status,winner,loser / x,1,p,q")) == "p>q"


def test_matches_listed_for_both_teams_count_once(read):
    once = "team,opponent,result / p,q,W / q,r,D / r,p,L"
    both = lines(f"{once} / q,p,L / r,q,D / p,r,W")
    assert read(both) == read(lines(once))
    assert read.log(both, vote_id="none").count() == 6
    assert read.log(lines(f"{once} / q,p,W / r,q,D / p,r,W")).count() == 6
    # A judge may have seen both orders.
    judged = both.replace("team,opponent", "model,baseline")
    assert (read.log(judged).count(), "both-sides" in read.notes(judged)) == (6, True)


def test_a_date_tells_which_matches_stand_twice(read):
    rows = "2024-01-01,p,q,2,1 / 2024-01-01,q,p,1,2 / 2024-01-02,q,p,1,2 / 2024-01-03,p,r,0,0"
    assert read(lines(f"date,team,opp,pts,opp_pts / {rows}")) == "p>q q<p p=r"
