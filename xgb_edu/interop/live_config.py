"""Read the training parameters of a live `Booster`, which a model file does not store."""

import json
from contextlib import suppress
from typing import Any

import numpy as np

from ..engine.errors import InputError
from ..engine.params import DEFAULTS, PARAM_SPECS

_NUMERIC_PARAMS = (
    *("learning_rate", "reg_lambda", "reg_alpha", "gamma", "min_child_weight", "max_delta_step"),
    *("subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode"),
    *("max_depth", "max_leaves", "max_bin", "max_cat_threshold", "max_cat_to_onehot"),
)
_TREE_METHODS = {"auto": "hist", "hist": "hist", "exact": "exact"}


def read_live_params(booster: Any) -> dict[str, Any]:
    """Return the supported parameters in `booster.save_config()`, or {} if it seems to have been loaded from a file.

    A loaded booster reports the defaults, whatever it was trained with, and has no metric yet.
    """
    learner = json.loads(booster.save_config())["learner"]
    tree_params, metrics = learner["gradient_booster"]["tree_train_param"], learner["metrics"]
    values: dict[str, Any] = {
        name: min(_parse_float32(tree_params[name]), 2**31 - 1) for name in _NUMERIC_PARAMS
    } | {
        "grow_policy": tree_params["grow_policy"],
        "monotone_constraints": tree_params["monotone_constraints"].strip("()")
        and tree_params["monotone_constraints"],
        "interaction_constraints": tree_params["interaction_constraints"],
        "tree_method": _TREE_METHODS.get(learner["gradient_booster"]["gbtree_train_param"]["tree_method"]),
        "random_state": int(learner["generic_param"]["seed"]) % 2**32,
    }
    defaults = DEFAULTS | {"tree_method": "hist", "max_cat_to_onehot": values["max_cat_to_onehot"]}
    if not metrics and all((value or None) == (defaults[name] or None) for name, value in values.items()):
        return {}
    if values["tree_method"] == "exact":  # XGBoost ignores these there, and the engine does not
        del values["grow_policy"], values["max_leaves"]
    if values["max_depth"] == 0 and not values.get("max_leaves"):
        values["max_depth"] = PARAM_SPECS["max_depth"].high
    if metrics:
        values["eval_metric"] = metrics[-1]["name"]
    params = {}
    for name, value in values.items():
        with suppress(InputError):  # An empty or unsupported value is left to be inferred from the trees.
            params[name] = PARAM_SPECS[name].validate_value(name, value)
    return params


def _parse_float32(text: str) -> float:
    """Return the shortest decimal of a float32, such as 0.3 for "0.300000012". An integer stays exact."""
    return float(text) if text.isdecimal() else float(str(np.float32(text)))
