"""Time the player against the baseline app: `python -m benchmarks.player [--next-only]`."""

import argparse

import numpy as np
from playwright.sync_api import Page

from .browser import PROJECTOR_VIEWPORT, launch_chromium
from .server import find_server_process, run_server, wait_until_idle
from .timing import install_timer, read_elapsed_ms, report_timings, time_baseline_steps, time_next_clicks
from .uploads import generate_csv, upload_table

STEP_EXPRESSION = "document.querySelector('[data-step]')?.dataset.step"
REQUEST_EXPRESSION = "document.querySelector('[data-step]')?.dataset.request"
SENTENCE_EXPRESSION = "document.querySelector('[data-panel=sentence]').textContent"


def time_jumps(page: Page) -> list[float]:
    scrubber = page.get_by_role("slider", name="Step")
    last_index = int(scrubber.get_attribute("max") or 0)
    times = []
    # These steps are uncached.
    for index in np.random.default_rng(0).permutation(range(45, last_index, last_index // 20)):
        install_timer(page, STEP_EXPRESSION)
        scrubber.fill(str(index))
        times.append(read_elapsed_ms(page))
        page.wait_for_timeout(500)
    return times


def time_setting_changes(page: Page) -> list[float]:
    input_field = page.get_by_role("spinbutton", name="reg_lambda")
    times = []
    for value in range(2, 17):
        input_field.fill(str(value))
        install_timer(page, REQUEST_EXPRESSION)
        input_field.press("Enter")
        times.append(read_elapsed_ms(page))
        page.wait_for_timeout(500)
    return times


def time_local_lambda(page: Page) -> list[float]:
    page.get_by_role("button", name="What if").click()
    times = []
    for index in range(12, 36, 2):
        install_timer(page, SENTENCE_EXPRESSION)
        page.get_by_role("slider", name="λ here").fill(str(index))
        times.append(read_elapsed_ms(page))
        page.wait_for_timeout(400)
    return times


def time_forced_splits(page: Page) -> list[float]:
    page.get_by_role("button", name="What if").click()
    page.locator(".ranking button").nth(1).click()
    times = []
    for _ in range(12):
        page.keyboard.press("ArrowUp")
        page.wait_for_timeout(400)
        install_timer(page, REQUEST_EXPRESSION)
        page.get_by_role("button", name="Force this split").click()
        times.append(read_elapsed_ms(page))
    return times


def time_steps(page: Page) -> list[float]:
    return time_next_clicks(page, STEP_EXPRESSION, 24)


SCENARIOS = (
    ("Next", "base", time_steps),
    ("jump to an unseen step", "base", time_jumps),
    ("change a setting", "1.root", time_setting_changes),
    ("force a split", "0.root", time_forced_splits),
    ("move the local λ", "1.root", time_local_lambda),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--next-only", action="store_true", help="time only Next, on moons at depth 4")
    is_next_only = parser.parse_args().next_only
    with launch_chromium() as browser:
        baseline = time_baseline_steps(browser)
        report_timings("baseline step", baseline, baseline)
        with run_server() as url:
            page = browser.new_page(viewport=PROJECTOR_VIEWPORT)
            wait_until_idle(find_server_process())
            page.goto(f"{url}/train?dataset=moons&max_depth=4&step=base")
            page.wait_for_selector("[data-step]")
            page.wait_for_timeout(500)
            report_timings("moons at depth 4: Next", time_steps(page), baseline)
            if is_next_only:
                return
            for dataset in ("moons", "penguins"):
                # Each scenario uses a different gamma, so that it cannot hit another's cached frames.
                for index, (name, start_address, time_action) in enumerate(SCENARIOS):
                    page.goto(f"{url}/train?dataset={dataset}&gamma={index / 1000}&step={start_address}")
                    page.wait_for_selector("[data-step]")
                    page.wait_for_timeout(500)
                    report_timings(f"{dataset}: {name}", time_action(page), baseline)
            upload_table(page, url, generate_csv(20_000, 20))
            for name, _, time_action in SCENARIOS[:2]:
                report_timings(f"20,000 × 20: {name}", time_action(page), baseline)


if __name__ == "__main__":
    main()
