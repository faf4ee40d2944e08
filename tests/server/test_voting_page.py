import pytest
from playwright.sync_api import expect

from tests.server.process import wait_until
from tests.server.samples import AUTHOR, FILES, SCRIPT, TEXTS, TOKEN, png, votes_of

VOTES = "**/vote"


def on_show(page):
    """The two texts, once the page takes a vote."""
    expect(page.get_by_role("button", name="Tie")).to_be_enabled()
    return [page.locator(f"#{side} .content").inner_text() for side in ("left", "right")]


def authors(page):
    return [AUTHOR[text] for text in on_show(page)]


def test_votes_by_click_by_key_and_by_keyboard_alone(serve, visit):
    def tab_to_the_first_button():
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
        expect(page.get_by_role("button", name="A is better")).to_be_focused()
        page.keyboard.press("Enter")

    service = serve(FILES)
    page, expected = visit(service), []
    for outcome, act in [
        ("left", tab_to_the_first_button),
        ("right", page.get_by_role("button", name="B is better").click),
        ("skip", lambda: page.keyboard.press("s")),
        ("left", lambda: page.keyboard.press("ArrowLeft")),
        ("tie", lambda: page.keyboard.press("t")),
    ]:
        expected.append((*authors(page), outcome))
        with page.expect_response(VOTES):
            act()
    assert votes_of(service) == [vote for vote in expected if vote[2] != "skip"]
    left, right, _ = expected[-1]
    expect(page.locator("#last")).to_have_text(f"Your last vote: {left} tied with {right}.")
    expect(page.locator("#tally")).to_have_text("You cast 4 votes")


@pytest.mark.parametrize("kind", ["txt", "png"])
def test_no_name_reaches_the_browser_before_the_vote(serve, visit, kind):
    contents = TEXTS.values() if kind == "txt" else map(png, ("red", "green", "blue"))
    files = {f"{name}/task.{kind}": content for name, content in zip(TEXTS, contents, strict=True)}
    responses = []
    service = serve(files, token=TOKEN)
    page = visit(
        service,
        f"/{service.settings.voter_fragment}",
        width=360,
        before=lambda page: page.on("response", lambda response: responses.append(response)),
    )
    on_show(page)
    seen = [page.url, page.content(), page.evaluate("JSON.stringify(localStorage)")]
    for response in responses:
        request = response.request
        seen += [request.url, request.all_headers(), request.post_data]
        seen += [response.all_headers(), response.body()]
    assert any(response.url.endswith("/blind/duels") for response in responses)
    assert not [name for name in TEXTS if name in str(seen)]

    # It fits a phone.
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator(".side img")).to_have_count(2 if kind == "png" else 0)
    for button in page.get_by_role("button").all():
        expect(button).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="A is better").click()
    [(left, right, _)] = wait_until(lambda: votes_of(service))
    expect(page.locator("#last")).to_contain_text(f"{left} beat {right}")


@pytest.mark.long
def test_a_double_click_a_held_key_and_a_second_tab_each_count_once(serve, visit):
    service = serve(FILES)
    page = visit(service)
    shown = authors(page)
    page.reload()
    other_tab = visit(service)
    assert authors(page) == authors(other_tab) == shown
    for tab in (page, other_tab):
        with tab.expect_response(VOTES):
            tab.get_by_role("button", name="A is better").dblclick(delay=60)
        on_show(tab)
    assert votes_of(service) == [(*shown, "left")]
    expect(other_tab.locator("#tally")).to_have_text("You cast 1 vote")

    with page.expect_response(VOTES):
        page.keyboard.down("t")
    on_show(page)
    page.keyboard.down("t")  # still held, so this is a repeat
    with page.expect_response(VOTES):
        page.keyboard.press("b")
    assert [vote[2] for vote in votes_of(service)] == ["left", "tie", "right"]


@pytest.mark.parametrize("arrived", [False, True], ids=["request lost", "answer lost"])
@pytest.mark.parametrize(
    "reload", [pytest.param(False, marks=pytest.mark.long), True], ids=["waiting", "reloading"]
)
def test_a_dropped_connection_neither_loses_a_vote_nor_doubles_it(serve, visit, arrived, reload):
    def drop(route):
        if restored:
            return route.continue_()
        if arrived:
            route.fetch()
        return route.abort()

    service, restored = serve(FILES), False
    page = visit(service, before=lambda page: page.route(VOTES, drop))
    shown = authors(page)
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("alert")).to_contain_text("Your vote is kept")
    assert len(votes_of(service)) == arrived
    if reload:
        page.close()
        page = visit(service)
    else:
        restored = True
    expect(page.locator("#tally")).to_have_text("You cast 1 vote")
    assert votes_of(service) == [(*shown, "right")]


def test_markup_in_names_prompts_and_contents_stays_text(serve, visit):
    tag = "<img src=x onerror=alert(1)>"
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{SCRIPT}</svg>'
    service = serve({f"{tag}/{tag}.html": SCRIPT, f"<b>/{tag}.svg": drawing}, question=SCRIPT)
    page = visit(service)
    assert sorted(on_show(page)) == ["", SCRIPT]
    expect(page.get_by_role("heading", level=1)).to_have_text(SCRIPT)
    expect(page.locator("#prompt")).to_have_text(tag)
    page.keyboard.press("t")
    expect(page.locator("#last")).to_contain_text(tag)
    expect(page.locator("main script, main b, main svg, img[src=x]")).to_have_count(0)


def test_the_page_says_why_there_is_no_duel_and_goes_on_by_itself(serve, visit):
    service = serve(token=TOKEN)
    page = visit(service)
    expect(page.locator("#blank")).to_contain_text("needs the whole voting link")
    page.goto(f"{service.url}/{service.settings.voter_fragment}")
    expect(page.locator("#blank")).to_contain_text("needs two active items")
    service.arena.add(SCRIPT, "b")
    assert sorted(on_show(page)) == [SCRIPT, "b"]


def test_axe_finds_nothing_serious_until_a_fault_is_planted(serve, visit, axe):
    page = visit(serve(FILES))
    on_show(page)
    assert axe(page) == []
    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert [fault[0] for fault in axe(page)] == ["button-name"]
