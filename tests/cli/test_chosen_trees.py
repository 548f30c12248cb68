"""Replays and notebook players that are limited to a subset of the trees."""

import base64
import gzip
import html
import json
import re

import pytest

import xgb_edu
from xgb_edu.chapters.player import replay
from xgb_edu.cli import main
from xgb_edu.data.builtin import load

DATASET = load("six_rows")


def list_visited_steps(page):
    """Return the steps that Next visits, and assert that every navigation targets a frame in `page`."""
    frames = json.loads(
        gzip.decompress(base64.b64decode(re.search('id="frames">(.*?)<', html.unescape(page))[1]))
    )["frames"]
    for frame in frames.values():
        if "strides" in frame:
            assert set(re.findall(r"step=[\w.]+", json.dumps([frame["moves"], frame["strides"]]))) <= set(
                frames
            )
    steps = ["base"]
    while navigation := frames[f"step={steps[-1]}"]["moves"].get("next"):
        steps.append(navigation.removeprefix("?step="))
    return steps


def list_stump_steps(*trees):
    return [
        "base",
        *(f"{tree}.{step}" for tree in trees for step in ("gradients", "root", "L", "R", "update")),
    ]


def test_trees_flag_selects_trees_from_run_over_frame_limit(tmp_path):
    command = ["replay", "six_rows", "--n-estimators", "500", "--max-depth", "1", "--learning-rate", "0.001"]
    command += ["-o", str(tmp_path / "lesson.html"), "--trees"]
    main([*command, "499,2-3"])
    assert list_visited_steps((tmp_path / "lesson.html").read_text("utf-8")) == list_stump_steps(2, 3, 499)
    with pytest.raises(SystemExit, match="499"):
        main([*command, "0-999999999"])
    with pytest.raises(SystemExit, match="2"):
        main([*command, "3-1"])


@pytest.mark.parametrize(
    ("max_frame_count", "expected_steps", "expected_text"),
    [
        (15, list_stump_steps(0, 1), "the first 2 of 9 trees"),
        (5, list_stump_steps(0)[:3], "the first 3 steps of the first tree"),
    ],
)
def test_notebook_player_truncates_to_frame_limit(
    max_frame_count, expected_steps, expected_text, monkeypatch
):
    monkeypatch.setattr(replay, "MAX_FRAME_COUNT", max_frame_count)
    page = xgb_edu.train(DATASET.X, DATASET.y, n_estimators=9, max_depth=1).player().html
    assert expected_text in page and list_visited_steps(page) == expected_steps


def test_notebook_player_validates_and_selects_trees():
    run = xgb_edu.train(DATASET.X, DATASET.y, n_estimators=3, max_depth=1)
    page = run.player(trees=2).html
    assert page.startswith("<iframe") and list_visited_steps(page) == list_stump_steps(2)
    for invalid_trees in ([], [3], "12", 1.5):
        with pytest.raises(ValueError, match="trees"):
            run.player(trees=invalid_trees)
