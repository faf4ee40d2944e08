import pytest


@pytest.mark.parametrize(
    ("choices", "part"),
    [
        ({"left": "left"}, "together"),
        ({"outcome": "winer"}, "Did you mean 'winner'"),
        ({"outcome": "winner", "wins": "winner"}, "not both"),
        ({"left": "left", "right": "LEFT"}, "Two flags"),
        ({"left_value": "a", "right_value": "A"}, "differ"),
        ({"encoding": "zlib"}, "Unknown --encoding"),
    ],
)
def test_wrong_flags(read, choices, part):
    assert part in read.error("left,right,winner\np,q,left\n", **choices)
