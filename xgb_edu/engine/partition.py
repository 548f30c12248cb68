"""Passes over the rows of one node."""

import numpy as np
from numpy.typing import NDArray

from .compilation import jit_inline, jit_kernel
from .prediction import is_above_threshold, is_in_category_set
from .workspace import Workspace, get_row_span

type Sums = tuple[float, float]  # G and H


@jit_kernel
def sum_gradients(rows: NDArray, gh: NDArray) -> Sums:
    G, H = 0.0, 0.0
    for row in rows:
        G, H = G + float(gh[row, 0]), H + float(gh[row, 1])
    return G, H


@jit_inline
def sum_children(
    left_rows: NDArray, right_rows: NDArray, parent: np.record, gh: NDArray, subtracts: bool
) -> tuple[Sums, Sums]:
    """Return both children's G and H. With `subtracts`, as under `hist`, the larger child's are differences."""
    is_left_smaller = len(left_rows) <= len(right_rows)
    smaller = sum_gradients(left_rows if is_left_smaller else right_rows, gh)
    if subtracts:
        larger = parent.G - smaller[0], parent.H - smaller[1]
    else:
        larger = sum_gradients(right_rows if is_left_smaller else left_rows, gh)
    return (smaller, larger) if is_left_smaller else (larger, smaller)


@jit_inline
def is_sent_right(node: np.record, bits: NDArray, x: float) -> bool:
    if node.is_categorical:
        return is_in_category_set(x, bits, not node.missing_left)
    return is_above_threshold(x, node.threshold, not node.missing_left)


@jit_kernel
def partition_rows(rows: NDArray, x: NDArray, node: np.record, bits: NDArray, buffer: NDArray) -> np.int64:
    """Move the left child's rows to the front of `rows`, and return their number. `node` splits on `x`."""
    left_count, right_count = np.uint64(0), np.uint64(0)
    is_categorical, threshold, missing_right = node.is_categorical, node.threshold, not node.missing_left
    for row in rows:
        if is_categorical:
            is_right = is_in_category_set(x[row], bits, missing_right)
        else:
            is_right = is_above_threshold(x[row], threshold, missing_right)
        # Write to both sides and advance one count, as a branch here would often be mispredicted.
        rows[left_count] = buffer[right_count] = row
        left_count += np.uint64(not is_right)
        right_count += np.uint64(is_right)
    right_rows = rows[left_count:]
    for position in range(len(right_rows)):
        right_rows[position] = buffer[position]
    return np.int64(left_count)


@jit_inline
def has_zero_hessian_side(workspace: Workspace, index: int) -> bool:
    """Return whether the node's split leaves a side with H = 0, which XGBoost's `hist` refuses."""
    node, scanned_H, other_H = workspace.nodes[index], 0.0, 0.0
    x, bits = workspace.columns[node.feature], workspace.category_bits[index]
    for row in workspace.rows[get_row_span(workspace, index)]:
        is_scanned = is_sent_right(node, bits, x[row]) == node.missing_left
        scanned_H += float(workspace.gh[row, 1]) * is_scanned
        other_H += float(workspace.gh[row, 1]) * (not is_scanned)
    return scanned_H == 0 or scanned_H == node.H or other_H == 0
