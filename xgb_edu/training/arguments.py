"""Parse and validate the arguments of `xgb_edu.train`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..engine.errors import InputError
from ..engine.losses import Loss, list_objectives
from ..engine.params import Params
from ..engine.record import Rows
from ..engine.releases import find_default_release
from ..engine.validation import RowError, check_base_score
from .fit import resolve_loss, validate_rows
from .schema import FeatureSchema
from .sklearn_params import CONSTRAINT_NAMES, normalize_settings, parse_feature_types, serialize_constraints


class TrainingInputs(NamedTuple):
    """The encoded and validated arguments, with the schema that encoded them."""

    rows: Rows
    held_out: Rows | None
    loss: Loss
    params: Params
    categorical_indices: set[int]
    schema: FeatureSchema


def parse_training_arguments(
    X: ArrayLike,
    y: ArrayLike,
    settings: Mapping[str, Any],
    *,
    loss: str | Loss | None,
    eval_set: Any,
    feature_types: Sequence[str] | None,
) -> TrainingInputs:
    settings = {"release": find_default_release()} | normalize_settings(settings, y)
    # Constraints may name features, so they are parsed once the schema exists.
    params = Params.from_settings(settings | dict.fromkeys(CONSTRAINT_NAMES))
    has_explicit_loss = loss is not None or "objective" in settings
    loss = resolve_loss(loss, params)
    task = loss.task if has_explicit_loss else None
    schema = FeatureSchema.from_data(X, y, task, params.enable_categorical)
    if schema.classes and not has_explicit_loss:
        params = replace(params, objective=list_objectives(schema.task)[0])
        loss = resolve_loss(None, params)
    if loss.task == "binary" and len(schema.classes) > 2:
        raise InputError(f"y has {len(schema.classes)} classes, so it needs the objective multi:softprob.")

    rows = validate_rows(schema.encode_features(X), schema.encode_labels(y), loss)
    n_features = rows.X.shape[1]
    params = replace(params, **serialize_constraints(settings, schema, n_features, by_column=True))
    check_base_score(params, loss.count_outputs(rows.y))
    held_out = None if eval_set is None else _validate_eval_set(eval_set, rows, loss, schema)
    if params.early_stopping_rounds and held_out is None:
        raise InputError("early_stopping_rounds needs a validation set: pass eval_set=(X, y).")
    categorical_indices = {
        *schema.categorical_indices,
        *parse_feature_types(feature_types, n_features, params),
    }
    return TrainingInputs(rows, held_out, loss, params, categorical_indices, schema)


def resolve_forced_features(forced: Any, schema: FeatureSchema, n_features: int) -> Any:
    """Replace the feature names in `forced` by indices. The engine's validation reports malformed entries."""
    if not isinstance(forced, Mapping):
        return {} if forced is None else forced
    resolved_splits = dict(forced)
    for address, request in forced.items():
        if isinstance(request, tuple | list) and request:
            feature, *split_arguments = request
            resolved_splits[address] = (schema.find_feature_index(feature, n_features), *split_arguments)
    return resolved_splits


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2


def _is_table(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return bool(value) and isinstance(value[0], tuple | list | np.ndarray)
    return len(getattr(value, "shape", ())) == 2


def select_eval_pair(eval_set: Any) -> tuple[Any, Any]:
    """Return `eval_set`, or the last of a list of pairs, which is the one that XGBoost monitors."""
    # A single pair ends in y, which contains no table.
    last_item: Any = eval_set[-1] if isinstance(eval_set, tuple | list) and eval_set else ()
    if _is_pair(last_item) and (len(eval_set) == 1 or _is_table(last_item[0])):
        eval_set = last_item
    if not _is_pair(eval_set):
        raise InputError("eval_set must be one pair, (X, y), or a list of pairs.")
    X, y = eval_set
    return X, y


def _validate_eval_set(eval_set: Any, training_rows: Rows, loss: Loss, schema: FeatureSchema) -> Rows:
    X, y = select_eval_pair(eval_set)
    try:
        return validate_rows(schema.encode_features(X), schema.encode_labels(y), loss, training_rows)
    except RowError as error:
        raise RowError(f"In eval_set, {error.prefix}", error.row_index, error.suffix, held_out=True) from None
    except ValueError as error:
        raise InputError(f"In eval_set, {error}") from None
