"""The weighted quantile sketch (paper, §3.3 and its appendix): quantiles without sorting the whole column.

A *summary* lists some of a column's values in order, each with bounds on its rank, the weight of the rows
below it. `summarize_batch` makes an exact one, `merge_summaries` combines two, and `prune_summary` drops
entries at the cost of a bounded rank error. The arithmetic is float32, in XGBoost's order of operations,
because a different rounding selects different cuts.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .compilation import jit
from .introsort import argsort_like_libstdcxx
from .releases import ReleaseRules

# The columns of a summary: the paper's ω(x), x, r⁻(x) and r⁺(x). An item has only the first two.
WEIGHT, VALUE, MIN_RANK, MAX_RANK = range(4)
EMPTY_SUMMARY = np.empty((0, 4), np.float32)


def sketch_column(values: NDArray, weights: NDArray, max_bin: int, rules: ReleaseRules) -> NDArray:
    """Return the minimum, the inner cuts and the maximum of the non-missing `values` of nonzero weight.

    `values` and `weights` are float32, and an empty `weights` stands for all ones.
    """
    items, present_count, weighted_count = collect_items(values, weights)
    if not len(items):
        return values[:0]
    # With few distinct values, each is a cut whatever its weight.
    is_weighted = len(weights) > 0 and len(np.unique(items[:, VALUE])) > max_bin
    entries_per_bin = 8 if rules.uses_first_sketch else 2
    epsilon = 1 / (entries_per_bin * max_bin)
    summary = build_summary(items, compute_size_limit(present_count, epsilon), is_weighted, rules)
    if rules.uses_first_sketch:
        summary = limit_summary(limit_summary(summary, entries_per_bin * max_bin), max_bin + 1)
    else:
        summary = limit_summary(summary, compute_size_limit(weighted_count, epsilon))
        if len(summary) > max_bin:
            return np.concatenate((query_quantiles(summary, max_bin), summary[-1:, VALUE]))
    return np.concatenate((summary[:max_bin, VALUE], summary[-1:, VALUE]))


def compute_size_limit(row_count: int, epsilon: float) -> int:
    """Return the summary size at which the rank errors of all levels add up to at most `epsilon`."""
    level_count = 1
    while (size_limit := min(row_count, math.ceil(level_count / epsilon) + 1)) << level_count < row_count:
        level_count += 1
    return size_limit


def build_summary(items: NDArray, size_limit: int, is_weighted: bool, rules: ReleaseRules) -> NDArray:
    """Summarize `items` in batches, and merge the summaries in a binary tree of levels."""
    levels: list[NDArray] = []
    summary, batch_size = EMPTY_SUMMARY, 2 * size_limit
    for start in range(0, len(items), batch_size):
        batch = sort_batch(items[start : start + batch_size], is_weighted)
        batch_summary = limit_summary(summarize_batch(batch), size_limit)
        if rules.uses_first_sketch and start + batch_size >= len(items):
            summary = batch_summary
        else:
            insert_summary(levels, batch_summary, size_limit)
    for level in levels:
        summary = limit_summary(combine_summaries(summary, level), size_limit)
    return summary


def sort_batch(items: NDArray, is_weighted: bool) -> NDArray:
    """Return `items` sorted by value, with ties in XGBoost's order where that affects the sum of their weights."""
    # Read as one little-endian float64, an item has its value in the high bits, so it sorts by value.
    sorted_items = np.sort(items.view(np.float64), axis=0).view(np.float32)
    if is_weighted and (sorted_items[2:, VALUE] == sorted_items[:-2, VALUE]).any():  # three or more addends
        return items.take(argsort_like_libstdcxx(items[:, VALUE]), axis=0)
    return sorted_items


def insert_summary(levels: list[NDArray], summary: NDArray, size_limit: int) -> None:
    """Merge `summary` into `levels`. A level that exceeds `size_limit` is pruned and carried to the next."""
    for index, level in enumerate(levels):
        summary = combine_summaries(summary, level)
        if len(summary) <= size_limit:
            levels[index] = summary
            return
        levels[index], summary = EMPTY_SUMMARY, prune_summary(summary, size_limit)
    levels.append(summary)


def limit_summary(summary: NDArray, size_limit: int) -> NDArray:
    """Return `summary`, pruned if it has more than `size_limit` entries."""
    return summary if len(summary) <= size_limit else prune_summary(summary, size_limit)


def combine_summaries(first: NDArray, second: NDArray) -> NDArray:
    """Merge two summaries, either of which may be empty."""
    if len(first) and len(second):
        return merge_summaries(first, second)
    return first if len(first) else second


@jit
def collect_items(values: NDArray, weights: NDArray) -> tuple[NDArray, int, int]:
    """Return a (weight, value) item for each run of equal `values`, skipping missing and zero-weight rows.

    Also return the number of non-missing rows, and the number of those with nonzero weight.
    """
    items = np.empty((len(values), 2), np.float32)
    present_count = weighted_count = 0
    for row in range(len(values)):
        value, weight = values[row], weights[row] if len(weights) else np.float32(1)
        items[weighted_count, WEIGHT], items[weighted_count, VALUE] = weight, value
        present_count += value == value
        weighted_count += (value == value) & (weight != 0)
    return items[: collapse_runs(items, weighted_count)], present_count, weighted_count


@jit
def collapse_runs(items: NDArray, item_count: int) -> int:
    """Add up consecutive items of equal value among the first `item_count`, in place. Return the new count."""
    run_count, previous_value, weight = 0, np.float32(np.nan), np.float32(0)
    for index in range(item_count):
        value = items[index, VALUE]
        is_repeated = value == previous_value
        run_count += not is_repeated
        weight = weight * np.float32(is_repeated) + items[index, WEIGHT]
        items[run_count - 1, WEIGHT], items[run_count - 1, VALUE], previous_value = weight, value, value
    return run_count


@jit
def summarize_batch(items: NDArray) -> NDArray:
    """Return the exact summary of sorted `items`, which are overwritten."""
    summary, rank = np.empty((collapse_runs(items, len(items)), 4), np.float32), np.float32(0)
    for index in range(len(summary)):
        summary[index, WEIGHT], summary[index, VALUE] = items[index, WEIGHT], items[index, VALUE]
        summary[index, MIN_RANK] = rank
        rank += items[index, WEIGHT]
        summary[index, MAX_RANK] = rank
    return summary


@jit
def compute_rank_bounds(summary: NDArray, index: int, value: float) -> tuple[Any, Any, Any, bool]:
    """Return ω, r⁻ and r⁺ of `value`, and whether `summary` lists it. `index` is the first entry ≥ `value`."""
    if index < len(summary) and summary[index, VALUE] == value:
        return summary[index, WEIGHT], summary[index, MIN_RANK], summary[index, MAX_RANK], True
    min_rank, max_rank = np.float32(0), summary[-1, MAX_RANK]
    if index > 0:
        min_rank = summary[index - 1, MIN_RANK] + summary[index - 1, WEIGHT]
    if index < len(summary):
        max_rank = summary[index, MAX_RANK] - summary[index, WEIGHT]
    return np.float32(0), min_rank, max_rank, False


@jit
def merge_summaries(first: NDArray, second: NDArray) -> NDArray:
    """Return the summary of the rows of both: at each value, the weights and the rank bounds add up."""
    merged = np.empty((len(first) + len(second), 4), np.float32)
    i = j = size = 0
    min_rank = max_rank = np.float32(0)
    while i < len(first) or j < len(second):
        is_first_next = j == len(second) or (i < len(first) and first[i, VALUE] < second[j, VALUE])
        value = first[i, VALUE] if is_first_next else second[j, VALUE]
        first_weight, first_min_rank, first_max_rank, is_in_first = compute_rank_bounds(first, i, value)
        second_weight, second_min_rank, second_max_rank, is_in_second = compute_rank_bounds(second, j, value)
        weight = first_weight + second_weight
        # The running maxima keep the bounds in order despite rounding.
        min_rank = max(min_rank, first_min_rank + second_min_rank)
        max_rank = max(max_rank, first_max_rank + second_max_rank, min_rank + weight)
        merged[size, WEIGHT], merged[size, VALUE] = weight, value
        merged[size, MIN_RANK], merged[size, MAX_RANK] = min_rank, max_rank
        i, j, size = i + is_in_first, j + is_in_second, size + 1
    return merged[:size]


@jit
def query_rank(summary: NDArray, rank: Any, start: int) -> tuple[int, int]:
    """Return the index, `start` or later, of the entry nearest to `rank` (the paper's query function).

    Also return the `start` for a query of a higher rank.
    """
    index, twice_rank = start, rank + rank
    while (
        index < len(summary) - 2 and summary[index + 1, MIN_RANK] + summary[index + 1, MAX_RANK] <= twice_rank
    ):
        index += 1
    gap_min_rank = summary[index, MIN_RANK] + summary[index, WEIGHT]
    gap_max_rank = summary[index + 1, MAX_RANK] - summary[index + 1, WEIGHT]
    return index + (twice_rank >= gap_min_rank + gap_max_rank), index


@jit
def prune_summary(summary: NDArray, size_limit: int) -> NDArray:
    """Return at most `size_limit` entries: the first, the last, and those at evenly spaced ranks between."""
    pruned = np.empty((size_limit, 4), np.float32)
    first_rank = summary[0, MAX_RANK]
    rank_range = summary[-1, MIN_RANK] - first_rank
    size, start, previous_index = 0, 1, -1
    for step in range(size_limit):
        index = len(summary) - 1 if step else 0
        if 0 < step < size_limit - 1:
            rank = np.float32(step) * rank_range / np.float32(size_limit - 1) + first_rank
            index, start = query_rank(summary, rank, start)
        for column in range(4):
            pruned[size, column] = summary[index, column]
        size, previous_index = size + (index != previous_index), index  # a repeated entry is overwritten
    return pruned[:size]


@jit
def query_quantiles(summary: NDArray, max_bin: int) -> NDArray:
    """Return the lower edges of at most `max_bin` bins of about equal weight. No value is returned twice."""
    quantiles = np.empty(max_bin, np.float32)
    index = start = size = 0
    while size < max_bin and index < len(summary):
        quantiles[size] = summary[index, VALUE]
        size += 1
        nearest_index, start = query_rank(summary, size * np.float64(summary[-1, MAX_RANK]) / max_bin, start)
        index = max(nearest_index, index + 1)
    return quantiles[:size]
