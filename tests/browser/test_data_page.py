import re

import pytest
from playwright.sync_api import expect

from benchmarks.server import find_free_port, run_server
from benchmarks.uploads import generate_csv
from tests.browser.cold_server import COLD_APP_COMMAND
from tests.browser.data_page import (
    ACTIVE_TABLE_MESSAGE,
    MISSING_TABLE_MESSAGE,
    activate_table,
    locate_preview,
    open_player,
    select_option,
    upload_and_activate_table,
    upload_text,
)
from tests.browser.frontend import get_query, locate_root, navigate_by_menu, wait_for_step
from tests.browser.proxy import run_prefix_proxy
from xgb_edu.engine.releases import find_default_release
from xgb_edu.table_io import limits

MARKUP_COLUMN_NAME = "<img src=x> $a_b$ **密度**"
APARTMENTS_CSV = f"Flats sold\n\nid;{MARKUP_COLUMN_NAME};price;sold\n1;54,5;1.250;yes\n2;80,2;2.400;no\n3;33,1;1.990;yes\n4;91;3.100;no\n"


def test_new_upload_records_release_and_stored_link_keeps_none(open_page):
    page = open_page("/data")
    upload_and_activate_table(page, "doses.csv", "dose")
    query = get_query(page)
    assert query["release"] == find_default_release()

    page = open_page(f"/data?dataset=upload&table={query['table']}&back=train")
    upload_and_activate_table(page, "doses.csv", "dose")
    assert get_query(page)["table"] == query["table"] and "release" not in get_query(page)


def test_upload_and_options_survive_reload_and_invalid_upload(open_page):
    page = open_page("/data?dataset=moons&reg_lambda=7")
    upload_text(page, "flats.csv", APARTMENTS_CSV)
    expect(locate_preview(page)).to_contain_text("excluded: row numbers")
    expect(locate_preview(page)).to_contain_text(MARKUP_COLUMN_NAME)
    expect(page.get_by_text("“price” is ambiguous")).to_be_visible()
    select_option(page, "Decimal mark", "point")
    expect(locate_preview(page)).to_contain_text("1.25")
    select_option(page, "Positive class", "no")
    expect(page.get_by_text("the positive class is “no”")).to_be_visible()
    page.reload()
    expect(page.get_by_text("the positive class is “no”")).to_be_visible()
    expect(locate_preview(page)).to_contain_text("1.25")
    activate_table(page)
    page.reload()
    expect(open_player(page)).to_contain_text("Data: flats.csv, with reg_lambda changed")
    page.reload()
    expect(locate_root(page)).to_contain_text("Data: flats.csv")
    navigate_by_menu(page, "Your data")
    expect(page.get_by_text(ACTIVE_TABLE_MESSAGE)).to_be_visible()

    upload_text(page, "broken.csv", "a,b\n1,2\n3,4\n5,6,7\n")
    expect(page.get_by_text("Line 4 has 3 cells")).to_contain_text("still use “flats")
    navigate_by_menu(page, "Home")
    wait_for_step(page, "home/home")
    assert get_query(page).keys() - {"release"} == {"dataset", "table", "reg_lambda"}


def test_upload_is_isolated_from_other_browsers(open_page):
    owner_page = open_page("/data?dataset=upload&max_depth=1&step=0.root")
    upload_and_activate_table(owner_page, 'my "secret".csv', "secret dose")
    other_page = open_page(owner_page.url, base_url="")
    expect(other_page.get_by_text(MISSING_TABLE_MESSAGE)).to_be_visible()
    expect(other_page.get_by_text("secret")).to_have_count(0)
    expect(open_player(owner_page)).to_contain_text("Split on secret dose < 4.5")
    other_page.goto(owner_page.url)
    expect(locate_root(other_page)).to_contain_text(MISSING_TABLE_MESSAGE)
    assert "secret" not in other_page.content()

    # The filename, values and settings are equal, so a cache key built from only those would collide.
    other_page.get_by_role("link", name="Upload the table").click()
    upload_and_activate_table(other_page, 'my "secret".csv', "open dose")
    other_page.get_by_role("link", name="Go back to where you were").click()
    expect(locate_root(other_page)).to_contain_text("Split on open dose < 4.5")
    owner_page.reload()
    expect(locate_root(owner_page)).to_contain_text("secret dose")


def test_tabs_keep_separate_tables(browser, server_url):
    with browser.new_context() as context:
        tabs = {name: context.new_page() for name in ("first", "second")}
        for name, tab in tabs.items():
            tab.goto(f"{server_url}/data")
            upload_and_activate_table(tab, f"{name}.csv", f"{name} dose")
        for name, tab in tabs.items():
            tab.reload()
            expect(locate_preview(tab)).to_contain_text(f"{name} dose")
            expect(open_player(tab)).to_contain_text(f"Data: {name}.csv")
            navigate_by_menu(tab, "Your data")
            expect(locate_preview(tab)).to_contain_text(f"{name} dose")


def test_reupload_after_restart_restores_url_state_behind_proxy(browser):
    port = find_free_port()
    with browser.new_context() as context, run_prefix_proxy(port) as url:
        page, idle_page = context.new_page(), context.new_page()
        with run_server(COLD_APP_COMMAND, port=port):
            page.goto(f"{url}/data?max_depth=1&reg_lambda=3&step=1.root&row=2")
            upload_and_activate_table(page, "doses.csv", "dose")
            idle_page.goto(page.url)
            expect(idle_page.get_by_text(ACTIVE_TABLE_MESSAGE)).to_be_visible()
            expect(open_player(page)).to_have_attribute("data-address", "1.root")
            expected_query = get_query(page)
        with run_server(COLD_APP_COMMAND, port=port):
            expect(idle_page.get_by_text(MISSING_TABLE_MESSAGE)).to_be_visible()
            expect(idle_page.get_by_text(ACTIVE_TABLE_MESSAGE)).to_be_hidden()
            page.reload()
            page.get_by_role("link", name="Upload the table").click()
            expect(page.get_by_text("Bring it again")).to_be_visible()
            upload_and_activate_table(page, "doses.csv", "dose")
            expect(page.get_by_text(MISSING_TABLE_MESSAGE)).to_be_hidden()
            page.get_by_role("link", name="Go back to where you were").click()
            wait_for_step(page, "1.root")
            assert page.url.startswith(f"{url}/train?")
            assert get_query(page) == expected_query


def test_missing_cookie_shows_error(browser, server_url):
    with browser.new_context() as context:
        page = context.new_page()

        def clear_cookies(route):
            context.clear_cookies()
            route.continue_()

        # Streamlit requests host-config just before it opens the WebSocket.
        page.route("**/_stcore/host-config", clear_cookies)
        page.goto(f"{server_url}/data")
        expect(page.get_by_text("This page needs a cookie")).to_be_visible()
        expect(page.locator("input[type=file]")).to_have_count(0)


def test_oversized_file_shows_error(open_page, tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    page = open_page("/data")
    message = page.get_by_text("The limit is 50 MB")
    expect(page.get_by_text("Bring one row")).to_be_visible()
    expect(message).to_be_hidden()
    page.locator("input[type=file]").set_input_files(file.name)
    expect(message).to_be_in_viewport()
    upload_and_activate_table(page, "small.csv", "dose")
    expect(message).to_be_hidden()


def test_table_over_cost_limit_trains_on_sample(open_page):
    page = open_page("/data?n_estimators=500&max_depth=1")
    upload_text(page, "heavy.csv", generate_csv(130_000, 3).decode())
    activate_table(page)
    expect(open_player(page)).to_contain_text("too much for the app")
    page.get_by_role("button", name="Train on a sample of").click()
    expect(locate_root(page)).to_contain_text("Data: heavy.csv (a sample of")
    navigate_by_menu(page, "Your data")
    expect(page.get_by_text("uses a sample of this table")).to_be_visible()
    activate_table(page)
    expect(page).not_to_have_url(re.compile("sample="))


def test_pasted_text_uses_latest_input_and_survives_reload(open_page):
    page = open_page("/data?at=paste")
    text_area, text = page.get_by_role("textbox"), "sky hours\nsun 2\nrain 3.5\nsun 7"
    text_area.fill(text)
    page.get_by_role("button", name="Read it").click()
    expect(page.get_by_text("predict the number “hours”")).to_be_visible()
    select_option(page, "Target", "sky")
    expect(page.get_by_text("the positive class is “sun”")).to_be_visible()
    text_area.fill(f"{text}\nrain 9")
    activate_table(page)
    page.reload()
    expect(text_area).to_have_value(f"{text}\nrain 9")
    expect(page.get_by_text("the positive class is “sun”")).to_contain_text("4 rows")
    expect(page.get_by_text(ACTIVE_TABLE_MESSAGE)).to_be_visible()


@pytest.mark.parametrize("input_method", ["tap", "click"])
def test_pending_cell_edit_is_committed_and_persists_until_reset(open_page, input_method):
    page = open_page("/data?at=edit", has_touch=input_method == "tap")
    first_row = locate_preview(page).locator("tbody tr").first
    expect(first_row).to_contain_text("1336")
    page.locator(".dvn-scroller").dblclick(position={"x": 70, "y": 48})
    page.locator(".gdg-input").fill("2.75")
    getattr(page.get_by_role("button", name="Use this table"), input_method)()
    expect(first_row).to_contain_text("2.75336")
    expect(page.get_by_text(ACTIVE_TABLE_MESSAGE)).to_be_visible()
    page.get_by_text("Paste a table").click()
    expect(first_row).to_be_hidden()
    page.get_by_text("Edit an example").click()
    expect(first_row).to_contain_text("2.75336")
    page.reload()
    expect(first_row).to_contain_text("2.75336")
    expect(page.get_by_text(ACTIVE_TABLE_MESSAGE)).to_be_visible()
    page.get_by_role("button", name="Reset the edits").click()
    expect(first_row).to_contain_text("1336")
    expect(page.get_by_text(ACTIVE_TABLE_MESSAGE)).to_be_hidden()
