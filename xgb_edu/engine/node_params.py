"""The parameters that the formulas need at one node, rounded to float32 as in XGBoost."""

import math
from typing import NamedTuple

import numpy as np


def round_to_float32(value: float) -> float:
    return float(np.float32(value))


class NodeParams(NamedTuple):
    reg_lambda: float
    reg_alpha: float
    min_child_weight: float
    gamma: float
    learning_rate: float
    min_H: float  # a node with a smaller H gets T* = 0
    bounded: bool  # whether max_delta_step or a monotone constraint confines T* to [lower, upper]
    lower: float = -math.inf
    upper: float = math.inf
    bounded_alpha: float = 0.0  # the α in a bounded score, which is 0 in release 3.2


def replace_bounds(params: NodeParams, lower: float, upper: float) -> NodeParams:
    """Return `params._replace(lower=lower, upper=upper)`, which Numba does not compile."""
    return NodeParams(
        params.reg_lambda,
        params.reg_alpha,
        params.min_child_weight,
        params.gamma,
        params.learning_rate,
        params.min_H,
        params.bounded,
        lower,
        upper,
        params.bounded_alpha,
    )
