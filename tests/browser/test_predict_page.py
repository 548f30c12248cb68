"""The controls of the /predict page."""

from playwright.sync_api import expect

from tests.browser.frontend import locate_panel, wait_for_step


def test_row_is_editable_and_bar_links_to_split_in_player(open_page):
    page = open_page("/predict")
    text_panel, figure_panel = locate_panel(page, "words"), locate_panel(page, "pictures")
    text_panel.get_by_label("Value").fill("230")
    page.keyboard.press("Enter")
    expect(figure_panel).to_contain_text("flipper length = 230")
    text_panel.get_by_label("Jump to").select_option(label="largest validation error #1")
    expect(text_panel).to_contain_text("is in the validation set")
    figure_panel.locator(".predict-bar", has_text="species").click()
    expect(figure_panel).to_contain_text("Splits on species")
    figure_panel.get_by_role("link").first.click()
    wait_for_step(page, "0.root")
