"""Validate the inputs of a training run, and call the booster."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..engine import constraints
from ..engine.errors import InputError
from ..engine.losses import LOSSES, Loss
from ..engine.metrics import MetricEvaluator
from ..engine.params import Params
from ..engine.record import Rows, TrainingRecord
from ..engine.threads import FeatureExecutor, ScanHook
from ..engine.validation import (
    RowError,
    count_category_codes,
    validate_features,
    validate_target,
    validate_weights,
)
from ..engine.weights import RowWeights
from ..typed_loss import TypedLoss, parse_loss
from ..typed_loss.validation import ValidatingLoss
from .validation import validate_cuts, validate_forced_splits
lazy from ..engine.booster import TrainingData, boost  # Numba is slow to import


def resolve_loss(loss: object, params: Params) -> Loss:
    if loss is None:
        return LOSSES[params.objective].with_params(params)
    if isinstance(loss, str):
        return parse_loss(loss)
    if not isinstance(loss, Loss):
        raise InputError(f"loss must be a formula such as '(y - m)**2', or a Loss; got {loss!r:.40}.")
    return loss


def validate_rows(X: ArrayLike, y: ArrayLike, loss: Loss, train: Rows | None = None) -> Rows:
    """Validate training rows or, if `train` is passed, held-out rows that must match them."""
    if train is None:
        features = np.asfortranarray(validate_features(X))  # column by column, as splits read it
        return Rows(features, validate_target(y, len(features), loss))
    try:
        features = validate_features(X, train.X.shape[1])
        if not len(features):
            raise InputError("X has no rows.")
        return Rows(features, validate_target(y, len(features), loss, loss.count_outputs(train.y)))
    except RowError as error:
        raise RowError(error.prefix, error.row_index, error.suffix, held_out=True) from None


class FitOptions(NamedTuple):
    """The optional inputs of a training run, not yet validated."""

    weights: tuple[ArrayLike | None, ArrayLike | None] = (
        None,
        None,
    )  # of the training and the validation rows
    categorical: Iterable[int] = ()  # the features that hold category codes
    forced: object = None
    cuts: object = None
    progress: Callable[[int], object] | None = None
    around_scan: ScanHook | None = None
    stores_gradients: bool = True  # otherwise g and h are computed again on request, to save memory


def fit_booster(
    rows: Rows, held_out: Rows | None, loss: Loss, params: Params, options: FitOptions | None = None
) -> TrainingRecord:
    """Validate `options`, and train on `rows`."""
    weights, categorical, forced, cuts, progress, around_scan, stores_gradients = options or FitOptions()
    n_features, categories = rows.X.shape[1], count_category_codes(rows.X, categorical)
    interaction_groups = constraints.parse_interaction_groups(params.interaction_constraints)
    if any(max(group) >= n_features for group in interaction_groups):
        raise InputError(f"interaction_constraints counts features from 0, and there are only {n_features}.")
    train_weights, held_out_weights = weights
    train_weights = validate_weights(train_weights, len(rows.y))
    held_out_weights = validate_weights(held_out_weights, len(held_out.y)) if held_out else None
    if held_out and params.eval_metric:  # The constructor rejects a metric that does not fit the rows.
        MetricEvaluator(
            params.eval_metric, held_out.y, held_out_weights, loss, params, loss.count_outputs(rows.y)
        )
    training_loss = ValidatingLoss(loss, rows.y) if isinstance(loss, TypedLoss) else loss
    data = TrainingData(
        train=rows,
        held_out=held_out,
        weights=RowWeights.from_params(rows.y, loss, params, train_weights, held_out_weights),
        categories=categories,
        cuts=None if cuts is None else validate_cuts(cuts, n_features, params, categories),
        forced=validate_forced_splits({} if forced is None else forced, n_features),
        stores_gradients=stores_gradients or training_loss is not loss,
    )
    # Freeing one large, untouched array makes glibc keep freed memory for reuse. Otherwise it returns
    # every temporary array to the system, and page faults take a third of the time.
    np.empty(30 << 20, np.uint8)
    # The booster checks its own results, and reports an overflow in more detail than NumPy's warning.
    with closing(FeatureExecutor(params.n_jobs, around_scan)) as threads, np.errstate(all="ignore"):
        return replace(boost(data, training_loss, params, threads, progress), loss=loss)
