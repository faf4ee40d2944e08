import gzip

import pytest

from tests.files.samples import lines

NAMES = "# ALTERNATIVE NAME 1: p / # ALTERNATIVE NAME 2: q / # ALTERNATIVE NAME 3: r"


def preflib(orders, kind="toi", header=NAMES):
    return lines(
        f"# FILE NAME: made-up.{kind} / # TITLE: a, b / # DATA TYPE: {kind} / {header} / {orders}"
    )


def test_counts_ties_and_absence(read):
    text = preflib("12: 2, {3, 1} / 3: 3,1 / 5: 2 / 0: 1,2,3 / 1: {1,2,3}")
    assert read(text) == read(gzip.compress(text.encode())) == "12×[q>p=r] 3×r>p 1×[p=q=r]"
    assert read(text.replace("\n", "\r\n")) == read(text.replace(" ", "\xa0", 14)) == read(text)
    notes = read.notes(text)
    assert notes.startswith("Read 16 votes on 3 items: PrefLib's orders")
    assert "left out 5 of 21 votes" in notes
    assert "ranking fewer than two items (first: line 9)" in notes


def test_names(read):
    header = "# ALTERNATIVE NAME 0: a: b, c>d / # ALTERNATIVE NAME 1: NA / # ALTERNATIVE NAME 2: NA"
    text = preflib("1: 2,0,1", "soc", header)
    assert read(text) == "[NA (2)>a: b, c>d>NA (1)]"
    assert "2 alternatives share a name" in read.notes(text)
    assert read(lines("2: 3,1,2 / 1: 1,2")) == "2×[3>1>2] 1×1>2"


def test_the_layout_before_2022(read):
    assert read(lines("3 / 1,p  / 2,q, jr / 3,r / 7,7,3 / 4,2,{1,3} / 2,3,1 / 1,2")) == (
        "4×[q, jr>p=r] 2×r>p"
    )
    assert "line 4" in read.error(lines("2 / 1,p / 2,q / 3,r / 4,4,1 / 4,1,2,3"))


def test_a_header_that_disagrees_with_the_orders(read):
    header = f"# NUMBER ALTERNATIVES: 4 / # NUMBER VOTERS: 9 / # NUMBER UNIQUE ORDERS: 1 / {NAMES}"
    notes = read.notes(preflib("5: 1,2", "soc", header))
    assert "NUMBER VOTERS: '9', but the file has 5" in notes
    assert "NUMBER ALTERNATIVES: '4', but the file has 3" in notes
    assert "UNIQUE" not in notes
    assert "a soc file should name all" in notes


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (preflib("1: 0,1,2"), "line 7: there is no alternative 0: the header names 1 to 3"),
        (preflib("1: 1,{2,1}"), "line 7: alternative 1 is in the order twice"),
        (preflib("1: 1,{2,3"), "line 7: '1: 1,{2,3' is no order"),
        (preflib("1,2,3"), "line 7: '1,2,3' is no order"),
        (preflib("1.5: 1,2"), "is no order"),
        (preflib("1: 1,2") * 2, "line 11: alternative 1 is named again"),
        (preflib("1: {1,2},{},3", "cat"), "categories (cat) are not read"),
        (preflib("1,2,0.5", "wmd"), "weighted matchings (wmd) are not read"),
        (preflib("4: 1"), "no votes"),
        (preflib("9999999999999: 1,2"), "is not a count of votes"),
    ],
)
def test_faults_are_named(read, text, problem):
    assert problem in read.error(text)


def test_it_has_no_columns(read):
    assert "Leave out --winner" in read.error(preflib("1: 1,2"), winner="w")
