import pytest

from tests.server.samples import TOKEN, ask_blind, bearer, pdf, refusal, wav

VIDEO = b"\0\0\0\x18ftypmp42"
KINDS = {
    "audio": ("wav", "audio/wav", wav(1), wav(2)),
    "video": ("mp4", "video/mp4", VIDEO + b"one" * 9, VIDEO + b"two" * 9),
    "pdf": ("pdf", "application/pdf", pdf("red"), pdf("blue")),
}


@pytest.mark.parametrize("kind", KINDS)
def test_large_files_come_in_ranges_from_blind_urls(serve, kind):
    suffix, media_type, *contents = KINDS[kind]
    files = dict(zip(("quokka", "narwhal"), contents, strict=True))
    service = serve({f"{name}.{suffix}": data for name, data in files.items()}, token=TOKEN)
    asked = ask_blind(service, headers=bearer(service.settings.voter_key))
    duel = service.arena.duel(asked.json()["id"])
    for side in ("left", "right"):
        shown, data = asked.json()[side], files[getattr(duel, side)]
        whole = service.get(shown["value"])
        assert (shown["kind"], whole.headers["content-type"]) == (kind, media_type)
        assert whole.content == data
        part = service.get(shown["value"], headers={"Range": "bytes=10-19"})
        assert (part.status_code, part.content) == (206, data[10:20])
        assert not [name for name in files if name in f"{asked.text} {whole.headers.items()}"]


def test_a_url_opens_one_duel_until_the_token_changes_or_the_file_goes(serve, tmp_path):
    files = {"a.wav": wav(1), "b.wav": wav(2)}
    service = serve(files, token=TOKEN)
    one, other = (ask_blind(service, id, headers=bearer(TOKEN)).json() for id in "12")
    url = one["left"]["value"]
    assert serve(files, token=TOKEN).get(url).status_code == 200
    refusal(serve(files, token=f"new-{TOKEN}").get(url), 404, "not_found")
    for wrong in (url.replace(one["id"], other["id"]), url.replace("left", "prompt")):
        refusal(service.get(wrong), 404, "not_found")
    for name in files:
        (tmp_path / "items" / name).unlink()
    refusal(service.get(url), 404, "not_found")
