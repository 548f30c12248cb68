"""AdaBoost, gradient boosting and XGBoost with stumps and a learning rate of 1, built on the engine's tree."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...analysis import train_lesson
from ...data.dataset import Dataset, Feature
from ...engine.record import TrainingRecord


@dataclass(frozen=True)
class Stump:
    feature: int
    threshold: float
    leaf_weights: NDArray  # Left, then right.
    gain: float

    def find_leaves(self, X: NDArray) -> NDArray:
        """Return each sample's leaf index: 0 for left and 1 for right."""
        return (X[:, self.feature] >= self.threshold).astype(int)

    def predict(self, X: NDArray) -> NDArray:
        return self.leaf_weights[self.find_leaves(X)]


class AdaBoostRound(NamedTuple):
    margins: NDArray  # Before the round.
    sample_weights: NDArray  # Before the round. They sum to 1.
    stump: Stump  # Its leaf weights are −1 or +1.
    error: float
    vote: float


class GradientBoostingRound(NamedTuple):
    margins: NDArray  # Before the round.
    g: NDArray
    h: NDArray
    least_squares_stump: Stump
    stump: Stump  # The same split, with refitted leaves.


def fit_trees(X: NDArray, y: NDArray, weights: NDArray | None = None, **settings: Any) -> TrainingRecord:
    """Train under squared error. By default the result is one stump, fitted by weighted least squares."""
    features = tuple(Feature(f"x{index + 1}") for index in range(X.shape[1]))
    defaults = {"n_estimators": 1, "max_depth": 1, "learning_rate": 1.0, "base_score": 0.0}
    unregularized = {"reg_lambda": 0.0, "min_child_weight": 0.0}
    dataset = Dataset("history", "History", X, y, features, "y", weights=weights)
    return train_lesson(dataset, defaults | unregularized | settings).run


def extract_stump(run: TrainingRecord, tree: int = 0) -> Stump:
    split = run.node(tree, "").split
    leaf_weights = np.array([run.node(tree, path).weight for path in "LR"])
    return Stump(split.feature, split.threshold, leaf_weights, split.gain)


def compute_sigmoid(margins: NDArray) -> NDArray:
    return 1 / (1 + np.exp(-margins))


def train_adaboost(X: NDArray, signs: NDArray, round_count: int) -> list[AdaBoostRound]:
    """Freund and Schapire (1997). `signs` holds the targets as −1 and +1; no stump may classify all correctly."""
    margins, weights, rounds = np.zeros(len(X)), np.full(len(X), 1 / len(X)), []
    for _ in range(round_count):
        stump = extract_stump(fit_trees(X, signs, weights))
        stump = replace(stump, leaf_weights=np.where(stump.leaf_weights > 0, 1.0, -1.0))
        is_misclassified = stump.predict(X) != signs
        error = weights[is_misclassified].sum()
        vote = np.log((1 - error) / error) / 2
        rounds.append(AdaBoostRound(margins, weights, stump, error, vote))
        margins = margins + vote * stump.predict(X)
        weights = weights * np.exp(np.where(is_misclassified, vote, -vote))
        weights /= weights.sum()
    return rounds


def train_gradient_boosting(
    X: NDArray, y: NDArray, round_count: int, is_log_loss: bool = True
) -> list[GradientBoostingRound]:
    """Friedman (2001), under log loss or else under squared error."""
    base_margin = np.log(y.mean() / (1 - y.mean())) if is_log_loss else y.mean()
    margins, rounds = np.full(len(y), base_margin), []
    for _ in range(round_count):
        predictions = compute_sigmoid(margins) if is_log_loss else margins
        g = predictions - y
        h = predictions * (1 - predictions) if is_log_loss else np.ones(len(y))
        least_squares_stump = extract_stump(fit_trees(X, -g))
        leaves = least_squares_stump.find_leaves(X)
        stump = replace(least_squares_stump, leaf_weights=-np.bincount(leaves, g) / np.bincount(leaves, h))
        rounds.append(GradientBoostingRound(margins, g, h, least_squares_stump, stump))
        margins = margins + stump.predict(X)
    return rounds


def train_xgboost_regressor(X: NDArray, y: NDArray, round_count: int, reg_lambda: float) -> list[Stump]:
    run = fit_trees(X, y, n_estimators=round_count, base_score=float(y.mean()), reg_lambda=reg_lambda)
    return [extract_stump(run, tree) for tree in range(round_count)]


def fit_xgboost_stump(X: NDArray, g: NDArray, h: NDArray, reg_lambda: float) -> TrainingRecord:
    """Chen and Guestrin (2016). Fitting −g/h with weights h gives every node the sums G and H."""
    return fit_trees(X, -g / h, h, reg_lambda=reg_lambda)
