"""Seeded arguments for the tasks.

Features and Hessians are multiples of 1/4. Their sums are exact in any order and in float32, so rounding
cannot decide on which side of a threshold or of `min_child_weight` a value falls.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .resources import MODEL_EXAMPLES

Case = dict[str, Any]  # Arguments by parameter name.
OBJECTIVES = ("reg:squarederror", "binary:logistic")
CASE_COUNT = 40


def convert_example(example: dict[str, Any]) -> Case:
    arguments = example["arguments"]
    return {**arguments, "X": np.array(arguments["X"]), "y": np.array(arguments["y"])}


def _draw_tree(rng: np.random.RandomState, X: NDArray, depth: int) -> dict:
    """Return a random tree whose thresholds are values of `X`, which distinguishes < from <=."""
    if depth == 0:
        return {"weight": rng.randint(-20, 21) / 4}
    feature = int(rng.randint(X.shape[1]))
    return {
        "feature": feature,
        "threshold": float(rng.choice(X[:, feature])),
        "left": _draw_tree(rng, X, rng.randint(depth // 2, depth)),
        "right": _draw_tree(rng, X, rng.randint(depth // 2, depth)),
    }


def _draw_arguments(seed: int) -> Case:
    """Return a value for every parameter of every task. The row count grows with `seed`."""
    rng = np.random.RandomState(seed)  # Unlike Generator, it gives the same values in every NumPy release.
    row_count, feature_count = 1 + seed // 3, 1 + seed % 3
    X = rng.randint(-2, 3, (row_count, feature_count)) / 1.0
    if seed % 4 < 2:  # The other cases have many equal values.
        X = np.column_stack([rng.permutation(40)[:row_count] - 10 for _ in range(feature_count)]) / 4
    if seed % 10 == 7:
        X[:, 0] = 1.0
    objective = OBJECTIVES[seed % 2]
    is_logistic, bin_count = objective == "binary:logistic", int(rng.randint(2, 7))
    return {
        **{name: rng.randint(-40, 41) / 4 for name in ("G", "G_left", "G_right")},
        **{name: rng.randint(1, 25) / 4 for name in ("H", "H_left", "H_right")},
        "X": X,
        "g": rng.randint(1 if seed % 5 == 4 else -16, 17, row_count) / 4,
        "h": rng.choice([0.25, 0.5, 1.0, 2.0], row_count),
        "y": rng.randint(2, size=row_count) / 1.0 if is_logistic else rng.randint(-20, 21, row_count) / 2,
        "margin": rng.randint(-12, 13, row_count) / 4,
        "objective": objective,
        "reg_lambda": float(rng.choice([0, 0.5, 1, 3])),
        "min_child_weight": float(rng.choice([0, 0.5, 1, 2])),
        "max_depth": int(rng.randint(1, 4)),
        "base_margin": float(rng.choice([-0.5, 0.25, 1])),
        "n_estimators": int(rng.randint(1, 5)),
        "learning_rate": float(rng.choice([0.3, 0.5, 0.8])),
        "tree": _draw_tree(rng, X, seed % 4),
        "trees": [_draw_tree(rng, X, 2) for _ in range(rng.randint(1, 4))],
        "bins": rng.randint(bin_count, size=row_count),
        "bin_count": bin_count,
        "X_with_missing": np.where(rng.rand(*X.shape) < 0.25, np.nan, X) if row_count > 3 else X,
    }


_ARGUMENTS = [_draw_arguments(seed) for seed in range(CASE_COUNT)]


def list_cases(task_name: str, parameters: Sequence[str]) -> list[Case]:
    """Return the cases of a task, smallest first. Callers must not mutate their values."""
    cases = [{name: arguments[name] for name in parameters} for arguments in _ARGUMENTS]
    if task_name == "find_best_split_with_missing":
        return [{**case, "X": _ARGUMENTS[index]["X_with_missing"]} for index, case in enumerate(cases)]
    if task_name == "train_booster":
        return cases + [convert_example(example) for example in MODEL_EXAMPLES]
    return cases
