"""Regularizers for an overfitted model, and the strengths at which to try them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..engine.losses import LOSSES
from ..engine.params import DEFAULTS, MAX_VALUE
from ..engine.record import TrainingRecord

SAMPLING_RATES = (0.9, 0.75, 0.6, 0.5, 0.35, 0.2)


class Regularizer(NamedTuple):
    label: str
    steps: tuple[float, ...]  # From weakest to strongest; `list_strengths` defines their units.
    description: str


REGULARIZERS = {
    "reg_lambda": Regularizer(
        "L2 regularization (λ)",
        (1, 3, 10, 30, 100, 300, 1000),
        "L2 regularization adds λ (reg_lambda) to each leaf's H, which shrinks the leaf weights, "
        "most of all in leaves with few rows.",
    ),
    "gamma": Regularizer(
        "Minimum gain (gamma)",
        (0.01, 0.03, 0.1, 0.5, 3, 10),
        "A split is pruned if the gain that XGBoost reports is below gamma. Splits that only fit "
        "noise tend to have small gains.",
    ),
    "reg_alpha": Regularizer(
        "L1 regularization (α)",
        (0.03, 0.1, 0.3, 1, 3, 10),
        "L1 regularization moves each leaf's G toward zero by α. A leaf whose |G| is at most α gets a "
        "weight of exactly zero.",
    ),
    "min_child_weight": Regularizer(
        "Minimum child weight",
        (2, 3, 5, 8, 15, 30),
        "Each side of a split must have a Hessian sum H of at least min_child_weight, which keeps "
        "outliers from getting their own leaves.",
    ),
    "max_depth": Regularizer(
        "Maximum depth",
        (5, 4, 3, 2, 1),
        "A lower maximum depth allows fewer leaves, so each leaf averages out the noise of more rows.",
    ),
    "learning_rate": Regularizer(
        "Shrinkage (η)",
        (0.3, 0.2, 0.15, 0.1, 0.05, 0.02),
        "Shrinkage multiplies each tree by the learning rate η. With a smaller η, the model takes "
        "more rounds to start fitting noise.",
    ),
    "early_stopping_rounds": Regularizer(
        "Early stopping",
        (20, 10, 5, 3, 2, 1),
        "Early stopping ends training once the validation loss, or another metric, has not improved "
        "for the chosen number of rounds.",
    ),
    "subsample": Regularizer(
        "Row subsampling",
        SAMPLING_RATES,
        "Row subsampling trains each tree on a random fraction of the rows, so the trees do not all "
        "fit the same noise.",
    ),
    "colsample_bytree": Regularizer(
        "Column subsampling by tree",
        SAMPLING_RATES,
        "Column subsampling gives each tree a random fraction of the features, so the trees' errors "
        "are less correlated.",
    ),
    "colsample_bylevel": Regularizer(
        "Column subsampling by level",
        SAMPLING_RATES,
        "Column subsampling by level gives each level of a tree a random fraction of that tree's features.",
    ),
    "colsample_bynode": Regularizer(
        "Column subsampling by node",
        SAMPLING_RATES,
        "Column subsampling by node gives each node a random fraction of its level's features, as a "
        "random forest does.",
    ),
}


def build_unregularized_settings(dataset: Dataset, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings with every regularizer off, deep trees and a high learning rate.

    If h can approach 0, reg_lambda stays positive so that −G / (H + λ) remains bounded.
    """
    defaults = {name: DEFAULTS[name] for name in (*REGULARIZERS, "max_leaves", "grow_policy")}
    has_constant_h = "$" not in LOSSES[settings["objective"]].latex[2] and not settings.get("loss")
    reg_lambda = 0.0 if has_constant_h else 0.1 if dataset.classes else 1.0
    return defaults | {
        "reg_lambda": reg_lambda,
        "min_child_weight": 0.0,
        "learning_rate": 0.5,
        "n_estimators": 30,
    }


def list_strengths(name: str, run: TrainingRecord) -> list[Any]:
    """Return the run's value of `name`, then each stronger one. Penalties scale with round 1's g and h."""
    g = float(np.sqrt(np.square(run.g[0], dtype=float).mean())) or 1.0
    h = float(np.abs(run.h[0]).mean()) or 1.0
    unit = {"reg_lambda": h, "min_child_weight": h, "reg_alpha": g, "gamma": g * g / h}.get(name)
    current_value, steps = getattr(run.params, name), REGULARIZERS[name].steps
    if unit is None:
        limit = (
            current_value if name == "learning_rate" else current_value or np.inf
        )  # For depth and early stopping, 0 or None is unlimited.
        return [current_value, *(step for step in steps if step < limit)]
    scaled_steps = {min(float(f"{step * unit:.1g}"), MAX_VALUE) for step in steps}
    return [current_value, *sorted(value for value in scaled_steps if value > current_value)]
