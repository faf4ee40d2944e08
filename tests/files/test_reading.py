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
