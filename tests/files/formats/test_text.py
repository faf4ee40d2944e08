import pytest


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
    assert read.notes(content)["encoding-guessed"] == {"encoding": encoding, "example": winner}
    assert "encoding-guessed" not in read.notes(content, encoding=encoding)


@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
@pytest.mark.parametrize("between", [0, 1000])
def test_two_encodings_in_one_file_are_refused(read, encodings, between):
    first, last = ("Café,q\n".encode(x) for x in encodings)
    fault = read.fault(b"winner,loser\n" + first + b"p,q\n" * between + last)
    assert fault == ("mixed-encodings", between + 3 if encodings[0] == "utf-8" else 2)


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "cp850"])
def test_one_accent_is_enough(read, encoding):
    assert read("winner,loser\nCafé,Tea\n".encode(encoding)) == "Café>Tea"
