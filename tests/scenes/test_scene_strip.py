"""The header's list of a chapter's scenes."""

import re

from tests.rendered_scene import RenderedScene


def list_strip_labels(url):
    strip = RenderedScene(url).panels["bar"].partition('<span class="dots">')[2].partition("</span>")[0]
    return re.findall(">([^<]*)</button>", strip)


def test_short_chapter_names_every_scene():
    assert list_strip_labels("compare?at=questions") == [
        "Node by node",
        "Twelve questions",
        "Model and script",
    ]


def test_long_chapter_names_only_nearest_scenes():
    labels = list_strip_labels("start?at=split")
    assert labels[:7] == ["", "", "", "The base score", "A decision tree", "The best split", ""]
    assert not any(labels[7:])
