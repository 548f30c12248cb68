"""The search dialog and its ranking."""

from playwright.sync_api import expect

from tests.browser.frontend import PHONE_VIEWPORT, get_query, locate_root, wait_for_step
from tests.browser.proxy import run_prefix_proxy

REMEDY_URL = "overfitting?at=remedies&remedy={}&strength="
QUERIES_BY_FIRST_URL = {
    "start?at=rate": ["shrinkage", "eta", "learning rate", "Learning_Rates", "η", "shrink", "learning ra"],
    "start?at=lambda": ["lambda", "L2", "reg_lambda", "λ", "l2 regularisation", "what does lambda do?"],
    REMEDY_URL.format("gamma"): ["gamma", "min_split_loss", "min split loss"],
    REMEDY_URL.format("reg_alpha"): ["L1", "alpha"],
    REMEDY_URL.format("min_child_weight"): ["min child weight", "min_child"],
    REMEDY_URL.format("early_stopping_rounds"): ["early stopping", "early stop"],
    "start?at=bend": ["hessian", "Hessians", "hessi", "second derivative"],
    "start?at=rounds": ["num_boost_round", "how many trees should I use: n_estimators"],
    "start?at=compare": ["random forests", "xgboost vs random forest"],
    "classification?at=cover": ["cover"],
    "classification?at=log-loss": ["cross entropy", "logloss"],
    "sparse?at=missing": ["NaN", "NaNs", "missing values"],
    "notes?anchor=question-missing": ["how does xgboost handle missing values"],
    "predict?at=sum": ["SHAP", "shap values"],
    "predict?at=orders": ["shapley"],
    "derivation?at=2": ["taylor"],
    "derivation?at=8": ["gain", "how is gain calculated"],
    "overfitting?at=pruning": ["pruning", "pruned"],
    "options?at=rare-class": ["imbalanced classes", "scale_pos_weight"],
    "options?at=categories": ["categories", "categorical features"],
    "speed?at=columns": ["colsample"],
    "notes?anchor=questions": ["interview questions"],
    "data?": ["upload csv"],
}
FIRST_RESULT_SCRIPT = """async (input, queries) => {
  const urls = {};
  for (const query of queries) {
    input.value = query;
    input.dispatchEvent(new Event('input', { bubbles: true }));
    await new Promise((resolve) => setTimeout(resolve));
    urls[query] = document.querySelector('dialog a')?.dataset.move ?? null;
  }
  return urls;
}"""


def locate_search_input(page):
    return page.get_by_role("combobox", name="Search terms")


def test_queries_rank_expected_scene_first(open_page):
    page = open_page("/lecture")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("dialog")).to_contain_text("Try “learning rate”")
    expected = {query: url for url, queries in QUERIES_BY_FIRST_URL.items() for query in queries}
    expected |= dict.fromkeys(["qwertyuiop", "(*[", "constructor"])
    assert locate_search_input(page).evaluate(FIRST_RESULT_SCRIPT, list(expected)) == expected
    expect(page.locator(".messages")).to_be_empty()  # The lecture editor received no input event.


def test_dialog_isolates_keys_and_restores_focus(open_page):
    page = open_page("/practice?at=leaf")
    answer_input, search_input = page.get_by_role("textbox", name="Leaf value"), locate_search_input(page)
    answer_input.press("/")
    expect(answer_input).to_have_value("/")
    assert not page.evaluate("performance.getEntries().some(({ name }) => name.includes('search-index'))")
    page.keyboard.press("Control+k")
    page.keyboard.type("<b>zzz")
    expect(page.get_by_role("dialog")).to_contain_text("Nothing matches “<b>zzz”")
    search_input.fill("gain")
    for key in ("PageDown", "Tab", "ArrowRight", "Tab", "ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    expect(search_input).to_be_focused()
    expect(page.get_by_role("dialog").get_by_role("option").nth(1)).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Escape")
    expect(answer_input).to_be_focused()
    assert locate_root(page).get_attribute("data-step") == "practice/leaf"
    page.keyboard.press("Meta+k")
    page.keyboard.type("min_split_loss\n")
    wait_for_step(page, "overfitting/remedies")
    expect(page.get_by_label("Method", exact=True)).to_have_value("gamma")


def test_search_from_data_page_on_phone_behind_prefix(open_page, server_url):
    with run_prefix_proxy(int(server_url.rpartition(":")[2])) as url:
        page = open_page("/data?notation=paper", url, viewport=PHONE_VIEWPORT)
        page.get_by_role("button", name="Search").click()
        page.keyboard.type("eta\n")
        wait_for_step(page, "start/rate")
        assert page.url.startswith(f"{url}/start?")
        assert get_query(page)["notation"] == "paper"
