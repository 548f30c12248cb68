"""The player, operated by keyboard, mouse and touch."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.frontend import (
    PHONE_VIEWPORT,
    find_layout_errors,
    locate_panel,
    locate_root,
    set_number,
    wait_for_step,
)
from xgb_edu.analysis import train_lesson
from xgb_edu.data.builtin import load


def test_arrow_keys_step_after_dataset_or_setting_change(open_page):
    page = open_page("/train?dataset=moons")
    wait_for_step(page, "base")
    page.get_by_role("combobox", name="Dataset").select_option("penguins")
    expect(locate_panel(page, "tree")).to_contain_text("Palmer penguins")
    page.keyboard.press("ArrowRight")
    wait_for_step(page, "0.gradients")
    set_number(page, "max_depth", 2)
    page.keyboard.press("ArrowRight")
    wait_for_step(page, "0.root")
    page.get_by_role("spinbutton", name="n_estimators").click()
    page.keyboard.press("ArrowLeft")  # In a focused input, this moves the caret.
    page.keyboard.press("PageDown")
    wait_for_step(page, "0.L")


def test_rapid_key_presses_are_all_applied(open_page):
    page = open_page("/train?dataset=moons&reg_lambda=1.25")
    wait_for_step(page, "base")
    for key in ["ArrowRight"] * 30 + ["PageDown"] * 10 + ["ArrowLeft"] * 4 + ["PageUp"] * 3:
        page.keyboard.press(key)
    expect(locate_root(page)).to_have_attribute("data-step", "33")


def test_click_before_first_frame_is_queued(open_page, server_url):
    page, pending_routes = open_page("", "about:blank"), []
    page.route(
        "**/stage/frame?*",
        lambda route: route.continue_() if pending_routes else pending_routes.append(route),
    )
    with page.expect_request("**/stage/frame?*"):
        page.goto(f"{server_url}/train")
    page.get_by_role("button", name="Next").click()
    pending_routes[0].continue_()
    wait_for_step(page, "0.gradients")


def test_stepping_by_round_and_tree_and_autoplay(open_page):
    page = open_page("/train?dataset=blobs")
    wait_for_step(page, "base")
    page.get_by_role("button", name="round", exact=True).click()
    page.get_by_role("button", name="Next").click()
    wait_for_step(page, "2.update")
    page.get_by_role("button", name="tree", exact=True).click()
    page.get_by_role("button", name="Next").click()
    wait_for_step(page, "3." + list(train_lesson(load("blobs")).run.trees[3].nodes)[-1])
    page.keyboard.press(" ")
    wait_for_step(page, "5.update")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_candidate_stepping_shows_published_gains(open_page):
    page = open_page("/train?dataset=dosage_regression&step=0.root")
    wait_for_step(page, "0.root")
    page.get_by_role("button", name="candidate", exact=True).click()
    for threshold, gain in (("15", "120.3"), ("22.5", "4"), ("30", "56.33")):
        page.keyboard.press("ArrowRight")
        expect(locate_panel(page, "sentence")).to_contain_text(
            re.compile(f"dosage < {threshold} .* gain is {gain},")
        )
        expect(locate_panel(page, "formula")).to_contain_text(f"={gain}")
    page.keyboard.press("ArrowRight")
    wait_for_step(page, "0.L")
    page.keyboard.press("ArrowLeft")
    expect(locate_root(page)).to_have_attribute("data-step", "2:0:2")


def test_dragging_threshold_of_other_feature_moves_rows_left(open_page):
    page = open_page("/train?dataset=six_rows&step=0.root")
    locate_panel(page, "side").get_by_role("button", name=re.compile("^C <")).click()
    expect(locate_panel(page, "sentence")).to_contain_text("C <")
    box = locate_panel(page, "middle").bounding_box()
    clip_width_script = """() => document.querySelector(
        document.querySelector('#rows-left path').getAttribute('clip-path').slice(4, -1) + ' rect').width.baseVal.value"""
    page.mouse.move(box["x"] + 5, box["y"] + 100)
    page.mouse.down()
    expect(locate_panel(page, "sentence")).to_contain_text("C < 3 sends 1 row left and 5 right")
    initial_width = page.evaluate(clip_width_script)
    page.mouse.move(box["x"] + box["width"] - 5, box["y"] + 100, steps=5)
    expect(locate_panel(page, "sentence")).to_contain_text("C < 16 sends 5 rows left and 1 right")
    assert page.evaluate(clip_width_script) > initial_width + 100


def test_tree_layout_is_stable_and_nodes_link_to_steps(open_page):
    page = open_page("/train?dataset=moons&step=0.root")
    root = page.locator("[data-go='0.root'] text").first
    initial_box = root.bounding_box()
    page.get_by_role("slider", name="Step").fill("9")
    expect(locate_root(page)).to_have_attribute("data-step", "9")
    assert root.bounding_box() == pytest.approx(initial_box, abs=0.5)
    page.locator("[data-go='0.R']").click()
    wait_for_step(page, "0.R")


def test_setting_change_keeps_step_and_url_restores_it(open_page):
    page = open_page("/train?dataset=moons&step=1.root")
    wait_for_step(page, "1.root")
    page.get_by_role("slider", name="Step").fill(str(train_lesson(load("moons")).timeline.find_index("2.RL")))
    wait_for_step(page, "2.RL")
    history_length = page.evaluate("history.length")
    set_number(page, "max_depth", 1)
    wait_for_step(page, "2.R")
    set_number(page, "max_depth", 3)
    wait_for_step(page, "2.RL")
    set_number(page, "reg_lambda", 2.5)
    page.keyboard.press("PageDown")  # PageDown works while an input has the focus.
    expect(locate_root(page)).not_to_have_attribute("data-address", "2.RL")
    address, sentence = (
        locate_root(page).get_attribute("data-address"),
        locate_panel(page, "sentence").inner_text(),
    )
    expect(page).to_have_url(re.compile(rf"dataset=moons&step={address}&reg_lambda=2.5$"))
    assert page.evaluate("history.length") == history_length
    expect(locate_panel(open_page("", page.url), "sentence")).to_have_text(sentence)


def test_invalid_url_reports_each_error_and_applies_valid_parameters(open_page):
    page = open_page("/train?dataset=moons&max_depth=deep&lambda=2&gamma=3&step=<b>")
    wait_for_step(page, "base")
    for message in ("max_depth must be an integer", "Did you mean reg_lambda", "step must look like"):
        expect(page.get_by_role("alert").filter(has_text=message)).to_be_visible()
    expect(page.get_by_role("spinbutton", name="gamma")).to_have_value("3")


def test_detail_sections_show_tables_and_source(open_page):
    page = open_page("/train?dataset=six_rows&step=0.root")
    wait_for_step(page, "0.root")
    page.get_by_role("button", name="All candidates").click()
    # The three features have 4 + 4 + 5 intervals between distinct values.
    expect(locate_panel(page, "more")).to_contain_text("of 13 candidates")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert max(float(row["gain"]) for row in rows) == pytest.approx(
        train_lesson(load("six_rows")).run.node(0, "").split.gain
    )
    page.get_by_role("button", name="All rows").click()
    expect(locate_panel(page, "more").locator("tbody tr")).to_have_count(6)
    page.get_by_role("button", name="Engine source").click()
    expect(locate_panel(page, "more")).to_contain_text("def compute_gain(")


def test_selected_candidate_survives_setting_change_and_reload(open_page):
    page = open_page("/train?dataset=six_rows&step=0.root")
    locate_panel(page, "side").get_by_role("button", name=re.compile("^C <")).click()
    page.keyboard.press("ArrowUp")
    expect(page).to_have_url(re.compile(r"feature=2&.*threshold=\d"))
    condition_text = re.search(r"C < \S+ sends", locate_panel(page, "sentence").inner_text())[0]
    set_number(page, "reg_lambda", 2)
    expect(page).to_have_url(re.compile("reg_lambda=2"))
    page.reload()
    expect(locate_panel(page, "sentence")).to_contain_text(condition_text)


def test_invalid_loss_stays_in_input_with_error_message(open_page):
    page = open_page("/train?dataset=curve&loss=(y-m)**2&step=0.gradients")
    loss_input = page.get_by_role("textbox", name="Your own loss")
    loss_input.click()
    page.keyboard.press("End")
    page.keyboard.type(" + zebra\n")
    error_alert = locate_panel(page, "sidebar").get_by_role("alert")
    expect(error_alert).to_contain_text("zebra")
    expect(error_alert).to_be_in_viewport(ratio=0.95)
    expect(loss_input).to_have_value("(y-m)**2 + zebra")
    assert "zebra" not in page.url
    loss_input.fill("3*(y-m)**2")
    loss_input.press("Enter")
    expect(locate_panel(page, "formula")).to_contain_text("h=6")
    expect(error_alert).to_have_count(0)


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        ("penguins", {}),
        ("penguins_mass&reg_alpha=50&gamma=2e6", {}),
        ("six_rows", {}),
        ("flats&level=1", {}),
        ("flats&level=2", {}),
        ("moons", {"viewport": PHONE_VIEWPORT}),
    ],
)
def test_player_steps_fit_viewport(open_page, dataset, options):
    page = open_page(f"/train?dataset={dataset}", **options)
    for step_index in range(18):
        expect(locate_root(page)).to_have_attribute("data-step", str(step_index))
        assert find_layout_errors(page) == [], step_index
        page.keyboard.press("ArrowRight")


def test_level_persists_in_url_and_across_dataset_change(open_page):
    page = open_page("/train?step=0.root")
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("combobox", name="Dataset").select_option("curve")
    expect(locate_panel(page, "tree")).to_contain_text("A noisy curve")
    expect(locate_panel(page, "formula")).to_have_count(0)
    page.get_by_role("button", name="numbers").click()
    expect(page).to_have_url(re.compile("level=2"))
    page.reload()
    expect(locate_panel(page, "formula")).to_be_visible()


def test_blackboard_row_click_moves_threshold(open_page):
    page = open_page("/train?dataset=six_rows&step=0.root")
    locate_panel(page, "board").locator("tbody tr").first.click()
    expect(locate_panel(page, "sentence")).to_contain_text("B < 4 sends 1 row left and 5 right")
    expect(locate_panel(page, "board").locator("tr.left")).to_have_count(1)


def test_hover_highlights_across_panels_and_click_enlarges_panel(open_page):
    page = open_page("/train?dataset=six_rows&step=0.root")
    locate_panel(page, "board").locator("tbody tr").first.hover()
    expect(locate_panel(page, "middle").locator("path.lit")).to_have_count(1)
    expect(locate_panel(page, "tree").locator("g.lit")).to_have_count(2)
    page.locator("[data-go='0.R']").hover()
    expect(locate_panel(page, "board").locator("tr.right.lit")).to_have_count(3)
    width = locate_panel(page, "formula").bounding_box()["width"]
    locate_panel(page, "formula").click()
    expect(page).to_have_url(re.compile("zoom=formula"))
    assert locate_panel(page, "formula").bounding_box()["width"] > 1.3 * width


@pytest.mark.parametrize(("motion", "should_animate"), [("no-preference", True), ("reduce", False)])
def test_points_animate_unless_motion_is_reduced(open_page, motion, should_animate):
    page = open_page("/train", reduced_motion=motion)
    wait_for_step(page, "base")
    page.evaluate(
        "const { animate } = Element.prototype; Element.prototype.animate = function (...args) { window.hasAnimated = true; return animate.apply(this, args) }; 0"
    )
    page.keyboard.press("ArrowRight")
    wait_for_step(page, "0.gradients")
    assert bool(page.evaluate("window.hasAnimated")) == should_animate


def test_vertical_swipe_scrolls_and_horizontal_drag_moves_threshold(open_page):
    page = open_page(
        "/train?dataset=moons&step=0.root", viewport=PHONE_VIEWPORT, has_touch=True, is_mobile=True
    )
    wait_for_step(page, "0.root")
    session = page.context.new_cdp_session(page)

    def swipe_by(delta_x, delta_y):
        box = locate_panel(page, "middle").bounding_box()
        for index in range(9):
            point = {"x": box["x"] + 150 + delta_x * index / 8, "y": box["y"] + 200 + delta_y * index / 8}
            session.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if index else "touchStart", "touchPoints": [point]},
            )
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe_by(80, 0)
    expect(page).to_have_url(re.compile("threshold="))
    step_after_drag = locate_root(page).get_attribute("data-step")
    swipe_by(4, -120)
    page.wait_for_function("document.querySelector('.stage').scrollTop > 50")
    assert locate_root(page).get_attribute("data-step") == step_after_drag
