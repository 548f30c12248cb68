"""Test the overview of an XGBoost model against XGBoost's own list of its splits."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgboost

import xgb_edu
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.overview import closest_splits
from xgb_edu.data.builtin import load
from xgb_edu.formatting.numbers import format_number

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(300, 20)).round(1), columns=[f"c{index}" for index in range(20)])
Y = X.c0 + np.sin(3 * X.c1) + rng.normal(size=300)
MODEL = xgboost.train(
    {"max_depth": 3, "eta": 0.05, "colsample_bynode": 0.5, "nthread": 1}, xgboost.DMatrix(X, Y), 120
)
SPLITS = MODEL.trees_to_dataframe().query("Feature != 'Leaf'").sort_values("Gain", ascending=False)


@pytest.fixture(scope="module")
def loaded_lesson():
    return xgb_edu.from_xgboost(MODEL.save_raw(), X, Y).lesson  # A file does not store colsample_bynode.


@pytest.fixture(scope="module")
def lesson_without_rows():
    return xgb_edu.from_xgboost(MODEL).lesson


def parse_linked_nodes(rendered):
    matches = re.findall(r'data-move="train\?[^"]*step=(\d+)\.(\w+)"', rendered.panels["pictures"])
    return [(int(tree), path.removeprefix("root")) for tree, path in matches]


@pytest.mark.parametrize(("query", "first_tree", "width"), [("", 0, 2), ("map.rounds=101", 100, 1)])
def test_cell_shows_gain_and_links_to_best_split(loaded_lesson, query, first_tree, width):
    rendered, splits = (
        RenderedScene(f"overview?{query}", lesson=loaded_lesson),
        SPLITS[SPLITS.Tree >= first_tree],
    )
    ranked_features = splits.groupby("Feature").Gain.sum().sort_values(ascending=False).index
    grid_row = splits.Feature.map({name: min(index, 15) for index, name in enumerate(ranked_features)})
    cells = splits.groupby([grid_row, splits.Tree // width]).Gain
    gains = re.findall(r"<title>Gain (\S+)\. ", rendered.panels["pictures"])
    assert list(map(float, gains)) == pytest.approx(cells.sum().tolist(), rel=1e-3)
    assert [
        loaded_lesson.run.node(*step).split.gain for step in parse_linked_nodes(rendered)
    ] == pytest.approx(cells.max().tolist())


def test_one_hot_features_share_row_and_match_by_category():
    assert RenderedScene("overview").get_text("pictures").count("species") == 1
    rendered = RenderedScene("overview?at=splits&splits.find=GENTOO")
    assert "is not Gentoo" in rendered.get_text() and "Adelie" not in rendered.get_text()
    assert "No split is on" in RenderedScene("overview?at=splits&splits.find=zebra").error_message


def test_search_lists_splits_of_feature(loaded_lesson):
    rendered, feature_splits = (
        RenderedScene(
            "overview?at=splits&splits.find=c1&splits.feature=1&splits.sheet=2", lesson=loaded_lesson
        ),
        SPLITS[SPLITS.Feature == "c1"],
    )
    assert (
        f"c1 is used in {len(feature_splits)} of the model's {len(SPLITS)} splits, in "
        f"{feature_splits.Tree.nunique()} trees" in rendered.get_text()
    )
    assert [tree for tree, _ in parse_linked_nodes(rendered)] == feature_splits.Tree[12:24].tolist()


def test_closest_splits_match_sweeps():
    lesson = train_lesson(load("moons"), {"n_estimators": 4, "max_depth": 3})
    run, leads = lesson.run, {}
    for tree in range(4):
        for node in run.trees[tree].splits:
            sweep = run.sweep(tree, node.path, 1 - node.split.feature)
            if sweep.best is not None and (lead := 1 - sweep.gain[sweep.best] / node.split.gain) > 1e-5:
                leads[tree, node.path] = lead
    assert (
        parse_linked_nodes(RenderedScene("overview?at=closest", lesson=lesson))
        == sorted(leads, key=leads.get)[:12]
    )


def test_loaded_model_search_respects_and_reports_budget(loaded_lesson, monkeypatch):
    monkeypatch.setattr(closest_splits, "SEARCH_BUDGET", 21 * closest_splits.SEARCH_OVERHEAD)
    lesson = replace(loaded_lesson, run=replace(loaded_lesson.run))
    text = RenderedScene("overview?at=closest", lesson=lesson).get_text()
    searched_gains = sorted(
        (lesson.run.node(*node).split.gain for node in lesson.run._feature_gain_cache), reverse=True
    )
    assert searched_gains == pytest.approx(SPLITS.Gain[:20].tolist())
    assert "Only the 20 splits with the highest gain" in text and loaded_lesson.run.origin.rivals in text
    assert re.search("The runner-up has the higher gain at [1-9]", text)


def test_only_closest_splits_require_dataset(lesson_without_rows):
    assert (
        "No table was given" in RenderedScene("overview?at=closest", lesson=lesson_without_rows).error_message
    )
    rendered = RenderedScene("overview?at=tree&step=119.root", lesson=lesson_without_rows)
    assert rendered.panels["pictures"].count('class="node"') == len(lesson_without_rows.run.trees[119].nodes)
    assert not re.search(r"\bnan\b|n=0|\b0 rows", rendered.panels["pictures"])


def test_each_node_links_to_its_step(loaded_lesson):
    rendered = RenderedScene("overview?at=tree&step=119.root", lesson=loaded_lesson)
    assert sorted(parse_linked_nodes(rendered)) == sorted(
        (119, path) for path in loaded_lesson.run.trees[119].nodes
    )


@pytest.mark.parametrize(
    "scene",
    ["overview?at=map", "overview?at=splits", "overview?at=tree", "predict?at=why", "predict?at=leaves"],
)
def test_player_links_require_supported_model(loaded_lesson, lesson_without_rows, scene):
    for lesson in (loaded_lesson, lesson_without_rows):
        rendered = RenderedScene(scene, lesson=lesson)
        assert not rendered.error_message
        assert any('data-move="train?' in rendered.panels[name] for name in ("pictures", "words")) == (
            lesson is loaded_lesson
        )
    assert not re.search("Click a (cell|node)|opens the step|in the player", rendered.get_text())


def test_player_links_to_map_above_ten_trees():
    assert "overview" not in RenderedScene("train?dataset=moons&n_estimators=10").panels["tools"]
    assert "n_estimators=11" in RenderedScene("train?dataset=moons&n_estimators=11").find_link("Map")


def test_subsampled_split_and_runner_up_use_same_rows():
    model = xgboost.train(
        {"max_depth": 1, "subsample": 0.5, "seed": 1, "nthread": 1}, xgboost.DMatrix(X, Y), 1
    )
    run = xgb_edu.from_xgboost(model.save_raw(), X, Y)
    split = run.node(0, "").split
    recomputed_gain = np.nanmax(run.sweep(0, "", split.feature).gain)
    text = RenderedScene("overview?at=closest", lesson=run.lesson).get_text("pictures")
    assert (
        "recomputed gain" in text
        and format_number(recomputed_gain) in text
        and format_number(split.gain) not in text
    )
