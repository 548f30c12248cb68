"""Every candidate of one feature at one node, as the scan evaluated them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .node import CategorySet, Split
from .node_params import NodeParams
lazy from .scan import evaluate_splits  # Numba is slow to import

_ARRAY_FIELDS = (
    "threshold",
    "missing_left",
    "G_left",
    "H_left",
    "G_right",
    "H_right",
    "gain",
    "allowed",
    "scan_order",
)


class ModelSplit(NamedTuple):
    """A loaded model's split, and the `scan_order` of the equivalent candidate."""

    split: Split
    scan_index: int


@dataclass(frozen=True, eq=False)
class Sweep:
    """One array element per candidate, in ascending order of threshold."""

    threshold: NDArray
    missing_left: NDArray
    G_left: NDArray
    H_left: NDArray
    G_right: NDArray
    H_right: NDArray
    gain: NDArray
    allowed: NDArray  # False where min_child_weight or a monotone constraint excludes the candidate
    scan_order: NDArray  # the order of evaluation; the earlier of two equal gains wins
    node_params: NodeParams
    categories: tuple[int, ...] = ()  # of a categorical feature: its codes, in the order of the sweep
    is_one_vs_rest: bool = False  # one category goes right, not all that follow the threshold
    model_split: ModelSplit | None = None

    def __len__(self) -> int:
        return len(self.threshold)

    def select_candidates(self, selection: NDArray) -> Sweep:
        return replace(self, **{name: getattr(self, name)[selection] for name in _ARRAY_FIELDS})

    def with_node_params(self, node_params: NodeParams, G: float, H: float, monotone_sign: int) -> Sweep:
        """Return the same candidates, evaluated under other `node_params`."""
        sums = np.column_stack([self.G_left, self.H_left, self.G_right, self.H_right])
        gain, allowed = evaluate_splits(sums, G, H, node_params, monotone_sign)
        return replace(self, gain=gain, allowed=allowed, node_params=node_params)

    @cached_property
    def best(self) -> int | None:
        """The index of the best allowed candidate."""
        if not self.allowed.any():
            return None
        tied_indices = np.flatnonzero(self.allowed & ~(self.gain < self.gain[self.allowed].max()))
        return int(tied_indices[self.scan_order[tied_indices].argmin()])

    @property
    def reason(self) -> NDArray:
        """Why each candidate is not allowed, or an empty string."""
        side = np.where(self.H_left <= self.H_right, "H_left", "H_right")
        is_below_min_weight = np.minimum(self.H_left, self.H_right) < self.node_params.min_child_weight
        return np.where(
            self.allowed,
            "",
            np.where(is_below_min_weight, np.char.add(side, " < min_child_weight"), "monotone_constraints"),
        )

    def with_model_split(self, split: Split, G_left: float, H_left: float) -> Sweep:
        """Assign a loaded model's threshold to the candidate that partitions the rows as `split` does."""
        sum_errors = np.abs(self.G_left - G_left) + np.abs(self.H_left - H_left)
        matches = np.flatnonzero(sum_errors <= 1e-7 * (abs(G_left) + H_left + self.H_right))
        if not len(matches):
            return self
        distances = abs(self.threshold[matches] - split.threshold)
        has_other_direction = self.missing_left[matches] != split.missing_left
        index = matches[np.lexsort((distances, has_other_direction))[0]]
        threshold = self.threshold.copy()
        if not self.categories:
            threshold[index] = split.threshold
        return replace(self, threshold=threshold, model_split=ModelSplit(split, int(self.scan_order[index])))

    def match_split(self, split: Split) -> NDArray:
        """Return a mask of the candidate that `split`, a split on this feature, used."""
        if self.model_split and split.has_same_test(self.model_split.split):
            return self.scan_order == self.model_split.scan_index
        return (self.threshold == float(split.threshold)) & (self.missing_left == split.missing_left)

    def get_split(self, feature: int, index: int) -> Split:
        if self.model_split and self.scan_order[index] == self.model_split.scan_index:
            return self.model_split.split._replace(gain=float(self.gain[index]))
        threshold = float(self.threshold[index])
        if self.categories:
            start = int(np.ceil(threshold))
            threshold = CategorySet(
                threshold, self.categories[start : start + 1 if self.is_one_vs_rest else None]
            )
        return Split(feature, threshold, bool(self.missing_left[index]), float(self.gain[index]))
