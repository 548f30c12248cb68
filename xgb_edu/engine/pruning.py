"""Remove the splits whose gain is below `gamma`."""

import numpy as np
from numpy.typing import NDArray

from .compilation import jit_inline
from .formulas import meets_gamma
from .node_params import NodeParams


@jit_inline
def is_leaf(node: np.record) -> bool:
    return node.left == 0 or node.is_pruned


@jit_inline
def prune_tree(nodes: NDArray, node_params: NodeParams) -> None:
    """Mark the splits with a gain below `gamma` as pruned, bottom-up. Their descendants stay in `nodes`.

    Only a split with two leaves can be pruned, so a weak split above a strong one stays. So does a forced split.
    """
    for index in range(len(nodes) - 1, -1, -1):  # children follow their parents
        node = nodes[index]
        if node.left and not node.is_forced and not meets_gamma(node.gain, node_params):
            node.is_pruned = is_leaf(nodes[node.left]) and is_leaf(nodes[node.left + 1])
