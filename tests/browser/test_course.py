"""Navigation between chapters, browser history, server restarts, proxies and replays."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.server import find_free_port, run_server
from benchmarks.uploads import upload_table
from tests.browser.cold_server import COLD_APP_COMMAND
from tests.browser.frontend import locate_panel, locate_root, navigate_by_menu, set_number, wait_for_step
from tests.browser.proxy import run_prefix_proxy
from xgb_edu.formatting.glossary import GLOSSARY


def test_page_keys_navigate_across_chapters(open_page):
    page = open_page("/train?dataset=moons&max_depth=2&step=9.update")
    wait_for_step(page, "9.update")
    page.keyboard.press("PageDown")
    wait_for_step(page, "round/round")
    expect(page).to_have_url(re.compile(r"/round\?dataset=moons&max_depth=2"))
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile(r"round\.part=rows"))
    page.keyboard.press("PageUp")
    page.keyboard.press("PageUp")
    wait_for_step(page, "9.update")


def test_chapter_uses_default_dataset_unless_one_is_selected(open_page):
    page = open_page("/train?step=0.root&level=2&sidebar=open")
    page.get_by_role("link", name="Derive this").click()
    wait_for_step(page, "derivation/8")
    navigate_by_menu(page, "Overfitting")
    expect(page).to_have_url(re.compile("/overfitting"))
    assert "dataset" not in page.url
    navigate_by_menu(page, "Step through training")
    wait_for_step(page, "0.root")
    page.get_by_role("combobox", name="Dataset").select_option("moons")
    navigate_by_menu(page, "Overfitting")
    expect(page).to_have_url(re.compile(r"/overfitting\?.*dataset=moons"))
    page.get_by_role("button", name="Back to the lesson's own example").click()
    expect(page).not_to_have_url(re.compile("dataset"))


def test_scene_state_survives_navigation_and_reload(open_page):
    page = open_page("/derivation?dataset=moons&at=6&row=3")
    page.get_by_role("slider").last.fill("2")
    expect(page).to_have_url(re.compile(r"6\.\w+="))
    expected_text = locate_panel(page, "words").inner_text()
    navigate_by_menu(page, "Step through training")
    expect(page.locator(".followed")).to_contain_text("Row 3")
    navigate_by_menu(page, "Derivation")
    expect(locate_panel(page, "words")).to_have_text(expected_text, use_inner_text=True)
    page.reload()
    expect(locate_panel(page, "words")).to_have_text(expected_text, use_inner_text=True)


def test_history_navigation_keeps_latest_settings(open_page):
    page = open_page("/derivation?dataset=moons&at=6")
    navigate_by_menu(page, "Step through training")
    set_number(page, "reg_lambda", 7)
    page.go_back()
    wait_for_step(page, "derivation/6")
    expect(page).to_have_url(re.compile("reg_lambda=7"))
    page.go_forward()
    expect(page.get_by_role("spinbutton", name="reg_lambda")).to_have_value("7")


def test_url_state_survives_server_restart(open_page):
    port = find_free_port()
    with run_server(COLD_APP_COMMAND, port=port) as url:
        page = open_page("/derivation?dataset=curve&max_depth=3", url)
        navigate_by_menu(page, "Step through training")
        set_number(page, "reg_lambda", 7)
        page.get_by_role("slider", name="Step").fill("2")
        wait_for_step(page, "0.root")
    with page.expect_websocket(timeout=90_000), run_server(COLD_APP_COMMAND, port=port):
        page.wait_for_timeout(2500)  # Streamlit reconnects and reruns its last page.
        set_number(page, "gamma", 1)
        wait_for_step(page, "0.root")
        expect(page).to_have_url(
            re.compile(r"/train\?dataset=curve&max_depth=3&reg_lambda=7&step=0.root&gamma=1$")
        )


def test_app_works_behind_prefix_stripping_proxy(open_page, server_url):
    with run_prefix_proxy(int(server_url.rpartition(":")[2])) as url:
        page = open_page("/train?dataset=moons&step=0.root", url)
        page.get_by_role("link", name="Derive this").click()
        wait_for_step(page, "derivation/8")
        assert page.url.startswith(f"{url}/derivation?")
        assert page.evaluate("async () => (await document.fonts.load('1em \"STIX Two Math\"')).length") == 1
        navigate_by_menu(page, "Your data")
        expect(page.locator("input[type=file]")).to_be_attached()
        assert page.url.startswith(f"{url}/data")


def test_settings_are_isolated_between_clients(open_page):
    first_page, second_page = (open_page("/train?dataset=six_rows&step=0.root") for _ in range(2))
    wait_for_step(first_page, "0.root")
    initial_sentence = locate_panel(first_page, "sentence").inner_text()
    set_number(first_page, "reg_lambda", 9)
    second_page.reload()
    expect(locate_panel(second_page, "sentence")).to_have_text(initial_sentence, use_inner_text=True)
    expect(locate_panel(first_page, "sentence")).not_to_have_text(initial_sentence, use_inner_text=True)


def test_presenter_view_hides_sidebar_and_survives_reload(open_page):
    page = open_page("/train?dataset=moons&step=0.root")
    page.get_by_role("button", name="Course menu").click()
    page.get_by_role("button", name="Presenter view").click()
    expect(locate_panel(page, "sidebar")).to_be_hidden()
    expect(page).to_have_url(re.compile("view=presenter"))
    page.reload()
    page.get_by_role("button", name="Leave the presenter view").click()
    expect(locate_panel(page, "sidebar")).to_be_visible()


def test_glossary_term_shows_tooltip_on_hover(open_page):
    page = open_page("/train?dataset=moons&step=0.root")
    page.wait_for_function("CSS.highlights.get('term')?.size")
    term, box = page.evaluate(
        "(() => { const [range] = CSS.highlights.get('term'); return [`${range}`, range.getBoundingClientRect().toJSON()] })()"
    )
    page.mouse.move(box["x"] + 3, box["y"] + 5)
    expect(page.get_by_role("tooltip")).to_have_text(
        GLOSSARY.get(term.lower()) or GLOSSARY[term.lower()[:-1]]
    )


@pytest.mark.parametrize("name", ["bill depth", "the depth of the bill at its very widest margin mm"])
def test_glossary_ignores_terms_inside_feature_names(open_page, server_url, name):
    page = open_page("/data")
    upload_table(page, server_url, f"{name},mass\n1.5,1\n2.5,2\n3.5,8\n4.5,9\n5.5,9.5\n".encode())
    page.goto(page.url + "&step=0.root")
    expect(locate_panel(page, "sentence")).to_contain_text("depth")
    terms = page.wait_for_function(
        "CSS.highlights.get('term')?.size && [...CSS.highlights.get('term')].map(String)"
    )
    assert "gain" in terms.json_value()
    assert not {"depth", "margin"} & set(terms.json_value())


def test_replay_file_works_offline(open_page, tmp_path):
    app_page = open_page("/train?dataset=six_rows&step=0.root")
    app_page.get_by_role("button", name="Save as one file").click()
    with app_page.expect_download() as download:
        app_page.get_by_role("link", name="Download the replay").click()
    download.value.save_as(tmp_path / "lesson.html")
    page = open_page("", (tmp_path / "lesson.html").as_uri(), offline=True)
    wait_for_step(page, "base")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(locate_panel(page, "sentence")).to_have_text(locate_panel(app_page, "sentence").text_content())
    page.get_by_role("button", name="All candidates").click()
    locate_panel(page, "side").get_by_role("button", name=re.compile("^A <")).click()
    expect(locate_panel(page, "sentence")).to_contain_text("Candidate")
    expect(locate_panel(page, "more")).to_contain_text("of 13 candidates")
    expect(page).to_have_url(re.compile("#0.root&.*feature=0"))
    page.reload()
    wait_for_step(page, "0.root")
    page.evaluate("location.hash = '1.L'")
    wait_for_step(page, "1.L")
    page.get_by_role("slider", name="Step").fill("1")
    expect(locate_root(page)).to_have_attribute("data-address", "0.gradients")


def test_scene_default_dataset_does_not_replace_selection_in_other_chapters(open_page):
    page = open_page("/overfitting?dataset=six_rows&reg_lambda=3")
    page.get_by_role("button", name="Use this scene's own data").click()
    expect(page.locator("footer")).to_contain_text("A noisy curve")
    navigate_by_menu(page, "Step through training")
    expect(page).to_have_url(re.compile(r"/train\?.*dataset=six_rows.*reg_lambda=3"))


def test_focused_menu_prefetches_its_options(open_page):
    page = open_page("/overfitting?at=range")
    wait_for_step(page, "overfitting/range")
    menu = page.get_by_role("combobox", name="Method")
    with page.expect_response(re.compile("remedy=subsample")):  # This is the last option.
        menu.focus()
    page.route(re.compile("remedy="), lambda route: route.abort())
    menu.select_option("learning_rate")
    expect(locate_panel(page, "words")).to_contain_text("each value of learning_rate")
