"""The controls for weights, constraints and categories."""

from playwright.sync_api import expect

from tests.browser.data_page import activate_table, locate_preview, open_player, select_option, upload_text
from tests.browser.frontend import get_query


def test_upload_accepts_weights_and_clears_stale_constraints(open_page):
    page = open_page("/data?dataset=flats&monotone_constraints=(1,0)&reg_lambda=7")
    upload_text(page, "shops.csv", "size,shop,days,y\n3,a,2,5\n9,b,1,16\n4,c,-1,7\n8,a,4,30\n")
    select_option(page, "Row weights", "days")
    expect(page.get_by_text("has -1 in row 3")).to_be_visible()
    upload_text(page, "corrected.csv", "size,shop,days,y\n3,a,2,5\n9,b,1,16\n4,c,1,7\n8,a,4,30\n")
    expect(page.get_by_text("clears monotone_constraints")).to_be_visible()
    select_option(page, "Row weights", "days")
    expect(locate_preview(page)).to_contain_text("weight")
    activate_table(page)
    open_player(page)
    assert "monotone_constraints" not in get_query(page)

    page.goto(f"{page.url}&sidebar=open")
    page.get_by_text("Constraints and categories").click()
    input_field = page.locator("[name=monotone_constraints]")
    input_field.fill("(0, 0, 1)")
    input_field.press("Enter")
    expect(page.get_by_text("rises with shop is b")).to_be_visible()
    page.locator("[name=enable_categorical]").select_option("on")
    expect(page.get_by_text("0: size; 1: shop", exact=True)).to_be_visible()
    expect(input_field).to_have_value("")
    assert get_query(page)["reg_lambda"] == "7"
