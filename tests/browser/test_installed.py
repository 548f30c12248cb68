import zipfile

from playwright.sync_api import expect

from benchmarks.server import run_server


def test_wheel_serves_app_outside_checkout(open_page, wheel_path, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "NUMBA_DISABLE_JIT", "1"
    )  # The engine's cache key includes its path, so this copy would compile.
    zipfile.ZipFile(wheel_path).extractall(tmp_path)
    (tmp_path / "xgb_edu/site/pages/home.py").write_text("import streamlit as st\nst.title('From the wheel')")
    with run_server(working_directory=tmp_path) as url:
        expect(
            open_page("/train?dataset=penguins&step=0.root", url).locator("[data-step='2']")
        ).to_be_visible()
        home_page = open_page("/", url)
        expect(home_page.get_by_text("From the wheel")).to_be_visible()
        # The wheel's config hides it.
        expect(home_page.get_by_role("button", name="Deploy")).to_have_count(0)
