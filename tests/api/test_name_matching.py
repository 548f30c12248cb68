"""Columns, categories and labels are matched by one rule, with XGBoost as the oracle."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from xgboost import XGBClassifier, XGBRegressor

import xgb_edu
from xgb_edu.data.encoding import UnmatchedCategoryWarning
from xgb_edu.data.name_matching import NameIndex, match_names
from xgb_edu.engine.errors import InputError
from xgb_edu.interop.assignment import solve_assignment

pytestmark = pytest.mark.filterwarnings("error::xgb_edu.data.encoding.UnmatchedCategoryWarning")

PARAMS = {"n_estimators": 4, "max_depth": 3, "n_jobs": 1}
RNG = np.random.default_rng(0)
CODES = np.arange(120) % 3
X = pd.DataFrame({"color": np.array(["blue", "green", "red"])[CODES], "size": RNG.integers(0, 40, 120)})
Y = np.array([20, 0, 9])[CODES] + X["size"].to_numpy() / 4
CATEGORICAL = X.astype({"color": "category"})
CLASS_INDICES = np.digitize(Y, [8, 20])


def fit_regressor(frame, y=Y):
    return XGBRegressor(enable_categorical=True, **PARAMS).fit(frame, y)


@pytest.mark.parametrize(
    ("names", "name", "expected"),
    [
        (["east", "west"], " EAST", "east"),
        (["AA", "Aa"], "Aa", "Aa"),
        (["AA", "Aa"], "aa", None),
        (["1", "10"], "1.0", "1"),
        (["1234"], "01234", "1234"),
        (["0", "1"], "True", "1"),
        (["1"], "1-", None),
        (["b (m)"], "b [m]", "b (m)"),
    ],
)
def test_find_name_matches_exact_or_unique_normalized_name(names, name, expected):
    assert NameIndex(names).find_name(name) == expected


def test_match_names_is_one_to_one():
    assert match_names(["a", "A", "b", "c"], ["a", "B", " b", "C", "c"]) == {"a": "a", "c": "c"}


@pytest.mark.parametrize("source", ["train", "train_native", "alone", "native", "capitalized", "dummies"])
def test_every_run_applies_the_same_rule(source):
    capitalized_table = X.assign(color=X["color"].str.upper()).rename(columns=str.title)
    if source.startswith("train"):
        run = xgb_edu.train(X, Y, enable_categorical=source == "train_native", **PARAMS)
        expected = run.predict(run.train.X)
    else:
        frame = pd.get_dummies(X) if source == "dummies" else CATEGORICAL
        model = fit_regressor(frame)
        table = {"alone": (), "capitalized": (capitalized_table, Y)}.get(source, (X, Y))
        run, expected = xgb_edu.from_xgboost(model, *table), model.predict(frame)
    for table in (X, capitalized_table):
        assert_allclose(run.predict(table), expected, atol=1e-4)
    for codes in (CODES, pd.Categorical(CODES)):
        with pytest.raises(InputError, match="held text in training"):
            run.predict(X.assign(color=codes))
    with pytest.warns(UnmatchedCategoryWarning, match="'pink'") as warning_records:
        run.predict(X.assign(color="pink"))
    assert warning_records[0].filename == __file__


def test_training_table_without_any_model_category_is_rejected():
    with pytest.raises(InputError, match="the model's categories are 'blue'"):
        xgb_edu.from_xgboost(fit_regressor(CATEGORICAL), X.assign(color="x" + X["color"]), Y)


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("dummy_na", [False, True])
@pytest.mark.parametrize("labels", [["blue", "green", "red"], ["AA", "Aa", "aa"], [1, 2, 3], ["A", "a", "a"]])
def test_get_dummies_features_match_for_every_option(labels, dummy_na, drop_first):
    table = X.assign(color=pd.Series(np.array(labels)[CODES]).where(X.index % 5 > 0))
    encoded_table = pd.get_dummies(table, columns=["color"], dummy_na=dummy_na, drop_first=drop_first)
    y = Y + 40 * table["color"].isna()
    model = fit_regressor(encoded_table, y)
    run = xgb_edu.from_xgboost(model, table, y)
    assert run.origin.agrees
    actual = [run.predict(table[row : row + 1])[0] for row in range(6)]
    assert_allclose(actual, model.predict(encoded_table[:6]), atol=1e-4)


@pytest.mark.parametrize("has_dummies", [False, True])
def test_derived_feature_is_not_a_category(has_dummies):
    encoded_table = (pd.get_dummies(X) if has_dummies else X[["size"]]).assign(color_mean=Y)
    with pytest.raises(InputError, match="'color_mean'"):
        xgb_edu.from_xgboost(fit_regressor(encoded_table), X, Y)


def test_one_hot_feature_without_a_category_is_reported():
    with pytest.warns(UnmatchedCategoryWarning) as warning_records:
        xgb_edu.from_xgboost(fit_regressor(pd.get_dummies(X)), X.replace("blue", "azure"), Y)
    assert "'color_blue'" in str(warning_records[0].message)


@pytest.mark.parametrize(
    "labels", [*permutations(["low", "medium", "high"]), (1, 2, 3), (2, 0, 1), (0.5, -1, 7)]
)
def test_multiclass_labels_match_in_any_training_order(labels):
    labels, weights = np.array(labels), np.array([1, 0.05, 30])[CLASS_INDICES]
    model = XGBClassifier(enable_categorical=True, **PARAMS).fit(
        CATEGORICAL, CLASS_INDICES, sample_weight=weights
    )
    run = xgb_edu.from_xgboost(model, X, labels[CLASS_INDICES], weights)
    assert run.origin.agrees
    assert_array_equal(run.predict_labels(X), labels[model.predict(CATEGORICAL)])


@pytest.mark.parametrize("labels", [(1, 2), (1, -1), (1, 0), (True, False)])
def test_binary_labels_match_in_any_training_order(labels):
    labels, y = np.array(labels), (Y > 12) * 1
    model = XGBClassifier(enable_categorical=True, **PARAMS).fit(CATEGORICAL, y)
    expected = labels[model.predict(CATEGORICAL)]
    assert_array_equal(xgb_edu.from_xgboost(model, X, labels[y]).predict_labels(X), expected)
    run = xgb_edu.train(X, labels[y], objective="binary:logistic", enable_categorical=True, **PARAMS)
    assert_array_equal(run.predict_labels(X), expected)


def test_subset_of_classes_needs_class_numbers():
    model = XGBClassifier(enable_categorical=True, **PARAMS).fit(CATEGORICAL, CLASS_INDICES)
    rows = CLASS_INDICES != 1
    run = xgb_edu.from_xgboost(model, X[rows], CLASS_INDICES[rows])
    assert_array_equal(run.train.y, CLASS_INDICES[rows])
    with pytest.raises(InputError, match="3 classes, but y holds 2"):
        xgb_edu.from_xgboost(model, X[rows], CLASS_INDICES[rows] + 1)


def test_eval_set_labels_follow_the_same_rule():
    labels = np.array(["no", "yes"])[(Y > 12) * 1]
    run = xgb_edu.train(X, labels, eval_set=(X, np.char.upper(labels)), **PARAMS)
    assert_array_equal(run.held_out.y, run.train.y)


@pytest.mark.parametrize("size", [1, 2, 3, 7, 30])
def test_assignment_is_optimal(size):
    for scores in (*RNG.normal(size=(20, size, size)), *RNG.integers(0, 3, (20, size, size))):
        columns = solve_assignment(scores)
        assert sorted(columns) == list(range(size))
        expected = scores[linear_sum_assignment(scores, maximize=True)].sum()
        assert scores[np.arange(size), columns].sum() == pytest.approx(expected)
