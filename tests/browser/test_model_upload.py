from playwright.sync_api import expect
from xgboost import XGBRegressor

from tests.analysis.test_loaded_model import CSV, train_classifier
from tests.analysis.test_model_validation import TRAIN_CSV, VALIDATION_CSV, train_sampled_model
from tests.browser.data_page import (
    MISSING_TABLE_MESSAGE,
    locate_preview,
    upload_and_activate_table,
    upload_text,
)
from tests.browser.frontend import locate_panel, locate_root, set_number
from xgb_edu.table_io import limits


def test_model_is_verified_against_table_and_isolated_from_other_clients(open_page):
    page = open_page("/data?reg_lambda=7&max_depth=1&sidebar=open")
    upload_text(page, "model.json", train_classifier().get_booster().save_raw("json").decode())
    expect(page.get_by_text("No table was given")).to_be_visible()
    upload_text(page, "flats.csv", CSV.decode())
    expect(page.get_by_text("Checked: this table gives the model's own")).to_be_visible()
    page.get_by_role("button", name="Use this model").click()
    page.get_by_role("link", name="Its trees →").click()
    expect(locate_root(page)).to_be_visible()
    page.reload()
    expect(page.get_by_role("spinbutton", name="reg_lambda")).to_have_value("2")
    expect(page.get_by_role("spinbutton", name="max_depth")).to_have_count(0)
    set_number(page, "reg_lambda", 3)
    expect(locate_panel(page, "sidebar")).to_contain_text("Corrected by you, from 2.")
    other_page = page.context.browser.new_page()
    other_page.goto(page.url)
    expect(other_page.get_by_text(MISSING_TABLE_MESSAGE)).to_be_visible()
    other_page.close()


def upload_files(page, files):
    payloads = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    expect(page.locator("input[type=file]")).to_have_count(
        1
    )  # The previous uploader stays until the rerun ends.
    page.locator("input[type=file]").set_input_files(payloads)


def test_rejected_model_does_not_block_table_upload(open_page):
    page = open_page("/data")
    multi_target_model = (
        XGBRegressor(n_estimators=1).fit([[0], [1]], [[0, 1], [1, 0]]).get_booster().save_raw("json")
    )
    truncated_model = bytes(train_classifier().get_booster().save_raw("json"))[:400]
    for index, model in enumerate((truncated_model, bytes(multi_target_model))):
        upload_files(page, {"bad.json": model})
        expect(page.get_by_text("“bad.json” was refused.")).to_be_visible()
        upload_and_activate_table(page, f"table{index}.csv", f"dose{index}")
        expect(page.get_by_text("was refused")).to_be_hidden()
    upload_files(page, {"bad.json": truncated_model, "flats.csv": CSV})
    expect(page.get_by_text("“bad.json” was refused.")).to_be_visible()
    expect(page.get_by_text("flats.csv:")).to_be_visible()


def test_simultaneous_uploads_are_used_or_reported(open_page):
    page, model = open_page("/data"), bytes(train_classifier().get_booster().save_raw("json"))
    upload_and_activate_table(page, "first.csv", "dose")
    upload_files(page, {"a.csv": CSV, "b.csv": CSV * 2000})
    expect(page.get_by_text("none of these files was read: “a.csv”, “b.csv”")).to_be_visible()
    expect(locate_preview(page)).to_contain_text("dose")
    upload_files(page, {"a.json": model, "b.json": model})
    expect(page.get_by_text("2 models were uploaded together")).to_be_visible()
    upload_files(page, {"a.json": model, "a.csv": CSV})
    expect(page.get_by_text("Checked: this table gives the model's own")).to_be_visible()
    upload_files(page, {"empty.csv": b""})
    expect(page.get_by_text("“empty.csv” was refused. The file is empty.")).to_be_visible()


def test_oversized_file_is_reported_in_multi_file_upload(open_page, tmp_path):
    (tmp_path / "small.csv").write_bytes(CSV)
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    page = open_page("/data")
    page.locator("input[type=file]").set_input_files([tmp_path / "large.csv", tmp_path / "small.csv"])
    expect(page.get_by_text("small.csv:")).to_be_visible()
    expect(page.get_by_text("The limit is 50 MB")).to_be_visible()
    upload_and_activate_table(page, "next.csv", "dose")
    expect(page.get_by_text("The limit is 50 MB")).to_be_hidden()


def test_validation_table_marker_and_seed_verify_sampled_model(open_page):
    page, model = open_page("/data?sidebar=open"), bytes(train_sampled_model().get_booster().save_raw("json"))
    upload_files(page, {"model.json": model, "train.csv": TRAIN_CSV})
    page.get_by_role("spinbutton", name="Missing-value marker").fill("-999")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The missing-value marker -999 is in 30 cells.")).to_be_visible()
    page.get_by_text("Add a validation table").click()
    expect(page.locator("input[type=file]")).to_have_count(2)
    payload = {"name": "test.csv", "mimeType": "text/plain", "buffer": VALIDATION_CSV}
    page.locator("input[type=file]").last.set_input_files(payload)
    expect(page.get_by_text(f"({len(VALIDATION_CSV.splitlines()) - 1} for validation)")).to_be_visible()
    expect(page.get_by_role("spinbutton", name="Missing-value marker")).to_have_value("-999")
    page.get_by_role("button", name="Use this model").click()
    page.get_by_role("link", name="Its trees →").click()
    locate_panel(page, "sidebar").get_by_text("Sampling", exact=True).click()
    set_number(page, "random_state", 7)
    expect(page.get_by_role("spinbutton", name="subsample")).to_have_value("0.8")
