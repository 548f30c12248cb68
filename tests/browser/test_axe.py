"""axe-core finds no serious or critical violation, in the light or the dark theme."""

import os

import pytest
from playwright.sync_api import expect

from benchmarks.server import ROOT
from tests.browser.data_page import upload_and_activate_table, upload_text
from tests.browser.frontend import PHONE_VIEWPORT, locate_root, navigate_to
from xgb_edu.course import COURSE

AXE_PATH = ROOT / ".ci/js/node_modules/axe-core/axe.min.js"
# Together with each chapter's first scene, these URLs show every kind of panel and control.
PANEL_URLS = [
    "train?dataset=six_rows&step=0.root&level=3&what_if=1&row=1&more=all-candidates",
    "train?dataset=penguins&step=0.root&level=4&more=engine-source",
    "train?dataset=six_rows&step=0.root&ask=1&lambda=2",
    "derivation?at=8&sidebar=open",
    "practice?at=leaf",
    "classification?at=softmax&dataset=six_rows",
]
SCENE_URLS = [
    f"{chapter.page}?at={scene.id}"
    for chapter in COURSE
    for scene in chapter.scenes[: None if os.environ.get("AXE_ALL_SCENES") else 1]
]
# Only the contrast rules depend on the theme, so the dark theme skips the others.
AUDIT_SCRIPT = """async (isDark) => {
  await document.fonts.ready;
  const runOnly = isDark ? ['color-contrast', 'link-in-text-block'] : undefined;
  const { violations } = await axe.run({ runOnly, resultTypes: ['violations'] });
  return violations.filter(({ impact }) => ['serious', 'critical'].includes(impact)).flatMap(({ id, nodes }) =>
    nodes.slice(0, 5).map((node) => `${id}: ${node.html.slice(0, 150)} ${node.failureSummary}`));
}"""


@pytest.fixture(params=["light", "dark"])
def color_scheme(request):
    if not AXE_PATH.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs axe-core: run .ci/js/check")
    return request.param


@pytest.fixture
def open_themed_page(open_page, color_scheme):
    return lambda path, **options: open_page(
        path, color_scheme=color_scheme, reduced_motion="reduce", **options
    )


@pytest.fixture
def audit_page(color_scheme):
    """Yield a function that runs axe-core on a page in its current state. Any violation fails the test."""
    violations = []

    def record_violations(page, state_name):
        if not page.evaluate("'axe' in window"):
            page.add_script_tag(path=AXE_PATH)
        violations.extend(
            f"{state_name}: {text}" for text in page.evaluate(AUDIT_SCRIPT, color_scheme == "dark")
        )

    yield record_violations
    if violations:
        pytest.fail("\n".join(violations), pytrace=False)


def show_url(page, url):
    previous_request = locate_root(page).get_attribute("data-request")
    navigate_to(page, url)
    page.wait_for_function(
        "previous => document.querySelector('.stage').dataset.request !== previous", arg=previous_request
    )


def test_scenes_menu_and_search_have_no_violations(open_themed_page, audit_page):
    page = open_themed_page("/start?at=line")
    page.get_by_role("button", name="Course menu").click()
    audit_page(page, "menu")
    page.keyboard.press("Escape")
    page.keyboard.press("Control+k")
    page.keyboard.type("gain")
    expect(page.get_by_role("dialog").get_by_role("option").first).to_be_visible()
    audit_page(page, "search")
    page.keyboard.press("Escape")
    for url in (*SCENE_URLS, *PANEL_URLS):
        show_url(page, url)
        audit_page(page, url)


def test_phone_layout_has_no_violations(open_themed_page, audit_page):
    page = open_themed_page("/start?at=line", viewport=PHONE_VIEWPORT)
    for url in ("round?", "derivation?at=8", PANEL_URLS[0]):
        show_url(page, url)
        audit_page(page, url)


def test_data_page_has_no_violations(open_themed_page, audit_page):
    page = open_themed_page("/data")
    upload_text(page, "broken.csv", "a,b\n1,2\n3,4\n5,6,7\n")
    expect(page.get_by_text("Line 4 has 3 cells")).to_be_visible()
    audit_page(page, "invalid upload")
    upload_and_activate_table(page, "doses.csv", "dose")
    audit_page(page, "active table")
    page.get_by_text("Paste a table").click()
    expect(page.get_by_role("button", name="Read it")).to_be_visible()
    audit_page(page, "pasted table")
    page.get_by_text("Edit an example").click()
    expect(page.locator(".dvn-scroller")).to_be_visible()
    audit_page(page, "table editor")


def test_lecture_editor_and_presenter_have_no_violations(open_themed_page, audit_page):
    page = open_themed_page("/lecture")
    page.locator("[value=beginners]").click()
    expect(page.locator("ol > li").first).to_be_visible()
    audit_page(page, "editor")
    with page.expect_popup() as popup:
        page.get_by_role("button", name="Speaker's notes").click()
    page.get_by_role("button", name="Present", exact=True).click()
    expect(popup.value.locator("h2")).to_contain_text("1 / ")
    audit_page(page, "presenter")
    audit_page(popup.value, "speaker's notes")


def test_static_site_has_no_violations(open_themed_page, audit_page, site_directory):
    page = open_themed_page("/course/index.html", base_url=site_directory.as_uri())
    expect(page.locator("[data-thumbnail=start] > svg")).to_be_visible()
    audit_page(page, "home")
