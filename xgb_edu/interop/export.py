"""Write trees as a JSON model that `xgboost.Booster` loads."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.errors import InputError
from ..engine.losses import Loss
from ..engine.node import CategorySet, Split
from ..engine.node_params import round_to_float32
from ..engine.record import TrainingRecord
from ..engine.tree import Tree
from .link_functions import LINKS
from .stored_categories import FIRST_UTF8_VERSION, CategoryIndex, encode_categories
lazy from . import installed

NO_PARENT = 2147483647
OLDEST_VERSION = (2, 1)
# Their base_score is written as a list. No release before 3.1 has these objectives.
_VECTOR_BASE_SCORE_OBJECTIVES = ("reg:expectileerror", "reg:normal")
_NAME_TRANSLATION = str.maketrans("[]<", "()‹")  # XGBoost rejects these three characters.


def export_run(
    run: TrainingRecord,
    feature_names: Sequence[str] = (),
    category_indexes: Mapping[int, CategoryIndex] | None = None,
) -> dict[str, Any]:
    """Return `run` as a JSON model. A loaded model's own objective, names and categories take precedence."""
    indexes = {feature: (category_indexes or {}).get(feature, CategoryIndex()) for feature in run.categories}
    best_round = run.best_round if run.params.early_stopping_rounds else None
    metadata = run.origin.metadata if run.origin else None
    if metadata:
        feature_names, best_round = metadata.feature_names, metadata.best_round
        indexes |= {
            feature: CategoryIndex(labels, type_code)
            for feature, (labels, type_code) in metadata.categories.items()
            if labels
        }
    elif run.loss.name in LINKS:
        raise InputError(
            f"This Run lacks the parameters of {run.loss.name}. Load the model again to export it."
        )
    document = serialize_model(run.trees, run.loss, run.base_score, run.n_features, feature_names, indexes)
    learner = document["learner"]
    if best_round:
        learner["attributes"]["best_iteration"] = str(min(best_round, run.n_rounds) - 1)
    if metadata:
        document["version"] = max(document["version"], [*metadata.version, 0])
        learner["objective"] |= deepcopy(dict(metadata.objective))
        if metadata.feature_types:
            learner["feature_types"] = list(metadata.feature_types)
    return document


def serialize_model(
    trees: Sequence[Tree],
    loss: Loss,
    base_score: NDArray,
    n_features: int,
    names: Sequence[str] = (),
    categories: Mapping[int, CategoryIndex] | None = None,
) -> dict[str, Any]:
    """Return the JSON model. `categories` maps each categorical feature to its labels, which may be empty."""
    n_outputs, is_multiclass = len(base_score), loss.task == "multiclass"
    # Releases before 3.1 store one base score for all outputs. If the scores differ, each is added to the
    # leaves of its output's first tree, which gives the same margins in every release.
    # Scores have nine digits: with more, those releases silently use 0.5.
    leaf_offsets: dict[int, float] = {}
    if loss.name in _VECTOR_BASE_SCORE_OBJECTIVES:
        stored_score = f"[{','.join(f'{score:.8E}' for score in base_score)}]"
    elif (base_score == base_score[0]).all():
        stored_score = f"{base_score[0]:.8E}"
    else:
        zero_margin_score = loss.link(np.zeros((1, 1), np.float32))[0, 0] if loss.link_latex else 0
        leaf_offsets, stored_score = dict(enumerate(loss.base_margin(base_score))), f"{zero_margin_score:.8E}"
    model: dict[str, Any] = {
        "gbtree_model_param": {"num_trees": str(len(trees))},
        "tree_info": [index % n_outputs for index in range(len(trees))],
        "trees": [
            _serialize_tree(tree, index, n_features, leaf_offsets.get(index, 0))
            for index, tree in enumerate(trees)
        ],
    }
    learner: dict[str, Any] = {
        "attributes": {},
        "objective": {"name": loss.xgboost_name} | _serialize_objective_params(loss, n_outputs),
        "learner_model_param": {
            "base_score": stored_score,
            "num_class": str(n_outputs if is_multiclass else 0),
            "num_feature": str(n_features),
            "num_target": str(1 if is_multiclass else n_outputs),
        },
        "gradient_booster": {"name": "gbtree", "model": model},
    }
    version = OLDEST_VERSION
    if names:
        learner |= {"feature_names": sanitize_feature_names(names), "feature_types": []}
    if categories:
        learner["feature_types"] = ["c" if feature in categories else "q" for feature in range(n_features)]
        indexes = [categories.get(feature, CategoryIndex()) for feature in range(n_features)]
        if not all(index.is_ascii for index in indexes):
            version = _choose_utf8_version(indexes)
        if any(index.labels for index in indexes):
            model["cats"] = encode_categories(indexes, uses_signed_bytes=version == FIRST_UTF8_VERSION)
    return {"version": [*version, 0], "learner": learner}


def _choose_utf8_version(indexes: Sequence[CategoryIndex]) -> tuple[int, int]:
    """Return the release whose format to use for non-ASCII categories: 3.4 if that is installed, or else 3.5."""
    installed_version = installed.get_xgboost_version()
    version = tuple(map(int, installed_version.split(".")[:2])) if installed_version else ()
    if (3, 1) <= version < FIRST_UTF8_VERSION:
        label = next(label for index in indexes for label in index.labels if not label.isascii())
        raise InputError(
            f"The installed XGBoost {installed_version} mismatches non-ASCII categories such as {label!r:.40}, so an export "
            "would predict wrongly. Install XGBoost 3.4 or later, or train with ASCII names."
        )
    return FIRST_UTF8_VERSION if version == FIRST_UTF8_VERSION else (3, 5)


def _serialize_objective_params(loss: Loss, n_outputs: int) -> dict[str, dict[str, str]]:
    """Return the objective's parameter group. XGBoost requires it, although no prediction depends on it."""
    group, name, value = {
        "multi:softprob": ("softmax_multiclass_param", "num_class", n_outputs),
        "count:poisson": ("poisson_regression_param", "max_delta_step", loss.step_limit),
        "reg:tweedie": ("tweedie_regression_param", "tweedie_variance_power", loss.tweedie_variance_power),
        "reg:pseudohubererror": ("pseudo_huber_param", "huber_slope", loss.huber_slope),
    }.get(loss.xgboost_name, ("reg_loss_param", "scale_pos_weight", 1))
    return {group: {name: f"{value:.9g}"}}


def sanitize_feature_names(names: Sequence[str]) -> list[str]:
    return make_names_unique(name.translate(_NAME_TRANSLATION) for name in names)


def make_names_unique(names: Iterable[str]) -> list[str]:
    unique_names: dict[str, None] = {}
    for name in names:
        while name in unique_names:
            name += "_"
        unique_names[name] = None
    return list(unique_names)


def _serialize_tree(tree: Tree, index: int, n_features: int, leaf_offset: float) -> dict[str, Any]:
    nodes = tree.reachable_nodes
    ids = {node.path: node_id for node_id, node in enumerate(nodes)}
    # `split_conditions` holds a split's threshold or a leaf's value.
    splits = [
        Split(0, float(round_to_float32(leaf_offset + node.value)), False, 0.0)
        if node.is_leaf
        else node.split
        for node in nodes
    ]
    right_codes = {
        node_id: split.threshold.codes
        for node_id, split in enumerate(splits)
        if isinstance(split.threshold, CategorySet)
    }
    sizes = [len(codes) for codes in right_codes.values()]
    return {
        "id": index,
        "tree_param": {"num_nodes": str(len(nodes)), "num_feature": str(n_features), "size_leaf_vector": "1"},
        "left_children": [ids.get(node.path + "L", -1) for node in nodes],
        "right_children": [ids.get(node.path + "R", -1) for node in nodes],
        "parents": [ids[node.path[:-1]] if node.path else NO_PARENT for node in nodes],
        "split_indices": [split.feature for split in splits],
        "default_left": [int(split.missing_left) for split in splits],
        "split_conditions": [float(split.threshold) for split in splits],
        "split_type": [int(node_id in right_codes) for node_id in range(len(nodes))],
        "categories": [int(code) for codes in right_codes.values() for code in codes],
        "categories_nodes": list(right_codes),
        "categories_segments": [0, *accumulate(sizes)][:-1],
        "categories_sizes": sizes,
        "loss_changes": [split.gain for split in splits],
        "sum_hessian": [node.H for node in nodes],
        "base_weights": [node.weight for node in nodes],
    }
