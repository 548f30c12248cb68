"""The features that a node may split on, after column sampling and interaction constraints."""

from numpy.typing import NDArray

from .compilation import jit_inline
from .constraints import mark_allowed_features
from .formulas import meets_min_child_weight
from .node_params import NodeParams
from .sampling import Sampler, draw_node_features
from .workspace import GrowthParams, Workspace


@jit_inline
def select_node_features(workspace: Workspace, sampler: Sampler, index: int, node_count: int) -> None:
    """Fill the node's row of `feature_masks`."""
    mask, depth = workspace.feature_masks[index], workspace.nodes[index].depth
    if workspace.growth.samples_node_features and is_searched_by_xgboost(
        workspace.nodes, index, node_count, workspace.growth, workspace.root_params
    ):
        draw_node_features(sampler, depth, mask)
    else:
        for feature in range(len(mask)):
            mask[feature] = sampler.tree_mask[feature]
    if len(workspace.group_masks):
        ancestor = index
        for level in range(depth):
            ancestor = workspace.nodes[ancestor].parent
            workspace.path_features[level] = workspace.nodes[ancestor].feature
        mark_allowed_features(workspace.path_features[:depth], workspace.group_masks, workspace.is_allowed)
        for feature in range(len(mask)):
            mask[feature] &= workspace.is_allowed[feature]


@jit_inline
def is_searched_by_xgboost(
    nodes: NDArray, index: int, node_count: int, growth: GrowthParams, params: NodeParams
) -> bool:
    """Return whether XGBoost would search the node. Only such a node may take numbers from the random stream."""
    if nodes[index].depth == growth.max_depth:
        return False
    if index == 0 or not growth.is_hist:
        return True
    if (node_count + 1) // 2 == growth.max_leaves:
        return False
    left = nodes[nodes[index].parent].left
    return not growth.skips_light_siblings or meets_min_child_weight(
        max(nodes[left].H, nodes[left + 1].H) / 2, params
    )
