"""Time every scene against the baseline app: `python -m benchmarks.pages [PAGE…]`."""

import sys

import numpy as np
from playwright.sync_api import Browser, Page

from xgb_edu.course import COURSE
from xgb_edu.scenes import Chapter

from .browser import PROJECTOR_VIEWPORT, launch_chromium
from .server import find_server_process, run_server, wait_until_idle
from .timing import install_timer, read_elapsed_ms, report_timings, time_baseline_steps, time_next_clicks

CHANGES_PER_CONTROL = 4
REQUEST_EXPRESSION = "document.querySelector('[data-step]')?.dataset.request"
_FIRST_FRAME_SCRIPT = f"""
const poll = () => {REQUEST_EXPRESSION} ? (window.firstFrameTime = performance.now()) : requestAnimationFrame(poll);
poll();
"""


def time_control_changes(page: Page, selector: str = "[type=range], select") -> list[float]:
    """Time each control that matches `selector`, at values that are neither cached nor prefetched."""
    times = []
    for control in page.locator(f"[data-panel=words] :is({selector})").all():
        is_slider = control.get_attribute("type") == "range"
        max_value = control.evaluate("(input) => input.options ? input.length - 1 : +input.max")
        initial_value = control.evaluate("(input) => input.selectedIndex ?? +input.value")
        values = [
            value
            for value in np.random.default_rng(0).permutation(range(initial_value % 2, max_value + 1, 2))
            if value != initial_value
        ]
        if not values:
            continue
        for value in [*values[:CHANGES_PER_CONTROL], initial_value]:
            page.wait_for_timeout(120)
            install_timer(page, REQUEST_EXPRESSION, ("input",))
            if is_slider:
                control.fill(str(value))
            else:
                control.select_option(index=int(value))
            elapsed_ms = read_elapsed_ms(page)
            if value != initial_value:  # The initial value's frame is cached.
                times.append(elapsed_ms)
    return times


def time_first_frame(browser: Browser, page_url: str) -> float:
    """Return the milliseconds from navigation to the first frame, with an empty browser cache."""
    with browser.new_page(viewport=PROJECTOR_VIEWPORT) as page:
        page.add_init_script(_FIRST_FRAME_SCRIPT)
        page.goto(page_url)
        return page.wait_for_function("window.firstFrameTime").json_value()


def time_chapter(browser: Browser, url: str, chapter: Chapter, baseline: list[float]) -> None:
    page_url = f"{url}/{chapter.page.removeprefix('home')}"
    first_frame_ms = np.median([time_first_frame(browser, page_url) for _ in range(3)])
    print(
        f"{chapter.page + ': first picture':46} median {first_frame_ms:6.0f} ms "
        f"({first_frame_ms / np.median(baseline):5.1f} baseline steps)"
    )
    with browser.new_page(viewport=PROJECTOR_VIEWPORT) as page:
        page.goto(page_url)
        page.wait_for_function(REQUEST_EXPRESSION)
        page.wait_for_timeout(500)
        if len(chapter.required_scenes) > 1:
            report_timings(
                f"{chapter.page}: Next",
                time_next_clicks(page, REQUEST_EXPRESSION, len(chapter.required_scenes) - 1),
                baseline,
            )
        for scene in chapter.scenes:
            page.goto(f"{page_url}?at={scene.id}")
            page.wait_for_function(REQUEST_EXPRESSION)
            page.wait_for_timeout(300)
            if times := time_control_changes(page):
                report_timings(f"{chapter.page}: controls of {scene.id}", times, baseline)


def main() -> None:
    with launch_chromium() as browser:
        baseline = time_baseline_steps(browser, 16)
        report_timings("baseline step", baseline, baseline)
        with run_server() as url:
            wait_until_idle(find_server_process())
            for chapter in COURSE:
                if chapter.scenes and chapter.page in (sys.argv[1:] or [chapter.page]):
                    time_chapter(browser, url, chapter, baseline)


if __name__ == "__main__":
    main()
