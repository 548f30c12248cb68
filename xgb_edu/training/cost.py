"""Estimate the time and memory of a run before it starts, so that the app can reject one that exceeds its limits.

The estimate does not encode the table, so it can reject text columns whose one-hot encoding would be too large.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..engine.errors import InputError
from ..engine.node_array import NODE_DTYPE
from ..engine.record import TrainingRecord
from ..engine.tree import Tree
lazy from ..engine.tree_builder import INITIAL_WORKSPACE_BYTES

MAX_SECONDS = 30
MAX_RECORD_BYTES, MAX_PEAK_BYTES = 250e6, 500e6
# Of rows × trees. Above this, the app computes g and h again from the margins, which saves two thirds of the memory.
MAX_STORED_GRADIENT_COUNT = 1_000_000

# These were measured on one core of a current processor, and rounded up. See benchmarks/memory.py.
_SECONDS_PER_CELL = {"exact": 8.5e-9, "hist": 0.6e-9}  # one row of one feature at one level
_SECONDS_PER_CATEGORICAL_CELL = 2e-9  # the same under exact, for a column of codes
_SETUP_SECONDS_PER_CELL = 50e-9  # to check and copy a cell
_SETUP_SECONDS_PER_NUMBER = 60e-9  # to sort or bin a value of a numeric column
_SECONDS_PER_BIN = 7e-9
_SECONDS_PER_CODE = 60e-9  # to sort and scan one category at one node
_SECONDS_PER_ROW = 40e-9  # of each tree, whatever its size
_SECONDS_PER_NODE = 1e-6
_SECONDS_PER_TREE = 200e-6
_BYTES_PER_TREE = 1500
_BYTES_PER_NODE_OBJECT = 600  # a loaded model keeps a `Node` for each node


class CostLimitError(InputError):
    def __init__(self, message: str, sample_size: int | None) -> None:
        super().__init__(message)
        self.sample_size = sample_size  # The row count of a sample within the limits, if there is one.


class CostEstimate(NamedTuple):
    seconds: float
    record_bytes: float  # retained by the finished run
    peak_bytes: float  # including the encoded table

    def is_within_limits(self, seconds: float = MAX_SECONDS) -> bool:
        return (
            self.seconds <= seconds
            and self.record_bytes <= MAX_RECORD_BYTES
            and self.peak_bytes <= MAX_PEAK_BYTES
        )


def _estimate_node_bytes(n_features: int, is_loaded: bool = False) -> float:
    """Count the array element, its route for prediction, and a gain for each feature at most nodes."""
    return NODE_DTYPE.itemsize + 32 + (_BYTES_PER_NODE_OBJECT if is_loaded else 3 * n_features)


def estimate_run_bytes(run: TrainingRecord) -> float:
    containers = (
        vars(run).values(),
        getattr(run.columns, "__dict__", {}).values(),
        run.train,
        run.held_out or (),
    )
    arrays = {id(value): value for values in containers for value in values if isinstance(value, np.ndarray)}
    node_bytes = _estimate_node_bytes(run.n_features, is_loaded=run.origin is not None)
    return sum(array.nbytes for array in arrays.values()) + sum(
        _BYTES_PER_TREE + tree.node_count * node_bytes for tree in run.trees
    )


def estimate_cost(
    dataset: Dataset, settings: Mapping[str, Any], sample_size: int | None = None
) -> CostEstimate:
    """Estimate the cost of `train_lesson` on the whole dataset, or on a sample of `sample_size` rows."""
    if settings["enable_categorical"]:
        dataset = dataset.encode_categories(as_codes=True)
    total_row_count = sample_size or len(dataset.y)
    n_rows = total_row_count * float((~dataset.is_held_out).mean())
    n_outputs = len(dataset.classes) if dataset.task == "multiclass" else 1
    n_trees, method = settings["n_estimators"] * n_outputs, settings["tree_method"]
    depth = settings["max_depth"] or min(settings["max_leaves"], 12)
    # As reg_lambda approaches 0, a regression tree splits until each leaf holds one row.
    nodes_per_row = 0.5 if dataset.classes else max(0.5, 2 / (1 + 3 * settings["reg_lambda"]))
    n_nodes = min(2 ** (depth + 1), 2 * (settings["max_leaves"] or n_rows), n_rows * nodes_per_row + 3)

    is_text = np.array([bool(feature.codes) or feature.category is not None for feature in dataset.features])
    n_categorical = int(is_text.sum()) if settings["enable_categorical"] else 0
    widths = np.array([1 if n_categorical else len(feature.to_one_hot()) for feature in dataset.features])
    present_fractions = 1 - np.isnan(dataset.X[:: len(dataset.y) // 2000 + 1]).mean(axis=0)
    n_features, n_values = int(widths.sum()), n_rows * widths @ present_fractions
    n_cells = n_rows * n_features

    if method == "exact":
        # Each tree copies the sorted blocks. A column with missing values is scanned in both directions.
        column_bytes = search_bytes = 8 * n_values
        cell_seconds = np.where(
            is_text & bool(n_categorical),
            _SECONDS_PER_CATEGORICAL_CELL,
            np.where(present_fractions < 1, 2, 1) * _SECONDS_PER_CELL[method],
        )
        scan_seconds = n_rows * depth * widths @ (present_fractions * cell_seconds)
    else:
        n_bins = widths @ (
            1 + np.where(is_text, 2, np.minimum(settings["max_bin"], n_rows * present_fractions))
        )
        # A node retains its histogram only if it has twice as many cells as bins; about half of those do.
        column_bytes = n_cells * (2 if n_bins <= 2**16 else 4)
        search_bytes = 32 * n_bins * (2 + min(n_nodes / 4, n_cells / n_bins / 4))
        scan_seconds = n_cells * depth * _SECONDS_PER_CELL[method] + n_nodes / 2 * n_bins * _SECONDS_PER_BIN
    if n_categorical:
        code_count = sum(len(feature.codes) for feature in dataset.features)
        scan_seconds += n_nodes / 2 * code_count * _SECONDS_PER_CODE
    # The workspace first has capacity for the largest possible tree, up to a limit, and grows with the tree.
    max_node_count = 2 * min(2**depth, settings["max_leaves"] or n_rows, n_rows)
    initial_capacity = min(max_node_count, INITIAL_WORKSPACE_BYTES / (30 * n_features))
    search_bytes += max(n_nodes, initial_capacity) * n_features * (21 if method == "exact" else 9)
    tree_seconds = (
        scan_seconds * settings["colsample_bytree"]
        + n_rows * _SECONDS_PER_ROW
        + n_nodes * _SECONDS_PER_NODE
        + _SECONDS_PER_TREE
    )

    gradient_count = n_trees * n_rows
    stores_gradients = gradient_count <= MAX_STORED_GRADIENT_COUNT or bool(settings.get("loss"))
    history_bytes = 4 * n_trees * total_row_count + 8 * gradient_count * stores_gradients
    record_bytes = (
        4 * total_row_count * n_features
        + column_bytes
        + history_bytes
        + n_trees * (_BYTES_PER_TREE + n_nodes * _estimate_node_bytes(n_features))
    )
    validation_bytes = 17 * n_cells  # temporary float64 copies of the rows and their magnitudes
    # Under early stopping, enlarging the history duplicates it. Each round has temporary arrays too.
    copy_bytes = history_bytes if settings["early_stopping_rounds"] else 0
    training_bytes = record_bytes + search_bytes + copy_bytes + 40 * n_rows * n_outputs
    number_count = n_rows * present_fractions[~is_text].sum()
    return CostEstimate(
        n_trees * tree_seconds + n_cells * _SETUP_SECONDS_PER_CELL + number_count * _SETUP_SECONDS_PER_NUMBER,
        record_bytes,
        8 * total_row_count * n_features + max(validation_bytes, training_bytes),
    )


def check_cost(dataset: Dataset, settings: Mapping[str, Any]) -> None:
    cost = estimate_cost(dataset, settings)
    if cost.is_within_limits():
        return
    sample_sizes = (100_000, 50_000, 20_000, 10_000, 5000, 2000, 1000, 500, 200)
    sample_size = next(
        (
            size
            for size in sample_sizes
            if size < len(dataset.y)
            and estimate_cost(dataset, settings, size).is_within_limits(MAX_SECONDS / 3)
        ),
        None,
    )
    requirement = (
        f"train for about {cost.seconds:,.0f} seconds"
        if cost.seconds > MAX_SECONDS
        else f"need about {cost.peak_bytes / 1e6:,.0f} MB of memory"
    )
    remedies = {
        "train on a sample": sample_size,
        "turn on enable_categorical": estimate_cost(
            dataset, {**settings, "enable_categorical": True}
        ).is_within_limits(),
        "lower n_estimators or max_depth": estimate_cost(
            dataset, {**settings, "n_estimators": 1, "max_depth": 1}
        ).is_within_limits(),
    }
    advice = (
        ", or ".join(remedy for remedy, is_effective in remedies.items() if is_effective)
        or "use fewer columns"
    )
    raise CostLimitError(
        f"This data with these settings would {requirement}, which is too much for the app. {advice.capitalize()}.",
        sample_size,
    )


def check_loading_cost(dataset: Dataset, trees: Sequence[Tree]) -> None:
    """Raise InputError if a loaded model's record, which stores margins but no g or h, would be too large."""
    node_bytes = sum(tree.node_count for tree in trees) * _estimate_node_bytes(
        len(dataset.features), is_loaded=True
    )
    record_bytes = 4 * len(dataset.y) * len(trees) + 12 * dataset.X.size + node_bytes
    if record_bytes > MAX_RECORD_BYTES:
        raise InputError(
            f"This model would need about {record_bytes / 1e6:,.0f} MB of memory, and the app's limit is "
            f"{MAX_RECORD_BYTES / 1e6:,.0f}. Open it with xgb_edu.from_xgboost in Python."
        )


def check_encoding_cost(dataset: Dataset, settings: Mapping[str, Any]) -> None:
    """Check the cost only if the one-hot table itself is large, because a scene may train on part of it or none."""
    if settings["enable_categorical"]:
        return
    one_hot_bytes = 8 * len(dataset.y) * dataset.one_hot_width
    if one_hot_bytes > max(MAX_PEAK_BYTES / 4, 2 * 8 * dataset.X.size):
        check_cost(dataset, settings)
