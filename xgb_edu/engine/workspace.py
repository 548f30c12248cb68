"""The arrays in which trees grow. They are allocated once for a run, as the compiled loops allocate nothing."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compilation import jit_inline
from .constraints import build_group_masks, parse_monotone_signs
from .node_array import NODE_DTYPE, define_record
from .node_params import NodeParams, replace_bounds, round_to_float32
from .params import Params
from .scan import ScanResult

# What a node needs only while its tree grows: the start of its span in `rows`, and the bounds on its T*.
NODE_STATE_DTYPE = define_record([("start", "i8"), ("lower", "f8"), ("upper", "f8")])
# The best candidate of one feature at one node, whose gain is in `feature_gains`.
FEATURE_SPLIT_DTYPE = define_record([("threshold", "f4"), ("missing_left", "?"), ("has_candidates", "?")])


class GrowthParams(NamedTuple):
    """The parameters that decide which nodes are split, and in which order."""

    max_depth: int  # −1 for no limit
    max_leaves: int  # 0 for no limit
    is_lossguide: bool
    is_hist: bool
    has_monotone_constraints: bool
    gain_floor: float
    relative_gain_floor: float
    samples_node_features: bool
    skips_light_siblings: bool
    one_hot_limit: int
    max_cat_threshold: int


class Workspace(NamedTuple):
    root_params: NodeParams
    category_params: NodeParams  # those of the T* by which categories are sorted
    growth: GrowthParams

    # By feature.
    columns: NDArray  # (features, rows): X, transposed
    code_counts: NDArray  # 0 for a numeric feature
    monotone_signs: NDArray
    group_masks: NDArray  # (groups, features): the interaction constraints
    is_allowed: NDArray  # a buffer

    # By row.
    gh: NDArray  # (rows, 2): g and h
    rows: NDArray  # the sampled rows; each node owns a span, which a split partitions between its children
    row_buffer: NDArray
    output: NDArray  # each sampled row's leaf value

    # By node.
    nodes: NDArray
    states: NDArray
    queue: NDArray  # the decided nodes in order, and then the pending ones
    path_features: NDArray  # a buffer
    category_bits: NDArray  # (nodes, bytes)

    # By node and feature.
    feature_masks: NDArray  # whether the node may split on the feature
    feature_gains: NDArray
    feature_splits: NDArray
    feature_category_bits: NDArray  # (nodes, bytes of all categorical features)
    byte_starts: NDArray  # (features + 1,)

    # By category, with 8 for each byte of `feature_category_bits`.
    code_buffers: NDArray  # (2, codes)
    weight_buffer: NDArray


def transpose_features(X: NDArray) -> NDArray:
    """Return `X` as (features, rows), always contiguous and read-only, so that Numba compiles for one type."""
    columns = np.ascontiguousarray(X.T)
    columns.setflags(write=False)
    return columns


def create_growth_params(params: Params) -> GrowthParams:
    rules = params.release_rules
    return GrowthParams(
        max_depth=params.max_depth or -1,
        max_leaves=params.max_leaves,
        is_lossguide=params.grow_policy == "lossguide",
        is_hist=params.tree_method == "hist",
        has_monotone_constraints=bool(params.monotone_constraints),
        gain_floor=round_to_float32(rules.gain_floor),
        relative_gain_floor=float(rules.relative_gain_floor),
        samples_node_features=params.samples_node_features,
        skips_light_siblings=rules.skips_light_siblings,
        one_hot_limit=params.one_hot_limit,
        max_cat_threshold=params.max_cat_threshold,
    )


def create_workspace(X: NDArray, categories: Mapping[int, int], params: Params, capacity: int) -> Workspace:
    """Return a workspace for trees of up to `capacity` nodes."""
    n_rows, n_features = X.shape
    code_counts = np.zeros(n_features, np.int64)
    code_counts[list(categories)] = list(categories.values())
    byte_counts = (code_counts + 7) // 8
    return Workspace(
        root_params=params.root_params,
        category_params=params.category_params,
        growth=create_growth_params(params),
        columns=transpose_features(X),
        code_counts=code_counts,
        monotone_signs=parse_monotone_signs(params.monotone_constraints, n_features),
        group_masks=build_group_masks(params.interaction_constraints, n_features),
        is_allowed=np.empty(n_features, bool),
        gh=np.empty((n_rows, 2), np.float32),
        rows=np.empty(n_rows, np.uint32),
        row_buffer=np.empty(n_rows, np.uint32),
        output=np.empty(n_rows, np.float32),
        nodes=np.zeros(capacity, NODE_DTYPE),
        states=np.empty(capacity, NODE_STATE_DTYPE),
        queue=np.empty(capacity, np.int64),
        path_features=np.empty(capacity, np.int64),
        category_bits=np.zeros((capacity, byte_counts.max()), np.uint8),
        feature_masks=np.empty((capacity, n_features), bool),
        feature_gains=np.empty((capacity, n_features), np.float32),
        feature_splits=np.empty((capacity, n_features), FEATURE_SPLIT_DTYPE),
        feature_category_bits=np.empty((capacity, byte_counts.sum()), np.uint8),
        byte_starts=np.append(0, byte_counts.cumsum()),
        code_buffers=np.empty((2, 8 * byte_counts.sum()), np.uint32),
        weight_buffer=np.empty(8 * byte_counts.sum(), np.float32),
    )


@jit_inline
def get_row_span(workspace: Workspace, index: int) -> slice:
    """Return the node's span in `rows`. A kernel cannot return the view itself."""
    start = workspace.states[index].start
    return slice(start, start + workspace.nodes[index].n_rows)


@jit_inline
def get_node_params(workspace: Workspace, index: int) -> NodeParams:
    state = workspace.states[index]
    return replace_bounds(workspace.root_params, float(state.lower), float(state.upper))


@jit_inline
def get_byte_span(workspace: Workspace, feature: int) -> slice:
    """Return the feature's span in a row of `feature_category_bits`."""
    return slice(workspace.byte_starts[feature], workspace.byte_starts[feature + 1])


@jit_inline
def record_scan(workspace: Workspace, index: int, feature: int, result: ScanResult) -> bool:
    """Record a result of `scan_feature`. Return whether its best candidate is the feature's best so far."""
    position, gain, candidate_count = result
    workspace.feature_splits[index, feature].has_candidates |= candidate_count > 0
    if position < 0 or gain <= workspace.feature_gains[index, feature]:  # the gain is NaN at first
        return False
    workspace.feature_gains[index, feature] = gain
    return True
