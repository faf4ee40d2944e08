from dataclasses import replace

import numpy as np
import pytest

import wakeduel as wd
from tests.standings.segmented import segment_votes, trial
from wakeduel.core.context import Context, Label
from wakeduel.core.views import View
from wakeduel.models.borrowing import Borrowing
from wakeduel.standings.viewing import from_votes
from wakeduel.standings.voters import audit

LADDER = np.linspace(1, -1, 6)


@pytest.mark.parametrize(
    ("spread", "low", "high"), [(0, 0, 0.08), (0.3, 0.22, 0.38), (1, 0.6, 1.3)]
)
def test_the_spread_is_estimated(spread, low, high):
    rng = np.random.default_rng(0)
    log = segment_votes(rng, LADDER + rng.normal(0, spread, (20, 6)), 1000)
    assert low < Borrowing(log, log.weights, log.context.labels["segment"].codes).spread < high


@pytest.fixture
def one_differs():
    strengths = np.tile(LADDER, (4, 1))
    strengths[2, 4] += 3
    return segment_votes(np.random.default_rng(1), strengths, [1500, 1500, 1500, 5])


def test_each_segment_has_its_own_best_and_a_small_one_follows_the_rest(one_differs):
    boards = {x: from_votes(one_differs, View(segment=x)) for x in ("s0", "s2", "s3", "new")}
    bests = {name: board.best() for name, board in boards.items()}
    assert [best.item for best in bests.values()] == ["item00", "item04", "item00", "item00"]
    assert [board.votes for board in boards.values()] == [1500, 1500, 5, 0]
    assert [row.item for row in boards["new"].rows[:2]] == ["item00", "item01"]
    assert "No vote is from the segment 'new'" in boards["new"].view[0]


def test_only_a_segments_own_votes_decide_for_it():
    log = segment_votes(np.random.default_rng(2), np.tile(2 * LADDER, (3, 1)), [9000, 9000, 6])
    bests = [from_votes(log, View(segment=name)).best() for name in ("s0", "s2")]
    assert [(best.item, best.decided) for best in bests] == [("item00", True), ("item00", False)]


def test_standings_say_where_a_segment_differs(one_differs):
    board = from_votes(one_differs, View())
    first = board.differences[0]
    assert (first.segment, first.item) == ("s2", "item04")
    assert first.low < 3 * 5 / 6 * 173.7 < first.high
    assert "in s2, item04 rates" in " ".join(board.warnings)
    assert board.to_dict()["differences"][0] == first.to_dict()


def test_a_new_mix_of_segments_is_no_change_of_strength(one_differs):
    timed = replace(one_differs.context, time=np.arange(len(one_differs.left)) * 10**9)
    assert not from_votes(replace(one_differs, context=timed), View()).changes
    assert from_votes(replace(one_differs, context=replace(timed, labels={})), View()).changes


def test_the_best_of_an_unknown_segment_says_so(one_differs):
    assert "No vote is from the segment 's9'" in str(
        from_votes(one_differs, View(segment="s9")).best()
    )
    assert "No vote" not in str(from_votes(one_differs, View(segment="s3")).best())


@pytest.mark.parametrize(
    ("view", "cause"), [({}, "column named 'segment'"), ({"by": "segment"}, "Give one of them")]
)
def test_a_segment_that_cannot_be_meant_is_refused(view, cause):
    with pytest.raises(wd.WakeduelError, match=cause):
        wd.rank([("a", "b", "left")], segment="phone", **view)


def test_a_small_segment_of_other_tastes_is_not_flagged():
    log = segment_votes(np.random.default_rng(3), np.array([2 * LADDER, -2 * LADDER]), [800, 120])
    voter = Label.of(map(str, np.arange(920) // 40))
    flagged = [
        sum(x.flagged for x in audit(replace(log, context=Context(labels={"voter": voter} | more))))
        for more in ({}, log.context.labels)
    ]
    assert flagged == [3, 0]


@pytest.mark.long
@pytest.mark.parametrize("spread", [0, 0.3, 1])
def test_borrowed_intervals_cover_and_only_real_differences_are_told(spread):
    coverage, width, warned = trial(100, spread)
    assert coverage >= 0.92
    assert width < (0.5 if spread == 0 else 1)
    assert warned <= 0.08 if spread == 0 else warned > 0.5
