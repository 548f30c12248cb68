"""Test the reading of the learning curves, and the noise estimate behind it."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import xgb_edu
from xgb_edu.analysis.scoring import Scorer


def create_rows(task, seed, row_count=600, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, 4))
    y = 2 * X[:, 0] + np.sign(X[:, 1]) + noise * rng.normal(size=row_count)
    return X, y if task == "regression" else (y > 0).astype(int)


def train_run(task, noise=1.0, **params):
    objective = "reg:squarederror" if task == "regression" else "binary:logistic"
    rows, held_out_rows = (create_rows(task, seed, noise=noise) for seed in (0, 1))
    return xgb_edu.train(*rows, eval_set=held_out_rows, objective=objective, tree_method="hist", **params)


@pytest.mark.parametrize("task", ["regression", "binary"])
@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"n_estimators": 15, "learning_rate": 0.03, "max_depth": 2}, "underfitting"),
        ({"n_estimators": 15, "gamma": 1e6}, "underfitting"),
        ({"n_estimators": 60, "learning_rate": 0.6, "max_depth": 6, "noise": 3}, "overfitting"),
        ({"n_estimators": 25, "max_depth": 2}, "neither"),
        ({"n_estimators": 200, "max_depth": 2, "early_stopping_rounds": 5}, "neither"),
    ],
)
def test_clear_cases_get_their_verdict(task, params, expected):
    assert train_run(task, **params).diagnose_fit().verdict == expected


def test_memorizing_in_one_round_is_overfitting():
    run = train_run("regression", noise=3, n_estimators=1, learning_rate=1, max_depth=20, reg_lambda=0)
    assert run.diagnose_fit().verdict == "overfitting"


def test_curves_use_the_eval_metric():
    run = train_run("binary", noise=3, n_estimators=30, learning_rate=0.6, eval_metric="auc")
    report = run.diagnose_fit()
    X, y = run.held_out
    expected = [roc_auc_score(y, run.predict(X, rounds=rounds)) for rounds in range(31)]
    np.testing.assert_allclose(report.held_out, expected)
    assert (report.metric, report.best_round, report.verdict) == ("auc", np.argmax(expected), "overfitting")
    assert f"best round: {report.best_round}" in report._repr_html_()


def test_report_asks_for_a_missing_validation_set():
    report = xgb_edu.train(*create_rows("regression", 0), n_estimators=3).diagnose_fit()
    assert (report.verdict, report.best_round) == (None, None)
    assert "eval_set" in repr(report)


def test_loss_noise_matches_a_paired_t_test():
    run = train_run("regression", n_estimators=10)
    y, margins = run.held_out.y, run.held_out_margins[[5, 10]]
    scorer = Scorer(run, "loss", y, None)
    improvement = scorer.compute_improvement(*map(scorer.evaluate_margin, margins), comparison_count=10)
    losses = [run.loss.value(y, margin.astype(float)) for margin in margins]
    lower_bound = stats.ttest_rel(*losses, alternative="greater").confidence_interval(0.995).low
    assert improvement.amount - improvement.noise == pytest.approx(lower_bound)


def test_auc_noise_matches_a_paired_bootstrap():
    run = train_run("binary", noise=3, n_estimators=20)
    y, margins = run.held_out.y, run.held_out_margins[[3, 20]]
    scorer = Scorer(run, "auc", y, None)
    noise = scorer.compute_improvement(*map(scorer.evaluate_margin, margins)).noise
    differences = [
        roc_auc_score(y[rows], margins[1, rows, 0]) - roc_auc_score(y[rows], margins[0, rows, 0])
        for rows in np.random.default_rng(0).integers(len(y), size=(100, len(y)))
    ]
    assert noise == pytest.approx(1.645 * np.std(differences), rel=0.35)
