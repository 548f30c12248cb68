"""The search index and the thumbnails."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.course import COURSE
from xgb_edu.course.keywords import KEYWORDS
from xgb_edu.course.search_index import build_search_index
from xgb_edu.course.thumbnails import render_thumbnails
from xgb_edu.engine.params import NATIVE_ALIASES, PARAM_SPECS
from xgb_edu.scenes.frame import slugify


@pytest.fixture(scope="module")
def entries():
    return build_search_index(is_static=False)


def test_each_keyword_belongs_to_one_entry(entries):
    counts = Counter(slugify(keyword) for entry in entries for keyword in entry["keywords"])
    keywords = [*", ".join(KEYWORDS.values()).split(", "), *NATIVE_ALIASES.values()]
    assert [keyword for keyword in keywords if counts[slugify(keyword)] != 1] == []
    assert NATIVE_ALIASES.keys() <= PARAM_SPECS.keys()


def test_every_section_and_question_of_notes_is_indexed(entries):
    html = RenderedScene("notes?").panels["notes"]
    anchors = re.findall(r'<(?:hgroup|li) id="([^"]+)"', html)
    notes_entries = [entry for entry in entries if entry["category"] == "Notes"]
    assert sorted(entry["url"] for entry in notes_entries) == sorted(
        f"notes?anchor={name}" for name in anchors
    )
    assert all(entry["summary"] for entry in notes_entries)


def test_static_index_omits_pages_that_need_server():
    pages = {entry["url"].partition("?")[0] for entry in build_search_index(is_static=True)}
    assert pages == {chapter.page for chapter in COURSE if chapter.scenes}


def test_thumbnails_are_small_and_have_no_text_or_links():
    for page, svg in render_thumbnails(is_static=False).items():
        tags = {element.tag for element in ElementTree.fromstring(svg).iter()}
        assert "path" in tags, page
        assert not tags & {"text", "a"}, page
        assert len(svg) < 25_000, page
