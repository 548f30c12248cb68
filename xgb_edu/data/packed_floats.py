"""Lossless compression of a numeric column."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd


@dataclass(frozen=True, eq=False)
class PackedFloats:
    """A float64 array, dictionary-encoded if that is smaller. A large table within the file size limit usually is."""

    dictionary: NDArray
    codes: NDArray | slice  # each row's index into `dictionary`

    @classmethod
    def from_values(cls, values: ArrayLike) -> PackedFloats:
        floats = np.asarray(values, float)
        codes, bit_patterns = pd.factorize(floats.view(np.int64))  # As floats, -0.0 would equal 0.0.
        codes = codes.astype(np.min_scalar_type(len(bit_patterns)))
        if codes.nbytes + bit_patterns.nbytes < floats.nbytes:
            return cls(bit_patterns.view(float), codes)
        return cls(floats.copy(), slice(None))  # A view would keep its whole base array in memory.

    def decode(self, rows: NDArray | slice = slice(None)) -> NDArray:
        if isinstance(self.codes, slice):
            return self.dictionary[rows]
        return self.dictionary.take(self.codes[rows])

    def to_series(self) -> pd.Series:
        return pd.Series(self.decode())
