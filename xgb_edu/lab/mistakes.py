"""Known mistakes. One is named only if it alone reproduces the student's result on every case."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import reference
from .rules import Rules


def _apply_sigmoid(margin: NDArray) -> NDArray:
    return 1 / (1 + np.exp(-margin))


def _change_gain(combine: Callable, compute_score: Callable | None = None) -> Rules:
    """`combine` takes the left, right and parent scores, and the parent's score without reg_lambda."""
    score = compute_score or (lambda G, H, reg_lambda: G**2 / (H + reg_lambda))

    def compute_gain(
        G_left: float, H_left: float, G_right: float, H_right: float, reg_lambda: float
    ) -> float:
        G, H = G_left + G_right, H_left + H_right
        left, right = score(G_left, H_left, reg_lambda), score(G_right, H_right, reg_lambda)
        return combine(left, right, score(G, H, reg_lambda), score(G, H, 0))

    return Rules(compute_split_gain=compute_gain)


def _change_gradients(objective: str | None, change: Callable) -> Rules:
    """`change` takes g, h, y and the margin. It applies to `objective` or, if that is None, to both."""

    def compute_gradients(y: NDArray, margin: NDArray, current_objective: str) -> Any:
        g, h = reference.compute_gradients(y, margin, current_objective)
        return change(g, h, y, margin) if objective in (None, current_objective) else (g, h)

    return Rules(compute_gradients=compute_gradients)


def _change_margin(compute_margin: Callable, apply_link: Callable = _apply_sigmoid) -> Rules:
    """`compute_margin` takes base_margin, learning_rate and the leaf weights, of shape (trees, rows)."""

    def predict(trees: list, X: NDArray, objective: str, base_margin: float, learning_rate: float) -> NDArray:
        weights = np.array([reference.predict_tree(tree, X) for tree in trees])
        margin = compute_margin(base_margin, learning_rate, weights)
        return apply_link(margin) if objective == "binary:logistic" else margin

    return Rules(predict=predict)


def _keep_last_row(bins: NDArray, g: NDArray, h: NDArray, bin_count: int) -> NDArray:
    histogram = np.zeros((2, bin_count))
    histogram[:, bins] = g, h
    return histogram


_change_score = partial(_change_gain, lambda left, right, parent, _: left + right - parent)
_USES_LESS_OR_EQUAL = {
    "A row that equals the threshold goes left here. Use <, not <=.": Rules(goes_left=operator.le)
}
_WEIGHT_MISTAKES = {
    "The sign of the weight is reversed. A leaf moves against the gradient, so it needs -G.": Rules(
        compute_leaf_weight=lambda G, H, reg_lambda: G / (H + reg_lambda)
    ),
    "reg_lambda is missing from the weight's denominator.": Rules(compute_leaf_weight=lambda G, H, _: -G / H),
    "reg_lambda is added after the division. Put parentheses around H + reg_lambda.": Rules(
        compute_leaf_weight=lambda G, H, reg_lambda: -G / H + reg_lambda
    ),
    "The weight is halved. The 1/2 of the objective cancels in its derivative.": Rules(
        compute_leaf_weight=lambda G, H, reg_lambda: -G / (H + reg_lambda) / 2
    ),
    "G is squared, as in the similarity score. The weight uses G itself.": Rules(
        compute_leaf_weight=lambda G, H, reg_lambda: -(G**2) / (H + reg_lambda)
    ),
}
_GAIN_MISTAKES = {
    "The parent's score is not subtracted.": _change_gain(lambda left, right, *_: left + right),
    "The parent's score is added. Subtract it.": _change_gain(
        lambda left, right, parent, _: left + right + parent
    ),
    "The sign of the gain is reversed. Subtract the parent's score from the children's.": _change_gain(
        lambda left, right, parent, _: parent - left - right
    ),
    "reg_lambda is missing from the parent's score.": _change_gain(
        lambda left, right, _, unregularized_parent: left + right - unregularized_parent
    ),
    "The 1/2 applies to the children only. Apply it to all three scores, or to none.": _change_gain(
        lambda left, right, parent, _: (left + right) / 2 - parent
    ),
    "reg_lambda is missing from the scores' denominators.": _change_score(lambda G, H, _: G**2 / H),
    "G is not squared in the scores.": _change_score(lambda G, H, reg_lambda: G / (H + reg_lambda)),
    "The parent's score squares each G before adding them. Add first, then square.": Rules(
        compute_split_gain=lambda G_left, H_left, G_right, H_right, reg_lambda: (
            reference.compute_split_gain(G_left, H_left, G_right, H_right, reg_lambda)
            + 2 * G_left * G_right / (H_left + H_right + reg_lambda)
        )
    ),
}
_SEARCH_MISTAKES = {
    "The gain counts rows in place of H, the sum of h.": Rules(get_hessians=np.ones_like),
    **_USES_LESS_OR_EQUAL,
    "min_child_weight is ignored.": Rules(allows_children=lambda *_: True),
    "min_child_weight is compared with the number of rows. It bounds the sum of h.": Rules(
        get_child_weights=np.ones_like
    ),
    "Rows are counted in place of H, in the formulas and for min_child_weight. H is the sum of h.": Rules(
        get_hessians=np.ones_like, get_leaf_hessians=np.ones_like, get_child_weights=np.ones_like
    ),
    "A child whose H equals min_child_weight is rejected. It is allowed.": Rules(
        allows_children=lambda left, right, minimum: min(left, right) > minimum
    ),
    "min_child_weight is checked for the left child only.": Rules(
        allows_children=lambda left, _, minimum: left >= minimum
    ),
    "One child that reaches min_child_weight is enough here. Both must reach it.": Rules(
        allows_children=lambda left, right, minimum: max(left, right) >= minimum
    ),
    "A split is accepted even if its gain is negative.": Rules(min_gain=-np.inf),
    "Only the first feature is searched.": Rules(feature_range=(0, 1)),
    "Only the last feature counts. Keep the best split across all features.": Rules(feature_range=(-1, None)),
    "The last feature is never searched.": Rules(feature_range=(0, -1)),
    "The lowest threshold of each feature is never tried.": Rules(threshold_range=(1, None)),
    "The highest threshold of each feature is never tried.": Rules(threshold_range=(0, -1)),
}

# The rules that each mistake follows, by task name and hint.
MISTAKES: dict[str, dict[str, Rules]] = {
    "compute_leaf_weight": _WEIGHT_MISTAKES,
    "compute_split_gain": _GAIN_MISTAKES,
    "find_best_split": {
        **_GAIN_MISTAKES,
        **_SEARCH_MISTAKES,
        "The search splits between rows with equal values, which no threshold can separate.": Rules(
            separates_equal_values=True
        ),
    },
    "grow_tree": {
        **_WEIGHT_MISTAKES,
        **_SEARCH_MISTAKES,
        "The leaf weight counts rows in place of H, the sum of h.": Rules(get_leaf_hessians=np.ones_like),
        "The tree is one level too deep. max_depth=1 allows a single split.": Rules(extra_depth=1),
        "The tree is one level too shallow. max_depth=1 allows a single split.": Rules(extra_depth=-1),
        "max_depth never stops the growth. Pass max_depth - 1 to the children.": Rules(extra_depth=1000),
    },
    "predict_tree": {
        **_USES_LESS_OR_EQUAL,
        "Left and right are swapped. A row goes left if its value is below the threshold.": Rules(
            goes_left=operator.ge
        ),
    },
    "compute_gradients": {
        "The sign of g is reversed. g is the prediction minus y, the negative of the residual.": (
            _change_gradients(None, lambda g, h, *_: (-g, h))
        ),
        "The sign of g is reversed for squared error. g is the margin minus y.": _change_gradients(
            "reg:squarederror", lambda g, h, *_: (-g, h)
        ),
        "The sign of g is reversed for log loss. g is the probability minus y.": _change_gradients(
            "binary:logistic", lambda g, h, *_: (-g, h)
        ),
        "g and h are doubled. XGBoost's squared error has a factor of 1/2.": _change_gradients(
            "reg:squarederror", lambda g, h, *_: (2 * g, 2 * h)
        ),
        "The margin is used as a probability. Apply the sigmoid first.": _change_gradients(
            "binary:logistic", lambda g, h, y, margin: (margin - y, margin * (1 - margin))
        ),
        "h is 1 for log loss too. It must be p * (1 - p).": _change_gradients(
            "binary:logistic", lambda g, h, *_: (g, np.ones_like(h))
        ),
        "g and h are returned in the wrong order.": _change_gradients(None, lambda g, h, *_: (h, g)),
    },
    "train_booster": {
        "The gradients are stale: every tree is fitted to the first round's g and h. "
        "Update the margins and recompute g and h in each round.": Rules(get_update_scale=lambda _: 0.0),
        "The margins are updated without learning_rate.": Rules(get_update_scale=lambda _: 1.0),
        "learning_rate is applied twice in the update of the margins.": Rules(
            get_update_scale=lambda eta: eta**2
        ),
        "learning_rate is applied twice: to the stored leaf weights, and again in the update.": Rules(
            get_leaf_scale=float
        ),
        "The stored leaf weights include learning_rate. Store them unscaled; predict applies it.": Rules(
            get_leaf_scale=float, get_update_scale=lambda _: 1.0
        ),
        "Each tree is subtracted from the margins. Add it: its weights already have the minus sign.": Rules(
            get_update_scale=operator.neg
        ),
        "The margins start at 0. They must start at base_margin.": Rules(get_initial_margin=lambda _: 0.0),
        "The margins hold only the latest tree. They must accumulate all trees.": Rules(
            accumulates_margin=False
        ),
        "The sigmoid is applied twice. compute_gradients takes margins, not probabilities.": _change_gradients(
            "binary:logistic",
            lambda g, h, y, margin: reference.compute_gradients(y, _apply_sigmoid(margin), "binary:logistic"),
        ),
    },
    "predict": {
        "learning_rate is not applied.": _change_margin(lambda base, _, weights: base + weights.sum(0)),
        "learning_rate is applied twice.": _change_margin(
            lambda base, eta, weights: base + eta**2 * weights.sum(0)
        ),
        "base_margin is not added.": _change_margin(lambda _, eta, weights: eta * weights.sum(0)),
        "base_margin is multiplied by learning_rate. Only the trees are.": _change_margin(
            lambda base, eta, weights: eta * (base + weights.sum(0))
        ),
        "The trees are averaged, as in a random forest. Boosting adds them.": _change_margin(
            lambda base, eta, weights: base + eta * weights.mean(0)
        ),
        'The result for "binary:logistic" is a margin. Apply the sigmoid.': _change_margin(
            lambda base, eta, weights: base + eta * weights.sum(0), np.asarray
        ),
    },
    "find_best_split_with_missing": {
        **_SEARCH_MISTAKES,
        "Missing rows always go right. Try the left too.": Rules(missing_directions=(False,)),
        "Missing rows always go left. Try the right too.": Rules(missing_directions=(True,)),
    },
    "build_histogram": {
        "Each bin keeps only its last row. Use np.add.at or np.bincount: G[bins] += g does not accumulate.": (
            Rules(build_histogram=_keep_last_row)
        ),
        "H is the number of rows here. It must be the sum of h.": Rules(
            build_histogram=lambda bins, g, h, count: reference.build_histogram(
                bins, g, np.ones(len(h)), count
            )
        ),
    },
}
