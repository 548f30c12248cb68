"""The record of one tree."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .node import Node
from .node_array import TreeArrays, decode_nodes, encode_nodes, list_paths
lazy from .prediction import Forest  # Numba is slow to import


class Tree:
    """A tree has two views, `arrays` and `nodes`. It is created from one, and derives the other on first use.

    A `Node` takes seven times the memory of an array element, so code that reads every tree uses `arrays`.
    """

    def __init__(self, nodes: Mapping[str, Node], pruned_paths: tuple[str, ...] = ()) -> None:
        vars(self).update(nodes=frozendict(nodes), pruned_paths=pruned_paths)
        for node in nodes.values():
            for values in (node.feature_gains, node.feature_mask):
                if values is not None:
                    values.setflags(write=False)

    @classmethod
    def from_arrays(cls, arrays: TreeArrays) -> Self:
        tree = cls.__new__(cls)
        vars(tree)["arrays"] = _freeze_arrays(arrays)
        return tree

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A tree is immutable, so {name} cannot be set.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (dict(self.nodes), self.pruned_paths)

    def __getitem__(self, path: str) -> Node:
        if path not in self.nodes:
            raise InputError(f"This tree has no node at path {path!r}. A path is a string of L and R.")
        return self.nodes[path]

    @cached_property
    def arrays(self) -> TreeArrays:
        return _freeze_arrays(encode_nodes(self.nodes))

    @cached_property
    def nodes(self) -> Mapping[str, Node]:
        """Every node that grew, pruned branches too, by path, in the order of their decisions."""
        return frozendict(decode_nodes(self.arrays))

    @cached_property
    def pruned_paths(self) -> tuple[str, ...]:
        """The paths of the removed splits, in the order of removal."""
        nodes = self.arrays.nodes
        indices = np.flatnonzero(nodes["is_pruned"])
        paths = list_paths(nodes) if len(indices) else []
        return tuple(paths[index] for index in indices[np.argsort(-nodes["decision_index"][indices])])

    @property
    def node_count(self) -> int:
        """The number of nodes, pruned branches included."""
        return len(self.arrays.nodes) if "arrays" in vars(self) else len(self.nodes)

    @property
    def split_array(self) -> NDArray:
        """The array elements of `splits`."""
        nodes = self.arrays.nodes
        return nodes[(nodes["left"] > 0) & ~nodes["is_pruned"]]

    @cached_property
    def reachable_nodes(self) -> tuple[Node, ...]:
        """The pruned tree in XGBoost's node order: each split's children take the next two indices."""
        nodes = [self.nodes[""]]
        for path, node in self.nodes.items():
            if not node.is_leaf:
                nodes += self.nodes[path + "L"], self.nodes[path + "R"]
        return tuple(nodes)

    @property
    def leaves(self) -> list[Node]:
        return [node for node in self.reachable_nodes if node.is_leaf]

    @property
    def splits(self) -> list[Node]:
        return [node for node in self.reachable_nodes if not node.is_leaf]

    def waiting(self, path: str) -> list[Node]:
        """Return the nodes that were pending when `path` was decided: itself, then the others in decision order."""
        decision_index = list(self.nodes).index(self[path].path)
        later_nodes = dict(list(self.nodes.items())[decision_index:])
        return [
            node
            for node_path, node in later_nodes.items()
            if node_path == path or node_path[:-1] not in later_nodes
        ]

    def route_rows(self, X: NDArray) -> dict[str, NDArray]:
        """Route the rows of `X` through the pruned tree. Return the row indices at each leaf, by path."""
        rows_by_path = {"": np.arange(len(X))}
        for node in self.splits:
            rows, split = rows_by_path.pop(node.path), node.split
            is_left = split.goes_left(X[:, split.feature][rows])
            rows_by_path[node.path + "L"], rows_by_path[node.path + "R"] = (
                rows.compress(is_left),
                rows.compress(~is_left),
            )
        return rows_by_path

    def predict(self, X: NDArray) -> NDArray:
        """Return each row's η·T*."""
        return Forest([self.arrays]).predict_margins(X, np.zeros(1, np.float32))[:, 0]


def _freeze_arrays(arrays: TreeArrays) -> TreeArrays:
    for values in arrays:
        if isinstance(values, np.ndarray):
            values.setflags(write=False)
    return arrays
