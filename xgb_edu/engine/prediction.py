"""Route rows through trees, and add up the leaf values."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from .compilation import jit_inline, jit_kernel
from .errors import InputError
from .node_array import TreeArrays, define_record
from .pruning import is_leaf

BLOCK_SIZE = 64  # the rows that pass through all trees while they are in the processor's cache

# The part of a node that prediction reads. A leaf sends every row left, and is its own left child.
ROUTE_DTYPE = define_record(
    [
        ("left", "u4"),
        ("feature", "u4"),
        ("threshold", "f4"),
        ("value", "f4"),
        ("bits_start", "u4"),  # a categorical split's span in the category bits; otherwise empty
        ("bits_stop", "u4"),
        ("block_offset", "u4"),  # of its feature and default direction, in `add_numeric_leaf_values`
        ("missing_right", "u2"),
        ("height", "u2"),  # the number of splits on the longest path below the node
    ]
)


@jit_inline
def is_above_threshold(x: float, threshold: float, missing_right: bool) -> bool:
    """Return whether a numeric split sends `x` right. It has no branch, which would often be mispredicted."""
    return (x >= threshold) | (np.isnan(x) & missing_right)


@jit_inline
def is_in_category_set(x: float, bits: NDArray, missing_right: bool) -> bool:
    """Return whether a categorical split sends `x` right. An unknown code goes left."""
    if not 0 <= x < 8 * len(bits):
        return np.isnan(x) and missing_right
    code = int(x)
    return (code == x) & bool(bits[code >> 3] >> (code & 7) & 1)


@jit_inline
def goes_right(route: np.record, bits: NDArray, x: float) -> bool:
    if route.bits_stop:
        return is_in_category_set(x, bits[route.bits_start : route.bits_stop], route.missing_right != 0)
    return is_above_threshold(x, route.threshold, route.missing_right != 0)


@jit_kernel
def write_routes(nodes: NDArray, routes: NDArray, bits_offset: int, byte_count: int) -> None:
    """Fill one tree's `routes`. Its category bits begin at `bits_offset`, with `byte_count` for each node."""
    for index in range(len(nodes) - 1, -1, -1):
        node, route = nodes[index], routes[index]
        route.value, route.bits_start, route.bits_stop = node.value, 0, 0
        if is_leaf(node):
            route.left, route.feature, route.threshold, route.missing_right = index, 0, np.nan, 0
            route.height = route.block_offset = 0
            continue
        route.left, route.feature, route.threshold = node.left, node.feature, node.threshold
        route.missing_right = not node.missing_left
        route.block_offset = (2 * node.feature + (not node.missing_left)) * BLOCK_SIZE
        route.height = 1 + max(routes[node.left].height, routes[node.left + 1].height)
        if node.is_categorical:
            route.bits_start = bits_offset + index * byte_count
            route.bits_stop = route.bits_start + byte_count


@jit_kernel
def add_leaf_values(routes: NDArray, roots: NDArray, bits: NDArray, X: NDArray, margins: NDArray) -> None:
    """Add each tree's leaf values to `margins`, for trees of any kind."""
    for start in range(0, len(X), BLOCK_SIZE):
        for tree in range(len(roots)):
            tree_routes, output = routes[roots[tree] :], tree % margins.shape[1]
            for row in range(start, min(start + BLOCK_SIZE, len(X))):
                route = tree_routes[0]
                while route.height:
                    route = tree_routes[
                        route.left + np.uint32(goes_right(route, bits, X[row, route.feature]))
                    ]
                margins[row, output] += route.value


@jit_kernel
def add_numeric_leaf_values(
    routes: NDArray, roots: NDArray, X: NDArray, margins: NDArray, block: NDArray
) -> None:
    """Do the same several times faster, for trees without categorical splits.

    `block` receives each value twice: as it is, where NaN goes left, and with NaN as ∞, which goes right.
    Eight rows descend together, without a branch, so that the processor overlaps their loads.
    """
    for start in range(0, len(X), BLOCK_SIZE):
        rows, block_margins = X[start : start + BLOCK_SIZE], margins[start : start + BLOCK_SIZE]
        for row in range(len(rows)):
            for feature in range(len(block) // (2 * BLOCK_SIZE)):
                x = block[2 * feature * BLOCK_SIZE + row] = rows[row, feature]
                block[(2 * feature + 1) * BLOCK_SIZE + row] = np.inf if np.isnan(x) else x
        for tree in range(len(roots)):
            nodes, output = routes[roots[tree] :], tree % margins.shape[1]
            for row in range(0, len(rows), 8):
                values = block[row:]
                a = b = c = d = e = f = g = h = np.uint64(0)
                for _ in range(nodes[0].height):
                    a, b = descend(nodes[a], values, 0), descend(nodes[b], values, 1)
                    c, d = descend(nodes[c], values, 2), descend(nodes[d], values, 3)
                    e, f = descend(nodes[e], values, 4), descend(nodes[f], values, 5)
                    g, h = descend(nodes[g], values, 6), descend(nodes[h], values, 7)
                leaves = a, b, c, d, e, f, g, h
                for lane in range(min(8, len(rows) - row)):
                    block_margins[row + lane, output] += nodes[leaves[lane]].value


@jit_inline
def descend(route: np.record, values: NDArray, lane: int) -> np.uint64:
    return np.uint64(route.left) + np.uint64(
        values[np.uint64(route.block_offset) + np.uint64(lane)] >= route.threshold
    )


class Forest:
    """The routes of several trees, concatenated. Tree t adds to output t % outputs."""

    def __init__(self, trees: Sequence[TreeArrays]) -> None:
        *roots, node_count = accumulate((len(tree.nodes) for tree in trees), initial=0)
        self.roots, self.routes = np.array(roots, np.int64), np.empty(node_count, ROUTE_DTYPE)
        self.bits = np.concatenate([np.empty(0, np.uint8), *(tree.category_bits.ravel() for tree in trees)])
        bits_offset = 0
        for tree, root in zip(trees, roots, strict=True):
            write_routes(tree.nodes, self.routes[root:], bits_offset, tree.category_bits.shape[1])
            bits_offset += tree.category_bits.size
        self.min_feature_count = int(self.routes["feature"].max(initial=0)) + 1

    def predict_margins(self, X: NDArray, base_margin: NDArray, tree_count: int | None = None) -> NDArray:
        """Return the margins after the first `tree_count` trees, of shape (rows, outputs)."""
        X = np.ascontiguousarray(X, np.float32).view()
        X.setflags(write=False)  # one array type, so that Numba compiles once
        if X.shape[1] < self.min_feature_count:  # compiled code does not check indices
            raise InputError(f"X has {X.shape[1]} features, but the trees use {self.min_feature_count}.")
        margins = np.empty((len(X), len(base_margin)), np.float32)
        margins[:] = base_margin
        if len(self.bits):
            add_leaf_values(self.routes, self.roots[:tree_count], self.bits, X, margins)
        else:
            block = np.zeros(2 * self.min_feature_count * BLOCK_SIZE, np.float32)
            add_numeric_leaf_values(self.routes, self.roots[:tree_count], X, margins, block)
        return margins
