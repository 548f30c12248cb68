"""Input from other libraries (pandas, Polars, Arrow, SciPy), and export to XGBoost."""

import copy
import json
import pickle
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from scipy import sparse

import xgb_edu
from xgb_edu.analysis import train_lesson
from xgb_edu.data.builtin import load
from xgb_edu.engine.releases import find_release

STUMP = {"n_estimators": 1, "max_depth": 1, "learning_rate": 1, "reg_lambda": 0}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3)).astype(np.float32)
Y = X[:, 0] + X[:, 1] * X[:, 2]
CLASS_INDICES = np.digitize(Y, [-1, 0.8])


def load_export(run):
    return xgboost.Booster(model_file=bytearray(json.dumps(run.to_xgboost(), ensure_ascii=False).encode()))


@pytest.mark.parametrize(
    "training_values", [[True, False], pd.Categorical([True, False]), pd.Categorical([1, 0])]
)
@pytest.mark.parametrize(
    "prediction_values", [[True, False], [1, 0], [1.0, 0.0], pd.array([1, 0]), pd.Categorical([1, 0])]
)
def test_booleans_and_zero_one_values_are_equivalent(training_values, prediction_values):
    run = xgb_edu.train(pd.DataFrame({"on": training_values}), [10, 0], **STUMP)
    table = pd.DataFrame({"on": prediction_values})
    original_table = table.copy()
    assert run.predict(table).tolist() == [10, 0]
    pd.testing.assert_frame_equal(table, original_table)


def test_missing_value_in_boolean_column_stays_missing():
    run = xgb_edu.train(pd.DataFrame({"on": [True, False, None]}), [10, 0, 10], **STUMP)
    assert run.predict(pd.DataFrame({"on": [1, 0, np.nan]})) == pytest.approx([10, 0, 10], abs=1e-5)


@pytest.mark.parametrize(
    ("training_values", "prediction_values"),
    [([True, False], [2, 0]), ([True, False], ["yes", "no"]), (["yes", "no"], [1, 0])],
)
def test_column_with_different_type_is_rejected(training_values, prediction_values):
    run = xgb_edu.train(pd.DataFrame({"on": training_values}), [10, 0], **STUMP)
    with pytest.raises(ValueError, match=r"Column 'on' held .* in training"):
        run.predict(pd.DataFrame({"on": prediction_values}))


@pytest.mark.parametrize("labels", [[1, 2, 3], [-1, 0, 1], [0, 2, 100], [1.0, 2.0, 3.0]])
def test_nonconsecutive_integers_are_class_labels(labels):
    y = np.array(labels)[CLASS_INDICES]
    release = find_release(xgboost.__version__)
    run = xgb_edu.train(
        X, y, objective="multi:softprob", n_estimators=4, eval_set=(X[:5], y[:5]), release=release
    )
    xgboost_model = xgboost.XGBClassifier(n_estimators=4, tree_method="exact", n_jobs=1).fit(X, CLASS_INDICES)
    np.testing.assert_allclose(run.predict(X), xgboost_model.predict_proba(X), atol=1e-5)
    assert run.predict_labels(X).tolist() == np.array(labels)[xgboost_model.predict(X)].tolist()
    assert run.held_out.y.tolist() == CLASS_INDICES[:5].tolist()


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table, pa.record_batch])
def test_polars_and_arrow_tables_keep_column_names(table):
    columns = {
        "a": X[:, 0].tolist(),
        "b": [None, *X[1:, 1].tolist()],
        "kind": ["pqr"[class_index] for class_index in CLASS_INDICES],
    }
    run, pandas_run = (
        xgb_edu.train(make_table(columns), Y, n_estimators=3) for make_table in (table, pd.DataFrame)
    )
    assert run.feature_names == ("a", "b", "kind is p", "kind is q", "kind is r")
    for model in (run, pandas_run):
        assert (
            model.predict(table(dict(reversed(columns.items())))) == pandas_run.predict(pandas_run.train.X)
        ).all()


def test_polars_target_is_accepted_and_lazy_frame_is_rejected():
    run = xgb_edu.train(
        X, pl.Series("size", ["sml"[class_index] for class_index in CLASS_INDICES]), n_estimators=1
    )
    assert (run.schema.target, run.classes) == ("size", ("l", "m", "s"))
    with pytest.raises(ValueError, match="collect"):
        xgb_edu.train(pl.LazyFrame({"a": [1, 2]}), [1, 2])


def test_integer_ambiguous_between_name_and_index_is_rejected():
    run = xgb_edu.train(pd.DataFrame(X, columns=[2, 1, 2020]), Y, forced={(0, ""): ("2", 9.0)}, **STUMP)
    with pytest.raises(ValueError, match="'2' or '2020'"):
        run.sweep(0, "", 2)
    for feature, index in (("2", 0), (0, 0), (1, 1), (2020, 2)):
        assert run.sweep(0, "", feature).threshold[0] == np.sort(X[:, index])[:2].mean()
    assert set(run.candidate_table().feature) == {"2", "1", "2020"}
    assert "one side empty" in run.unapplied[0, ""]
    assert run.plot_split(feature="2020").axes


@pytest.mark.parametrize("copy_run", [lambda run: pickle.loads(pickle.dumps(run)), copy.copy, copy.deepcopy])
@pytest.mark.parametrize("settings", [{"tree_method": "hist"}, {"loss": "log(cosh(y - m))"}])
def test_run_round_trips_through_pickle_and_copy(copy_run, settings):
    table = pd.DataFrame(X, columns=list("abc")).assign(on=Y > 0)
    forced = {(0, ""): ("a", 0.25), (7, ""): ("a", 0)}
    run = xgb_edu.train(table, Y, eval_set=(table, Y), n_estimators=2, forced=forced, **settings)
    expected_output = repr(run.step("0.root")), dict(run.unapplied)  # This also fills the caches.
    copied_run = copy_run(run)
    assert (copied_run.predict(table.iloc[:, ::-1]) == run.predict(table)).all()
    assert (copied_run.sweep(1, "", "b").gain == run.sweep(1, "", "b").gain).all()
    assert (repr(copied_run.step("0.root")), copied_run.unapplied) == expected_output
    assert "<svg" in copied_run.trees[1]._repr_mimebundle_()["text/html"]
    assert not copied_run.g.flags.writeable
    assert not copied_run.node(1, "").feature_gains.flags.writeable
    with pytest.raises(TypeError):
        copied_run.trees[0].nodes[""] = None


def test_sklearn_style_arguments_match_xgboost_early_stopping():
    settings = {"n_estimators": 60, "early_stopping_rounds": 3, "n_jobs": -1, "random_state": None}
    eval_arguments = {"eval_set": [(X[:60], Y[:60]), (X[60:], Y[60:])]}
    xgboost_model = xgboost.XGBRegressor(tree_method="exact", **settings).fit(
        X[:60], Y[:60], verbose=False, **eval_arguments
    )
    run = xgb_edu.train(X[:60], Y[:60], **settings, **eval_arguments)
    assert (run.best_round, run.n_rounds) == (
        xgboost_model.best_iteration + 1,
        xgboost_model.get_booster().num_boosted_rounds(),
    )


@pytest.mark.parametrize("y", [[5, 6], [[5], [6]]])
def test_two_row_eval_set_is_not_parsed_as_two_pairs(y):
    rows = [[1, 2], [3, 4]]
    for eval_set in ((rows, y), [rows, y], [(rows, y)], [(rows, [0, 0]), (rows, y)]):
        assert xgb_edu.train(rows, [0, 1], eval_set=eval_set, **STUMP).held_out.y.tolist() == [5, 6]


@pytest.mark.parametrize("sparse_type", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_sparse_absent_cells_are_missing_and_stored_zeros_are_not(sparse_type):
    matrix = sparse.csr_matrix(np.where(np.abs(X) > 0.5, X, 0))
    matrix.data[::5] = 0
    run = xgb_edu.train(sparse_type(matrix), Y, n_estimators=4)
    xgboost_model = xgboost.XGBRegressor(n_estimators=4, tree_method="exact", n_jobs=1).fit(matrix, Y)
    np.testing.assert_allclose(run.predict(sparse_type(matrix)), xgboost_model.predict(matrix), atol=1e-5)


def test_oversized_sparse_matrix_is_rejected():
    with pytest.raises(ValueError, match="stores absent cells too"):
        xgb_edu.train(sparse.coo_matrix((10**6, 10**6)), [0, 1])


def test_export_has_sanitized_feature_names():
    table = pd.DataFrame(X, columns=["größe", "b [m]", "b (m)"])
    run = xgb_edu.train(table, Y, n_estimators=3)
    booster = load_export(run)
    assert booster.feature_names == ["größe", "b (m)", "b (m)_"]
    table.columns = booster.feature_names
    np.testing.assert_allclose(booster.predict(xgboost.DMatrix(table)), run.predict(X), atol=1e-5)
    with pytest.raises(ValueError, match="feature_names mismatch"):
        booster.predict(xgboost.DMatrix(table.iloc[:, ::-1]))


def test_exported_base_score_has_at_most_nine_digits():
    run = xgb_edu.train(X, Y, **STUMP)
    text = run.to_xgboost()["learner"]["learner_model_param"]["base_score"]
    assert len(Decimal(text).as_tuple().digits) <= 9
    assert np.float32(text) == run.base_score[0]


def test_multiclass_export_has_one_base_score():
    run = xgb_edu.train(X, CLASS_INDICES, objective="multi:softprob", n_estimators=3)
    assert float(run.to_xgboost()["learner"]["learner_model_param"]["base_score"]) == 0
    for rounds in (1, 3):
        xgboost_margins = load_export(run).predict(
            xgboost.DMatrix(X), output_margin=True, iteration_range=(0, rounds)
        )
        np.testing.assert_allclose(xgboost_margins, run.predict(X, True, rounds), atol=1e-6)


@pytest.mark.parametrize("method", ["exact", "hist"])
def test_forced_split_keeps_its_threshold(method):
    run = xgb_edu.train(
        [[10], [20], [25], [35]], [0, 0, 8, 8], forced={(0, ""): (0, 21)}, tree_method=method, **STUMP
    )
    assert run.node(0, "").split.threshold == 21
    assert run.predict([[20.9], [21], [22]]).tolist() == [0, 8, 8]
    assert load_export(run).predict(xgboost.DMatrix([[20.9], [21]])).tolist() == [0, 8]
    assert "You forced x0 < 21, with a gain of 64." in repr(run.step("0.root"))
    assert run.sweep(0, "", 0).match_split(run.node(0, "").candidate).tolist() == [False, True, False]


@pytest.mark.parametrize("held_out", [False, True])
def test_row_error_reports_dataset_row_number(held_out):
    dataset = load("curve")
    row = np.flatnonzero(dataset.is_held_out == held_out)[-1]
    y = np.abs(dataset.y) + 1
    y[row] = -1
    with pytest.raises(
        ValueError, match=f"{'validation' if held_out else 'training'} row {row + 1}, where y = -1"
    ):
        train_lesson(replace(dataset, y=y), {"loss": "(m - sqrt(y))^2", "base_score": 0})
