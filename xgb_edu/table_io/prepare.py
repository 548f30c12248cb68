"""Conversion of a `Table` to a `Dataset` according to `DatasetOptions`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..data.dataset import UPLOAD_KEY, Dataset, Feature, pack_columns
from ..data.encoding import Encoding, encode_target
from ..data.name_matching import NameIndex
from ..data.packed_floats import PackedFloats
from ..engine.errors import InputError
from ..engine.params import MAX_VALUE
from ..engine.validation import MAX_CLASS_COUNT
from ..formatting.names import shorten_text
from ..formatting.numbers import format_count, format_number
from . import column_roles, limits
from .cells import is_number
from .columns import MAX_LOW_CARDINALITY, TableColumn
from .read_options import format_quoted_list, quote_text
from .table import Table

MIN_ROWS_FOR_HOLDOUT = 30  # a smaller table is treated as a worked example
# A larger X stays compressed. The app mostly reads samples of it, as training on all rows nears its memory limit.
MAX_DENSE_CELL_COUNT = 20_000_000
UPLOAD_SETTINGS = {"n_estimators": 10, "max_depth": 3}


@dataclass(frozen=True)
class DatasetOptions:
    """The target, features and task for a table. A field that is None is inferred."""

    target: str | None = None
    features: Sequence[str] | None = None
    as_classes: bool | None = None
    last_classes: tuple[str, ...] = ()  # moved to the end, in this order; of two classes the last is positive
    held_out_share: float | None = None
    weight: str | None = None  # the name of the weight column; None means equal weights


class PreparedDataset(NamedTuple):
    dataset: Dataset
    excluded_columns: Mapping[str, str]  # column → reason
    notes: tuple[str, ...] = ()


class EncodedFeatures(NamedTuple):
    X: NDArray
    features: tuple[Feature, ...]
    excluded_columns: Mapping[str, str]


# The last two arguments are the mask of the rows to keep and the list to append notes to.
type FeatureEncoder = Callable[[Table, DatasetOptions, NDArray, list[str]], EncodedFeatures]


def choose_held_out_fraction(table: Table) -> float:
    return 0.2 if table.n_rows >= MIN_ROWS_FOR_HOLDOUT else 0.0


def prepare_dataset(
    table: Table, title: str, options: DatasetOptions | None = None, encode: FeatureEncoder | None = None
) -> PreparedDataset:
    """Return a trainable dataset, or raise an InputError that names the cause.

    Text columns hold codes. One-hot encoding is deferred to training, which first estimates its cost.
    """
    options = options or DatasetOptions()
    weight = None if options.weight is None else table.get_column(options.weight)
    if weight:
        table = _drop_weight_column(table, weight, options)
    if len(table.columns) < 2:
        raise InputError(
            f"The table has one column, {format_quoted_list(table.columns)}, but needs a target and a feature. "
            "If it should have more, set the separator."
        )
    target = table.get_column(column_roles.infer_target(table) if options.target is None else options.target)
    notes: list[str] = []
    y, classes = _prepare_target(target, options, notes)
    has_target = ~np.isnan(y)
    if not has_target.all():
        notes.append(
            f"Dropped {format_count(int((~has_target).sum()), 'row')} without a value for {quote_text(target.name)}."
        )
    X, features, excluded_columns = (encode or _encode_features)(
        table, replace(options, target=target.name), has_target, notes
    )
    held_out_fraction = (
        choose_held_out_fraction(table) if options.held_out_share is None else options.held_out_share
    )
    dataset = Dataset(
        UPLOAD_KEY,
        shorten_text(title, 60),
        X,
        y[has_target],
        features,
        target.name,
        classes,
        held_out_share=held_out_fraction,
        settings=UPLOAD_SETTINGS,
        about="Your own table. It is not saved, and no other viewer can see it.",
    )
    if weight:
        dataset = replace(dataset, weights=_extract_weights(weight, has_target), weight_column=weight.name)
        _check_weight_sums(dataset)
    return PreparedDataset(dataset, excluded_columns, (*notes, *table.notes))


def _encode_features(
    table: Table, options: DatasetOptions, row_mask: NDArray, notes: list[str]
) -> EncodedFeatures:
    feature_columns, excluded_columns = _select_features(table, str(options.target), options.features)
    notes += filter(None, map(_describe_precision_loss, feature_columns))
    if len(feature_columns) > 1:
        notes += filter(None, map(column_roles.describe_row_counter, feature_columns))
    encoded_columns = [_encode_column(column, row_mask) for column in feature_columns]
    X = pack_columns((values for _, values in encoded_columns), np.flatnonzero(row_mask))
    return EncodedFeatures(
        X if X.size > MAX_DENSE_CELL_COUNT else np.asarray(X),
        tuple(feature for feature, _ in encoded_columns),
        excluded_columns,
    )


def _encode_column(column: TableColumn, row_mask: NDArray) -> tuple[Feature, PackedFloats]:
    """Return the feature and its value in every row. Only the rows in `row_mask` determine the categories."""
    if isinstance(column.storage, PackedFloats):
        return Feature(column.name), column.storage
    frame = column.values.where(row_mask).cat.remove_unused_categories().to_frame(column.name)
    encoding = Encoding.from_frame(frame, as_codes=True)
    return encoding.features[0], PackedFloats.from_values(encoding.transform_frame(frame)[:, 0])


def _drop_weight_column(table: Table, weight: TableColumn, options: DatasetOptions) -> Table:
    for role, names in (("the target", [options.target]), ("a feature", options.features or ())):
        if any(name is not None and table.get_column(name) is weight for name in names):
            raise InputError(f"{quote_text(weight.name)} holds the weights, so it cannot be {role} too.")
    if len(table.columns) < 3:
        raise InputError(
            f"In addition to the weights in {quote_text(weight.name)}, the table needs a target and a feature."
        )
    return replace(
        table, columns={name: column for name, column in table.columns.items() if column is not weight}
    )


def _extract_weights(column: TableColumn, has_target: NDArray) -> NDArray:
    cells = column.values
    if column.kind == "number":
        is_invalid = has_target & ~cells.between(0, MAX_VALUE).to_numpy()
        if not is_invalid.any():
            return cells.to_numpy()[has_target]
    else:
        is_invalid = ~cells.isin([text for text in cells.cat.categories if is_number(text)]).to_numpy()
    row = int(is_invalid.argmax())
    cell = cells.iloc[row]
    cell_text = "no number" if pd.isna(cell) else quote_text(cell) if isinstance(cell, str) else f"{cell:g}"
    raise InputError(
        f"A weight must be a number from 0 to {MAX_VALUE:g}, but {quote_text(column.name)} has {cell_text} in row {row + 1:,}."
    )


def _check_weight_sums(dataset: Dataset) -> None:
    """Reject a weight sum of 0 in the training rows, the held-out rows or a class: each is a divisor."""
    held_out = dataset.is_held_out
    groups = {"training row": ~held_out, "validation row": held_out} | {
        f"training row of the class {quote_text(label)}": ~held_out & (dataset.y == index)
        for index, label in enumerate(dataset.classes)
    }
    for description, rows in groups.items():
        if rows.any() and not np.any(dataset.weights, where=rows):
            raise InputError(f"Every {description} has a weight of 0 in {quote_text(dataset.weight_column)}.")


def _prepare_target(
    column: TableColumn, options: DatasetOptions, notes: list[str]
) -> tuple[NDArray, tuple[str, ...]]:
    name, distinct_count = quote_text(column.name), column.values.nunique()
    column_notes = "".join(f" {note}" for note in column.notes)
    if not distinct_count:
        raise InputError(f"The target {name} has no values.{column_notes or ' Choose another.'}")
    as_classes = (
        column_roles.is_classification_target(column) if options.as_classes is None else options.as_classes
    )
    if not as_classes and column.kind != "number":
        raise InputError(f"Regression needs numbers, but the target {name} holds text.{column_notes}")
    if as_classes and distinct_count > MAX_CLASS_COUNT:
        raise InputError(
            f"The target {name} has {distinct_count:,} distinct values; the limit is {MAX_CLASS_COUNT} classes.{column_notes}"
        )
    if as_classes and distinct_count == 1:
        raise InputError(f"The target {name} is constant, but classification needs two classes.")
    y, classes = encode_target(column.values, as_classes)
    if np.nanmax(np.abs(y)) > MAX_VALUE:
        raise InputError(f"The target {name} exceeds ±{MAX_VALUE:g}. Rescale it to a larger unit.")
    is_ambiguous = column.kind == "number" and 2 < distinct_count <= min(MAX_LOW_CARDINALITY, len(y) / 5)
    if is_ambiguous and options.as_classes is None:
        interpretation, other_task = (
            ("classes", "regression") if as_classes else ("amounts", "classification")
        )
        notes.append(
            f"The {distinct_count} values of {name} are taken as {interpretation}. If they are not, set the task to {other_task}."
        )
    last_classes = [
        match for label in options.last_classes if (match := find_class(label, classes)) is not None
    ]
    ordered_classes = (*(label for label in classes if label not in last_classes), *last_classes)
    new_indices = {index: ordered_classes.index(label) for index, label in enumerate(classes)}
    return pd.Series(y).replace(new_indices).to_numpy(), ordered_classes


def find_class(label: str, classes: Sequence[str]) -> str | None:
    """Return the class that matches `label` under the rule of `NameIndex`, or None."""
    return NameIndex(classes).find_name(label)


def _describe_precision_loss(column: TableColumn) -> str | None:
    if column.kind != "number":
        return None
    values = np.unique(column.values.dropna())
    collisions = np.flatnonzero(np.diff(values.astype(np.float32)) == 0)
    if 20 * len(collisions) < max(len(values), 1):  # a few collisions are normal among many values
        return None
    low, high = (format_number(value, 16, is_grouped=False) for value in values[collisions[0] :][:2])
    return (
        f"XGBoost keeps features as float32, which makes {low} and {high} in {quote_text(column.name)} equal, "
        "so no split can part them. Subtract a round number from the column to keep them apart."
    )


def _select_features(
    table: Table, target: str, requested_names: Sequence[str] | None
) -> tuple[list[TableColumn], dict[str, str]]:
    reasons = column_roles.find_default_exclusions(table, target)
    candidates = [name for name in table.columns if name != target]
    if requested_names is not None:
        selected_names = {table.get_column(name).name for name in requested_names}
        if target in selected_names:
            raise InputError(f"{quote_text(target)} is the target, so it cannot be a feature too.")
        reasons = {name: reasons.get(name, "not chosen") for name in candidates if name not in selected_names}
    feature_columns = [table.columns[name] for name in candidates if name not in reasons]
    if not feature_columns:
        causes = "; ".join(f"{quote_text(name)}: {reasons[name]}" for name in candidates[:5])
        raise InputError(f"Every feature column is excluded ({causes}). Choose at least one feature.")
    feature_count = sum(map(column_roles.count_encoded_features, feature_columns))
    max_feature_count = limits.compute_feature_limit(table.n_rows)
    if feature_count > max_feature_count:
        widest_column = max(feature_columns, key=column_roles.count_encoded_features)
        raise InputError(
            f"With one feature for each category, these columns make {feature_count:,} features; the limit for "
            f"{format_count(table.n_rows, 'row')} is {max_feature_count:,}. "
            f"The widest is {quote_text(widest_column.name)}."
        )
    return feature_columns, {name: reasons[name] for name in candidates if name in reasons}
