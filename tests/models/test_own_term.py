import runpy
from pathlib import Path

import pytest

import wakeduel as wd

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/home_advantage.py"))


def test_a_term_from_outside_works_on_a_file_and_in_an_arena(tmp_path):
    matches, terms = (
        EXAMPLE["simulated_matches"](),
        [EXAMPLE["common_advantage"], EXAMPLE["HomeAdvantage"]()],
    )
    board = wd.rank(matches, terms=terms)
    assert board.effects["home ground"].low < 70 < board.effects["home ground"].high
    assert board.effects["home: Highlanders"].low < 174 < board.effects["home: Highlanders"].high
    assert abs(board.effects["home: Team A"].points) < 30 < board.spreads["home"]
    with wd.Arena(tmp_path / "matches.db") as arena:
        arena.import_votes(matches)
        stored = arena.leaderboard(terms=terms)
        assert arena.best(terms=terms).item == board.best().item == board.rows[0].item
    assert [x.rating for x in stored.rows] == pytest.approx([x.rating for x in board.rows])


@pytest.mark.parametrize(
    "make",
    [
        lambda entrants: "home",
        lambda entrants: wd.Term("short", values=[1.0]),
        lambda entrants: wd.Term("unknown", values=entrants.items * float("nan")),
        lambda entrants: wd.Term("beyond", size=1, columns=entrants.items),
        lambda entrants: wd.Term("pair", values=entrants.positions),
        lambda entrants: wd.Term("text", values=["1", "0", "x", "0"]),
        lambda entrants: wd.Term("columnless", size=2),
        lambda entrants: wd.Term("prior", prior="flat"),
        lambda entrants: wd.Term("spread", prior=wd.Prior(spread=0)),
        lambda entrants: wd.Term("odd", prior=wd.Prior(odd=1)),
        lambda entrants: wd.Term("unit", effects=("unit",), unit=0),
        lambda entrants: wd.Term("effects", effects=("one", "too many")),
        lambda entrants: wd.Term("items", 2, entrants.items, items=[0, 2]),
        lambda entrants: wd.Term("groups", 2, entrants.items, groups=[0]),
    ],
)
def test_a_term_that_does_not_fit_the_votes_is_refused(make):
    with pytest.raises(wd.WakeduelError) as refusal:
        wd.rank([("a", "b", "left"), ("b", "a", "left")], terms=[make])
    assert refusal.value.code == "bad-term"
