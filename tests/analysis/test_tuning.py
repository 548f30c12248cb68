"""Test the trials, their recommendation and the call that reproduces it."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.metrics import log_loss, mean_squared_error, roc_auc_score

import xgb_edu


def create_rows(seed, row_count=400):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(row_count, 3)), columns=["a", "b", "c"])
    return X, X.a * X.b + X.c + rng.normal(size=row_count)


def fit_call(code, X, y):
    return (
        eval(code, {"XGBClassifier": xgboost.XGBClassifier, "XGBRegressor": xgboost.XGBRegressor})
        .set_params(n_jobs=1)
        .fit(X, y)
    )


def test_every_call_reproduces_its_trial():
    (X, y), (X_valid, y_valid) = create_rows(0), create_rows(1)
    run = xgb_edu.train(X, y, eval_set=(X_valid, y_valid), n_estimators=8, max_depth=3, random_state=5)
    report = run.tune(metric="rmse")
    assert len(report.trials) == 16
    for trial in report.trials:
        model = fit_call(trial.code, X, y)
        assert model.get_params()[trial.name] in (trial.value, None)
        assert mean_squared_error(y_valid, model.predict(X_valid)) ** 0.5 == pytest.approx(
            trial.score, rel=1e-4
        )


def test_call_reproduces_early_stopping_on_categories_and_three_classes():
    tables = []
    for X, y in (create_rows(0), create_rows(1)):
        tables.append(
            (
                X.assign(c=pd.cut(X.c, [-9, -1, 0, 1, 9], labels=list("pqrs"), ordered=False)),
                np.digitize(y, [-1, 1]),
            )
        )
    run = xgb_edu.train(
        *tables[0],
        eval_set=tables[1],
        objective="multi:softprob",
        enable_categorical=True,
        early_stopping_rounds=2,
    )
    report = run.tune("max_depth", metric="mlogloss")
    X_valid, y_valid = tables[1]
    for trial in report.trials:
        probabilities = fit_call(trial.code, *tables[0]).predict_proba(X_valid)
        assert log_loss(y_valid, probabilities) == pytest.approx(trial.score, rel=1e-4)


def test_loaded_model_is_retrained_as_a_copy():
    (X, y), (X_valid, y_valid) = ((X, (y > 0).astype(int)) for X, y in (create_rows(0), create_rows(1, 2000)))
    model = xgboost.XGBClassifier(n_estimators=20, max_depth=1, subsample=0.8, random_state=3)
    model.set_params(n_jobs=1).fit(X, y)
    report = xgb_edu.from_xgboost(model, X, y, eval_set=(X_valid, y_valid)).tune(
        ["max_depth", "gamma"], "auc"
    )
    assert report.baseline_score == pytest.approx(roc_auc_score(y_valid, model.predict_proba(X_valid)[:, 1]))
    assert report.recommendation[:2] == ("max_depth", 3)  # Stumps cannot fit the product a·b.
    probabilities = fit_call(report.code, X, y).predict_proba(X_valid)[:, 1]
    assert roc_auc_score(y_valid, probabilities) == pytest.approx(report.recommendation.score)
    assert "retrained copies" in report._repr_html_()


def test_false_recommendations_are_rare():
    """The labels are independent of X, so every model's true AUC is 0.5."""
    recommendation_count = apparent_improvement_count = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        rows, held_out_rows = ((rng.normal(size=(100, 3)), rng.permutation(100) % 2) for _ in range(2))
        run = xgb_edu.train(*rows, eval_set=held_out_rows, objective="binary:logistic", n_estimators=3)
        report = run.tune(["max_depth", "subsample", "colsample_bytree"], "auc")
        recommendation_count += report.recommendation is not None
        apparent_improvement_count += any(trial.improvement > 0 for trial in report.trials)
    assert recommendation_count <= 2
    assert apparent_improvement_count >= 12


def test_rows_are_sampled_to_meet_the_budget():
    run = xgb_edu.train(*create_rows(0, 20_000), eval_set=create_rows(1), n_estimators=5, max_depth=2)
    messages = []
    report = run.tune("max_depth", max_seconds=0.02, progress=messages.append)
    assert report.row_count < 20_000
    assert f"{report.row_count:,} of 20,000 training rows" in repr(report)
    assert messages[-1] == "Training model 3 of 3: round 5"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"params": ["depth"]}, "params must be among"),
        ({"params": []}, "None of the names"),
        ({"metric": "auc"}, "does not fit"),
        ({"max_seconds": 0}, "max_seconds must be"),
        ({"max_seconds": 1e-6}, "exceeds the limit"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    run = xgb_edu.train(*create_rows(0), eval_set=create_rows(1), n_estimators=2)
    with pytest.raises(ValueError, match=message):
        run.tune(**arguments)


def test_typed_loss_has_no_call():
    run = xgb_edu.train(*create_rows(0), eval_set=create_rows(1), loss="sqrt(1+(y-m)^2)", n_estimators=2)
    report = run.tune("max_depth")
    assert report.code is None
    assert "no call to copy" in report._repr_html_()
