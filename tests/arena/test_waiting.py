"""Duels without a vote count by how likely they are to get one."""

from collections import Counter

import pytest

import wakeduel as wd
from benchmarks.arena_regret import regrets_with_clicks

NAMES = list("abcdef")


class First:
    """It always wants the first two items, and notes the rounds."""

    def __init__(self, items, rng):
        pass

    def choose(self, available, round_number):
        First.round_number = round_number
        return available[:2]

    def update(self, winner, loser):
        pass


def play(arena, duels, one_in, skips=False):
    pairs = []
    for turn in range(1, duels + 1):
        pairs.append(frozenset((duel := arena.ask(NAMES)).items))
        if turn % one_in == 0 or skips:
            arena.tell(duel.id, "skip" if turn % one_in else "tie")
    return Counter(pairs)


@pytest.mark.parametrize("skips", [False, True])
def test_duels_that_will_get_no_vote_change_neither_the_pair_nor_the_round(arena, skips):
    arena.set_policy(First)
    play(arena, 100, 10, skips)
    assert play(arena, 100, 10, skips) == {frozenset("ab"): 100}
    assert arena.counts().votes == 20 <= First.round_number <= 22


def test_a_burst_spreads_where_duels_are_answered_however_long_it_is(arena):
    arena.set_policy(First)
    play(arena, 10, 1)
    assert len(play(arena, 20, 1000)) >= 8
    play(arena, 300, 1000)
    assert len(play(arena, 40, 1000)) > 1
    assert First.round_number > 256


@pytest.mark.parametrize("skips", [False, True])
def test_a_pair_that_is_never_answered_gives_way(tmp_path, skips):
    with wd.Arena(tmp_path / "a.db", First) as arena:
        for _ in range(60):
            if {*(duel := arena.ask(NAMES)).items} != {"a", "b"}:
                arena.tell(duel.id, "tie")
            elif skips:
                arena.tell(duel.id, "skip")
        assert arena.counts().votes >= 45


def test_a_learners_rounds_are_its_votes_and_the_items_that_it_showed_alone():
    class Alone(First):
        def choose(self, available, round_number):
            return super().choose(available, round_number)[:1] * 2

    for policy, last in ((First, 2), (Alone, 11)):
        learner = wd.Learner(policy)
        learner.update("a", "b", "left")
        for _ in range(10):
            learner.update(*learner.choose(NAMES), "skip")
        assert First.round_number == last


@pytest.mark.long
@pytest.mark.parametrize(("skips", "share"), [(False, 0.5), (False, 1.0), (True, 0.5)])
def test_an_arena_with_few_clicks_chooses_as_well_as_a_learner(tmp_path, skips, share):
    runs = (
        regrets_with_clicks(tmp_path / "a.db", "pooled-ts", 150, n, skips, share) for n in (0, 1)
    )
    arena, learner = sum(runs)
    assert arena / learner <= 1.1
