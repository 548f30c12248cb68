"""The home page, and the progress that the browser stores."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.frontend import (
    PHONE_VIEWPORT,
    find_layout_errors,
    navigate_to,
    read_progress,
    wait_for_step,
)
from xgb_edu.chapters.practice.catalog import build_problem
from xgb_edu.chapters.practice.tables import ProblemId
from xgb_edu.course import COURSE

VERSION_1_SAMPLE = Path(__file__).with_name("progress-v1.json").read_text("utf-8")
BLOCK_STORAGE_SCRIPT = """for (const name of ['localStorage', 'sessionStorage'])
  Object.defineProperty(window, name, { get() { throw new DOMException('Blocked', 'SecurityError'); } })"""


def write_progress(page, text):
    page.evaluate("text => localStorage.setItem('xgb_edu.progress', text)", text)


def visit_scene(page, scene_key):
    navigate_to(page, scene_key.replace("/", "?at="))
    wait_for_step(page, scene_key)


def locate_card(page, chapter_page):
    return page.locator(f"a:has([data-thumbnail={chapter_page}])")


def test_home_fits_width_and_keeps_released_link(open_page):
    page = open_page("/?home.trees=4")
    expect(page.get_by_label("Trees added")).to_have_value("4")
    expect(page.locator("[data-thumbnail] > svg")).to_have_count(len(COURSE) - 1)
    for viewport in (page.viewport_size, PHONE_VIEWPORT):
        with page.expect_response("**/stage/frame?*"):
            page.set_viewport_size(viewport)
            navigate_to(page, "?home.trees=1")
        expect(page.get_by_role("button", name="Start from the beginning")).to_be_in_viewport()
        assert not [error for error in find_layout_errors(page) if "too wide" in error]


def test_version_1_sample_continues_and_clears(open_page):
    page = open_page("/")
    wait_for_step(page, "home/home")
    write_progress(page, VERSION_1_SAMPLE)
    visit_scene(page, "home/home")
    expect(locate_card(page, "start")).to_contain_text("2 of ")
    expect(locate_card(page, "train")).to_contain_text("Visited")
    expect(locate_card(page, "practice")).to_contain_text("2 solved")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_label("Learning rate")).to_have_attribute("aria-valuetext", "0.2")
    visited_links = page.locator("#course [data-visited]")
    expect(visited_links).to_have_text(["The dataset", "Residuals", "Shrinkage"])
    assert read_progress(page)["visited"] == [*json.loads(VERSION_1_SAMPLE)["visited"], "start/rate"]
    visit_scene(page, "home/home")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear my progress").click()
    expect(page.get_by_role("button", name="Start from the beginning")).to_be_visible()
    assert read_progress(page) is None


def test_only_displayed_scenes_and_correct_answers_are_recorded(open_page):
    page = open_page("/start?at=line&view=presenter")
    wait_for_step(page, "start/line")
    assert read_progress(page) is None
    with page.expect_response("**/frame?at=loss*"):  # The prefetch of the next scene.
        navigate_to(page, "?view=&at=squares")
    visit_scene(page, "practice/leaf-binary-7")
    page.get_by_role("button", name="Give me a hint").click()
    page.get_by_role("button", name="Show the worked solution").click()
    expect(page.locator(".working")).to_be_visible()
    assert read_progress(page)["solved"] == []
    (blank,) = build_problem(ProblemId("leaf", "binary", 7)).blanks
    page.get_by_role("textbox", name="Leaf value").fill(blank.answer_text)
    page.keyboard.press("Enter")
    expect(page.locator(".stage main")).to_contain_text("Correct")
    progress = read_progress(page)
    assert (progress["visited"], progress["solved"]) == (
        ["start/squares", "practice/leaf"],
        ["leaf-binary-7"],
    )


def test_corrupt_newer_and_blocked_storage(open_page):
    page = open_page("/")
    wait_for_step(page, "home/home")
    for text in ("{", "7", '{"version": 1, "visited": {}, "solved": [1], "last": {"url": 5}}'):
        write_progress(page, text)
        visit_scene(page, "start/line")
        assert (read_progress(page)["visited"], read_progress(page)["solved"]) == (["start/line"], [])
        visit_scene(page, "home/home")
    newer_progress = {"version": 2, "visited": {"start/line": 3}}
    write_progress(page, json.dumps(newer_progress))
    visit_scene(page, "start/line")
    visit_scene(page, "home/home")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear my progress").click()
    assert read_progress(page) == newer_progress
    page.add_init_script(BLOCK_STORAGE_SCRIPT)
    page.reload()
    wait_for_step(page, "home/home")
    visit_scene(page, "start/line")
    visit_scene(page, "home/home")
    expect(locate_card(page, "start")).to_contain_text("1 of ")


@pytest.fixture
def browser_context(browser):
    with browser.new_context() as context:
        yield context


def test_two_tabs_keep_each_others_visits(browser_context, server_url):
    first_tab, second_tab = browser_context.new_page(), browser_context.new_page()
    first_tab.goto(server_url)
    wait_for_step(first_tab, "home/home")
    second_tab.goto(f"{server_url}/start?at=line")
    expect(locate_card(first_tab, "start")).to_contain_text("1 of ")
    visit_scene(first_tab, "start/loss")
    expect(second_tab.locator("#course [data-visited]")).to_have_count(2)
    visit_scene(second_tab, "start/table")
    assert read_progress(second_tab)["visited"] == ["start/line", "start/loss", "start/table"]
