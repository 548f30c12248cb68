"""`eval_metric`, `Run.best_round` and `Run.compute_metric`, against XGBoost."""

import pickle

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose

import xgb_edu
from tests.rendered_scene import RenderedScene
from xgb_edu.engine.errors import InputError
from xgb_edu.engine.metrics import METRIC_NAMES
from xgb_edu.engine.params import Params
from xgb_edu.interop.installed import find_installed_release
from xgb_edu.training.fit import FitOptions, fit_booster, resolve_loss, validate_rows

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 3)).astype(np.float32)
SIGNAL = X[:, 0] + X[:, 1] * X[:, 2] + RNG.normal(size=240)
WEIGHTS = RNG.integers(0, 4, size=240).astype(np.float32)
AMOUNTS = 1 + np.exp(SIGNAL / 3)
TARGETS = {
    "binary:logistic": (SIGNAL > 0).astype(int),
    "multi:softprob": np.digitize(SIGNAL, [-1, 0.5]),
    "reg:logistic": 1 / (1 + np.exp(-3 * SIGNAL)),
    "count:poisson": AMOUNTS.round(),
}
TRAIN, VALIDATION = slice(160), slice(160, None)
SETTINGS = {"max_depth": 2, "learning_rate": 0.5, "tree_method": "exact", "huber_slope": 2}
METRIC_CASES = [
    *(("reg:squarederror", name) for name in ("rmse", "mae", "mape", "rmsle", "mphe")),
    *(("count:poisson", name) for name in ("poisson-nloglik", "gamma-deviance", "tweedie-nloglik@1.2")),
    *(("binary:logistic", name) for name in ("logloss", "error", "error@0.7", "auc", "aucpr", "rmse")),
    *(("multi:softprob", name) for name in ("mlogloss", "merror", "auc", "aucpr")),
    ("reg:logistic", "logloss"),
]
DEFAULT_CASES = [
    (objective, None)
    for objective in (*TARGETS, "reg:squarederror", "reg:pseudohubererror", "reg:gamma", "reg:tweedie")
]
pytestmark = pytest.mark.filterwarnings("ignore:(?s).*are not used")


def train_run(objective, **settings):
    y = TARGETS.get(objective, AMOUNTS)
    defaults = SETTINGS | {"n_estimators": 40, "eval_set": (X[VALIDATION], y[VALIDATION])}
    return xgb_edu.train(
        X[TRAIN], y[TRAIN], objective=objective, release=find_installed_release(), **defaults | settings
    )


def train_booster(objective, metric, weights=None, **arguments):
    """Return XGBoost's booster, and the last metric's values on the training and the validation rows."""
    y, results = TARGETS.get(objective, AMOUNTS), {}
    matrices = [
        (
            xgboost.DMatrix(X[rows], y[rows], weight=None if weights is None else weights[rows], nthread=1),
            name,
        )
        for rows, name in ((TRAIN, "train"), (VALIDATION, "validation"))
    ]
    settings = SETTINGS | {"objective": objective, "nthread": 1} | ({"eval_metric": metric} if metric else {})
    if objective == "multi:softprob":
        settings["num_class"] = 3
    booster = xgboost.train(
        settings, matrices[0][0], evals=matrices, evals_result=results, verbose_eval=False, **arguments
    )
    return booster, [list(curves.values())[-1] for curves in results.values()]


def test_cases_cover_every_metric():
    tested_names = {name.partition("@")[0] for _, name in METRIC_CASES}
    assert tested_names == {name.partition("@")[0] for name in METRIC_NAMES}


@pytest.mark.parametrize(
    ("objective", "metric"), [*METRIC_CASES, *DEFAULT_CASES, ("binary:logistic", ["logloss", "error"])]
)
def test_early_stopping_matches_xgboost(objective, metric):
    run = train_run(objective, eval_metric=metric, early_stopping_rounds=3)
    booster, curves = train_booster(objective, metric, num_boost_round=40, early_stopping_rounds=3)
    assert (run.best_round, run.n_rounds) == (booster.best_iteration + 1, booster.num_boosted_rounds())
    assert run.n_rounds < 40
    if metric:
        assert_allclose(np.array(run.compute_metric(run.params.eval_metric))[:, 1:], curves, rtol=2e-5)


@pytest.mark.parametrize(("objective", "metric"), METRIC_CASES)
def test_weighted_metric_matches_xgboost(objective, metric):
    params = Params(objective, 5, eval_metric=metric, release=find_installed_release(), **SETTINGS)
    y, loss = TARGETS.get(objective, AMOUNTS), resolve_loss(None, params)
    rows, weights = validate_rows(X[TRAIN], y[TRAIN], loss), WEIGHTS + 0.5
    held_out = validate_rows(X[VALIDATION], y[VALIDATION], loss, rows)
    record = fit_booster(rows, held_out, loss, params, FitOptions((weights[TRAIN], weights[VALIDATION])))
    run = xgb_edu.Run._from_record(record, train_run(objective, n_estimators=1).schema)
    _, curves = train_booster(objective, metric, weights, num_boost_round=5)
    assert_allclose(np.array(run.compute_metric(metric))[:, 1:], curves, rtol=2e-5)
    assert run.best_round == 1 + (np.argmax if "auc" in metric else np.argmin)(curves[1])


@pytest.mark.parametrize(
    ("objective", "settings", "message"),
    [
        ("binary:logistic", {"eval_metric": "ndcg"}, "eval_metric must be .*auc.*got 'ndcg'"),
        ("binary:logistic", {"eval_metric": train_run}, "got <function train_run"),
        ("reg:tweedie", {"eval_metric": "tweedie-nloglik@1.0"}, "got 'tweedie-nloglik@1.0'"),
        ("binary:logistic", {"eval_metric": "merror"}, "merror does not fit this binary task"),
        ("multi:softprob", {"eval_metric": "rmse"}, "rmse does not fit this multiclass task"),
        ("reg:squarederror", {"eval_metric": "auc"}, "auc does not fit this regression task"),
        ("binary:logistic", {"eval_metric": "auc", "eval_set": (X[:2], [1, 1])}, "class 0 .* has none"),
        ("multi:softprob", {"eval_metric": "aucpr", "eval_set": (X[:2], [0, 1])}, "class 2 .* has none"),
        ("reg:squarederror", {"eval_metric": "mape", "eval_set": (X[:2], [0, 1])}, "divides by the target"),
        ("reg:squarederror", {"eval_metric": "rmsle", "eval_set": (X[:2], [-3, 1])}, "above -1.* -3 and"),
    ],
)
def test_invalid_metric_error_names_the_cause(objective, settings, message):
    with pytest.raises(InputError, match=message):
        train_run(objective, early_stopping_rounds=3, **settings)


def test_metric_without_effect_is_accepted():
    assert train_run("binary:logistic", eval_metric=train_run).params.eval_metric is None
    run = train_run("multi:softprob", eval_metric="logloss", eval_set=None, n_estimators=2)
    assert [len(curve) for curve in run.compute_metric("merror")] == [3, 0]


def test_typed_loss_follows_metric():
    settings = {"eval_metric": "mae", "early_stopping_rounds": 3}
    typed_run = train_run("reg:squarederror", loss="(y - m)**2 / 2", **settings)
    booster, _ = train_booster("reg:squarederror", "mae", num_boost_round=40, early_stopping_rounds=3)
    assert (typed_run.best_round, typed_run.n_rounds) == (
        booster.best_iteration + 1,
        booster.num_boosted_rounds(),
    )


def test_pickle_without_eval_metric_keeps_best_round_of_mean_loss():
    run = train_run("reg:logistic", learning_rate=0.7)
    loss_round = 1 + run.held_out_loss[1:].argmin()
    assert pickle.loads(pickle.dumps(run)).best_round == run.best_round != loss_round
    create_instance, arguments, state = run.__reduce__()
    del state["params"]["settings"]["eval_metric"]
    restored_run = create_instance(*arguments)
    restored_run.__setstate__(state)
    assert restored_run.best_round == loss_round


def test_summary_names_metric():
    run = train_run("binary:logistic", eval_metric="auc", early_stopping_rounds=3)
    assert f"validation metric (auc) is best after round {run.best_round}." in run._repr_html_()


def test_player_and_sidebar_name_metric():
    url = "train?dataset=moons&eval_metric=error@0.7&early_stopping_rounds=2&n_estimators=60"
    run = RenderedScene(url).context.lesson.run
    rendered = RenderedScene(f"{url}&step={run.n_rounds - 1}.update")
    assert f"metric (error@0.7) has not improved since round {run.best_round}." in rendered.get_text()
    assert 'value="aucpr"' in rendered.panels["sidebar"]
    assert 'value="merror"' not in rendered.panels["sidebar"]


def test_url_metric_of_another_task_is_refused():
    assert set(RenderedScene("train?dataset=curve&eval_metric=auc&gamma=2").frame["refused"]) == {
        "eval_metric"
    }
