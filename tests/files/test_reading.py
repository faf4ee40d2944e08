import pytest


@pytest.mark.parametrize(
    ("choices", "code"),
    [
        ({"left": "left"}, "option-needed"),
        ({"outcome": "winer"}, "no-column"),
        ({"outcome": "winner", "wins": "winner"}, "options-clash"),
        ({"left": "left", "right": "LEFT"}, "named-twice"),
        ({"left_value": "a", "right_value": "A"}, "options-clash"),
        ({"encoding": "zlib"}, "bad-option"),
    ],
)
def test_wrong_flags(read, choices, code):
    assert read.error("left,right,winner\np,q,left\n", **choices).code == code


def test_many_voters_each_keep_their_own_votes(read):
    voters = [f"v{n * 7919 % 5000}" for n in range(70_000)]
    table = "winner,loser,voter\n" + "".join(f"p,q,{voter}\n" for voter in voters)
    values, codes = read.log(table).context.labels["voter"]
    assert [values[code] for code in codes] == voters
