"""The histogram method: a candidate at each bin edge.

One pass over a node's rows sums G and H for each bin, and the scan that `exact` uses then runs over bins
instead of rows. Of two large siblings only the smaller needs that pass: the other's histogram is the parent's
minus the smaller's.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .binning import compute_quantile_cuts, extend_cuts
from .categories import G_SUM, H_SUM, ROW_COUNT, SUM_COUNT, scan_categories
from .compilation import jit, jit_inline, jit_kernel, jit_methods
from .intrinsics import add_vector, prefetch
from .params import Params
from .scan import ScanInput, scan_feature
from .scan_passes import ScanPass
from .workspace import Workspace, get_node_params, get_row_span, record_scan, transpose_features

TEMPORARY_SLOT = 0  # holds the histogram of a small node while that node is searched
CACHE_LINE_BYTES = 64
PREFETCH_DISTANCE = 8  # rows


@jit_methods
class HistSearch(NamedTuple):
    """Implements `search.Search`."""

    # Those of `BinnedColumns`.
    bins: NDArray
    starts: NDArray
    edges: NDArray

    histograms: NDArray  # (slots, bins, SUM_COUNT)
    slots: NDArray  # (nodes,): each node's index in `histograms`
    slot_count: NDArray  # (1,): the slots in use
    max_small_rows: int  # only a node with more rows keeps its histogram for its children
    bin_buffer: NDArray  # (bins,)

    def scan_numeric_feature(self, workspace: Workspace, index: int, feature: int) -> None:
        """Scan the node's bins in ascending order and, if any value is missing, in reverse."""
        node, params = workspace.nodes[index], get_node_params(workspace, index)
        sums = self.histograms[self.slots[index]]
        start, missing_bin = self.starts[feature], self.starts[feature + 1] - 1
        buffer = self.bin_buffer[start:]
        nonempty_bins = buffer[: find_nonempty_bins(sums, start, missing_bin, buffer)]
        g, h, has_missing = sums[:, G_SUM], sums[:, H_SUM], sums[missing_bin, ROW_COUNT] > 0
        for missing_left in (False, True):
            if has_missing or not missing_left:
                order = nonempty_bins[:: -1 if missing_left else 1]
                column = ScanInput(order, order, g, h, missing_left, has_missing)
                result = scan_feature(column, node.G, node.H, params, workspace.monotone_signs[feature], None)
                if record_scan(workspace, index, feature, result):
                    split = workspace.feature_splits[index, feature]
                    split.threshold = self.edges[order[result[0]] + (not missing_left)]
                    split.missing_left = missing_left

    def load_node(self, workspace: Workspace, index: int, features: NDArray, worker: np.uint8) -> None:
        """Build the node's histogram or, at the left child of a large node, those of both children."""
        node, built, derived = workspace.nodes[index], index, 0
        if index and workspace.nodes[node.parent].n_rows > self.max_small_rows:
            if index % 2 == 0 or not node.is_searched:
                return
            built, derived = order_by_row_count(workspace.nodes, index)
        elif node.stop and (node.n_rows <= self.max_small_rows or not node.is_searched):
            return
        start, stop = self.starts[features[0]], self.starts[features[-1] + 1]
        sums = self.histograms[self.slots[built]]
        clear_histogram(sums[start:stop])
        build_histogram(
            features, workspace.rows[get_row_span(workspace, built)], self.bins, workspace.gh, sums
        )
        if derived:  # the larger child has its parent's slot
            subtract_histogram(self.histograms[self.slots[derived], start:stop], sums[start:stop])

    def scan_categorical_feature(
        self, workspace: Workspace, index: int, feature: int, worker: np.uint8
    ) -> None:
        sums = self.histograms[self.slots[index], self.starts[feature] : self.starts[feature + 1]]
        scan_categories(workspace, index, feature, sums)

    def prepare_node(self, workspace: Workspace, index: int) -> None:
        """Assign the node's slot. The larger of two children takes over that of its parent."""
        node = workspace.nodes[index]
        if index == 0:
            self.slot_count[0] = 1
        if index and index == order_by_row_count(workspace.nodes, workspace.nodes[node.parent].left)[1]:
            self.slots[index] = self.slots[node.parent]
        elif node.is_searched and node.n_rows > self.max_small_rows:
            self.slots[index] = self.slot_count[0]
            self.slot_count[0] += 1
        else:
            self.slots[index] = TEMPORARY_SLOT


@jit_kernel
def build_histogram(features: NDArray, rows: NDArray, bins: NDArray, gh: NDArray, sums: NDArray) -> None:
    """Add each row's g, h and count to its bin of each of `features`, which are in ascending order."""
    first, stop = np.uint64(features[0]), np.uint64(features[-1] + 1)
    for position in range(len(rows)):
        row, later_row = rows[position], rows[np.uint64(min(position + PREFETCH_DISTANCE, len(rows) - 1))]
        prefetch(bins, later_row)
        prefetch(gh, later_row)
        row_sums = np.float64(gh[row, 0]), np.float64(gh[row, 1]), 1.0, 0.0
        if stop - first == len(features):  # consecutive features need no indirection
            for feature in range(first, stop):
                add_vector(sums, bins[row, feature], row_sums)
        else:
            for feature in features:
                add_vector(sums, bins[row, np.uint64(feature)], row_sums)


@jit_inline
def clear_histogram(sums: NDArray) -> None:
    # Numba compiles this loop to `memset`, and `sums[:] = 0` to a slower one.
    for position in range(sums.size):
        sums.flat[position] = 0


@jit_inline
def subtract_histogram(sums: NDArray, sibling_sums: NDArray) -> None:
    for bin_index in range(len(sums)):
        sibling = sibling_sums[bin_index]
        add_vector(sums, bin_index, (-sibling[0], -sibling[1], -sibling[2], -sibling[3]))


@jit_inline
def order_by_row_count(nodes: NDArray, left: int) -> tuple[int, int]:
    """Return the indices of the smaller and of the larger of two siblings."""
    is_right_smaller = nodes[left + 1].n_rows < nodes[left].n_rows
    return left + is_right_smaller, left + (not is_right_smaller)


@jit_kernel
def find_nonempty_bins(sums: NDArray, start: int, stop: int, buffer: NDArray) -> np.int64:
    """Write the nonempty bins to `buffer`, and return their number. An empty bin would repeat a candidate."""
    count = np.uint64(0)
    for bin_index in range(start, stop):
        buffer[count] = bin_index
        count += np.uint64(sums[np.uint64(bin_index), ROW_COUNT] > 0)
    return np.int64(count)


@jit
def find_bins(columns: NDArray, starts: NDArray, edges: NDArray, bins: NDArray) -> None:
    """Compute `binning.assign_bins` for every cell, by binary search, and add the feature's first bin.

    A block of rows takes each step together, so that consecutive iterations do not depend on each other.
    """
    low = np.empty(256, np.uint32)
    for first_row in range(0, len(bins), len(low)):
        for feature in range(len(columns)):
            x, width = (
                columns[feature, first_row : first_row + len(low)],
                starts[feature + 1] - starts[feature],
            )
            low[:] = starts[feature]
            while width > 1:
                half = np.uint32(width // 2)
                for row in range(len(x)):
                    low[row] += half * np.uint32(
                        not x[row] < edges[low[row] + half]
                    )  # NaN goes to the last bin
                width -= width // 2
            feature_bins = bins[first_row:, feature]
            for row in range(len(x)):
                feature_bins[row] = low[row]


def compute_feature_cuts(
    X: NDArray, params: Params, weights: NDArray | None, cuts: Sequence[NDArray] | None = None
) -> list[NDArray]:
    """Return each feature's quantile cuts or, if `cuts` is passed, those with valid sentinels."""
    if cuts is None:
        return [compute_quantile_cuts(x, params.max_bin, weights, params.release) for x in X.T]
    return [extend_cuts(feature_cuts, x) for feature_cuts, x in zip(cuts, X.T, strict=True)]


class BinnedColumns:
    """Every feature's cuts and every cell's bin, computed once for a training run.

    Bins are numbered across all features. Those of a feature begin at `starts[feature]`, and its last one
    holds the missing values. A categorical feature has a bin for each code, whatever its `cuts`.
    """

    def __init__(self, X: NDArray, cuts: Sequence[NDArray], categories: Mapping[int, int]) -> None:
        self._X = X
        self.cuts = tuple(
            _create_code_cuts(categories[feature]) if feature in categories else feature_cuts
            for feature, feature_cuts in enumerate(cuts)
        )
        self.edges = np.concatenate(self.cuts)  # each bin's lower edge
        self.starts = np.cumsum([0, *map(len, self.cuts)], dtype=np.int64)
        for values in (self.edges, self.starts):
            values.setflags(write=False)

    @cached_property
    def bins(self) -> NDArray:
        bins = np.empty(self._X.shape, np.uint16 if len(self.edges) <= 2**16 else np.uint32)
        find_bins(transpose_features(self._X), self.starts, self.edges, bins)
        bins.setflags(write=False)
        return bins

    def create_search(self, workspace: Workspace, row_mask: NDArray, worker_count: int) -> HistSearch:
        # Below this size, subtracting a histogram takes longer than building it. The limit also bounds the slots.
        max_small_rows = 2 * len(self.edges) // len(self.cuts)
        slot_count = 2 + min(len(row_mask) // max_small_rows, len(workspace.nodes) // 2)
        return HistSearch(
            self.bins,
            self.starts,
            self.edges,
            histograms=_allocate_aligned((slot_count, len(self.edges), SUM_COUNT)),
            slots=np.empty(len(workspace.nodes), np.int64),
            slot_count=np.empty(1, np.int64),
            max_small_rows=max_small_rows,
            bin_buffer=np.empty(len(self.edges), np.uint32),
        )

    def build_scan_passes(self, feature: int, rows: NDArray, gh: NDArray) -> list[ScanPass]:
        """Return the scans that `scan_numeric_feature` makes of `feature` at the node that holds `rows`."""
        sums, order = np.zeros((len(self.edges), SUM_COUNT)), np.empty(len(self.edges), np.uint32)
        build_histogram(np.array([feature]), rows.astype(np.uint32), self.bins, gh, sums)
        start, missing_bin = self.starts[feature], self.starts[feature + 1] - 1
        order = order[: find_nonempty_bins(sums, start, missing_bin, order)]
        has_missing = bool(sums[missing_bin, ROW_COUNT])
        bin_G, bin_H = sums[:, G_SUM], sums[:, H_SUM]
        return [
            ScanPass(
                order, order, bin_G, bin_H, missing_left, has_missing, self.edges[order + (not missing_left)]
            )
            for missing_left in ((False, True) if has_missing else (False,))
        ]


def _create_code_cuts(code_count: int) -> NDArray:
    codes = np.arange(code_count, dtype=np.float32)
    return extend_cuts(np.array([-np.inf, *codes[1:], np.inf], np.float32), codes)


def _allocate_aligned(shape: tuple[int, ...]) -> NDArray:
    """Return an uninitialized float64 array in which no bin straddles two cache lines."""
    size = int(np.prod(shape))
    buffer = np.empty(size + CACHE_LINE_BYTES // 8)
    return buffer[-buffer.ctypes.data % CACHE_LINE_BYTES // 8 :][:size].reshape(shape)
