"""Find a number in X that training treated as a missing value. A model file does not record it."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

MAX_CANDIDATE_COUNT = 3


def find_missing_marker(X: NDArray, matches_model: Callable[[NDArray], bool]) -> float | None:
    """Return a value for which `matches_model` accepts X with that value replaced by NaN, or None.

    The candidates are the most frequent column extremes, such as -999, and 0, which a sparse matrix omits.
    """
    extreme_counts: Counter[float] = Counter()
    for extremes in (np.fmin.reduce(X), np.fmax.reduce(X)):
        for value, count in zip(extremes.tolist(), (extremes == X).sum(axis=0).tolist(), strict=True):
            if count and value != 0:
                extreme_counts[value] += count
    candidates = [value for value, _ in extreme_counts.most_common(MAX_CANDIDATE_COUNT)]
    for candidate in [0.0, *candidates]:
        is_marker = np.float32(candidate) == X
        if is_marker.any() and matches_model(np.asfortranarray(np.where(is_marker, np.nan, X))):
            return candidate
    return None
