"""The lab's downloads, in the app and in the static site."""

from tests.browser.frontend import wait_for_step
from xgb_edu.lab.assignment import FILE_RENDERERS
from xgb_edu.lecture.site import builder, bundles


def test_files_download_with_and_without_a_server(open_page, tmp_path, monkeypatch):
    lab_bundles = [
        bundle
        for bundle in bundles.list_course_bundles()
        if bundle.name in ("lab-start", "lab-build_histogram")
    ]
    monkeypatch.setattr(builder, "list_course_bundles", lambda: lab_bundles)
    monkeypatch.setattr(builder, "RESOURCE_BUILDERS", {})
    monkeypatch.setattr(builder, "MAX_PROCESS_COUNT", 1)
    builder.write_site(tmp_path)
    for page in (open_page("/lab"), open_page("/index.html#lab?at=start", tmp_path.as_uri())):
        wait_for_step(page, "lab/start")
        for name, render_file in FILE_RENDERERS.items():
            with page.expect_download() as download:
                page.get_by_role("link", name=name, exact=True).click()
            assert download.value.suggested_filename == name
            assert download.value.path().read_text("utf-8") == render_file()
        page.get_by_role("link", name="Histograms", exact=True).click()
        wait_for_step(page, "lab/build_histogram")
