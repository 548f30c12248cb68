"""A read-only matrix of compressed columns, which is the `Dataset.X` of a very large table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .packed_floats import PackedFloats


@dataclass(frozen=True, eq=False)
class PackedMatrix:
    """Indexing decodes only the selected cells, as a float64 array. NumPy's functions decode the whole matrix."""

    columns: tuple[PackedFloats, ...]
    row_indices: NDArray  # into `columns`, so that dropping rows copies no column

    def __len__(self) -> int:
        return len(self.row_indices)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    @property
    def size(self) -> int:
        return len(self) * len(self.columns)

    def __getitem__(self, key: Any) -> NDArray:
        """Return `X[rows]` or `X[rows, columns]` as NumPy does, except that two arrays select a submatrix."""
        row_key, column_key = key if isinstance(key, tuple) else (key, slice(None))
        # The commas make NumPy read a nested tuple as a sequence of indices.
        row_indices, column_indices = self.row_indices[row_key,], np.arange(len(self.columns))[column_key,]
        if not column_indices.ndim:
            return self.columns[column_indices].decode(row_indices)
        cells = np.empty((*row_indices.shape, len(column_indices)), order="F")
        for output_index, column_index in enumerate(column_indices):
            cells[..., output_index] = self.columns[column_index].decode(row_indices)
        return cells

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        if copy is False:
            raise ValueError("A PackedMatrix cannot be converted to an array with copy=False.")
        return np.asarray(self[:], dtype)
