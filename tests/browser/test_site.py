"""The static site, opened from disk."""

from playwright.sync_api import expect

from tests.browser.frontend import navigate_to, read_progress, wait_for_step
from tests.rendered_scene import RenderedScene
from xgb_edu.chapters.practice.catalog import build_problem
from xgb_edu.chapters.practice.grading import grade_answer
from xgb_edu.chapters.practice.tables import ProblemId
from xgb_edu.cli import main
from xgb_edu.lecture.site import builder


def test_slider_matches_app_and_survives_reload(open_page, site_directory):
    page = open_page("/course/index.html", site_directory.as_uri())
    page.get_by_role("button", name="Start from the beginning").click()
    page.locator("[name='table.guess']").fill("3")
    page.wait_for_url("**table.guess=*")
    expected_text = RenderedScene(page.url.partition("#")[2]).get_text("words")
    assert expected_text != RenderedScene("start?").get_text("words")
    page.reload()
    expect(page.locator(".says")).not_to_be_empty()
    assert page.locator(".says").inner_text() in expected_text


def test_search_thumbnails_and_continue_work_from_disk(open_page, site_directory):
    page = open_page("/course/index.html", site_directory.as_uri())
    expect(page.locator("[data-thumbnail=start] > svg")).to_be_visible()
    expect(page.locator("[data-thumbnail=data]")).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.type("tutorial\n")
    wait_for_step(page, "start/table")
    navigate_to(page, "home?")
    page.get_by_role("button", name="Continue").click()
    wait_for_step(page, "start/table")


def test_practice_grading_matches_python(open_page, site_directory):
    (blank,) = build_problem(ProblemId("leaf", "regression", 1)).blanks
    page = open_page("/course/index.html#practice?at=leaf", site_directory.as_uri())
    answer_input = page.locator("input[type=text]")
    for answer_text in (
        *(f"{wrong_answer:.3f}" for wrong_answer in blank.mistakes.values()),
        "<b>",
        "999",
        f"{2 * blank.answer:.4f}/2",
    ):
        answer_input.fill(answer_text)
        answer_input.press("Enter")
        expect(page.locator(".says")).to_contain_text(grade_answer(blank, answer_text).feedback)
    expect(page.locator(".working")).to_be_visible()
    assert read_progress(page)["solved"] == ["leaf-regression-1"]
    page.get_by_role("button", name="Another like it").click()
    expect(answer_input).to_be_empty()
    page.get_by_label("Problem").fill("777")
    page.keyboard.press("Enter")
    expect(page.locator(".notices")).to_contain_text("needs xgb_edu running in Python")


def test_lecture_advances_with_page_down_and_omits_notes(open_page, site_directory):
    assert "secret note" not in (site_directory / "lecture/index.html").read_text("utf-8")
    page = open_page("/lecture/index.html", site_directory.as_uri())
    expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    page.keyboard.press("PageDown")
    expect(page.locator(".stage")).to_have_attribute("data-address", "0.root")
    page.keyboard.press("ArrowUp")  # Select a guess.
    page.keyboard.press("PageDown")
    page.wait_for_selector("[data-request*='guess=']")
    for _ in range(3):
        page.keyboard.press("PageDown")
    expect(page.get_by_role("heading", name="The end")).to_be_visible()
    assert read_progress(page) is None


def test_ask_first_matches_app_at_every_level(open_page, site_directory):
    page = open_page("/lecture/index.html?slide=4", site_directory.as_uri())
    sentence, ask_button = page.locator("[data-panel=sentence]"), page.get_by_role("button", name="Ask first")
    for level, level_label in enumerate(("picture", "numbers", "everything", "code"), start=1):
        page.get_by_role("button", name=level_label, exact=True).click()
        ask_button.click()
        expect(sentence).to_contain_text("How would you split")
        page.keyboard.press("ArrowUp")
        page.keyboard.press("PageDown")
        request = page.locator(f"[data-level='{level}'][data-request*='guess=']").get_attribute(
            "data-request"
        )
        expect(sentence).to_contain_text("Your split, ")
        expect(sentence).to_have_text(RenderedScene(request).get_text("sentence"))
        expect(page.locator(".notices")).to_be_empty()
        ask_button.click()


def test_link_to_unrendered_run_shows_notice_and_keeps_frame(open_page, site_directory):
    page = open_page("/course/index.html#start?at=table", site_directory.as_uri())
    expect(page.locator("[data-step]")).to_have_attribute("data-step", "start/table")
    navigation_script = "(move) => { const menu = document.querySelector('#course a'); menu.dataset.move = move; menu.click(); }"
    page.evaluate(navigation_script, "train?dataset=six_rows&reg_lambda=7")
    expect(page.locator(".notices")).to_contain_text("needs xgb_edu running in Python")
    expect(page.locator("[data-step]")).to_have_attribute("data-step", "start/table")
    page.evaluate(navigation_script, "train?dataset=six_rows")
    expect(page.locator("[data-step]")).to_have_attribute("data-address", "base")


def test_notation_survives_navigation_and_reload(open_page, site_directory):
    page = open_page("/course/index.html#start?at=table", site_directory.as_uri())
    page.get_by_role("button", name="Course menu").click()
    page.get_by_role("button", name="paper").click()
    page.wait_for_url("**notation=paper*")
    assert not (site_directory / "course/scenes/start-table-paper.js").exists()
    expect(page.locator("#course [data-move='?notation=paper']")).to_have_attribute("aria-pressed", "true")
    navigate_to(page, "practice?at=prediction")
    problem = page.locator(".problem")
    expect(problem).to_contain_text("w*")
    page.go_back()
    wait_for_step(page, "start/table")
    page.go_forward()
    page.get_by_role("button", name="Give me a hint").click()
    page.wait_for_url("**help=hint*")
    page.reload()
    expect(page.locator(".hint")).to_contain_text("w*")
    page.locator("footer").get_by_role("button", name="course", exact=True).click()
    expect(page.locator(".hint")).to_contain_text("T*")
    expect(page.locator(".notices")).to_be_empty()


def test_lecture_site_uses_notation_option(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "MAX_PROCESS_COUNT", 1)
    lecture_path = tmp_path / "lecture.md"
    lecture_path.write_text(
        "<!-- xgb-edu lecture 1 -->\n## A\n$\\optimalweight$\n## B\n[Show](practice?at=prediction)\n"
    )
    main(["site", str(lecture_path), "-o", str(tmp_path / "site"), "--notation", "paper"])
    page = open_page("/site/index.html", tmp_path.as_uri())
    expect(page.locator("[data-panel=plain] mi").first).to_have_text("w")
    page.keyboard.press("PageDown")
    page.wait_for_url("**slide=2")
    page.reload()
    expect(page.locator(".problem")).to_contain_text("w*")
    expect(page.locator(".notation")).to_have_count(0)
