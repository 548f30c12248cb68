"""`xgb_edu.from_xgboost`: load a model that XGBoost trained as a `Run`."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ..engine.errors import InputError
from ..training.arguments import select_eval_pair
from ..training.schema import FeatureSchema
from ..training.sklearn_params import normalize_settings, serialize_constraints
from .run import Run

# Numba and pandas are slow to import.
lazy from ..interop.loading import ModelData, load_model
lazy from ..interop.model_schema import build_model_schema, encode_training_data
lazy from ..interop.pipeline import convert_record, open_pipeline, unwrap_estimator
lazy from ..interop.saved_model import read_model


def from_xgboost(
    model: Any,
    X: Any = None,
    y: Any = None,
    sample_weight: ArrayLike | None = None,
    *,
    eval_set: Any = None,
    feature_names: Sequence[str] | None = None,
    missing: float | None = None,
    base_margin: ArrayLike | None = None,
    base_margin_eval_set: ArrayLike | None = None,
    progress: Callable[[int], object] | None = None,
    **overrides: Any,
) -> Run:
    """Load the trees of an XGBoost model, and verify them against its training data.

    Parameters
    ----------
    model : Booster, XGBoost scikit-learn estimator, Pipeline, search, path or bytes
        The fitted model, or the path or contents of a JSON or UBJSON file from `save_model`. A `Pipeline` must end
        in an XGBoost estimator, and takes raw rows everywhere. A search stands for its `best_estimator_`.
    X : array-like, sparse matrix or table of shape (n_rows, n_columns), optional
        The training features. A table's columns are matched to the model's features by name.
        Without `X` and `y`, the run has trees, importances and predictions, but no gradients.
    y : array-like of shape (n_rows,), optional
        The training target. Pass both `X` and `y`, or neither.
    sample_weight : array-like of shape (n_rows,), optional
        The row weights used in training.
    eval_set : tuple (X, y) or list of such tuples, optional
        The validation rows. Only the last pair of a list is used.
    feature_names : sequence of str of length n_features, optional
        Names for the model's features, in its order. They replace those that it stores.
        For a `Pipeline`, they name its input columns instead.
    missing : float, optional
        The number that training treated as a missing value. The default is an estimator's own, or NaN.
    base_margin, base_margin_eval_set : array-like of shape (n_rows,) or (n_rows, n_outputs), optional
        The initial margins of the training rows and of the validation rows, if training had them.
    progress : callable, optional
        Called with the number of verified rounds.
    **overrides
        Parameters, such as `reg_lambda=2` or `random_state=7`, that replace those read from a live model
        or recovered from the trees.

    Returns
    -------
    Run
        The model's own trees. `run.origin` reports whether the data reproduces their statistics.

    Raises
    ------
    ValueError
        If the model is corrupt or unsupported, or the data does not match its features or classes.
    """
    if (X is None) != (y is None):
        raise InputError("Pass both X and y, or neither.")
    if X is None and (eval_set is not None or base_margin is not None):
        raise InputError("eval_set and base_margin need the training rows too. Pass X and y.")
    if (base_margin_eval_set is not None) != (eval_set is not None and base_margin is not None):
        raise InputError("Pass base_margin_eval_set if, and only if, you pass both eval_set and base_margin.")
    steps, estimator = unwrap_estimator(model)
    saved_model = read_model(estimator).with_input_format(None if steps else feature_names, missing)
    schema: FeatureSchema
    pipeline = open_pipeline(steps, saved_model, X, y, feature_names) if steps else None
    if pipeline:
        saved_model, schema, X, y, _ = pipeline
    else:
        schema = build_model_schema(saved_model, X, y)
        if X is not None:
            X, y, schema = encode_training_data(saved_model, schema, X, y)
    settings = normalize_settings(overrides)
    settings |= serialize_constraints(settings, schema, saved_model.n_features)
    training_data = None if X is None else ModelData(X, y, sample_weight, base_margin)
    held_out_data = None
    if eval_set is not None:
        held_out_X, held_out_y = select_eval_pair(eval_set)
        encoded_rows = schema.encode_model_input(held_out_X), schema.encode_labels(held_out_y)
        held_out_data = ModelData(*encoded_rows, base_margin=base_margin_eval_set)
    record = load_model(saved_model, training_data, held_out_data, settings, progress)
    return Run._from_record(convert_record(record, pipeline) if pipeline else record, schema)
