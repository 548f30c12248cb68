"""The row and round limits of experiments."""

import numpy as np

from xgb_edu.data import builtin
from xgb_edu.data.dataset import Dataset, Feature
from xgb_edu.training.budget import compute_round_budget, downsample_dataset

CURVE = builtin.load("curve")


def test_downsampling_keeps_rare_classes_and_round_budget_is_bounded():
    y = np.append(np.zeros(50_000), np.arange(1, 30))
    sample = downsample_dataset(
        Dataset("upload", "", y[:, None], y, (Feature("x"),), "y", tuple(map(str, range(30)))), 500, 40_000
    )
    assert (len(sample.y), len(set(sample.y))) == (500, 30)
    assert (sample.X[:, 0] == sample.y).all()
    assert compute_round_budget(sample, 150, 10**9) == 5
    assert downsample_dataset(CURVE, 500, 40_000) is CURVE
