"""Frames of typical and edge-case runs, and the numbers that they show."""

import json
import re
from dataclasses import replace
from urllib.parse import urlencode
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.chapters.player.calculator import check_formula
from tests.rendered_scene import RenderedScene
from xgb_edu.analysis import train_lesson
from xgb_edu.analysis.lesson import build_release_override
from xgb_edu.analysis.timeline import StepKind
from xgb_edu.analysis.url_settings import serialize_settings
from xgb_edu.chapters.player.kinds import describe_step, get_kind_module
from xgb_edu.data.builtin import load, load_datasets
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.formatting.notation import use_notation


def make_dataset(X, y, classes=(), names=None):
    X = np.array(X, float)
    features = tuple(map(Feature, names or [f"x{i}" for i in range(X.shape[1])]))
    return Dataset(
        "test", "Test", X, np.array(y, float), features, "y", classes, settings={"n_estimators": 2}
    )


NAN = np.nan
LESSONS = {key: (dataset, {}) for key, dataset in load_datasets().items()} | {
    "one row": (make_dataset([[1, 2]], [3]), {}),
    "constant and missing columns": (make_dataset([[1, NAN, i] for i in range(5)], [1, 2, 9, 9, 4]), {}),
    "only a missing column": (make_dataset([[NAN]] * 4, [0, 1, 0, 1], ("a", "b")), {"min_child_weight": 0}),
    "present against missing": (make_dataset([[1, NAN], [1, NAN], [NAN, NAN], [NAN, NAN]], [0, 0, 5, 5]), {}),
    "constant target": (make_dataset([[1], [2], [3]], [5, 5, 5]), {"reg_lambda": 0}),
    "one feature, three classes": (
        make_dataset([[i] for i in range(9)], np.arange(9) // 3, tuple("abc")),
        {},
    ),
    "separable": (load("dosage_classification"), {"n_estimators": 150, "learning_rate": 1}),
    "one leaf, one round": (load("moons"), {"gamma": 1e6, "n_estimators": 1}),
    "depth 8": (load("penguins_mass"), {"max_depth": 8, "reg_lambda": 0, "reg_alpha": 3, "gamma": 5e4}),
    "hist": (load("penguins"), {"tree_method": "hist", "max_bin": 8, "gamma": 2}),
    "hist, one bin": (make_dataset([[1, NAN]] * 3, [1, 2, 3]), {"tree_method": "hist"}),
    "leaf-wise": (load("moons"), {"grow_policy": "lossguide", "max_leaves": 5, "max_depth": 0}),
    "sampled": (load("penguins_sex"), {"subsample": 0.5, "colsample_bytree": 0.5, "colsample_bynode": 0.5}),
    "no row drawn": (load("six_rows"), {"subsample": 0.001}),
    "stopped early": (load("curve"), {"early_stopping_rounds": 2, "n_estimators": 200}),
    "forced": (load("six_rows"), {"forced": {(0, ""): (2, 3), (0, "LLL"): (0, 1)}}),
    "Poisson": (load("penguins_mass"), {"loss": "exp(m) - y*m"}),
    "no best constant": (load("outliers"), {"loss": "exp(-y*m)", "n_estimators": 2}),
    "textbook": (load("six_rows"), {"objective": "reg:textbook", "base_score": 0}),
}


def select_step_indices(lesson):
    """Return the indices of the first and last step of each kind."""
    steps = list(enumerate(lesson.timeline.steps))
    return sorted(
        {
            index
            for order in (steps, steps[::-1])
            for index in {step.kind: index for index, step in order}.values()
        }
    )


@pytest.mark.parametrize("name", LESSONS)
def test_every_step_kind_renders(name):
    dataset, overrides = LESSONS[name]
    lesson = train_lesson(dataset, build_release_override(dataset) | overrides)
    steps = lesson.timeline.steps
    for step_index in select_step_indices(lesson):
        queries = [
            "more=all-rows",
            f"feature={lesson.run.n_features - 1}&more=all-candidates",
            "more=engine-source&row=1&ask=1",
        ]
        queries += ["level=1&row=1", "level=2", "level=4"]
        # The first step of each kind renders every view. The last renders the two that show the most numbers.
        if any(step.kind is steps[step_index].kind for step in steps[:step_index]):
            queries = queries[:2]
        if steps[step_index].kind is StepKind.SPLIT:
            queries.append("what_if=1&lambda_here=50&gamma_here=3&more=compare-with-greedy")
        for query in queries:
            scene = RenderedScene(
                f"train?{urlencode(serialize_settings(overrides))}&position={step_index}&{query}", dataset
            )
            assert not scene.error_message
            assert set(scene.frame["refused"]) <= {"row"}  # which may be held out
            json.dumps(scene.frame, allow_nan=False)
            assert ElementTree.fromstring(re.search("<svg.*</svg>", scene.panels["middle"])[0]).get(
                "aria-label"
            )
            assert not re.search(
                r"\b(nan|inf|None)\b|\\",
                scene.get_text(*set(scene.panels) - {"more", "bar", "sidebar", "code"}),
            )


@pytest.mark.parametrize("name", [*load_datasets(), "textbook", "depth 8"])
@pytest.mark.parametrize("notation", ["default", "paper"])
def test_displayed_formulas_evaluate_to_their_results(name, notation):
    lesson = train_lesson(*LESSONS[name])
    lines = (
        line
        for step in lesson.timeline.steps[:90]
        for line in get_kind_module(step).build_formulas(lesson, step)[0]
    )
    with use_notation(notation):
        assert sum(map(check_formula, lines)) > 20


@pytest.mark.parametrize(
    ("key", "overrides", "cause"),
    [
        ("dosage_classification", {"min_child_weight": 1}, "min_child_weight = 1"),
        ("dosage_classification", {"min_child_weight": 0.5}, "min_child_weight = 0.5"),
        ("dosage_regression", {"gamma": 150}, "gamma = 150"),
        ("dosage_regression", {"reg_alpha": 100}, "reg_alpha = 100"),
        ("dosage_regression", {"base_score": 1000, "reg_lambda": 5}, "reg_lambda = 5"),
    ],
)
def test_single_leaf_text_names_responsible_parameter(key, overrides, cause):
    lesson = train_lesson(load(key), overrides)
    last_step = [step for step in lesson.timeline.steps if step.tree == 0 and step.has_node][-1]
    assert cause in describe_step(lesson, last_step)
    assert "single leaf" in describe_step(lesson, last_step)


def test_step_text_matches_published_example():
    lesson = train_lesson(load("dosage_regression"))
    assert describe_step(lesson, lesson.timeline.steps[2]).startswith(
        "Split on dosage < 15. Its gain of 120.3 "
    )
    assert "T* = −10.5" in describe_step(lesson, lesson.timeline.steps[3])


@pytest.mark.parametrize(
    "name", ["<img src=x>", r"$\bad{$ a_b", '"q" \\N &lt;', "含糖率", "=1+1", "\ue000{x}"]
)
def test_user_supplied_names_are_escaped(name):
    dataset = make_dataset([[i, i % 2] for i in range(8)], np.arange(8) // 4, (name, "b"), [name, "other"])
    dataset = replace(dataset, target=name, title=name, settings={"min_child_weight": 0, "n_estimators": 1})
    expected = name.replace("\ue000", " ")
    for step_index in select_step_indices(train_lesson(dataset)):
        assert "<img" not in json.dumps(
            RenderedScene(f"train?position={step_index}&more=all-rows&row=1", dataset).frame
        )
    scene = RenderedScene("train?step=0.root&more=all-rows", dataset)
    for panel in ("tree", "middle"):
        svg = ElementTree.fromstring(re.search("<svg.*</svg>", scene.panels[panel], re.S)[0])
        assert expected.strip() in " ".join(text.strip() for text in svg.itertext() if text.strip()), panel
    assert not re.search(r"(^|,)=", scene.download_file("rows-0.root.csv").decode(), re.M)


def test_downsampled_sweep_keeps_best_candidate():
    X = np.random.default_rng(0).normal(size=(5000, 3))
    dataset = make_dataset(X, X[:, 1] > 0.3)
    scene = RenderedScene("train?max_depth=1&step=0.root&more=all-candidates", dataset)
    cursor = scene.frame["walk"]
    assert len(cursor["points"]) < 500
    assert ", the best at this node." in cursor["texts"][cursor["start"]]
    assert "of 5,000 rows shown" in scene.panels["middle"]
    n_candidates = sum(len(np.unique(column)) - 1 for column in X.astype(np.float32).T)
    assert scene.download_file("candidates-0.root.csv").count(b"\n") == 1 + n_candidates
    assert RenderedScene("train?step=0.root&more=all-rows", dataset).download_file("rows-0.root.csv").count(
        b"\n"
    ) == 1 + len(X)


# Steps, the sum of all splits' gains, and the last training loss, as release 0.1.0 gave them.
RELEASED_RESULTS = {
    "penguins": (287, 1029.42, 0.0597528),
    "penguins_sex": (137, 544.171, 0.160353),
    "penguins_mass": (167, 306174000, 28433.8),
    "six_rows": (28, 573.833, 11.6054),
    "dosage_regression": (22, 450.691, 3.95227),
    "dosage_classification": (22, 7.57465, 0.207309),
    "curve": (181, 528.564, 0.0869675),
    "outliers": (175, 968.072, 1.1087),
    "moons": (109, 705.563, 0.120018),
    "xor": (73, 221.931, 0.0743203),
    "decoy": (16, 162.398, 9.86102),
    "blobs": (139, 599.312, 0.266422),
}


@pytest.mark.parametrize("key", RELEASED_RESULTS)
def test_builtin_dataset_results_match_first_release(key):
    lesson = RenderedScene(f"train?dataset={key}").context.lesson
    gains = sum(node.split.gain for tree in lesson.run.trees for node in tree.splits)
    assert (len(lesson.timeline.steps), gains, lesson.run.train_loss[-1]) == pytest.approx(
        RELEASED_RESULTS[key], rel=1e-5
    )
