"""Measure the latency from an input event to the next rendered frame, in the app and in the baseline."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page

from .browser import PROJECTOR_VIEWPORT
from .server import ROOT, run_server

# The clock starts at the input event and stops at the first animation frame in which the state has changed.
_TIMER_SCRIPT = """([stateExpression, events]) => {
  const readState = new Function(`return ${stateExpression}`), initialState = readState();
  window.timing = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The picture did not change.")), 20_000);
    let start;
    for (const type of events) addEventListener(type, (event) => (start ??= event.timeStamp), { capture: true, once: true });
    const poll = () =>
      (start && readState() && readState() !== initialState ? resolve(performance.now() - start) : requestAnimationFrame(poll));
    poll();
  });
}"""

_BASELINE_STATE_EXPRESSION = """[...document.images].every((image) => image.complete)
  && document.querySelector('[data-testid=stText]')?.textContent"""


def install_timer(
    page: Page, state_expression: str, events: tuple[str, ...] = ("click", "keydown", "input")
) -> None:
    """Start timing at the next of `events`, until the JavaScript `state_expression` changes its value."""
    page.evaluate(_TIMER_SCRIPT, [state_expression, events])


def read_elapsed_ms(page: Page) -> float:
    return page.evaluate("window.timing")


def time_next_clicks(page: Page, state_expression: str, click_count: int) -> list[float]:
    """Click Next twice a second, or as fast as the page allows, and return each latency in milliseconds."""
    times = []
    for _ in range(click_count):
        install_timer(page, state_expression)
        page.get_by_role("button", name="Next").click()
        times.append(read_elapsed_ms(page))
        page.wait_for_timeout(max(50, 500 - times[-1]))
    return times


@contextmanager
def run_baseline_server() -> Iterator[str]:
    """Serve baseline_app.py from an empty directory, so that Streamlit's default options apply."""
    options = "--server.address=127.0.0.1 --server.port={port} --server.headless=true --browser.gatherUsageStats=false"
    command = [sys.executable, "-m", "streamlit", "run", os.fspath(ROOT / "benchmarks" / "baseline_app.py")]
    with (
        tempfile.TemporaryDirectory() as empty_directory,
        run_server(command + options.split(), Path(empty_directory)) as url,
    ):
        yield url


def time_baseline_steps(browser: Browser, click_count: int = 30) -> list[float]:
    """Return the milliseconds of each baseline step, after two warm-up steps."""
    with run_baseline_server() as url:
        page = browser.new_page(viewport=PROJECTOR_VIEWPORT)
        page.goto(url)
        page.get_by_text("step 0").wait_for()
        times = time_next_clicks(page, _BASELINE_STATE_EXPRESSION, click_count + 2)[2:]
        page.close()
    return times


def report_timings(name: str, times: list[float], baseline: list[float]) -> None:
    (median, p95), (baseline_median, baseline_p95) = (
        np.percentile(samples, [50, 95]) for samples in (times, baseline)
    )
    median_text = f"median {median:6.0f} ms ({baseline_median / median:5.1f}× quicker)"
    print(f"{name:46} {median_text}   95th {p95:6.0f} ms ({baseline_p95 / p95:5.1f}×)", flush=True)
