from itertools import combinations

import pytest

import wakeduel as wd


@pytest.mark.parametrize("policy", ["pooled-ts", "active-rank", "uniform"])
def test_every_pair_comes_once_before_any_comes_again(tmp_path, policy):
    names, had = list("abcdef"), []
    with wd.Arena(tmp_path / "a.db", policy, seed=1) as arena:
        for _ in range(15):
            duel = arena.ask(names, avoid=had)
            arena.tell(duel.id, "left" if duel.left < duel.right else "right")
            had.append((duel.left, duel.right))
        assert sorted(tuple(sorted(pair)) for pair in had) == list(combinations(names, 2))
        assert arena.ask(names, avoid=[*had, ("a", "absent")]).left in names


@pytest.mark.parametrize(
    "avoid", ["ab", ["ab"], ("a", "b"), [("a",)], [("a", "a")], [("a", None)], 3]
)
def test_what_is_no_list_of_pairs_is_refused(tmp_path, avoid):
    with wd.Arena(tmp_path / "a.db") as arena, pytest.raises(wd.WakeduelError):
        arena.ask(["a", "b"], avoid=avoid)


def test_a_duel_asked_again_and_found_by_its_request_id(tmp_path):
    with wd.Arena(tmp_path / "a.db", "uniform") as arena:
        first = arena.ask(["a", "b", "c"], request_id="v1:b", metadata={"page": 2}, prompt="why")
        arena.ask(request_id="v10:a")
        arena.tell(first.id, "skip", metadata={"bored": True})
        again = arena.ask_again(first.id, request_id="v1:a")
        assert arena.ask_again(first.id, request_id="v1:a") == again
        assert (again.left, again.right, again.prompt) == (first.left, first.right, "why")
        assert (again.metadata, again.skip_metadata, again.outcome) == ({"page": 2}, None, None)
        found = arena.requested("v1:")
        assert [(key, duel.id) for key, duel in found.items()] == [
            ("v1:b", first.id),
            ("v1:a", again.id),
        ]
        assert arena.verify().open_duels == 2
        with pytest.raises(wd.NotFoundError):
            arena.ask_again("absent")
