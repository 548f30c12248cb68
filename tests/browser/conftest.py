"""Browser fixtures. Without Playwright or Chromium the tests skip, except in CI, where they fail."""

import os
from contextlib import ExitStack

import pytest

from benchmarks.server import run_server
from xgb_edu.lecture.file_format import parse_lecture
from xgb_edu.lecture.site import builder, bundles

IS_CI = bool(os.environ.get("CI"))
SITE_LECTURE = """<!-- xgb-edu lecture 1 -->
# Trees
## Welcome
Half is $1/2$.
> A secret note
## Guess
[Show](train?dataset=six_rows&step=0.root&ask=1)
[Until](train?dataset=six_rows&step=0.L)
> A secret note
## The end
## Closed what-ifs
[Show](train?dataset=dosage_regression&step=0.root&what_if=0)
"""

try:
    from playwright.sync_api import Error, expect
except ModuleNotFoundError:
    if IS_CI:
        raise
    HAS_PLAYWRIGHT = False
else:
    from benchmarks.browser import PROJECTOR_VIEWPORT, launch_chromium

    HAS_PLAYWRIGHT = True
    expect.set_options(timeout=15_000)


class SkippedModule(pytest.Module):
    """A test module that is reported as skipped without being imported."""

    def collect(self):
        pytest.skip("Playwright is not installed: run `pip install playwright`")


def pytest_pycollect_makemodule(module_path, parent):
    # A module-level importorskip in this file would abort `pytest tests/browser` with a traceback.
    return None if HAS_PLAYWRIGHT else SkippedModule.from_parent(parent, path=module_path)


@pytest.fixture(scope="session")
def browser():
    with ExitStack() as stack:
        try:
            chromium = stack.enter_context(launch_chromium())
        except Error:
            if IS_CI:
                raise
            pytest.skip("no Chromium: install it, or run `playwright install chromium`")
        yield chromium


@pytest.fixture(scope="session")
def server_url(browser):
    with run_server() as url:
        yield url


@pytest.fixture(scope="session")
def site_directory(tmp_path_factory):
    """Return a directory with two static sites: `course`, with a few scenes, and `lecture`."""
    output_directory = tmp_path_factory.mktemp("a site")
    site_bundles = [
        bundle
        for bundle in bundles.list_course_bundles()
        if bundle.name in ("home-home", "start-table", "practice-leaf", "practice-prediction")
    ] + [bundles.SiteBundle("train-six_rows", "train", {"dataset": "six_rows"}, ("base", "base"))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builder, "list_course_bundles", lambda: site_bundles)
        patch.setattr(builder, "MAX_PROCESS_COUNT", 1)
        builder.write_site(output_directory / "course")
        builder.write_site(output_directory / "lecture", parse_lecture(SITE_LECTURE))
    return output_directory


@pytest.fixture
def open_page(browser, server_url):
    """Yield a function that opens a path in a new browser context.

    A script error, a Streamlit traceback or a request to another host fails the test.
    """
    pages, errors = [], []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:", "file:")):
            errors.append(f"fetched {request.url}")

    def create_page(path, base_url=server_url, **options):
        page = browser.new_page(**{"viewport": PROJECTOR_VIEWPORT} | options)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", check_request)
        pages.append(page)
        page.goto(base_url + path)
        return page

    yield create_page
    for page in pages:
        errors += page.get_by_test_id("stException").all_inner_texts()
        page.close()
    assert not errors
