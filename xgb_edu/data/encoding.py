"""Encoding of named columns and text labels as the numeric arrays that the engine trains on."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..engine.errors import InputError
from .dataset import Feature
from .name_matching import NameIndex, match_names, normalize_name

MAX_CATEGORY_COUNT = 1_000  # each becomes a column of X, so a column of ids would fill the memory
NUMERIC_DTYPES = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
TEMPORAL_DTYPES = {"datetime64", "datetime", "date", "time", "timedelta64", "timedelta", "period"}
MISSING_CATEGORY = "nan"  # the suffix of the feature that `pandas.get_dummies(dummy_na=True)` adds

type WarningCallback = Callable[[str], object]  # receives a message about an unmatched category or feature


class UnmatchedCategoryWarning(UserWarning):
    """A table has a category that the model lacks, or lacks one that the model splits on."""


def warn_unmatched(message: str) -> None:
    warnings.warn(message, UnmatchedCategoryWarning, skip_file_prefixes=(str(Path(__file__).parents[1]),))


@dataclass(frozen=True)
class Encoding:
    """The mapping from source columns to features.

    Numeric columns are unchanged. Text, boolean and categorical columns become one indicator per category or,
    for XGBoost's native categorical splits, one column of codes.
    """

    features: tuple[Feature, ...]
    missing_is_zero: bool = False  # applies to indicator features, as in `pandas.get_dummies`
    baselines: tuple[Feature, ...] = ()  # training categories whose one-hot feature was dropped

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, as_codes: bool = False) -> Encoding:
        features: list[Feature] = []
        for name, values in _index_columns(frame).items():
            if pd.api.types.infer_dtype(values) in TEMPORAL_DTYPES:
                raise InputError(f"Column {name!r} holds dates or times. Convert it to numbers, or drop it.")
            categories = [] if _is_numeric(values) else list_categories(values)
            if len(categories) > MAX_CATEGORY_COUNT:
                raise InputError(
                    f"Column {name!r} holds {len(categories):,} distinct categories; the limit is "
                    f"{MAX_CATEGORY_COUNT:,}. Convert it to numbers, or drop it."
                )
            if as_codes and categories and values.dtype == "category":  # unused categories keep codes
                _, categories = _factorize_values(values.cat.categories.to_series(), sort=False)
            feature = Feature(name, codes=tuple(categories))
            features += [feature] if as_codes else feature.to_one_hot()
        return cls(tuple(features))

    def select_columns(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        """Return the source columns of the features, under their names in training."""
        columns, names = _index_columns(frame), dict.fromkeys(feature.column for feature in self.features)
        matches = match_names(names, columns)
        if missing_names := [name for name in names if name not in matches]:
            raise create_missing_column_error(missing_names[0])
        return {name: columns[matches[name]] for name in names}

    def transform_frame(self, frame: pd.DataFrame, report: WarningCallback = warn_unmatched) -> NDArray:
        """Return X for `frame`. Missing values stay NaN.

        An unseen category is passed to `report`, and is encoded as all zeros or as a new code.
        """
        columns, categories = self.select_columns(frame), self._index_categories()
        codes = {
            name: _encode_categories(columns[name], list(categories[name]), report) for name in categories
        }
        X = np.empty((len(frame), len(self.features)), order="F")
        for index, feature in enumerate(self.features):
            name = feature.column
            if feature.codes:
                X[:, index] = codes[name]
            elif feature.category is None:
                X[:, index] = _to_float_array(columns[name], name)
            else:
                missing_value = feature.category == MISSING_CATEGORY if self.missing_is_zero else np.nan
                is_category = codes[name] == categories[name][feature.category]
                X[:, index] = np.where(np.isnan(codes[name]), missing_value, is_category)
        return X

    def _index_categories(self) -> dict[str, dict[str, int]]:
        """Return each categorical column's categories in training, with their codes."""
        categories: dict[str, dict[str, int]] = {}
        for feature in sorted((*self.features, *self.baselines), key=lambda feature: not feature.codes):
            if feature.codes:
                categories[feature.column] = {label: code for code, label in enumerate(feature.codes)}
            elif feature.category is not None:
                codes = categories.setdefault(feature.column, {})
                for label in (feature.category, feature.otherwise or feature.category):
                    codes.setdefault(label, len(codes))
        return categories


def _encode_categories(values: pd.Series, categories: Sequence[str], report: WarningCallback) -> NDArray:
    """Return each row's index in `categories`: NaN if it is missing, and `len(categories)` if it is unseen."""
    label_codes, labels = _factorize_values(values)
    index, codes = NameIndex(categories), {category: code for code, category in enumerate(categories)}
    matches = [index.find_name(label) for label in labels]
    if unseen_labels := [label for label, match in zip(labels, matches, strict=True) if match is None]:
        _check_category_type(values, categories, unseen_labels)
        report(
            f"Column {values.name!r:.40} holds {format_names(unseen_labels)}, which the model has no category for; "
            f"it has {format_names(categories)}. Such a value is 0 in each one-hot feature, and goes left at "
            "a categorical split."
        )
    category_codes = np.array(
        [*(len(categories) if match is None else codes[match] for match in matches), np.nan]
    )
    return category_codes[np.nan_to_num(label_codes, nan=-1).astype(int)]


def _check_category_type(values: pd.Series, categories: Sequence[str], unseen_labels: Sequence[str]) -> None:
    """Reject values that are of another type than the categories, such as codes in place of text."""
    if set(categories) <= {"False", "True"}:
        if invalid_labels := [label for label in unseen_labels if normalize_name(label) not in (0, 1)]:
            raise InputError(
                f"Column {values.name!r} held True and False in training, so it takes those, or 1 and 0; "
                f"got {invalid_labels[0]!r:.40}."
            )
        return
    is_numeric = pd.api.types.infer_dtype(values.dropna().astype(object)) in (*NUMERIC_DTYPES, "boolean")
    if is_numeric and pd.to_numeric(pd.Series(categories), errors="coerce").isna().all():
        raise InputError(
            f"Column {values.name!r} held text in training, but holds numbers here. "
            f"Pass the category labels: {format_names(categories)}."
        )


def list_categories(values: pd.Series) -> list[str]:
    """Return the distinct values as category names, in sorted order."""
    _, labels = _factorize_values(values)
    return labels


def format_names(names: Sequence[str], limit: int = 5) -> str:
    text = ", ".join(repr(name[:40]) for name in names[:limit])
    return f"{text} and {len(names) - limit:,} more" if len(names) > limit else text


def create_missing_column_error(column: str) -> InputError:
    return InputError(f"The model was trained with a column {column!r:.60}, which this table lacks.")


def encode_target(values: Any, as_classes: bool = False) -> tuple[NDArray, tuple[str, ...]]:
    """Return y and the class labels. Numeric `values` are unchanged and have no classes, unless `as_classes`.

    Classes are sorted (a categorical keeps its order), y holds class indices, and a missing value is NaN.
    """
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = pd.DataFrame(values).iloc[:, 0]
    if np.ndim(values) != 1:
        raise InputError(f"y must hold one value for each row; got the shape {np.shape(values)}.")
    series = pd.Series(values)
    if _is_numeric(series) and not as_classes:
        return _to_float_array(series, "y"), ()
    codes, labels = _factorize_values(series)
    if len(labels) == 2 and labels[0].replace("+", "-") == labels[1].replace("−", "-"):
        return 1 - codes, (labels[1], labels[0])  # "+" sorts first, but is the positive class
    return codes, tuple(labels)


def _index_columns(frame: pd.DataFrame) -> dict[str, pd.Series]:
    columns = {}
    for name, values in frame.items():
        if str(name) in columns:
            raise InputError(f"Two columns are called {str(name)!r}. Column names must be unique.")
        columns[str(name)] = values
    return columns


def _is_numeric(values: pd.Series) -> bool:
    return pd.api.types.infer_dtype(values.dropna()) in NUMERIC_DTYPES


def _to_float_array(values: pd.Series, name: str) -> NDArray:
    try:
        return values.to_numpy(float, na_value=np.nan)
    except TypeError, ValueError:
        raise InputError(f"Column {name!r} must hold numbers, as it did in training.") from None


def _factorize_values(values: pd.Series, sort: bool = True) -> tuple[NDArray, list[str]]:
    """Return each row's label index (NaN for a missing value) and the labels."""
    try:
        codes, uniques = pd.factorize(values, sort=sort)
    except TypeError:
        raise InputError(f"Column {values.name!r} must hold scalar numbers or strings.") from None
    # A missing value makes pandas convert 1 to 1.0, and both must name the same category.
    names = [str(value).removesuffix(".0") if isinstance(value, float) else str(value) for value in uniques]
    codes_by_label = {label: code for code, label in enumerate(dict.fromkeys(names))}
    return np.array([*map(codes_by_label.get, names), np.nan], float)[codes], list(codes_by_label)
