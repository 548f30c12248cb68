"""Invalid input raises an error that names the cause, and unusual but valid input trains."""

import numpy as np
import pandas as pd
import pytest

import xgb_edu
from tests.engine.xgboost_oracle import assert_same_model, make_noisy_data, make_target
from xgb_edu.engine.node import Stop

X = [[1.0, 5], [2, 6], [3, 8], [4, 7]]
VALID_ARGUMENTS = {"X": X, "y": [0, 0, 1, 1], "n_estimators": 2}
HIST = {"tree_method": "hist"}
LOGISTIC = {"objective": "binary:logistic"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"X": [1, 2, 3, 4]}, "two dimensions"),
        ({"X": np.empty((0, 2)), "y": []}, "X is empty"),
        ({"X": np.empty((4, 0))}, "X is empty"),
        ({"X": [[1, 2], [3], [4], [5]]}, "equal length"),
        ({"X": [["a"]] * 4}, "must hold numbers"),
        ({"X": [[1j]] * 4}, "complex"),
        ({"X": [[1], [np.inf], [3], [4]]}, "infinite value at row 2, column 1"),
        ({"X": [[1], [1e300], [3], [4]]}, "beyond the limit"),
        ({"y": [0, 1]}, "one value for each"),
        ({"y": [0, np.nan, 1, 1]}, "missing .* row 2"),
        ({"y": [0, 1, -np.inf, 1]}, "y has an infinite"),
        ({"y": [0, 1, 1e30, 1]}, "beyond the limit"),
        (LOGISTIC | {"y": [1, 1, 1, 1]}, "only one class"),
        (LOGISTIC | {"y": [0, 1, 2, 1]}, "labels from 0 to 1"),
        (LOGISTIC | {"base_score": 1}, "base_score is a probability"),
        ({"objective": "multi:softprob", "y": [0, 1.5, 2, 1]}, "found 1.5"),
        ({"objective": "rank:ndcg"}, "objective must be one of"),
        ({"max_dept": 2}, "Did you mean max_depth"),
        ({"eta": 0.1}, "Did you mean learning_rate"),
        ({"max_depth": 2.5}, "max_depth must be an integer"),
        ({"max_depth": -1}, "max_depth"),
        ({"n_estimators": 0}, "n_estimators"),
        ({"n_estimators": True}, "n_estimators"),
        ({"reg_lambda": -1}, "reg_lambda"),
        ({"gamma": np.nan}, "gamma"),
        ({"learning_rate": "0.3"}, "learning_rate"),
        ({"max_depth": 0}, "needs a max_leaves"),
        ({"subsample": 0}, "subsample must be a number above 0"),
        ({"max_bin": 1}, "max_bin"),
        ({"n_jobs": -3}, "n_jobs"),
        ({"early_stopping_rounds": 2}, "needs a validation set"),
        ({"loss": 3}, "loss must be"),
        ({"cuts": [[0, 9]] * 2}, "cuts needs tree_method"),
        (HIST | {"cuts": 3}, "cuts must hold"),
        (HIST | {"cuts": [[0, 9]]}, "each of X's 2 features"),
        (HIST | {"cuts": [[0, 9], [0, 7, 6, 9]]}, r"cuts\[1\] .* rising"),
        (HIST | {"cuts": [[0, np.nan, 9], [0, 9]]}, r"cuts\[0\]"),
        ({"forced": [1]}, "forced must look like"),
        ({"forced": {"L": (0, 1)}}, "forced must look like"),
        ({"forced": {(0, "LXR"): (0, 1)}}, "forced path"),
        ({"forced": {(-1, ""): (0, 1)}}, "forced tree"),
        ({"forced": {(0, ""): (2, 1)}}, "forced feature"),
        ({"forced": {(0, ""): (0, np.nan)}}, "forced threshold"),
        ({"eval_set": X}, "one pair"),
        ({"eval_set": ([[1]], [0])}, "In eval_set, X has 1 features"),
        (LOGISTIC | {"eval_set": ([[1, 2]], [2])}, "In eval_set, .*labels"),
    ],
)
def test_invalid_argument_raises_descriptive_error(overrides, message):
    with pytest.raises(ValueError, match=message):
        xgb_edu.train(**VALID_ARGUMENTS | overrides)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("sweep", (2, "", 0), "tree must be"),
        ("sweep", (0, "LLLL", 0), "no node at path"),
        ("sweep", (0, "", -1), "feature must be"),
        ("histogram", (0, "", 2), "feature must be"),
        ("drawn_rows", (2,), "tree must be"),
        ("importance", ("gini",), "one of weight, gain"),
        ("predict", ([[1]],), "trained on 2"),
        ("predict", (X, False, 3), "rounds must be"),
    ],
)
def test_run_methods_reject_invalid_arguments(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(xgb_edu.train(**VALID_ARGUMENTS), method)(*arguments)


@pytest.mark.parametrize(
    ("overrides", "stop"),
    [
        ({"X": [[1]], "y": [3]}, Stop.NO_THRESHOLD),
        ({"X": [[7]] * 4}, Stop.NO_THRESHOLD),
        ({"X": [[np.nan]] * 4}, Stop.NO_THRESHOLD),
        ({"y": [2, 2, 2, 2]}, Stop.NO_GAIN),
        ({"min_child_weight": 3}, Stop.MIN_CHILD_WEIGHT),
        (LOGISTIC | {"min_child_weight": 9}, Stop.MIN_CHILD_WEIGHT),
    ],
)
@pytest.mark.parametrize("method", ["exact", "hist"])
def test_single_leaf_tree_records_stop_reason(overrides, stop, method):
    run, _ = assert_same_model(**VALID_ARGUMENTS | overrides, tree_method=method)
    assert [node.stop for node in run.trees[0].nodes.values()] == [stop]
    assert (len(run.sweep(0, "", 0)) == 0) == (stop is Stop.NO_THRESHOLD)


def test_constant_and_missing_columns_match_xgboost():
    X, y = make_noisy_data()
    presence_indicator = np.where(y > 1, 1, np.nan)
    X = np.column_stack([np.full(len(y), np.nan), np.ones(len(y)), presence_indicator, X])
    assert_same_model(X, y, n_estimators=3, max_depth=8, reg_lambda=0)


@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob"])
@pytest.mark.parametrize("separable", [True, False])
def test_unregularized_training_stays_finite(objective, separable):
    """Saturated rows have h near 0, so leaf weights and gains become very large."""
    X, y = make_noisy_data(n_rows=40, missing_fraction=0)
    y = make_target(objective, X[:, 0] if separable else y)
    settings = {
        "reg_lambda": 0,
        "min_child_weight": 0,
        "learning_rate": 1,
        "base_score": 1e-6,
        "max_depth": 1,
    }
    run = xgb_edu.train(X, y, objective=objective, n_estimators=60, **settings)
    last_sweep = run.sweep(len(run.trees) - 1, "", 0)
    for values in (run.margins, run.train_loss, run.predict(X), last_sweep.gain):
        assert np.isfinite(values).all()


def test_empty_child_can_be_inspected():
    """In an ascending scan between adjacent floats, XGBoost's threshold sends every row right."""
    X = [[1], [np.nextafter(np.float32(1), np.float32(2))], [np.nan]]
    run, _ = assert_same_model(X, [9, 0, 0], n_estimators=1, max_depth=2)
    assert run.node(0, "L").n_rows == len(run.sweep(0, "L", 0)) == 0
    assert run.node(0, "L").stop is Stop.NO_THRESHOLD and np.isnan(run.node(0, "L").feature_gains).all()


def test_maximum_values_match_xgboost():
    X = [[-1e37], [np.nan], [9e36], [1e37]]
    assert_same_model(X, [1e12, -1e12, 1e12, -1e12], n_estimators=2, min_child_weight=0)


def test_train_accepts_dataframe_and_eval_set_list():
    frame, y = pd.DataFrame({"a": [1, 2, 3, 4], "b": [True, False, True, True]}), pd.Series([0, 0, 1, 1])
    run = xgb_edu.train(frame, y, eval_set=[(frame, y)], n_estimators=2)
    np.testing.assert_array_equal(run.held_out_loss, run.train_loss)


def test_pandas_na_becomes_nan():
    frame = pd.DataFrame({"a": pd.array([1, None, 3, 4], "Int64"), "b": [1.0, 2, 3, 4]})
    assert np.isnan(xgb_edu.train(frame, [0, 0, 1, 1], n_estimators=1).train.X[1, 0])
