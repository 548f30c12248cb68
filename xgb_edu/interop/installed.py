"""Train the installed XGBoost with a run's settings, and convert its trees to the engine's records."""

import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import xgboost
lazy from xgboost import Booster, DMatrix

from ..engine.losses import LOSSES, Loss
from ..engine.params import DEFAULTS, Params
from ..engine.record import TrainingRecord
from ..engine.releases import RELEASES, find_release
from ..engine.tree import Tree
from ..engine.weights import RowWeights
from .saved_model import derive_node_stats, parse_tree

# XGBoost warns about unused parameters, so these are passed only if they differ from their defaults.
_OPTIONAL_PARAMS = ("scale_pos_weight", "max_cat_threshold", "huber_slope", "tweedie_variance_power")


def get_xgboost_version() -> str | None:
    """Return the installed version, or None if XGBoost is absent or cannot load, as on macOS without OpenMP."""
    try:
        return import_module("xgboost").__version__
    except ImportError, ValueError:  # XGBoostError is a ValueError.
        return None


def find_installed_release() -> str | None:
    """Return the known release whose rules the installed XGBoost follows, or None without XGBoost."""
    version = get_xgboost_version()
    return version and find_release(version)


def is_supported_version(version: str) -> bool:
    """Return whether `version` is between the first and last releases that the engine implements."""
    oldest, *_, newest, major_minor = (
        [int(part) for part in name.split(".")[:2]] for name in (*RELEASES, version)
    )
    return oldest <= major_minor <= newest


def is_built_in(loss: Loss) -> bool:
    return type(loss) is type(LOSSES[loss.xgboost_name])


def find_unsupported_settings(run: TrainingRecord) -> dict[str, Any]:
    """Return the settings that XGBoost's `exact` ignores or rejects, each with its replacement value."""
    params = run.params
    if params.tree_method != "exact":
        return {}
    if run.categories:
        return {"tree_method": "hist"}
    names = ["grow_policy", "max_leaves", "colsample_bynode"]
    if params.max_depth == 0:
        names.append("max_depth")
    return {name: DEFAULTS[name] for name in names if getattr(params, name) != DEFAULTS[name]}


def list_column_sampling_params(run: TrainingRecord) -> list[str]:
    """Return the names of the `colsample_*` parameters that are below 1 when XGBoost trains `run`."""
    settings = build_xgboost_settings(run)
    return [name for name, value in settings.items() if name.startswith("colsample_") and value < 1]


def find_platform_dependent_settings(run: TrainingRecord) -> dict[str, Any]:
    """Return the settings that XGBoost reproduces only on Linux, with their replacements. Empty on Linux."""
    return {} if sys.platform == "linux" else dict.fromkeys(list_column_sampling_params(run), 1.0)


def build_xgboost_settings(run: TrainingRecord) -> dict[str, Any]:
    """Return the `params` of `xgboost.train` for `run`. Rounds, weights and feature types are passed separately."""
    settings = asdict(run.params) | find_unsupported_settings(run)
    settings |= {"objective": run.loss.xgboost_name, "seed": run.params.random_state, "nthread": 1}
    for name in (
        "n_estimators",
        "early_stopping_rounds",
        "eval_metric",
        "random_state",
        "n_jobs",
        "enable_categorical",
        "release",
    ):
        del settings[name]
    settings |= {name: None for name in _OPTIONAL_PARAMS if settings[name] == DEFAULTS[name]}
    if run.n_outputs > 1:
        settings["num_class"] = run.n_outputs
    if not is_built_in(run.loss):  # XGBoost cannot derive these two for a custom objective.
        settings |= {"base_score": float(run.base_score[0]), "max_delta_step": run.params.step_limit or None}
    return {name: value for name, value in settings.items() if value is not None}


def list_feature_types(run: TrainingRecord) -> list[str] | None:
    """Return XGBoost's feature types, "c" (categorical) or "q" (quantitative), or None if all are quantitative."""
    return (
        ["c" if index in run.categories else "q" for index in range(run.n_features)]
        if run.categories
        else None
    )


def train_xgboost(
    X: ArrayLike,
    y: ArrayLike,
    settings: Mapping[str, Any],
    rounds: int,
    loss: Loss | None = None,
    weights: NDArray | None = None,
    feature_types: list[str] | None = None,
) -> tuple[Booster, DMatrix]:
    """Return XGBoost's booster and its training matrix. `loss` is passed as a custom objective."""
    matrix = xgboost.DMatrix(
        X, y, weight=weights, feature_types=feature_types, enable_categorical=True, nthread=1
    )
    labels = matrix.get_label()

    def compute_gradients(margin: NDArray, _: DMatrix) -> tuple[NDArray, NDArray]:
        assert loss
        g, h = loss.gradients(labels, margin.reshape(len(labels), -1))
        return RowWeights(scaled=weights).scale_gradients(g, h)  # A custom objective must apply the weights.

    objective = compute_gradients if loss else None
    return xgboost.train(dict(settings), matrix, rounds, obj=objective), matrix


def train_xgboost_from_run(run: TrainingRecord, rounds: int, **overrides: Any) -> tuple[Booster, DMatrix]:
    """Train XGBoost on the rows of `run`, with its weights, feature types, loss and settings."""
    loss = None if is_built_in(run.loss) else run.loss
    settings = build_xgboost_settings(run) | overrides
    return train_xgboost(*run.train, settings, rounds, loss, run.weights.train, list_feature_types(run))


def read_json_trees(booster: Booster) -> list[dict[str, Any]]:
    """Return the trees of the JSON model, because the text dump rounds its numbers."""
    return json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]


def read_base_margin(booster: Booster, loss: Loss) -> NDArray:
    base_score_text = json.loads(booster.save_config())["learner"]["learner_model_param"]["base_score"]
    return loss.base_margin(np.array(json.loads(base_score_text), np.float32, ndmin=1))


def read_tree(json_tree: Mapping[str, Any], params: Params) -> Tree:
    """Parse an element of `read_json_trees`, and derive each node's G, T* and score."""
    tree = parse_tree(json_tree, int(json_tree["tree_param"]["num_feature"]))
    return Tree({path: derive_node_stats(node, params.root_params) for path, node in tree.nodes.items()})
