import json
import pickle

import wakeduel as wd
from wakeduel.core.notes import Note, Options, joined, worded


def shouting(options):
    return " ".join(f"{name.upper()}:{value}" for name, value in options.items())


def test_options_are_spelt_by_the_voice_and_a_users_text_stays_text():
    note = Note("near", "Give {--within 0.05} or {--by=name}, not {name!q}.", name="{--since}")
    assert note == """Give within=0.05 or by="{--since}", not '{--since}'."""
    assert worded(note, shouting) == "Give WITHIN:0.05 or BY:{--since}, not '{--since}'."


def test_notes_nest_and_survive_a_pickle_and_json():
    inner = Note("offer", "{rows:#row}: {offer}", rows=2000, offer=Options(left="a", right="b"))
    whole = pickle.loads(pickle.dumps(joined(["Read", "", inner])))
    assert (whole.code, json.loads(json.dumps(whole))) == (
        "offer",
        'Read 2,000 rows: left="a", right="b"',
    )
    assert worded({"notes": (whole,)}, shouting) == {"notes": ["Read 2,000 rows: LEFT:a RIGHT:b"]}


def test_an_error_has_its_notes_code_and_fields():
    error = wd.WakeduelError(Note("short-row", "Line {line} is short.", line=3))
    assert (str(error), error.code, error.fields) == ("Line 3 is short.", "short-row", {"line": 3})
    assert wd.ConflictError("No.").code == "conflict"
