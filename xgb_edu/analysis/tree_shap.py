"""TreeSHAP: attribute a row's margin to its features.

A tree can predict from a subset of the features: at a split on an unknown feature, the row follows both branches,
in proportion to the children's cover. A feature's Shapley value is the change in the prediction when it becomes
known, averaged over all orders of the features. Three steps make that fast.

1. Reveal each feature at a uniform random time between 0 and 1, which makes all orders equally likely. When one
   feature is revealed at time t, each other feature is known with probability t, independently.
2. The fraction of the row that reaches a leaf is then a product, with one factor for each feature on the path:

       factor = t·one_fraction + (1 − t)·zero_fraction

   `one_fraction` is 1 if the row passes all of that feature's tests on the path, and otherwise 0. `zero_fraction` is
   the fraction of cover that passes them. Revealing the feature multiplies the product by one_fraction / factor
   instead of zero_fraction / factor.
3. The change is a polynomial in t, so a few Gauss–Legendre points give its mean over t exactly.
"""

import numpy as np
from numpy.typing import NDArray

from ..engine.compilation import jit_kernel
from ..engine.prediction import Forest, goes_right
from ..engine.pruning import is_leaf
from ..engine.record import TrainingRecord

BLOCK_SIZE = 32  # rows per block, small enough for the CPU cache and large enough for vectorization
MAX_SCALAR_ROW_COUNT = 4  # fewer rows than this are faster one at a time
MIN_COVER_FRACTION = 1e-30  # prevents division by zero at a child without cover


@jit_kernel
def _trace_paths(
    nodes: NDArray, zero_fractions: NDArray, previous_occurrences: NDArray, buffer: NDArray
) -> tuple[float, int]:
    """Fill one tree's two arrays. Return its cover-weighted mean, and the most features on any path.

    For the feature that a node's parent splits on, `zero_fractions` holds the product over the path, and
    `previous_occurrences` the child of the nearest other ancestor that splits on it, or the root.
    """
    cover_fractions, feature_counts = buffer[0], buffer[1]
    zero_fractions[0], cover_fractions[0], feature_counts[0] = 1, 1, 0
    mean, max_feature_count = 0.0, 1
    for index in range(len(nodes)):
        node = nodes[index]
        if is_leaf(node):
            if index == 0 or not nodes[node.parent].is_pruned:
                mean += cover_fractions[index] * node.value
            continue
        previous = index
        while previous and nodes[nodes[previous].parent].feature != node.feature:
            previous = nodes[previous].parent
        cover = nodes[node.left].H + nodes[node.left + 1].H
        for child in range(node.left, node.left + 2):
            ratio = nodes[child].H / cover if cover else 0.5
            zero_fractions[child] = max(zero_fractions[previous] * ratio, MIN_COVER_FRACTION)
            previous_occurrences[child] = previous
            cover_fractions[child] = cover_fractions[index] * ratio
            feature_counts[child] = feature_counts[index] + (previous == 0)
            max_feature_count = max(max_feature_count, int(feature_counts[child]))
    return mean, max_feature_count


@jit_kernel
def _accumulate_shap_values(
    routes: NDArray,
    bits: NDArray,
    zero_fractions: NDArray,
    previous_occurrences: NDArray,
    bounds: NDArray,
    quadrature: NDArray,
    slots: NDArray,
    X: NDArray,
    workspace: NDArray,
    out: NDArray,
    single_row: bool | None,
) -> None:
    """Add each tree's Shapley values for a block of rows to `out[slots[tree]]`, of shape (n_features, n_rows).

    `workspace` holds six arrays of shape (nodes per tree, n_rows), initially 1. If `single_row` is not None,
    Numba compiles a version without the loops over rows.
    """
    one_fraction, inverse_factor, path_fraction = workspace[0], workspace[1], workspace[2]
    relative_change, subtree_value, is_right = workspace[3], workspace[4], workspace[5, 0]
    n_rows = len(X) if single_row is None else 1
    for row in range(n_rows):
        relative_change[0, row] = 0  # The root represents "no previous split on this feature".
    for tree in range(len(slots)):
        start, stop, contributions = bounds[tree], bounds[tree + 1], out[slots[tree]]
        nodes, zeros, previous_nodes = (
            routes[start:stop],
            zero_fractions[start:],
            previous_occurrences[start:],
        )
        for index in range(len(nodes)):
            node = nodes[index]
            if node.height:
                left, right = node.left, node.left + np.uint32(1)
                for row in range(n_rows):
                    is_right[row] = goes_right(node, bits, X[row, node.feature])
                for row in range(n_rows):
                    one_fraction[left, row] = one_fraction[previous_nodes[left], row] * (1 - is_right[row])
                for row in range(n_rows):
                    one_fraction[right, row] = one_fraction[previous_nodes[left], row] * is_right[row]

        for point in range(len(quadrature)):
            t, weight = quadrature[point, 0], quadrature[point, 1]
            # Top-down: the fraction that reaches each node. A feature's new factor replaces its previous one.
            for index in range(len(nodes)):
                node = nodes[index]
                if not node.height:
                    for row in range(n_rows):
                        subtree_value[index, row] = node.value * path_fraction[index, row]
                    continue
                previous = previous_nodes[node.left]
                for side in range(2):
                    child = node.left + np.uint32(side)
                    zero_fraction = zeros[child]
                    for row in range(n_rows):
                        factor = t * one_fraction[child, row] + (1 - t) * zero_fraction
                        inverse_factor[child, row] = 1 / factor
                        relative_change[child, row] = (one_fraction[child, row] - zero_fraction) * (
                            1 / factor
                        )
                    for row in range(n_rows):
                        factor = t * one_fraction[child, row] + (1 - t) * zero_fraction
                        path_fraction[child, row] = (
                            path_fraction[index, row] * factor * inverse_factor[previous, row]
                        )

            # Bottom-up: the prediction of each subtree, and its change when the split's feature is revealed.
            for index in range(len(nodes) - 1, -1, -1):
                node = nodes[index]
                if not node.height:
                    continue
                left, right, previous = node.left, node.left + np.uint32(1), previous_nodes[node.left]
                for row in range(n_rows):
                    subtree_value[index, row] = subtree_value[left, row] + subtree_value[right, row]
                for row in range(n_rows):
                    # The previous split on this feature also counts these leaves, so subtract its term.
                    contributions[node.feature, row] += weight * (
                        subtree_value[left, row]
                        * (relative_change[left, row] - relative_change[previous, row])
                        + subtree_value[right, row]
                        * (relative_change[right, row] - relative_change[previous, row])
                    )


class TreeExplainer:
    """Computes SHAP values for the first `rounds` rounds of a run."""

    def __init__(self, run: TrainingRecord, rounds: int) -> None:
        trees = [tree.arrays for tree in run.trees[: rounds * run.n_outputs]]
        self.forest, self.base_margin = Forest(trees), np.array(run.base_margin, float)
        node_count = len(self.forest.routes)
        self._bounds = np.append(self.forest.roots, node_count)
        self._max_node_count = int(np.diff(self._bounds).max(initial=1))
        self._zero_fractions, self._previous_occurrences = (
            np.empty(node_count),
            np.empty(node_count, np.uint32),
        )
        buffer = np.empty((2, self._max_node_count))
        traces = [
            _trace_paths(tree.nodes, self._zero_fractions[root:], self._previous_occurrences[root:], buffer)
            for tree, root in zip(trees, self.forest.roots, strict=True)
        ]
        self.tree_means = np.array([mean for mean, _ in traces])
        # The margin when no feature is known.
        self.expected_value = self.base_margin + self.tree_means.reshape(-1, run.n_outputs).sum(axis=0)
        max_path_features = max((count for _, count in traces), default=1)
        points, weights = np.polynomial.legendre.leggauss((max_path_features + 1) // 2)
        self._quadrature = np.column_stack([(points + 1) / 2, weights / 2])

    def _compute_shap_values(self, X: NDArray, slots: NDArray, n_slots: int) -> NDArray:
        X = np.array(X, np.float32, order="C")
        values = np.zeros((len(X), n_slots, X.shape[1]))
        block_size = BLOCK_SIZE if len(X) > MAX_SCALAR_ROW_COUNT else 1
        for start in range(0, len(X), block_size):
            rows = X[start : start + block_size]
            out = np.zeros((n_slots, X.shape[1], len(rows)))
            _accumulate_shap_values(
                *(self.forest.routes, self.forest.bits, self._zero_fractions, self._previous_occurrences),
                *(self._bounds, self._quadrature, slots, rows),
                np.ones((6, self._max_node_count, len(rows))),
                out,
                block_size == 1 or None,
            )
            values[start : start + block_size] = out.transpose(2, 0, 1)
        return values

    def compute_contributions(self, X: NDArray) -> NDArray:
        """Return SHAP values of shape (n_rows, n_outputs, n_features). With `expected_value`, they sum to the margins."""
        return self._compute_shap_values(
            X, np.arange(len(self.tree_means)) % len(self.expected_value), len(self.expected_value)
        )

    def compute_tree_contributions(self, row: NDArray) -> NDArray:
        """Return one row's SHAP values, of shape (n_trees, n_features)."""
        return self._compute_shap_values(row[None], np.arange(len(self.tree_means)), len(self.tree_means))[0]

    def predict_margins(self, X: NDArray) -> NDArray:
        """Return the margins of `Run.predict`, of shape (n_rows, n_outputs)."""
        return self.forest.predict_margins(X, self.base_margin).astype(float)
