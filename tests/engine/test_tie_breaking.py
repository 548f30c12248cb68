"""Among equal gains the engine chooses the split that XGBoost chooses: the first one that its scan evaluates."""

import numpy as np
import pytest

import xgb_edu
from tests.engine.xgboost_oracle import RELEASE, train_reference_model
from xgb_edu.engine.threads import MIN_PARALLEL_CELL_COUNT
from xgb_edu.interop.installed import read_json_trees

# With integer targets and these settings every sum is exact, so ties hold under each release's rounding.
STUMP_SETTINGS = {"n_estimators": 1, "max_depth": 1, "base_score": 0}


def assert_root_split(X, y, tree_method, expected, n_jobs=1):
    """Assert that both boosters choose `expected`, a tuple (feature, threshold, missing_left)."""
    X, y = np.array(X, float), np.array(y, float)
    booster, _ = train_reference_model(X, y, tree_method=tree_method, **STUMP_SETTINGS)
    (tree,) = read_json_trees(booster)
    assert (tree["split_indices"][0], tree["split_conditions"][0], bool(tree["default_left"][0])) == expected

    run = xgb_edu.train(X, y, tree_method=tree_method, release=RELEASE, n_jobs=n_jobs, **STUMP_SETTINGS)
    split = run.node(0, "").split
    assert (split.feature, split.threshold, split.missing_left) == expected
    sweeps = [run.sweep(0, "", feature) for feature in range(run.n_features)]
    assert sum((sweep.gain == split.gain).sum() for sweep in sweeps) == 2, "expected exactly two tied gains"
    sweep = sweeps[split.feature]
    assert sweep.get_split(split.feature, sweep.best) == split


@pytest.mark.parametrize(("tree_method", "expected"), [("exact", (0, 3.5, True)), ("hist", (0, 2, False))])
def test_threshold_tie_goes_to_highest_in_exact_and_lowest_in_hist(tree_method, expected):
    assert_root_split([[1], [2], [3], [4]], [-1, 1, 1, -1], tree_method, expected)


@pytest.mark.parametrize(("tree_method", "threshold"), [("exact", 1.5), ("hist", 2)])
def test_direction_tie_sends_missing_values_right(tree_method, threshold):
    assert_root_split([[1], [2], [np.nan]], [-1, 1, 0], tree_method, (0, threshold, False))


@pytest.mark.parametrize(("tree_method", "expected"), [("exact", (0, 1.5, True)), ("hist", (0, 2, False))])
def test_feature_tie_goes_to_lowest_index(tree_method, expected):
    assert_root_split([[1, 20], [2, 10]], [-1, 1], tree_method, expected)


def test_feature_tie_across_threads_goes_to_lowest_index():
    X = np.tile([[1, 20], [2, 10]], (MIN_PARALLEL_CELL_COUNT // 4, 1))
    assert_root_split(X, 2 * X[:, 0] - 3, "exact", (0, 1.5, True), n_jobs=2)
