import json
import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.frontend import PHONE_VIEWPORT, locate_panel, locate_root, wait_for_step
from xgb_edu.chapters.playground.points import MAX_POINT_COUNT, encode_points


def to_screen_coordinates(page, grid_y, grid_x):
    figure = page.locator("[data-sketch]")
    (left, bottom), (right, top) = json.loads(figure.get_attribute("data-sketch"))["corners"]
    point = [left + (right - left) * grid_x / 200, bottom + (top - bottom) * grid_y / 200]
    return figure.evaluate(
        "(svg, point) => { const { x, y } = new DOMPoint(...point).matrixTransform(svg.getScreenCTM()); return [x, y]; }",
        point,
    )


def assert_points(page, *points):
    encoded_points = encode_points(np.array(points))
    expect(page.locator("[data-sketch]")).to_have_attribute("data-sketch", re.compile(f'"{encoded_points}"'))
    expect(page).to_have_url(re.compile(f"points={encoded_points}(&|$)"))
    return encoded_points


def select_tool(page, name):
    page.get_by_role("button", name=name).click()
    expect(page.get_by_role("button", name=name)).to_have_attribute("aria-pressed", "true")
    locate_root(page).evaluate("(root) => root.scrollTo(0, 0)")  # The click may have scrolled the page.


def test_point_edits_survive_reload_and_open_in_player(open_page):
    page = open_page("/playground?draw.kind=classes&draw.shape=blank&draw.depth=3")
    for point in [to_screen_coordinates(page, *point) for point in ((20, 30), (100, 100), (150, 40))]:
        page.mouse.click(*point)  # Do not wait for the frame.
    assert_points(page, (0, 20, 30), (0, 100, 100), (0, 150, 40))
    select_tool(page, "add ▲ B")
    page.mouse.click(*to_screen_coordinates(page, 60, 180))
    page.mouse.move(*to_screen_coordinates(page, 100, 100))
    page.mouse.down()
    page.mouse.move(*to_screen_coordinates(page, 205, 120), steps=8)  # This is outside the plot.
    assert_points(page, (0, 20, 30), (0, 200, 120), (0, 150, 40), (1, 60, 180))
    page.mouse.up()
    select_tool(page, "erase")
    page.mouse.click(*to_screen_coordinates(page, 20, 30))
    remaining_points = (0, 200, 120), (0, 150, 40), (1, 60, 180)
    assert_points(page, *remaining_points)
    page.reload()
    encoded_points = assert_points(page, *remaining_points)
    page.get_by_role("link", name="Step through this").click()
    wait_for_step(page, "base")
    expect(locate_panel(page, "sidebar").locator("[name=dataset]")).to_have_value(
        f"drawn-classes-{encoded_points}"
    )
    expect(page.get_by_role("spinbutton", name="max_depth")).to_have_value("3")
    page.go_back()
    assert_points(page, *remaining_points)

    page.goto(f"{page.url.partition('?')[0]}?draw.points={MAX_POINT_COUNT}-{'000' * MAX_POINT_COUNT}")
    page.mouse.click(*to_screen_coordinates(page, 100, 100))
    expect(page.get_by_role("alert")).to_contain_text("at most 400 points")


def test_touch_edits_points_and_scrolls_page(open_page):
    page = open_page(
        "/playground?draw.shape=blank", viewport=PHONE_VIEWPORT | {"height": 560}, has_touch=True
    )
    session = page.context.new_cdp_session(page)

    def swipe_between(start, end):
        for index, (x, y) in enumerate(
            np.linspace(to_screen_coordinates(page, *start), to_screen_coordinates(page, *end), 6).tolist()
        ):
            touch = {"type": "touchMove" if index else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            session.send("Input.dispatchTouchEvent", touch)
            page.wait_for_timeout(40)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    for point in ((20, 30), (100, 100)):
        page.touchscreen.tap(*to_screen_coordinates(page, *point))
    swipe_between((20, 30), (160, 30))
    assert_points(page, (0, 160, 30), (0, 100, 100))
    assert locate_root(page).evaluate("(root) => root.scrollTop") == 0
    select_tool(page, "erase")
    page.touchscreen.tap(*to_screen_coordinates(page, 100, 100))
    assert_points(page, (0, 160, 30))
    select_tool(page, "add a point")
    swipe_between((20, 170), (160, 170))
    page.wait_for_function("document.querySelector('.stage').scrollTop > 50")
    assert_points(page, (0, 160, 30))
