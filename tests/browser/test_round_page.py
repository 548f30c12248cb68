"""Sequences of actions on /round."""

from playwright.sync_api import expect

from tests.browser.frontend import find_layout_errors


def test_point_drag_step_and_change_data(open_page):
    page = open_page("/round")
    summary, conclusion = page.locator(".row-summary:visible"), page.locator(".round-conclusion")
    current_part = page.locator(".part.current")
    expect(conclusion).to_contain_text("Round 1 lowers")

    page.context.set_offline(True)  # Tracing a row needs no request.
    page.get_by_role("button", name="Row 3").hover()
    expect(summary).to_contain_text("new ŷ = 925")
    page.mouse.move(0, 0)
    page.get_by_role("button", name="Row 1").focus()
    expect(summary).to_contain_text("new ŷ = 775")
    page.context.set_offline(False)

    page.get_by_role("button", name="Row 3").click()
    slider = page.get_by_role("slider", name="Learning rate η")
    slider.hover()
    outlined_parts = page.locator(".part").evaluate_all(
        "parts => parts.filter(part => getComputedStyle(part).getPropertyValue('--part-outline'))"
        ".map(part => part.dataset.part)"
    )
    assert outlined_parts == ["shrinkage"]
    page.mouse.down()
    page.mouse.move(1360, slider.bounding_box()["y"] + 10, steps=4)
    page.mouse.up()
    expect(summary).to_contain_text("new ŷ = 850")

    page.get_by_role("button", name="Next").click()
    for _ in range(3):
        page.keyboard.press("PageDown")
    expect(current_part).to_have_attribute("data-part", "search")
    page.wait_for_url("**round.part=search**")
    page.reload()
    expect(conclusion).to_contain_text("area < 65")
    expect(slider).to_have_attribute("aria-valuetext", "1")
    assert not find_layout_errors(page)

    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Dataset").select_option("penguins_sex")
    expect(page.locator("[data-part=tree]")).to_contain_text("body mass")
    expect(summary).to_have_count(0)
    page.get_by_role("slider", name="Round").fill("1")
    expect(conclusion).to_contain_text("Round 2 lowers")
    page.get_by_role("button", name="Back", exact=True).click()
    expect(current_part).to_have_attribute("data-part", "update")
    assert not find_layout_errors(page)
