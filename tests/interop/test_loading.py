"""Load and verify models that the installed XGBoost trained."""

import json
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
import xgboost

import xgb_edu
from xgb_edu.engine.releases import find_release

rng = np.random.default_rng(0)
ROW_COUNT = 600
X = pd.DataFrame(rng.normal(size=(ROW_COUNT, 3)).round(2), columns=["a", "b", "c"]).mask(
    rng.random((ROW_COUNT, 3)) < 0.05
)
TOWNS = X.assign(town=pd.Categorical(rng.choice([*"pqrstu", None], ROW_COUNT), categories=list("utzpqsr")))
Y = (
    X.a.fillna(1) + np.sin(3 * X.b.fillna(0)) + TOWNS.town.isin(["p", "t"]) + rng.normal(size=ROW_COUNT) / 2
).to_numpy()
WEIGHTS = rng.uniform(0.5, 3, ROW_COUNT)
TARGETS = {
    "binary:logistic": (Y > 0.5) * 1,
    "multi:softprob": np.digitize(Y, [0, 1]),
    "count:poisson": np.abs(Y).round(),
}
TARGETS |= {
    "reg:gamma": np.exp(Y / 3),
    "reg:tweedie": np.maximum(Y, 0),
    "multi:softmax": TARGETS["multi:softprob"],
}
SETTINGS = {"eta": 0.17, "lambda": 2.5, "max_depth": 4, "nthread": 1}


def train_booster(table=X, weights=None, rounds=12, obj=None, **settings):
    y = TARGETS.get(settings.get("objective"), Y)
    matrix = xgboost.DMatrix(table, y, weight=weights, enable_categorical=True, nthread=1)
    classes = {"num_class": 3} if settings.get("objective", "").startswith("multi") else {}
    return xgboost.train(SETTINGS | settings | classes, matrix, rounds, obj=obj), matrix, y


CASES = [
    {},
    {"tree_method": "exact", "gamma": 2},
    {"alpha": 0.75},
    {"eta": 0.0731245, "lambda": 2.34567, "alpha": 0.12346},
    {"lambda": 0},
    {"max_depth": 1},
    {"eta": 0.0123, "lambda": 37.3},
    {"objective": "binary:logistic", "scale_pos_weight": 2.5},
    {"objective": "multi:softprob"},
    {"objective": "count:poisson"},
    {"objective": "reg:gamma"},
    {"objective": "reg:tweedie", "tweedie_variance_power": 1.2},
    {"max_delta_step": 0.8},
    {"objective": "reg:pseudohubererror", "huber_slope": 3},
    {"monotone_constraints": "(0,1,0)"},
    {"table": TOWNS},
    {"weights": WEIGHTS},
    {"grow_policy": "lossguide", "max_leaves": 9, "max_depth": 0},
    {"colsample_bynode": 0.5},
    {"rounds": 1, "max_depth": 1},
    {"table": TOWNS, "objective": "multi:softprob", "weights": WEIGHTS, "alpha": 0.2},
]


@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: "-".join(f"{name}={value!s:.14}" for name, value in case.items())
)
def test_loaded_model_recovers_params_verifies_and_supports_sweeps(case, tmp_path):
    booster, matrix, y = train_booster(**case)
    booster.save_model(tmp_path / "model.json")
    table, settings = case.get("table", X), SETTINGS | case
    run = xgb_edu.from_xgboost(tmp_path / "model.json", table.iloc[:, ::-1], y, case.get("weights"))
    assert run.origin.agrees, str(run.origin)
    assert (run.params.learning_rate, run.params.reg_lambda, run.params.reg_alpha) == (
        settings["eta"],
        settings["lambda"],
        settings.get("alpha", 0),
    )
    assert run.params.tree_method == case.get("tree_method", "hist")
    np.testing.assert_allclose(run.predict(table), booster.predict(matrix), rtol=1e-5, atol=1e-6)
    last_tree = len(run.trees) - 1
    for node in run.trees[last_tree].splits:
        sweep = run.sweep(last_tree, node.path, node.split.feature)
        assert sweep.gain[sweep.match_split(node.split)] == pytest.approx([node.split.gain], rel=1e-2)
        assert run.feature_gains(last_tree, node.path)[node.split.feature] >= node.split.gain * 0.99
        assert node.n_rows == len(run.rows(last_tree, node.path))
    assert np.array_equal(pickle.loads(pickle.dumps(run)).g[-1], np.asarray(run.g)[-1])


def compute_custom_gradients(margin, matrix):
    residual = margin - matrix.get_label()
    return np.tanh(residual), 1 / np.cosh(residual / 2)


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic"])
@pytest.mark.parametrize(
    ("case", "rows", "cause"),
    [
        ({"subsample": 0.7, "seed": 1}, ROW_COUNT, "cause: row sampling, with subsample near 0."),
        ({"weights": WEIGHTS}, ROW_COUNT, "missing row weights"),
        ({}, 500, "cause: other rows. The first tree saw 600, and the table has 500"),
        ({"obj": compute_custom_gradients}, ROW_COUNT, "a custom objective"),
    ],
)
def test_mismatch_is_diagnosed_and_stored_statistics_are_kept(objective, case, rows, cause):
    booster, _, y = train_booster(objective=objective, **case)
    run = xgb_edu.from_xgboost(booster.save_raw(), X[:rows], y[:rows])
    assert cause in run.origin.verdict and "approximate" in run.origin.verdict and not run.origin.agrees
    stored_nodes = booster.trees_to_dataframe().query("Tree == 3")
    assert [node.H for node in run.trees[3].reachable_nodes] == pytest.approx(stored_nodes.Cover.tolist())
    assert [
        node.value if node.is_leaf else node.split.gain for node in run.trees[3].reachable_nodes
    ] == pytest.approx(stored_nodes.Gain.tolist())
    assert (run.params.learning_rate, run.params.reg_lambda) == (0.17, 2.5)


def test_extra_rows_are_not_diagnosed_as_sampling():
    y = TARGETS["binary:logistic"]
    booster = xgboost.train(
        SETTINGS | {"objective": "binary:logistic"}, xgboost.DMatrix(X[:450], y[:450]), 30
    )
    assert "cause: other rows" in xgb_edu.from_xgboost(booster, X, y).origin.verdict


def test_wrong_targets_and_overrides_fail_verification():
    booster, _, y = train_booster()
    assert "other target values" in xgb_edu.from_xgboost(booster, X, y * 1.01).origin.verdict
    origin = xgb_edu.from_xgboost(booster, X, y, reg_lambda=9).origin
    assert not origin.agrees and "Given: λ = 9" in str(origin)


def test_release_is_inferred_from_verification_not_file_version():
    booster, _, y = train_booster(objective="multi:softprob")
    is_new = find_release(xgboost.__version__) == "3.5"
    file = json.loads(booster.save_raw("json")) | {"version": [3, 2 if is_new else 5, 0]}
    run = xgb_edu.from_xgboost(json.dumps(file).encode(), X, y)
    assert run.origin.agrees and (run.params.release == "3.5") == is_new


def test_early_stopping_follows_model_type():
    model = xgboost.XGBRegressor(
        n_estimators=99, early_stopping_rounds=3, learning_rate=0.9, missing=-9, n_jobs=1
    )
    marked_table = X.fillna(-9)
    model.fit(marked_table[:400], Y[:400], eval_set=[(marked_table[400:], Y[400:])], verbose=False)
    estimator_run, booster_run = (
        xgb_edu.from_xgboost(model, marked_table[:400], Y[:400]),
        xgb_edu.from_xgboost(model.get_booster()),
    )
    assert estimator_run.origin.agrees and booster_run.n_rounds == estimator_run.n_rounds + 3
    np.testing.assert_allclose(estimator_run.predict(marked_table), model.predict(marked_table), atol=1e-5)
    np.testing.assert_allclose(booster_run.predict(X), model.get_booster().inplace_predict(X), atol=1e-5)
    assert "best" in str(estimator_run.origin) and "as a Booster does" in str(booster_run.origin)
    assert f"Round {model.best_iteration + 1} was the best, and a scikit-learn" in str(booster_run.origin)


def test_one_hot_features_and_labels_match_unencoded_table():
    booster, matrix, y = train_booster(pd.get_dummies(TOWNS), objective="binary:logistic")
    raw_table = TOWNS.astype({"town": object}).assign(when=pd.Timestamp(0))
    run = xgb_edu.from_xgboost(booster, raw_table, np.array(["no", "yes"])[y])
    assert run.origin.agrees and "town is p" in run.feature_names and run.classes == ("no", "yes")
    np.testing.assert_allclose(run.predict(raw_table), booster.predict(matrix), atol=1e-6)
    with pytest.raises(ValueError, match="column 'b', which this table lacks"):
        xgb_edu.from_xgboost(booster, raw_table.drop(columns="b"), y)


def test_file_without_category_names_uses_category_codes():
    table = TOWNS.assign(town=TOWNS.town.cat.rename_categories([9, 5, 7, 30, 1, 2, 0]))
    booster, matrix, _ = train_booster(table)
    file = json.loads(booster.save_raw("json"))
    file["learner"]["gradient_booster"]["model"].pop("cats", None)
    run = xgb_edu.from_xgboost(json.dumps(file).encode())
    np.testing.assert_allclose(run.predict(table), booster.predict(matrix), atol=1e-5)


@pytest.mark.parametrize("rows", [ROW_COUNT, 8])
@pytest.mark.parametrize("labels", [("nein", "ja"), ("no", "yes")])
def test_positive_class_is_inferred_from_predictions(labels, rows):
    booster, matrix, y = train_booster(objective="binary:logistic")
    run = xgb_edu.from_xgboost(booster, X[:rows], np.array(labels)[y[:rows]])
    assert run.classes == labels and run.origin.agrees == (rows == ROW_COUNT)
    assert (run.predict_labels(X) == np.array(labels)[(booster.predict(matrix) > 0.5) * 1]).all()


@pytest.mark.parametrize("scale", [3, 2.37])
def test_row_sampling_is_diagnosed_with_scale_pos_weight(scale):
    booster, _, y = train_booster(objective="binary:logistic", subsample=0.8, scale_pos_weight=scale, seed=1)
    assert "cause: row sampling" in xgb_edu.from_xgboost(booster.save_raw(), X, y).origin.verdict


def read_recovery_note(booster):
    return "".join(
        note for note in xgb_edu.from_xgboost(booster.save_raw()).origin.notes if note.startswith("Recovered")
    )


def test_only_determined_params_are_reported_as_recovered():
    assert read_recovery_note(train_booster(alpha=0.75)[0]).endswith("η = 0.17, λ = 2.5, α = 0.75.")
    assert read_recovery_note(train_booster(max_depth=1, alpha=30)[0]).endswith("η = 0.17, λ = 2.5.")
    assert "max_delta_step" not in read_recovery_note(
        train_booster(objective="binary:logistic", rounds=2, **{"lambda": 0})[0]
    )
    for step, depth, reg_lambda in product([0.02, 0.1, 0.3, 0.6], [1, 2, 3], [0, 2.5]):
        booster = train_booster(max_delta_step=step, max_depth=depth, alpha=0.5, **{"lambda": reg_lambda})[0]
        true_values = {"η = 0.17", f"λ = {reg_lambda}", "α = 0.5", f"max_delta_step = {step}", ""}
        assert set(read_recovery_note(booster).partition(": ")[2][:-1].split(", ")) <= true_values


def test_recovered_monotone_constraint_names_its_feature():
    assert read_recovery_note(train_booster(monotone_constraints="(0,1,0)")[0]).endswith(
        "constraint to rise with “b”."
    )


@pytest.mark.parametrize("objective", ["reg:absoluteerror", "binary:logistic", "survival:cox"])
def test_model_without_gradients_predicts(objective, tmp_path):
    booster, matrix, y = train_booster(objective=objective)
    booster.save_model(file := tmp_path / ("model.ubj" if "logistic" in objective else "model.json"))
    run = xgb_edu.from_xgboost(file) if "logistic" in objective else xgb_edu.from_xgboost(file, X, y)
    np.testing.assert_allclose(run.predict(X), booster.predict(matrix), rtol=1e-5, atol=1e-6)
    assert run.importance("total_gain")[0] == pytest.approx(
        booster.get_score(importance_type="total_gain")["a"]
    )
    with pytest.raises(ValueError, match="no g, h or rival splits"):
        run.sweep(0, "", "a")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"booster": "gblinear"}, "linear"),
        ({"booster": "dart", "rate_drop": 0.5}, "DART"),
        ({"num_parallel_tree": 2}, "parallel"),
        ({"objective": "multi:softprob", "multi_strategy": "multi_output_tree"}, "vector leaves"),
    ],
)
def test_unsupported_model_type_error_names_the_type(settings, message):
    with pytest.raises(ValueError, match=message):
        xgb_edu.from_xgboost(train_booster(**settings)[0])


def test_pickle_cyclic_tree_and_oversized_file_are_rejected():
    booster = train_booster(rounds=1)[0]
    file = json.loads(booster.save_raw("json"))
    file["learner"]["gradient_booster"]["model"]["trees"][0]["left_children"][1] = 0
    for data, message in (
        (pickle.dumps(booster), "save_model"),
        (json.dumps(file).encode(), "cycle"),
        (b" " * 50_000_001, "50 MB"),
    ):
        with pytest.raises(ValueError, match=message):
            xgb_edu.from_xgboost(data)


def iterate_json_entries(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from iterate_json_entries(value[key])


def test_corrupt_json_loads_or_raises_value_error():
    booster, _, y = train_booster(TOWNS, rounds=2, max_depth=2)
    data, rng, rejected_count = bytes(booster.save_raw("json")), np.random.default_rng(1), 0
    for end in rng.integers(len(data), size=30):
        with pytest.raises(ValueError, match="truncated"):
            xgb_edu.from_xgboost(data[:end])
    corrupt_values = [
        None,
        -1,
        0,
        1.5,
        10**30,
        1e38,
        float("nan"),
        "x",
        "-1",
        "99999999999",
        [],
        {},
        [[1]],
        True,
    ]
    for _ in range(400):
        file = json.loads(data)
        entries = list(iterate_json_entries(file))
        container, key = entries[rng.integers(len(entries))]
        container[key] = corrupt_values[rng.integers(len(corrupt_values))]
        try:
            xgb_edu.from_xgboost(json.dumps(file).encode(), TOWNS, y).predict(TOWNS)
        except ValueError:
            rejected_count += 1
    assert 100 < rejected_count < 400


@pytest.mark.parametrize("has_table", [True, False])
@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob"])
def test_contributions_match_xgboost_with_categories_and_sampling(objective, has_table):
    booster, matrix, y = train_booster(TOWNS, objective=objective, subsample=0.8)
    run = xgb_edu.from_xgboost(booster, TOWNS, y) if has_table else xgb_edu.from_xgboost(booster)
    assert run.importance("weight")[-1] > 0
    expected = booster.predict(matrix, pred_contribs=True)
    np.testing.assert_allclose(run.contributions(TOWNS), expected, atol=1e-5)


@pytest.mark.parametrize("padding_format", ["{}", " {}", "{} "])
def test_padded_names_and_numeric_dummies_match(padding_format):
    raw_table = TOWNS.astype({"town": object}).assign(
        floor=np.where(Y > 2, np.nan, Y > 0.5), town_p=Y.round()
    )
    raw_table["town"] = raw_table.town.replace(
        {"p": "p_q"}
    )  # This dummy's name starts with that of the column town_p.
    padded_table = (
        raw_table.assign(town=" " + raw_table.town).rename(columns=padding_format.format)
        if padding_format != "{}"
        else raw_table
    )
    booster, matrix, y = train_booster(
        pd.get_dummies(padded_table, columns=[padding_format.format("town"), padding_format.format("floor")])
    )
    for table in (raw_table, padded_table):
        run = xgb_edu.from_xgboost(booster, table, y)
        assert run.origin.agrees
        np.testing.assert_allclose(run.predict(table), booster.predict(matrix), atol=1e-6)


def test_derived_column_is_not_matched_as_category():
    booster, _, y = train_booster(X.assign(a_squared=X.a**2))
    with pytest.raises(ValueError, match="column 'a_squared', which this table lacks"):
        xgb_edu.from_xgboost(booster, X, y)


def test_params_are_not_recovered_from_fully_clipped_leaves():
    booster, _, _ = train_booster(rounds=3, max_depth=1, max_delta_step=0.01)
    assert "Assumed, as the trees do not tell: η" in str(xgb_edu.from_xgboost(booster.save_raw()).origin)


def test_matching_ignores_case_unless_model_names_differ_by_case():
    table = TOWNS.assign(town=TOWNS.town.cat.rename_categories({"q": "P"}))
    booster, matrix, y = train_booster(pd.get_dummies(table))
    assert xgb_edu.from_xgboost(booster, table.rename(columns=str.upper), y).origin.agrees
    row_mask = (table.town != "P").to_numpy()
    run = xgb_edu.from_xgboost(booster, table[row_mask].astype({"town": object}), y[row_mask])
    np.testing.assert_allclose(run.predict(table), booster.predict(matrix), atol=1e-6)
    with pytest.raises(ValueError, match="column 'A', which this table lacks"):
        xgb_edu.from_xgboost(train_booster(X.assign(A=X.b))[0], X, y)
