"""The exact greedy method: a candidate between every two adjacent values.

Each column is sorted once, into the paper's *column block*. A node owns a span of each block, and a split
partitions that span stably between the children, so nothing is sorted again.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .categories import SUM_COUNT, scan_categories, sum_by_category
from .compilation import jit, jit_inline, jit_methods
from .scan import ScanInput, scan_feature
from .scan_passes import ScanPass
from .threads import SERIAL_EXECUTOR, FeatureExecutor
from .workspace import Workspace, get_node_params, get_row_span, record_scan


@jit_methods
class ExactSearch(NamedTuple):
    """Implements `search.Search`."""

    # Those of `SortedColumns`.
    sorted_blocks: NDArray
    sorted_values: NDArray
    sorted_spans: NDArray
    scans_both_directions: NDArray

    row_mask: NDArray  # the tree's sample
    blocks: NDArray  # the tree's copy: the sorted row indices of every feature, concatenated
    values: NDArray  # the feature values, in the same order
    spans: NDArray  # (nodes, features, 2): a node's start and stop in `blocks`
    goes_left: NDArray  # each row's side in its latest split
    row_buffers: NDArray
    value_buffers: NDArray
    category_sums: NDArray

    def scan_numeric_feature(self, workspace: Workspace, index: int, feature: int) -> None:
        """Scan the node's rows in ascending order, with missing values on the right, and then in reverse."""
        node, params = workspace.nodes[index], get_node_params(workspace, index)
        start, stop = self.spans[index, feature, 0], self.spans[index, feature, 1]
        g, h, has_missing = workspace.gh[:, 0], workspace.gh[:, 1], stop - start < node.n_rows
        for missing_left in (False, True):
            if missing_left or self.scans_both_directions[feature]:
                step = -1 if missing_left else 1
                order, x = self.blocks[start:stop][::step], self.values[start:stop][::step]
                column = ScanInput(order, x, g, h, missing_left, has_missing)
                result = scan_feature(column, node.G, node.H, params, workspace.monotone_signs[feature], None)
                if record_scan(workspace, index, feature, result):
                    split = workspace.feature_splits[index, feature]
                    split.threshold, split.missing_left = (
                        compute_threshold(x, result[0], missing_left),
                        missing_left,
                    )

    def load_node(self, workspace: Workspace, index: int, features: NDArray, worker: np.uint8) -> None:
        """Copy the root's blocks or, at a left child, partition the parent's between both children."""
        nodes = workspace.nodes
        if index and (index % 2 == 0 or not nodes[index].is_searched):
            return
        for feature in features:
            if workspace.code_counts[feature]:
                continue
            if index == 0:
                copy_sampled_rows(self, feature)
                continue
            start, stop = (
                self.spans[nodes[index].parent, feature, 0],
                self.spans[nodes[index].parent, feature, 1],
            )
            middle = start + partition_block(
                self.blocks[start:stop],
                self.values[start:stop],
                self.goes_left,
                self.row_buffers[worker],
                self.value_buffers[worker],
            )
            self.spans[index, feature, 0], self.spans[index, feature, 1] = start, middle
            self.spans[index + 1, feature, 0], self.spans[index + 1, feature, 1] = middle, stop

    def scan_categorical_feature(
        self, workspace: Workspace, index: int, feature: int, worker: np.uint8
    ) -> None:
        sums = self.category_sums[worker, : workspace.code_counts[feature] + 1]
        sum_by_category(
            workspace.rows[get_row_span(workspace, index)], workspace.columns[feature], workspace.gh, sums
        )
        scan_categories(workspace, index, feature, sums)

    def prepare_node(self, workspace: Workspace, index: int) -> None:
        """Record the side of the node's rows, by which `load_node` partitions the blocks."""
        if workspace.nodes[index].is_searched:
            for row in workspace.rows[get_row_span(workspace, index)]:
                self.goes_left[row] = index % 2 == 1


@jit_inline
def compute_threshold(x: NDArray, index: int, missing_left: bool) -> float:
    """Return the midpoint of `x[index]` and the scan's next value, computed in float32 as in XGBoost."""
    value = x[index]
    if index + 1 == len(x):  # only missing values remain, so any threshold beyond `value` works
        return float(value + np.float32(-1 if missing_left else 1) * (abs(value) + np.float32(1e-6)))
    next_value = x[index + 1]
    midpoint = (value + next_value) * np.float32(0.5)
    # No float32 lies between two adjacent ones. Adding 0.0 turns −0.0 into 0.0.
    return float(value if midpoint == next_value else midpoint) + 0.0


@jit_inline
def copy_sampled_rows(search: ExactSearch, feature: int) -> None:
    start, stop = search.sorted_spans[feature, 0], search.sorted_spans[feature, 1]
    source_rows, source_x = search.sorted_blocks[start:stop], search.sorted_values[start:stop]
    order, x, count = search.blocks[start:], search.values[start:], np.uint64(0)
    for i in range(len(source_rows)):
        order[count], x[count] = source_rows[i], source_x[i]
        count += np.uint64(search.row_mask[source_rows[i]])
    search.spans[0, feature, 0], search.spans[0, feature, 1] = start, start + np.int64(count)


@jit_inline
def partition_block(
    order: NDArray, x: NDArray, goes_left: NDArray, right_order: NDArray, right_x: NDArray
) -> np.int64:
    """Move the left child's rows and values to the front, and return their number."""
    left_count, right_count = np.uint64(0), np.uint64(0)
    for i in range(len(order)):
        row, value = order[i], x[i]
        is_left = goes_left[row]
        # Write to both sides and advance one count, as a branch here would often be mispredicted.
        order[left_count] = right_order[right_count] = row
        x[left_count] = right_x[right_count] = value
        left_count += np.uint64(is_left)
        right_count += np.uint64(not is_left)
    for j in range(right_count):
        order[left_count + np.uint64(j)], x[left_count + np.uint64(j)] = right_order[j], right_x[j]
    return np.int64(left_count)


@jit
def compute_thresholds(x: NDArray, missing_left: bool) -> NDArray:
    thresholds, step = np.empty(len(x), np.float32), -1 if missing_left else 1
    for index in range(len(x)):
        thresholds[::step][index] = compute_threshold(x[::step], index, missing_left)
    return thresholds


class SortedColumns:
    """Every feature's rows, sorted once for a training run."""

    def __init__(self, X: NDArray, threads: FeatureExecutor = SERIAL_EXECUTOR) -> None:
        present_counts = len(X) - np.isnan(X).sum(axis=0)
        self.spans = np.column_stack([present_counts.cumsum() - present_counts, present_counts.cumsum()])
        self.blocks = np.empty(present_counts.sum(), np.uint32)  # rows that have a value, feature by feature
        self.values = np.empty(present_counts.sum(), np.float32)
        threads.map_features(partial(self._sort_features, X), np.arange(X.shape[1]), len(X))
        # XGBoost scans in both directions if a column has any missing value and is not constant.
        self.scans_both_directions = (present_counts < len(X)) & (
            np.fmin.reduce(X, axis=0) < np.fmax.reduce(X, axis=0)
        )

    def _sort_features(self, X: NDArray, features: NDArray) -> None:
        for feature in features:
            x, span = X[:, feature], slice(*self.spans[feature])
            present_rows = np.flatnonzero(~np.isnan(x))  # NumPy sorts far more slowly with NaN
            self.blocks[span] = order = present_rows[np.argsort(x[present_rows])]
            self.values[span] = x[order]

    def create_search(self, workspace: Workspace, row_mask: NDArray, worker_count: int) -> ExactSearch:
        for values in vars(self).values():
            values.setflags(write=False)  # one array type, so that Numba compiles once
        return ExactSearch(
            self.blocks,
            self.values,
            self.spans,
            self.scans_both_directions,
            row_mask,
            blocks=np.empty_like(self.blocks),
            values=np.empty_like(self.values),
            spans=np.empty((*workspace.feature_gains.shape, 2), np.int64),
            goes_left=np.empty(len(row_mask), bool),
            row_buffers=np.empty((worker_count, len(row_mask)), np.uint32),
            value_buffers=np.empty((worker_count, len(row_mask)), np.float32),
            category_sums=np.empty((worker_count, workspace.code_counts.max() + 1, SUM_COUNT)),
        )

    def build_scan_passes(self, feature: int, rows: NDArray, gh: NDArray) -> list[ScanPass]:
        """Return the scans that `scan_numeric_feature` makes of `feature` at the node that holds `rows`."""
        (g, h), is_in_node = gh.T, np.zeros(len(gh), bool)
        is_in_node[rows] = True
        span = slice(*self.spans[feature])
        node_indices = np.flatnonzero(is_in_node.take(self.blocks[span]))
        order, x = self.blocks[span][node_indices], self.values[span][node_indices]
        return [
            ScanPass(
                order, x, g, h, missing_left, len(order) < len(rows), compute_thresholds(x, missing_left)
            )
            for missing_left in ((False, True) if self.scans_both_directions[feature] else (True,))
        ]
