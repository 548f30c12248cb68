"""The notes in the app and in the static site: links, scrolling, the phone layout and printing."""

import re

import pytest
from playwright.sync_api import expect

from xgb_edu.lecture.site import builder, bundles

SCROLL_OFFSET = "document.querySelector('.stage').scrollTop"


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("notes") / "site"
    selected_bundles = [
        bundle for bundle in bundles.list_course_bundles() if bundle.name in ("notes-notes", "derivation-1")
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builder, "list_course_bundles", lambda: selected_bundles)
        patch.setattr(builder, "MAX_PROCESS_COUNT", 1)
        builder.write_site(output_directory)
    return output_directory


@pytest.fixture(params=["app", "site"])
def open_notes(request, open_page):
    def open_notes_page(query="", **options):
        if request.param == "app":
            page = open_page(f"/notes?{query}", **options)
        else:
            site_url = request.getfixturevalue("site_directory").as_uri()
            page = open_page(f"/index.html#notes?{query}", site_url, **options)
        expect(page.locator("article")).to_be_visible()
        page.evaluate("document.fonts.ready")
        return page

    return open_notes_page


def test_anchor_links_survive_a_reload_and_back_restores_the_position(open_notes):
    page = open_notes()
    page.locator("#contents").get_by_role("link", name="The exact greedy algorithm").click()
    expect(page.locator("#greedy")).to_be_in_viewport()
    page.reload()
    expect(page.locator("#greedy")).to_be_in_viewport()
    page.evaluate(f"document.fonts.ready.then(() => {SCROLL_OFFSET} += 150)")
    offset = page.evaluate(SCROLL_OFFSET)
    page.locator("#greedy ~ .algorithm a").click()
    expect(page.locator("#eq-gain")).to_be_in_viewport()
    page.go_back()
    page.wait_for_function(f"() => {SCROLL_OFFSET} === {offset}")


def test_scene_link_opens_the_scene_and_back_returns_to_the_figure(open_notes):
    page = open_notes()
    page.locator("#fig-rounds a.scene").click()
    expect(page.locator(".stage")).to_have_attribute("data-step", "derivation/1")
    expect(page.locator(".notices p")).to_have_count(0)
    page.go_back()
    expect(page.locator("#fig-rounds")).to_be_in_viewport()


def test_keys_scroll_the_page(open_notes):
    page = open_notes()
    for key in ("Space", "PageDown", "ArrowDown", "ArrowUp", "PageUp"):
        page.evaluate(
            "() => { window.scrollEnd = new Promise((resolve) => addEventListener('scrollend', resolve, true)); }"
        )
        offset = page.evaluate(SCROLL_OFFSET)
        page.keyboard.press(key)
        page.wait_for_function(f"() => {SCROLL_OFFSET} {'<' if key.endswith('Up') else '>'} {offset}")
        page.evaluate("scrollEnd.then(() => null)")
    expect(page.locator(".stage")).to_have_attribute("data-step", "notes/notes")


def test_notation_switch_keeps_the_reading_position(open_notes):
    page = open_notes()
    heading = page.locator("#importance")
    heading.evaluate("element => element.scrollIntoView()")
    top = heading.bounding_box()["y"]
    page.get_by_role("button", name="Course menu").click()
    page.locator("#course").get_by_role("button", name="paper").click()
    expect(page.locator("#eq-penalty")).to_contain_text("Ω")
    assert heading.bounding_box()["y"] == pytest.approx(top, abs=30)


def test_phone_has_no_horizontal_overflow(open_notes):
    page = open_notes("notation=paper", viewport={"width": 390, "height": 740})
    overflowing_texts = page.locator(".stage, .equations > span, .table").evaluate_all(
        "boxes => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent)"
    )
    assert not overflowing_texts


def test_print_is_black_on_white_and_spans_many_pages(open_notes):
    page = open_notes(color_scheme="dark")
    page.emulate_media(media="print")
    expect(page.locator(".stage > header")).to_be_hidden()
    expect(page.locator("#eq-gain")).to_have_css("color", "rgb(0, 0, 0)")
    expect(page.locator(".stage")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) > 15
