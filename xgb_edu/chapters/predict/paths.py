"""One row's decision path through a tree."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from ...analysis import Lesson
from ...engine.node import CategorySet, Node
from ...engine.tree import Tree
from ...rendering.names import format_condition, format_feature_thresholds


def find_side(node: Node, row: NDArray) -> str:
    return "L" if node.split.goes_left(row[[node.split.feature]].astype(np.float32))[0] else "R"


def trace_decision_path(tree: Tree, row: NDArray) -> list[Node]:
    """Return the nodes from the root to the leaf of `row`."""
    nodes = [tree[""]]
    while not nodes[-1].is_leaf:
        nodes.append(tree[nodes[-1].path + find_side(nodes[-1], row)])
    return nodes


def format_decision(lesson: Lesson, tree: int, node: Node, row: NDArray) -> str:
    """Format the split condition of `node` with its outcome for `row`."""
    feature, value = lesson.dataset.features[node.split.feature], row[node.split.feature]
    shorten_name = lesson.dataset.short_names
    if np.isnan(value):
        return f"{shorten_name(feature.column)} is missing"
    if feature.category is not None:
        return (
            f"{shorten_name(feature.column)} is {'' if value else 'not '}{shorten_name(feature.category, 20)}"
        )
    threshold = ""
    if not isinstance(node.split.threshold, CategorySet):
        # An edited `value` can lie between the threshold and its usual rounding.
        [threshold] = format_feature_thresholds(lesson, node.split.feature, node.split.threshold, value)
    condition = format_condition(lesson, tree, node.path, node.split, threshold)
    if find_side(node, row) == "L":
        return condition
    name, operator, threshold = condition.rpartition(" < ")
    return f"{name} ≥ {threshold}" if operator else f"“{condition}” is false"


def compute_node_weights(tree: Tree, row: NDArray, known_features: Collection[int]) -> dict[str, float]:
    """Return the fraction of `row` that reaches each node.

    A split on a feature outside `known_features` divides the row between its children in proportion to cover.
    """
    node_weights = {"": 1.0}
    for node in tree.splits:
        for side in "LR":
            cover_fraction = tree[node.path + side].H / node.H
            fraction = (
                float(side == find_side(node, row))
                if node.split.feature in known_features
                else cover_fraction
            )
            node_weights[node.path + side] = node_weights[node.path] * fraction
    return node_weights


def compute_expected_value(tree: Tree, row: NDArray, known_features: Collection[int]) -> float:
    node_weights = compute_node_weights(tree, row, known_features)
    return sum(node_weights[leaf.path] * leaf.value for leaf in tree.leaves)
