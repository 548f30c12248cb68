"""The reference solution against the engine and XGBoost, and the comparison of a student's whole model."""

from xml.etree import ElementTree

import numpy as np
import pytest

import xgb_edu
from tests.lab.solutions import PLAIN_PYTHON, REFERENCE, edit_source
from tests.rendered_scene import RenderedScene
from xgb_edu.lab import model_comparison, reference
from xgb_edu.lab.cases import convert_example
from xgb_edu.lab.loading import Submission
from xgb_edu.lab.resources import MODEL_EXAMPLES
from xgb_edu.lab.rules import Rules
from xgb_edu.lab.trees import find_first_difference

SETTINGS = {
    "n_estimators": 5,
    "learning_rate": 0.3,
    "max_depth": 3,
    "reg_lambda": 1.5,
    "min_child_weight": 0.8,
}
FAILED_RESULTS = {"train_booster": {"status": "failed", "optional": False}}


def create_table(seed, objective):
    rng = np.random.default_rng(seed)
    X = rng.integers(-20, 20, (160, 3)) / 2
    y = np.sin(X[:, 0] / 3) + X[:, 1] * X[:, 2] / 50 + rng.normal(0, 0.3, len(X))
    return X, (y > 0) * 1.0 if objective == "binary:logistic" else y


def predict_with_engine(X, y, X_new, **settings):
    return xgb_edu.train(X, y, **settings).predict(X_new)


def predict_with_xgboost(X, y, X_new, **settings):
    xgboost = pytest.importorskip("xgboost")
    return xgboost.XGBRegressor(tree_method="exact", n_jobs=1, **settings).fit(X, y).predict(X_new)


@pytest.mark.parametrize("predict_with_peer", [predict_with_engine, predict_with_xgboost])
@pytest.mark.parametrize(("objective", "base_score"), [("reg:squarederror", 0.0), ("binary:logistic", 0.5)])
def test_reference_gives_the_same_predictions_on_new_rows(predict_with_peer, objective, base_score):
    for seed in range(4):
        X, y = create_table(seed, objective)
        trees = reference.train_booster(X[:100], y[:100], objective, 0.0, **SETTINGS)
        expected = predict_with_peer(
            X[:100], y[:100], X, objective=objective, base_score=base_score, **SETTINGS
        )
        np.testing.assert_allclose(reference.predict(trees, X, objective, 0.0, 0.3), expected, atol=1e-5)


def test_reference_chooses_the_engines_default_direction():
    directions = set()
    for seed in range(8):
        X, y = create_table(seed, "reg:squarederror")
        X[np.random.default_rng(seed).random(X.shape) < 0.2] = np.nan
        feature, _, gain, goes_left = reference.find_best_split_with_missing(X, -y, np.ones(len(y)), 1, 1)
        split = xgb_edu.train(X, y, n_estimators=1, max_depth=1, base_score=0).node(0, "").split
        assert (feature, gain, goes_left) == (
            split.feature,
            pytest.approx(split.gain, rel=1e-5),
            split.missing_left,
        )
        directions.add(goes_left)
    assert directions == {False, True}


def compare_source(source):
    namespace = {}
    exec(source, namespace)
    return namespace, model_comparison.compare_model(Submission(namespace), FAILED_RESULTS, 20, "http://app/")


@pytest.mark.parametrize(
    ("source", "expected_step"),
    [
        (edit_source("return -G / (H + reg_lambda)", "return -G / H"), ("flats", 0, "R")),
        (edit_source("margin += learning_rate *", "margin += 0 *"), ("flats", 1, "R")),
        # This solution breaks the tie at the first root differently from XGBoost, and then goes wrong.
        (
            edit_source(
                "math.exp(-m)",
                "math.exp(-3 * m)",
                PLAIN_PYTHON.replace("gain >= best[2] - 1e-12", "gain > best[2]"),
            ),
            ("dosage_classification", 1, "L"),
        ),
    ],
    ids=["weight", "stale", "tie"],
)
def test_link_opens_the_first_differing_node_in_the_player(source, expected_step):
    namespace, model = compare_source(source)
    assert (model["dataset"], model["tree"], model["path"]) == expected_step
    assert ("forced=" in model["url"]) == (model["dataset"] != "flats")
    case = next(
        convert_example(item) for item in MODEL_EXAMPLES if item["dataset"]["key"] == model["dataset"]
    )
    difference = find_first_difference(Rules(), case, namespace["train_booster"](*case.values()))
    rendered = RenderedScene(model["url"].removeprefix("http://app/"))
    assert not rendered.frame["refused"] and not rendered.error_message
    assert rendered.frame["address"] == f"{model['tree']}.{model['path'] or 'root'}"
    run = rendered.context.lesson.run
    rows = run.rows(model["tree"], model["path"])
    assert sorted(rows) == difference.rows.tolist()
    np.testing.assert_allclose(
        run.gradients(model["tree"])[0][difference.rows], difference.search.g, atol=1e-4
    )
    assert len(model["figures"]) == 2 + sum(len(set(column)) > 1 for column in case["X"][rows].T)
    for figure in model["figures"]:
        ElementTree.fromstring(figure)


@pytest.mark.parametrize("example", MODEL_EXAMPLES, ids=lambda example: example["dataset"]["key"])
def test_player_trains_the_reference_trees_on_each_example(example):
    case = convert_example(example)
    trees = reference.train_booster(**case)
    difference = find_first_difference(Rules(), case, [*trees[:-1], None])
    url = model_comparison._build_player_url("", example["dataset"]["key"], case, difference)
    expected = reference.predict(
        trees, case["X"], case["objective"], case["base_margin"], case["learning_rate"]
    )
    assert "forced" not in url
    np.testing.assert_allclose(
        RenderedScene(url[1:]).context.lesson.run.predict(case["X"]), expected, rtol=1e-5
    )


def test_gain_curves_differ_only_if_the_gains_do():
    def read_curves(source):
        figure = ElementTree.fromstring(compare_source(source)[1]["figures"][2])
        return [element.get("points") for element in figure if element.tag.endswith("polyline")]

    assert len(set(read_curves(edit_source("return 0 - G", "return G", PLAIN_PYTHON)))) == 1
    assert len(set(read_curves(edit_source("margin += learning_rate *", "margin += 0 *")))) == 2
    assert compare_source(REFERENCE)[1] is None
