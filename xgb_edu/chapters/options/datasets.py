"""Variants of the apartments dataset, and synthetic datasets with one feature."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...data import builtin
from ...data.dataset import Dataset, Feature

APARTMENTS = builtin.load("flats")
AREA, BASE_SCORE = APARTMENTS.X[:, 0], float(APARTMENTS.y.mean())
# These settings train one tree without shrinkage or regularization, so that a leaf's T* is −G / H.
UNREGULARIZED_SETTINGS: dict[str, Any] = {
    "n_estimators": 1,
    "learning_rate": 1.0,
    "reg_lambda": 0.0,
    "min_child_weight": 0.0,
}
FIGURE_HEIGHT = 430  # This height in pixels leaves space for one formula line.


def create_basement_dataset(rents: ArrayLike) -> Dataset:
    """Return the apartments with the targets `rents`, and with the largest one on floor −1."""
    X = APARTMENTS.X.copy()
    X[-1, 1] = -1
    return replace(
        APARTMENTS,
        X=X,
        y=np.asarray(rents, float),
        settings=UNREGULARIZED_SETTINGS | {"base_score": BASE_SCORE},
    )


def create_single_feature_dataset(
    x: ArrayLike, y: ArrayLike, classes: tuple[str, ...] = (), codes: tuple[str, ...] = ()
) -> Dataset:
    X, features = np.asarray(x, float)[:, None], (Feature("x", codes=codes),)
    return Dataset(
        "made-up", "Made up", X, np.asarray(y, float), features, "y", classes, settings=UNREGULARIZED_SETTINGS
    )
