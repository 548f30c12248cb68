"""Splits on a categorical feature: sort the categories by their T*, then scan them like numeric values."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .compilation import jit_inline, jit_kernel
from .formulas import Values, compute_leaf_weight, compute_score
from .intrinsics import add_vector
from .node_params import NodeParams
from .params import Params
from .scan import (
    ScanInput,
    ScanResult,
    evaluate_split,
    evaluate_splits,
    is_surely_below,
    scan_feature,
)
from .scan_passes import ScanPass, record_sweep
from .sweep import Sweep
from .workspace import Workspace, get_byte_span, get_node_params, record_scan

# The columns of a histogram. A fourth, unused one makes a bin the size of a vector register.
G_SUM, H_SUM, ROW_COUNT = range(3)
SUM_COUNT = 4


@jit_inline
def scan_categories(workspace: Workspace, index: int, feature: int, sums: NDArray) -> None:
    """Record a categorical feature's best candidate. `sums` has a bin for each code, and one for missing values."""
    node, params, split = (
        workspace.nodes[index],
        get_node_params(workspace, index),
        workspace.feature_splits[index, feature],
    )
    code_count, sign = len(sums) - 1, workspace.monotone_signs[feature]
    first_code = workspace.byte_starts[feature] * 8
    order = workspace.code_buffers[0, first_code : first_code + code_count]
    right_start, right_stop = 0, 0  # the span of `order` that goes right

    if code_count < workspace.growth.one_hot_limit:
        result = scan_one_vs_rest(sums, node.G, node.H, params, sign)
        if record_scan(workspace, index, feature, result):
            order[0], right_stop = result[0] // 2, 1
            split.threshold, split.missing_left = result[0] // 2, result[0] % 2 == 0
    else:
        weights, buffer = workspace.weight_buffer[first_code:], workspace.code_buffers[1, first_code:]
        sort_categories(sums, workspace.category_params, order, weights, buffer)
        for missing_left in (True, False):
            codes = order[:: -1 if missing_left else 1][: workspace.growth.max_cat_threshold]
            column = ScanInput(codes, codes, sums[:, G_SUM], sums[:, H_SUM], missing_left, False)
            result = scan_feature(column, node.G, node.H, params, sign, None)
            if record_scan(workspace, index, feature, result):
                right_start, right_stop = (
                    code_count - 1 - result[0] if missing_left else result[0] + 1,
                    code_count,
                )
                split.threshold, split.missing_left = right_start - 0.5, missing_left

    bits = workspace.feature_category_bits[index, get_byte_span(workspace, feature)]
    bits[:] = 0
    for code in order[right_start:right_stop]:
        bits[code >> 3] |= np.uint8(1 << (code & 7))


@jit_kernel
def sum_by_category(rows: NDArray, codes: NDArray, gh: NDArray, sums: NDArray) -> None:
    sums[:] = 0
    for row in rows:
        bin_index = len(sums) - 1 if np.isnan(codes[row]) else int(codes[row])
        add_vector(sums, bin_index, (np.float64(gh[row, 0]), np.float64(gh[row, 1]), 1.0, 0.0))


@jit_inline
def scan_one_vs_rest(sums: NDArray, G: float, H: float, params: NodeParams, monotone_sign: int) -> ScanResult:
    """Evaluate the candidates of `sum_one_vs_rest`. The first of equal gains wins."""
    parent_score, best_candidate, best_gain = compute_score(G, H, params), -1, np.float32(0)
    for candidate in range(0, 2 * len(sums) - 2, 1 if sums[-1, ROW_COUNT] else 2):
        split_sums = sum_one_vs_rest(sums, candidate, G, H)
        if best_candidate < 0 or not is_surely_below(split_sums, best_gain + parent_score, params):
            gain, allowed = evaluate_split(split_sums, parent_score, params, monotone_sign)
            if allowed and (gain > best_gain or best_candidate < 0):
                best_candidate, best_gain = candidate, gain
    return best_candidate, best_gain, 2 * len(sums) - 2


@jit_inline
def sum_one_vs_rest(sums: NDArray, candidate: Values, G: float, H: float) -> tuple[Values, ...]:
    """Send the code `candidate` // 2 right: without the missing values or, if `candidate` is odd, with them."""
    G_right = sums[candidate // 2, G_SUM] + sums[-1, G_SUM] * (candidate % 2)
    H_right = sums[candidate // 2, H_SUM] + sums[-1, H_SUM] * (candidate % 2)
    return G - G_right, H - H_right, G_right, H_right


@jit_kernel
def sort_categories(
    sums: NDArray, params: NodeParams, order: NDArray, weights: NDArray, buffer: NDArray
) -> None:
    """Fill `order` with the codes by descending T*, and equal ones by descending code. The lowest T* go right.

    This is a merge sort, as NumPy's sorts allocate. `weights` and `buffer` are at least as long as `order`.
    """
    code_count = len(order)
    for code in range(code_count):
        weight = compute_leaf_weight(sums[code, G_SUM], sums[code, H_SUM], params)
        weights[code] = weight if sums[code, ROW_COUNT] else 0  # subtraction can leave noise in an empty bin
        order[code] = code_count - 1 - code
    width = 1
    while width < code_count:
        for start in range(0, code_count, 2 * width):
            middle, stop = min(start + width, code_count), min(start + 2 * width, code_count)
            left, right = start, middle
            for position in range(start, stop):
                takes_left = right == stop or (
                    left < middle and weights[order[left]] >= weights[order[right]]
                )
                buffer[position] = order[left if takes_left else right]
                left, right = left + takes_left, right + (not takes_left)
        for position in range(code_count):
            order[position] = buffer[position]
        width *= 2


def sweep_categories(
    sums: NDArray, G: float, H: float, node_params: NodeParams, monotone_sign: int, params: Params
) -> Sweep:
    """Return every candidate of `scan_categories`. A threshold is an index into `Sweep.categories`."""
    code_count = len(sums) - 1
    if code_count < params.one_hot_limit:
        return _sweep_one_vs_rest(sums, G, H, node_params, monotone_sign)
    (order, buffer), x = np.empty((2, code_count), np.uint32), np.arange(code_count, dtype=np.float32)
    sort_categories(sums, params.category_params, order, np.empty_like(x), buffer)
    scan_length, category_G, category_H = params.max_cat_threshold, sums[:, G_SUM], sums[:, H_SUM]
    head, tail = order[:scan_length], order[-scan_length:]
    passes = (
        ScanPass(tail, tail, category_G, category_H, True, False, x[-scan_length:] - 0.5),
        ScanPass(head, head, category_G, category_H, False, False, x[:scan_length] + 0.5),
    )
    return replace(record_sweep(passes, G, H, node_params, monotone_sign), categories=tuple(order.tolist()))


def _sweep_one_vs_rest(
    sums: NDArray, G: float, H: float, node_params: NodeParams, monotone_sign: int
) -> Sweep:
    candidates = np.arange(2 * (len(sums) - 1))
    G_left, H_left, G_right, H_right = split_sums = sum_one_vs_rest(sums, candidates, G, H)
    gain, allowed = evaluate_splits(np.column_stack(split_sums), G, H, node_params, monotone_sign)
    return Sweep(
        threshold=(candidates // 2).astype(np.float32),
        missing_left=candidates % 2 == 0,
        G_left=G_left,
        H_left=H_left,
        G_right=G_right,
        H_right=H_right,
        gain=gain,
        allowed=allowed,
        scan_order=candidates,
        node_params=node_params,
        categories=tuple(range(len(sums) - 1)),
        is_one_vs_rest=True,
    )
