"""One feature with its rows' g and h, to be scanned at arbitrary thresholds and with arbitrary values missing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.binning import assign_bins
from ..engine.params import Params
from ..engine.record import TrainingRecord
lazy from ..engine.scan import evaluate_splits  # Numba is slow to import


class ThresholdScan(NamedTuple):
    threshold: NDArray
    G_left: NDArray
    gain: NDArray  # NaN where min_child_weight excludes the split

    @property
    def best_gain(self) -> float:
        """The highest gain, or 0 if no allowed threshold has a positive gain."""
        return float(np.fmax.reduce(self.gain, initial=0))

    @property
    def best_index(self) -> int:
        """The index of the best threshold. It is valid only if `best_gain` is above 0."""
        return int(np.nanargmax(self.gain))


@dataclass(frozen=True, eq=False)
class FeatureColumn:
    values: NDArray  # float32, NaN for missing
    g: NDArray
    h: NDArray
    params: Params

    @classmethod
    def from_node(cls, run: TrainingRecord, tree: int, path: str, feature: int) -> FeatureColumn:
        rows = run.rows(tree, path)
        g, h = (derivatives[rows].astype(float) for derivatives in run.gradients(tree))
        return cls(run.train.X[rows, feature], g, h, run.params)

    def select_rows(self, selection: NDArray) -> FeatureColumn:
        return replace(self, values=self.values[selection], g=self.g[selection], h=self.h[selection])

    @property
    def is_missing(self) -> NDArray:
        return np.isnan(self.values)

    @cached_property
    def sorted_rows(self) -> NDArray:
        """The rows that have a value, in ascending order of value."""
        return np.argsort(self.values, kind="stable")[: (~self.is_missing).sum()]

    @cached_property
    def thresholds(self) -> NDArray:
        """The midpoint of every two adjacent distinct values."""
        distinct_values = np.unique(self.values[self.sorted_rows])
        midpoints = distinct_values[:-1] / 2 + distinct_values[1:] / 2
        return np.where(midpoints == distinct_values[:-1], distinct_values[1:], midpoints)

    def count_rows_below(self, thresholds: NDArray) -> NDArray:
        return np.searchsorted(self.values[self.sorted_rows], thresholds)

    def scan_thresholds(self, thresholds: NDArray, missing_left: bool = False) -> ThresholdScan:
        left_counts, G, H = self.count_rows_below(thresholds), self.g.sum(), self.h.sum()
        G_left, H_left = (
            np.append(0, derivatives[self.sorted_rows].cumsum())[left_counts]
            + missing_left * derivatives[self.is_missing].sum()
            for derivatives in (self.g, self.h)
        )
        sums = np.column_stack([G_left, H_left, G - G_left, H - H_left])
        gain, allowed = evaluate_splits(sums, G, H, self.params.root_params, 0)
        return ThresholdScan(thresholds, G_left, np.where(allowed & np.isfinite(gain), gain, np.nan))

    def scan_both_directions(self, thresholds: NDArray) -> ThresholdScan:
        """Scan with the missing values on whichever side has the higher gain at each threshold."""
        right_scan, left_scan = (
            self.scan_thresholds(thresholds),
            self.scan_thresholds(thresholds, missing_left=True),
        )
        is_left_better = (left_scan.gain > right_scan.gain) | np.isnan(right_scan.gain)
        return ThresholdScan(*np.where(is_left_better, left_scan, right_scan))

    def compute_histogram(self, cuts: NDArray) -> tuple[NDArray, NDArray]:
        """Return the G and H of each bin."""
        bins = assign_bins(self.values, cuts)
        return np.bincount(bins, self.g, len(cuts))[:-1], np.bincount(bins, self.h, len(cuts))[:-1]

    def round_near_zero(self, G: float) -> float:
        """Return 0 if `G` is only rounding error, as at the first tree's root, and otherwise `G`."""
        return 0.0 if abs(G) < 1e-6 * np.abs(self.g).sum() else float(G)
