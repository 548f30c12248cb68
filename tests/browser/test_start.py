"""Navigation from the home page through the introductory chapter."""

from playwright.sync_api import expect

from tests.browser.frontend import locate_panel, wait_for_step


def test_home_links_to_first_question_and_next_reveals_answer(open_page):
    page = open_page("/")
    page.get_by_role("button", name="Start from the beginning").click()
    expect(locate_panel(page, "question")).to_contain_text("What is the rent of a new apartment?")
    figure = locate_panel(page, "pictures").locator("svg")
    figure.click(position={"x": 200, "y": 5})
    expect(figure).to_contain_text("your guess: 1,500")
    page.keyboard.press("ArrowRight")
    expect(locate_panel(page, "words")).to_contain_text("your guess was off by 400")
    page.keyboard.press("ArrowRight")
    expect(locate_panel(page, "words")).to_contain_text("residual")


def test_home_links_to_player(open_page):
    page = open_page("/")
    page.get_by_role("link", name="Watch it learn, step by step →").click()
    wait_for_step(page, "base")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(locate_panel(page, "sentence")).to_contain_text("area < 65")


def test_introduction_ends_on_apartments_despite_other_selected_dataset(open_page):
    page = open_page("/start?at=summary&dataset=moons")
    wait_for_step(page, "start/summary")
    page.keyboard.press("ArrowRight")
    wait_for_step(page, "base")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(locate_panel(page, "sentence")).to_contain_text("area < 65")
