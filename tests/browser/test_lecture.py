"""Creating, editing and presenting lectures."""

import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.analysis.test_loaded_model import train_classifier
from tests.browser.data_page import upload_text
from tests.browser.frontend import (
    find_layout_errors,
    get_query,
    locate_panel,
    locate_root,
    navigate_by_menu,
    navigate_to,
    wait_for_step,
)
from xgb_edu.lecture.draft import BUILTIN_LECTURES
from xgb_edu.lecture.file_format import parse_lecture

SAMPLE_PATH = Path(__file__).parents[1] / "lecture/format-1.md"


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def run_menu_command(page, name, expected_notice):
    page.get_by_role("button", name="Course menu").click()
    click_button(page, name)
    expect(page.locator(".notices")).to_contain_text(expected_notice)


def advance_presentation(page):
    previous_request = locate_root(page).get_attribute("data-request")
    page.keyboard.press("PageDown")
    page.wait_for_function(
        "previous => document.querySelector('.stage').dataset.request !== previous", arg=previous_request
    )


@pytest.mark.parametrize("name", BUILTIN_LECTURES)
def test_builtin_lecture_advances_with_page_down(open_page, name):
    slides = parse_lecture(BUILTIN_LECTURES[name]).slides
    page = open_page("/lecture", reduced_motion="reduce")
    page.locator(f"[value={name}]").click()
    expect(page.locator("ol > li")).to_have_count(len(slides))
    click_button(page, "Present")
    address_by_slide = {}
    while True:
        slide_number = int(locate_panel(page, "bar").locator("small").inner_text().split()[0])
        address_by_slide[slide_number] = locate_root(page).get_attribute("data-address")
        title = slides[slide_number - 1].title
        assert not page.locator(".notices p, .instead").count(), title
        assert not find_layout_errors(page), title
        if slide_number == len(slides):
            break
        advance_presentation(page)
    assert all(
        address_by_slide[slide_number] == slide.until
        for slide_number, slide in enumerate(slides, 1)
        if slide.until
    )
    assert len(address_by_slide) == len(slides)


def test_lecture_is_created_edited_and_presented_with_separate_notes(open_page, server_url):
    page = open_page("/train?dataset=six_rows&step=0.root&reg_lambda=3")
    run_menu_command(page, "Extend my last slide to this step", "First add")
    run_menu_command(page, "Add to my lecture", "slide 1")
    page.keyboard.press("PageDown")
    run_menu_command(page, "Extend my last slide to this step", "now runs")
    page.goto(server_url + "/start?at=line")
    run_menu_command(page, "Add to my lecture", "slide 2")
    page.get_by_role("button", name="Course menu").click()
    page.get_by_role("link", name="My lecture").click()
    page.get_by_label("Notes", exact=True).first.fill("Secret $x^2$ <b>")
    click_button(page, "Move down")
    page.reload()
    with page.expect_popup() as popup:
        click_button(page, "Speaker's notes")
    click_button(page, "Present")
    wait_for_step(page, "start/line")
    page.get_by_role("slider").press("End")
    expect(page.locator("output")).not_to_have_text("700")
    advance_presentation(page)
    wait_for_step(page, "0.root")
    assert "reg_lambda=3" in locate_root(page).get_attribute("data-request")
    expect(popup.value.locator("p:has(msup)")).to_contain_text("<b>")
    assert "Secret" not in page.locator("body").inner_text()
    popup.value.keyboard.press("PageDown")
    wait_for_step(page, "0.L")
    expect(page.locator("[data-do=next]")).to_have_attribute("aria-disabled", "true")
    page.reload()
    wait_for_step(page, "0.L")
    page.keyboard.press("PageUp")
    page.keyboard.press("PageUp")
    expect(popup.value.locator("h2")).to_contain_text("1 / 2")
    expect(page.locator("output")).not_to_have_text("700")
    popup.value.keyboard.press("PageDown")
    wait_for_step(page, "0.root")
    click_button(page, "Leave the presenter view")
    expect(page.locator("ol > li")).to_have_count(2)
    click_button(page, "Present")
    expect(page.locator("output")).to_have_text("700")


def open_lecture(open_page, text):
    page = open_page("/lecture", reduced_motion="reduce")
    content = f"<!-- xgb-edu lecture 1 -->\n{text}".encode()
    page.locator("[type=file]").set_input_files({"name": "a.md", "mimeType": "text/plain", "buffer": content})
    page.locator("ol > li").first.wait_for()
    return page


def test_returning_from_link_restores_slide_state(open_page):
    page = open_lecture(open_page, "## Before\n## Gain\n[Show](derivation?at=8)\n## After")
    page.get_by_role("button", name="Present from here").nth(1).click()
    page.get_by_role("slider", name="γ").press("End")
    slide_request = page.locator("[data-request*='8.gamma']").get_attribute("data-request")
    for go_back in (
        page.go_back,
        lambda: page.keyboard.press("PageUp"),
        lambda: (page.reload(), wait_for_step(page, "0.L"), click_button(page, "Back")),
    ):
        page.get_by_text("Watch the root in the player").click()
        wait_for_step(page, "0.root")
        page.keyboard.press("PageDown")
        wait_for_step(page, "0.L")
        go_back()
        expect(locate_root(page)).to_have_attribute("data-request", slide_request)


def test_forced_split_reaches_end_of_step_range_and_survives_going_back(open_page):
    link = "train?dataset=six_rows&step=0"
    page = open_lecture(open_page, f"## Tree\n[Show]({link}.root)\n[Until]({link}.update)\n## After")
    click_button(page, "Present")
    wait_for_step(page, "0.root")
    navigate_to(page, "?forced=0.root_0_2")  # One row goes left, so the tree has fewer steps.
    page.wait_for_selector("[data-request*=forced]")
    while locate_root(page).get_attribute("data-layout") != "slide":
        last_request = locate_root(page).get_attribute("data-request")
        advance_presentation(page)
    assert "step=0.update" in last_request and "forced" in last_request
    page.keyboard.press("PageUp")
    expect(locate_root(page)).to_have_attribute("data-request", last_request)


def test_plain_slide_renders_lists_and_aligned_math(open_page):
    page = open_lecture(
        open_page,
        "## A\nText\n\n1. One\n   - Two\n\n" + r"$$\begin{aligned} g+g+g &= a \\ h &= b+b+b \end{aligned}$$",
    )
    click_button(page, "Present")
    slide_panel = locate_panel(page, "plain")
    font_size = slide_panel.locator("p").evaluate("p => getComputedStyle(p).fontSize")
    left_edge = slide_panel.bounding_box()["x"]
    for item in slide_panel.locator("li").all():
        expect(item).to_have_css("font-size", font_size)
        # The list marker fits.
        assert item.bounding_box()["x"] > left_edge + float(font_size.removesuffix("px"))
        left_edge = item.bounding_box()["x"]
    upper_box, lower_box = (sign.bounding_box() for sign in slide_panel.locator("mo", has_text="=").all())
    assert upper_box["x"] == pytest.approx(lower_box["x"], abs=1) and upper_box["y"] < lower_box["y"]


def test_invalid_link_is_saved_and_can_be_corrected(open_page):
    page = open_lecture(open_page, "Stray\n## A\n[Show](derivaton?at=6)")
    with page.expect_download() as download:
        click_button(page, "Save")
    assert {"Stray", "[Show](derivaton?at=6)"} <= set(download.value.path().read_text("utf-8").split("\n"))
    page.locator("li [name=unread]").fill("[Show](derivation?at=6)")
    click_button(page, "Present")
    wait_for_step(page, "derivation/6")


def test_embedded_table_loads_in_another_browser(open_page):
    page = open_page("/lecture")
    page.locator("[type=file]").set_input_files(SAMPLE_PATH)
    page.locator("ol a").nth(2).click()
    wait_for_step(page, "0.root")
    page.evaluate("localStorage.clear()")
    run_menu_command(page, "Add to my lecture", "slide 1")
    page.go_back()
    with page.expect_download() as download:
        click_button(page, "Save")
    expect(page.locator(".messages")).to_contain_text("contains your own table")
    other_page = open_page("/lecture")
    other_page.locator("[type=file]").set_input_files(download.value.path())
    expect(other_page.locator("ol > li")).to_have_count(1)
    click_button(other_page, "Present")
    expect(locate_panel(other_page, "sentence")).to_contain_text("größe")


def test_scene_with_unembeddable_data_is_not_added(open_page):
    page = open_page("/train?dataset=upload")
    expect(page.locator(".instead")).to_be_visible()
    run_menu_command(page, "Add to my lecture", "No slide was added. This table has expired on the server.")
    page.get_by_role("link", name="Upload the table").click()
    upload_text(page, "model.json", train_classifier().get_booster().save_raw("json").decode())
    click_button(page, "Use this model")
    page.get_by_role("link", name="Go back to where you were").click()
    run_menu_command(
        page, "Add to my lecture", "No slide was added. A lecture cannot hold an opened XGBoost model."
    )
    assert page.evaluate("localStorage.getItem('xgb_edu lecture')") is None


def test_lecture_buttons_stay_visible_in_longest_chapter_menu(open_page):
    page = open_page("/start")
    page.get_by_role("button", name="Course menu").click()
    for name in ("Presenter view", "Add to my lecture"):
        expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)


def expect_notation(page, notation):
    request_pattern = re.compile("notation=paper" if notation == "paper" else "^(?!.*notation=)")
    expect(locate_root(page)).to_have_attribute("data-request", request_pattern)


def test_notation_applies_to_slides_and_detours_and_survives_reload(open_page):
    page = open_lecture(
        open_page,
        "## Plain\n$\\optimalweight$\n## Gain\n[Show](derivation?at=8)\n## Next\n[Show](practice?at=prediction)",
    )
    symbol = locate_panel(page, "plain").locator("mi").first
    click_button(page, "paper")
    page.reload()
    expect(page.get_by_role("button", name="paper")).to_have_attribute("aria-pressed", "true")
    click_button(page, "Present")
    expect(symbol).to_have_text("w")
    advance_presentation(page)
    page.get_by_text("Watch the root in the player").click()
    page.wait_for_url("**detour=1&notation=paper")
    page.reload()
    wait_for_step(page, "0.root")
    expect_notation(page, "paper")
    page.go_back()
    wait_for_step(page, "derivation/8")
    expect_notation(page, "paper")
    advance_presentation(page)
    expect(page.locator(".problem")).to_contain_text("w*")
    click_button(page, "course")  # The switch on a slide applies to the whole lecture.
    expect(page.locator(".problem")).to_contain_text("T*")
    page.keyboard.press("PageUp")
    wait_for_step(page, "derivation/8")
    expect_notation(page, "default")
    page.keyboard.press("PageUp")
    expect(symbol).to_have_text("T")
    click_button(page, "Leave the presenter view")
    expect(page.get_by_role("button", name="course", exact=True)).to_have_attribute("aria-pressed", "true")


def test_added_slide_keeps_paper_notation(open_page):
    page = open_page("/practice?at=prediction&notation=paper")
    run_menu_command(page, "Add to my lecture", "slide 1")
    navigate_by_menu(page, "My lecture")
    expect(page.get_by_role("button", name="paper")).to_have_attribute("aria-pressed", "true")
    click_button(page, "course")
    click_button(page, "Present")
    expect(page.locator(".problem")).to_contain_text("w*")


def test_exported_site_uses_editor_notation(open_page):
    page = open_lecture(open_page, "## Plain\n$\\optimalweight$")
    click_button(page, "paper")
    with page.expect_download() as download:
        click_button(page, "This lecture as a website")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert rb"\u003cmi>w\u003c/mi>" in archive.read("index.html")


def test_notation_passes_through_editor_and_data_page(open_page):
    page = open_page("/lecture?notation=paper")
    navigate_by_menu(page, "Your data")
    upload_text(page, "table.csv", "x,y\n" + "\n".join(f"{x * x % 17},{x * 1.5}" for x in range(20)))
    click_button(page, "Use this table")
    page.get_by_role("link", name="Step through training").click()
    expect_notation(page, "paper")
    navigate_by_menu(page, "Your data")
    page.get_by_role("radiogroup").wait_for()
    navigate_by_menu(page, "Practice")
    expect_notation(page, "paper")
    assert get_query(page)["dataset"] == "upload"
