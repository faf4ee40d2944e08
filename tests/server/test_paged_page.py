"""The leaderboard page of a large arena, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.server.catalogue import catalogue_votes, sku
from wakeduel import Item

pytestmark = pytest.mark.long
ITEMS = 5_210


@pytest.fixture
def service(serve):
    service = serve()
    service.arena.import_votes(catalogue_votes(ITEMS, 6 * ITEMS))
    return service


def test_it_turns_pages_and_acts_on_an_item_of_any(service, visit, axe):
    order = [row.item for row in service.arena.leaderboard().rows]
    page = visit(service, "/leaderboard")
    names, pager = page.locator("#ratings tbody bdi"), page.locator("#pages-below")
    expect(names).to_have_text(order[:40])
    expect(pager.get_by_role("link", name="Previous")).to_be_disabled()
    pager.get_by_role("link", name="Next").click()
    expect(names).to_have_text(order[40:80])
    expect(names.first).to_be_in_viewport()
    pager.get_by_role("link", name="Last").click()
    expect(pager).to_contain_text("5,201–5,210 of 5,210 items")
    page.reload()
    expect(names).to_have_text(order[-10:])
    expect(page.locator("#heat tbody tr")).to_have_count(20)
    assert not axe(page)

    switch = page.get_by_role("switch", name=order[-1])
    switch.click()
    expect(switch).not_to_be_checked()
    assert Item(order[-1], "paused") in service.arena.items()
    page.get_by_role("link", name=order[-1]).click()
    met = [x for x, own in service.arena.leaderboard().head_to_head(order[-1]).items() if any(own)]
    expect(page.locator("#item tbody bdi")).to_have_text(met)
    page.get_by_label("Search rivals").fill(order[0])
    expect(page.locator("#item tbody bdi")).to_have_text(order[:1])
    page.go_back()
    expect(names).to_have_text(order[-10:])
    page.get_by_role("link", name="Recent votes").click()
    expect(page.locator("#recent li")).to_have_count(40)


def test_a_search_finds_items_of_other_pages_on_a_phone(service, visit):
    page = visit(service, "/leaderboard?offset=999999", width=360)
    names, field = page.locator("#ratings tbody bdi"), page.get_by_label("Search items")
    expect(names).to_have_count(10)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    field.press_sequentially("SKU-0001", delay=100)
    expect(page.locator("#pages-above")).to_contain_text("1–40 of 100 items found")
    page.locator("#pages-above").get_by_role("link", name="Last").click()
    expect(names).to_have_count(20)
    field.fill(sku(123))
    service.arena.record(sku(123), sku(0), "left")
    expect(page.locator("#totals")).to_contain_text(f"{6 * ITEMS + 1:,} votes")
    expect(names).to_have_text([sku(123)])
    expect(field).to_be_focused()
    page.reload()
    expect(field).to_have_value(sku(123))
    field.fill("nobody")
    expect(page.get_by_text("No name matches.")).to_be_visible()
    field.fill("")
    expect(page.locator("#pages-above")).to_contain_text("1–40 of 5,210 items")
