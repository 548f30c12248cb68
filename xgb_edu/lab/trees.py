"""Compare a student's trees with the correct ones, node by node, following the student's choice at each tie."""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import reference
from .cases import Case
from .rules import Rules
from .splits import NodeSearch
from .values import MismatchError, format_value, is_close, read_numbers

SPLIT_KEYS = ("feature", "threshold", "left", "right")
NODE_FORMAT = (
    'A node must be a dict with the key "weight", or with "feature", "threshold", "left" and "right".'
)
# The splits that the student chose differently from XGBoost at a tie, by tree index and path.
TieChoices = dict[tuple[int, str], tuple[int, float]]


class NodeDifference(NamedTuple):
    tree_index: int
    path: str
    reason: str
    rows: NDArray  # The indices of the node's rows.
    search: NodeSearch
    expected_tree: dict
    actual_tree: Any
    tie_choices: TieChoices

    def format_location(self) -> str:
        return f"{describe_path(self.path)} of the tree of round {self.tree_index + 1}"


def describe_path(path: str) -> str:
    steps = ", ".join("left" if side == "L" else "right" for side in path)
    return f"node {path} ({steps})" if path else "the root"


def is_split(node: Any) -> bool:
    return isinstance(node, Mapping) and all(node.get(key) is not None for key in SPLIT_KEYS)


def read_weight(node: Any) -> float | None:
    weight = read_numbers(node.get("weight")) if isinstance(node, Mapping) else None
    return None if weight is None else float(weight)


def _describe_node_error(
    search: NodeSearch, node: Any, has_depth_left: bool, weight: float, magnitude: float
) -> str:
    if is_split(node):
        if not has_depth_left:
            return "It is at max_depth, so it must be a leaf."
        return search.describe_error(search.find_candidate(node["feature"], node["threshold"]))
    if read_weight(node) is None:
        return NODE_FORMAT
    if has_depth_left and not search.allows_leaf:
        return f"It is a leaf, but a split has a gain of {format_value(search.max_gain)}."
    if not is_close(read_weight(node), weight, magnitude):
        return f"Its weight is {format_value(read_weight(node))}, and should be {format_value(weight)}."
    return ""


def compare_tree(
    rules: Rules, case: Case, tree: Any, tree_index: int, tie_choices: TieChoices
) -> tuple[dict, NodeDifference | None]:
    """Return the correct tree, and its first difference in breadth-first order. Ties are added to `tie_choices`."""
    X, g, h = case["X"], case["g"], case["h"]
    expected_tree: dict = {}
    difference = None
    pending_nodes = deque([("", np.arange(len(X)), tree, expected_tree)])
    while pending_nodes:
        path, rows, node, expected_node = pending_nodes.popleft()
        search = NodeSearch(rules, {**case, "X": X[rows], "g": g[rows], "h": h[rows]})
        has_depth_left = len(path) < case["max_depth"] + rules.extra_depth
        weight = rules.compute_leaf_weight(
            g[rows].sum(), rules.get_leaf_hessians(h[rows]).sum(), case["reg_lambda"]
        )
        weight *= rules.get_leaf_scale(case.get("learning_rate"))
        split = search.best if has_depth_left else None
        reason = _describe_node_error(search, node, has_depth_left, weight, 1 + np.abs(g).max())
        if not reason:
            split = search.find_candidate(node["feature"], node["threshold"]) if is_split(node) else None
            if split and split is not search.best:
                tie_choices[tree_index, path] = split.feature, split.threshold
        elif difference is None:
            difference = NodeDifference(
                tree_index, path, reason, rows, search, expected_tree, tree, tie_choices
            )
        if split is None:
            expected_node["weight"] = weight
            continue
        expected_node.update(feature=split.feature, threshold=split.threshold, left={}, right={})
        for side, mask in (("left", split.left), ("right", ~split.left)):
            child = None if reason else node[side]
            pending_nodes.append((path + side[0].upper(), rows[mask], child, expected_node[side]))
    return expected_tree, difference


def find_first_difference(rules: Rules, case: Case, trees: Any) -> NodeDifference | None:
    """Compare each of `trees` with the correct tree for the margins that the trees before it give."""
    initial_margin = np.full(len(case["y"]), rules.get_initial_margin(case["base_margin"]))
    margin, update_scale = initial_margin, rules.get_update_scale(case["learning_rate"])
    tie_choices: TieChoices = {}
    for tree_index, tree in enumerate(trees):
        g, h = rules.compute_gradients(case["y"], margin, case["objective"])
        expected_tree, difference = compare_tree(
            rules, {**case, "g": g, "h": h}, tree, tree_index, tie_choices
        )
        if difference:
            return difference
        update = update_scale * reference.predict_tree(expected_tree, case["X"])
        margin = (margin if rules.accumulates_margin else initial_margin) + update
    return None


def verify_tree(rules: Rules, case: Case, actual: Any) -> None:
    expected_tree, difference = compare_tree(rules, case, actual, 0, {})
    if difference:
        reason = f"The first difference is at {describe_path(difference.path)}. {difference.reason}"
        raise MismatchError(format_value(expected_tree), actual, reason)


def verify_booster(rules: Rules, case: Case, actual: Any) -> None:
    actual = actual.tolist() if isinstance(actual, np.ndarray) else actual
    if not isinstance(actual, (list, tuple)) or len(actual) != case["n_estimators"]:
        raise MismatchError(f"a list of length {case['n_estimators']}", actual)
    if difference := find_first_difference(rules, case, actual):
        reason = f"The first difference is at {difference.format_location()}. {difference.reason}"
        raise MismatchError(format_value(difference.expected_tree), difference.actual_tree, reason)
