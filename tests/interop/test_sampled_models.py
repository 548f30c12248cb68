"""A live model's parameters are read, and its draws repeated; a file's are inferred or given."""

import pickle
import re

import numpy as np
import pytest
import xgboost

import xgb_edu
from xgb_edu.interop.loading import EXACT_RIVALS_NOTE, UNREPEATED_ROWS_NOTE

ROUND_COUNT = 8


def make_data(class_count=0, row_count=600, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, 10))
    y = X[:, 0] + np.sin(3 * X[:, 1]) + X[:, 2] * X[:, 3] + rng.normal(size=row_count)
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, y.argsort().argsort() * class_count // row_count if class_count else y


def fit_model(X, y, fit_arguments=frozendict(), **params):
    model_type = xgboost.XGBClassifier if y.dtype.kind == "i" else xgboost.XGBRegressor
    return model_type(**{"n_estimators": ROUND_COUNT, "n_jobs": 1} | params).fit(X, y, **fit_arguments)


def to_file(model):
    return bytes(model.get_booster().save_raw("json"))


@pytest.mark.parametrize(
    ("class_count", "params"),
    [
        (0, {"subsample": 0.8}),
        (2, {"subsample": 0.7, "colsample_bytree": 0.6, "random_state": 42, "learning_rate": 0.1}),
        (3, {"subsample": 0.5, "colsample_bylevel": 0.5, "colsample_bynode": 0.7, "max_bin": 32}),
        (0, {"subsample": 0.8, "colsample_bynode": 0.5, "max_leaves": 9, "min_child_weight": 30}),
        (
            2,
            {
                "subsample": 0.8,
                "colsample_bynode": 0.5,
                "grow_policy": "lossguide",
                "max_leaves": 12,
                "max_depth": 0,
            },
        ),
        (0, {"subsample": 0.8, "colsample_bylevel": 0.5, "tree_method": "exact", "gamma": 25}),
        (
            0,
            {
                "colsample_bynode": 0.4,
                "interaction_constraints": "[[0,1,4],[2,3]]",
                "monotone_constraints": (1,),
            },
        ),
    ],
)
def test_live_model_agrees_and_has_exact_rivals(class_count, params):
    X, y = make_data(class_count)
    model = fit_model(X, y, **params)
    run = xgb_edu.from_xgboost(model, X, y)
    assert run.origin.agrees and run.origin.rivals == EXACT_RIVALS_NOTE, str(run.origin)
    for name in params.keys() - {"monotone_constraints"}:
        assert getattr(run.params, name) == params[name]
    trained_run = xgb_edu.train(X, y, **model.get_params())
    for index, tree in enumerate(run.trees):
        assert np.array_equal(run.drawn_rows(index), trained_run.drawn_rows(index))
        for node in tree.splits[:4]:
            assert np.array_equal(
                run.drawn_features(index, node.path), trained_run.drawn_features(index, node.path)
            )
            assert np.nanmax(run.feature_gains(index, node.path)) == pytest.approx(node.split.gain, rel=1e-3)
    assert np.array_equal(pickle.loads(pickle.dumps(run)).drawn_rows(3), run.drawn_rows(3))


@pytest.mark.parametrize(
    "params",
    [
        {"subsample": 0.8},
        {"subsample": 0.65, "tree_method": "exact"},
        {"subsample": 0.8, "colsample_bytree": 0.7, "learning_rate": 0.1},
    ],
)
@pytest.mark.parametrize("class_count", [0, 2])
def test_file_with_default_seed_recovers_sampling_rates(class_count, params):
    X, y = make_data(class_count)
    run = xgb_edu.from_xgboost(to_file(fit_model(X, y, **params)), X, y)
    assert run.origin.agrees, str(run.origin)
    assert (run.params.subsample, run.params.colsample_bytree) == (
        params["subsample"],
        params.get("colsample_bytree", 1),
    )


def test_file_with_other_seed_needs_that_seed():
    X, y = make_data()
    file = to_file(fit_model(X, y, subsample=0.8, random_state=7))
    origin = xgb_edu.from_xgboost(file, X, y).origin
    assert not origin.agrees and "row sampling" in origin.verdict and "random_state" in origin.verdict
    assert xgb_edu.from_xgboost(file, X, y, random_state=7).origin.agrees


@pytest.mark.parametrize("class_count", [0, 2])
def test_shuffled_rows_name_the_row_order(class_count):
    X, y = make_data(class_count)
    origin = xgb_edu.from_xgboost(fit_model(X, y, subsample=0.8), X[::-1], y[::-1]).origin
    assert not origin.agrees and re.search("rows in (another|training) order", origin.verdict)


def test_other_rows_are_checked_without_sampling():
    X, y = make_data()
    run = xgb_edu.from_xgboost(fit_model(X, y, subsample=0.8), X[:500], y[:500])
    assert not run.origin.agrees and UNREPEATED_ROWS_NOTE in run.origin.notes
    assert run.params.subsample == 0.8 and len(run.drawn_rows(0)) == 500


def test_stale_live_parameters_are_replaced_by_recovered_ones():
    X, y = make_data()
    model = fit_model(X, y, learning_rate=0.17, reg_lambda=4, max_depth=8)
    loaded_booster = xgboost.Booster(model_file=bytearray(to_file(model)))
    for stale_model in (loaded_booster, model.set_params(learning_rate=0.5)):
        run = xgb_edu.from_xgboost(stale_model, X, y)
        assert run.origin.agrees and (run.params.learning_rate, run.params.reg_lambda) == pytest.approx(
            (0.17, 4)
        )


def test_eval_set_gives_xgboost_metric_curve():
    (X, y), eval_set = make_data(2), make_data(2, 200, seed=1)
    params = {"n_estimators": 50, "early_stopping_rounds": 5, "eval_metric": "auc", "subsample": 0.8}
    model = fit_model(X, y, {"eval_set": [eval_set], "verbose": False}, **params)
    run = xgb_edu.from_xgboost(model, X, y, eval_set=[(X, y), eval_set])
    assert (
        run.origin.agrees and run.params.eval_metric == "auc" and run.best_round == model.best_iteration + 1
    )
    expected_curve = model.evals_result()["validation_0"]["auc"][: run.n_rounds]
    assert run.compute_metric("auc").held_out[1:] == pytest.approx(expected_curve, abs=1e-6)


def test_base_margin_starts_each_row():
    X, y = make_data()
    margin = np.linspace(-2, 2, len(y))
    model = fit_model(X, y, {"base_margin": margin})
    run = xgb_edu.from_xgboost(
        model, X, y, base_margin=margin, eval_set=(X[:9], y[:9]), base_margin_eval_set=margin[:9]
    )
    expected_margins = model.predict(X, base_margin=margin)
    assert run.origin.agrees and "base_margin" in str(run.step(0))
    assert run.margins[-1, :, 0] == pytest.approx(expected_margins, abs=1e-5)
    assert run.held_out_margins[-1, :, 0] == pytest.approx(expected_margins[:9], abs=1e-5)
    assert run.predict(X) == pytest.approx(model.predict(X), abs=1e-5)


def test_feature_names_and_missing_marker_apply_to_file():
    X, y = make_data()
    X, names = np.nan_to_num(X, nan=-999), list("abcdefghij")
    model = fit_model(X, y, missing=-999)
    run = xgb_edu.from_xgboost(to_file(model), X, y, feature_names=names, missing=-999)
    assert run.origin.agrees and run.feature_names == tuple(names)
    assert run.predict(X) == pytest.approx(model.predict(X), abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feature_names": ["a"] * 10}, "10 different names"),
        ({"feature_names": "abcdefghij"}, "10 different names"),
        ({"missing": "NA"}, "missing must be a number"),
        ({"base_margin": [0, 1]}, r"base_margin needs the shape \(600, 1\)"),
        ({"base_margin": np.full(600, np.nan)}, "base_margin is missing"),
        ({"eval_set": (np.ones((3, 2)), np.ones(3))}, "In the validation set: X has 2 features"),
        ({"eval_set": make_data(), "base_margin": np.zeros(600)}, "base_margin_eval_set"),
    ],
)
def test_invalid_argument_is_named(arguments, message):
    X, y = make_data()
    with pytest.raises(ValueError, match=message):
        xgb_edu.from_xgboost(fit_model(X, y), X, y, **arguments)
