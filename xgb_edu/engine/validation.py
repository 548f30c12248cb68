"""Convert the caller's arrays to the engine's types, and check the results of training."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError
from .losses import Loss
from .params import MAX_VALUE, Params

MAX_FEATURE_VALUE = 1e37  # twice a value must still fit in a float32, to take a midpoint
MAX_RESULT_VALUE = 1e37  # of a margin or a score: a few of them must add up within a float32
MAX_CLASS_COUNT = 30
MAX_CODE_COUNT = 10_000
MAX_SPARSE_CELL_COUNT = 250_000_000  # the engine keeps every cell, absent ones too: 1 GB of them


class RowError(InputError):
    """An error in one row. The message counts from 1; `train_lesson` maps the index to the table's row."""

    def __init__(self, prefix: str, row_index: int, suffix: str, held_out: bool = False) -> None:
        super().__init__(prefix, row_index, suffix, held_out)
        self.prefix, self.row_index, self.suffix, self.held_out = prefix, row_index, suffix, held_out

    def __str__(self) -> str:
        return f"{self.prefix} row {self.row_index + 1}{self.suffix}"


def _densify_matrix(matrix: Any) -> NDArray:
    """Convert a SciPy sparse matrix as XGBoost reads it: an absent cell is missing, and a stored 0 is 0."""
    if math.prod(matrix.shape) > MAX_SPARSE_CELL_COUNT:
        raise InputError(
            f"X has the shape {matrix.shape}. This engine stores absent cells too, and takes up to "
            f"{MAX_SPARSE_CELL_COUNT:,} cells: keep fewer rows or columns."
        )
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    array = np.full(cells.shape, np.nan, np.result_type(cells.dtype, np.float32))
    array[cells.coords] = cells.data
    return array


def _to_float32(values: ArrayLike, name: str, max_value: float) -> NDArray:
    try:
        array = np.asarray(values)
        if array.dtype == object and hasattr(values, "isna"):  # pandas has a missing value of its own
            array = np.where(values.isna(), np.nan, array)
        if array.dtype.kind in "cmM":
            raise TypeError(f"it holds {array.dtype} values")
        array = array if array.dtype.kind == "f" else array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers, in rows of equal length: {error}.") from None
    is_too_large = np.abs(array) > np.float64(max_value)
    if is_too_large.any():
        cell_index = np.argwhere(np.atleast_1d(is_too_large))[0]
        value = np.atleast_1d(array)[tuple(cell_index)]
        problem = (
            "an infinite value" if np.isinf(value) else f"{value:g}, beyond the limit of ±{max_value:g},"
        )
        column = f", column {cell_index[1] + 1}" if len(cell_index) > 1 else ""
        raise RowError(f"{name} has {problem} at", int(cell_index[0]), f"{column} (counting from 1).")
    return array.astype(np.float32)  # a copy, so later changes to the caller's array cannot alter a Run


def validate_features(X: ArrayLike, n_features: int | None = None) -> NDArray:
    """Return `X` as float32 of shape (rows, features), with NaN for missing."""
    array = _to_float32(_densify_matrix(X) if hasattr(X, "tocoo") else X, "X", MAX_FEATURE_VALUE)
    if array.ndim != 2:
        raise InputError(f"X must have two dimensions, (rows, features); its shape is {array.shape}.")
    if n_features is None and 0 in array.shape:
        raise InputError(
            f"X is empty: it needs at least one row and one feature; its shape is {array.shape}."
        )
    if n_features is not None and array.shape[1] != n_features:
        raise InputError(f"X has {array.shape[1]} features, but the model is trained on {n_features}.")
    return array


def validate_target(y: ArrayLike, n_rows: int, loss: Loss, n_classes: int | None = None) -> NDArray:
    """Return `y` as float32 of shape (rows,). For held-out rows, pass the training rows' `n_classes`."""
    array = _to_float32(y, "y", MAX_VALUE)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"y needs one value for each of X's {n_rows} rows; its shape is {array.shape}.")
    array = array.reshape(n_rows)
    if np.isnan(array).any():
        missing_rows = np.flatnonzero(np.isnan(array))
        raise RowError(
            f"y is missing (NaN) in {len(missing_rows)} of its rows, first in",
            int(missing_rows[0]),
            " (counting from 1).",
        )
    if (is_out_of_range := (array < loss.min_y) | (array > loss.max_y)).any():
        expected = "from 0 to 1" if loss.max_y == 1 else "above 0" if loss.min_y else "of 0 or more"
        raise RowError(
            f"{loss.name} needs a y {expected}, but it is {array[is_out_of_range][0]:g} in",
            int(is_out_of_range.argmax()),
            ".",
        )
    if loss.task != "regression":
        labels = np.unique(array)
        limit = 2 if loss.task == "binary" else n_classes or MAX_CLASS_COUNT
        invalid_labels = labels[~np.isin(labels, np.arange(limit))]
        if len(invalid_labels):
            raise InputError(
                f"{loss.name} needs class labels from 0 to {limit - 1} in y; found {invalid_labels[0]:g}."
            )
        if n_classes is None and len(labels) == 1:
            raise InputError(f"y holds only one class ({labels[0]:g}); a classifier needs at least two.")
    return array


def validate_weights(weights: ArrayLike | None, n_rows: int) -> NDArray | None:
    if weights is None:
        return None
    array = _to_float32(weights, "sample_weight", MAX_VALUE)
    if array.shape != (n_rows,):
        raise InputError(
            f"sample_weight needs one value for each of X's {n_rows} rows; its shape is {array.shape}."
        )
    if not (array >= 0).all():
        raise RowError(
            "A weight must be 0 or more, but is negative or missing in", int((array >= 0).argmin()), "."
        )
    if not array.any():
        raise InputError("Every weight is 0, so there is nothing to learn from.")
    return array


def validate_base_margin(margin: ArrayLike, n_rows: int, n_outputs: int) -> NDArray:
    """Return `margin` as float32 of shape (rows, outputs)."""
    array = _to_float32(margin, "base_margin", MAX_VALUE)
    if array.shape not in ((n_rows, n_outputs), (n_rows * n_outputs,)):
        raise InputError(f"base_margin needs the shape {(n_rows, n_outputs)}; its shape is {array.shape}.")
    array = array.reshape(n_rows, n_outputs)
    if np.isnan(array).any():
        raise RowError("base_margin is missing (NaN) in", int(np.isnan(array).any(axis=1).argmax()), ".")
    return array


def check_base_score(params: Params, output_count: int) -> None:
    if isinstance(params.base_score, tuple) and len(params.base_score) != output_count:
        expected = "one" if output_count == 1 else f"one, or one for each of the {output_count} classes"
        raise InputError(f"base_score has {len(params.base_score)} values, but needs {expected}.")


def count_category_codes(X: NDArray, categorical: Iterable[int]) -> dict[int, int]:
    """Return each categorical feature's number of codes."""
    counts = {}
    for feature in categorical:
        codes = X[~np.isnan(X[:, feature]), feature]
        if not ((codes >= 0) & (codes < MAX_CODE_COUNT) & (codes == codes.round())).all():
            raise InputError(
                f"Feature {feature} is categorical, so it needs integers from 0 to {MAX_CODE_COUNT - 1:,}."
            )
        counts[feature] = int(codes.max(initial=0)) + 1
    return counts


def compute_gradients(loss: Loss, y: NDArray, margin: NDArray, round_number: int) -> tuple[NDArray, NDArray]:
    """Return g and h in float32, after checking their shape and range, as the loss may be user-defined."""
    g, h = (np.asarray(part, np.float32) for part in loss.gradients(y, margin))
    if not g.shape == h.shape == margin.shape:
        raise InputError(
            f"The loss must give g and h the margins' shape, {margin.shape}; got {g.shape}, {h.shape}."
        )
    check_finite(g, "g", f"in round {round_number}")
    check_finite(h, "h", f"in round {round_number}")
    return g, h


def check_finite(values: NDArray | float, quantity: str, stage: str) -> None:
    magnitude = np.abs(values).max(initial=0) if isinstance(values, np.ndarray) else abs(values)
    if not magnitude < MAX_RESULT_VALUE:  # NaN fails this too
        raise InputError(
            f"Training diverged {stage}: {quantity} overflowed or is undefined. If the steps are too large, "
            "raise reg_lambda, lower learning_rate or scale y down. If the loss is your own, "
            "check that it is defined at every y and margin."
        )
