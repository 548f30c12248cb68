"""The inputs from which one tree was grown, to evaluate any of its candidates again."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .categories import SUM_COUNT, sum_by_category, sweep_categories
from .constraints import parse_monotone_signs
from .node import Node, Split
from .node_params import NodeParams
from .params import Params
from .scan import evaluate_splits
from .scan_passes import record_sweep
from .search import Columns
from .sweep import Sweep


@dataclass(frozen=True)
class TreeContext:
    X: NDArray
    columns: Columns
    g: NDArray
    h: NDArray
    params: Params
    categories: Mapping[int, int]  # each categorical feature's number of codes

    @cached_property
    def gh(self) -> NDArray:
        return np.column_stack([self.g, self.h]).astype(np.float32, copy=False)

    def get_monotone_sign(self, feature: int) -> int:
        return int(parse_monotone_signs(self.params.monotone_constraints, self.X.shape[1])[feature])

    def compute_sweep(
        self, feature: int, rows: NDArray, G: float, H: float, node_params: NodeParams
    ) -> Sweep:
        """Return every candidate of `feature` at one node, from the same scans as in training."""
        monotone_sign = self.get_monotone_sign(feature)
        if feature in self.categories:
            sums = np.empty((self.categories[feature] + 1, SUM_COUNT))
            sum_by_category(rows.astype(np.uint32), self.X[:, feature], self.gh, sums)
            return sweep_categories(sums, G, H, node_params, monotone_sign, self.params)
        passes = self.columns.build_scan_passes(feature, rows, self.gh)
        return record_sweep(passes, G, H, node_params, monotone_sign)

    def evaluate_node_split(
        self, node: Node, rows: NDArray, split: Split, node_params: NodeParams
    ) -> tuple[float, bool]:
        """Return the gain of an arbitrary split of `rows`, and whether it is allowed."""
        left_rows = rows[split.goes_left(self.X[:, split.feature][rows])]
        G_left, H_left = (values[left_rows].sum(dtype=float) for values in (self.g, self.h))
        sums = np.array([[G_left, H_left, node.G - G_left, node.H - H_left]])
        (gain,), (allowed,) = evaluate_splits(
            sums, node.G, node.H, node_params, self.get_monotone_sign(split.feature)
        )
        return float(gain), bool(allowed)
