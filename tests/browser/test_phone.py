"""Scene layout and touch input on a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser.frontend import PHONE_VIEWPORT, locate_root, wait_for_step


def is_above_step_bar(page, selector):
    box, bottom = page.locator(selector).first.bounding_box(), page.locator(".steps").bounding_box()["y"]
    return box["y"] + box["height"] <= bottom


@pytest.mark.parametrize("scene", ["table", "second-tree"])
def test_second_figure_keeps_text_in_viewport(open_page, scene):
    page = open_page(f"/start?at={scene}", viewport=PHONE_VIEWPORT)
    wait_for_step(page, f"start/{scene}")
    assert page.locator("[data-panel=pictures] > *").count() == 2
    assert (
        is_above_step_bar(page, ".intro")
        and is_above_step_bar(page, ".says")
        and is_above_step_bar(page, "svg[data-picture]")
    )


def test_landscape_layout_puts_text_beside_figure(open_page):
    page = open_page("/start?at=split", viewport={"width": 760, "height": 360})
    wait_for_step(page, "start/split")
    figure_box, conclusion_box = (
        page.locator(selector).first.bounding_box() for selector in ("svg[data-picture]", ".says")
    )
    assert figure_box["height"] < 360 and figure_box["x"] + figure_box["width"] < conclusion_box["x"]


@pytest.mark.parametrize(("offset", "should_drag"), [(0, True), (-90, False)])
def test_vertical_touch_drags_only_from_handle(open_page, offset, should_drag):
    page = open_page("/start?at=table", viewport=PHONE_VIEWPORT, has_touch=True, is_mobile=True)
    wait_for_step(page, "start/table")
    handle_y = page.evaluate("""() => {
      const picture = document.querySelector('svg[data-drag]'), { key, pixels } = JSON.parse(picture.dataset.drag);
      const y = pixels[document.querySelector(`[name="${key}"]`).valueAsNumber];
      return new DOMPoint(200, y).matrixTransform(picture.getScreenCTM()).y;
    }""")
    initial_request, session = (
        locate_root(page).get_attribute("data-request"),
        page.context.new_cdp_session(page),
    )
    for index in range(9):
        point = {"x": 200, "y": handle_y + offset - 10 * index}
        session.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if index else "touchStart", "touchPoints": [point]},
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    if should_drag:
        page.wait_for_function("document.querySelector('output').value.replace(',', '') > 900")
        assert page.evaluate("document.querySelector('.stage').scrollTop") == 0
    else:
        page.wait_for_function("document.querySelector('.stage').scrollTop > 20")
        expect(locate_root(page)).to_have_attribute("data-request", initial_request)
    expect(page.locator("#xgb-save")).to_be_hidden()
