"""Infer a loaded model's tree method, and build the columns in which to search for rival splits."""

import numpy as np
from numpy.typing import NDArray

from ..engine.exact import SortedColumns
from ..engine.hist import BinnedColumns, compute_feature_cuts
from ..engine.params import Params
from ..engine.validation import count_category_codes
from .saved_model import SavedModel


def count_codes(model: SavedModel, X: NDArray) -> dict[int, int]:
    code_counts = count_category_codes(X, model.categories)
    return {index: max(count, len(model.categories[index])) for index, count in code_counts.items()}


def list_interior_thresholds(model: SavedModel, X: NDArray) -> list[NDArray]:
    """Return each feature's numeric thresholds that lie within the range of its values."""
    splits = np.concatenate([tree.split_array for tree in model.trees])
    features, thresholds = splits["feature"], splits["threshold"]
    is_interior = (np.fmin.reduce(X)[features] < thresholds) & (thresholds <= np.fmax.reduce(X)[features])
    is_selected = is_interior & ~splits["is_categorical"]
    return [np.unique(thresholds[is_selected & (features == feature)]) for feature in range(model.n_features)]


def infer_tree_method(model: SavedModel, X: NDArray) -> str:
    """`hist` splits at values of X, and `exact` halfway between two."""
    thresholds = list_interior_thresholds(model, X)
    data_value_count = sum(np.isin(values, x).sum() for values, x in zip(thresholds, X.T, strict=True))
    return "hist" if model.categories or data_value_count >= 0.9 * sum(map(len, thresholds)) else "exact"


def build_search_columns(
    model: SavedModel, X: NDArray, params: Params, weights: NDArray | None
) -> tuple[SortedColumns | BinnedColumns, bool]:
    """Return columns whose candidates include the model's splits, and whether they are XGBoost's own candidates."""
    if params.tree_method == "exact":
        return SortedColumns(X), True
    own_cuts = compute_feature_cuts(X, params, weights)
    cuts = [*map(np.union1d, own_cuts, list_interior_thresholds(model, X), strict=True)]
    columns = BinnedColumns(X, compute_feature_cuts(X, params, weights, cuts), count_codes(model, X))
    return columns, sum(map(len, cuts)) == sum(map(len, own_cuts))
