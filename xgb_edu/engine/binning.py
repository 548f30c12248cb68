"""Cut each feature's range into bins, once, before any tree grows.

A feature's *cuts* are the edges of its bins: bin b holds cuts[b] ≤ x < cuts[b + 1]. The inner cuts
are values of the data. The outer two are sentinels, beyond every value.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError
from .params import PARAM_SPECS
from .releases import BASE_RELEASE, RELEASES
lazy from .sketch import sketch_column  # Numba is slow to import

SENTINEL_MARGIN = float(np.float32(1e-5))


def compute_quantile_cuts(
    values: ArrayLike, max_bin: int, weights: ArrayLike | None = None, release: str = BASE_RELEASE
) -> NDArray:
    """Return the cuts that XGBoost's `release` makes for one feature: bins of about equal count or weight.

    Only sentinels can differ from XGBoost's: these are finite, and also enclose the rows of zero weight.
    """
    max_bin = PARAM_SPECS["max_bin"].validate_value("max_bin", max_bin)
    rules = RELEASES[PARAM_SPECS["release"].validate_value("release", release)]
    values = np.array(values, np.float32)  # a contiguous, writable copy: the sketch compiles for one type
    if values.ndim != 1 or np.count_nonzero(np.isinf(values)):
        raise InputError("values must be one column of finite numbers, with NaN for missing.")
    row_weights = values[:0] if weights is None else _validate_weights(weights, len(values))
    cuts = sketch_column(values, row_weights, max_bin, rules)
    if len(cuts):
        precision: Callable[[float], Any] = float if rules.uses_first_sketch else np.float32
        cuts[0], cuts[-1] = _pad_range(precision(cuts[0]), precision(cuts[-1]))
    else:
        cuts = np.array([1, 3] if rules.uses_first_sketch else [-1, 1], np.float32) * SENTINEL_MARGIN
    return cuts if weights is None or row_weights.all() else extend_cuts(cuts, values)


def _validate_weights(weights: ArrayLike, row_count: int) -> NDArray:
    weights = np.array(weights, np.float32)
    if weights.shape != (row_count,) or not ((weights >= 0) & (weights < np.inf)).all():
        raise InputError("weights must hold one finite number, 0 or more, for each value.")
    return weights


def _pad_range(minimum: float, maximum: float) -> tuple[float, float]:
    """Return the sentinels of a range, computed in the arguments' precision."""
    return minimum - abs(minimum) - SENTINEL_MARGIN, maximum + (abs(maximum) + SENTINEL_MARGIN)


def compute_sentinels(present_values: NDArray) -> tuple[float, float]:
    """Return the outer cuts as XGBoost 3.2 computes them."""
    if not len(present_values):
        return _pad_range(0.0, 0.0)
    return _pad_range(float(present_values.min()), float(present_values.max()))


def extend_cuts(cuts: NDArray, values: NDArray) -> NDArray:
    """Return `cuts` with finite sentinels beyond every value. From 3.3, XGBoost's low sentinel is −∞."""
    present_values = values[~np.isnan(values)]
    low, high = compute_sentinels(np.append(present_values, cuts[1:-1]))
    keep_low = np.isfinite(cuts[0]) and (present_values >= cuts[0]).all()
    keep_high = np.isfinite(cuts[-1]) and (present_values < cuts[-1]).all()
    return np.concatenate(
        [[cuts[0] if keep_low else low], cuts[1:-1], [cuts[-1] if keep_high else high]], dtype=np.float32
    )


def assign_bins(values: NDArray, cuts: NDArray) -> NDArray:
    """Return each value's bin index. Missing values get the index after the last bin."""
    return np.searchsorted(cuts[1:], values, side="right")


class Histogram(NamedTuple):
    """One feature at one node. Bin b holds the rows with edges[b] ≤ x < edges[b + 1]."""

    edges: NDArray  # (bins + 1,): the outer two are sentinels, well beyond the data
    G: NDArray
    H: NDArray
    counts: NDArray
    G_missing: float
    H_missing: float
    count_missing: int

    @classmethod
    def from_rows(cls, values: NDArray, g: NDArray, h: NDArray, cuts: NDArray) -> Histogram:
        G, H, counts = (
            np.bincount(assign_bins(values, cuts), weights, len(cuts)) for weights in (g, h, None)
        )
        return cls(cuts, G[:-1], H[:-1], counts[:-1], float(G[-1]), float(H[-1]), int(counts[-1]))
