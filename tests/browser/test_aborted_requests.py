"""The frontend aborts a slow request that a newer value of its control supersedes."""

import re

from playwright.sync_api import expect

from .frontend import locate_root, wait_for_step


def test_superseded_request_is_aborted_without_an_error(open_page):
    page = open_page("/overfitting?at=rounds")
    wait_for_step(page, "overfitting/rounds")
    slider = page.locator("[type=range][name=step]")
    blocked_routes = []
    page.route("**/stage/progress?*", lambda route: route.fulfill(body="Training: round 2 of 4"))
    page.route("**/stage/frame?*step=*", lambda route: blocked_routes.append(route), times=1)
    slider.fill("0")
    expect(page.locator(".busy")).to_have_text("Training: round 2 of 4")
    with page.expect_event("requestfailed") as failure:
        slider.fill("1")
        slider.fill(slider.get_attribute("max"))
    assert failure.value.url == blocked_routes[0].request.url
    last_value = slider.evaluate("(slider) => JSON.parse(slider.dataset.stops).at(-1)[0]")
    expect(locate_root(page)).to_have_attribute("data-request", re.compile(rf"step={last_value}(&|$)"))
    expect(page.locator(".busy")).to_be_hidden()
    expect(page.locator(".notices")).to_be_empty()
