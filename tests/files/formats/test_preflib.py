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
    assert read(text) == "12×[q>p=r] 3×[r>p>q] 5×[q>p=r] 1×[p=q=r]"
    assert read(gzip.compress(text.encode())) == read(text)
    assert read(text.replace("\n", "\r\n")) == read(text.replace(" ", "\xa0", 14)) == read(text)
    assert read.notes(text)["unranked-last"]["line"] == 9
    assert read(text, unranked="absent") == "12×[q>p=r] 3×r>p 1×[p=q=r]"
    assert read(preflib("3: 3,1 / 1: 1,2,3")) == "3×r>p 1×[p>q>r]"


def test_names(read):
    header = "# ALTERNATIVE NAME 0: a: b, c>d / # ALTERNATIVE NAME 1: NA / # ALTERNATIVE NAME 2: NA"
    text = preflib("1: 2,0,1", "soc", header)
    assert read(text) == "[NA (2)>a: b, c>d>NA (1)]"
    assert read.notes(text)["namesakes"]["names"] == ["NA (1)", "NA (2)"]
    assert read(lines("2: 3,1,2 / 1: 1,2")) == "2×[3>1>2] 1×1>2"


def test_the_layout_before_2022(read):
    text = lines("3 / 1,p  / 2,q, jr / 3,r / 7,7,3 / 4,2,{1,3} / 2,3,1 / 1,2")
    assert read(text, unranked="absent") == "4×[q, jr>p=r] 2×r>p"
    assert read.fault(lines("2 / 1,p / 2,q / 3,r / 4,4,1 / 4,1,2,3")) == ("bad-order", 4)


def test_a_header_that_disagrees_with_the_orders(read):
    header = f"# NUMBER ALTERNATIVES: 4 / # NUMBER VOTERS: 9 / # NUMBER UNIQUE ORDERS: 1 / {NAMES}"
    notes = read.log(preflib("5: 1,2", "soc", header)).notes
    found = {x.fields["field"]: x.fields["number"] for x in notes if x.code == "totals-differ"}
    assert found == {"VOTERS": 5, "ALTERNATIVES": 3}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (preflib("1: 0,1,2"), ("unknown-entrant", 7)),
        (preflib("1: 1,{2,1}"), ("entrant-twice", 7)),
        (preflib("1: 1,{2,3"), ("bad-order", 7)),
        (preflib("1,2,3"), ("bad-order", 7)),
        (preflib("1.5: 1,2"), ("bad-order", 7)),
        (preflib("1: 1,2") * 2, ("named-again", 11)),
        (preflib("1: {1,2},{},3", "cat"), ("other-format", 3)),
        (preflib("1,2,0.5", "wmd"), ("other-format", 3)),
        (preflib("0: 1,2"), ("no-votes", None)),
        (preflib("9999999999999: 1,2"), ("too-many", None)),
    ],
)
def test_faults_are_named(read, text, problem):
    assert read.fault(text) == problem


def test_it_has_no_columns(read):
    assert read.error(preflib("1: 1,2"), winner="w").code == "no-columns"
