"""The `std::sort` of libstdc++, which XGBoost uses on Linux.

It is not stable, and the order in which it leaves equal values decides how the float32 sum of their weights
rounds. Its fallback to heapsort, after 2·log₂(n) nested partitions, is omitted: a stable sort takes its place.
"""

import numpy as np
from numpy.typing import NDArray

from .compilation import jit

MAX_UNPARTITIONED_SIZE = 16


def argsort_like_libstdcxx(values: NDArray) -> NDArray:
    """Return the indices that sort the float32 `values`, with equal values in the order of `std::sort`."""
    keys, order = values.copy(), np.arange(len(values))
    max_depth = 2 * (len(values).bit_length() - 1)
    partition_ranges(keys, order, np.empty((max_depth + 1, 3), np.int64))
    return order[np.argsort(keys, kind="stable")]  # equivalent to its final insertion sort


@jit
def partition_ranges(keys: NDArray, order: NDArray, stack: NDArray) -> None:
    """Apply quicksort to `keys` and `order` until all ranges are short. The length of `stack` limits the depth."""
    stack[0, 0], stack[0, 1], stack[0, 2], stack_size = 0, len(keys), len(stack) - 1, 1
    while stack_size:
        stack_size -= 1
        start, stop, remaining_depth = stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2]
        while stop - start > MAX_UNPARTITIONED_SIZE and remaining_depth:
            a, b, c = start + 1, (start + stop) // 2, stop - 1
            if keys[a] < keys[b]:
                median = b if keys[b] < keys[c] else c if keys[a] < keys[c] else a
            else:
                median = a if keys[a] < keys[c] else c if keys[b] < keys[c] else b
            # The first swap moves the pivot to `start`.
            pivot, left, right = keys[median], start, median
            while left < right:
                keys[left], keys[right] = keys[right], keys[left]
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, stop - 1 if left == start else right - 1
                while keys[left] < pivot:
                    left += 1
                while pivot < keys[right]:
                    right -= 1
            remaining_depth -= 1
            stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2] = left, stop, remaining_depth
            stop, stack_size = left, stack_size + 1
