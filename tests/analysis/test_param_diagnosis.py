"""Test the counts of stop reasons, shrinkage and pruned splits against slow scans and XGBoost."""

from collections import Counter

import numpy as np
import pytest
import xgboost

import xgb_edu
from xgb_edu.analysis import param_diagnosis

X = np.random.default_rng(0).normal(size=(300, 4)).round(1)
Y = X[:, 0] * X[:, 1] + X[:, 2] + np.random.default_rng(1).normal(size=300)
PARAM_CASES = [
    {"tree_method": "exact", "gamma": 3, "min_child_weight": 4, "max_depth": 5},
    {"tree_method": "hist", "gamma": 1, "min_child_weight": 6, "subsample": 0.8, "max_depth": 5},
    {"tree_method": "hist", "max_leaves": 9, "grow_policy": "lossguide", "max_depth": 4, "reg_lambda": 5},
]


def count_surviving_splits(tree, gamma, path=""):
    if tree[path].is_leaf:
        return 0
    count_below = sum(count_surviving_splits(tree, gamma, path + side) for side in "LR")
    return count_below + bool(count_below or tree[path].split.gain >= gamma)


@pytest.mark.parametrize("params", PARAM_CASES)
def test_counts_match_a_scan_of_the_nodes(params):
    run = xgb_edu.train(X, Y, n_estimators=param_diagnosis.TREES_PER_BATCH + 6, learning_rate=0.05, **params)
    report = run.diagnose_params()
    leaves = [leaf for tree in run.trees for leaf in tree.leaves]
    assert report.stop_counts == Counter("gamma" if leaf.pruned else leaf.stop for leaf in leaves)
    expected_shrinkage = [1 - leaf.weight / (-leaf.G / leaf.H) for leaf in leaves]
    np.testing.assert_allclose(np.sort(report.shrinkage), np.sort(expected_shrinkage), atol=1e-5)
    for gamma in (0, 2, 5, 20, 1e6):
        expected = sum(len(tree.splits) - count_surviving_splits(tree, gamma) for tree in run.trees)
        assert report.count_removed_splits(gamma) == expected


@pytest.mark.parametrize("gamma", [2, 10, 40])
def test_removed_splits_match_pruning_in_xgboost(gamma):
    model = xgboost.XGBRegressor(n_estimators=1, tree_method="exact", gamma=gamma, n_jobs=1).fit(X, Y)
    report = xgb_edu.train(X, Y, n_estimators=1).diagnose_params()
    assert report.split_count - report.count_removed_splits(gamma) == model.get_booster().get_dump()[0].count(
        "yes="
    )


@pytest.mark.parametrize("params", PARAM_CASES)
def test_loaded_model_recovers_the_recorded_stop_reasons(params):
    model = xgboost.XGBRegressor(n_estimators=6, n_jobs=1, **params).fit(X, Y)
    expected = xgb_edu.train(X, Y, n_estimators=6, **params).diagnose_params().stop_counts
    assert xgb_edu.from_xgboost(model, X, Y).diagnose_params().stop_counts == expected


def test_unsearched_leaves_stay_unknown(monkeypatch):
    model = xgboost.XGBRegressor(n_estimators=6, n_jobs=1, **PARAM_CASES[0]).fit(X, Y)
    unknown_count = xgb_edu.from_xgboost(model).diagnose_params().stop_counts["not saved"]
    monkeypatch.setattr(param_diagnosis, "MAX_SEARCH_COUNT", 3)
    report = xgb_edu.from_xgboost(model, X, Y).diagnose_params()
    assert report.stop_counts["not saved"] == unknown_count - 3
    assert f"unknown for {unknown_count - 3} leaves" in report._repr_html_()
