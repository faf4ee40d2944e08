import pytest

import wakeduel as wd

FIRST = {"available": ["a", "b"], "segment": "phone", "voter": "v", "labels": {"x": "1", "y": "2"}}


@pytest.fixture
def duel(arena):
    arena.add("c", "d")
    return arena.ask(**FIRST, request_id="r")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"available": ["c", "d"]}, "other available items"),
        ({"available": ["a", "c"]}, "other available items"),
        ({"available": ["a", "b", "new"]}, "other available items"),
        ({"available": None, "avoid": [("b", "a")]}, "avoiding"),
        ({"segment": "desk"}, "segment"),
        ({"voter": "w"}, "another voter"),
        ({"prompt": 7}, "another prompt"),
        ({"labels": {"x": "2"}}, "other labels"),
        ({"features": {"turns": 1}}, "other features"),
    ],
)
def test_a_request_that_its_first_duel_does_not_answer_is_a_conflict(arena, duel, change, cause):
    version = arena.version()
    with pytest.raises(wd.ConflictError, match=f"'r' already asked .*{cause}"):
        arena.ask(**FIRST | change, request_id="r")
    assert arena.version() == version


def test_an_honest_repeat_gets_its_duel_whatever_happened_since(arena, duel):
    again = FIRST | {"available": ["b", "a"], "labels": {"y": "2", "x": "1"}, "request_id": "r"}
    assert arena.ask(**again, avoid=[("a", "b")]) == duel  # there was no other pair
    arena.pause("a")
    arena.tell(duel.id, "skip", voter="another")
    assert arena.ask(**again).id == arena.ask(request_id="r").id == duel.id


def test_asking_again_under_another_duels_request_id(arena, duel):
    with pytest.raises(wd.ConflictError, match="other items"):
        arena.ask_again(arena.ask(["c", "d"]).id, request_id="r")


@pytest.mark.parametrize(("change", "state"), [("pause", "paused"), ("retire", "retired")])
@pytest.mark.parametrize("asked", [FIRST, {}])
def test_an_open_duel_is_not_handed_out_while_its_item_is_away(arena, duel, change, state, asked):
    getattr(arena, change)("a")
    with pytest.raises(wd.ConflictError, match=f"'a', which is now {state}"):
        arena.ask(**asked, request_id="r")
    arena.tell(duel.id, "left")
    assert arena.ask(**asked, request_id="r").id == duel.id
