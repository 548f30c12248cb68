"""`xgb_edu.train`: parse the arguments, fit the booster and return a `Run`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ..engine.losses import Loss
from ..engine.threads import ScanHook
from ..training.arguments import parse_training_arguments, resolve_forced_features
from ..training.fit import FitOptions, fit_booster
from .run import Run


def train(
    X: ArrayLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    eval_set: Any = None,
    feature_types: Sequence[str] | None = None,
    progress: Callable[[int], object] | None = None,
    loss: str | Loss | None = None,
    cuts: Any = None,
    forced: Mapping[tuple[int, str], tuple[int | str, float]] | None = None,
    around_scan: ScanHook | None = None,
    **settings: Any,
) -> Run:
    """Train gradient-boosted trees, and return the record of every step.

    Parameters
    ----------
    X : array-like, sparse matrix or table of shape (n_rows, n_columns)
        The training features. NaN and the absent cells of a sparse matrix are missing values.
        A pandas, Polars or Arrow table may have text columns. They are one-hot encoded or, with
        `enable_categorical=True`, split by category.
    y : array-like of shape (n_rows,)
        The target: numbers or class labels. Text, Boolean or categorical labels select a
        classification objective, unless `objective` or `loss` is given.
    sample_weight : array-like of shape (n_rows,), optional
        The non-negative weight of each training row.
    eval_set : tuple (X, y) or list of such tuples, optional
        The held-out rows, which `early_stopping_rounds` requires. Only the last pair of a list is used.
    feature_types : sequence of str of length n_features, optional
        "c" marks a feature that holds category codes, and requires `enable_categorical=True`.
    progress : callable, optional
        Called after each round with the number of completed rounds.
    loss : str or Loss, optional
        A formula in the target `y` and the margin `m`, such as "(y - m)**2", or a `Loss`.
        It replaces `objective`.
    cuts : sequence of n_features one-dimensional arrays, optional
        The bin edges of each feature, for `tree_method="hist"`.
    forced : mapping, optional
        The splits to force, as `{(tree, path): (feature, threshold)}`. `feature` is an index or a name.
    around_scan : callable, optional
        A hook that wraps each split-search job of the worker threads.
    **settings
        The booster's parameters, named as in XGBoost's scikit-learn interface, such as `n_estimators`.

    Returns
    -------
    Run
        The trees, with the gradients, margins and losses of every round.

    Raises
    ------
    ValueError
        If an argument is invalid. The message names it.
    """
    inputs = parse_training_arguments(
        X, y, settings, loss=loss, eval_set=eval_set, feature_types=feature_types
    )
    options = FitOptions(
        progress=progress,
        forced=resolve_forced_features(forced, inputs.schema, inputs.rows.X.shape[1]),
        cuts=cuts,
        around_scan=around_scan,
        weights=(sample_weight, None),
        categorical=inputs.categorical_indices,
    )
    record = fit_booster(inputs.rows, inputs.held_out, inputs.loss, inputs.params, options)
    return Run._from_record(record, inputs.schema)
