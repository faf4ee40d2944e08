import json

import pytest

from tests.files.samples import lines


def test_a_side_keeps_its_column_when_flags_turn_the_pair(read):
    table = lines("model_a,model_b,winner / p,q,A / p,q,model_b")
    assert read(table, left="model_b", right="model_a") == "q<p q>p"
    assert read(lines("white,black,result / p,q,1-0"), left="black", right="white") == "q<p"
    scores = lines("home,away,home_score,away_score / p,q,1,0")
    assert read(scores, left="away", right="home") == "q<p"


@pytest.mark.parametrize(
    ("preferences", "votes"),
    [
        ([1.0000001, 1.5, None, 1.5001, 2.0000000001], "p>q p=q p<q p<q"),
        ([1, 0, 2, -1, float("nan")], "p>q p=q p<q"),
        ([1.02, 1.125], "p>q p>q"),
    ],
)
def test_alpaca_eval(read, preferences, votes):
    fields = {"instruction": "Hi", "output_1": "Yes", "generator_1": "p", "dataset": "koala"}
    fields |= {"output_2": "No", "generator_2": "q", "annotator": "j", "price_per_example": 0.01}
    fields |= {"raw_completion": {"finish_reason": "length", "text": "m"}}
    assert read(json.dumps([fields | {"preference": x} for x in preferences])) == votes
