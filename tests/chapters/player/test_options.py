"""Every step of a small run under each option and objective, and the numbers that it prints."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from tests.chapters.player.calculator import check_formula
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.timeline import StepKind
from xgb_edu.analysis.url_settings import parse_forced_splits
from xgb_edu.analysis.what_if import find_breakpoints, regrow_node
from xgb_edu.chapters.player.code import render_step_code
from xgb_edu.chapters.player.cursor import fill_template
from xgb_edu.chapters.player.kinds import describe_step, get_kind_module
from xgb_edu.chapters.player.replay import render_replay_html
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.formatting.numbers import format_count
from xgb_edu.formatting.plain_text import to_plain_text
from xgb_edu.rendering import row_formulas, tables

TOWNS = ("Ayr", "Bath", "Cork", "Derry", "Ely", "<b>Fife")
rng = np.random.default_rng(1)
X = np.column_stack([rng.uniform(0, 9, 36).round(1), rng.integers(0, 6, 36), rng.integers(0, 9, 36)])
Y = (1 + np.sin(X[:, 0]) + np.array([3, 0, 5, 1, 4, 0])[X[:, 1].astype(int)] + X[:, 2] / 3).round(2)
X[:2, 1] = np.nan
FEATURES = Feature("size"), Feature("town", codes=TOWNS), Feature("age")
SMALL_SETTINGS = {"n_estimators": 2, "max_depth": 2, "enable_categorical": True}
REGRESSION = Dataset("towns", "Towns", X, Y, FEATURES, "price", settings=SMALL_SETTINGS)
FRACTIONS = replace(REGRESSION, y=Y / 10)
BINARY = replace(REGRESSION, y=(Y > 5) * 1.0, classes=("low", "high"))
MULTICLASS = replace(REGRESSION, y=np.digitize(Y, [4, 6]) * 1.0, classes=("a", "b", "c"))
WEIGHTS = rng.integers(1, 8, 36) / 2

CASES = {
    "sorted categories": (REGRESSION, {"gamma": 12}),
    "one against the rest": (REGRESSION, {"max_cat_to_onehot": 9, "tree_method": "hist"}),
    "a short scan": (REGRESSION, {"max_cat_threshold": 2}),
    "weights": (replace(REGRESSION, weights=WEIGHTS), {}),
    "weighted classes": (replace(MULTICLASS, weights=WEIGHTS), {"n_estimators": 1}),
    "scale_pos_weight": (BINARY, {"scale_pos_weight": 3}),
    "scale_pos_weight in 3.5": (BINARY, {"scale_pos_weight": 3, "release": "3.5"}),
    "max_delta_step": (REGRESSION, {"max_delta_step": 0.8, "reg_alpha": 1}),
    "max_delta_step in 3.4": (REGRESSION, {"max_delta_step": 0.8, "reg_alpha": 1, "release": "3.4"}),
    "monotone": (REGRESSION, {"monotone_constraints": "(1,0,1)", "max_depth": 4, "n_estimators": 1}),
    "interaction": (REGRESSION, {"interaction_constraints": "[[0,1],[2]]"}),
    "reg:logistic": (FRACTIONS, {"objective": "reg:logistic"}),
    "softmax in 3.5": (MULTICLASS, {"release": "3.5", "n_estimators": 1}),
} | {
    f"{objective} in {release}": (REGRESSION, {"objective": objective, "release": release})
    for objective in ("count:poisson", "reg:gamma", "reg:tweedie", "reg:pseudohubererror")
    for release in ("3.2", "3.5")
}


@pytest.mark.parametrize("name", CASES)
def test_every_step_shows_consistent_formulas(name):
    lesson = train_lesson(*CASES[name])
    for step in lesson.timeline.steps:
        lines = get_kind_module(step).build_formulas(lesson, step)[0]
        assert sum(map(check_formula, lines)) or lesson.run.n_outputs > 1
        texts = [
            describe_step(lesson, step),
            get_kind_module(step).describe_simply(lesson, step),
            *(to_plain_text(formula.latex) for formula in lines),
        ]
        assert not re.search(r"\b(nan|inf|None|mu|codes)\b|\\", " ".join(texts))
        assert 'class="lit"' in render_step_code(lesson, step)
    for index, step in enumerate({step.kind: step for step in lesson.timeline.steps[::-1]}.values()):
        level = 1 + (index + len(name)) % 4
        scene = RenderedScene(f"train?step={step.address}&level={level}&more=all-rows", lesson=lesson)
        assert not scene.error_message
        assert "<b>Fife" not in json.dumps(scene.frame, allow_nan=False)


def list_candidate_sentences(scene):
    cursor = scene.frame["walk"]
    texts = (fill_template(cursor["panels"]["sentence"], texts) for texts in cursor["texts"])
    return [html.unescape(re.sub("<[^>]+>", "", text)) for text in texts]


@pytest.mark.parametrize("one_hot_limit", [1, 9])
def test_category_candidates_match_their_text_and_can_be_forced(one_hot_limit):
    url = f"train?max_cat_to_onehot={one_hot_limit}&step=0.root&feature=1"
    scene = RenderedScene(url, REGRESSION)
    g = scene.context.lesson.run.gradients(0)[0]
    for text, (candidate_key, question, *_) in zip(
        list_candidate_sentences(scene), scene.frame["walk"]["texts"], strict=True
    ):
        is_listed = np.isin(X[:, 1], [code for code, town in enumerate(TOWNS) if town in text])
        is_left = np.where(
            np.isnan(X[:, 1]), "missing values go left" in text, is_listed != ("is not" in text)
        )
        assert f"sends {format_count(is_left.sum(), 'row')} left and {(~is_left).sum()} right" in text
        assert float(re.search(r"GL = \(?([−\d.]+)", text)[1].replace("−", "-")) == pytest.approx(
            g[is_left].sum(), 1e-3
        )
        if candidate_key.endswith("left"):
            forced = train_lesson(
                REGRESSION,
                {
                    "max_cat_to_onehot": one_hot_limit,
                    "forced": parse_forced_splits(f"0.root_{candidate_key}"),
                },
            )
            assert describe_step(forced, forced.timeline.steps[2]).startswith(
                f"You forced {html.unescape(question)},"
            )
    if one_hot_limit == 1:
        category_weights = [g[X[:, 1] == code].sum() / ((X[:, 1] == code).sum() + 1) for code in range(6)]
        assert re.search(
            r"\S* ".join(TOWNS[code][:3] for code in np.argsort(category_weights)), scene.get_text("middle")
        )
    assert (
        RenderedScene(f"{url}&more=all-candidates", REGRESSION)
        .download_file("candidates-0.root.csv")
        .count(b"Cork")
        > 1
    )


def test_disallowed_candidate_or_feature_shows_reason():
    scene = RenderedScene(
        "train?monotone_constraints=(1)&min_child_weight=3&step=0.root&feature=0", REGRESSION
    )
    g, causes = scene.context.lesson.run.gradients(0)[0], set()
    for text, threshold in zip(
        list_candidate_sentences(scene), scene.frame["walk"]["thresholds"], strict=True
    ):
        sides = X[:, 0] < float(threshold), X[:, 0] >= float(threshold)
        left, right = (-g[side].sum() / (side.sum() + 1) for side in sides)
        if min(side.sum() for side in sides) < 3:
            assert "below min_child_weight = 3" in text
            causes.add("min_child_weight")
        elif left > right:
            displayed_weights = re.search(r"fall from (\S+) to (\S+),", text.replace("−", "-")).groups()
            assert list(map(float, displayed_weights)) == pytest.approx([left, right], 1e-3)
            causes.add("monotone_constraints")
        else:
            assert "bar" not in text
    assert causes == {"min_child_weight", "monotone_constraints"}
    child_scene = RenderedScene("train?interaction_constraints=[[0,1],[2]]&step=0.L", REGRESSION)
    assert "age excluded by constraint" in child_scene.get_text("side")


def test_lambda_override_keeps_ancestor_bounds():
    lesson = train_lesson(*CASES["monotone"])
    run = lesson.run
    bounded_paths = [
        step.path
        for step in lesson.timeline.steps
        if step.kind is StepKind.SPLIT and run.rules(0, step.path) != run.params.root_params
    ]
    assert bounded_paths
    for path in bounded_paths:
        local_run = regrow_node(run, 0, path, 20, 0)
        assert local_run.rules(0, path) == run.rules(0, path)._replace(reg_lambda=20)


def test_breakpoints_resort_categories():
    run, breakpoint_count = train_lesson(REGRESSION, {"max_depth": 3, "n_estimators": 6}).run, 0
    for tree, node in (
        (index, node) for index, tree_record in enumerate(run.trees) for node in tree_record.splits
    ):
        point = find_breakpoints(run, tree, node.path, [0, 1, 2]).higher if node.split.feature == 1 else None
        if point and point.best_split:
            before, after = (
                regrow_node(run, tree, node.path, factor * point.reg_lambda, 0).node(tree, node.path).best
                for factor in (0.999, 1.001)
            )
            assert (before.feature, before.threshold) == (node.split.feature, node.split.threshold)
            assert (after.feature, after.threshold) == (point.best_split.feature, point.best_split.threshold)
            breakpoint_count += 1
    assert breakpoint_count


def test_log_link_formulas_show_mean():
    lesson = train_lesson(*CASES["count:poisson in 3.5"])
    step = lesson.timeline.steps[1]
    link, g, h = (to_plain_text(line.latex) for line in get_kind_module(step).build_formulas(lesson, step)[0])
    assert link.startswith("μ = e^ŷ") and g.startswith("g = μ − y") and h.startswith("h = (2 · μ + y) / 3")
    assert dict(tables.build_row_table(lesson, step))["μ"] == pytest.approx(Y.mean())
    assert to_plain_text(row_formulas.build_base_formulas(lesson.run)[1].symbols) == "ln b"


def test_replay_supports_categories_and_truncates_file_name():
    assert render_replay_html(train_lesson(REGRESSION, {"n_estimators": 1, "max_depth": 1}))
    scene = RenderedScene("train?more=save-as-one-file", replace(REGRESSION, key="k" * 500))
    assert list(scene.context.files) == ["k" * 40 + ".html"]
