import time
from types import SimpleNamespace

import pytest
from limits import strategies
from limits.storage import memory

from tests.server.process import wait_until
from tests.server.samples import API, FILES, ask_blind, refusal
from wakeduel.server import throttle
from wakeduel.server.refusals import RefusalError


@pytest.fixture
def clock(monkeypatch):
    """Stands still at the start of a minute, for the throttle and its library only."""
    clock = SimpleNamespace(now=time.time() // 60 * 60 + 0.001)
    for module in (throttle, strategies, memory):
        monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: clock.now))
    return clock


def admitted(limits, voters, address="here"):
    count = 0
    for voter in voters:
        try:
            limits.admit(voter, address)
            count += 1
        except RefusalError:
            pass
    return count


def test_a_voter_gets_sixty_votes_a_minute_and_holds_up_nobody_else(clock):
    limits = throttle.Throttle()
    assert admitted(limits, ["hasty"] * 5000) == 2 * 60
    assert admitted(limits, ["calm"]) == 1
    clock.now += 69.9
    assert admitted(limits, ["hasty"] * 100) == 2 * 10
    clock.now += 3600
    assert admitted(limits, ["hasty"] * 500) == 2 * 60


def test_a_new_id_for_each_vote_meets_the_limit_of_the_address(clock):
    limits = throttle.Throttle()
    assert admitted(limits, map(str, range(5000))) == 2 * 1200
    with pytest.raises(RefusalError, match="1,200 votes a minute"):
        limits.admit("one more", "here")
    assert admitted(limits, ["one more"], "elsewhere") == 1


def test_voters_who_have_left_take_no_memory(clock):
    limits = throttle.Throttle()
    admitted(limits, map(str, range(5000)))
    storage = limits._limiter.storage
    assert len(storage.storage) == 2 * 1200 + 1
    clock.now += 121
    held = storage.storage, storage.expirations, storage.locks, storage.events
    wait_until(lambda: admitted(limits, ["late"]) >= 0 and max(map(len, held)) <= 2, 20)


def test_the_limit_holds_for_voters_and_not_for_the_api(clock, serve, monkeypatch):
    monkeypatch.setattr(throttle, "VOTES_PER_VOTER", 1)
    service = serve(FILES)
    assert [ask_blind(service).status_code for _ in range(2)] == [200, 200]
    refusal(answer := ask_blind(service), 429, "too_fast")
    assert 1 <= int(answer.headers["retry-after"]) <= 60
    assert ask_blind(service, voter="another").status_code == 200
    clock.now += int(answer.headers["retry-after"])
    assert ask_blind(service).status_code == 200
    assert {service.post(f"{API}/duels").status_code for _ in range(5)} == {200}
