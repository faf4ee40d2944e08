import pytest

from wakeduel.files.formats import unpacking


@pytest.mark.parametrize(
    ("encoding", "winner", "loser"),
    [
        ("cp1250", "Janáček", "Dvořák"),
        ("cp1250", "Łódź", "Kraków"),
        ("cp1251", "Чай", "Кофе"),
        ("cp1252", "Ann’s", "Curaçao"),
        ("cp1252", "Bodø", "£5 wine"),
        ("cp1254", "Beşiktaş", "Muğla"),
    ],
)
def test_an_encoding_is_guessed_with_a_note(read, encoding, winner, loser):
    content = f"winner,loser\n{winner},{loser}\n".encode(encoding)
    assert read(content) == read(content, encoding=encoding) == f"{winner}>{loser}"
    assert f"read as {encoding}, which gives '{winner}'" in read.notes(content)
    assert "--encoding" not in read.notes(content, encoding=encoding)


@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
@pytest.mark.parametrize("between", [0, 1000])
def test_two_encodings_in_one_file_are_refused(read, monkeypatch, encodings, between):
    monkeypatch.setattr(unpacking, "PIECE", 100)
    first, last = ("Café,q\n".encode(x) for x in encodings)
    error = read.error(b"winner,loser\n" + first + b"p,q\n" * 2 * between + last)
    line = 2 * between + 3 if between or encodings[0] == "utf-8" else 2
    assert f"line {line}: the text is not UTF-8 throughout" in error


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "cp850"])
def test_one_accent_is_enough(read, encoding):
    assert read("winner,loser\nCafé,Tea\n".encode(encoding)) == "Café>Tea"
