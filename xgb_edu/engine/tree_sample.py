"""The record of the rows and features that sampling drew for one tree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class TreeSample(NamedTuple):
    """None stands for all rows or all features. A node's own features are in `Node.feature_mask`."""

    row_bits: NDArray | None = None  # a packed mask
    feature_mask: NDArray | None = None  # (features,)
    level_masks: NDArray | None = None  # (levels, features), down to the last level at which a node drew

    def get_row_mask(self, n_rows: int) -> NDArray:
        if self.row_bits is None:
            return np.ones(n_rows, bool)
        return np.unpackbits(self.row_bits, count=n_rows).view(bool)

    def get_rows(self, n_rows: int) -> NDArray:
        return np.arange(n_rows) if self.row_bits is None else np.flatnonzero(self.get_row_mask(n_rows))

    def get_features(self, n_features: int, depth: int | None = None) -> NDArray:
        """Return the features of the tree, or of its level at `depth`."""
        if self.level_masks is not None and depth in range(len(self.level_masks)):
            return np.flatnonzero(self.level_masks[depth])
        return np.arange(n_features) if self.feature_mask is None else np.flatnonzero(self.feature_mask)
