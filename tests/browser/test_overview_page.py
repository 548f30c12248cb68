"""The map's cells, and panning and zooming a deep tree by mouse, touch and keyboard."""

from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from tests.browser.frontend import PHONE_VIEWPORT, wait_for_step

DEEP_TREE_PATH = "/overview?at=tree&dataset=penguins_mass&n_estimators=1&max_depth=6&reg_lambda=0"


class ViewBox(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def read_view_box(page):
    return ViewBox(*map(float, page.locator("[data-pans] svg").get_attribute("viewBox").split()))


def test_map_cell_links_to_step_and_player_links_back(open_page):
    page = open_page("/overview")
    page.locator('.overview-cells [data-move$="step=30.root"]').click()
    wait_for_step(page, "30.root")
    page.get_by_role("link", name="Map", exact=True).click()
    wait_for_step(page, "overview/map")
    expect(page.locator(".says")).to_contain_text("in 40 rounds")


def test_deep_tree_pans_and_zooms_by_mouse_and_keyboard(open_page):
    page = open_page(DEEP_TREE_PATH)
    initial_view_box, root = read_view_box(page), page.locator('g[data-move$="step=0.root"]')
    root.hover()
    page.mouse.wheel(0, -400)
    page.locator("[data-whole]").wait_for()
    root_box = root.bounding_box()
    x, y = root_box["x"] + root_box["width"] / 2, root_box["y"] + root_box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 100, y, steps=4)
    page.mouse.up()
    assert root.bounding_box()["x"] == pytest.approx(root_box["x"] - 100, abs=2)
    page.keyboard.press("ArrowLeft")
    assert root.bounding_box()["x"] == pytest.approx(root_box["x"] - 20, abs=2)
    page.keyboard.press("0")
    assert read_view_box(page) == initial_view_box
    page.get_by_role("button", name="Zoom in").click()
    assert read_view_box(page).width == pytest.approx(initial_view_box.width / 1.6)
    root.click()
    wait_for_step(page, "0.root")


def test_pinch_gesture_zooms_tree(open_page):
    page = open_page(DEEP_TREE_PATH, viewport=PHONE_VIEWPORT, has_touch=True)
    initial_view_box, session = read_view_box(page), page.context.new_cdp_session(page)
    for event_type, offset in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)):
        points = [{"x": 195 + side * offset, "y": 300} for side in (-1, 1) if offset]
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
    assert read_view_box(page).width == pytest.approx(initial_view_box.width / 3, rel=0.02)
