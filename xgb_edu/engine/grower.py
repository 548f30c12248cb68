"""Grow one tree on fixed g and h: search the new nodes, split the next ones, and repeat."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .compilation import jit_inline, jit_kernel
from .constraints import bound_child_weights
from .formulas import (
    compute_leaf_value,
    compute_leaf_weight,
    compute_min_gain,
    compute_objective,
    compute_score,
    meets_gamma,
    meets_min_child_weight,
)
from .node_array import (
    BARRED,
    GAMMA,
    MAX_DEPTH,
    MAX_LEAVES,
    MIN_CHILD_WEIGHT,
    NO_CURVATURE,
    NO_GAIN,
    NO_THRESHOLD,
    NOT_STOPPED,
)
from .node_features import select_node_features
from .node_params import NodeParams
from .partition import Sums, has_zero_hessian_side, partition_rows, sum_children, sum_gradients
from .pruning import is_leaf, prune_tree
from .sampling import Sampler
from .search import Search, search_nodes
from .workspace import Workspace, get_byte_span, get_node_params, get_row_span


class CapacityError(Exception):
    """The tree needs more nodes than the workspace has."""


class Hooks(Protocol):
    """Python code within the loop, for threads and for forced splits. With it, `grow_tree` is interpreted."""

    def search_nodes(self, first: np.int64, node_count: np.int64) -> None: ...

    def override_splits(self, first: np.int64, node_count: np.int64) -> None: ...


@jit_kernel
def grow_tree(
    workspace: Workspace, search: Search, sampler: Sampler, features: NDArray, hooks: Hooks | None
) -> tuple[int, float]:
    """Grow and prune a tree on the sampled rows and `features`. Return the result of `finish_tree`."""
    create_root(workspace, sampler)
    # The new nodes begin at `first`. With plain constants, Numba would compile each function below twice.
    first, node_count, decided_count = np.int64(0), np.int64(1), np.int64(0)
    while decided_count < node_count:
        prepare_nodes(workspace, search, sampler, first, node_count)
        if hooks is None:
            search_nodes(workspace, search, first, node_count, features, np.uint8(0))
        else:
            hooks.search_nodes(first, node_count)
        choose_splits(workspace, first, node_count)
        if hooks is not None:
            hooks.override_splits(first, node_count)
        first = node_count
        node_count, decided_count = split_nodes(workspace, node_count, decided_count)
    return finish_tree(workspace, node_count)


@jit_kernel
def create_root(workspace: Workspace, sampler: Sampler) -> None:
    n_rows = 0
    for row in range(len(workspace.rows)):
        workspace.rows[n_rows] = row
        n_rows += sampler.row_mask[row]
    create_node(
        workspace,
        0,
        -1,
        0,
        n_rows,
        sum_gradients(workspace.rows[:n_rows], workspace.gh),
        workspace.root_params,
    )


@jit_inline
def create_node(
    workspace: Workspace, index: int, parent: int, start: int, n_rows: int, sums: Sums, params: NodeParams
) -> None:
    """Record a node's G and H, and the values that it would have as a leaf."""
    node, state = workspace.nodes[index], workspace.states[index]
    G, H = sums
    node.G, node.H, node.n_rows = G, H, n_rows
    node.score = compute_score(G, H, params)
    node.objective = compute_objective(node.score, params)
    node.weight = compute_leaf_weight(G, H, params)
    node.value = compute_leaf_value(node.weight, params)

    node.parent, node.left, node.feature, node.gain = parent, 0, -1, 0.0
    node.depth = workspace.nodes[parent].depth + 1 if index else 0
    node.is_categorical = node.is_forced = node.is_pruned = False
    node.is_searched = node.depth != workspace.growth.max_depth
    node.stop = NOT_STOPPED if node.is_searched else MAX_DEPTH
    if node.is_searched and n_rows > 1 and not meets_min_child_weight(H / 2, params):
        node.stop = MIN_CHILD_WEIGHT  # too small for two children
    state.start, state.lower, state.upper = start, params.lower, params.upper
    workspace.queue[index] = index


@jit_kernel
def prepare_nodes(
    workspace: Workspace, search: Search, sampler: Sampler, first: int, node_count: int
) -> None:
    """Do the part of the new nodes' search that threads cannot share."""
    for index in range(first, node_count):
        select_node_features(workspace, sampler, index, node_count)
        workspace.feature_gains[index] = np.nan
        search.prepare_node(workspace, index)


@jit_kernel
def choose_splits(workspace: Workspace, first: int, node_count: int) -> None:
    """Give each new node the split of its best feature. The first of equal gains wins."""
    for index in range(first, node_count):
        node, has_candidates = workspace.nodes[index], False
        if node.stop:
            continue
        for feature, gain in enumerate(workspace.feature_gains[index]):
            if workspace.feature_masks[index, feature]:
                has_candidates |= workspace.feature_splits[index, feature].has_candidates
                if not np.isnan(gain) and (node.feature < 0 or gain > node.gain):
                    node.feature, node.gain = feature, gain
        if node.feature >= 0:
            split = workspace.feature_splits[index, node.feature]
            node.threshold, node.missing_left = split.threshold, split.missing_left
            node.is_categorical = workspace.code_counts[node.feature] > 0
            workspace.category_bits[index] = 0
            for byte_index, byte in enumerate(
                workspace.feature_category_bits[index, get_byte_span(workspace, node.feature)]
            ):
                workspace.category_bits[index, byte_index] = byte
        node.stop = find_stop_reason(workspace, index, has_candidates)


@jit_inline
def find_stop_reason(workspace: Workspace, index: int, has_candidates: bool) -> int:
    """Return why a searched node becomes a leaf, or NOT_STOPPED if it is to be split."""
    node, growth, params = workspace.nodes[index], workspace.growth, workspace.root_params
    if not has_candidates:
        return NO_THRESHOLD
    if node.feature < 0:
        return BARRED if growth.has_monotone_constraints else MIN_CHILD_WEIGHT
    if node.gain <= compute_min_gain(node.score, growth.gain_floor, growth.relative_gain_floor):
        return NO_GAIN
    # As in XGBoost, `hist` rejects a gain below gamma at once, while `exact` splits and prunes later.
    if growth.is_hist and not meets_gamma(node.gain, params):
        return GAMMA
    if growth.is_hist and params.min_child_weight == 0 and has_zero_hessian_side(workspace, index):
        return NO_CURVATURE
    return NOT_STOPPED


@jit_kernel
def split_nodes(workspace: Workspace, node_count: int, decided_count: int) -> tuple[int, int]:
    """Decide all pending nodes or, under `lossguide`, those up to the next split. Return the new counts."""
    growth, searched_count = workspace.growth, node_count
    while decided_count < searched_count and not (growth.is_lossguide and node_count > searched_count):
        if growth.is_lossguide:
            move_largest_gain_to_front(workspace.queue[decided_count:searched_count], workspace.nodes)
        index = workspace.queue[decided_count]
        node = workspace.nodes[index]
        node.decision_index = decided_count
        decided_count += 1
        if not node.stop and (node_count + 1) // 2 == growth.max_leaves:
            node.stop, node.is_forced = MAX_LEAVES, False
        if not node.stop:
            create_children(workspace, index, node_count)
            node_count += 2
    return node_count, decided_count


@jit_inline
def create_children(workspace: Workspace, parent: int, left: int) -> None:
    """Apply the split of `parent`: partition its rows, and create the nodes `left` and `left` + 1."""
    if left + 2 > len(workspace.nodes):
        raise CapacityError
    node, params = workspace.nodes[parent], get_node_params(workspace, parent)
    node.left, start = left, workspace.states[parent].start
    rows, x = workspace.rows[get_row_span(workspace, parent)], workspace.columns[node.feature]
    left_count = partition_rows(rows, x, node, workspace.category_bits[parent], workspace.row_buffer)
    child_rows = rows[:left_count], rows[left_count:]
    sums = sum_children(*child_rows, node, workspace.gh, workspace.growth.is_hist)
    for side in range(2):
        create_node(
            workspace,
            left + side,
            parent,
            start + side * left_count,
            len(child_rows[side]),
            sums[side],
            params,
        )
    weights = workspace.nodes[left].weight, workspace.nodes[left + 1].weight
    for side, bounded_params in enumerate(
        bound_child_weights(params, workspace.monotone_signs[node.feature], *weights)
    ):
        state = workspace.states[left + side]
        state.lower, state.upper = bounded_params.lower, bounded_params.upper


@jit_kernel
def finish_tree(workspace: Workspace, node_count: int) -> tuple[int, float]:
    """Prune, and write each sampled row's leaf value. Return `node_count`, and a magnitude to test for overflow."""
    nodes, magnitude = workspace.nodes[:node_count], 0.0
    prune_tree(nodes, workspace.root_params)
    for index in range(node_count):
        node = nodes[index]
        magnitude = np.maximum(magnitude, abs(node.score + node.weight + node.gain))
        if is_leaf(node) and (index == 0 or not nodes[node.parent].is_pruned):
            value = np.float32(node.value)
            for row in workspace.rows[get_row_span(workspace, index)]:
                workspace.output[row] = value
    return node_count, magnitude


@jit_inline
def move_largest_gain_to_front(queue: NDArray, nodes: NDArray) -> None:
    """Select the next node of leaf-wise growth: the one with the largest gain, and of equal gains the oldest.

    Nodes that cannot be split go first. Forced splits go next, so that they precede the max_leaves limit.
    """
    best = 0
    for position in range(len(queue)):
        node, best_node = nodes[queue[position]], nodes[queue[best]]
        if node.stop:
            best = position
            break
        if (node.is_forced, node.gain) > (best_node.is_forced, best_node.gain):
            best = position
    for position in range(best, 0, -1):
        queue[position], queue[position - 1] = queue[position - 1], queue[position]
