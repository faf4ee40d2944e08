from tests.server.samples import (
    API,
    AUTHOR,
    FILES,
    TEXTS,
    ask_blind,
    refusal,
    vote_blind,
    votes_of,
)

TWO = {"quokka.txt": TEXTS["quokka"], "narwhal.txt": TEXTS["narwhal"]}


def names_in(response):
    return [name for name in TEXTS if name in f"{response.headers.items()} {response.text}"]


def test_the_names_come_with_the_vote_and_match_what_was_shown(serve):
    service = serve(FILES)
    asked = ask_blind(service)
    assert not names_in(asked)
    duel = asked.json()
    assert ask_blind(service).json() == duel
    shown = {side: AUTHOR[duel[side]["value"]] for side in ("left", "right")}
    assert [vote_blind(service, duel, "right").json() for _ in range(2)] == [shown, shown]
    refusal(vote_blind(service, duel, "tie"), 409, "conflict")
    refusal(ask_blind(service), 409, "stale")
    assert votes_of(service) == [(shown["left"], shown["right"], "right")]
    assert next(service.arena.history()).duel_metadata == {"blind": True, "voter": "v"}
    assert next(service.arena.history()).voter == "v"


def test_a_skip_reveals_nothing_and_closes_the_duel(serve):
    service = serve(FILES)
    duel = ask_blind(service).json()
    assert not names_in(vote_blind(service, duel, "skip").raise_for_status())
    refusal(late := vote_blind(service, duel), 409, "conflict")
    assert not names_in(late)
    assert votes_of(service) == []


def test_a_voter_answers_only_their_own_blind_duels(serve):
    service = serve(FILES)
    for duel in (ask_blind(service, voter="other").json(), service.post(f"{API}/duels").json()):
        refusal(vote_blind(service, duel), 404, "not_found")
    assert votes_of(service) == []


def test_an_item_that_lacks_a_prompt_is_unavailable_for_it(serve):
    answers = {"sea": "ab", "sky": "bc", "sun": "abc"}
    files = {f"{i}/{prompt}.md": f"{i} {prompt}" for prompt in answers for i in answers[prompt]}
    service = serve(files | {"_prompts/sea.txt": "Describe the sea."})
    seen = {}
    for number in range(50):
        duel = ask_blind(service, str(number)).json()
        (left, prompt), (right, same) = (duel[side]["value"].split() for side in ("left", "right"))
        assert prompt == same
        assert {left, right} <= set(answers[prompt])
        seen[prompt] = duel["prompt"]["value"]
    assert seen == {"sea": "Describe the sea.", "sky": "sky", "sun": "sun"}


def test_a_reload_does_not_bring_back_a_paused_item(serve):
    service = serve(FILES)
    paused = AUTHOR[ask_blind(service).json()["left"]["value"]]
    service.arena.pause(paused)
    refusal(stale := ask_blind(service), 409, "stale")
    service.arena.pause(min(TEXTS.keys() - {paused}))
    refusal(too_few := ask_blind(service, "next"), 409, "too_few_items")
    assert not names_in(stale) + names_in(too_few)


def test_a_file_swapped_for_a_link_out_of_the_folder_is_never_read(serve, tmp_path):
    service = serve(TWO)
    assert ask_blind(service).status_code == 200
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "items/quokka.txt").unlink()
    (tmp_path / "items/quokka.txt").symlink_to(tmp_path / "private.txt")
    for request_id in ("r", "next"):
        refusal(ask_blind(service, request_id), 409, "too_few_items")


def test_an_item_named_as_a_path_is_no_file(serve, tmp_path):
    service = serve(TWO)
    (tmp_path / "private.txt").write_text("private")
    service.arena.add("../private", "../private.txt", str(tmp_path / "private.txt"))
    for number in range(10):
        duel = ask_blind(service, str(number)).json()
        assert {duel["left"]["value"], duel["right"]["value"]} == set(TWO.values())


def test_an_open_duel_is_answered_by_another_process(serve):
    duel = ask_blind(serve(FILES)).json()
    restarted = serve(FILES)
    assert ask_blind(restarted).json() == duel
    assert vote_blind(restarted, duel).json()["left"] == AUTHOR[duel["left"]["value"]]


def test_without_files_the_active_items_are_shown_by_name(shared):
    duel = ask_blind(shared).json()
    assert duel["blind"] is False
    assert {duel["left"]["value"], duel["right"]["value"]} < {"a", "b", "c"}
