"""Helpers that read and operate the frontend."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

PHONE_VIEWPORT = {"width": 390, "height": 740}

NAVIGATION_SCRIPT = """(target) => {
  const link = document.createElement('a');
  link.dataset.move = target;
  document.querySelector('.stage').append(link);
  link.click();
  link.remove();
}"""

# List the elements that overflow their container or the viewport, and the labels under 12 px (9.5 px on a phone).
LAYOUT_CHECK_SCRIPT = """(isPhone) => {
  const root = document.querySelector('.stage'), errors = [];
  const boxes = '.stage, .stage main, main > [data-panel], [data-panel=pictures] > div, [data-panel=formula] .equations > span';
  for (const box of document.querySelectorAll(boxes)) {
    const name = box.dataset.panel ?? (box.className || box.parentNode.className || box.localName);
    if (box.scrollWidth > box.clientWidth + 2 && !(isPhone && box.matches('span, [data-panel=pictures] > div'))) errors.push(`${name} is too wide`);
    if (!isPhone && !box.matches('span') && box.scrollHeight > box.clientHeight + 3) errors.push(`${name} is too tall`);
  }
  for (const text of root.querySelectorAll('main svg text')) {
    if (!text.getBoundingClientRect().width) continue;
    // In Firefox, the client rectangle includes the text's stroke, so the corners come from getBBox.
    const { a, b, c, e } = text.getScreenCTM(), { x, y, width, height } = text.getBBox();
    const corners = [x, x + width].flatMap((u) => [y, y + height].map((v) => a * u + c * v + e));
    const frame = text.ownerSVGElement.getBoundingClientRect();
    const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
    if (size < (isPhone ? 9.5 : 11.95)) errors.push(`“${text.textContent}” is ${size.toFixed(1)} px`);
    if (Math.min(...corners) < frame.left - 3 || Math.max(...corners) > frame.right + 3) errors.push(`“${text.textContent}” is clipped`);
  }
  const next = root.querySelector('[data-do=next]').getBoundingClientRect();
  if (next.bottom > innerHeight || next.right > innerWidth) errors.push('Next is outside the viewport');
  return errors.slice(0, 6);
}"""


def locate_root(page):
    return page.locator("[data-step]")


def locate_panel(page, name):
    return page.locator(f"[data-panel={name}]")


def wait_for_step(page, step):
    """Wait for a step of the player, such as 0.root, or for a scene, such as speed/sorting."""
    expect(locate_root(page)).to_have_attribute("data-step" if "/" in step else "data-address", step)


def find_layout_errors(page):
    page.evaluate("document.fonts.ready")
    return page.evaluate(LAYOUT_CHECK_SCRIPT, page.viewport_size["width"] < 700)


def set_number(page, name, value):
    previous_request = locate_root(page).get_attribute("data-request")
    input_field = page.get_by_role("spinbutton", name=name)
    input_field.fill(str(value))
    input_field.press("Enter")
    expect(locate_root(page)).not_to_have_attribute("data-request", previous_request)


def navigate_by_menu(page, title):
    page.get_by_role("button", name="Course menu").click()
    page.get_by_role("navigation", name="The course").get_by_role("link", name=title).click()


def navigate_to(page, target):
    """Navigate to `target`, such as `start?at=line`, through the frontend and without a page load."""
    page.evaluate(NAVIGATION_SCRIPT, target)


def get_query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def read_progress(page):
    return page.evaluate("JSON.parse(localStorage.getItem('xgb_edu.progress'))")
