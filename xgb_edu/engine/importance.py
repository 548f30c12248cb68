"""Feature importance, as `Booster.get_score` computes it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .node_array import NODE_DTYPE
from .tree import Tree

IMPORTANCE_TYPES = ("weight", "gain", "cover", "total_gain", "total_cover")


def compute_importance(trees: Sequence[Tree], kind: str, n_features: int) -> NDArray:
    """Return one value per feature, 0 if it is unused. Pruned splits do not count."""
    if kind not in IMPORTANCE_TYPES:
        raise InputError(
            f"The kind of importance must be one of {', '.join(IMPORTANCE_TYPES)}; got {kind!r:.40}."
        )
    splits = np.concatenate([np.empty(0, NODE_DTYPE), *(tree.split_array for tree in trees)])
    features = splits["feature"]
    split_counts = np.bincount(features, minlength=n_features).astype(float)
    if kind == "weight":
        return split_counts
    split_values = splits["gain" if kind.endswith("gain") else "H"]
    totals = np.bincount(features, split_values, n_features).astype(float)
    return totals if kind.startswith("total") else totals / np.maximum(split_counts, 1)
