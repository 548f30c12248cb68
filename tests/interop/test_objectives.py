"""Every objective of the installed XGBoost predicts the same when loaded and when exported again."""

import json
import re

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose

import xgb_edu
from xgb_edu.analysis.loaded_model import load_lesson
from xgb_edu.data.dataset import ModelFile
from xgb_edu.engine.errors import InputError
from xgb_edu.interop.model_dataset import prepare_model_only
from xgb_edu.interop.saved_model import read_model

X = np.random.default_rng(0).normal(size=(120, 3))
POSITIVE_TARGET = np.exp(X[:, 0] / 2 + np.random.default_rng(1).normal(size=120) / 2)
OBJECTIVE_PARAMS = {
    "reg:quantileerror": [{"quantile_alpha": 0.3}, {"quantile_alpha": [0.45, 0.5, 0.55]}],
    "reg:expectileerror": [{"expectile_alpha": 0.3}, {"expectile_alpha": [0.2, 0.5, 0.8]}],
    "multi:softmax": [{"num_class": 3}],
    "multi:softprob": [{"num_class": 3}],
    "reg:tweedie": [{"tweedie_variance_power": 1.2}],
    "reg:pseudohubererror": [{"huber_slope": 2}],
}


def list_objectives():
    """XGBoost lists its objectives in the error for an unknown one. reg:linear is a deprecated alias."""
    with pytest.raises(xgboost.core.XGBoostError) as error_info:
        xgboost.train({"objective": "unknown"}, xgboost.DMatrix(X, POSITIVE_TARGET), 1)
    return sorted(set(re.findall(r"candidate: (\S+)", str(error_info.value))) - {"reg:linear"})


def train_booster(objective, params, y=None):
    if y is None and objective.startswith("multi"):
        y = np.digitize(POSITIVE_TARGET, [0.8, 2])
    elif y is None:
        y = (
            (POSITIVE_TARGET > 1.3) * 1
            if re.match("binary|rank|reg:logistic", objective)
            else POSITIVE_TARGET
        )
    bounds = {"label_lower_bound": y, "label_upper_bound": y} if objective == "survival:aft" else {}
    params = {"objective": objective, "max_depth": 3, "nthread": 1} | params
    return xgboost.train(params, xgboost.DMatrix(X, y, **bounds), 4), y


def load_export(run):
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(json.dumps(run.to_xgboost()).encode()))


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("base_score", [None, 0.3])
@pytest.mark.parametrize(
    ("objective", "params"),
    [(name, params) for name in list_objectives() for params in OBJECTIVE_PARAMS.get(name, [{}])],
    ids=str,
)
def test_loaded_and_exported_models_predict_as_xgboost(objective, params, base_score):
    booster, y = train_booster(objective, params | {"base_score": base_score})
    matrix = xgboost.DMatrix(X)
    expected, expected_margins = booster.predict(matrix), booster.predict(matrix, output_margin=True)
    for run in (xgb_edu.from_xgboost(booster.save_raw("ubj")), xgb_edu.from_xgboost(booster, X, y)):
        exported_booster = load_export(run)
        reloaded_run = xgb_edu.from_xgboost(json.dumps(run.to_xgboost()).encode())
        for loaded_run in (run, reloaded_run):
            assert_close(loaded_run.predict(X, output_margin=True), expected_margins)
            assert_close(
                loaded_run.predict_labels(X) if objective == "multi:softmax" else loaded_run.predict(X),
                expected,
            )
        assert_close(exported_booster.predict(matrix), expected)
        expected_config, config = (
            json.loads(model.save_config())["learner"] for model in (booster, exported_booster)
        )
        assert config["objective"] == expected_config["objective"]


@pytest.mark.parametrize(
    "objective", sorted({"reg:absoluteerror", "reg:squaredlog1perror"} & {*list_objectives()})
)
def test_multi_target_model_without_gradients_round_trips(objective):
    booster, _ = train_booster(objective, {}, np.column_stack([POSITIVE_TARGET, 3 * POSITIVE_TARGET]))
    run = xgb_edu.from_xgboost(booster)
    assert_close(run.predict(X), booster.inplace_predict(X))
    assert_close(load_export(run).inplace_predict(X), booster.inplace_predict(X))


@pytest.mark.parametrize(("version", "is_sorted"), [([3, 3, 0], False), ([3, 4, 0], True)])
def test_quantiles_are_sorted_as_by_the_saving_release(version, is_sorted):
    booster, _ = train_booster("reg:quantileerror", {"quantile_alpha": [0.45, 0.5, 0.55]})
    run = xgb_edu.from_xgboost(
        json.dumps(json.loads(booster.save_raw("json")) | {"version": version}).encode()
    )
    assert (np.diff(run.predict(X)) >= 0).all() == is_sorted
    assert ("unsorted" in str(run.origin)) != is_sorted


def test_app_refuses_multi_output_regression_by_name():
    data = bytes(train_booster("reg:quantileerror", {"quantile_alpha": [0.1, 0.9]})[0].save_raw("json"))
    with pytest.raises(InputError, match="reg:quantileerror model has 2 outputs"):
        load_lesson(prepare_model_only(ModelFile("model.json", data), read_model(data)).dataset)


def test_unknown_objective_is_refused_by_name():
    file = json.loads(train_booster("reg:squarederror", {})[0].save_raw("json"))
    file["learner"]["objective"]["name"] = "reg:future"
    with pytest.raises(InputError, match="reg:future"):
        xgb_edu.from_xgboost(json.dumps(file).encode())
