"""Made-up items, and short ways to say what the service's tests often say."""

import io
import json
import wave

from PIL import Image

API = "/v1/arenas/default"
TOKEN = "a-token-only-for-these-tests"
SCRIPT = "<script>alert(1)</script>"
#: No text gives its item's name away.
TEXTS = {"quokka": "First light.", "narwhal": "Second wind.", "axolotl": "Third time lucky."}
FILES = {f"{name}.txt": text for name, text in TEXTS.items()}
AUTHOR = {text: name for name, text in TEXTS.items()}
FIVE = TEXTS | {"pangolin": "Fourth wall.", "capybara": "A fifth wheel."}
FIVE_FILES = {f"{name}.txt": text for name, text in FIVE.items()}
WRITER = {text: name for name, text in FIVE.items()}


def write_files(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def png(colour, size=(900, 600), mode="RGB"):
    file = io.BytesIO()
    Image.new(mode, size, colour).save(file, "PNG")
    return file.getvalue()


def wav(seconds):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(range(100, 150)) * 160 * seconds)
    return file.getvalue()


def pdf(colour):
    file = io.BytesIO()
    Image.new("RGB", (200, 280), colour).save(file, "PDF")
    return file.getvalue()


def json_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def refusal(response, status, code):
    """The message of an error, which must be in the one form that all errors have."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/json"
    message = response.json()["error"]["message"]
    assert response.json() == {"error": {"code": code, "message": message}}
    assert message
    return message


def ask_blind(service, request_id="r", voter="v", **options):
    return service.post("/blind/duels", json={"voter": voter, "request_id": request_id}, **options)


def values_of(duel):
    return [item["value"] for item in duel["items"]]


def undo_blind(service, duel, voter="v"):
    return service.post(f"/blind/duels/{duel['id']}/undo", json={"voter": voter})


def vote_blind(service, duel, outcome="left", voter="v", **options):
    body = {"voter": voter, "outcome": outcome}
    return service.post(f"/blind/duels/{duel['id']}/vote", json=body, **options)


def votes_of(service):
    return [(vote.left, vote.right, vote.outcome) for vote in service.arena.history()]
