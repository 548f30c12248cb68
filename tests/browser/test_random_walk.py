"""Seeded random sequences of user actions. No panel may show stale state, and a reload shows the same frame."""

import random
import re
from itertools import compress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.frontend import get_query, locate_panel, locate_root, wait_for_step
from tests.rendered_scene import RenderedScene
from xgb_edu.formatting.numbers import format_number
from xgb_edu.rendering.names import format_condition, format_feature_name

ACTION_COUNT = 30
DATASETS = ("flats", "penguins_mass", "penguins", "moons", "six_rows")
CHAPTERS = ("derivation", "classification", "overfitting", "predict", "importance")

REQUEST_COUNTER_SCRIPT = """
const originalFetch = window.fetch;
window.pendingRequestCount = 0;
window.fetch = async (...args) => {
  window.pendingRequestCount++;
  try {
    const response = await originalFetch(...args);
    await response.clone().arrayBuffer();
    return response;
  } finally {
    window.pendingRequestCount--;
  }
};
"""
# The URL is written 40 ms after a frame is drawn, so the page is idle after 80 ms without a request.
IDLE_WAIT_SCRIPT = """async () => {
  for (let idleCount = 0; idleCount < 4; idleCount = window.pendingRequestCount ? 0 : idleCount + 1) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}"""
FRAME_SNAPSHOT_SCRIPT = """() => ({
  step: document.querySelector('[data-step]').dataset.step,
  panels: Object.fromEntries([...document.querySelectorAll('main > [data-panel]')].map(
    (panel) => [panel.dataset.panel, panel.textContent])),
  controls: Object.fromEntries([...document.querySelectorAll('.stage :is(input, select)[name]')].map(
    (input) => [input.name, input.type === 'checkbox' ? input.checked : input.value])),
  cursor: document.querySelector('[data-panel=middle] #cursor-rows')?.getAttribute('transform'),
})"""


def open_instrumented_page(open_page, server_url, path):
    page = open_page("", "about:blank")
    page.add_init_script(REQUEST_COUNTER_SCRIPT)
    page.goto(server_url + path)
    wait_until_idle(page)
    return page


def wait_until_idle(page):
    expect(locate_root(page)).to_be_attached()
    page.evaluate(IDLE_WAIT_SCRIPT)


def is_player(page):
    return urlsplit(page.url).path == "/train"


def press_key(page, key):
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press(key)


def drag_threshold(page, rng):
    if not page.locator("[data-panel=middle] #cursor-dot").count():
        return
    box = locate_panel(page, "middle").bounding_box()
    page.mouse.click(box["x"] + box["width"] * rng.uniform(0.2, 0.9), box["y"] + box["height"] / 2)


def select_feature(page, rng):
    buttons = page.locator(".ranking button[data-move]").all()
    if buttons:
        rng.choice(buttons).dispatch_event("click")


def set_control(page, name, value):
    page.locator(f".stage [name='{name}']").evaluate_all(
        """(inputs, value) => inputs.slice(0, 1).forEach((input) => {
          input.value = value;
          input.dispatchEvent(new Event(input.type === 'range' ? 'input' : 'change', { bubbles: true }));
        })""",
        str(value),
    )


def move_slider(page, rng):
    sliders = page.locator("[data-panel=words] [type=range]").all()
    if sliders:
        slider = rng.choice(sliders)
        set_control(page, slider.get_attribute("name"), rng.randint(0, int(slider.get_attribute("max"))))


def open_chapter(page, name):
    page.locator(f"#course a[data-move='{name}?']").dispatch_event("click")


PLAYER_ACTIONS = {
    "next": (8, lambda page, rng: press_key(page, "PageDown")),
    "back": (2, lambda page, rng: press_key(page, "PageUp")),
    "drag": (5, drag_threshold),
    "arrow": (3, lambda page, rng: press_key(page, rng.choice(["ArrowUp", "ArrowDown"]))),
    "feature": (2, select_feature),
    "dataset": (1, lambda page, rng: set_control(page, "dataset", rng.choice(DATASETS))),
    "parameter": (1, lambda page, rng: set_control(page, "reg_lambda", rng.choice([0, 2, 30]))),
    "chapter": (1, lambda page, rng: open_chapter(page, rng.choice(CHAPTERS))),
}
LESSON_ACTIONS = {
    "next": (2, lambda page, rng: press_key(page, "PageDown")),
    "back": PLAYER_ACTIONS["back"],
    "slider": (3, move_slider),
    "dataset": PLAYER_ACTIONS["dataset"],
    "chapter": (3, lambda page, rng: open_chapter(page, "train")),
}


def assert_panels_describe_one_split(page, may_have_cursor):
    """Compare the sentence, the formula and the figure with the engine's record for the page's URL."""
    query, frame = get_query(page), page.evaluate(FRAME_SNAPSHOT_SCRIPT)
    assert may_have_cursor or "threshold" not in query
    context = RenderedScene(f"train?{urlsplit(page.url).query}").context
    lesson = context.lesson
    step = context.read_step(lesson)
    if not step or step.kind != "split":
        return False
    sentence, formula = frame["panels"]["sentence"], frame["panels"]["formula"]
    split = lesson.run.node(step.tree, step.path).split
    feature = int(query.get("feature", split.feature))
    figure_label = page.locator("[data-panel=middle] svg").get_attribute("aria-label")
    assert figure_label.endswith(f"along {format_feature_name(lesson, feature)}")
    if "threshold" in query:
        sweep = lesson.run.sweep(step.tree, step.path, feature)
        candidates = [sweep.get_split(feature, index) for index in range(len(sweep))]
        if query["threshold"] == "best":
            split = max(compress(candidates, sweep.allowed), key=lambda candidate: candidate.gain)
        else:  # Use the nearest, as a parameter change keeps the threshold of an explicitly selected feature.
            threshold, missing_left = float(query["threshold"]), query["missing"] == "left"
            split = min(
                candidates,
                key=lambda candidate: (
                    abs(candidate.threshold - threshold),
                    candidate.missing_left != missing_left,
                ),
            )
        assert f"The gain is {format_number(split.gain)}" in sentence
    elif feature == split.feature:
        assert f"Split on {format_condition(lesson, step.tree, step.path, split)}. " in sentence
        assert f"gain of {format_number(split.gain)} " in sentence
        assert frame["cursor"] == "translate(0)"
    else:
        return False
    assert re.search(f"[=≈]{re.escape(format_number(split.gain))}", formula)
    return True


@pytest.mark.parametrize("seed", range(4))
def test_random_actions_leave_no_stale_state(open_page, server_url, seed):
    rng = random.Random(seed)
    page = open_instrumented_page(
        open_page, server_url, f"/train?dataset={DATASETS[seed]}&level=3&step=0.root"
    )
    may_have_cursor, checked_split_count = False, 0
    for index in range(1, ACTION_COUNT + 1):
        actions = PLAYER_ACTIONS if is_player(page) else LESSON_ACTIONS
        (name,) = rng.choices(list(actions), [weight for weight, _ in actions.values()])
        previous_url = page.url
        _, perform_action = actions[name]
        perform_action(page, rng)
        wait_until_idle(page)
        print(name, page.url)  # pytest shows the sequence if the test fails.
        query = get_query(page)
        if page.url != previous_url and name != "parameter":
            may_have_cursor = name in ("drag", "arrow", "feature")
        if name == "dataset" and page.url != previous_url:
            assert not [key for key in query if "." in key]
        if is_player(page):
            checked_split_count += assert_panels_describe_one_split(page, may_have_cursor)
        if index % 15 == 0:
            expected = page.evaluate(FRAME_SNAPSHOT_SCRIPT)
            page.reload()
            wait_until_idle(page)
            assert page.evaluate(FRAME_SNAPSHOT_SCRIPT) == expected
    assert checked_split_count >= 3


def test_dragged_threshold_does_not_carry_over_to_the_next_split(open_page):
    page = open_page("/train?step=0.root")
    wait_for_step(page, "0.root")
    page.keyboard.press("ArrowUp")
    expect(page).to_have_url(re.compile("threshold="))
    page.keyboard.press("PageDown")
    expect(page).not_to_have_url(re.compile("threshold=|missing="))


def test_dataset_change_resets_the_controls_of_every_scene(open_page):
    page = open_page("/derivation?at=8&dataset=flats&8.gamma=500&8.threshold=45&6.value=3")
    wait_for_step(page, "derivation/8")
    set_control(page, "dataset", "penguins_mass")
    expect(page).to_have_url(re.compile(r"\?at=8&dataset=penguins_mass$"))
