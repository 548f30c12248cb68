"""A tree as one structured array with an element for each node, and its conversion to and from `Node`s.

The root is element 0, and the children of each split take the next two indices, as in XGBoost.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .node import CategorySet, Node, Split, Stop


def define_record(fields: list[tuple[str, str]]) -> np.dtype:
    """Return a structured dtype whose fields are attributes, in compiled and in interpreted code alike."""
    return np.dtype((np.record, np.dtype(fields, align=True)))


NODE_DTYPE = define_record(
    [
        ("G", "f8"),
        ("H", "f8"),
        ("score", "f8"),  # G² / (H + λ)
        ("objective", "f8"),  # Obj, as a leaf
        ("weight", "f8"),  # T*
        ("value", "f8"),  # η·T*
        # The best split, or the forced one. `feature` is −1 if there is none.
        ("gain", "f8"),
        ("threshold", "f4"),
        ("feature", "i4"),
        ("missing_left", "?"),
        ("is_categorical", "?"),
        ("is_forced", "?"),
        ("is_pruned", "?"),
        ("is_searched", "?"),  # it has a row in `feature_gains`
        ("stop", "u1"),  # an index into STOP_REASONS
        ("depth", "i2"),
        ("parent", "i4"),  # −1 at the root
        ("left", "i4"),  # the left child, or 0 if the node was not split; the right child is the next node
        ("n_rows", "i4"),
        ("decision_index", "i4"),  # its index in the order in which the nodes were split or became leaves
    ]
)
STOP_REASONS = (None, *Stop)
NOT_STOPPED = 0
MAX_DEPTH, NO_THRESHOLD, MIN_CHILD_WEIGHT, BARRED, NO_GAIN, GAMMA, NO_CURVATURE, MAX_LEAVES, NOT_SAVED = (
    range(1, len(STOP_REASONS))
)
_NO_SPLIT = Split(-1, 0.0, False, 0.0)


class TreeArrays(NamedTuple):
    nodes: NDArray  # (nodes,) of NODE_DTYPE
    category_bits: NDArray  # (nodes, bytes): bit c is set if a categorical split sends code c right
    feature_gains: NDArray  # (nodes, features); it may end at the last searched node
    feature_masks: NDArray | None  # (nodes, features); None if every node may use all of the tree's features
    overridden_nodes: Mapping[int, Node]  # by index; only these hold both a best and a forced split


def list_paths(nodes: NDArray) -> list[str]:
    """Return each node's path, by index."""
    paths = [""]
    extend_paths(paths, nodes)
    return paths


def extend_paths(paths: list[str], nodes: NDArray) -> None:
    """Append the paths of the nodes that `paths` lacks. A left child has an odd index."""
    for index, parent in enumerate(nodes["parent"][len(paths) :].tolist(), len(paths)):
        paths.append(paths[parent] + "RL"[index % 2])


def decode_node(arrays: TreeArrays, index: int, path: str) -> Node:
    G, H, score, objective, weight, value, gain, threshold, feature, missing_left, *flags = arrays.nodes.item(
        index
    )
    is_categorical, is_forced, is_pruned, is_searched, stop, *_, n_rows, _ = flags
    if is_categorical:
        codes = np.flatnonzero(np.unpackbits(arrays.category_bits[index], bitorder="little"))
        threshold = CategorySet(threshold, codes.tolist())
    best = Split(feature, threshold, missing_left, gain) if feature >= 0 else None
    forced_split = forced_candidate = None
    if overridden := arrays.overridden_nodes.get(index):
        best = overridden.best
        if is_forced:  # max_leaves can cancel a forced split
            forced_split, forced_candidate = overridden.forced_split, overridden.forced_candidate
    return Node(
        *(path, n_rows, G, H, score, objective, weight, value),
        arrays.feature_gains[index] if is_searched else None,
        *(best, STOP_REASONS[stop], is_pruned, forced_split, forced_candidate),
        None if arrays.feature_masks is None else arrays.feature_masks[index],
    )


def decode_nodes(arrays: TreeArrays) -> dict[str, Node]:
    """Return every node by path, in the order of their decisions."""
    paths = list_paths(arrays.nodes)
    indices = np.argsort(arrays.nodes["decision_index"]).tolist()
    return {paths[index]: decode_node(arrays, index, paths[index]) for index in indices}


def encode_codes(codes: Iterable[int], byte_count: int) -> NDArray:
    """Return one row of `category_bits`."""
    return np.packbits(np.bincount(np.fromiter(codes, int), minlength=8 * byte_count), bitorder="little")


def encode_nodes(nodes: Mapping[str, Node]) -> TreeArrays:
    """Return the arrays of `nodes`, which are in decision order, without per-feature gains and masks."""
    paths = ["", *(path + side for path, node in nodes.items() if node.stop is None for side in "LR")]
    indices = {path: index for index, path in enumerate(paths)}
    decision_indices = {path: index for index, path in enumerate(nodes)}
    records, codes_by_index = [], {}
    for index, path in enumerate(paths):
        node = nodes[path]
        feature, threshold, missing_left, gain = node.forced_split or node.best or _NO_SPLIT
        if isinstance(threshold, CategorySet):
            codes_by_index[index] = threshold.codes
        records.append(
            (
                *(node.G, node.H, node.score, node.objective, node.weight, node.value),
                *(gain, threshold, feature, missing_left, index in codes_by_index),
                *(node.forced, node.pruned, False, STOP_REASONS.index(node.stop), len(path)),
                indices[path[:-1]] if path else -1,
                indices.get(path + "L", 0),
                node.n_rows,
                decision_indices[path],
            )
        )
    byte_count = max((max(codes, default=0) // 8 + 1 for codes in codes_by_index.values()), default=0)
    category_bits = np.zeros((len(paths), byte_count), np.uint8)
    for index, codes in codes_by_index.items():
        category_bits[index] = encode_codes(codes, byte_count)
    return TreeArrays(np.array(records, NODE_DTYPE), category_bits, np.empty((0, 0), np.float32), None, {})
