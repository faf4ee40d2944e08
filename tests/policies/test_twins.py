"""The compiled algorithms play the pairs of their naive twins, with the same chances."""

import itertools
import math
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.policies import twins
from tests.policies.probe import choices, counts_of, shares

pytestmark = pytest.mark.long

DRAWS = 4_000
TALLY = st.sampled_from([0, 1, 1, 2, 3, 10, 30, 300, 5_000])


@st.composite
def situations(draw):
    # 70 and 200 items need more than one word of bits.
    size = draw(st.sampled_from([2, 3, 5, 8, 70, 200]))
    known = draw(st.lists(st.integers(0, size - 1), min_size=2, max_size=6, unique=True))
    least = draw(st.sampled_from([0, 1, 1]))
    records = [
        (i, j, draw(TALLY), draw(TALLY), least + draw(st.integers(0, 1)))
        for i, j in itertools.combinations(known, 2)
    ]
    available = known[draw(st.integers(0, min(1, len(known) - 2))) :]
    pairs = st.sampled_from(list(itertools.permutations(known, 2)))
    late = draw(st.lists(st.tuples(pairs, st.integers(0, 2)), max_size=4))
    then = [(*pair, score) for pair, score in late]
    return counts_of(size, records), available, then, draw(st.sampled_from([1, 2, 50, 10**6]))


def wins_after(counts, then):
    w = counts.points()
    for i, j, score in then:
        w[i, j] += score / 2
        w[j, i] += 1 - score / 2
    return w.tolist()


def spec_of(name, parameters):
    return name + ":" + ",".join(f"{key}={value}" for key, value in parameters.items())


def assert_same(name, twin, parameters, situation, distinct):
    counts, available, then, t = situation
    expected = twin(wins_after(counts, then), available, t, distinct, **parameters)
    spec = spec_of(name, parameters)
    seen = shares(choices(spec, counts, available, then=then, t=t, distinct=distinct, draws=DRAWS))
    assert set(seen) == set(expected)
    for pair, chance in expected.items():
        assert abs(seen[pair] - chance) <= 5 * math.sqrt(chance / DRAWS)


@settings(max_examples=200)
@given(
    situations(),
    st.booleans(),
    st.sampled_from([{}, {"alpha": 0.51, "delta": 1e-4}, {"alpha": 3.0, "delta": 1.0}]),
)
def test_sldb_ucb_is_algorithm_1(situation, distinct, parameters):
    assert_same("sldb-ucb", twins.sldb_ucb, parameters, situation, distinct)


@settings(max_examples=200)
@given(
    situations(),
    st.booleans(),
    st.sampled_from([{}, {"alpha": 1.0}, {"alpha": 0.05}, {"alpha": 1.0, "t0": 3}]),
)
def test_sldb_ed_is_algorithm_2(situation, distinct, parameters):
    assert_same("sldb-ed", twins.sldb_ed, parameters, situation, distinct)


def assert_same_with_memory(name, twin, parameters, situation, distinct):
    """The twin follows the policy's choices, while items fall asleep and wake."""
    counts, available, then, t = situation
    w, spec = wins_after(counts, then), spec_of(name, parameters)
    rota = [available, available[:2], available, available[-3:], available[-2:]]

    @cache
    def options(turn, memory):
        chances = twin(w, rota[turn], t, distinct, memory, **parameters)
        return {(x, y): (chance, after) for (x, y, after), chance in chances.items()}

    played = choices(spec, counts, *rota, then=then, t=t, distinct=distinct, draws=DRAWS)
    memory, visits, seen = frozenset(), Counter(), Counter()
    for turn, pair in zip(itertools.cycle(range(len(rota))), played):
        assert pair in options(turn, memory)
        visits[turn, memory] += 1
        seen[turn, memory, pair] += 1
        _, memory = options(turn, memory)[pair]
    for (turn, memory), times in visits.items():
        for pair, (chance, _) in options(turn, memory).items():
            # The constant allows for rare memories, whose counts are far from normal.
            assert abs(seen[turn, memory, pair] - times * chance) <= 5 * (times * chance) ** 0.5 + 3


@settings(max_examples=200)
@given(situations(), st.booleans(), st.sampled_from([{}, {"alpha": 3.0}]))
def test_rucb_is_relative_ucb(situation, distinct, parameters):
    assert_same_with_memory("rucb", twins.rucb, parameters, situation, distinct)


@settings(max_examples=200)
@given(situations(), st.booleans(), st.sampled_from([{}, {"scale": 0.01}, {"scale": 3.0}]))
def test_rmed_is_rmed1(situation, distinct, parameters):
    assert_same_with_memory("rmed", twins.rmed, parameters, situation, distinct)


@settings(max_examples=50)
@given(situations(), st.booleans(), st.sampled_from([{}, {"alpha": 3.0}]))
def test_dts_is_double_thompson_sampling(situation, distinct, parameters):
    counts, available, then, t = situation
    plays, spec = 800, spec_of("dts", parameters)
    expected = twins.dts(wins_after(counts, then), available, t, distinct, plays, **parameters)
    seen = shares(choices(spec, counts, available, then=then, t=t, distinct=distinct, draws=DRAWS))
    for pair in {*seen, *expected}:
        variance = max(seen[pair], expected[pair]) * (1 / DRAWS + 1 / plays)
        assert abs(seen[pair] - expected[pair]) <= 5 * math.sqrt(variance)
