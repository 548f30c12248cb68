"""The controls on /data that override how a file is read."""

from playwright.sync_api import expect

from tests.browser.data_page import locate_preview, select_option, upload_text


def test_encoding_can_be_overridden(open_page):
    page = open_page("/data")
    content = "port,ships\nTromsø,4\nBern,0\nTromsø,9\n".encode("cp1252")
    page.locator("input[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(page.get_by_text("The file is not UTF-8")).to_be_visible()
    for encoding, expected_text in (("cp1250", "Tromsř"), ("cp1252", "Tromsø")):
        select_option(page, "Encoding", encoding)
        expect(locate_preview(page)).to_contain_text(expected_text)


def test_checkbox_overrides_each_heuristic_and_survives_reload(open_page):
    page = open_page("/data")
    upload_text(page, "a.csv", "**gene**,mass\nBb,412\nBB,377\nbb,298\nBb,405\nTotal,1492\n")
    expect(locate_preview(page)).to_contain_text("298 to 412")
    page.get_by_text("Skip 1 line of totals").click()
    expect(locate_preview(page)).to_contain_text("298 to 1492")
    page.get_by_text("Ignore letter case in “**gene**”").click()
    expect(locate_preview(page)).to_contain_text("2 distinct texts")
    page.reload()
    expect(locate_preview(page)).to_contain_text("2 distinct texts")
    expect(page.get_by_role("checkbox", name="Skip 1 line of totals")).not_to_be_checked()


def test_override_that_causes_parse_error_can_be_reverted(open_page):
    page = open_page("/data")
    upload_text(page, "a.csv", "# Harvest,x,x,x\nrain,sun,crop\n5,1,9\n8,7,4\n2,2,7\n")
    checkbox = page.get_by_text("Skip 1 line above the table")
    checkbox.click()
    expect(page.get_by_text("Line 1 has 4 cells")).to_be_visible()
    checkbox.click()
    expect(locate_preview(page)).to_contain_text("crop")
