"""A plain slide fits the viewport, in the app and on a site."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import PROJECTOR_VIEWPORT
from tests.browser.frontend import PHONE_VIEWPORT, locate_panel
from xgb_edu.lecture.file_format import parse_lecture
from xgb_edu.lecture.site.builder import write_site

SLIDES = {
    "Formula": r"$$\frac{1}{2}\left[\frac{G_L^2}{H_L+\lambda}+\frac{G_R^2}{H_R+\lambda}"
    r"-\frac{(G_L+G_R)^2}{H_L+H_R+\lambda}\right]-\gamma = \text{gain} > 0$$",
    "Inline": r"So $f(x) = f_1(x) + f_2(x) + f_3(x) + f_4(x) + f_5(x) + f_6(x)$ holds, as $\sum_i g_i^2$ does.",
    "Code": "```\nmodel = xgboost.XGBRegressor(n_estimators=500, max_depth=12, learning_rate=0.01).fit(X, y)\n```",
    "Table": "|feature|threshold|gradient|hessian|gain|cover|\n|-|-|-|-|-|-|\n|area|45.5|-120.25|6|3500.5|12|",
    "URL": "See <https://example.org/" + "documentation_" * 8 + ">",
    "Tall": "\n".join(f"- Point {index} about gradient boosted trees" for index in range(18)),
    "Short": "One line.",
}
LECTURE = "<!-- xgb-edu lecture 1 -->\n" + "".join(f"## {title}\n{text}\n" for title, text in SLIDES.items())
NO_OVERFLOW_SCRIPT = """() => {
  const slide = document.querySelector('[data-panel=plain]'), box = slide.getBoundingClientRect();
  return box.left >= 0 && box.right <= innerWidth && box.top >= 0
    && (innerWidth <= 1000 || box.bottom <= innerHeight) && slide.scrollHeight <= slide.clientHeight
    && [slide, ...slide.children].every((element) => element.scrollWidth <= element.clientWidth + 1
      && element.scrollHeight <= element.clientHeight + 2 && parseFloat(getComputedStyle(element).fontSize) >= 11.95);
}"""


def open_lecture(open_page, host, directory, text=LECTURE, **options):
    if host == "site":
        write_site(directory, parse_lecture(text))
        return open_page("/index.html", directory.as_uri(), **options)
    page = open_page("/lecture", **options)
    page.locator("[type=file]").set_input_files(
        {"name": "a.md", "mimeType": "text/plain", "buffer": text.encode()}
    )
    expect(page.locator("ol > li")).to_have_count(len(parse_lecture(text).slides))
    page.get_by_role("button", name="Present", exact=True).click()
    return page


@pytest.mark.parametrize("viewport", [PROJECTOR_VIEWPORT, PHONE_VIEWPORT], ids=["projector", "phone"])
@pytest.mark.parametrize("host", ["app", "site"])
def test_wide_and_tall_slides_fit_viewport(open_page, tmp_path, host, viewport):
    page = open_lecture(open_page, host, tmp_path, viewport=viewport)
    for title in SLIDES:
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        page.wait_for_function(NO_OVERFLOW_SCRIPT, timeout=5000)
        page.keyboard.press("PageDown")
    assert not locate_panel(page, "plain").get_attribute("style")  # The short slide has the full font size.


def test_slide_refits_after_resize(open_page, tmp_path):
    page = open_lecture(open_page, "site", tmp_path)
    expect(page.get_by_role("heading", name="Formula")).to_be_visible()
    page.set_viewport_size(PHONE_VIEWPORT)
    page.wait_for_function(NO_OVERFLOW_SCRIPT, timeout=5000)
