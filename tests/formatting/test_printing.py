"""Displayed output: reproducible thresholds, names in any script, and isolation from the user's rcParams."""

import re
import threading

import matplotlib
import numpy as np
import pandas as pd
import pytest

import xgb_edu
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.player import replay
from xgb_edu.data import builtin
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.engine.params import Params
from xgb_edu.formatting.names import escape_markdown, shorten_text
from xgb_edu.formatting.numbers import format_exact
from xgb_edu.rendering import canvas
from xgb_edu.rendering.names import format_feature_thresholds


def train_on_column(column, **settings):
    X = np.array(column, float)[:, None]
    dataset = Dataset("made", "Made", X, np.arange(len(X)) ** 2.0, (Feature("x"),), "y")
    return train_lesson(dataset, {"n_estimators": 1, "max_depth": 1} | settings)


@pytest.mark.parametrize("method", ["exact", "hist"])
@pytest.mark.parametrize(
    ("start", "step"),
    [(31e6, 2), (1.7e9, 37), (-1, 0.1), (0.123456789, 1e-8), (-1.5e-10, 1e-17), (1e20, 1e13)],
)
def test_formatted_threshold_partitions_rows_like_the_model(method, start, step):
    column = np.array([float(f"{start + step * k:.12g}") for k in range(40)])
    lesson = train_on_column(column, tree_method=method)
    thresholds = lesson.run.sweep(0, "", 0).threshold
    assert len(thresholds) > 5
    for threshold, text in zip(thresholds, format_feature_thresholds(lesson, 0, thresholds), strict=True):
        parsed_threshold, goes_left = (
            float(text.replace("−", "-").replace(",", "")),
            column.astype(np.float32) < threshold,
        )
        assert ((column < parsed_threshold) == goes_left).all()
        assert ((column.astype(np.float32) < np.float32(parsed_threshold)) == goes_left).all()


def test_every_panel_shows_eight_digit_threshold():
    rendered = RenderedScene(
        "train?step=0.root&more=all-candidates",
        lesson=train_on_column([31000000, 31000002, 31000006, 31000008]),
    )
    for panel in ("sentence", "tree", "side"):
        assert "< 31,000,004" in rendered.get_text(panel)
    assert "31,000,004" in str(rendered.frame["walk"]["texts"])
    assert "<td>31,000,004</td>" in rendered.panels["more"]
    assert format_exact(31000002) == "31,000,002"


def test_float32_noise_is_not_printed():
    rendered = RenderedScene("train?step=0.root&more=all-candidates", lesson=train_on_column([0.1, 0.2]))
    assert "x < 0.15." in rendered.get_text("sentence")
    assert "<td>0.15</td>" in rendered.panels["more"]


@pytest.mark.parametrize("name", ["גיל", "العمر", "age גיל", "ا" * 60])
def test_right_to_left_name_is_isolated_once(name):
    run = xgb_edu.train(pd.DataFrame({name: [-20, -10]}), [0, 9], n_estimators=1)
    assert re.search("on \u2068[^\u2068\u2069]+\u2069 < −15\\.", repr(run.step("0.root")))
    assert re.search("\u2068[^\u2068\u2069<]+\u2069</text>", run.diagram().svg())
    assert shorten_text(shorten_text(name)) == shorten_text(name)


def test_left_to_right_names_get_no_isolate_characters():
    assert [shorten_text(name) for name in ("dose", "体重", "größe")] == ["dose", "体重", "größe"]


def test_user_rcparams_are_ignored_and_preserved():
    def render_outputs():
        run = xgb_edu.train([[1], [2], [3], [4]], [1, 2, 9, 11], n_estimators=1)
        plots = (run.plot_model, run.plot_loss, run.plot_gradients, run.plot_split, run.plot_leaf)
        figures = [plot()._repr_mimebundle_()["text/html"] for plot in plots]
        return "".join([run._repr_html_(), run.step("0.root")._repr_html_(), *figures])

    expected = render_outputs()
    with matplotlib.rc_context(
        {"text.usetex": True, "axes.grid": True, "lines.linestyle": ":", "font.size": 30}
    ):
        assert render_outputs() == expected
        assert matplotlib.rcParams["text.usetex"]


def test_default_style_applies_until_last_thread_exits():
    entered, exit_requested = threading.Event(), threading.Event()
    thread = threading.Thread(
        target=canvas.use_default_style()(lambda: entered.set() or exit_requested.wait(10))
    )
    with matplotlib.rc_context({"axes.grid": True}):
        thread.start()
        entered.wait(10)
        with canvas.use_default_style():
            exit_requested.set()
            thread.join()
            assert not matplotlib.rcParams["axes.grid"]
        assert matplotlib.rcParams["axes.grid"]


@pytest.mark.parametrize("key", ["penguins", "moons"])
def test_replay_frame_estimate_is_a_lower_bound(key, monkeypatch):
    dataset = builtin.load(key)
    # Each tree is a single leaf.
    lesson = train_lesson(dataset, {"n_estimators": 2, "min_child_weight": 1e6})
    n_frames = sum(
        "moves" in frame
        for query, frame in replay._generate_frames(lesson, None)
        if isinstance(frame, dict) and "level" not in query
    )
    monkeypatch.setattr(replay, "MAX_FRAME_COUNT", n_frames)
    replay.check_plan(dataset, lesson.run.params)
    replay.check_plan(dataset, Params(n_estimators=500, early_stopping_rounds=1))
    with pytest.raises(ValueError, match="Lower n_estimators to 2 at most"):
        replay.check_plan(dataset, Params(n_estimators=3))


def test_markdown_escaping_splits_links_but_not_numbers():
    assert "\u2060" not in escape_markdown("from -1.5e-7 to 1,250.75 at 12:30, in flats.csv")
    assert escape_markdown("http://a www.b.c d@e.f :smile: a->b").count("\u2060") == 5


@pytest.mark.parametrize(
    ("limits", "expected_labels"),
    [
        ((0, 9_900), "0 2,000 4,000 6,000 8,000"),
        ((1_990, 2_025), "1990 2000 2010 2020"),
        ((3_500, 12_500), "4k 6k 8k 10k 12k"),
        ((-10_500, 10_500), "−10k −5k 0 5k 10k"),
        ((0, 2_100_000), "0 0.5M 1M 1.5M 2M"),
    ],
)
def test_axis_ticks_share_one_unit(limits, expected_labels):
    figure, axes = canvas.create_plot(400, 300)
    axes.set_xlim(limits)
    axes.set_yticks([])
    assert re.findall(r">([^<]+)</text>", canvas.to_svg(figure, "")) == expected_labels.split()
