"""Launch headless Chromium, for benchmarks and browser tests."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, ViewportSize, sync_playwright

PROJECTOR_VIEWPORT: ViewportSize = {"width": 1366, "height": 650}
# The headless shell opens a page with a third of the full browser's CPU time.
_EXECUTABLE_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Launch the Chromium or Chrome on the PATH, or Playwright's build if there is none."""
    executable_path = next(filter(None, map(shutil.which, _EXECUTABLE_NAMES)), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable_path)
