"""Convert the parameters of XGBoost's scikit-learn interface to the engine's settings."""

import json
import os
import re
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from ..engine.errors import InputError
from ..engine.metrics import METRIC_PATTERN
from ..engine.params import DEFAULTS, PARAM_SPECS, Params
from .schema import FeatureSchema

# These do not affect the trees.
IGNORED_PARAMS = (
    "verbosity",
    "device",
    "validate_parameters",
    "importance_type",
    "max_cached_hist_node",
)
# An unsupported option is accepted at the values for which it has no effect.
NO_OP_VALUES = {
    "booster": ("gbtree",),
    "num_parallel_tree": (1,),
    "sampling_method": ("uniform",),
    "multi_strategy": ("one_output_per_tree",),
    "callbacks": ([],),
    "feature_weights": (),
    "base_margin": (),
}
CONSTRAINT_NAMES = ("monotone_constraints", "interaction_constraints")
FOREST_KEYS = ("colsample_bynode", "learning_rate", "reg_lambda", "subsample", "objective")
FOREST_DEFAULTS = {"learning_rate": 1.0, "reg_lambda": 1e-5}


def normalize_settings(settings: Mapping[str, Any], y: Any = None) -> dict[str, Any]:
    """Drop ignored and no-op settings, and resolve special values: None is XGBoost's default, and n_jobs=-1 is every core."""
    _check_not_random_forest(settings)
    normalized_settings = {
        name: value
        for name, value in settings.items()
        if name not in (*IGNORED_PARAMS, "num_class")
        and not (value is None and (name in DEFAULTS or name in NO_OP_VALUES))
        and not (isinstance(value, str | int | list) and value in NO_OP_VALUES.get(name, ()))
    }
    if np.array_equal(normalized_settings.get("n_jobs", 1), -1) or np.array_equal(
        normalized_settings.get("n_jobs", 1), 0
    ):
        normalized_settings["n_jobs"] = min(os.cpu_count() or 1, PARAM_SPECS["n_jobs"].high)
    if isinstance(normalized_settings.get("base_score"), np.ndarray):
        normalized_settings["base_score"] = normalized_settings["base_score"].tolist()
    tree_method = settings.get("tree_method", DEFAULTS["tree_method"])
    if tree_method is None or (isinstance(tree_method, str) and tree_method == "auto"):
        normalized_settings["tree_method"] = "hist"
    if _is_multiclass_estimator(settings, y):
        normalized_settings["objective"] = "multi:softprob"
    missing = normalized_settings.pop("missing", None)
    if missing is not None and missing == missing:
        raise InputError(f"missing={missing!r:.20} is not supported. Replace that value by NaN in X.")
    if "eval_metric" in settings:
        normalized_settings["eval_metric"] = _select_metric(settings)
    return normalized_settings


def _select_metric(settings: Mapping[str, Any]) -> Any:
    """Return `eval_metric`, or the last of a list. An unsupported one is an error only with early stopping."""
    metric = settings.get("eval_metric")
    if isinstance(metric, list | tuple):
        metric = metric[-1] if metric else None
    if settings.get("early_stopping_rounds") is not None:
        return metric
    return metric if isinstance(metric, str) and re.fullmatch(METRIC_PATTERN, metric) else None


def _is_multiclass_estimator(settings: Mapping[str, Any], y: Any) -> bool:
    """Return whether `settings` is the `get_params()` of an estimator that trains multi:softprob's trees on `y`.

    An unfitted XGBClassifier reports a binary objective, and replaces it if `y` has more than two classes.
    """
    if "importance_type" not in settings:
        return False
    objective, labels = str(settings.get("objective")), np.asarray(y)
    if not objective.startswith("binary:"):
        return objective == "multi:softmax"
    if labels.dtype.kind == "f" and ((labels > 0) & (labels < 1)).any():  # an XGBRegressor's probabilities
        return False
    return len(np.unique(labels if labels.dtype.kind in "biuf" else labels.astype(str))) > 2


def _check_not_random_forest(settings: Mapping[str, Any]) -> None:
    """Raise InputError for the `get_params()` of an XGBRF estimator.

    The result does not name its class, but XGBRF lists four keys before `objective` and has other defaults.
    """
    keys = tuple(name for name in settings if name in FOREST_KEYS)
    is_get_params = {"missing", "enable_categorical"} <= settings.keys()
    if not is_get_params or keys[:1] == ("objective",):
        return
    has_defaults = all(
        np.array_equal(settings.get(name, ()), value) for name, value in FOREST_DEFAULTS.items()
    )
    if keys == FOREST_KEYS or has_defaults:
        raise InputError(
            "These are the parameters of a random forest (XGBRFRegressor or XGBRFClassifier), whose n_estimators "
            "is num_parallel_tree. xgb_edu only boosts: pass those of an XGBRegressor or XGBClassifier."
        )


def serialize_constraints(
    settings: Mapping[str, Any], schema: FeatureSchema, n_features: int, by_column: bool = False
) -> dict[str, Any]:
    """Return the constraints in `settings` as text. They may be text, sequences, or keyed by feature name.

    With `by_column`, indices refer to the columns of X before one-hot encoding, as they do in XGBoost.
    """
    signs, groups = settings.get("monotone_constraints"), settings.get("interaction_constraints")
    columns = list(dict.fromkeys(feature.column for feature in schema.encoded_features))
    if by_column and 0 < len(columns) < n_features:
        signs = _resolve_monotone_columns(signs, columns, schema)
        groups = _resolve_interaction_columns(groups, columns, schema)
    if isinstance(signs, Mapping):
        signs_by_index = {}
        for feature, sign in signs.items():
            index, *other_indices = schema.find_feature_indices(feature, n_features)
            if other_indices and not np.array_equal(sign, 0):
                raise InputError(
                    f"monotone_constraints cannot apply to {feature!r:.40}, whose categories have no order. "
                    f"Constrain one of its features by name, such as {schema.encoded_features[index].name!r:.60}."
                )
            signs_by_index[index] = sign
        if unknown_features := signs_by_index.keys() - set(range(n_features)):
            raise InputError(
                f"monotone_constraints names the feature {unknown_features.pop()!r:.40}, which does not exist."
            )
        signs = [signs_by_index.get(feature, 0) for feature in range(n_features)]
    if isinstance(signs, list | tuple | np.ndarray):
        signs = f"({','.join(map(str, signs))})"
    if isinstance(groups, list | tuple) and all(isinstance(group, list | tuple) for group in groups):
        groups = json.dumps(
            [
                [index for member in group for index in schema.find_feature_indices(member, n_features)]
                for group in groups
            ],
            default=int,
        )
    return {
        name: None if isinstance(text, str) and text.strip() in ("", "()", "[]") else text
        for name, text in zip(CONSTRAINT_NAMES, (signs, groups), strict=True)
        if name in settings
    }


def _parse_constraint(name: str, value: Any) -> Any:
    """Return a constraint in text or array form as a list. Other forms are unchanged."""
    if isinstance(value, str) and value.strip() not in ("", "()", "[]"):
        return json.loads(PARAM_SPECS[name].validate_value(name, value).replace("(", "[").replace(")", "]"))
    return value.tolist() if isinstance(value, np.ndarray) else value


def _resolve_column_name(parameter: str, column: Any, columns: list[str], schema: FeatureSchema) -> Any:
    """Return the name of the column at an integer index. Any other `column` is unchanged."""
    if not isinstance(column, Integral):
        return column
    index = int(column)
    indexed_column = columns[index] if 0 <= index < len(columns) else None
    if index in schema.integer_columns:
        if indexed_column not in (None, str(index)):
            raise InputError(
                f"In {parameter}, {index} could be the column called {index}, or {indexed_column!r:.40}, "
                "which is at that index. Pass its name as a string."
            )
        return str(index)
    if indexed_column is None:
        raise InputError(
            f"{parameter} has the index {index}, but counts the {len(columns)} columns of X from 0. "
            "Specify a one-hot feature by its name."
        )
    return indexed_column


def _resolve_monotone_columns(signs: Any, columns: list[str], schema: FeatureSchema) -> Any:
    signs = _parse_constraint("monotone_constraints", signs)
    if isinstance(signs, Mapping):
        return {
            _resolve_column_name("monotone_constraints", key, columns, schema): signs[key] for key in signs
        }
    if not isinstance(signs, list | tuple) or len(signs) in (0, len(schema.encoded_features)):
        return signs
    if len(signs) > len(columns):
        raise InputError(
            f"monotone_constraints has {len(signs)} entries. It needs one for each of the {len(columns)} "
            f"columns of X, or for each of the {len(schema.encoded_features)} features after one-hot encoding."
        )
    return dict(zip(columns, signs, strict=False))


def _resolve_interaction_columns(groups: Any, columns: list[str], schema: FeatureSchema) -> Any:
    groups = _parse_constraint("interaction_constraints", groups)
    if not isinstance(groups, list | tuple) or not all(isinstance(group, list | tuple) for group in groups):
        return groups
    return [
        [_resolve_column_name("interaction_constraints", member, columns, schema) for member in group]
        for group in groups
    ]


def parse_feature_types(feature_types: Any, n_features: int, params: Params) -> list[int]:
    if feature_types is None:
        return []
    if not isinstance(feature_types, list | tuple | np.ndarray) or len(feature_types) != n_features:
        raise InputError(
            f"feature_types must be a list with one entry for each of the {n_features} features."
        )
    categorical_indices = [
        feature for feature, feature_type in enumerate(feature_types) if feature_type == "c"
    ]
    if categorical_indices and not params.enable_categorical:
        raise InputError('A "c" in feature_types needs enable_categorical=True.')
    return categorical_indices
