"""Row and column sampling, with XGBoost's own random draws.

One stream serves a whole run. Each tree draws its rows from it, then its columns; a level draws from the tree's
columns, and a node from its level's. So a change to one tree can change the samples of all later ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from .compilation import jit_inline, jit_kernel
from .params import Params
from .random_stream import create_stream, draw_word, seed_stream, shuffle_items
from .tree_sample import TreeSample


class Sampler(NamedTuple):
    """The random streams of a run, and the samples of its current tree as masks."""

    stream: NDArray
    column_stream: NDArray  # seeded from `stream`
    row_mask: NDArray  # (rows,)
    tree_mask: NDArray  # (features,)
    level_masks: NDArray  # (levels, features); a level without any feature has not been drawn yet
    all_features: NDArray  # (features,), all True
    buffer: NDArray  # (features,)
    subsample: np.float32
    colsample_bytree: np.float32
    colsample_bylevel: np.float32
    colsample_bynode: np.float32
    is_hist: bool
    reseeds_each_draw: bool


def create_sampler(params: Params, n_rows: int, n_features: int) -> Sampler:
    level_count = (params.max_depth or params.max_leaves) if params.samples_node_features else 0
    sampler = Sampler(
        stream=create_stream(params.random_state),
        column_stream=create_stream(0),
        row_mask=np.ones(n_rows, bool),
        tree_mask=np.ones(n_features, bool),
        level_masks=np.zeros((level_count, n_features), bool),
        all_features=np.ones(n_features, bool),
        buffer=np.empty(n_features, np.int64),
        subsample=np.float32(params.subsample),
        colsample_bytree=np.float32(params.colsample_bytree),
        colsample_bylevel=np.float32(params.colsample_bylevel),
        colsample_bynode=np.float32(params.colsample_bynode),
        is_hist=params.tree_method == "hist",
        reseeds_each_draw=params.release_rules.reseeds_each_column_draw,
    )
    if params.is_sampled and sampler.is_hist and not sampler.reseeds_each_draw:
        # Release 3.2 seeds the column stream once, and discards its first draw.
        seed_stream(sampler.column_stream, draw_word(sampler.stream))
        draw_features(sampler, sampler.all_features, sampler.colsample_bytree, sampler.tree_mask)
    return sampler


def copy_sample(sampler: Sampler) -> TreeSample:
    """Return the record of the current tree's sample."""
    return TreeSample(
        np.packbits(sampler.row_mask) if sampler.subsample < 1 else None,
        sampler.tree_mask.copy(),
        sampler.level_masks[sampler.level_masks.any(axis=1)] if len(sampler.level_masks) else None,
    )


@jit_kernel
def draw_tree_sample(sampler: Sampler) -> None:
    """Fill `row_mask` and `tree_mask` for the next tree."""
    if sampler.subsample < 1:
        draw_rows(sampler)
    if not sampler.is_hist and not sampler.reseeds_each_draw:
        seed_stream(sampler.column_stream, draw_word(sampler.stream))
    draw_features(sampler, sampler.all_features, sampler.colsample_bytree, sampler.tree_mask)
    sampler.level_masks[:] = False


@jit_inline
def draw_rows(sampler: Sampler) -> None:
    """Keep each row with probability `subsample`. Unlike XGBoost, keep at least one."""
    state = uint64(draw_word(sampler.stream) if sampler.is_hist else 0)
    lowest_row, lowest_value = 0, 1.0
    for row in range(len(sampler.row_mask)):
        if sampler.is_hist:  # a linear congruential generator
            state = (state * uint64(16807)) & uint64(2**63 - 1)
            value = np.int64(state) / 2.0**63
        else:
            value = (draw_word(sampler.stream) + draw_word(sampler.stream) * 2.0**32) / 2.0**64
        sampler.row_mask[row] = value < float(sampler.subsample)
        if value < lowest_value:
            lowest_row, lowest_value = row, value
    sampler.row_mask[lowest_row] = True


@jit_kernel
def draw_node_features(sampler: Sampler, depth: int, mask: NDArray) -> None:
    """Fill `mask` for a node. The first node of a level draws that level's features."""
    level_mask = sampler.level_masks[depth]
    if not level_mask.any():
        draw_features(sampler, sampler.tree_mask, sampler.colsample_bylevel, level_mask)
    draw_features(sampler, level_mask, sampler.colsample_bynode, mask)


@jit_kernel
def draw_features(sampler: Sampler, parent_mask: NDArray, fraction: np.float32, mask: NDArray) -> None:
    """Fill `mask` with `fraction` of the features in `parent_mask`. A fraction of 1 draws no number."""
    count = 0
    for feature in range(len(mask)):
        sampler.buffer[count], mask[feature] = feature, False
        count += parent_mask[feature]
    if fraction < 1:
        if sampler.reseeds_each_draw:
            seed_stream(sampler.column_stream, draw_word(sampler.stream))
        shuffle_items(sampler.column_stream, sampler.buffer[:count])
        count = max(1, int(fraction * np.float32(count)))
    for feature in sampler.buffer[:count]:
        mask[feature] = True
