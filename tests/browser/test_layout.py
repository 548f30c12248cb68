"""Every scene fits a projector without scrolling, and a phone without overflow."""

import pytest

from tests.browser.frontend import PHONE_VIEWPORT, find_layout_errors, locate_root, navigate_to, wait_for_step
from xgb_edu.course import COURSE

# The home page, the player and the notes have layout tests of their own.
CHAPTERS = [chapter for chapter in COURSE[1:] if chapter.scenes and chapter.page not in ("train", "notes")]


@pytest.mark.parametrize("options", [{}, {"viewport": PHONE_VIEWPORT}], ids=["projector", "phone"])
def test_every_scene_fits_viewport(open_page, options):
    page, errors = open_page("/", **options), {}
    locate_root(page).wait_for()
    for chapter in CHAPTERS:
        for scene in chapter.scenes:
            navigate_to(page, f"{chapter.page}?at={scene.id}")
            wait_for_step(page, f"{chapter.page}/{scene.id}")
            if layout_errors := find_layout_errors(page):
                errors[chapter.page, scene.id] = layout_errors
    assert not errors
