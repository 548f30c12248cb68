"""Printing a lecture, in the app and on its static site."""

import re

from playwright.sync_api import expect

from tests.browser.frontend import PHONE_VIEWPORT, locate_panel
from xgb_edu.lecture.file_format import parse_lecture
from xgb_edu.lecture.site import builder

LONG_TEXT = "\n\n".join(f"Paragraph {number}" for number in range(50))
LECTURE = f"""<!-- xgb-edu lecture 1 -->
# Trees
## Long
{LONG_TEXT}
## Range
[Show](train?dataset=six_rows&step=base)
[Until](train?dataset=six_rows&step=0.gradients)
> A private note
## End
"""


def count_pdf_pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))


def locate_slide(page, number):
    return page.frame_locator(f"iframe[title='Slide {number}']").locator(".stage")


def print_with_keyboard(page):
    page.evaluate("window.print = () => { document.body.dataset.printedSlideCount = frames.length }; null")
    page.keyboard.press("Control+p")
    expect(page.locator("body")).to_have_attribute("data-printed-slide-count", "3")


def test_app_prints_one_light_unclipped_slide_on_each_page(open_page):
    page = open_page("/lecture", color_scheme="dark")
    page.locator(".editor [type=file]").set_input_files(
        {"name": "trees.md", "mimeType": "text/markdown", "buffer": LECTURE.encode()}
    )
    expect(page.locator("ol > li")).to_have_count(3)
    page.get_by_role("button", name="Present", exact=True).click()
    expect(locate_panel(page, "bar")).to_contain_text("1 / 3")
    print_with_keyboard(page)
    assert count_pdf_pages(page) == 3
    expect(locate_slide(page, 2)).to_have_attribute("data-address", "0.gradients")
    expect(locate_slide(page, 2)).to_have_css("color", "rgb(49, 51, 63)")
    expect(locate_slide(page, 2)).to_have_css("background-color", "rgb(255, 255, 255)")
    long_slide = locate_slide(page, 1).locator("[data-panel=plain]")
    assert long_slide.evaluate("panel => panel.scrollHeight - panel.clientHeight") <= 3
    expect(page.get_by_text("A private note")).to_be_hidden()
    page.get_by_label("Include speaker's notes").check()
    expect(page.get_by_text("A private note")).to_be_visible()
    assert count_pdf_pages(page) == 3
    page.keyboard.press("PageDown")  # The presenter ignores it while the handout is open.
    page.keyboard.press("Escape")
    page.keyboard.press("PageDown")
    expect(locate_panel(page, "bar")).to_contain_text("2 / 3")


def test_site_prints_from_phone_without_notes(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "MAX_PROCESS_COUNT", 1)
    builder.write_site(tmp_path, parse_lecture(LECTURE))
    page = open_page("/index.html", tmp_path.as_uri(), viewport=PHONE_VIEWPORT, color_scheme="dark")
    expect(page.get_by_role("button", name="Handout")).to_be_visible()
    print_with_keyboard(page)
    assert count_pdf_pages(page) == 3
    expect(locate_slide(page, 2)).to_have_attribute("data-address", "0.gradients")
    expect(locate_slide(page, 2)).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.get_by_label("Include speaker's notes")).to_be_hidden()
