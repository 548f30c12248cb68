"""Time point drags and each slider, at 200 points and 30 rounds: `python -m benchmarks.playground`."""

import numpy as np
from playwright.sync_api import Page

from xgb_edu.chapters.playground.points import GRID_SIZE, encode_points

from .browser import PROJECTOR_VIEWPORT, launch_chromium
from .pages import REQUEST_EXPRESSION, time_control_changes
from .server import run_server
from .timing import install_timer, read_elapsed_ms, report_timings, time_baseline_steps

POINT_COUNT, MOVE_COUNT = 200, 20
CLASS_COUNTS = {"a curve": 1, "two classes": 2, "three classes": 3}


def build_page_path(n_classes: int) -> str:
    """Return the path and query for a noisy sine wave, divided into bands if `n_classes` > 1."""
    rng = np.random.default_rng(0)
    x, y = rng.integers(GRID_SIZE, size=(2, POINT_COUNT))
    wave = (100 + 60 * np.sin(x / 20) + rng.normal(0, 10, POINT_COUNT)).astype(int)
    labels = np.digitize(y - wave, [-20, 20][: n_classes - 1]) if n_classes > 1 else 0 * y
    kind, y = ("classes", y) if n_classes > 1 else ("curve", wave)
    return f"playground?draw.kind={kind}&draw.rounds=30&draw.points={encode_points(np.column_stack([labels, y, x]))}"


def time_point_drags(page: Page) -> list[float]:
    """Time each move of one drag. The mouse press selects the point under the pointer, or adds one."""
    page.mouse.move(300, 300)
    page.mouse.down()
    times = []
    for index in range(1, MOVE_COUNT + 1):
        page.wait_for_timeout(200)
        install_timer(page, REQUEST_EXPRESSION, ("pointermove",))
        page.mouse.move(300 + 12 * index, 300 + 5 * index)
        times.append(read_elapsed_ms(page))
    page.mouse.up()
    return times


def main() -> None:
    with launch_chromium() as browser:
        baseline = time_baseline_steps(browser, 16)
        report_timings("baseline step", baseline, baseline)
        with run_server() as url, browser.new_page(viewport=PROJECTOR_VIEWPORT) as page:
            for name, n_classes in CLASS_COUNTS.items():
                page.goto(f"{url}/{build_page_path(n_classes)}")
                page.wait_for_function(REQUEST_EXPRESSION)
                report_timings(f"{name}: a moved point", time_point_drags(page), baseline)
                report_timings(
                    f"{name}: a moved slider", time_control_changes(page, "[type=range]"), baseline
                )


if __name__ == "__main__":
    main()
