import re

import pytest
from playwright.sync_api import expect

from benchmarks.browser import PROJECTOR_VIEWPORT
from tests.browser.frontend import (
    PHONE_VIEWPORT,
    find_layout_errors,
    locate_panel,
    locate_root,
    navigate_to,
    wait_for_step,
)
from xgb_edu.chapters.practice.catalog import build_problem
from xgb_edu.chapters.practice.markup import render_problem
from xgb_edu.chapters.practice.tables import DEFAULT_TITLES, TITLES_BY_KIND, ProblemId, get_supported_tasks
from xgb_edu.chapters.practice.worksheet import select_problem_ids


def test_mistake_feedback_survives_navigation_to_player_and_back(open_page):
    page = open_page("/practice?at=leaf-binary-6")
    page.get_by_role("button", name="Another like it").click()
    wait_for_step(page, "practice/leaf-binary-7")
    [blank] = build_problem(ProblemId("leaf", "binary", 7)).blanks
    answer_input, text_panel = page.get_by_role("textbox", name="Leaf value"), locate_panel(page, "words")
    answer_input.fill(f"{-blank.answer:.2f}".replace(".", ","))
    answer_input.press("Enter")
    expect(text_panel).to_contain_text("omit the minus sign")
    page.get_by_role("button", name="Give me a hint").click()
    page.get_by_role("button", name="Show the worked solution").click()
    page.get_by_role("link", name="See this step in the player").click()
    expect(locate_panel(page, "sentence")).to_contain_text(blank.answer_text)
    page.go_back()
    expect(text_panel).to_contain_text("omit the minus sign")
    answer_input.fill(blank.answer_text)
    page.get_by_role("button", name="Check").click()
    expect(text_panel).to_contain_text("Leaf value: Correct")
    page.get_by_role("button", name="Another like it").click()
    expect(answer_input).to_have_value("")


def test_longest_solution_fits_beside_problem(open_page):
    page = open_page("/practice?at=split-binary-3")
    choice, gain = build_problem(ProblemId("split", "binary", 3)).blanks
    page.get_by_role("button", name=choice.answer).click()
    page.get_by_role("textbox", name="Gain").fill(gain.answer_text)
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_text("The best split is")).to_be_in_viewport()
    assert not find_layout_errors(page)


def test_uncommitted_seed_applies_to_worksheet_and_answer_key(open_page):
    page = open_page("/practice?at=worksheet")

    def download_file(name):
        with page.expect_download() as download_info:
            page.get_by_role("link", name=f"Download the {name}").click()
        return download_info.value.suggested_filename, download_info.value.path().read_text("utf-8")

    for seed in (42, 2024):
        page.get_by_role("spinbutton", name="Seed").fill(str(seed))
        (name, worksheet), (_, answer_key) = download_file("worksheet"), download_file("answer key")
        problem_ids = select_problem_ids(seed, DEFAULT_TITLES, ("regression", "binary"), 1)
        assert name == f"worksheet-{seed}.html"
        assert re.findall("<small>(.*?)</small>", answer_key) == list(map(str, problem_ids))
        for problem_id, section in zip(problem_ids, worksheet.split("<section>")[1:], strict=True):
            assert render_problem(build_problem(problem_id)) in section


@pytest.mark.parametrize("viewport", [PROJECTOR_VIEWPORT, PHONE_VIEWPORT], ids=["projector", "phone"])
def test_every_hint_and_solution_fits_after_check(open_page, viewport):
    page, errors = open_page("/practice?notation=paper", viewport=viewport), {}
    locate_root(page).wait_for()
    for problem_id in [
        *(ProblemId(kind, task, 3) for kind in TITLES_BY_KIND for task in get_supported_tasks(kind)),
        "own",
    ]:
        navigate_to(page, f"practice?at={problem_id}")
        wait_for_step(page, f"practice/{problem_id}")
        page.get_by_role("button", name="Check").click()
        expect(locate_root(page)).to_have_attribute("data-request", re.compile("check=1"))
        page.get_by_role("button", name="Give me a hint").click()
        expect(page.locator(".hint")).to_be_in_viewport(ratio=0.99)
        if layout_errors := find_layout_errors(page):
            errors[f"{problem_id} hint"] = layout_errors
        page.get_by_role("button", name="Show the worked solution").click()
        page.locator(".working").wait_for()
        if layout_errors := find_layout_errors(page):
            errors[f"{problem_id} solution"] = layout_errors
    assert not errors
