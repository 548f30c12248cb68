"""Measure which hyperparameters constrain a model: why its leaves stopped, and the effects of λ and gamma."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from ..engine import node_array
from ..engine.formulas import meets_gamma, meets_min_child_weight
from ..engine.node import Stop
from ..engine.params import Params
from ..engine.record import TrainingRecord
from .scoring import ProgressCallback, ignore_progress
lazy from ..engine.tree_builder import build_stump  # Numba is slow to import.

TREES_PER_BATCH = 64
# The limits on searching a loaded model's leaves again. Each search reads every row once, and its own rows' cells.
MAX_SEARCH_COUNT, MAX_SEARCH_ROW_COUNT = 1000, 20_000_000


@dataclass(frozen=True, eq=False)
class ParamDiagnosis:
    params: Params = field(repr=False)
    is_loaded: bool
    stop_counts: dict[str, int]  # by the value of `Stop`, most frequent first
    leaf_H: NDArray = field(repr=False)  # (leaves,)
    subtree_gains: NDArray = field(
        repr=False
    )  # (splits,), ascending: the largest gain at or below each split

    @property
    def leaf_count(self) -> int:
        return len(self.leaf_H)

    @property
    def split_count(self) -> int:
        return len(self.subtree_gains)

    @property
    def shrinkage(self) -> NDArray:
        return self.compute_shrinkage(self.params.reg_lambda)

    def compute_shrinkage(self, reg_lambda: float) -> NDArray:
        """Return λ / (H + λ) for each leaf: the fraction of its weight that `reg_lambda` removes."""
        return (
            reg_lambda / (np.maximum(self.leaf_H, 0) + reg_lambda)
            if reg_lambda
            else np.zeros(self.leaf_count)
        )

    def count_removed_splits(self, gamma: float) -> int:
        """Return the number of splits that bottom-up pruning at `gamma` removes from the present trees."""
        return int(np.searchsorted(self.subtree_gains, float(np.float32(gamma))))


def diagnose_params(run: TrainingRecord, progress: ProgressCallback = ignore_progress) -> ParamDiagnosis:
    stop_counts, leaf_H, subtree_gains = Counter[str](), [], []
    unexplained_leaves: list[NDArray] = []  # Each row is a tree index and a node index.
    for tree_indices in batched(range(len(run.trees)), TREES_PER_BATCH, strict=False):
        progress(f"Reading tree {tree_indices[0] + 1:,} of {len(run.trees):,}")
        arrays = [run.trees[index].arrays.nodes for index in tree_indices]
        nodes, sizes = np.concatenate(arrays), [len(array) for array in arrays]
        root_indices = np.repeat(np.cumsum(sizes) - sizes, sizes)
        parents = root_indices + np.maximum(nodes["parent"], 0)
        is_split = (nodes["left"] > 0) & ~nodes["is_pruned"]
        is_leaf = ~is_split & (is_split[parents] | (nodes["depth"] == 0))
        stops = _derive_stop_codes(nodes, run.params)
        for code, count in zip(*np.unique_counts(stops[is_leaf]), strict=True):
            stop_counts[str(node_array.STOP_REASONS[code])] += int(count)
        leaf_H.append(nodes["H"][is_leaf])
        subtree_gains.append(_compute_subtree_gains(nodes, parents, is_split))
        addresses = np.column_stack([np.repeat(tree_indices, sizes), np.arange(len(nodes)) - root_indices])
        unexplained_leaves.append(addresses[is_leaf & (stops == node_array.NOT_SAVED)])

    for stop in _search_leaves(run, np.concatenate(unexplained_leaves), progress):
        stop_counts[Stop.NOT_SAVED.value] -= 1
        stop_counts[stop.value] += 1
    return ParamDiagnosis(
        run.params,
        run.origin is not None,
        dict((+stop_counts).most_common()),
        np.concatenate(leaf_H),
        np.sort(np.concatenate(subtree_gains)),
    )


def _derive_stop_codes(nodes: NDArray, params: Params) -> NDArray:
    """Return each node's stop code as a leaf. For a loaded model, apply the tests that need no search."""
    is_too_light = ~meets_min_child_weight(nodes["H"] / 2, params.root_params)
    return np.select(
        [
            nodes["is_pruned"],
            nodes["stop"] != node_array.NOT_SAVED,
            nodes["depth"] == (params.max_depth or -1),
            nodes["n_rows"] == 1,
            is_too_light,
        ],
        [
            node_array.GAMMA,
            nodes["stop"].astype(int),
            node_array.MAX_DEPTH,
            node_array.NO_THRESHOLD,
            node_array.MIN_CHILD_WEIGHT,
        ],
        node_array.NOT_SAVED,
    )


def _compute_subtree_gains(nodes: NDArray, parents: NDArray, is_split: NDArray) -> NDArray:
    """A split is pruned only after all splits below it, so the largest gain in its subtree decides."""
    gains = np.where(is_split, np.where(nodes["is_forced"], np.inf, nodes["gain"]), -np.inf)
    depths = nodes["depth"].copy()
    for depth in range(depths.max(), 0, -1):
        indices = np.flatnonzero(depths == depth)
        np.maximum.at(gains, parents[indices], gains[indices])
    return gains[is_split]


def _search_leaves(run: TrainingRecord, addresses: NDArray, progress: ProgressCallback) -> list[Stop]:
    """Return the stop reasons of a sample of a loaded model's leaves, in trees whose g and h are verified."""
    if not (run.origin and run.origin.has_gradients):
        return []
    addresses = addresses[~np.isin(addresses[:, 0], list(run.origin.differing))]
    count = min(len(addresses), MAX_SEARCH_COUNT, MAX_SEARCH_ROW_COUNT // len(run.train.y))
    stops: list[Stop] = []
    for tree, node_index in addresses[np.linspace(0, len(addresses) - 1, count).astype(int)].tolist():
        progress(f"Searching leaf {len(stops) + 1:,} of {count:,}")
        path = node_array.list_paths(run.trees[tree].arrays.nodes)[node_index]
        stops.append(_search_leaf(run, tree, path))
    return stops


def _search_leaf(run: TrainingRecord, tree: int, path: str) -> Stop:
    rows, features = run.rows(tree, path), run.drawn_features(tree, path)
    node = build_stump(run.ground(tree), rows, features, run.rules(tree, path))[""]
    if node.stop:
        return node.stop
    if len(run.trees[tree].split_array) + 1 == run.params.max_leaves:
        return Stop.MAX_LEAVES
    return Stop.NOT_SAVED if meets_gamma(node.split.gain, run.params.root_params) else Stop.GAMMA
