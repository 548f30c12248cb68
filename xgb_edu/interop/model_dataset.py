"""Build a dataset with a model's features from an uploaded table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..data.dataset import UPLOAD_KEY, Dataset, ModelFile
from ..data.encoding import Encoding
from ..data.name_matching import NameIndex
from ..engine.errors import InputError
from ..formatting.names import shorten_text
from ..formatting.numbers import format_count
from ..table_io import limits
from ..table_io.cells import MISSING_MARKERS
from ..table_io.column_roles import infer_target
from ..table_io.columns import TableColumn
from ..table_io.prepare import DatasetOptions, EncodedFeatures, PreparedDataset, prepare_dataset
from ..table_io.read_options import ReadOptions, format_quoted_list, quote_text
from ..table_io.table import Table, read_table
from ..training.schema import FeatureSchema
from .class_matching import count_classes, match_classes
from .feature_matching import (
    build_model_encoding,
    find_feature_sources,
    list_model_features,
    uses_get_dummies,
)
from .loading import UnsupportedObjective, resolve_model_loss
from .saved_model import SavedModel, read_model

MODEL_DESCRIPTION = "Your own model. It is not saved, and no other viewer can see it."


def has_classes(model: SavedModel) -> bool:
    return resolve_model_loss(model).task != "regression"


def prepare_model_only(file: ModelFile, model: SavedModel) -> PreparedDataset:
    X, classes = np.empty((0, model.n_features)), _make_class_labels(model) if has_classes(model) else ()
    features, title = list_model_features(model), shorten_text(file.name, 60)
    return PreparedDataset(
        Dataset(
            UPLOAD_KEY, title, X, np.empty(0), features, "y", classes, about=MODEL_DESCRIPTION, model=file
        ),
        {},
    )


def prepare_model_dataset(
    file: ModelFile,
    model: SavedModel,
    table: Table,
    title: str,
    options: DatasetOptions,
    validation_table: Table | None = None,
) -> PreparedDataset:
    """Prepare `table` as the training rows, and `validation_table` as the held-out rows that follow them.

    The model determines the task, the missing-value marker and, if it has names, the features.
    """
    target = table.get_column(infer_model_target(model, table) if options.target is None else options.target)
    for role, name in (("the target", target.name), ("the weights", options.weight)):
        if name and table.get_column(name).name in _find_model_columns(model, table):
            raise InputError(f"{quote_text(name)} is one of the model's features, so it cannot be {role}.")
    is_display_only = isinstance(resolve_model_loss(model), UnsupportedObjective) and target.kind != "number"
    options = replace(
        options, target=target.name, as_classes=has_classes(model) or is_display_only, held_out_share=0.0
    )
    title = f"{shorten_text(file.name, 28)} on {shorten_text(title, 28)}"
    encoder = _ModelEncoder(model)
    prepared = prepare_dataset(table, title, options, encoder.encode_table)
    if validation_table:
        try:
            prepared = _append_validation_rows(prepared, validation_table, options, encoder)
        except InputError as error:
            raise InputError(f"In the validation table: {error}") from None
    dataset = replace(prepared.dataset, settings={}, about=MODEL_DESCRIPTION, model=file)
    if is_display_only:
        return prepared._replace(dataset=replace(dataset, classes=()))
    classes, notes = dataset.classes, prepared.notes
    if classes and not (options.last_classes and len(classes) == count_classes(model)):
        class_indices = match_classes(model, dataset.X, dataset.y, classes, quote_text(target.name))
        ordered_classes = _make_class_labels(model)
        if len(classes) == len(ordered_classes):
            ordered_classes = tuple(classes[index] for index in np.argsort(class_indices))
            if len(classes) > 2 and ordered_classes != _make_class_labels(model):
                pairs = ", ".join(
                    f"{index} is {quote_text(label)}" for index, label in enumerate(ordered_classes)
                )
                notes += (f"The model stores no labels. By its predictions on these rows, class {pairs}.",)
        dataset = replace(
            dataset, y=class_indices[dataset.y.astype(int)].astype(float), classes=ordered_classes
        )
    return prepared._replace(dataset=dataset, notes=notes)


def read_validation_table(data: bytes, read_options: ReadOptions) -> Table:
    """Read a validation table with the training table's `read_options`, except for its sheet."""
    try:
        return read_table(data, replace(read_options, sheet=None))
    except InputError as error:
        raise InputError(f"In the validation table: {error}") from None


def _append_validation_rows(
    prepared: PreparedDataset, table: Table, options: DatasetOptions, encoder: _ModelEncoder
) -> PreparedDataset:
    """Append the rows of `table` as held-out rows. Without the weight column, each has a weight of 1."""
    dataset = prepared.dataset
    options = replace(options, weight=NameIndex(table.columns).find_name(options.weight or ""), features=None)
    validation, _, notes = prepare_dataset(table, "", options, encoder.encode_table)
    y, weights = validation.y, dataset.weights
    if dataset.classes:
        y = FeatureSchema(classes=dataset.classes).encode_labels(np.array(validation.classes)[y.astype(int)])
    if weights is not None:
        weights = np.append(weights, np.ones(len(y)) if validation.weights is None else validation.weights)
    dataset = replace(
        dataset,
        X=np.concatenate([dataset.X, validation.X]),
        y=np.append(dataset.y, y),
        weights=weights,
        held_out_share=len(y) / (len(dataset.y) + len(y)),
        holds_out_last_rows=True,
    )
    validation_notes = tuple(
        f"In the validation table: {note}" for note in notes if note not in prepared.notes
    )
    return prepared._replace(dataset=dataset, notes=prepared.notes + validation_notes)


def encode_blank_row(dataset: Dataset) -> NDArray:
    """Return the features of a row whose cells are all blank in the table's file."""
    if not dataset.model or not len(dataset.y):
        return np.full(len(dataset.features), np.nan)
    categories: dict[str, list[str]] = {name: [] for name in dataset.columns}
    for feature in dataset.features:
        categories[feature.column] += feature.codes if feature.category is None else [feature.category]
    cells = {}
    for name, model_categories in categories.items():
        markers = _find_missing_markers(model_categories)
        cells[name] = markers if len(markers) == 1 else [np.nan]
    sources = find_feature_sources(read_model(dataset.model.data).feature_names, dataset.columns)
    return Encoding(dataset.features, uses_get_dummies(sources)).transform_frame(pd.DataFrame(cells))[0]


def infer_model_target(model: SavedModel, table: Table) -> str:
    """Return the most probable target among the columns that are not features of the model."""
    model_columns = _find_model_columns(model, table)
    other_columns = {name: column for name, column in table.columns.items() if name not in model_columns}
    if not other_columns:
        raise InputError("Every column is one of the model's features. The table needs the target too.")
    return infer_target(replace(table, columns=other_columns))


def _make_class_labels(model: SavedModel) -> tuple[str, ...]:
    return tuple(map(str, range(count_classes(model))))


def _find_model_columns(model: SavedModel, table: Table) -> dict[str, list[str]]:
    """Map each source column of the model's features to the model's categories in that column."""
    categories_by_column: dict[str, list[str]] = {}
    categories = model.categories
    for index, (column, separator, category) in enumerate(
        find_feature_sources(model.feature_names, table.columns)
    ):
        categories_by_column.setdefault(column, []).extend(
            [category] if separator else categories.get(index, ())
        )
    return categories_by_column


@dataclass
class _ModelEncoder:
    """Encodes tables as the model's features. The first table determines the encoding of later ones."""

    model: SavedModel
    encoding: Encoding | None = None

    def encode_table(
        self, table: Table, options: DatasetOptions, row_mask: NDArray, notes: list[str]
    ) -> EncodedFeatures:
        if self.encoding and not self.model.feature_names:
            options = replace(options, features=[feature.column for feature in self.encoding.features])
        frame = _build_frame(self.model, table, options, notes)[row_mask]
        encoding = self.encoding = self.encoding or build_model_encoding(self.model, frame, notes.append)
        used_columns = {options.target, *(feature.column for feature in encoding.features)}
        excluded_columns = {name: "not in the model" for name in table.columns if name not in used_columns}
        X = encoding.transform_frame(frame, notes.append)
        if not np.isnan(marker := self.model.missing_value):
            with np.errstate(over="ignore"):
                is_marker = X.astype(np.float32) == np.float32(marker)
            X[is_marker] = np.nan
            notes.append(
                f"The missing-value marker {marker:g} is in {format_count(int(is_marker.sum()), 'cell')}."
            )
        return EncodedFeatures(X, encoding.features, excluded_columns)


def _build_frame(model: SavedModel, table: Table, options: DatasetOptions, notes: list[str]) -> pd.DataFrame:
    max_feature_count = limits.compute_feature_limit(table.n_rows)
    feature_columns = [name for name in table.columns if name != options.target]
    if model.n_features > max_feature_count:
        raise InputError(
            f"The model has {model.n_features:,} features; the limit for this table is {max_feature_count:,}."
        )
    if not model.feature_names and options.features is not None:
        feature_columns = [table.get_column(name).name for name in options.features]
    categories_by_column = _find_model_columns(model, table)
    sources = find_feature_sources(model.feature_names or feature_columns, feature_columns)
    categorical_columns = {source.column for index, source in enumerate(sources) if index in model.categories}
    columns = {
        name: _restore_training_dtype(
            table.columns[name], categories_by_column.get(name, []), name in categorical_columns, notes
        )
        for name in feature_columns
    }
    return pd.DataFrame(columns, range(table.n_rows), copy=False)


def _restore_training_dtype(
    column: TableColumn, model_categories: list[str], as_codes: bool, notes: list[str]
) -> pd.Series:
    """Reverse the conversions that `table_io` applies and pandas' reader does not."""
    values = column.values
    if not model_categories and not as_codes:
        if values.dtype != "category":
            return values
        boolean_values = {"false": 0.0, "true": 1.0}
        if set(values.cat.categories.str.lower()) <= set(boolean_values):
            return values.str.lower().map(boolean_values).astype(float)
        numbers = pd.to_numeric(values.astype(object), errors="coerce")  # such as 01234
        return numbers if numbers.count() == values.count() else values
    markers = _find_missing_markers(model_categories)
    if len(markers) == 1 and values.hasnans:
        notes.append(
            f"The model has a category {quote_text(markers[0])} in {quote_text(column.name)}, so missing cells count as that."
        )
        values = values.astype(object).fillna(markers[0])
    elif markers and values.hasnans:
        notes.append(
            f"The model has the categories {format_quoted_list(markers)} in {quote_text(column.name)}, "
            "but the table's reader takes each of them for a missing cell."
        )
    return values.astype(object).astype("category") if as_codes else values


def _find_missing_markers(categories: list[str]) -> list[str]:
    """Return the categories that the table's reader turns into missing values."""
    return [category.strip() for category in categories if category.strip() in MISSING_MARKERS]
