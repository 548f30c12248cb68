"""Exported models, loaded by the installed XGBoost."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost

import xgb_edu
from tests.interop.oracle import SETTINGS_BY_CASE, train_case
from xgb_edu.engine.errors import InputError
from xgb_edu.interop import installed

VERSION = tuple(map(int, xgboost.__version__.split(".")[:2]))
NON_ASCII_LABELS = pytest.param(
    ["żuk", "é", "b", "a", "東京"], marks=pytest.mark.skipif(VERSION < (3, 4), reason="the export is refused")
)


def load_export(run):
    text = json.dumps(run.to_xgboost(), ensure_ascii=False)
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(text.encode()))


@pytest.mark.parametrize("release", ["3.2", "3.5"])
@pytest.mark.parametrize("name", SETTINGS_BY_CASE)
def test_export_predicts_as_run(name, release):
    run = train_case(name, release=release)
    X = np.vstack([run.train.X, [[np.nan] * 3, [0, 0, 40]]])  # The last row has an unseen code.
    actual = load_export(run).predict(xgboost.DMatrix(X, nthread=1))
    np.testing.assert_allclose(actual, run.predict(X), rtol=1e-5, atol=1e-5)


def train_on_categories(labels):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(0, len(labels), 120), rng.random(120)
    frame = pd.DataFrame({"x": x, "kind": pd.Categorical.from_codes(np.where(x < 0.1, -1, codes), labels)})
    run = xgb_edu.train(frame, np.sin(codes * 2) + x, enable_categorical=True, n_estimators=3, max_depth=3)
    return frame, run


@pytest.mark.parametrize(
    "labels", [["pear", "fig", "apple", "lime", "kiwi"], NON_ASCII_LABELS, [9, 5, 7, 30, 1]]
)
def test_export_predicts_equally_from_categories_and_codes(labels):
    frame, run = train_on_categories(labels)
    assert run.category_codes == {"kind": tuple(map(str, labels))}
    booster = load_export(run)
    codes = np.column_stack([frame.x, frame.kind.cat.codes.replace(-1, np.nan)])
    for rows in (frame, codes):
        matrix = xgboost.DMatrix(rows, feature_names=["x", "kind"], enable_categorical=True, nthread=1)
        np.testing.assert_allclose(booster.predict(matrix), run.predict(frame), atol=1e-5)


@pytest.mark.skipif(VERSION < (3, 1), reason="XGBoost does not re-code categories")
@pytest.mark.parametrize(
    "labels", [["pear", "fig", "apple", "lime"], NON_ASCII_LABELS, [9, -5, 7, 30, 1], ["07", "7", "10", "9"]]
)
def test_categories_are_recoded_by_value(labels):
    frame, run = train_on_categories(labels)
    subset = frame[frame.kind != labels[1]]
    subset = subset.assign(kind=subset.kind.cat.set_categories(sorted({*labels} - {labels[1]})))
    expected = run.predict(subset)
    np.testing.assert_allclose(load_export(run).inplace_predict(subset), expected, atol=1e-5)
    reloaded_run = xgb_edu.from_xgboost(json.dumps(run.to_xgboost()).encode())
    np.testing.assert_allclose(reloaded_run.predict(subset), expected, atol=1e-5)


def test_non_ascii_categories_are_refused_if_the_installed_release_mismatches_them(monkeypatch):
    monkeypatch.setattr(installed, "get_xgboost_version", lambda: "3.2.0")
    with pytest.raises(InputError, match=r"'é'.*3\.4 or later"):
        train_on_categories(["é", "b"])[1].to_xgboost()


def test_best_iteration_round_trips():
    X, noise = np.random.default_rng(0).normal(size=(2, 160, 3))
    y = X[:, 0] + noise[:, 0]
    run = xgb_edu.train(X[:80], y[:80], eval_set=(X[80:], y[80:]), early_stopping_rounds=3)
    assert run.best_round < run.n_rounds
    for source in (run, xgb_edu.from_xgboost(load_export(run))):
        model = xgboost.XGBRegressor(n_jobs=1)
        model.load_model(bytearray(json.dumps(source.to_xgboost()).encode()))
        np.testing.assert_allclose(model.predict(X), run.predict(X, rounds=run.best_round), atol=1e-5)
    assert not load_export(
        xgb_edu.train(X[:80], y[:80], eval_set=(X[80:], y[80:]), n_estimators=5)
    ).attributes()


@pytest.mark.skipif(VERSION < (3, 1), reason="XGBoost does not re-code categories")
@pytest.mark.parametrize("has_table", [False, True])
@pytest.mark.parametrize("labels", [["pear", "fig", "apple"], pd.Index([9, 5, 7], dtype="int32")])
def test_loaded_model_export_keeps_feature_names_and_categories(labels, has_table):
    frame = train_on_categories(labels)[0].assign(town=np.resize(["east", "west"], 120))
    y = frame.x + frame.kind.cat.codes + (frame.town == "east")
    encoded_frame = pd.get_dummies(frame, columns=["town"])
    booster = xgboost.train({"nthread": 1}, xgboost.DMatrix(encoded_frame, y, enable_categorical=True), 3)
    exported_booster = load_export(xgb_edu.from_xgboost(booster, *((frame, y) if has_table else ())))
    assert (exported_booster.feature_names, exported_booster.feature_types) == (
        booster.feature_names,
        booster.feature_types,
    )
    reordered_frame = encoded_frame.assign(
        kind=encoded_frame.kind.cat.reorder_categories(pd.Index(labels).take([2, 0, 1]))
    )
    np.testing.assert_allclose(
        exported_booster.inplace_predict(reordered_frame), booster.inplace_predict(encoded_frame), atol=1e-5
    )


@pytest.mark.skipif(VERSION < (3, 1), reason="XGBoost matches categories by value from 3.1")
@pytest.mark.parametrize(
    "dtype", [str, "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
)
def test_export_keeps_the_dtype_of_categories(dtype):
    X = pd.DataFrame({"code": pd.Series([2, 10, 30] * 8).astype(dtype).astype("category")})
    run = xgb_edu.train(X, [5, -1, 3] * 8, enable_categorical=True, tree_method="hist", n_estimators=2)
    subset = X[1:3].assign(code=lambda frame: frame["code"].cat.remove_unused_categories())
    np.testing.assert_allclose(load_export(run).inplace_predict(subset), run.predict(subset), rtol=1e-5)
