"""Read what a DataFrame's dtypes say about its categories: their type and their order."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from ..data.encoding import Encoding


def infer_category_types(frame: pd.DataFrame, encoding: Encoding) -> dict[str, str]:
    """Map each categorical column to the dtype of its categories: an integer dtype's name, or "string", "boolean"…"""
    categorical_columns = {
        feature.column for feature in encoding.features if feature.category is not None or feature.codes
    }
    return {
        str(name): _infer_category_type(values)
        for name, values in frame.items()
        if str(name) in categorical_columns
    }


def fill_category_names(
    frame: pd.DataFrame, encoding: Encoding, unnamed_indices: Collection[int]
) -> Encoding:
    """Take the categories of the features at `unnamed_indices` from `frame`'s `category` columns.

    XGBoost does the same when a model file has no category names.
    """
    if not unnamed_indices:
        return encoding
    features, columns = list(encoding.features), encoding.select_columns(frame)
    for index in unnamed_indices:
        values = columns[features[index].column]
        if not features[index].codes and values.dtype == "category":
            codes = Encoding.from_frame(values.to_frame(), as_codes=True).features[0].codes
            features[index] = replace(features[index], codes=codes)
    return replace(encoding, features=tuple(features))


def _infer_category_type(values: pd.Series) -> str:
    categories = values.astype("category").cat.categories
    if pd.api.types.is_integer_dtype(categories):
        return str(categories.dtype).lower()
    return pd.api.types.infer_dtype(categories)
