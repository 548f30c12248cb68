"""`train` accepts the parameters of XGBoost's scikit-learn interface, and reproduces its predictions."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from xgboost import XGBClassifier, XGBRegressor

import xgb_edu
from xgb_edu.data.encoding import UnmatchedCategoryWarning
from xgb_edu.engine.errors import InputError

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"a": rng.integers(0, 30, 300), "b": rng.integers(0, 9, 300)})
TABLE["town"] = pd.Categorical(rng.choice(list("pqrstu"), 300), categories=list("uzptqsr"))
Y = (TABLE.a / 10 - TABLE.b / 4 + TABLE.town.isin(["p", "t"]) * 2 + rng.normal(size=300)).to_numpy()
COMMON_PARAMS = {
    "n_estimators": 6,
    "max_depth": 3,
    "tree_method": "hist",
    "enable_categorical": True,
    "n_jobs": 1,
}


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (XGBRegressor(**COMMON_PARAMS, monotone_constraints={"a": 1, "b": -1}, verbosity=0), Y),
        (XGBRegressor(**COMMON_PARAMS, interaction_constraints=[["a", "town"], ["b"]], booster="gbtree"), Y),
        (XGBRegressor(**COMMON_PARAMS, objective="count:poisson"), np.abs(Y).round()),
        (
            XGBClassifier(**COMMON_PARAMS, scale_pos_weight=3, max_delta_step=1, eval_metric="auc"),
            (Y > 1) * 1,
        ),
        (XGBClassifier(**COMMON_PARAMS), np.digitize(Y, [0, 2])),
    ],
)
def test_get_params_reproduces_xgboost_predictions(model, y):
    weights = 1 + np.arange(300) % 3
    unfitted_params = model.get_params()
    model.fit(TABLE, y, sample_weight=weights)
    expected = model.get_booster().inplace_predict(TABLE)
    for settings in (unfitted_params, model.get_params()):
        run = xgb_edu.train(TABLE, y, sample_weight=weights, **settings)
        np.testing.assert_allclose(run.predict(TABLE), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (XGBRegressor(), Y),
        (XGBClassifier(), (Y > 1) * 1),
        (XGBClassifier(), np.digitize(Y, [0, 2])),
        (XGBClassifier(objective="binary:logitraw"), np.digitize(Y, [0, 2])),
        (XGBClassifier(objective="multi:softmax"), np.digitize(Y, [0, 2])),
    ],
)
def test_default_get_params_reproduce_xgboost_margins(model, y):
    X = TABLE if model.enable_categorical else TABLE[["a", "b"]]
    run = xgb_edu.train(X, y, **model.set_params(n_estimators=5, n_jobs=1).get_params())
    expected_margins = model.fit(X, y).predict(X, output_margin=True)
    np.testing.assert_allclose(run.margins[-1].squeeze(), expected_margins, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "expected_method"),
    [({}, "exact"), ({"tree_method": None}, "hist"), ({"tree_method": "auto"}, "hist")],
)
def test_tree_method_is_exact_unless_xgboost_default_is_requested(settings, expected_method):
    assert xgb_edu.train(TABLE, Y, n_estimators=1, **settings).params.tree_method == expected_method


def test_probability_targets_are_not_read_as_classes():
    with pytest.raises(InputError, match="binary:logistic needs class labels"):
        xgb_edu.train(TABLE, 1 / (1 + np.exp(-Y)), **XGBRegressor(objective="binary:logistic").get_params())


def test_categories_match_by_name_and_unseen_category_goes_left():
    run = xgb_edu.train(TABLE, Y, **COMMON_PARAMS)
    text_table = TABLE.astype({"town": str})
    np.testing.assert_array_equal(run.predict(text_table), run.predict(TABLE))
    unseen_codes = np.column_stack([TABLE.a, TABLE.b, np.full(300, 99)])
    with pytest.warns(UnmatchedCategoryWarning, match="'town' holds 'new'"):
        np.testing.assert_array_equal(run.predict(text_table.assign(town="new")), run.predict(unseen_codes))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"booster": "dart"}, "booster is an option"),
        ({"num_parallel_tree": 4}, "num_parallel_tree is an option"),
        ({"missing": -999}, "missing=-999"),
        ({"tree_method": "approx"}, "tree_method"),
        ({"monotone_constraints": {"c": 1}}, "no feature called 'c'"),
        ({"monotone_constraints": (1, 2)}, "monotone_constraints"),
        ({"monotone_constraints": (1,) * 40}, "monotone_constraints"),
        ({"interaction_constraints": [[0, 70]]}, "interaction_constraints"),
        ({"interaction_constraints": 3}, "interaction_constraints"),
        ({"feature_types": "c"}, "feature_types"),
        ({"sample_weight": [1, 2]}, "weight"),
        ({"sample_weight": -np.ones(300)}, "weight"),
        ({"sample_weight": np.zeros(300)}, "weight"),
        ({"objective": "reg:gamma"}, "reg:gamma"),
    ],
)
def test_unsupported_argument_error_names_the_argument(settings, message):
    with pytest.raises(ValueError, match=message):
        xgb_edu.train(TABLE, Y, **settings)


def test_multiclass_early_stopping_accepts_default_metric():
    y = np.digitize(Y, [0, 2])
    model = XGBClassifier(**COMMON_PARAMS, eval_metric="mlogloss", early_stopping_rounds=2)
    train, held_out = (TABLE[:200], y[:200]), [(TABLE[200:], y[200:])]
    run = xgb_edu.train(*train, eval_set=held_out, **model.get_params())
    assert run.best_round == model.fit(*train, eval_set=held_out, verbose=False).best_iteration + 1


TOWN_FIRST = TABLE[["town", "a", "b"]]
ONE_HOT = pd.get_dummies(TOWN_FIRST.astype({"town": str}))[[*(f"town_{name}" for name in "uptqsr"), "a", "b"]]
EXACT_PARAMS = {"n_estimators": 4, "max_depth": 3, "tree_method": "exact", "n_jobs": 1}
DECREASING_A = {"monotone_constraints": {"a": -1}}
TOWN_WITH_B = {"interaction_constraints": [[*ONE_HOT.columns[:6], "b"], ["a"]]}


@pytest.mark.parametrize(
    ("positional", "by_name"),
    [
        ({"monotone_constraints": (0, -1, 0)}, DECREASING_A),
        ({"monotone_constraints": "(0,-1)"}, DECREASING_A),
        ({"monotone_constraints": np.array([0, -1, 0])}, DECREASING_A),
        ({"monotone_constraints": {1: -1}}, DECREASING_A),
        ({"monotone_constraints": (0,) * 6 + (-1, 0)}, DECREASING_A),
        ({"interaction_constraints": [[0, 2], [1]]}, TOWN_WITH_B),
        ({"interaction_constraints": "[[0, 2], [1]]"}, TOWN_WITH_B),
    ],
)
def test_positional_constraints_count_input_columns(positional, by_name):
    expected = XGBRegressor(**EXACT_PARAMS, **by_name).fit(ONE_HOT, Y).predict(ONE_HOT)
    run = xgb_edu.train(TOWN_FIRST, Y, **EXACT_PARAMS, **positional)
    np.testing.assert_allclose(run.predict(TOWN_FIRST), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monotone_constraints": (1, 0, 0)}, "'town', whose categories have no order"),
        ({"monotone_constraints": (0, 0, 0, 1)}, "each of the 3 columns"),
        ({"interaction_constraints": [[0, 3]]}, "index 3"),
        ({"base_score": [0.1, 0.2]}, "base_score has 2 values"),
        ({"base_score": []}, "base_score has 0 values"),
        ({"base_score": ["x"]}, "base_score must be"),
    ],
)
def test_ambiguous_settings_are_rejected(settings, message):
    with pytest.raises(InputError, match=message):
        xgb_edu.train(TOWN_FIRST, Y, **settings)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("class_name", ["XGBRFRegressor", "XGBRFClassifier"])
def test_random_forest_parameters_are_rejected(class_name):
    forest = getattr(xgboost, class_name)
    custom_params = forest(learning_rate=0.5, reg_lambda=1, subsample=1).get_params()
    for settings in (custom_params, dict(sorted(forest().get_params().items()))):
        with pytest.raises(InputError, match="random forest"):
            xgb_edu.train(TABLE, Y > 1, **settings)


def test_booster_with_forest_defaults_and_missing_none_is_accepted():
    model = XGBRegressor(**EXACT_PARAMS, learning_rate=1, reg_lambda=1e-5, missing=None).fit(
        TABLE[["a", "b"]], Y
    )
    run = xgb_edu.train(TABLE[["a", "b"]], Y, **model.get_params())
    expected = model.get_booster().predict(xgboost.DMatrix(TABLE[["a", "b"]]))
    np.testing.assert_allclose(run.predict(TABLE), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("estimator", "y"),
    [(XGBRegressor, Y), (XGBClassifier, (Y > 1) * 1), (XGBClassifier, np.digitize(Y, [0, 2]))],
)
def test_base_score_list_of_loaded_model_is_accepted(estimator, y):
    X, model = TABLE[["a", "b"]], estimator(**EXACT_PARAMS)
    model.load_model(estimator(**EXACT_PARAMS).fit(X, y).get_booster().save_raw())
    run = xgb_edu.train(X, y, **model.get_params())
    np.testing.assert_allclose(
        run.predict(X, output_margin=True), model.predict(X, output_margin=True), atol=1e-5
    )
    assert run._repr_html_() and repr(run.step("base"))
