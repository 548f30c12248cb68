"""`from_xgboost` on scikit-learn pipelines and searches. The pipeline's own results are the oracle."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)

import xgb_edu
from xgb_edu.rendering.names import format_condition

NUMERIC_COLUMNS = ["age", "income", "height"]


def make_data(seed, row_count=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 70, row_count).astype(float),
            "income": rng.integers(1, 900, row_count) * (rng.random(row_count) < 0.6) * 1.0,
            "height": rng.normal(1.7, 0.1, row_count).round(2),
            "town": rng.choice(["east", "north", "west", "bay", "cove"], row_count, p=[0.3] * 3 + [0.05] * 2),
            "lift": rng.choice(["no", "yes"], row_count),
        },
        index=np.arange(row_count) + 1000,
    )
    margin = X.age / 15 + 4 * (X.town == "east") + 2 * (X.income > 400) + 2 * (X.income == 0) + 5 * X.height
    return X, (margin + rng.normal(size=row_count) > 14).astype(int)


(X, Y), (X_NEW, Y_NEW) = make_data(0), make_data(1)


def create_classifier(**params):
    return xgboost.XGBClassifier(n_estimators=8, max_depth=3, subsample=0.8, n_jobs=1, **params)


def fit_pipeline(scaler, encoder=None, is_sparse=False, **params):
    transformers = [
        ("num", make_pipeline(SimpleImputer(), scaler), NUMERIC_COLUMNS),
        ("cat", encoder or OneHotEncoder(), ["town", "lift"]),
    ]
    preprocessor = ColumnTransformer(transformers, sparse_threshold=float(is_sparse))
    return make_pipeline(preprocessor, create_classifier(**params)).fit(X, Y)


def assert_same_predictions(run, pipeline, rows):
    assert_allclose(run.predict(rows), pipeline.predict_proba(rows)[:, 1], atol=1e-6)


@pytest.mark.parametrize("tree_method", ["hist", "exact"])
@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler, RobustScaler, MaxAbsScaler])
def test_scaled_features_have_original_units_and_xgboost_routing(scaler, tree_method):
    pipeline = fit_pipeline(scaler(), tree_method=tree_method)
    run = xgb_edu.from_xgboost(pipeline, X, Y, eval_set=(X_NEW, Y_NEW))
    assert run.origin.agrees
    assert_array_equal(run.train.X[:, :3], X[NUMERIC_COLUMNS].to_numpy(np.float32))
    assert_allclose(run.held_out.X[:, :3], X_NEW[NUMERIC_COLUMNS], rtol=1e-6, atol=1e-6)
    thresholds = run.node_table().query("feature == 'age'").threshold.to_numpy(float)
    assert thresholds.min() > 18 and np.allclose(2 * thresholds, (2 * thresholds).round())
    for node in run.trees[0].splits:
        candidates = run.candidate_table(0, node.path)
        assert np.isclose(
            candidates.gain[candidates["not allowed because"] == ""].max(), node.split.gain, 1e-4
        )
        assert node.split.threshold in run.sweep(0, node.path, node.split.feature).threshold
    leaf_values = sum(tree.predict(run.train.X) for tree in run.trees)
    assert_allclose(run.base_margin + leaf_values, pipeline.predict(X, output_margin=True), atol=1e-5)
    # These ages differ from a threshold by less than the precision of float32.
    ages = np.add.outer(thresholds, [-2e-6, -5e-7, 0, 5e-7, 2e-6]).ravel()
    assert_same_predictions(run, pipeline, X_NEW.assign(age=np.resize(ages, len(X_NEW))))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_pickled_run_predicts_explains_and_exports_as_xgboost(is_sparse):
    pipeline = fit_pipeline(MinMaxScaler(), is_sparse=is_sparse)
    run = pickle.loads(pickle.dumps(xgb_edu.from_xgboost(pipeline, X, Y)))
    assert run.origin.agrees and run.gradient_table().index.equals(X.index)
    assert_array_equal(np.isnan(run.train.X[:, 1]), (X.income == 0) & is_sparse)
    assert_same_predictions(run, pipeline, X_NEW)
    matrix, booster = xgboost.DMatrix(pipeline[0].transform(X_NEW)), pipeline[-1].get_booster()
    assert_allclose(run.contributions(X_NEW), booster.predict(matrix, pred_contribs=True), atol=1e-5)
    exported = xgboost.Booster(model_file=bytearray(json.dumps(run.to_xgboost()).encode()))
    assert exported.get_dump() == booster.get_dump()


@pytest.mark.parametrize(
    ("options", "expected_towns", "expected_lifts"),
    [
        ({}, ["bay", "cove", "east", "north", "west"], ["no", "yes"]),
        ({"drop": "if_binary", "min_frequency": 40}, ["east", "north", "west", "infrequent"], ["yes"]),
        ({"drop": "first", "min_frequency": 40}, ["north", "west", "infrequent"], ["yes"]),
        ({"drop": ["north", "yes"]}, ["bay", "cove", "east", "west"], ["no"]),
    ],
)
def test_one_hot_features_name_their_category(options, expected_towns, expected_lifts):
    run = xgb_edu.from_xgboost(fit_pipeline(StandardScaler(), OneHotEncoder(**options)), X, Y)
    features = run.lesson.dataset.features[3:]
    assert [feature.category for feature in features] == expected_towns + expected_lifts
    for feature, values in zip(features, run.train.X.T[3:], strict=True):
        labels = ["bay", "cove"] if feature.category == "infrequent" else [feature.category]
        assert_array_equal(values, X[feature.column].isin(labels))


def test_conditions_of_sparse_features_describe_the_rows_that_go_left():
    run = xgb_edu.from_xgboost(fit_pipeline(MaxAbsScaler(), is_sparse=True), X, Y)
    conditions = set()
    for index, tree in enumerate(run.trees):
        for node in tree.splits:
            condition = format_condition(run.lesson, index, node.path, node.split)
            query = condition
            for pattern, replacement in (
                (r"is present, and not 0", "!= 0"),
                (r", except 0", " and income != 0"),
                (r"or is 0", "or income == 0"),
                (r"is 0 or missing", "== 0"),
                (r"is not (\w+)", r"!= '\1'"),
                (r"is (\w+)", r"== '\1'"),
            ):
                query = re.sub(pattern, replacement, query)
            left_rows = X.iloc[run.rows(index, node.path)].query(query).index
            assert left_rows.equals(X.index[run.rows(index, node.path + "L")]), condition
            conditions.add(condition)
    assert "town is east" in conditions and any("except 0" in condition for condition in conditions)


class RatioAdder(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X.assign(ratio=X.income / X.age)


@pytest.mark.parametrize(
    ("steps", "expected_names"),
    [
        ([StandardScaler(), PCA(2)], "pca0 pca1"),
        ([RatioAdder(), "passthrough", StandardScaler()], "age income height ratio"),
        ([RatioAdder()], "age income height ratio"),
        ([StandardScaler(), SelectKBest(k=1), MinMaxScaler()], "age"),
        ([make_union(PCA(1), RobustScaler())], "pca0 age income height"),
        (
            [ColumnTransformer([("log", FunctionTransformer(np.log1p), [1])], remainder="passthrough")],
            "log(income) age height",
        ),
        (
            [
                ColumnTransformer(
                    [
                        ("num", StandardScaler(), make_column_selector("age")),
                        ("rank", MinMaxScaler(), slice(0, 2)),
                    ]
                ).set_output(transform="pandas"),
                QuantileTransformer(n_quantiles=20).set_output(transform="pandas"),
            ],
            "age age (rank) income",
        ),
    ],
)
def test_other_transformers_keep_their_output_names(steps, expected_names):
    pipeline = make_pipeline(*steps, create_classifier()).fit(X[NUMERIC_COLUMNS], Y)
    run = xgb_edu.from_xgboost(pipeline, X[NUMERIC_COLUMNS], Y)
    assert run.origin.agrees and " ".join(run.feature_names) == expected_names
    assert_same_predictions(run, pipeline, X_NEW[NUMERIC_COLUMNS])


def test_native_categories_pass_through():
    rows = X.astype({"town": "category"}).drop(columns="lift")
    preprocessor = ColumnTransformer([("num", StandardScaler(), ["age"])], remainder="passthrough")
    classifier = create_classifier(enable_categorical=True)
    pipeline = make_pipeline(preprocessor.set_output(transform="pandas"), classifier).fit(rows, Y)
    run = xgb_edu.from_xgboost(pipeline, rows, Y)
    assert run.origin.agrees and run.category_codes == {"town": tuple(rows.town.cat.categories)}
    assert_same_predictions(run, pipeline, rows)


def test_search_over_nested_pipeline_on_float32_array():
    rows = X[NUMERIC_COLUMNS].to_numpy(np.float32)
    pipeline = make_pipeline(SimpleImputer(), make_pipeline(StandardScaler(), create_classifier()))
    search = GridSearchCV(pipeline, {"pipeline__xgbclassifier__max_depth": [1, 2]}, cv=2).fit(rows, Y)
    run = xgb_edu.from_xgboost(search, rows, Y, feature_names=NUMERIC_COLUMNS)
    assert run.origin.agrees and run.feature_names == tuple(NUMERIC_COLUMNS)
    assert_array_equal(run.train.X, rows)
    assert_same_predictions(run, search, rows + 0.25)


def test_best_round_follows_the_metric_of_early_stopping():
    scaler, rows, new_rows = StandardScaler(), X[NUMERIC_COLUMNS], X_NEW[NUMERIC_COLUMNS]
    classifier = create_classifier(eval_metric="auc", early_stopping_rounds=3)
    eval_set = [(scaler.fit(rows).transform(new_rows), Y_NEW)]
    pipeline = make_pipeline(
        scaler, classifier.fit(scaler.transform(rows), Y, eval_set=eval_set, verbose=False)
    )
    run = xgb_edu.from_xgboost(pipeline, rows, Y, eval_set=(new_rows, Y_NEW))
    assert (run.params.eval_metric, run.best_round) == ("auc", classifier.best_iteration + 1)


def test_run_without_rows_survives_refitting():
    pipeline = fit_pipeline(StandardScaler(), is_sparse=True)
    run, expected = xgb_edu.from_xgboost(pipeline), pipeline.predict_proba(X_NEW)[:, 1]
    pipeline.fit(X_NEW.assign(age=X_NEW.age * 2), Y_NEW)
    assert_allclose(run.predict(X_NEW), expected, atol=1e-6)


def test_column_beyond_float32_precision_stays_scaled():
    rows = pd.DataFrame({"time": X.age + 1.7e9})
    pipeline = make_pipeline(StandardScaler(), create_classifier()).fit(rows, Y)
    run = xgb_edu.from_xgboost(pipeline, rows, Y)
    assert run.origin.agrees and run.feature_names == ("time (scaled)",)
    assert_same_predictions(run, pipeline, rows)


def test_invalid_pipelines_are_rejected_with_their_cause():
    for model, rows, message in (
        (make_pipeline(StandardScaler(), create_classifier()), X, "pipeline has not been fitted"),
        (
            make_pipeline(StandardScaler(), LogisticRegression()),
            X,
            "last step must be .* got LogisticRegression",
        ),
        (GridSearchCV(create_classifier(), {}), X, "GridSearchCV has no best estimator"),
        (
            fit_pipeline(StandardScaler()),
            X.drop(columns="town"),
            "'columntransformer' cannot transform.*town",
        ),
    ):
        with pytest.raises(ValueError, match=message):
            xgb_edu.from_xgboost(model, rows, Y)


def test_step_without_gradients_names_working_methods():
    rows = X[NUMERIC_COLUMNS]
    run = xgb_edu.from_xgboost(create_classifier(objective="binary:hinge").fit(rows, Y), rows, Y)
    with pytest.raises(
        ValueError, match=r"binary:hinge.*diagram.*node_table.*importance_table.*contributions"
    ):
        run.step()
    assert run.diagram().svg() and len(run.node_table()) and len(run.importance_table()) == 3
    assert run.contributions(rows).shape == (len(rows), 4)
