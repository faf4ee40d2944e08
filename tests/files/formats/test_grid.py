import pytest

from tests.files.samples import lines


@pytest.mark.parametrize(
    ("text", "votes"),
    [
        ('prompt,winner,loser\n# add,p,q\n"# sort",q,r\n#include,r,p,,\n', "p>q q>r r>p"),
        ("#,left,right,winner\n1,winner,loser,left\n2,p,q,right\n", "winner>loser p<q"),
        ("winner,loser\n# 1,C#\n# a note\n# padded,\n# one, two, three\n", "# 1>C#"),
        ("winner loser\n# note\n#1 q\n", "#1>q"),
        (",# 1,C#\n# 1,0,2\nC#,1,0\n", "2×# 1>C# 1×C#># 1"),
    ],
)
def test_a_complete_row_is_no_comment(read, text, votes):
    assert read(text) == votes


def test_a_full_row_that_looks_like_a_comment_is_pointed_out(read):
    notes = read.notes(lines("winner,loser / p,q / # round 2, Tuesday"))
    assert notes["like-a-comment"]["line"] == 3


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("note,left,right,winner", '"so,p,q,left / x,p,q,right / 12",q,p,left / y,p,q,left'),
        ("left,right,note,winner", 'p,q,"so,left / p,q,12",right / p,q,x,right'),
    ],
)
def test_two_stray_quotes_swallow_no_rows(read, header, rows):
    assert read.fault(lines(f"{header} / {rows}")) == ("stray-quote", 2)


def test_a_text_may_hold_lines_with_commas(read):
    assert (
        read(lines('left,right,note,winner / p,q,"a,b,c,d / e,f,g,h",left / q,p,12" nail,left'))
        == "p>q q>p"
    )


def test_a_header_with_blank_cells_is_no_title(read):
    table = lines(",,,p,q,r / ann,no,pro,80,60,70 / bob,no,lay,90,60,50")
    assert read.fault(table) == ("missing-role", 1)
    assert read(table, score="p+q+r") == "[p>r>q] [p>q>r]"


def test_a_first_vote_is_no_header(read):
    assert read(lines("a b A>B / b c B>A / a c A=B")) == "a>b b<c a=c"
    error = read.error(lines("a,b,A is better / b,c,B is better / a,c,A is better"))
    assert (error.code, error.fields["offers"]) == ("no-header", [])


def test_short_ballots_are_no_title(read):
    assert read.fault(lines("p / p / q / q,p / q,r / r,p / q,p")) == ("missing-role", 1)
