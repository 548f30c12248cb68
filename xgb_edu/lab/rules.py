"""The rules that an answer is verified against. The defaults are correct; a known mistake changes some."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import reference


@dataclass(frozen=True)
class Rules:
    compute_leaf_weight: Callable = reference.compute_leaf_weight
    compute_split_gain: Callable = reference.compute_split_gain
    compute_gradients: Callable = reference.compute_gradients
    predict: Callable = reference.predict
    build_histogram: Callable = reference.build_histogram
    gain_scale: float = 1.0  # 0.5 in the paper's convention.
    goes_left: Callable = operator.lt  # Takes a value and a threshold.
    # The terms that are summed for H in a gain, for H in a leaf weight, and for min_child_weight.
    get_hessians: Callable = np.asarray
    get_leaf_hessians: Callable = np.asarray
    get_child_weights: Callable = np.asarray
    # Takes the weights of the left and right child, and min_child_weight.
    allows_children: Callable = lambda left, right, minimum: min(left, right) >= minimum
    min_gain: float = 0.0
    feature_range: tuple[int | None, int | None] = (None, None)  # The slice of features that is searched.
    threshold_range: tuple[int | None, int | None] = (None, None)  # The same for a feature's thresholds.
    separates_equal_values: bool = False
    missing_directions: tuple[bool, ...] = (False, True)  # The values of missing_go_left that are tried.
    extra_depth: int = 0
    # These take the learning rate, and return the factor of a stored weight and of a margin's update.
    get_leaf_scale: Callable = lambda learning_rate: 1.0
    get_update_scale: Callable = lambda learning_rate: learning_rate
    get_initial_margin: Callable = float  # Takes base_margin.
    accumulates_margin: bool = True
