"""The player's what-if controls."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.browser.frontend import find_layout_errors, locate_panel, wait_for_step
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.player.replay import render_replay_html
from xgb_edu.data.builtin import load


def open_what_if(open_page, query):
    page = open_page(f"/train?{query}")
    page.wait_for_selector("[data-step]")
    page.get_by_role("button", name="What if").click()
    return page


def test_forced_split_applies_and_can_be_undone(open_page):
    page = open_what_if(open_page, "dataset=decoy&step=0.root")
    locate_panel(page, "side").get_by_role("button", name=re.compile("^a <")).click()
    page.get_by_role("button", name="Force this split").click()
    expect(locate_panel(page, "sentence")).to_contain_text("You forced a < 0.5")
    expect(locate_panel(page, "tree")).to_contain_text("forced")
    expect(page).to_have_url(re.compile("forced=0.root_0_0.5"))
    expect(locate_panel(open_page("", page.url), "sentence")).to_contain_text("You forced a < 0.5")
    page.get_by_role("button", name="Compare").click()
    expect(locate_panel(page, "more")).to_contain_text("Tree 1, greedy")
    page.get_by_role("button", name="Undo").click()
    expect(locate_panel(page, "sentence")).to_contain_text("Split on hint < 0.5")
    expect(page).not_to_have_url(re.compile("forced"))


def test_inapplicable_forced_split_shows_reason(open_page):
    page = open_page("/train?dataset=decoy&max_depth=1&forced=0.L_0_0.5")
    expect(page.locator(".forced")).to_contain_text("the node is at max_depth")


def test_local_penalties_affect_only_current_node(open_page):
    page = open_what_if(open_page, "dataset=dosage_regression&step=0.root")
    expect(page.locator(".tipping")).to_contain_text("is pruned above gamma = 120.3")
    gamma_slider = page.get_by_role("slider", name="gamma here")
    gamma_slider.fill(gamma_slider.get_attribute("max"))
    expect(locate_panel(page, "sentence")).to_contain_text("stays a leaf with the weight T* = −1")
    gamma_slider.fill("0")
    page.get_by_role("slider", name="λ here").fill("20")
    expect(locate_panel(page, "sentence")).to_contain_text(
        "at this node only, dosage < 15 is still the best split"
    )
    page.keyboard.press("PageDown")
    expect(locate_panel(page, "sentence")).to_contain_text("T* = −10.5")


def test_ask_first_hides_split_and_grades_guess(open_page):
    page = open_what_if(open_page, "dataset=dosage_regression&step=0.gradients")
    page.get_by_label("Ask first").check()
    page.keyboard.press("ArrowRight")
    expect(locate_panel(page, "sentence")).to_contain_text("How would you split the root?")
    expect(page.locator(".stage main")).not_to_contain_text("120.3")
    for key in ("ArrowUp", "ArrowUp", "ArrowUp", "ArrowRight"):
        page.keyboard.press(key)
    expect(locate_panel(page, "sentence")).to_contain_text(
        "dosage < 30, has a gain of 56.33, or 46% of the highest"
    )
    wait_for_step(page, "0.root")
    page.keyboard.press("ArrowUp")
    expect(locate_panel(page, "sentence")).to_contain_text("Candidate 2 of 3")


def test_followed_row_is_described_and_highlighted(open_page):
    page = open_what_if(open_page, "dataset=dosage_regression&step=0.root")
    page.get_by_label("Follow row").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator(".followed")).to_contain_text(re.compile("g = −6.5, h = 1.*leaf RL.* ŷ = 2.6"))
    expect(locate_panel(page, "middle").locator("#followed")).to_have_count(1)


def test_figure_downloads_as_svg_and_png(open_page):
    page = open_page("/train?dataset=moons&step=1.L", color_scheme="dark")
    for name in ("tree", "model"):
        locate_panel(page, name).locator("svg").hover()
        with page.expect_download() as svg_download:
            page.get_by_role("button", name="SVG").click()
        text = svg_download.value.path().read_text("utf-8")
        assert "x1" in "".join(ElementTree.fromstring(text).itertext())
        assert not re.search(r"var\(|currentcolor", text, re.I)
        with page.expect_download() as png_download:
            page.get_by_role("button", name="PNG").click()
        assert png_download.value.path().read_bytes().startswith(b"\x89PNG")


def test_feature_menu_keeps_focus_and_selection(open_page):
    page = open_page("/train?dataset=penguins&step=0.root")
    menu = page.get_by_role("combobox", name="Any feature")
    menu.focus()
    page.keyboard.press("ArrowDown")
    expect(page).to_have_url(re.compile("feature="))
    expect(menu).to_be_focused()
    selected_feature = menu.input_value()
    page.get_by_role("button", name="What if").click()
    expect(page.get_by_label("Ask first")).to_be_visible()
    expect(menu).to_have_value(selected_feature)


def test_every_level_fits_below_toolbar(open_page):
    page = open_page("/train?dataset=moons&step=1.L&row=3")  # The followed row adds a second line.
    wait_for_step(page, "1.L")
    for level in ("picture", "numbers", "code", "everything"):
        button = page.get_by_role("button", name=level)
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
        assert find_layout_errors(page) == [], level


@pytest.mark.parametrize("enable_categorical", [False, True])
def test_long_category_names_fit_below_toolbar(open_page, server_url, enable_categorical):
    dataset = load("penguins_mass")
    features = tuple(
        replace(
            feature,
            column=f"highest level of {feature.column}",
            category=f"{feature.category}-some-college-no-degree",
        )
        if feature.category
        else feature
        for feature in dataset.features
    )
    page_path = f"train?n_estimators=2&step=1.RR&what_if=1&enable_categorical={enable_categorical}"
    scene = RenderedScene(page_path, replace(dataset, key="upload", features=features))
    assert "highest level of species is" in scene.panels["tree"]  # The tooltip has the full name.
    page = open_page("", "about:blank")
    page.route("**/stage/frame?*", lambda route: route.fulfill(json=scene.frame))
    page.goto(f"{server_url}/train")
    wait_for_step(page, "1.RR")
    assert find_layout_errors(page) == []


def test_replay_keeps_level_after_feature_change(open_page, tmp_path):
    replay_path = tmp_path / "lesson.html"
    replay_path.write_text(
        render_replay_html(train_lesson(load("six_rows"), {"n_estimators": 1, "max_depth": 1})), "utf-8"
    )
    page = open_page("#0.root", replay_path.as_uri())
    for level in ("code", "numbers"):
        page.get_by_role("button", name=level).click()
        page.get_by_role("button", name=re.compile("^C <")).click()
        expect(locate_panel(page, "sentence")).to_contain_text("C < 8.5 sends")
        expect(page.get_by_role("button", name=level)).to_have_attribute("aria-pressed", "true")
        expect(locate_panel(page, "code")).to_have_count(int(level == "code"))
    locate_panel(page, "board").locator("tbody tr").first.hover()
    expect(locate_panel(page, "tree").locator("g.lit")).to_have_count(2)
