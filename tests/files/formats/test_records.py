import json

from tests.files.samples import HEADER, RECORDS, ROWS, workbook


def test_tuples_speak_of_sides_and_may_be_a_generator(read):
    assert read(iter([("right", "left", "left"), (1, 2.0, "right")])) == "right>left 1<2"
    assert read.fault([ROWS[0], ("a", "b")]) == ("bad-record", 2)


def test_two_sheets_or_keys_of_votes_need_a_choice(read):
    book = workbook(May=[HEADER, *ROWS], June=[HEADER, ROWS[0]])
    for source in (book, json.dumps({"May": RECORDS, "June": RECORDS[:1]})):
        assert read.offers(source) == [{"sheet": "May"}, {"sheet": "June"}]
        assert read(source, sheet="June") == "Café>Müller"


def test_one_object_in_a_list_has_a_place(read):
    records = [{"left": "p", "right": "q", "games": [{"score": "left"}]}] * 2
    assert read(json.dumps(records), outcome="games[1].score") == "p>q p>q"


def test_a_third_name_in_a_list_is_not_dropped(read):
    votes = [{"models": [*"pq"], "winner": "p"}] * 30 + [{"models": [*"pqr"], "winner": "tie"}]
    assert read(votes) == "p>q " * 30 + "[p=q=r]"


def test_fastchat_names_the_models_in_its_states(read):
    chat = {"type": "chat", "model": "p", "state": {}}
    states = [{"model_name": "p"}, {"model_name": "q"}]
    votes = [
        {"type": "leftvote", "models": ["", ""], "states": states},
        {"type": "rightvote", "models": ["### Model A: p", "### Model B: q"], "states": states},
    ]
    assert read("\n".join(map(json.dumps, [chat] * 25 + votes))) == "p>q p<q"


def test_nested_cells_keep_their_own_text(read):
    for inner in ([{"n": [1, "a\nb"]}, None, {}], [[1, "\0", 2], None, [3]]):
        log = read.log([{"winner": "p", "loser": "q", "x": x} for x in inner], extras=["x"])
        assert [x and json.loads(x) for x in log.extras["x"]] == inner
