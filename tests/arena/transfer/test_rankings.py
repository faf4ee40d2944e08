"""Rankings and segments are exported, imported and known again as whole votes."""

import numpy as np
import pytest

import wakeduel as wd
from tests.arena.helpers import ranking_rows, said, tally

NAMES = ["a", "b, c", '"d"', "=é", "7"]


def fill(arena, rounds):
    arena.set_policy("uniform")
    random = np.random.default_rng(0)
    for turn in range(rounds):
        duel = arena.ask(NAMES, size=2 + turn % 3, segment=[None, "phone", "tv", 7][turn % 4])
        best, *others = random.permutation(duel.items).tolist()
        features = {"length": random.integers(9, 99, len(duel.items)), "turns": turn}
        ranking = [[best, others[0]]] if turn % 5 == 0 else [best, *others[: turn % 2]]
        arena.tell(duel.id, ranking=ranking, features=features, voter=turn % 11)
    arena.retract(arena.record_ranking(NAMES, ["a"], time="2024-01-31").id)


def orders(count, seed):
    """Each shows a and b first, and a beats b: only the other entrants tell them apart."""
    random = np.random.default_rng(seed)
    drawn = (random.permutation([*"ab", *random.choice([*"cdefgh"], 3, False)]) for _ in range(999))
    return [x for x in map("".join, drawn) if x.index("a") < x.index("b")][:count]


@pytest.mark.parametrize("name", ["votes.csv", "votes.jsonl"])
def test_an_export_comes_back_whole(arena, new_store, tmp_path, name):
    fill(arena, 12)
    arena.export(file := tmp_path / name)
    with wd.Arena(new_store()) as copy:
        imported = copy.import_votes(file)
        assert (imported.added, imported.retracted) == (12, 1)
        assert list(copy.history()) == list(arena.history())
        assert (copy.verify(), copy.context().segments) == (arena.verify(), ("phone", "tv", "7"))
        assert tally(copy.counts()) == tally(arena.counts())
        assert copy.import_votes(file).added == 0
        told = next(vote for vote in copy.history() if vote.places)
        assert said(copy.duel(told.id)) == said(told)


@pytest.mark.long
@pytest.mark.parametrize("view", [{}, {"segment": "phone"}, {"control": "length"}])
def test_an_export_ranks_as_its_arena(arena, tmp_path, view):
    fill(arena, 80)
    arena.export(file := tmp_path / "votes.csv")
    own, read = arena.leaderboard(**view), wd.rank(file, **view)
    assert own.votes == read.votes
    assert own.to_dict()["rows"] == [pytest.approx(row) for row in read.to_dict()["rows"]]


def test_a_retracted_ranking_alone_is_exported_as_a_ranking(arena, new_store, tmp_path):
    arena.record("a", "b", "left")
    arena.retract(arena.record_ranking([*"abc"], ["c"]).id)
    arena.export(file := tmp_path / "votes.csv")
    with wd.Arena(new_store()) as copy:
        copy.import_votes(file)
        assert list(copy.history()) == list(arena.history())


def test_an_id_belongs_to_the_whole_ranking(arena, new_store, tmp_path):
    arena.record_ranking([*"abcd"], [*"abc"], vote_id="v")
    arena.export(file := tmp_path / "votes.csv")
    with wd.Arena(new_store()) as other:
        other.record_ranking([*"abcd"], [*"abd"], vote_id="v")
        with pytest.raises(wd.ConflictError, match=r"'a > b > c > d'.*'a > b > d > c'"):
            other.import_votes(file)


def test_rankings_without_ids_are_told_apart_by_all_their_entrants(arena):
    first, second = orders(60, 0), orders(60, 1)
    assert arena.import_votes(ranking_rows(first)).added == 60
    assert arena.import_votes(ranking_rows(second)).added == 60
    assert arena.import_votes(ranking_rows(first)).added == 0
    assert arena.import_votes(ranking_rows(first + orders(5, 2))).added == 5
    shuffled = ranking_rows([*orders(2, 3), *second[::-1]])
    with pytest.raises(wd.ConflictError, match="resemble an import"):
        arena.import_votes(shuffled)
    assert arena.import_votes(shuffled, overlap="skip").added == 2
    assert arena.verify().votes == arena.counts().votes == 127
