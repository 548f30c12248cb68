"""The verdict and the recovered settings, on models whose training is known."""

import gzip
import json

import numpy as np
import pytest
import xgboost
from scipy import sparse

import xgb_edu
from tests.interop.models.make_bounded import BOUNDED_CASES, BOUNDED_MODELS_PATH, make_count_data

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 4)).astype(np.float32)
SIGNAL = 2 * X[:, 0] - X[:, 1] + rng.normal(size=200)
TARGETS = {
    "reg:squarederror": SIGNAL,
    "binary:logistic": (SIGNAL > 0) * 1,
    "multi:softprob": np.digitize(SIGNAL, [-1, 1]),
    "count:poisson": rng.poisson(np.exp(SIGNAL / 3)),
}


def train_booster(matrix, objective="reg:squarederror", params=None, **options):
    class_count = {"num_class": 3} if objective == "multi:softprob" else {}
    params = {"objective": objective, "max_depth": 3, "nthread": 1} | class_count | (params or {})
    return xgboost.train(params, matrix, 8, **options)


@pytest.mark.parametrize("case", BOUNDED_CASES)
def test_alpha_is_recovered_from_bounded_models_of_3_2(case):
    model = json.loads(gzip.decompress(BOUNDED_MODELS_PATH.read_bytes()))[case]
    run = xgb_edu.from_xgboost(model.encode(), *make_count_data())
    assert run.origin.agrees, str(run.origin)
    expected = tuple(BOUNDED_CASES[case][name] for name in ("eta", "lambda", "alpha"))
    assert (run.params.learning_rate, run.params.reg_lambda, run.params.reg_alpha) == expected


@pytest.mark.parametrize("max_depth", [2, 6])
@pytest.mark.parametrize("objective", TARGETS)
def test_train_test_split_is_distinguished_from_row_sampling(objective, max_depth):
    y, params = TARGETS[objective], {"max_depth": max_depth}
    split_booster = train_booster(xgboost.DMatrix(X[:150], y[:150]), objective, params)
    verdict = xgb_edu.from_xgboost(split_booster, X, y).origin.verdict
    assert "cause: other rows" in verdict and "test rows" in verdict and "row sampling" not in verdict
    sampled_booster = train_booster(xgboost.DMatrix(X, y), objective, params | {"subsample": 0.75, "seed": 1})
    assert "cause: row sampling" in xgb_edu.from_xgboost(sampled_booster.save_raw(), X, y).origin.verdict


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic", "count:poisson"])
def test_base_margin_is_named(objective):
    matrix = xgboost.DMatrix(X, TARGETS[objective], base_margin=np.linspace(-1, 1, len(X)))
    verdict = xgb_edu.from_xgboost(train_booster(matrix, objective), X, TARGETS[objective]).origin.verdict
    assert "base_margin" in verdict and "cause: row sampling" not in verdict


@pytest.mark.parametrize("marker", [-999, 9999, 0])
def test_missing_value_marker_is_identified(marker):
    marked_X, y = X.copy(), SIGNAL.copy()
    marked_X[::4, 0], y[::4] = marker, -8 if marker > 0 else 8
    matrix = (
        xgboost.DMatrix(marked_X, y, missing=marker)
        if marker
        else xgboost.DMatrix(sparse.csr_matrix(marked_X), y)
    )
    booster = train_booster(matrix)
    verdict = xgb_edu.from_xgboost(booster, marked_X, y).origin.verdict
    assert f"missing={marker}." in verdict and ("sparse" in verdict) == (marker == 0)
    assert xgb_edu.from_xgboost(booster, np.where(marked_X == marker, np.nan, marked_X), y).origin.agrees


@pytest.mark.parametrize(
    ("max_depth", "rates", "expected"),
    [
        (1, [0.3] * 4 + [0.05] * 4, "η varies: 0.3 in round 1, 0.05 in round 5."),
        (1, [0.4 * 0.5**index for index in range(8)], "Assumed, as the trees do not tell: η"),
        (4, [0.3] * 4 + [0.05] * 4, "η varies: 0.3 in round 1, 0.05 in round 5."),
        (4, [0.4 * 0.5**index for index in range(8)], "η varies: 0.4 in round 1, 0.2 in round 2"),
    ],
)
def test_changed_learning_rate_is_reported(rates, expected, max_depth):
    booster, matrix = None, xgboost.DMatrix(X, SIGNAL)
    for eta in rates:
        params = {"eta": eta, "max_depth": max_depth, "nthread": 1}
        booster = xgboost.train(params, matrix, 1, xgb_model=booster)
    origin = xgb_edu.from_xgboost(booster.save_raw(), X, SIGNAL).origin
    assert "an η that changed" in origin.verdict and expected in str(origin)
    assert "Recovered from the trees: η" not in str(origin)
    assert "an η that changed" in xgb_edu.from_xgboost(booster, X, SIGNAL).origin.verdict
