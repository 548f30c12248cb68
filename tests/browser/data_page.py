"""Helpers that operate the /data page."""

from playwright.sync_api import expect

from tests.browser.frontend import locate_root

DOSE_ROWS = "1,5\n2,6\n7,30\n9,34\n"
ACTIVE_TABLE_MESSAGE, MISSING_TABLE_MESSAGE = "Every page now uses this table", "does not hold"


def upload_text(page, filename, text):
    payload = {"name": filename, "mimeType": "text/csv", "buffer": text.encode()}
    expect(page.locator("input[type=file]")).to_have_count(
        1
    )  # The previous uploader stays until the rerun ends.
    page.locator("input[type=file]").set_input_files(payload)


def select_option(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def activate_table(page):
    page.get_by_role("button", name="Use this table").click()
    expect(page.get_by_text(ACTIVE_TABLE_MESSAGE)).to_be_visible()


def upload_and_activate_table(page, filename, column):
    upload_text(page, filename, f"{column},y\n{DOSE_ROWS}")
    expect(locate_preview(page)).to_contain_text(column)
    activate_table(page)


def locate_preview(page):
    return page.locator(".xe-preview")


def open_player(page):
    page.get_by_role("link", name="Step through training →").click()
    return locate_root(page)
