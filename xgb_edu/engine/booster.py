"""The boosting loop: each round fits trees to the g and h of the current model."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .early_stopping import EarlyStopping
from .exact import SortedColumns
from .forced_splits import ForcedSplits, force_split
from .hist import BinnedColumns, compute_feature_cuts
from .history import History, RoundBuffer
from .losses import LOSSES, Loss
from .metrics import compute_mean_loss
from .origin import LazyGradients
from .params import Params
from .record import Rows, TrainingRecord
from .search import Columns
from .threads import FeatureExecutor
from .tree import Tree
from .tree_builder import BuiltTree, TreeBuilder
from .tree_context import TreeContext
from .tree_sample import TreeSample
from .validation import check_finite, compute_gradients
from .weights import RowWeights

type ProgressCallback = Callable[[int], object]  # called with the number of completed rounds


class TrainingData(NamedTuple):
    """The validated inputs of a run, other than its loss and parameters."""

    train: Rows
    held_out: Rows | None
    weights: RowWeights
    categories: Mapping[int, int]  # each categorical feature's number of codes
    cuts: Sequence[NDArray] | None  # bin edges for `hist`; None for quantiles
    forced: ForcedSplits
    stores_gradients: bool  # otherwise they are computed again from the margins, on request


def boost(
    data: TrainingData,
    loss: Loss,
    params: Params,
    threads: FeatureExecutor,
    progress: ProgressCallback | None,
) -> TrainingRecord:
    """Train a model, and return the record of every round."""
    (X, y), held_out = data.train, data.held_out
    builder = TreeBuilder(X, prepare_columns(data, params, threads), data.categories, params, threads)
    base_score, base_margin = compute_base_score(y, loss, params, data.weights)
    history = History(data.train, base_margin, params)
    held_out_history = held_out and History(held_out, base_margin, params)
    early_stopping = None
    if held_out and params.early_stopping_rounds:
        early_stopping = EarlyStopping(held_out, data.weights.held_out, loss, params)
    gradient_buffers = [RoundBuffer(history.margin.shape, params) for _ in "gh" if data.stores_gradients]
    trees, samples = list[Tree](), list[TreeSample]()
    check_losses(loss, history, held_out_history)

    for round_number in range(1, params.n_estimators + 1):
        g, h = data.weights.scale_gradients(*compute_gradients(loss, y, history.margin, round_number))
        results = [  # one tree per output, from the same margins
            fit_tree(builder, len(trees) + output, g[:, output], h[:, output], data.forced)
            for output in range(len(base_margin))
        ]
        history.add_outputs([result.output for result in results])
        if held_out_history:
            held_out_history.add_outputs([result.tree.predict(held_out_history.rows.X) for result in results])

        trees += [result.tree for result in results]
        samples += [result.sample for result in results]
        for buffer, values in zip(gradient_buffers, (g, h), strict=False):
            buffer.append(values)
        if loss.name not in LOSSES:  # a user's loss can be undefined where its gradients are finite
            check_losses(loss, history, held_out_history)
        if progress:
            progress(round_number)
        if early_stopping and held_out_history and early_stopping.should_stop(held_out_history.margin):
            break

    check_losses(loss, history, held_out_history)
    margins = history.margins.to_array()
    g_by_round, h_by_round = (
        gradient_buffers[index].to_array()
        if gradient_buffers
        else LazyGradients(index, loss, y, margins, data.weights)
        for index in (0, 1)
    )
    return TrainingRecord(
        params=params,
        loss=loss,
        train=data.train,
        held_out=held_out,
        columns=builder.columns,
        base_score=base_score,
        trees=tuple(trees),
        margins=margins,
        g=g_by_round,
        h=h_by_round,
        held_out_margins=held_out_history.margins.to_array() if held_out_history else np.empty(0),
        forced=data.forced,
        weights=data.weights,
        categories=data.categories,
        samples=tuple(samples),
    )


def prepare_columns(data: TrainingData, params: Params, threads: FeatureExecutor) -> Columns:
    """Bin or sort the features, once for all trees."""
    X = data.train.X
    if params.tree_method == "hist":
        return BinnedColumns(
            X, compute_feature_cuts(X, params, data.weights.train, data.cuts), data.categories
        )
    return SortedColumns(X, threads)


def compute_base_score(
    y: NDArray, loss: Loss, params: Params, weights: RowWeights
) -> tuple[NDArray, NDArray]:
    """Return the base score, estimated or from `params`, and every row's initial margin."""
    if params.base_score is None:
        base_score = np.array(weights.estimate_base_score(loss, y, params), np.float32)
    else:
        base_score = np.full(loss.count_outputs(y), params.base_score, np.float32)
    return base_score, loss.base_margin(base_score).astype(np.float32)


def fit_tree(builder: TreeBuilder, index: int, g: NDArray, h: NDArray, forced: ForcedSplits) -> BuiltTree:
    """Grow and prune the tree at `index`, with the splits that the user forced in it."""
    requests = {path: request for (tree, path), request in forced.items() if tree == index}
    if not requests:
        return builder.build_tree(index, g, h, {})
    context = TreeContext(builder.X, builder.columns, g, h, builder.params, builder.categories)
    overrides = {path: partial(force_split, context, request) for path, request in requests.items()}
    return builder.build_tree(index, g, h, overrides)


def check_losses(loss: Loss, *histories: History | None) -> None:
    for history in filter(None, histories):
        check_finite(compute_mean_loss(loss, history.rows.y, history.margin), "the loss", history.stage)
