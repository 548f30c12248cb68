"""Monotone constraints, which exclude candidates and bound T*, and interaction constraints, which exclude
features.
"""

import json
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .node_params import NodeParams, replace_bounds


@lru_cache(16)
def parse_monotone_signs(text: str | None, n_features: int) -> NDArray:
    """Parse text such as "(1,0,-1)" into a sign per feature: 1 (increasing), −1 (decreasing) or 0."""
    signs = json.loads(f"[{(text or '').strip('()')}]")
    if len(signs) > n_features:
        raise InputError(
            f"monotone_constraints has {len(signs)} entries, but there are {n_features} features."
        )
    return np.array(signs + [0] * (n_features - len(signs)), np.int64)


def bound_child_weights(
    node_params: NodeParams, monotone_sign: int, left_weight: float, right_weight: float
) -> tuple[NodeParams, NodeParams]:
    """Return both children's parameters, bounded by the midpoint of their T*.

    The bound applies to all descendants, so no later split can reverse the order of the two sides.
    """
    if not monotone_sign:
        return node_params, node_params
    midpoint = float(np.float32(left_weight + right_weight)) / 2
    lower_params = replace_bounds(node_params, node_params.lower, midpoint)
    upper_params = replace_bounds(node_params, midpoint, node_params.upper)
    return (lower_params, upper_params) if monotone_sign > 0 else (upper_params, lower_params)


@lru_cache(16)
def parse_interaction_groups(text: str | None) -> tuple[frozenset[int], ...]:
    return tuple(map(frozenset, json.loads(text or "[]")))


def build_group_masks(text: str | None, n_features: int) -> NDArray:
    """Return the interaction constraints as a mask of shape (groups, features)."""
    groups = parse_interaction_groups(text)
    masks = np.zeros((len(groups), n_features), bool)
    for mask, group in zip(masks, groups, strict=True):
        mask[list(group)] = True
    return masks


def mark_allowed_features(path_features: NDArray, group_masks: NDArray, is_allowed: NDArray) -> None:
    """Fill `is_allowed` for a node whose ancestors split on `path_features`.

    A root may use any feature. Other nodes may use `path_features`, and each group that contains all of those.
    """
    is_allowed[:] = len(path_features) == 0 or len(group_masks) == 0
    for feature in path_features:
        is_allowed[feature] = True
    for is_in_group in group_masks:
        contains_path = True
        for feature in path_features:
            contains_path &= is_in_group[feature]
        for feature in range(len(is_allowed) if contains_path else 0):
            is_allowed[feature] |= is_in_group[feature]


def find_allowed_features(text: str | None, path_features: frozenset[int], n_features: int) -> NDArray:
    """Return the mask of `mark_allowed_features`, under the interaction constraints in `text`."""
    is_allowed = np.empty(n_features, bool)
    mark_allowed_features(np.array([*path_features], int), build_group_masks(text, n_features), is_allowed)
    return is_allowed


JITABLE_FUNCTIONS = (bound_child_weights, mark_allowed_features)
