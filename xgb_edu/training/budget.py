"""Limit the rows and rounds of an experiment, so that it trains at interactive speed."""

import numpy as np

from ..data.dataset import Dataset

MIN_ROW_COUNT = 200


def downsample_dataset(dataset: Dataset, max_rows: int, max_cells: int) -> Dataset:
    """Return `dataset` if it is within the limits, or else a deterministic sample that contains every class."""
    return dataset.sample_rows(int(np.clip(max_cells // dataset.X.shape[1], MIN_ROW_COUNT, max_rows)))


def compute_round_budget(dataset: Dataset, max_trees: int, max_work: int) -> int:
    """Return the number of rounds within `max_trees` and `max_work` (cells × trees).

    The minimum is 3, because fewer rounds do not demonstrate boosting.
    """
    trees_per_round = len(dataset.classes) if dataset.task == "multiclass" else 1
    return max(3, min(max_trees, max_work // dataset.X.size) // trees_per_round)
