"""Build the feature schema of a loaded model, and encode its training data."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..data.encoding import Encoding
from ..training.category_dtypes import infer_category_types
from ..training.schema import FeatureSchema, extract_classes, is_dataframe, to_pandas
from .class_matching import are_class_indices, count_classes, match_classes
from .feature_matching import build_model_encoding, list_model_features
from .loading import resolve_model_loss
from .saved_model import SavedModel


def build_model_schema(model: SavedModel, X: Any, y: Any) -> FeatureSchema:
    """Return the schema that maps the columns of `X` and the labels of `y` to `model`. Both may be None."""
    task = resolve_model_loss(model).task
    X, y = to_pandas(X), to_pandas(y)
    schema = replace(FeatureSchema.from_data(None, y, "regression"), missing_value=model.missing_value)
    if y is not None and task != "regression":
        classes, labels = extract_classes(y, as_classes=True, allow_single=True)
        # A subset of the model's class indices is already encoded, so it needs no labels.
        if len(classes) >= count_classes(model) or not are_class_indices(model, classes):
            schema = replace(schema, classes=classes, labels=labels)
    if not is_dataframe(X):
        return replace(
            schema,
            encoding=Encoding(list_model_features(model)) if model.feature_names else None,
            unnamed_categories={index: () for index, names in model.categories.items() if not names},
        )
    encoding = build_model_encoding(model, X)
    return replace(schema, encoding=encoding, index=X.index, category_types=infer_category_types(X, encoding))


def encode_training_data(
    model: SavedModel, schema: FeatureSchema, X: Any, y: Any
) -> tuple[Any, Any, FeatureSchema]:
    """Return `X` and `y` as `model` encodes them, and `schema` with its classes in the model's order."""
    X, y = schema.encode_features(X), schema.encode_labels(y)
    if not schema.classes:
        return X, y, schema
    class_indices = match_classes(model, X, y, schema.classes)
    y = np.append(class_indices, np.nan)[np.nan_to_num(y, nan=-1).astype(int)]  # A missing label stays NaN.
    return X, y, schema.reorder_classes(class_indices)
