import wakeduel as wd
from tests.server.samples import ask_blind


def test_a_request_that_its_own_retry_overtook_gets_that_duel(serve, monkeypatch):
    """Each draws its own prompt, so the arena sees two different requests under one id."""
    service = serve({f"{item}/{x}.md": f"{item} {x}" for item in "ab" for x in ("sea", "sky")})
    ask, first = wd.Arena.ask, []

    def overtaken(arena, *given, **named):
        other = ({"sea", "sky"} - {named["prompt"]}).pop()
        first.append(ask(arena, *given, **named | {"prompt": other}))
        return ask(arena, *given, **named)

    monkeypatch.setattr(wd.Arena, "ask", overtaken)
    assert ask_blind(service).raise_for_status().json()["id"] == first[0].id
