"""Splits that the user specifies instead of the greedy choice."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from .node import CategorySet, Node, Split, Stop
from .node_params import NodeParams, round_to_float32
from .sweep import Sweep
lazy from .tree_context import TreeContext  # Numba is slow to import

type NodeAddress = tuple[int, str]  # (tree, path)
# The feature, the threshold, and optionally "left" or "right" for missing values.
type SplitRequest = tuple[int, float] | tuple[int, float, str]
type ForcedSplits = Mapping[NodeAddress, SplitRequest]


def resolve_forced_split(
    node: Node, request: SplitRequest, allowed_features: NDArray, values: NDArray, sweep: Sweep
) -> Split | str:
    """Return the candidate that partitions `values` as `request` does, or the reason why none does.

    Missing values go to the side that `request` names, or by default to the side with the higher gain.
    """
    feature, threshold, *side = request
    if node.stop is Stop.MAX_DEPTH:
        return "the node is at max_depth"
    if feature not in allowed_features:
        return "the feature was not drawn for this node, or a constraint bars it"
    present_values = np.sort(values[~np.isnan(values)])
    left_count = np.searchsorted(present_values, round_to_float32(threshold))
    matches = sweep.select_candidates(np.searchsorted(present_values, sweep.threshold) == left_count)
    if sweep.categories:
        matches = sweep.select_candidates(sweep.threshold == threshold)
    if side and len(present_values) < len(values):
        matches = matches.select_candidates(matches.missing_left == (side == ["left"]))
    if matches.best is not None:
        return matches.get_split(feature, matches.best)
    if len(matches):
        return f"{str(matches.reason[0]).split()[-1]} bars this split"
    if left_count in (0, len(present_values)):
        return "the threshold leaves one side empty"
    return "no candidate divides the rows this way: the threshold falls inside a bin"


def force_split(
    context: TreeContext,
    request: SplitRequest,
    node: Node,
    rows: NDArray,
    allowed_features: NDArray,
    node_params: NodeParams,
) -> Node:
    """Return `node` with the split of `request`, or unchanged if that cannot be made."""
    feature, threshold, *_ = request
    sweep = context.compute_sweep(feature, rows, node.G, node.H, node_params)
    candidate = resolve_forced_split(node, request, allowed_features, context.X[:, feature][rows], sweep)
    if not isinstance(candidate, Split):
        return node
    split = candidate
    if not isinstance(candidate.threshold, CategorySet):
        split = candidate._replace(threshold=round_to_float32(threshold))
    return node._replace(stop=None, forced_split=split, forced_candidate=candidate)
