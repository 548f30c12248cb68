"""Encode the caller's columns and labels as numbers. pandas is imported only for tables and labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import narwhals as nw

from ..data.dataset import Feature
from ..engine.errors import InputError
from ..engine.validation import MAX_CLASS_COUNT, validate_features
lazy from ..data.encoding import Encoding, encode_target
lazy from ..data.name_matching import NameIndex
lazy from .category_dtypes import fill_category_names, infer_category_types

# `dataclass` evaluates field annotations, which would import pandas. It does not evaluate a type alias.
type OptionalEncoding = Encoding | None

MAX_LISTED_FEATURE_COUNT = 12  # in an error message


def is_dataframe(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "iloc")


def to_pandas(data: Any) -> Any:
    """Convert a Polars or Arrow table or column to pandas, with its names. Return anything else unchanged."""
    if isinstance(data, np.ndarray | list | tuple) or hasattr(data, "iloc"):
        return data
    wrapper = nw.from_native(data, pass_through=True, allow_series=True)
    is_record_batch = (
        wrapper is data and hasattr(data, "column_names") and hasattr(data, "__arrow_c_stream__")
    )
    if is_record_batch:
        wrapper = nw.from_arrow(data, backend="pyarrow")
    if isinstance(wrapper, nw.LazyFrame):
        raise InputError("A LazyFrame is not supported: call collect() first.")
    return wrapper.to_pandas() if isinstance(wrapper, nw.DataFrame | nw.Series) else data


def _has_nonconsecutive_labels(y: Any, task: str) -> bool:
    """Return whether `y` holds integers other than the consecutive ones 0, 1, 2…"""
    try:
        values = np.unique(np.asarray(y, float))
    except TypeError, ValueError:  # The engine's validation reports the error.
        return False
    if task == "binary" and len(values) != 2:
        return False
    are_integers = np.isfinite(values).all() and (values == values.round()).all()
    return bool(are_integers and (values != np.arange(len(values))).any())


def _has_label_dtype(y: Any) -> bool:
    try:
        return str(getattr(y, "dtype", "")) == "category" or np.asarray(y).dtype.kind in "OUTb"
    except ValueError:  # The rows are ragged, which the engine's validation reports.
        return False


@dataclass(frozen=True, eq=False)
class FeatureSchema:
    """The mapping from the caller's columns and labels to feature and class indices."""

    encoding: OptionalEncoding = None  # None after training on an array
    index: Any = None  # the index of the training DataFrame
    target: str = "y"
    classes: tuple[str, ...] = ()  # empty unless y held labels
    labels: NDArray | None = None  # the same classes, in the dtype of y
    category_types: Mapping[str, str] = field(default_factory=dict)  # dtype names, by categorical column
    integer_columns: frozenset[int] = frozenset()  # the column names that are integers
    missing_value: float = np.nan  # a loaded model's missing-value marker
    # The categorical features of a loaded model whose file has no category names.
    unnamed_categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)

    @property
    def encoded_features(self) -> tuple[Feature, ...]:
        return self.encoding.features if self.encoding else ()

    @classmethod
    def from_data(cls, X: Any, y: Any, task: str | None, as_codes: bool = False) -> FeatureSchema:
        """Infer the schema of the training data. `task` is that of the caller's objective, or None without one."""
        X, y = to_pandas(X), to_pandas(y)
        classes, labels = (), None
        if task != "regression" and _has_label_dtype(y):
            classes, labels = extract_classes(y, as_classes=False)
        if task in ("binary", "multiclass") and not classes and _has_nonconsecutive_labels(y, task):
            classes, labels = extract_classes(y, as_classes=True)
        name = y.columns[0] if is_dataframe(y) and len(y.columns) else getattr(y, "name", None)
        target = "y" if name in (None, "") else str(name)
        if not is_dataframe(X):
            return cls(None, None, target, classes, labels)

        encoding = Encoding.from_frame(X, as_codes)
        integer_columns = frozenset(int(name) for name in X.columns if isinstance(name, Integral))
        return cls(
            encoding, X.index, target, classes, labels, infer_category_types(X, encoding), integer_columns
        )

    def reorder_classes(self, class_indices: NDArray) -> FeatureSchema:
        """Return a copy in which each label is at its entry of `class_indices`."""
        order = np.argsort(class_indices)
        classes = tuple(self.classes[index] for index in order)
        return replace(self, classes=classes, labels=np.asarray(self.labels)[order])

    def encode_features(self, X: Any) -> Any:
        """Encode a table, whose columns are matched by name. An array is assumed to be encoded already."""
        X = to_pandas(X)
        if self.encoding and is_dataframe(X):
            X = fill_category_names(X, self.encoding, self.unnamed_categories).transform_frame(X)
        if np.isnan(self.missing_value):
            return X
        X = validate_features(X)
        return np.where(np.float32(self.missing_value) == X, np.nan, X)

    def encode_model_input(self, X: Any) -> Any:
        """Encode `X` in the units of the model as XGBoost trained it. Only a pipeline's differ from the run's."""
        return self.encode_features(X)

    def encode_labels(self, y: Any) -> Any:
        y = to_pandas(y)
        if not self.classes:
            return y
        codes, labels = encode_target(y, as_classes=True)
        name_index, class_indices = NameIndex(self.classes), np.full(len(labels) + 1, np.nan)
        for code, label in enumerate(labels):
            if (match := name_index.find_name(label)) is None:
                raise InputError(f"y has the label {label!r:.40}, which no training row has.")
            class_indices[code] = self.classes.index(match)
        return class_indices[np.nan_to_num(codes, nan=-1).astype(int)]

    @property
    def task(self) -> str:
        return "binary" if len(self.classes) == 2 else "multiclass" if self.classes else "regression"

    @property
    def categorical_indices(self) -> list[int]:
        return [index for index, feature in enumerate(self.encoded_features) if feature.codes]

    def find_feature_indices(self, feature: Any, n_features: int) -> list[Any]:
        """Return the index of `feature` or, for a one-hot encoded column's name, the indices of all its features."""
        indices = [
            index for index, candidate in enumerate(self.encoded_features) if candidate.column == feature
        ]
        return indices or [self.find_feature_index(feature, n_features)]

    def list_feature_names(self, n_features: int) -> tuple[str, ...]:
        if self.encoded_features:
            return tuple(feature.name for feature in self.encoded_features)
        return tuple(f"x{column}" for column in range(n_features))

    def find_feature_index(self, feature: Any, n_features: int) -> Any:
        """Return the index of `feature`, which is an index or a name."""
        if isinstance(feature, Integral) and (number := int(feature)) in self.integer_columns:
            if not 0 <= number < n_features:
                feature = str(number)
            elif (indexed_feature := self.encoded_features[number]).column != str(number):
                raise InputError(
                    f"The feature {number} could be the column called {number}, or {indexed_feature.name!r}, which is at "
                    f"index {number}. Pass its name as a string: '{number}' or {indexed_feature.name!r}."
                )
        if not isinstance(feature, str):
            return feature
        names = self.list_feature_names(n_features)
        if feature not in names:
            listing = ", ".join(map(repr, names[:MAX_LISTED_FEATURE_COUNT]))
            if len(names) > MAX_LISTED_FEATURE_COUNT:
                listing += "…"
            raise InputError(f"There is no feature called {feature!r:.40}. The features are {listing}.")
        return names.index(feature)


def extract_classes(y: Any, as_classes: bool, allow_single: bool = False) -> tuple[Any, NDArray | None]:
    """Return the classes of `y` as text, and the same classes in the dtype of `y`."""
    codes, classes = encode_target(y, as_classes=as_classes)
    if not classes:
        return (), None
    if len(classes) == 1 and not allow_single:
        raise InputError(f"y holds only one class ({classes[0]!r:.40}); a classifier needs at least two.")
    if len(classes) > MAX_CLASS_COUNT:
        raise InputError(
            f"y holds {len(classes):,} different labels, and the limit is {MAX_CLASS_COUNT} classes. "
            "For a regression, convert y to a numeric dtype."
        )
    first_rows = np.unique(codes, return_index=True)[1][: len(classes)]
    return classes, np.asarray(y).reshape(-1)[first_rows]
