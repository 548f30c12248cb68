import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import xgboost

import xgb_edu
from xgb_edu.analysis.tree_shap import TreeExplainer


def train_run(classes=0, **settings):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    X[:, 3] = rng.integers(7, size=300)
    y = np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3] % 3
    X[rng.random(X.shape) < 0.1] = np.nan
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
        settings["objective"] = "binary:logistic" if classes == 2 else "multi:softprob"
    return xgb_edu.train(X, y, **{"n_estimators": 4, "max_depth": 5} | settings), X.astype(np.float32)


CATEGORICAL = {"enable_categorical": True, "feature_types": list("qqqc"), "tree_method": "hist"}
CASES = [
    {},
    {"classes": 2},
    {"classes": 3},
    {"gamma": 3},
    {"gamma": 1e9},
    {"max_depth": 12, "min_child_weight": 0},
    CATEGORICAL,
    CATEGORICAL | {"classes": 3},
]


def compute_expected_value(tree, row, known_features, path=""):
    node = tree[path]
    if node.is_leaf:
        return node.value
    if node.split.feature in known_features:
        return compute_expected_value(
            tree, row, known_features, path + "RL"[int(node.split.goes_left(row[node.split.feature]))]
        )
    return (
        sum(
            tree[path + side].H * compute_expected_value(tree, row, known_features, path + side)
            for side in "LR"
        )
        / node.H
    )


@pytest.mark.parametrize("case", CASES, ids=str)
def test_contributions_match_xgboost(case):
    run, X = train_run(**case)
    booster = xgboost.Booster(model_file=bytearray(json.dumps(run.to_xgboost()).encode()))
    rows = xgboost.DMatrix(X, feature_types=case.get("feature_types"), enable_categorical=True)
    actual, expected = run.contributions(X), booster.predict(rows, pred_contribs=True)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    margins = TreeExplainer(run, run.n_rounds).predict_margins(X)
    np.testing.assert_allclose(margins.squeeze(), booster.predict(rows, output_margin=True), atol=1e-5)


@pytest.mark.parametrize("case", [{"classes": 2, "min_child_weight": 0}, CATEGORICAL], ids=str)
def test_contributions_match_brute_force_shapley_values(case):
    run, X = train_run(n_estimators=2, **case)
    for row in X[[0, *np.isnan(X).argmax(axis=0)]]:
        shapley_values = np.zeros((2, 4))
        for index, tree in enumerate(run.trees):
            for order in permutations(range(4)):
                shapley_values[index, order] += (
                    np.diff([compute_expected_value(tree, row, order[:n]) for n in range(5)]) / 24
                )
        np.testing.assert_allclose(
            TreeExplainer(run, 2).compute_tree_contributions(row), shapley_values, atol=1e-6
        )


@pytest.mark.parametrize("rounds", [0, 2])
def test_contributions_of_first_rounds_sum_to_margin(rounds):
    run, X = train_run(3)
    np.testing.assert_allclose(run.contributions(X, rounds).sum(-1), run.predict(X, True, rounds), atol=1e-5)


def test_table_matches_by_name_and_wrong_width_is_rejected():
    table = pd.DataFrame({"size": [1.0, 2, 3, 4] * 3, "kind": list("abc") * 4})
    run = xgb_edu.train(table, np.arange(12.0), n_estimators=3)
    assert run.contributions(table[["kind", "size"]]).sum(1) == pytest.approx(run.predict(table), abs=1e-5)
    with pytest.raises(ValueError, match="features"):
        train_run()[0].contributions(np.ones((2, 3)))
