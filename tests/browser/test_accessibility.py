"""Keyboard focus, touch target sizes and text contrast."""

import pytest
from playwright.sync_api import expect

from tests.browser.frontend import PHONE_VIEWPORT, locate_root, navigate_to, wait_for_step

MAX_TAB_COUNT = 5

_SMALL_TARGETS_SCRIPT = """() => [...document.querySelectorAll('.stage :is(button, select, input, summary, .links a)')]
  .filter((element) => element.checkVisibility())
  .filter((element) => Math.min(element.offsetWidth, element.offsetHeight) < 24)
  .map((element) => element.outerHTML.slice(0, 80))"""

# Paint each text's backgrounds and then its color on a canvas, and apply WCAG's contrast formula to the two pixels.
_LOW_CONTRAST_SCRIPT = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const paintAndReadLuminance = (color, opacity = 1) => {
    Object.assign(canvas, { fillStyle: color, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((value) => (value <= 10 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return [...document.querySelectorAll('.stage *')].flatMap((element) => {
    const hasText = [...element.childNodes].some((node) => node.data?.trim());
    if (!hasText || element.closest(':disabled, [aria-disabled=true]')) return [];
    if (!element.checkVisibility({ opacityProperty: true })) return [];
    const styles = [];
    for (let ancestor = element; ancestor; ancestor = ancestor.parentElement) styles.unshift(getComputedStyle(ancestor));
    const background = styles.map((style) => paintAndReadLuminance(style.backgroundColor)).at(-1);
    const opacity = styles.reduce((product, style) => product * style.opacity, 1);
    const foreground = paintAndReadLuminance(styles.at(-1)[element instanceof SVGElement ? 'fill' : 'color'], opacity);
    const ratio = Math.max(foreground / background, background / foreground);
    return ratio < 4.5 ? [`${element.textContent.slice(0, 30)}: ${ratio.toFixed(2)}`] : [];
  });
}"""

# Together these show text in each color of the palette.
SCENE_STEPS = {
    "start?at=split": "start/split",
    "start?at=by-heart": "start/by-heart",
    "classification?at=gradients": "classification/gradients",
    "classification?at=regions": "classification/regions",
    "practice?at=problems": "practice/problems",
    "train?step=0.root&level=4": "0.root",
    "train?step=0.L&level=2&sidebar=open": "0.L",
}


def collect_errors(page, script):
    locate_root(page).wait_for()
    errors = []
    for target, step in SCENE_STEPS.items():
        navigate_to(page, target)
        wait_for_step(page, step)
        errors += [f"{target}: {error}" for error in page.evaluate(script)]
    return errors


def assert_tab_reaches_first_control(page):
    first_control = page.locator("main .controls :is(input, select, button)").first
    for _ in range(MAX_TAB_COUNT):
        page.keyboard.press("Tab")
        if first_control.evaluate("(control) => control === document.activeElement"):
            return
    pytest.fail(f"The first control is more than {MAX_TAB_COUNT} Tab presses away.")


def test_first_control_is_near_after_scene_change(open_page):
    page = open_page("/start?at=line")
    wait_for_step(page, "start/line")
    assert_tab_reaches_first_control(page)

    page.get_by_role("button", name="Course menu").press("Enter")
    page.locator("#course").get_by_role("button", name="A decision tree").press("Enter")
    wait_for_step(page, "start/split")
    assert_tab_reaches_first_control(page)

    page.keyboard.press("PageDown")
    wait_for_step(page, "start/gain")
    assert_tab_reaches_first_control(page)


def test_next_keeps_focus_and_open_sidebar_follows_scene(open_page):
    page = open_page("/speed?sidebar=open")
    wait_for_step(page, "speed/sorting")
    next_button = page.get_by_role("button", name="Next")
    next_button.press("Enter")
    expect(locate_root(page)).not_to_have_attribute("data-step", "speed/sorting")
    expect(next_button).to_be_focused()
    expect(page.get_by_role("combobox", name="Dataset")).to_be_visible()
    assert_tab_reaches_first_control(page)


def test_phone_touch_targets_are_24_pixels(open_page):
    assert collect_errors(open_page("/start", viewport=PHONE_VIEWPORT), _SMALL_TARGETS_SCRIPT) == []


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_text_contrast_is_sufficient(open_page, color_scheme):
    assert collect_errors(open_page("/start", color_scheme=color_scheme), _LOW_CONTRAST_SCRIPT) == []


def test_player_controls_fit_one_row_on_phone(open_page):
    page = open_page("/train", viewport=PHONE_VIEWPORT)
    controls = page.locator("[data-panel=tools] :is(button, input):visible")
    expect(controls).to_have_count(3)
    boxes = [control.bounding_box() for control in controls.all()]
    assert max(box["y"] for box in boxes) < min(box["y"] + box["height"] for box in boxes)
    page.get_by_role("button", name="View", exact=True).click()
    page.get_by_role("button", name="numbers").click()
    expect(locate_root(page)).to_have_attribute("data-level", "2")
