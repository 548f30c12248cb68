"""A table prepared for training: numeric arrays for the engine, and names for display."""

import hashlib
import weakref
from collections import namedtuple
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ..formatting.names import NameShortener
from .packed_floats import PackedFloats
from .packed_matrix import PackedMatrix

UPLOAD_KEY = "upload"  # the key of an uploaded table
_SAMPLE_TITLE_MARKER = " (a sample of "
_HASH_CHUNK_CELL_COUNT = 1_000_000
# A one-hot dataset can be 100 times the size of its source, so it is cached only while it is referenced.
_ONE_HOT_CACHE: weakref.WeakKeyDictionary[Dataset, weakref.ref[Dataset]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Feature:
    """One column of X. If `category` is set, it is 1 where the source column equals it and 0 elsewhere."""

    column: str
    category: str | None = None
    codes: tuple[str, ...] = ()  # the label of each code, for a native categorical feature
    otherwise: str = field(default="", compare=False)  # the label of 0, in a column with two categories
    # The value, usually 0, that a sparse matrix omits and X therefore holds as NaN. Digests hash the repr.
    absent_value: float | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.column if self.category is None else f"{self.column} is {self.category}"

    def to_one_hot(self) -> list[Feature]:
        """Return one indicator feature per code, or a single indicator if there are two codes."""
        if len(self.codes) == 2:
            return [Feature(self.column, self.codes[1], otherwise=self.codes[0])]
        return [Feature(self.column, category) for category in self.codes] or [self]


def pack_columns(columns: Iterable[PackedFloats], row_indices: NDArray) -> NDArray:
    """Return a `Dataset.X` that stays compressed. It supports indexing, `shape`, `size` and NumPy's functions."""
    return cast(NDArray, PackedMatrix(tuple(columns), row_indices))


def _encode_indicator(x: NDArray, source: Feature, part: Feature) -> NDArray:
    """Return the values of `part`, one of `source.to_one_hot()`, for the values `x` of `source`."""
    return np.where(np.isnan(x), x, x == source.codes.index(str(part.category))) if source.codes else x


class ModelFile(NamedTuple):
    name: str
    data: bytes


@dataclass(frozen=True, eq=False)
class Dataset:
    key: str  # the identifier in URLs
    title: str
    X: NDArray  # (rows, features), NaN for missing; a `PackedMatrix` if it comes from `pack_columns`
    y: NDArray  # target values, or indices into `classes`
    features: tuple[Feature, ...]
    target: str
    classes: tuple[str, ...] = ()  # empty for regression; of two, the second is the positive class
    held_out_share: float = 0.0
    settings: Mapping[str, Any] = field(default_factory=dict)  # the default training settings
    about: str = ""  # the description and the data credit
    weights: NDArray | None = None  # (rows,); None means a weight of 1 for each row
    weight_column: str = ""
    model: ModelFile | None = None  # a saved XGBoost model; if set, `features` are never re-encoded
    holds_out_last_rows: bool = False  # if True, the held-out rows are an appended validation table

    @property
    def task(self) -> str:
        return "regression" if not self.classes else "binary" if len(self.classes) == 2 else "multiclass"

    @property
    def columns(self) -> list[str]:
        """The source columns of the features."""
        return list(dict.fromkeys(feature.column for feature in self.features))

    @cached_property
    def short_names(self) -> NameShortener:
        """A shortener that keeps the names of columns, features, categories and classes distinct."""
        names = (
            name
            for feature in self.features
            for name in (feature.column, feature.name, feature.category or "", *feature.codes)
        )
        return NameShortener([*names, *self.classes])

    @property
    def one_hot_width(self) -> int:
        return sum(len(feature.to_one_hot()) for feature in self.features)

    def encode_categories(self, as_codes: bool) -> Dataset:
        """Return the dataset with each text column as one feature of codes if `as_codes`, else one-hot.

        Return `self` if it already has that encoding.
        """
        if self.model:
            return self
        if as_codes:
            is_one_hot = any(feature.category is not None for feature in self.features)
            return self._code_encoded if is_one_hot else self
        if not any(feature.codes for feature in self.features):
            return self
        one_hot = _ONE_HOT_CACHE[self]() if self in _ONE_HOT_CACHE else None
        one_hot = one_hot or self._encode_one_hot()
        _ONE_HOT_CACHE[self] = weakref.ref(one_hot)
        return one_hot

    @cached_property
    def _code_encoded(self) -> Dataset:
        if isinstance(self.X, PackedMatrix):
            packed = {feature: PackedFloats.from_values(x) for feature, x in self._generate_code_columns()}
            return replace(
                self, X=pack_columns(packed.values(), np.arange(len(self.y))), features=tuple(packed)
            )
        columns = dict(self._generate_code_columns())
        return replace(self, X=np.column_stack(list(columns.values())), features=tuple(columns))

    def _generate_code_columns(self) -> Iterator[tuple[Feature, NDArray]]:
        for name in self.columns:
            indices = [index for index, feature in enumerate(self.features) if feature.column == name]
            first_feature, cells = self.features[indices[0]], self.X[:, indices]
            if first_feature.category is None:
                yield first_feature, cells[:, 0]
                continue
            labels = tuple(str(self.features[index].category) for index in indices)
            codes = cells @ np.arange(1.0, len(indices) + 1)  # 0 where no indicator is set
            baseline_labels = (
                (first_feature.otherwise or "other",) if first_feature.otherwise or (codes == 0).any() else ()
            )
            yield Feature(name, codes=baseline_labels + labels), codes - 1 + len(baseline_labels)

    def _encode_one_hot(self) -> Dataset:
        parts = [
            (index, source, part)
            for index, source in enumerate(self.features)
            for part in source.to_one_hot()
        ]
        if isinstance(self.X, PackedMatrix):  # Each part shares the codes of its source column.
            columns = self.X.columns
            encoded_columns = (
                replace(columns[index], dictionary=_encode_indicator(columns[index].dictionary, source, part))
                for index, source, part in parts
            )
            X = pack_columns(encoded_columns, self.X.row_indices)
        else:
            X = np.empty((len(self.y), len(parts)), order="F")
            for part_index, (index, source, part) in enumerate(parts):
                X[:, part_index] = _encode_indicator(self.X[:, index], source, part)
        return replace(self, X=X, features=tuple(part for _, _, part in parts))

    def sample_rows(self, n_rows: int) -> Dataset:
        """Return a deterministic sample of `n_rows` rows, in table order, with at least one row per class."""
        if n_rows >= len(self.y):
            return self
        permutation = np.random.default_rng(0).permutation(len(self.y))
        required_indices = (
            np.unique(self.y[permutation], return_index=True)[1] if self.classes else np.array([0])
        )
        extra_indices = np.delete(permutation, required_indices)[: max(n_rows - len(required_indices), 0)]
        rows = np.sort(np.concatenate([permutation[required_indices], extra_indices]))
        title = f"{self.title.partition(_SAMPLE_TITLE_MARKER)[0]}{_SAMPLE_TITLE_MARKER}{len(rows):,} rows)"
        weights = None if self.weights is None else self.weights[rows]
        share = float(self.is_held_out[rows].mean()) if self.holds_out_last_rows else self.held_out_share
        return replace(
            self, title=title, X=self.X[rows], y=self.y[rows], weights=weights, held_out_share=share
        )

    @cached_property
    def is_held_out(self) -> NDArray:
        """The mask of held-out rows: the last ones, or a deterministic stratified sample that leaves each class
        a training row.
        """
        if self.holds_out_last_rows:
            return np.arange(len(self.y))[::-1] < round(len(self.y) * self.held_out_share)
        rng = np.random.default_rng(0)
        held_out = np.zeros(len(self.y), bool)
        groups = self.y if self.classes else np.zeros(len(self.y))
        for group in np.unique(groups):
            rows = rng.permutation(np.flatnonzero(groups == group))
            held_out[rows[: min(round(len(rows) * self.held_out_share), len(rows) - 1)]] = True
        return held_out

    @cached_property
    def row_numbers(self) -> NDArray:
        """The 1-based row number of each training row in the full table."""
        return np.flatnonzero(~self.is_held_out) + 1

    @cached_property
    def digest(self) -> str:
        """A hash that is equal only for datasets that produce the same lesson."""
        labels = (self.key, self.title, self.features, self.target, self.classes, self.held_out_share)
        digest = hashlib.sha256(repr(labels).encode())
        for rows in self._slice_rows(len(self.features)):
            digest.update(self.X[rows].tobytes())
        digest.update(self.y.tobytes())
        if self.weights is not None:
            digest.update(self.weight_column.encode() + self.weights.tobytes())
        if self.model:
            digest.update(self.model.data)
        if self.holds_out_last_rows:
            digest.update(self.is_held_out.tobytes())
        return digest.hexdigest()

    def _slice_rows(self, column_count: int) -> list[slice]:
        """Return consecutive row slices of about `_HASH_CHUNK_CELL_COUNT` cells, so that hashing copies little of X."""
        row_count = 1 + _HASH_CHUNK_CELL_COUNT // max(column_count, 1)
        return [slice(start, start + row_count) for start in range(0, len(self.X), row_count)]

    @cached_property
    def link_digest(self) -> str:
        """The hash in URLs. Saved URLs depend on its input, the one-hot table and its labels: do not change
        it.
        """
        if self.model or self.weights is not None:
            return self.digest
        HashedFeature = namedtuple("Feature", "column category")  # type: ignore[name-match]
        features = tuple(
            HashedFeature(part.column, part.category)
            for feature in self.features
            for part in feature.to_one_hot()
        )
        labels = (self.key, self.title, features, self.target, self.classes, self.held_out_share)
        digest = hashlib.sha256(repr(labels).encode())
        for rows in self._slice_rows(len(features)):  # the full one-hot table may not fit in memory
            digest.update(replace(self, X=self.X[rows], y=self.y[rows]).encode_categories(False).X.tobytes())
        digest.update(self.y.tobytes())
        return digest.hexdigest()
