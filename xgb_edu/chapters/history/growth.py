"""Grow trees with equal leaf counts under three growth policies."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .methods import fit_trees

# Maps the path of each split node to its (feature, threshold), in the order of growth.
type TreeSplits = dict[str, tuple[int, float]]


class GrownTrees(NamedTuple):
    level_wise: TreeSplits
    leaf_wise: TreeSplits
    oblivious: TreeSplits


def grow_oblivious_tree(X: NDArray, targets: NDArray, depth: int) -> TreeSplits:
    """Choose for each level the one split that maximizes the sum of its children's similarity scores."""
    columns = [np.unique(column) for column in X.T]
    candidates = [
        (feature, float(threshold))
        for feature, values in enumerate(columns)
        for threshold in (values[:-1] + values[1:]) / 2
    ]
    splits: TreeSplits = {}
    nodes = np.zeros(len(X), int)
    for level in range(depth):
        partitions = [2 * nodes + (X[:, feature] >= threshold) for feature, threshold in candidates]
        scores = [
            np.sum(np.bincount(children, targets) ** 2 / np.bincount(children).clip(1))
            for children in partitions
        ]
        best_index = int(np.argmax(scores))
        splits |= {"".join(path): candidates[best_index] for path in product("LR", repeat=level)}
        nodes = partitions[best_index]
    return splits


def grow_trees(X: NDArray, targets: NDArray, depth: int) -> GrownTrees:
    """Fit `targets` by least squares with at most 2 ** `depth` leaves under each policy."""
    runs = (
        fit_trees(X, targets, max_depth=depth),
        fit_trees(X, targets, max_depth=0, max_leaves=2**depth, grow_policy="lossguide"),
    )
    level_wise, leaf_wise = (
        {node.path: (node.split.feature, node.split.threshold) for node in run.trees[0].splits}
        for run in runs
    )
    return GrownTrees(level_wise, leaf_wise, grow_oblivious_tree(X, targets, depth))


def route_samples(X: NDArray, splits: TreeSplits) -> NDArray:
    """Return the path of each sample's leaf."""
    paths = np.full(len(X), "", object)
    for path, (feature, threshold) in splits.items():
        is_at_node = paths == path
        paths[is_at_node] = np.where(X[is_at_node, feature] < threshold, path + "L", path + "R")
    return paths
