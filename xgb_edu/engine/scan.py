"""The search along one feature: Algorithm 1 of the paper, in either direction as in Algorithm 3."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compilation import jit, jit_inline
from .formulas import compute_gain, compute_leaf_weight, compute_score, meets_min_child_weight
from .intrinsics import unlikely
from .node_params import NodeParams

type SplitSums = tuple[float, float, float, float]  # G_left, H_left, G_right, H_right
type ScanResult = tuple[int, np.float32, int]
type Log = NDArray | None  # receives a row for each candidate
LOG_COLUMN_COUNT = 7
SCORE_MARGIN = 1e-5


class ScanInput(NamedTuple):
    """One feature at one node. Under `hist`, bins take the role of rows."""

    order: NDArray  # the rows that have a value, by ascending value, or descending if `missing_left`
    x: NDArray  # their values, in the same order
    g: NDArray  # indexed by row
    h: NDArray
    missing_left: bool
    has_missing: bool


@jit_inline
def scan_feature(
    column: ScanInput, G: float, H: float, node_params: NodeParams, monotone_sign: int, log: Log
) -> ScanResult:
    """Move the rows across the split one at a time, and keep the best gain. The first of equal gains wins.

    All rows start on one side. Rows with a missing value are not in `order`, so they stay on that side.
    Return the best index into `order` (−1 if no candidate is allowed), its gain, and the number of candidates.
    """
    order, x, g, h, missing_left, has_missing = column
    parent_score = compute_score(G, H, node_params)
    G_left, H_left, G_right, H_right = (G, H, 0.0, 0.0) if missing_left else (0.0, 0.0, G, H)
    best_index, best_gain, candidate_count = -1, np.float32(0), 0
    for i in range(len(order) - 1 + has_missing):
        row = order[i]
        if missing_left:
            G_right, H_right = G_right + float(g[row]), H_right + float(h[row])
            G_left, H_left = G - G_right, H - H_right
        else:
            G_left, H_left = G_left + float(g[row]), H_left + float(h[row])
            G_right, H_right = G - G_left, H - H_left
        if i + 1 < len(x) and x[i] == x[i + 1]:
            continue  # no threshold separates equal values
        sums = G_left, H_left, G_right, H_right
        candidate_count += 1
        if log is None and best_index >= 0 and is_surely_below(sums, best_gain + parent_score, node_params):
            continue  # a shortcut that does not change the result
        gain, allowed = evaluate_split(sums, parent_score, node_params, monotone_sign)
        if unlikely(allowed and (gain > best_gain or best_index < 0)):
            best_index, best_gain = i, gain
        log_candidate(log, candidate_count - 1, i, sums, gain, allowed)
    return best_index, best_gain, candidate_count


@jit_inline
def evaluate_split(
    sums: SplitSums, parent_score: float, node_params: NodeParams, monotone_sign: int
) -> tuple[np.float32, bool]:
    """Return a candidate's gain and whether it is allowed. `monotone_sign` is 1, −1 or 0."""
    G_left, H_left, G_right, H_right = sums
    left_score = compute_score(G_left, H_left, node_params)
    right_score = compute_score(G_right, H_right, node_params)
    gain = compute_gain(left_score, right_score, parent_score)
    allowed = meets_min_child_weight(H_left, node_params) and meets_min_child_weight(H_right, node_params)
    if monotone_sign and allowed:
        left_weight = compute_leaf_weight(G_left, H_left, node_params)
        right_weight = compute_leaf_weight(G_right, H_right, node_params)
        allowed = monotone_sign * left_weight <= monotone_sign * right_weight
    return gain, allowed


@jit_inline
def is_surely_below(sums: SplitSums, total_score: float, node_params: NodeParams) -> bool:
    """Return whether the two children's scores add up to less than `total_score`, without dividing.

    G² / (H + λ) bounds a score under every option, and SCORE_MARGIN exceeds its rounding error.
    """
    G_left, H_left, G_right, H_right = sums
    left, right = H_left + node_params.reg_lambda, H_right + node_params.reg_lambda
    return G_left**2 * right + G_right**2 * left < (1 - SCORE_MARGIN) * total_score * (left * right)


@jit
def evaluate_splits(
    sums: NDArray, G: float, H: float, node_params: NodeParams, monotone_sign: int
) -> tuple[NDArray, NDArray]:
    """Evaluate many candidates. `sums` has a row for each: G_left, H_left, G_right and H_right."""
    gains, allowed = np.empty(len(sums), np.float32), np.empty(len(sums), np.bool_)
    parent_score = compute_score(G, H, node_params)
    for i in range(len(sums)):
        candidate_sums = sums[i, 0], sums[i, 1], sums[i, 2], sums[i, 3]
        gains[i], allowed[i] = evaluate_split(candidate_sums, parent_score, node_params, monotone_sign)
    return gains, allowed


@jit_inline
def log_candidate(log: Log, row: int, index: int, sums: SplitSums, gain: np.float32, allowed: bool) -> None:
    if log is not None:
        log[row, 0] = index
        log[row, 1], log[row, 2], log[row, 3], log[row, 4] = sums
        log[row, 5], log[row, 6] = gain, allowed
