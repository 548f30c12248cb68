"""Group one-hot features by their source column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..data.dataset import Feature
from ..engine.importance import compute_importance
from ..engine.tree import Tree
from ..formatting.names import NameShortener


@dataclass(frozen=True, eq=False)
class FeatureGroups:
    names: tuple[str, ...]
    group_indices: NDArray  # each feature's group

    @classmethod
    def from_columns(cls, features: Sequence[Feature]) -> FeatureGroups:
        keys = [
            (feature.column, index if feature.category is None else None)
            for index, feature in enumerate(features)
        ]
        groups = {key: group for group, key in enumerate(dict.fromkeys(keys))}
        return cls(tuple(column for column, _ in groups), np.array([groups[key] for key in keys]))

    @classmethod
    def from_features(cls, features: Sequence[Feature]) -> FeatureGroups:
        return cls(tuple(feature.name for feature in features), np.arange(len(features)))

    def format_name(self, group: int, limit: int = 32) -> str:
        return self._name_shortener(self.names[group], limit)

    @cached_property
    def _name_shortener(self) -> NameShortener:
        return NameShortener(self.names)

    def find_members(self, group: int) -> NDArray:
        return np.flatnonzero(self.group_indices == group)

    def sum_by_group(self, values: NDArray) -> NDArray:
        """Sum `values` of shape (..., n_features) to the shape (..., n_groups)."""
        sums = np.zeros((*values.shape[:-1], len(self.names)))
        np.add.at(sums.T, self.group_indices, values.T)
        return sums

    def compute_importance(self, trees: Sequence[Tree], kind: str) -> NDArray:
        """Return each group's importance. Gain and cover are means over its splits, not sums of feature means."""
        if kind in ("gain", "cover"):
            return self.compute_importance(trees, f"total_{kind}") / np.maximum(
                self.compute_importance(trees, "weight"), 1
            )
        return self.sum_by_group(compute_importance(trees, kind, len(self.group_indices)))
