"""The training and held-out apartments, and the models that the scenes train on them."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...analysis import Lesson, train_lesson
from ...data import builtin
from ...scenes import SceneContext

APARTMENTS = builtin.load("flats")
AREA, RENT = APARTMENTS.X[:, 0], APARTMENTS.y
# The held-out rows are synthetic, like the training rows: the same trend with independent noise.
HELD_OUT_X = np.array([[33.0, 3], [42, 4], [53, 3], [62, 5], [73, 2], [83, 4], [97, 3]])
HELD_OUT_RENT = np.array([650.0, 550, 750, 950, 1100, 1300, 1350])
MAX_DEPTH = 4  # This depth fits all eight training rows exactly.


def compute_mean_loss(rent: NDArray, predictions: ArrayLike) -> float:
    return float(np.mean((rent - np.asarray(predictions)) ** 2) / 2)


def train_unshrunk(context: SceneContext, n_rounds: int = 1, **overrides: Any) -> Lesson:
    """Train with `learning_rate` 1, so that each leaf adds its full mean residual before η is introduced."""
    return context.train_independent(APARTMENTS, learning_rate=1.0, n_estimators=n_rounds, **overrides)


def train_with_forced_split(
    context: SceneContext, tree: int, feature: int, threshold: float, **overrides: Any
) -> Lesson:
    """Train up to tree index `tree`, whose root is forced to split `feature` at `threshold`."""
    return train_unshrunk(context, tree + 1, forced={(tree, ""): (feature, threshold)}, **overrides)


def predict_by_method(n_trees: int, areas: tuple[float, ...]) -> dict[str, NDArray]:
    """Return each method's predictions at `areas`, with shape (n_trees, len(areas)).

    Row k uses k + 1 trees. Every method uses area as its only feature.
    """
    dataset, X = (
        replace(APARTMENTS, X=APARTMENTS.X[:, :1], features=APARTMENTS.features[:1]),
        np.array(areas)[:, None],
    )

    def predict_with_deep_tree(rows: NDArray) -> NDArray:
        sample = replace(dataset, X=dataset.X[rows], y=dataset.y[rows])
        settings = {"learning_rate": 1.0, "n_estimators": 1, "max_depth": len(rows)}
        return train_lesson(sample, settings).run.predict(X).ravel()

    bootstrap_rows = np.random.default_rng(0).integers(len(RENT), size=(n_trees, len(RENT)))
    tree_counts = np.arange(1, n_trees + 1)
    boosted_run = train_lesson(dataset, {"n_estimators": n_trees}).run
    return {
        "tree": np.tile(predict_with_deep_tree(np.arange(len(RENT))), (n_trees, 1)),
        "forest": np.cumsum([predict_with_deep_tree(rows) for rows in bootstrap_rows], axis=0)
        / tree_counts[:, None],
        "boosting": np.array([boosted_run.predict(X, rounds=k).ravel() for k in tree_counts.tolist()]),
    }
