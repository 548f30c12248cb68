"""The main interactions in Firefox. Playwright cannot drive a stock build, so these tests use Selenium."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks.browser import PROJECTOR_VIEWPORT
from tests.browser.frontend import LAYOUT_CHECK_SCRIPT, NAVIGATION_SCRIPT, PHONE_VIEWPORT
from tests.rendered_scene import RenderedScene
from xgb_edu.course import COURSE

TIMEOUT_SECONDS = 30
# The first and last scene of each chapter. The home page and the notes scroll, and the player has its own test.
SAMPLE_SCENES = [
    f"{chapter.page}/{scene.id}"
    for chapter in COURSE
    if chapter.page not in ("home", "train", "notes")
    for scene in (*chapter.scenes[:1], *chapter.scenes[1:][-1:])
]


class FirefoxPage:
    """A Firefox tab. Its methods wait for elements, as Playwright's do."""

    def __init__(self, driver, base_url):
        self.driver, self.base_url = driver, base_url

    def open_url(self, url, viewport=PROJECTOR_VIEWPORT):
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, viewport)
        self.driver.get(self.base_url + url if url.startswith("/") else url)
        self.find_element("[data-step]")

    def wait_until(self, condition, message):
        wait = WebDriverWait(self.driver, TIMEOUT_SECONDS, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), f"Timed out waiting for {message}.")

    def find_element(self, selector):
        return self.wait_until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), selector)

    def call_script(self, function_source, *arguments):
        return self.driver.execute_script(f"return ({function_source})(...arguments)", *arguments)

    def press_keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def wait_for_step(self, step):
        self.find_element(f"[data-step='{step}'], [data-address='{step}']")

    def wait_for_text(self, selector, text):
        self.wait_until(
            lambda: text in self.find_element(selector).get_property("textContent"), f"{text!r} in {selector}"
        )

    def wait_for_url(self, text):
        self.wait_until(lambda: text in self.driver.current_url, f"{text!r} in the URL")

    def drag_horizontally(self, element, start_offset, end_offset):
        """Drag between two offsets, in pixels from the center of `element`."""
        actions = ActionChains(self.driver, duration=50)
        actions.move_to_element_with_offset(element, start_offset, 0).click_and_hold()
        actions.move_to_element_with_offset(element, end_offset, 0).release().perform()

    def find_layout_errors(self):
        self.driver.execute_script("return document.fonts.ready.then(() => null)")
        return self.call_script(LAYOUT_CHECK_SCRIPT, self.driver.execute_script("return innerWidth < 700"))


@pytest.fixture(scope="module")
def driver():
    firefox_path, driver_path = shutil.which("firefox"), shutil.which("geckodriver")
    if not (firefox_path and driver_path):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs firefox and geckodriver on the PATH")
    options = FirefoxOptions()
    options.add_argument("--headless")
    options.enable_bidi = True
    with Firefox(options, FirefoxService(driver_path)) as firefox:
        yield firefox


@pytest.fixture
def page(driver, server_url):
    """Yield a tab with empty storage. A script error fails the test."""
    errors = []
    handler_id = driver.script.add_javascript_error_handler(lambda entry: errors.append(entry.text))
    yield FirefoxPage(driver, server_url)
    driver.script.remove_javascript_error_handler(handler_id)
    driver.execute_script("localStorage.clear(); sessionStorage.clear()")
    driver.get("about:blank")
    assert not errors


def test_keys_and_buttons_step_through_player(page):
    page.open_url("/train?dataset=six_rows")
    for step_index in range(8):
        page.wait_for_step(step_index)
        assert page.find_layout_errors() == [], step_index
        page.press_keys(Keys.RIGHT)
    page.press_keys(*[Keys.PAGE_DOWN] * 5, Keys.LEFT, Keys.PAGE_UP)
    page.wait_for_step(11)
    page.find_element("[data-do=back]").click()
    page.wait_for_step(10)


def test_dragging_and_arrow_keys_move_threshold(page):
    page.open_url("/train?dataset=six_rows&step=0.root&feature=2")
    figure = page.find_element("[data-panel=middle]")
    offset = int(figure.rect["width"] / 2) - 5
    page.drag_horizontally(figure, -offset, offset)
    page.wait_for_text("[data-panel=sentence]", "C < 16 sends 5 rows left and 1 right")
    page.press_keys(Keys.DOWN)
    page.wait_for_text("[data-panel=sentence]", "sends 4 rows left and 2 right")


def test_dragged_slider_survives_history_navigation_and_reload(page):
    page.open_url("/start?at=table")
    page.drag_horizontally(page.find_element("[name='table.guess']"), 0, 60)
    page.wait_for_url("table.guess=")
    page.find_element("[aria-label^='Course menu']").click()
    page.find_element("#course a[data-move^=derivation]").click()
    page.wait_for_url("/derivation")
    page.driver.back()
    page.wait_for_step("start/table")
    expected_text = RenderedScene(f"start?{urlsplit(page.driver.current_url).query}").get_text("words")
    assert expected_text != RenderedScene("start?at=table").get_text("words")
    assert page.find_element(".says").text in expected_text
    page.driver.refresh()
    assert page.find_element(".says").text in expected_text
    page.driver.forward()
    page.wait_for_step("derivation/1")


def test_formula_uses_math_font_and_stacks_fractions(page):
    page.open_url("/derivation?at=8")
    fraction = page.find_element("main mfrac")
    assert page.call_script("async () => (await document.fonts.load('1em \"STIX Two Math\"')).length") == 1
    assert "STIX Two Math" in fraction.value_of_css_property("font-family")
    numerator, denominator = (child.rect for child in fraction.find_elements(By.XPATH, "*"))
    assert 0 < numerator["height"] <= denominator["y"] - numerator["y"]


def test_search_opens_first_result(page):
    page.open_url("/")
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("k").key_up(Keys.CONTROL).perform()
    page.press_keys("shrinkage", Keys.ENTER)
    page.wait_for_step("start/rate")


@pytest.mark.parametrize("viewport", [PROJECTOR_VIEWPORT, PHONE_VIEWPORT], ids=["projector", "phone"])
def test_sample_of_scenes_fits_viewport(page, viewport):
    page.open_url("/", viewport)
    errors = {}
    for scene in SAMPLE_SCENES:
        page.call_script(NAVIGATION_SCRIPT, scene.replace("/", "?at="))
        page.wait_for_step(scene)
        if layout_errors := page.find_layout_errors():
            errors[scene] = layout_errors
    assert not errors


def test_static_site_works_from_disk(page, site_directory):
    page.open_url((site_directory / "course/index.html").as_uri())
    thumbnail = page.find_element("[data-thumbnail=start]")
    page.wait_until(lambda: page.call_script("(box) => box.shadowRoot?.firstChild", thumbnail), "a thumbnail")
    page.press_keys("/", "tutorial", Keys.ENTER)
    page.wait_for_step("start/table")
    page.find_element("[name='table.guess']").send_keys(Keys.END)
    page.wait_for_url("table.guess=")
    expected_text = RenderedScene(urlsplit(page.driver.current_url).fragment).get_text("words")
    page.driver.refresh()
    assert page.find_element(".says").text in expected_text
