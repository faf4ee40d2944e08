"""Which stored verdicts are reused."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wakeduel as wd
from tests.judging.judges import close_race

pytestmark = pytest.mark.xdist_group("settle")
CLEAR = (2.0, 0.0, -0.5)


def numbered(answers, offset=0):
    return [row | {"prompt_id": int(row["prompt"][1:]) + offset} for row in answers]


def test_a_function_needs_a_name_before_any_call(tmp_path):
    race = close_race(0, CLEAR)
    with pytest.raises(wd.WakeduelError, match="judge_name"):
        wd.judge(race.answers, lambda *texts: race(*texts), tmp_path / "v.db")
    assert (race.asked, list(tmp_path.iterdir())) == ([], [])


def test_verdicts_are_shared_by_the_name_alone(tmp_path):
    answers, store = close_race(0, CLEAR).answers, tmp_path / "v.db"
    runs = [
        wd.judge(answers, lambda *_, x=outcome: x, store, budget=2, judge_name=name)
        for outcome, name in (("left", "v1"), ("left", "v2"), ("tie", "v1"))
    ]
    assert [run.reused for run in runs] == [0, 0, 2]


@pytest.mark.parametrize(("function", "with_ids"), [("bare", False), ("bare", True), ("ids", True)])
def test_the_verdicts_of_a_nameless_function_can_be_taken_over(tmp_path, function, with_ids):
    """Release e86ae95 wrote this store. `bare` judged the race without ids, `ids` with them."""
    race, store = close_race(0, (4.0, 0.0), prompts=20), tmp_path / "v.db"
    shutil.copy(Path(__file__).with_name("released.db"), store)
    answers = numbered(race.answers) if with_ids else race.answers
    with wd.Store(store) as opened:
        (name,) = (x for x in opened.arenas() if x.startswith(function))
    with pytest.raises(wd.WakeduelError, match=f"this store has .*'{name}'"):
        wd.judge(answers, lambda *texts: race(*texts), store)
    result = wd.judge(answers, race, store, judge_name=name)
    assert (result.item, result.decided, result.calls, result.arena) == ("m0", True, 0, name)


@pytest.mark.parametrize(("before", "after"), [(None, 0), (0, None), (0, 1)])
def test_prompt_ids_may_be_added_removed_or_renumbered(tmp_path, before, after):
    race, store = close_race(0, CLEAR), tmp_path / "v.db"
    first, second = (
        race.answers if x is None else numbered(race.answers, x) for x in (before, after)
    )
    wd.judge(first, race, store, budget=20, seed=1)
    runs = [wd.judge(answers, race, store, seed=1) for answers in (second, first, second)]
    assert (runs[0].reused, runs[1].calls, runs[2].calls) == (20, 0, 0)
    assert len(set(race.asked)) == len(race.asked)
    with wd.Arena(store, name=runs[0].arena) as arena:
        votes = list(arena.history())
    assert not any(vote.retracted_at for vote in votes)
    labels = {(call[0], vote.prompt) for call, vote in zip(race.asked, votes, strict=True)}
    assert len(labels) == len({call[0] for call in race.asked})


def test_samples_on_one_text_stay_apart(tmp_path):
    rows = [{"prompt_id": n, "prompt": "?", "model": x, "answer": x} for n in "123" for x in "ab"]
    runs = [wd.judge(rows, lambda *_: "tie", tmp_path / "v.db", judge_name="j") for _ in "12"]
    assert [(run.calls, run.reused) for run in runs] == [(6, 0), (0, 6)]


def test_removing_a_second_sample_keeps_the_other_prompts_verdicts(tmp_path):
    rows = [
        {"prompt_id": n, "prompt": n % 5, "model": x, "answer": x} for n in range(6) for x in "ab"
    ]
    runs = [
        wd.judge(x, lambda *_: "tie", tmp_path / "v.db", judge_name="j") for x in (rows, rows[:10])
    ]
    assert runs[1].reused >= 8


def test_two_runs_at_once_pay_once(store):
    race, started = close_race(0, CLEAR, delay=0.005), threading.Barrier(2)
    wd.Store(store).close()

    def run(seed):
        started.wait()
        return race.run(store=store, seed=seed)

    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(run, (1, 2)))
    assert sorted(run.calls for run in runs) == [0, len(set(race.asked))]
    assert all(run.decided for run in runs)
