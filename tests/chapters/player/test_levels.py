"""The detail levels, the blackboard table, and the plots of real datasets."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.chapters.player.cursor import fill_template
from xgb_edu.data.builtin import load
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.rendering import canvas
from xgb_edu.rendering.feature_axis import FeatureAxis


def test_level_1_has_no_symbols_and_updates_within_five_steps():
    scenes = [RenderedScene(f"train?position={step_index}") for step_index in range(11)]
    for scene in scenes:
        assert not re.search(
            r"[ηλγŷ]|T\*|\b[gGhH]\b|margin|<math", scene.get_text("sentence", "tree", "middle", "sum")
        )
        assert "formula" not in scene.panels
    assert scenes[5].frame["address"] == "0.update"
    assert "level=1" in scenes[0].frame["fix"]


@pytest.mark.parametrize("level", [2, 3])
def test_default_notation_shows_one_gain_formula(level):
    formula = RenderedScene(f"train?dataset=six_rows&step=0.root&level={level}").get_text("formula")
    assert "144.5" in formula
    assert formula.count("gain") == 1


@pytest.mark.parametrize("level", [2, 3])
def test_paper_notation_leads_with_net_gain(level):
    scene = RenderedScene(f"train?dataset=six_rows&gamma=10&step=0.root&level={level}&notation=paper")
    cursor = scene.frame["walk"]
    cursor_sentence, cursor_formula = (
        fill_template(cursor["panels"][name], cursor["texts"][cursor["start"]])
        for name in ("sentence", "formula")
    )
    for sentence in (scene.get_text("sentence"), cursor_sentence):
        assert "67.25 (XGBoost reports 144.5)" in sentence
    for formula in (scene.panels["formula"], cursor_formula):
        assert formula.index("67.25") < formula.index("reported") < formula.index("144.5")


def test_paper_notation_changes_table_header_but_not_csv_header():
    scene = RenderedScene("train?dataset=six_rows&step=0.update&more=all-rows&notation=paper")
    assert "η·w*" in scene.get_text("more")
    assert "T*" not in scene.get_text()
    assert "η·T*" in scene.download_file("rows-0.update.csv").decode()


@pytest.mark.parametrize(
    "query", ["dataset=six_rows&step=0.root", "dataset=penguins&step=0.LL&min_child_weight=0"]
)
def test_blackboard_totals_equal_child_sums(query):
    scene = RenderedScene(f"train?{query}")
    lesson, cursor = scene.context.lesson, scene.frame["walk"]
    step = scene.context.read_step(lesson)
    rows = lesson.run.rows(step.tree, step.path)
    x, (g, h) = (
        lesson.run.train.X[rows, cursor["feature"]],
        (values[rows] for values in lesson.run.gradients(step.tree)),
    )
    for texts, threshold, missing_left in zip(
        cursor["texts"], cursor["thresholds"], cursor["missingLeft"], strict=True
    ):
        is_left = np.where(np.isnan(x), missing_left, x < float(threshold))
        board = fill_template(cursor["panels"]["board"], texts).replace("−", "-")
        totals = re.findall(r'total".*?<td>([^<]*)</td><td>([^<]*)</td></tr>', board)
        expected = [[g[side].sum(), h[side].sum()] for side in (is_left, ~is_left)]
        assert np.array(totals, float) == pytest.approx(np.array(expected), rel=1e-3, abs=1e-5)


def test_uninformative_panels_are_omitted():
    scene = RenderedScene("train?dataset=curve&step=0.gradients")
    assert "h = 1 for every row" in scene.get_text("middle")
    assert "loss" not in scene.panels
    assert "Each row's h" in RenderedScene("train?dataset=moons&step=1.gradients").get_text("middle")


def test_category_plot_shows_counts_and_full_name():
    is_married = np.arange(900) < 400
    dataset = Dataset(
        "upload",
        "People",
        is_married[:, None] * 1.0,
        is_married * 1.0,
        (Feature("status", "Married-civ-spouse"),),
        "y",
    )
    scene = RenderedScene("train?step=0.root&n_estimators=1", dataset)
    assert re.search("Mean g.*500 rows.*400 rows|500 rows.*400 rows.*Mean g", scene.get_text("middle"))
    assert "Married-civ-spouse" in scene.get_text("tree").replace("- ", "-")


def test_large_counts_and_long_names_are_abbreviated():
    x = np.arange(24_600.0)
    dataset = Dataset("upload", "Long", x[:, None], x, (Feature("a rather long name of a column"),), "y")
    scene = RenderedScene("train?step=0.update&n_estimators=1&max_depth=3&tree_method=hist", dataset)
    assert "n=3.1k" in scene.get_text("tree")
    assert f"{scene.context.lesson.run.node(0, 'LLL').n_rows:,} rows" in scene.panels["tree"]
    axis = FeatureAxis(scene.context.lesson, 0, np.arange(len(x)))
    _, axes = canvas.create_plot(300, 200)
    axis.configure_axes(axes, labeled=True)
    assert axes.get_xlabel() == "a rathe…umn (600 of 24,600 rows shown)"


def test_duplicate_points_are_jittered():
    heights = canvas.jitter_duplicates(np.array([1.0, 1, 1, 2]), np.array([5.0, 5, 5, 5]))
    assert len(set(heights[:3])) == 3
    assert (heights[:3].mean(), heights[3]) == pytest.approx((5, 5))


def test_default_direction_without_missing_rows_is_marked_unlearned():
    dataset = replace(
        load("six_rows"),
        X=np.array([[1.0], [2], [3], [4], [5], [np.nan]]),
        y=np.array([0.0, 4, 30, 30, 30, 30]),
        features=(Feature("x"),),
    )
    lesson = train_lesson(dataset, {"reg_lambda": 0})
    assert "not learned" not in RenderedScene("train?step=0.root", lesson=lesson).get_text("sentence")
    assert "not learned" in RenderedScene("train?step=0.L", lesson=lesson).get_text("sentence")
