"""The algebra of one node. Equation numbers are those of Chen and Guestrin (2016).

G and H are the sums of g and h over a node's rows. Each function takes scalars or arrays.

XGBoost sums in float64 but rounds scores and weights to float32, and these functions round at the same points.
Equal gains are common, and noise in the last digit would otherwise break those ties differently from XGBoost.
"""

from typing import Any

import numpy as np
from numpy import float32

from .node_params import NodeParams

type Values = Any  # a scalar or an array
EPSILON = 1e-37  # avoids 0 / 0 where H and λ are both 0


def compute_leaf_weight(G: Values, H: Values, node_params: NodeParams) -> Values:
    """Return T* = −G / (H + λ), the vertex of the leaf's parabola (equation 5)."""
    has_weight = (H > 0) & (node_params.min_H <= H)
    weight = -apply_soft_threshold(G, node_params) / (H + node_params.reg_lambda + EPSILON) * has_weight
    if node_params.bounded:
        weight = np.minimum(np.maximum(weight, node_params.lower), node_params.upper)
    return float32(weight + 0.0)


def compute_leaf_value(weight: Values, node_params: NodeParams) -> Values:
    """Return η·T*, which the leaf adds to a row's margin."""
    return float32(weight) * float32(node_params.learning_rate)


def compute_score(G: Values, H: Values, node_params: NodeParams) -> Values:
    """Return G² / (H + λ), which some courses call the similarity score."""
    if node_params.bounded:
        return compute_bounded_score(G, H, node_params)
    numerator = apply_soft_threshold(G, node_params) ** 2 * (H > 0)
    return float32(numerator) / float32(H + node_params.reg_lambda + EPSILON)


def compute_gain(left_score: Values, right_score: Values, parent_score: Values) -> Values:
    """Return XGBoost's gain: equation 7 without the factor ½ and the term −γ."""
    return left_score + right_score - parent_score


def compute_objective(node_score: Values, node_params: NodeParams) -> Values:
    """Return Obj = −½·G²/(H + λ) + γ, the node's objective as a leaf (equation 6). `gamma` is 2γ."""
    return -0.5 * node_score + node_params.gamma / 2


def meets_min_child_weight(H: Values, node_params: NodeParams) -> Values:
    """Test `min_child_weight`, a lower bound on the sum of h, not on the number of rows."""
    return node_params.min_child_weight <= H


def meets_gamma(split_gain: float, node_params: NodeParams) -> bool:
    """Test whether a split lowers the objective: ½·gain ≥ γ, that is, gain ≥ `gamma`."""
    return split_gain >= node_params.gamma


def compute_min_gain(parent_score: float, floor: float, relative_floor: float) -> float:
    """Return the value that a gain must exceed to count as positive."""
    return floor + relative_floor * abs(parent_score)


def apply_soft_threshold(G: Values, node_params: NodeParams) -> Values:
    """Return G moved toward zero by α, the L1 penalty."""
    if node_params.reg_alpha > 0:
        return G - np.minimum(np.maximum(G, -node_params.reg_alpha), node_params.reg_alpha)
    return G


def compute_bounded_score(G: Values, H: Values, node_params: NodeParams) -> Values:
    """Return −(2GT + (H + λ)T²). This equals G² / (H + λ) unless a bound keeps T off the vertex."""
    T, two = compute_leaf_weight(G, H, node_params), float32(2)
    curvature = float32(H) + float32(node_params.reg_lambda)
    l1_penalty = two * float32(node_params.bounded_alpha) * np.abs(T)
    return -(two * float32(G) * T + curvature * (T * T) + l1_penalty) * float32(H > 0)


def evaluate_leaf_objective(G: Values, H: Values, T: Values, node_params: NodeParams) -> Values:
    """Return G·T + ½(H + λ)·T² + α|T|, the parabola that T* minimizes (equation 4)."""
    return np.asarray(
        G * T + 0.5 * (H + node_params.reg_lambda) * np.square(T) + node_params.reg_alpha * np.abs(T)
    )


JITABLE_FORMULAS = (
    compute_leaf_weight,
    compute_leaf_value,
    compute_score,
    compute_gain,
    compute_objective,
    meets_min_child_weight,
    meets_gamma,
    compute_min_gain,
    apply_soft_threshold,
    compute_bounded_score,
)
