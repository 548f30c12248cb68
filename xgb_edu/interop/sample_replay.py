"""Repeat the row and column draws of a model that XGBoost trained, from its seed and the shapes of its trees."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..engine.node_features import is_searched_by_xgboost
from ..engine.params import Params
from ..engine.sampling import copy_sample, create_sampler, draw_node_features, draw_tree_sample
from ..engine.tree import Tree
from ..engine.tree_sample import TreeSample
from ..engine.workspace import create_growth_params
from .saved_model import SavedModel

RATE_STEP = 0.05  # the rates to try for a file are the multiples of this
COLUMN_TRIAL_TREE_COUNT = 20

type ReplayedSample = tuple[TreeSample, NDArray | None]  # and each node's feature mask, by index


def replay_samples(model: SavedModel, params: Params, n_rows: int) -> Iterator[ReplayedSample]:
    """Yield each tree's sample in turn."""
    sampler, growth = create_sampler(params, n_rows, model.n_features), create_growth_params(params)
    for tree, grown_depth in zip(model.trees, model.grown_depths, strict=True):
        draw_tree_sample(sampler)
        nodes, masks = tree.arrays.nodes, None
        if params.samples_node_features:
            masks, level_count = np.tile(sampler.tree_mask, (len(nodes), 1)), len(sampler.level_masks)
            # The number of nodes that existed when each one was searched.
            level_ends = np.searchsorted(nodes["depth"], nodes["depth"], side="right")
            node_counts = (np.arange(len(nodes)) + 1) | 1 if growth.is_lossguide else level_ends
            for index, depth in enumerate(nodes["depth"].tolist()):
                if depth < level_count and is_searched_by_xgboost(
                    nodes, index, node_counts[index], growth, params.root_params
                ):
                    draw_node_features(sampler, depth, masks[index])
            for depth in range(nodes["depth"].max() + 1, min(grown_depth + 1, level_count)):
                draw_node_features(sampler, depth, np.empty(model.n_features, bool))  # a pruned level
        yield copy_sample(sampler), masks


def has_sampled_splits(tree: Tree, sample: ReplayedSample) -> bool:
    """Return whether every split of `tree` is on a feature that `sample` allows it."""
    (_, tree_mask, _), node_masks = sample
    indices = np.flatnonzero(tree.arrays.nodes["left"])
    features = tree.arrays.nodes["feature"][indices]
    if node_masks is not None:
        return bool(node_masks[indices, features].all())
    return tree_mask is None or bool(tree_mask[features].all())


def list_subsample_candidates(cover_fractions: Sequence[float], n_rows: int) -> list[float]:
    """Return the rates that could leave these fractions of H at the roots, the nearest first."""
    fraction = float(np.median(cover_fractions))
    if not 0 < fraction < 1:
        return []
    tolerance = 4 * np.sqrt(0.25 / n_rows) + 0.01
    rates = {round(step * RATE_STEP, 2) for step in range(1, round(1 / RATE_STEP))} | {round(fraction, 2)}
    return sorted(
        (rate for rate in rates if abs(rate - fraction) <= tolerance and 0 < rate < 1),
        key=lambda rate: abs(rate - fraction),
    )


def infer_colsample_bytree(model: SavedModel, params: Params, n_rows: int) -> float | None:
    """Return the lowest rate below 1 whose draws include every feature that the first trees use."""
    for step in range(1, round(1 / RATE_STEP)):
        trial_params = replace(params, colsample_bytree=round(step * RATE_STEP, 2))
        pairs = zip(
            model.trees[:COLUMN_TRIAL_TREE_COUNT], replay_samples(model, trial_params, n_rows), strict=False
        )
        if all(has_sampled_splits(tree, sample) for tree, sample in pairs):
            return trial_params.colsample_bytree
    return None
