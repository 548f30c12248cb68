"""A cached frame equals one that is rendered from the complete URL."""

import json
from urllib.parse import parse_qsl

import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.course import COURSE
from xgb_edu.scenes import frame, frame_json
from xgb_edu.scenes.cache import Cache
from xgb_edu.scenes.client import ClientContext


def get_cached_frame(url):
    page, _, query = url.partition("?")
    context = frame.create_context(COURSE, page, dict(parse_qsl(query)), ClientContext())
    return json.loads(frame_json.get_frame_json(context, COURSE))


@pytest.mark.parametrize(
    "url",
    [
        "derivation?at=7&8.threshold=45&7.slip=none",
        "derivation?at=7&8.threshold=45&notation=paper",
        "importance?at=types&dataset=penguins&gini.feature=2&trees.feature=1",
        "start?at=line&squares.unknown=1&dataset=missing",
    ],
)
def test_frame_with_controls_of_other_scenes_matches_uncached_frame(url, monkeypatch):
    actual = get_cached_frame(url)
    monkeypatch.setattr(frame, "_TOOLBAR_CACHE", Cache(1e6, ttl_seconds=60))
    expected = json.loads(json.dumps(RenderedScene(url).frame))
    for content in (actual, expected):
        content["resets"] = {name: sorted(keys) for name, keys in content["resets"].items()}
    assert actual == expected


def test_control_of_another_scene_causes_no_rendering(monkeypatch):
    get_cached_frame("derivation?at=7&8.threshold=45")
    monkeypatch.setattr(frame_json, "render_frame", None)
    assert get_cached_frame("derivation?at=7&8.threshold=55&6.row=2")["resets"]["step"] == [
        "8.threshold",
        "6.row",
    ]
    assert get_cached_frame("derivation?at=7")["resets"]["step"] == []
