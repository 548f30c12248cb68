"""An input column: one numeric or categorical value, which one or more features encode."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...analysis.feature_groups import FeatureGroups
from ...data.dataset import Dataset
from ...engine.errors import InputError
from ...engine.validation import MAX_FEATURE_VALUE
from ...formatting.names import NameShortener
from ...formatting.numbers import format_exact
from ...rendering.names import should_group_feature
lazy from ...interop.model_dataset import encode_blank_row  # Numba is slow to import.

MISSING = "missing"


@dataclass(frozen=True, eq=False)
class InputColumn:
    name: str
    feature_indices: NDArray
    labels: tuple[str, ...]  # The categories of a text column, whose values are indices into this tuple.
    is_one_hot: bool
    shorten_name: NameShortener
    missing_encoding: NDArray  # The feature values that encode an empty cell.
    is_grouped: bool  # Whether labels show values with thousands separators.

    def read_values(self, X: NDArray) -> NDArray:
        cells = X[..., self.feature_indices].astype(float)
        if not self.is_one_hot:
            return cells[..., 0]
        codes = np.where(cells.any(axis=-1), cells.argmax(axis=-1), len(self.feature_indices))
        return np.where(np.isnan(cells[..., 0]), np.nan, codes)

    def substitute_values(self, row: NDArray, values: NDArray) -> NDArray:
        """Return a copy of `row` for each of `values`, with this column set to that value."""
        rows, cells = np.tile(row, (len(values), 1)), values[:, None]
        if self.is_one_hot:
            cells = cells == np.arange(len(self.feature_indices))
        rows[:, self.feature_indices] = np.where(np.isnan(values[:, None]), self.missing_encoding, cells)
        return rows

    def format_value(self, value: float, max_length: int = 20, is_editable: bool = False) -> str:
        """Format `value` as a label or, if `is_editable`, as text that `parse_value` reads."""
        if np.isnan(value):
            return MISSING
        if not self.labels:
            return format_exact(value, self.is_grouped and not is_editable)
        return (
            self.shorten_name(self.labels[int(value)], max_length) if value < len(self.labels) else "unseen"
        )

    def parse_value(self, text: str) -> float:
        if text.lower() == MISSING:
            return np.nan
        try:
            value = float(text.replace("−", "-"))
        except ValueError:
            value = np.inf
        if value in range(len(self.labels)) if self.labels else abs(value) <= MAX_FEATURE_VALUE:
            return value
        expected = "one of its categories" if self.labels else "a number"
        raise InputError(
            f"{self.shorten_name(self.name)} must be {expected}, or “{MISSING}”; got {text!r:.40}."
        )


def build_input_columns(dataset: Dataset) -> tuple[FeatureGroups, list[InputColumn]]:
    blank_row = encode_blank_row(dataset)
    groups, columns = FeatureGroups.from_columns(dataset.features), []
    for group, name in enumerate(groups.names):
        feature_indices = groups.find_members(group)
        first_feature = dataset.features[feature_indices[0]]
        labels = first_feature.codes
        if first_feature.category is not None:
            has_other_category = (
                len(feature_indices) == 1 or (~dataset.X[:, feature_indices].any(axis=1)).any()
            )
            labels = tuple(str(dataset.features[feature_index].category) for feature_index in feature_indices)
            other_label = "any other" if blank_row[feature_indices].any() else f"any other, or {MISSING}"
            if has_other_category:
                labels += (first_feature.otherwise or other_label,)
        columns.append(
            InputColumn(
                name,
                feature_indices,
                labels,
                first_feature.category is not None,
                dataset.short_names,
                blank_row[feature_indices],
                should_group_feature(dataset, feature_indices[0]),
            )
        )
    return groups, columns
