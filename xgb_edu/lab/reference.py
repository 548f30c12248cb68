"""XGBoost's exact greedy algorithm in NumPy (Chen and Guestrin, 2016).

`X` has one row per sample and one column per feature. `g`, `h`, `y` and `margin` have one value per row.
A leaf is `{"weight": ...}`, and any other node is `{"feature": ..., "threshold": ..., "left": ..., "right": ...}`.
A row goes left if `row[feature] < threshold`.
"""

import numpy as np
from numpy.typing import NDArray

MIN_GAIN = 1e-6  # A smaller improvement is rounding error.


def compute_leaf_weight(G: float, H: float, reg_lambda: float) -> float:
    """Return the optimal weight of a leaf whose gradients sum to G and whose Hessians sum to H (equation 5)."""
    return -G / (H + reg_lambda)


def compute_split_gain(
    G_left: float, H_left: float, G_right: float, H_right: float, reg_lambda: float
) -> float:
    """Return the children's similarity scores minus their parent's (equation 7, with or without its 1/2)."""
    left_score = G_left**2 / (H_left + reg_lambda)
    right_score = G_right**2 / (H_right + reg_lambda)
    parent_score = (G_left + G_right) ** 2 / (H_left + H_right + reg_lambda)
    return left_score + right_score - parent_score


def find_best_split(
    X: NDArray, g: NDArray, h: NDArray, reg_lambda: float, min_child_weight: float
) -> tuple | None:
    """Return (feature, threshold, gain) of the split with the highest gain, or None if no gain is positive.

    A row goes left if row[feature] < threshold. On each side, h must sum to at least min_child_weight.
    """
    best_split, best_gain = None, 0.0
    for feature, column in enumerate(X.T):
        values = np.unique(column)
        for threshold in (values[:-1] + values[1:])[::-1] / 2:  # XGBoost's order, which decides ties.
            left = column < threshold
            G_left, H_left, G_right, H_right = g[left].sum(), h[left].sum(), g[~left].sum(), h[~left].sum()
            gain = compute_split_gain(G_left, H_left, G_right, H_right, reg_lambda)
            if min(H_left, H_right) >= min_child_weight and gain > best_gain + MIN_GAIN:
                best_split, best_gain = (feature, threshold, gain), gain
    return best_split


def grow_tree(
    X: NDArray, g: NDArray, h: NDArray, max_depth: int, reg_lambda: float, min_child_weight: float
) -> dict:
    """Return a tree with at most max_depth levels of splits. A node without a best split is a leaf.

    A leaf is {"weight": ...}, and any other node is {"feature": ..., "threshold": ..., "left": ..., "right": ...}.
    """
    split = find_best_split(X, g, h, reg_lambda, min_child_weight) if max_depth > 0 else None
    if split is None:
        return {"weight": compute_leaf_weight(g.sum(), h.sum(), reg_lambda)}
    feature, threshold, _ = split
    node, left = {"feature": feature, "threshold": threshold}, X[:, feature] < threshold
    for side, rows in (("left", left), ("right", ~left)):
        node[side] = grow_tree(X[rows], g[rows], h[rows], max_depth - 1, reg_lambda, min_child_weight)
    return node


def predict_tree(tree: dict, X: NDArray) -> NDArray:
    """Return, for each row of X, the weight of the leaf that it reaches."""
    if "left" not in tree:
        return np.full(len(X), tree["weight"])
    left = X[:, tree["feature"]] < tree["threshold"]
    return np.where(left, predict_tree(tree["left"], X), predict_tree(tree["right"], X))


def compute_gradients(y: NDArray, margin: NDArray, objective: str) -> tuple[NDArray, NDArray]:
    """Return the arrays (g, h): the first and second derivatives of each row's loss with respect to its margin.

    objective is "reg:squarederror", the loss (y - margin)**2 / 2, or "binary:logistic", the log loss.
    """
    if objective == "reg:squarederror":
        return margin - y, np.ones(len(y))
    p = 1 / (1 + np.exp(-margin))
    return p - y, p * (1 - p)


def train_booster(
    X: NDArray,
    y: NDArray,
    objective: str,
    base_margin: float,
    n_estimators: int,
    learning_rate: float,
    max_depth: int,
    reg_lambda: float,
    min_child_weight: float,
) -> list[dict]:
    """Return a list of n_estimators trees, as grow_tree returns them.

    Every margin starts at base_margin, and each tree adds learning_rate times its leaf weight.
    """
    trees, margin = [], np.full(len(y), float(base_margin))
    for _ in range(n_estimators):
        g, h = compute_gradients(y, margin, objective)
        trees.append(grow_tree(X, g, h, max_depth, reg_lambda, min_child_weight))
        margin += learning_rate * predict_tree(trees[-1], X)
    return trees


def predict(
    trees: list[dict], X: NDArray, objective: str, base_margin: float, learning_rate: float
) -> NDArray:
    """Return each row's prediction: its margin or, for "binary:logistic", the sigmoid of its margin."""
    margin = base_margin + learning_rate * np.sum([predict_tree(tree, X) for tree in trees], axis=0)
    return margin if objective == "reg:squarederror" else 1 / (1 + np.exp(-margin))


# Two optional extras follow. The functions above do not use them.


def find_best_split_with_missing(
    X: NDArray, g: NDArray, h: NDArray, reg_lambda: float, min_child_weight: float
) -> tuple | None:
    """Like find_best_split, where X may hold NaN. Return (feature, threshold, gain, missing_go_left), or None.

    Try each threshold with all of the feature's missing rows on the right, and then on the left.
    """
    splits, extreme = [], np.abs(np.nan_to_num(X)).max() + 1
    for missing_go_left, fill_value in ((False, extreme), (True, -extreme)):
        if split := find_best_split(np.nan_to_num(X, nan=fill_value), g, h, reg_lambda, min_child_weight):
            splits.append((*split, missing_go_left))
    return max(splits, key=lambda split: split[2], default=None)


def build_histogram(bins: NDArray, g: NDArray, h: NDArray, bin_count: int) -> tuple[NDArray, NDArray]:
    """Return the arrays (G, H) of length bin_count: the sums of g and h in each bin. Row i is in bin bins[i]."""
    return np.bincount(bins, g, bin_count), np.bincount(bins, h, bin_count)
