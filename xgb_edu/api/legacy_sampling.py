"""Recompute the samples of a run that was pickled in format version 1 or 2.

Those versions stored no samples. They seeded each one by its tree and node, and drew it again on request.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..engine.record import TrainingRecord
from ..engine.tree import Tree
from ..engine.tree_sample import TreeSample

ROW_STREAM, TREE_STREAM, LEVEL_STREAM, NODE_STREAM = range(4)


def restore_samples(record: TrainingRecord) -> TrainingRecord:
    if not record.params.is_sampled:
        return record
    trees, samples = zip(*(_restore_tree(record, index) for index in range(len(record.trees))), strict=True)
    return replace(record, trees=trees, samples=samples)


def _restore_tree(record: TrainingRecord, index: int) -> tuple[Tree, TreeSample]:
    params, tree = record.params, record.trees[index]

    def create_generator(*seed_parts: int) -> np.random.Generator:
        return np.random.default_rng([params.random_state, index, *seed_parts])

    def draw_features(parent_mask: NDArray, fraction: float, *seed_parts: int) -> NDArray:
        features = np.flatnonzero(parent_mask)
        count = max(1, int(np.float32(fraction) * np.float32(len(features))))
        return np.isin(
            np.arange(len(parent_mask)), create_generator(*seed_parts).permutation(features)[:count]
        )

    values = create_generator(ROW_STREAM).random(len(record.train.y))
    row_mask = (values < params.subsample) | (values == values.min(initial=1))
    tree_mask = draw_features(np.ones(record.n_features, bool), params.colsample_bytree, TREE_STREAM)
    level_masks = [
        draw_features(tree_mask, params.colsample_bylevel, LEVEL_STREAM, depth)
        for depth in range(max(map(len, tree.nodes)) + 1)
    ]
    nodes = {
        path: node._replace(
            feature_mask=draw_features(
                level_masks[len(path)], params.colsample_bynode, NODE_STREAM, *map(ord, path)
            )
        )
        for path, node in tree.nodes.items()
    }
    return Tree(nodes, tree.pruned_paths), TreeSample(np.packbits(row_mask), tree_mask, np.array(level_masks))
