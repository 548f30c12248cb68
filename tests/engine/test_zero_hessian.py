"""Splits with H = 0 on one side, which only min_child_weight=0 allows."""

import numpy as np
import pytest
import xgboost

import xgb_edu
from xgb_edu.engine.losses import SquaredError


class ZeroHessianLoss(SquaredError):
    def gradients(self, y, margin):
        return np.sign(margin - y[:, None]), (y[:, None] < 5).astype(margin.dtype)


@pytest.mark.parametrize("method", ["exact", "hist"])
@pytest.mark.parametrize("seed", range(12))
def test_zero_hessian_side_matches_xgboost(method, seed):
    X = np.arange(12.0)[:, None]
    y = np.random.default_rng(seed).choice([-3.0, 3, 9], len(X))
    y[[0, -1]] = 9, -3  # h = 0 on the left; XGBoost's exact scan must start at a row with h > 0
    loss = ZeroHessianLoss()
    settings = {"tree_method": method, "min_child_weight": 0, "max_depth": 1, "base_score": 0}
    g, h = loss.gradients(y, np.zeros((len(y), 1)))
    matrix = xgboost.DMatrix(X, y)
    booster = xgboost.train(settings, matrix, 1, obj=lambda *_: (g, h))
    run = xgb_edu.train(X, y, loss=loss, n_estimators=1, **settings)
    assert run.predict(X) == pytest.approx(booster.predict(matrix))
