import pytest
from playwright.sync_api import expect

from tests.server.samples import FILES, SCRIPT, TEXTS, TOKEN, ask_blind


def win(service, winner, loser, times):
    for _ in range(times):
        service.arena.record(winner, loser, "left")


def ranking(page):
    return page.locator("#ratings tbody bdi")


def test_it_starts_empty_and_moves_with_the_votes(serve, visit):
    service = serve()
    page = visit(service, "/leaderboard")
    expect(page.locator("#no-items")).to_contain_text(f"curl {service.url}/v1/arenas/default/duels")
    service.arena.add("a", "b")
    expect(page.get_by_role("heading", name="No votes yet")).to_be_visible()
    expect(page.get_by_label("Voters open this link")).to_have_value(f"{service.url}/")

    voting = visit(service)
    winner = voting.locator("#left .content").filter(visible=True).inner_text()
    voting.get_by_role("button", name="A is better").click()
    loser = "b" if winner == "a" else "a"
    page.bring_to_front()
    expect(page.locator("#best-item")).to_have_text(winner)
    expect(ranking(page)).to_have_text([winner, loser])

    win(service, loser, winner, 19)
    expect(page.locator("#totals")).to_contain_text("20 votes")
    expect(ranking(page)).to_have_text([loser, winner])
    expect(page.locator("#best-item")).to_have_text(loser)
    expect(page.locator("#best-probability")).to_have_text("over 99%")
    top = service.arena.leaderboard().rows[0]
    expect(page.locator("td.range").first).to_have_text(f"{top.low:.0f} to {top.high:.0f}")
    expect(page.locator("#heat .met")).to_have_text(["95%of 20", "5%of 20"])


@pytest.mark.long
def test_a_paused_item_is_no_longer_offered_nor_the_best(serve, visit):
    service = serve(FILES)
    win(service, "quokka", "narwhal", 5)
    win(service, "narwhal", "axolotl", 5)
    page = visit(service, "/leaderboard")
    expect(page.locator("#best-item")).to_have_text("quokka")
    switch = page.get_by_role("switch", name="quokka")
    switch.click()
    expect(switch).not_to_be_checked()
    expect(page.locator("#best-item")).to_have_text("narwhal")
    assert not any(TEXTS["quokka"] in ask_blind(service, str(n)).text for n in range(10))
    shown = visit(service).locator(".side .content").filter(has_text=".")
    expect(shown).to_have_count(2)
    assert set(shown.all_inner_texts()) == {TEXTS["narwhal"], TEXTS["axolotl"]}

    page.keyboard.press("Space")  # the refresh has left the focus on the switch
    expect(switch).to_be_checked()
    assert any(TEXTS["quokka"] in ask_blind(service, f"again{n}").text for n in range(10))


@pytest.mark.long
def test_an_item_named_as_a_script_tag_stays_text_and_long_names_fit_a_phone(serve, visit):
    service = serve()
    names = [SCRIPT, '"><img src=x onerror=alert(1)>', "org/" + "w" * 200]
    win(service, names[0], names[1], 10)
    win(service, names[1], names[2], 10)
    page = visit(service, "/leaderboard", width=360)
    expect(ranking(page)).to_have_text(names)
    expect(page.locator("#best-item")).to_have_text(SCRIPT)
    expect(page.locator("#heat tbody bdi").first).to_have_text(SCRIPT)
    expect(page.locator("main script, main img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("switch", name=SCRIPT).click()
    expect(page.locator("#totals")).to_contain_text("2 of 3 items active")


@pytest.mark.long
def test_with_a_token_it_asks_for_it_and_hands_out_the_voters_link(serve, visit):
    service = serve(FILES, token=TOKEN)
    page = visit(service, "/leaderboard")
    field = page.get_by_label("Enter the token")
    field.fill(service.settings.voter_key)
    field.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the service's token.")
    assert "quokka" not in page.content()
    field.fill(TOKEN)
    field.press("Enter")
    link = f"{service.url}/{service.settings.voter_fragment}"
    expect(page.get_by_label("Voters open this link")).to_have_value(link)
    page.get_by_role("switch", name="quokka").click()
    expect(page.locator("#totals")).to_contain_text("2 of 3 items active")
    assert TOKEN not in page.url
