import pytest

from tests.arena.test_views import votes_of_a_study
from wakeduel.core.notes import worded
from wakeduel.server.voices import in_a_request


@pytest.fixture
def client(serve):
    client = serve()
    client.arena.import_votes(votes_of_a_study())
    return client


def test_the_routes_take_a_view(client):
    view = {"control": ["side", "length"], "where": "language=Czech", "half_life": "20d"}
    board = client.get(
        "/v1/arenas/default/leaderboard", params=view | {"by": "prompt", "voters": 1}
    )
    ours = client.arena.leaderboard(by="prompt", **view).to_dict(voters=True)
    assert board.json() == worded(ours, in_a_request)
    assert {"effects", "segments", "voters", "clusters"} <= board.json().keys()
    best = client.get("/v1/arenas/default/best", params=view)
    assert best.json() == client.arena.best(**view).to_dict() != client.arena.best().to_dict()


def test_a_bad_view_is_refused_with_its_cause(client):
    refusal = client.get("/v1/arenas/default/leaderboard", params={"since": "Tuesday"})
    assert refusal.is_client_error and "must be a date" in refusal.json()["error"]["message"]
