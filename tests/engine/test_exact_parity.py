"""The engine builds the same trees as XGBoost's `exact` method, on over 3,000 trees."""

import json

import numpy as np
import pytest
import xgboost
from sklearn import datasets as sklearn_datasets

import xgb_edu
from tests.engine.xgboost_oracle import (
    CLASS_COUNTS,
    HAS_SAME_ROUNDING,
    assert_same_model,
    assert_same_tree,
    insert_missing_values,
    make_noisy_data,
    make_random_target,
    make_target,
    make_tied_data,
    sample_settings,
    train_reference_model,
)
from xgb_edu.data.builtin import load_datasets
from xgb_edu.engine.losses import list_objectives

SKLEARN_CASES = [
    ("iris", "multi:softprob"),
    ("wine", "multi:softprob"),
    ("breast_cancer", "binary:logistic"),
    ("diabetes", "reg:squarederror"),
    ("diabetes", "reg:textbook"),
]


@pytest.mark.parametrize("missing_fraction", [0, 0.15])
@pytest.mark.parametrize(("name", "objective"), SKLEARN_CASES)
def test_sklearn_datasets_match_xgboost(name, objective, missing_fraction):
    rng = np.random.default_rng(1)
    X, y = getattr(sklearn_datasets, f"load_{name}")(return_X_y=True)
    X = insert_missing_values(X, missing_fraction, rng)
    for settings in ({}, sample_settings(rng), sample_settings(rng)):
        assert_same_model(X, y, objective=objective, n_estimators=15, **settings)


@pytest.mark.parametrize("key", load_datasets())
def test_builtin_datasets_match_xgboost(key):
    data = load_datasets()[key]
    settings = {name: value for name, value in data.settings.items() if name != "release"}
    for objective in (name for name in list_objectives(data.task) if name in CLASS_COUNTS):
        assert_same_model(data.X, data.y, objective=objective, **settings)


@pytest.mark.parametrize("objective", CLASS_COUNTS)
def test_tied_gains_match_xgboost(objective):
    rng = np.random.default_rng(2)
    for _ in range(60):
        X, y = make_tied_data(objective, rng)
        assert_same_model(X, y, objective=objective, n_estimators=5, **sample_settings(rng))


@pytest.mark.parametrize("missing_fraction", [0, 0.25])
@pytest.mark.parametrize("first_value", [1.0, -3.0, 1e6])
def test_adjacent_floats_match_xgboost(first_value, missing_fraction):
    """No float32 lies between these values, so each midpoint rounds to one of them."""
    rng = np.random.default_rng(3)
    values = (np.float32(first_value).view(np.int32) + np.arange(6, dtype=np.int32)).view(np.float32)
    for _ in range(15):
        X = insert_missing_values(rng.choice(values, (20, 2)), missing_fraction, rng)
        y = make_random_target("reg:squarederror", len(X), rng)
        settings = sample_settings(rng)
        if (
            not HAS_SAME_ROUNDING
        ):  # these thresholds can leave a leaf below min_child_weight, which only 3.2 sets to zero
            settings["min_child_weight"] = min(settings["min_child_weight"], 1)
        assert_same_model(X, y, n_estimators=3, **settings)


@pytest.mark.parametrize("objective", CLASS_COUNTS)
def test_explicit_base_score_matches_xgboost(objective):
    X, y = make_noisy_data()
    assert_same_model(X, make_target(objective, y), objective=objective, n_estimators=4, base_score=0.2)


def test_comparison_detects_flipped_default_direction():
    X, y = make_noisy_data()
    booster, _ = train_reference_model(X, y, n_estimators=1)
    xgboost_tree = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"][0]
    xgboost_tree["default_left"][1] ^= 1
    with pytest.raises(AssertionError):
        assert_same_tree(xgb_edu.train(X, y, n_estimators=1).trees[0], xgboost_tree)


@pytest.mark.parametrize("objective", CLASS_COUNTS)
def test_exported_model_predicts_identically_in_xgboost(objective):
    X, y = make_noisy_data()
    run = xgb_edu.train(X, make_target(objective, y), objective=objective, n_estimators=5, gamma=0.8)
    assert any(tree.pruned_paths for tree in run.trees)
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(json.dumps(run.to_xgboost()).encode()))
    X_test = make_noisy_data(seed=1)[0]
    for rows in (X_test, X_test[:1]):  # XGBoost has a separate code path for a single row
        for margin in (False, True):
            expected = booster.predict(xgboost.DMatrix(rows, nthread=1), output_margin=margin)
            np.testing.assert_allclose(
                run.predict(rows, output_margin=margin), expected, rtol=1e-5, atol=1e-6
            )
