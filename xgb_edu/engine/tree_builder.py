"""Prepare the workspace for each tree, run the compiled grower, and record its result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compilation import get_python_function
from .grower import CapacityError, grow_tree
from .node import CategorySet, Node
from .node_array import NOT_STOPPED, STOP_REASONS, TreeArrays, decode_node, encode_codes, extend_paths
from .node_params import NodeParams
from .params import Params
from .sampling import copy_sample, create_sampler, draw_tree_sample
from .search import Columns, search_nodes
from .threads import SERIAL_EXECUTOR, FeatureExecutor
from .tree import Tree
from .tree_context import TreeContext
from .tree_sample import TreeSample
from .validation import check_finite
from .workspace import create_workspace, get_node_params, get_row_span

# The workspace has room for the largest possible tree if that takes less than this, and else grows on demand.
INITIAL_WORKSPACE_BYTES = 64e6

# Given a searched node, its rows, its allowed features and its parameters, returns it with another decision.
type Override = Callable[[Node, NDArray, NDArray, NodeParams], Node]


class BuiltTree(NamedTuple):
    tree: Tree
    output: NDArray  # each training row's η·T*
    sample: TreeSample


class TreeBuilder:
    """Builds the trees of one run, in order, as they share the workspace and the random stream."""

    def __init__(
        self,
        X: NDArray,
        columns: Columns,
        categories: Mapping[int, int],
        params: Params,
        threads: FeatureExecutor = SERIAL_EXECUTOR,
    ) -> None:
        self.X, self.columns, self.categories = X, columns, categories
        self.params, self.threads = params, threads
        self.sampler, self.features = create_sampler(params, *X.shape), np.arange(X.shape[1])
        self.is_sampled = params.is_sampled
        self.has_feature_masks = params.samples_node_features or bool(params.interaction_constraints)
        node_bytes = 200 + 30 * X.shape[1] + sum(categories.values()) // 4
        max_leaf_count = min(2 ** (params.max_depth or 64), params.max_leaves or len(X), len(X))
        self._allocate(max(3, min(2 * max_leaf_count - 1, int(INITIAL_WORKSPACE_BYTES / node_bytes))))

    def _allocate(self, capacity: int) -> None:
        self.workspace = create_workspace(self.X, self.categories, self.params, capacity)
        self.search = self.columns.create_search(self.workspace, self.sampler.row_mask, self.threads.n_jobs)

    def get_random_state(self) -> tuple[NDArray, NDArray]:
        return self.sampler.stream.copy(), self.sampler.column_stream.copy()

    def set_random_state(self, state: tuple[NDArray, NDArray]) -> None:
        self.sampler.stream[:], self.sampler.column_stream[:] = state

    def build_tree(self, index: int, g: NDArray, h: NDArray, overrides: Mapping[str, Override]) -> BuiltTree:
        """Sample, grow and prune the tree at `index` of the run. `overrides` are by path."""
        random_state = self.get_random_state() if self.is_sampled else None
        if random_state:
            draw_tree_sample(self.sampler)
            self.features = np.flatnonzero(self.sampler.tree_mask)
        try:
            tree = self._grow_tree(index, g, h, overrides)
        except CapacityError:
            self._allocate(4 * len(self.workspace.nodes))
            if random_state:
                self.set_random_state(random_state)
            return self.build_tree(index, g, h, overrides)
        output = self.workspace.output.copy()
        if self.params.subsample < 1:  # the grower routed only the sampled rows
            other_rows = np.flatnonzero(~self.sampler.row_mask)
            output[other_rows] = tree.predict(self._row_major_X.take(other_rows, axis=0))
        return BuiltTree(tree, output, copy_sample(self.sampler) if random_state else TreeSample())

    @cached_property
    def _row_major_X(self) -> NDArray:
        return np.ascontiguousarray(self.X)

    def _grow_tree(self, index: int, g: NDArray, h: NDArray, overrides: Mapping[str, Override]) -> Tree:
        self.workspace.gh[:, 0], self.workspace.gh[:, 1] = g, h
        needs_hooks = overrides or self.threads.is_needed(len(g) * len(self.features))
        hooks = _Hooks(self, index, overrides) if needs_hooks else None
        grow = get_python_function(grow_tree) if hooks else grow_tree
        node_count, max_magnitude = grow(self.workspace, self.search, self.sampler, self.features, hooks)
        check_finite(max_magnitude, "a leaf or a gain", f"in tree {index + 1}")
        return self._copy_tree(node_count, hooks.overridden_nodes if hooks else {})

    def _copy_tree(self, node_count: int, overridden_nodes: Mapping[int, Node]) -> Tree:
        workspace = self.workspace
        nodes = workspace.nodes[:node_count].copy()
        gain_row_count = node_count - nodes["is_searched"][::-1].argmax()
        return Tree.from_arrays(
            TreeArrays(
                nodes,
                workspace.category_bits[:node_count].copy(),
                workspace.feature_gains[:gain_row_count].copy(),
                workspace.feature_masks[:node_count].copy() if self.has_feature_masks else None,
                overridden_nodes,
            )
        )


def build_stump(
    context: TreeContext,
    rows: NDArray,
    features: NDArray,
    node_params: NodeParams,
    override: Override | None = None,
) -> dict[str, Node]:
    """Search one node again, on `rows` and `features`. Return it, and its children if it is split, unpruned."""
    params = replace(
        context.params.remove_sampling(), max_depth=1, max_leaves=0, interaction_constraints=None
    )
    builder = TreeBuilder(context.X, context.columns, context.categories, params)
    builder.workspace = builder.workspace._replace(root_params=node_params)
    for mask, indices in ((builder.sampler.row_mask, rows), (builder.sampler.tree_mask, features)):
        mask[:] = False
        mask[indices] = True
    builder.has_feature_masks = True
    overrides = {"": override} if override else {}
    nodes = builder._grow_tree(0, context.g, context.h, overrides).nodes
    return {path: node._replace(pruned=False) for path, node in nodes.items()}


class _Hooks:
    """Implements `grower.Hooks` for one tree."""

    def __init__(self, builder: TreeBuilder, tree: int, overrides: Mapping[str, Override]) -> None:
        self.builder, self.workspace, self.tree, self.overrides = builder, builder.workspace, tree, overrides
        self.paths = [""]
        self.overridden_nodes: dict[int, Node] = {}

    def search_nodes(self, first: np.int64, node_count: np.int64) -> None:
        builder, nodes = self.builder, self.workspace.nodes[first:node_count]
        extend_paths(self.paths, self.workspace.nodes[:node_count])
        is_pending = nodes["stop"] == NOT_STOPPED
        builder.threads.run_search(
            partial(search_nodes, self.workspace, builder.search, first, node_count),
            builder.features,
            int(nodes["n_rows"][is_pending].sum()),
            self.tree,
            tuple(compress(self.paths[first:], is_pending)),
        )

    def override_splits(self, first: np.int64, node_count: np.int64) -> None:
        for index, path in enumerate(self.paths[first:node_count] if self.overrides else (), int(first)):
            if path in self.overrides:
                self._override_split(index, path)

    def _override_split(self, index: int, path: str) -> None:
        workspace = self.workspace
        arrays = TreeArrays(workspace.nodes, workspace.category_bits, workspace.feature_gains, None, {})
        node = self.overrides[path](
            decode_node(arrays, index, path),
            workspace.rows[get_row_span(workspace, index)],
            np.flatnonzero(workspace.feature_masks[index]),
            get_node_params(workspace, index),
        )
        self.overridden_nodes[index], element = node._replace(feature_gains=None), workspace.nodes[index]
        element.stop, element.is_forced = STOP_REASONS.index(node.stop), node.forced
        if node.stop is None:
            element.feature, element.threshold, element.missing_left, element.gain = node.split
            element.is_categorical = isinstance(node.split.threshold, CategorySet)
            if isinstance(node.split.threshold, CategorySet):
                bits = workspace.category_bits[index]
                bits[:] = encode_codes(node.split.threshold.codes, len(bits))
