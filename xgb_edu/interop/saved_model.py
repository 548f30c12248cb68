"""Read an XGBoost model from an object, a path or bytes. Its content is untrusted input."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine import formulas
from ..engine.errors import InputError
from ..engine.node import CategorySet, Node, Split, Stop
from ..engine.node_params import NodeParams
from ..engine.origin import ModelMetadata
from ..engine.params import PARAM_SPECS
from ..engine.tree import Tree
from ..engine.validation import MAX_CODE_COUNT
from .live_config import read_live_params
from .stored_categories import CategoryIndex, TruncatedNamesError, decode_categories
from .ubjson import UBJSONDecodeError, decode_ubjson, is_ubjson

MAX_MODEL_BYTES = 50_000_000
MAX_NODE_COUNT = 500_000
MAX_FEATURE_COUNT = 10_000
MAX_OUTPUT_COUNT = 100
MAX_TREE_DEPTH = 256
SAVE_HINT = 'Save it with model.save_model("model.json").'
DUMP_MESSAGE = (
    f"This is a dump from dump_model or get_dump, which omits the objective and base_score. {SAVE_HINT}"
)
_STORED_SETTINGS = ("scale_pos_weight", "huber_slope", "tweedie_variance_power", "max_delta_step")


class ModelFormatError(InputError):
    """The model file is valid, but its type or size is unsupported."""


@dataclass(frozen=True, eq=False)
class SavedModel:
    trees: tuple[Tree, ...]  # with H, gain and, as `weight`, the file's `base_weights`
    objective: str
    settings: Mapping[str, float]  # the few parameters that a file stores
    base_score: NDArray
    n_features: int
    feature_names: tuple[str, ...]  # empty if the file has no names
    category_indexes: Mapping[int, CategoryIndex]  # of each categorical feature; empty in files before 3.1
    version: str
    best_round: int | None
    metadata: ModelMetadata
    grown_depths: tuple[int, ...]  # of each tree, before pruning
    stops_at_best_round: bool = (
        False  # A scikit-learn model predicts with the best rounds, a Booster with all.
    )
    missing_value: float = np.nan
    live_params: Mapping[str, Any] = frozendict()  # the training parameters, which only a live model has

    @property
    def categories(self) -> dict[int, tuple[str, ...]]:
        """Each categorical feature's labels in code order. They are empty if the file has none."""
        return {feature: index.labels for feature, index in self.category_indexes.items()}

    @property
    def n_rounds(self) -> int:
        return len(self.trees) // len(self.base_score)

    def with_input_format(self, feature_names: Any = None, missing: Any = None) -> SavedModel:
        """Return the model with the caller's feature names and missing-value marker, where those are not None."""
        if missing is not None and (isinstance(missing, bool) or not isinstance(missing, Real)):
            raise InputError(f"missing must be a number; got {missing!r:.40}.")
        names = self.feature_names
        if feature_names is not None:
            names = tuple(map(str, np.atleast_1d(np.asarray(feature_names, object))))
            if not len(names) == len(set(names)) == self.n_features:
                raise InputError(
                    f"feature_names needs {self.n_features:,} different names, one for each of the model's features; "
                    f"got {len(set(names)):,}."
                )
        return replace(
            self, feature_names=names, missing_value=self.missing_value if missing is None else float(missing)
        )


def read_model(model: Any) -> SavedModel:
    if hasattr(model, "get_booster"):
        if not model.__sklearn_is_fitted__():
            raise InputError("This model has not been fitted yet.")
        missing = np.nan if model.missing is None else model.missing
        saved_model = replace(
            read_model(model.get_booster()), stops_at_best_round=True, missing_value=missing
        )
        if not saved_model.best_round:
            return saved_model
        tree_count = saved_model.best_round * len(saved_model.base_score)
        return replace(
            saved_model,
            trees=saved_model.trees[:tree_count],
            grown_depths=saved_model.grown_depths[:tree_count],
        )
    if hasattr(model, "save_raw"):
        return replace(_decode_model(bytes(model.save_raw("json"))), live_params=read_live_params(model))
    if isinstance(model, str | os.PathLike):
        try:
            with Path(model).open("rb") as file:
                model = file.read(MAX_MODEL_BYTES + 1)
        except OSError as error:
            raise InputError(f"The model's file cannot be read: {error.strerror}.") from None
    if not isinstance(model, bytes | bytearray):
        raise InputError(
            f"model must be a Booster, an XGBoost scikit-learn model or a path; got {type(model).__name__}."
        )
    if len(model) > MAX_MODEL_BYTES:
        raise InputError(f"The model's file is larger than the limit of {MAX_MODEL_BYTES // 10**6} MB.")
    if model.startswith(b"\x80"):
        raise InputError(f"This is a pickle, and opening one can run any code. {SAVE_HINT}")
    if re.match(rb"booster\[0\]:|0:(\[|leaf=)|\[?\s*\{\s*\"nodeid\"", model):
        raise InputError(DUMP_MESSAGE)
    return _decode_model(bytes(model))


def _decode_model(data: bytes) -> SavedModel:
    try:
        with np.errstate(all="raise", under="ignore"):
            return _parse_model(decode_ubjson(data) if is_ubjson(data) else json.loads(data))
    except ModelFormatError:
        raise
    except UBJSONDecodeError as error:
        raise InputError(f"This UBJSON file is corrupt or truncated: {error}. {SAVE_HINT}") from None
    except json.JSONDecodeError, UnicodeError, RecursionError:
        raise InputError(f"The model file is not valid JSON, or is truncated. {SAVE_HINT}") from None
    except KeyError as error:
        cause = f"it lacks {error}"
    except InputError as error:
        cause = str(error).removesuffix(".")
    except LookupError, TypeError, ValueError, AttributeError, ArithmeticError:
        cause = "a field has an invalid type or value"
    raise InputError(f"This is not a valid XGBoost model: {cause:.80}. {SAVE_HINT}")


def _read_categories(entry: Any, version: tuple[int, ...], feature_name: str) -> CategoryIndex:
    try:
        return decode_categories(entry, version)
    except TruncatedNamesError:
        raise ModelFormatError(
            f"The categories of {feature_name!r:.40} have non-ASCII names, which XGBoost 3.1 to 3.3 can truncate "
            "during training. Loading and saving the model does not restore them. Train it again with "
            f"XGBoost 3.4 or later, or with ASCII names. {SAVE_HINT}"
        ) from None


def _parse_model(document: Any) -> SavedModel:
    if not isinstance(document, dict):
        raise InputError("its top level is not an object")
    learner = document["learner"]
    if "learner_train_param" in learner:
        raise ModelFormatError(f"This is a configuration from save_config, which has no trees. {SAVE_HINT}")
    booster, model_params = learner["gradient_booster"], learner["learner_model_param"]
    _validate_booster_type(booster)
    model, n_features = booster["model"], int(model_params["num_feature"])
    n_outputs = max(int(model_params["num_class"]), int(model_params.get("num_target", 1)), 1)
    n_nodes = sum(len(tree["left_children"]) for tree in model["trees"])
    for noun, count, max_count in (
        ("features", n_features, MAX_FEATURE_COUNT),
        ("outputs", n_outputs, MAX_OUTPUT_COUNT),
        ("nodes", n_nodes, MAX_NODE_COUNT),
        ("rounds", len(model["trees"]) // n_outputs, int(PARAM_SPECS["n_estimators"].high)),
    ):
        if not 0 < count <= max_count:
            raise ModelFormatError(
                f"This model has {count:,} {noun}. The supported range is 1 to {max_count:,}."
            )
    n_rounds, remainder = divmod(len(model["trees"]), n_outputs)
    if remainder or model["tree_info"] != [*range(n_outputs)] * n_rounds:
        raise InputError("tree_info does not list one tree per output in each round")
    names, types = (tuple(map(str, learner.get(key, ()))) for key in ("feature_names", "feature_types"))
    if {len(names), len(types)} - {0, n_features}:
        raise InputError("the length of feature_names or feature_types differs from num_feature")
    trees = tuple(parse_tree(tree, n_features) for tree in model["trees"])
    categorical_indices = {feature for feature, feature_type in enumerate(types) if feature_type == "c"} | {
        node.split.feature
        for tree in trees
        for node in tree.splits
        if isinstance(node.split.threshold, CategorySet)
    }
    category_entries = model.get("cats", {}).get("enc") or [{}] * n_features
    param_groups = [group for group in learner["objective"].values() if isinstance(group, dict)]
    best_iteration = learner.get("attributes", {}).get("best_iteration")
    version = tuple(int(document["version"][part]) for part in (0, 1))
    best_round = None if best_iteration is None else max(int(best_iteration), 0) + 1
    category_indexes = {
        feature: _read_categories(
            category_entries[feature], version, names[feature] if names else f"x{feature}"
        )
        for feature in sorted(categorical_indices)
    }
    categories = {feature: (index.labels, index.type_code) for feature, index in category_indexes.items()}
    metadata = ModelMetadata(version, learner["objective"], names, types, categories, best_round)
    objective = str(learner["objective"]["name"])[:40]
    settings = {
        name: PARAM_SPECS[name].validate_value(name, float(group[name]))
        for group in param_groups
        for name in _STORED_SETTINGS
        if name in group
    }
    base_score = _to_finite_array(json.loads(model_params["base_score"]))
    return SavedModel(
        trees=trees,
        objective=objective,
        settings=settings,
        base_score=np.broadcast_to(base_score, n_outputs).astype(np.float32),
        feature_names=names,
        n_features=n_features,
        category_indexes=category_indexes,
        version=".".join(map(str, version)),
        best_round=best_round,
        metadata=metadata,
        grown_depths=tuple(map(_find_grown_depth, model["trees"])),
    )


def _find_grown_depth(json_tree: Mapping[str, Any]) -> int:
    """Return the depth of the last node, which a tree that was grown by level retains even if it was pruned."""
    parents, depth = json_tree["parents"], 0
    node_id = len(parents) - 1
    while 0 <= parents[node_id] < node_id:
        node_id, depth = parents[node_id], depth + 1
    return depth


def _validate_booster_type(booster: Any) -> None:
    if booster["name"] == "gblinear":
        raise ModelFormatError("This is a linear model (gblinear), which has no trees.")
    if booster["name"] == "dart" or "weight_drop" in booster or "weight_drop" in booster["model"]:
        raise ModelFormatError(
            "This is a DART model, whose trees are dropped and reweighted. xgb_edu cannot open it."
        )
    if int(booster["model"]["gbtree_model_param"].get("num_parallel_tree", 1)) > 1:
        raise ModelFormatError("This model grows parallel trees (num_parallel_tree). xgb_edu cannot open it.")
    if any(int(tree["tree_param"].get("size_leaf_vector", 1)) > 1 for tree in booster["model"]["trees"]):
        raise ModelFormatError("This model has vector leaves (multi_output_tree). xgb_edu cannot open it.")


def _to_finite_array(numbers: Any) -> NDArray:
    array = np.array(numbers, np.float32)
    if not np.isfinite(array).all():
        raise InputError("one of its numbers is not finite")
    return array


def parse_tree(json_tree: Mapping[str, Any], n_features: int) -> Tree:
    """Parse a tree by traversal from its root, because the file retains pruned nodes. Row counts and G are 0."""
    H, weights, gains = (
        _to_finite_array(json_tree[key]).tolist() for key in ("sum_hessian", "base_weights", "loss_changes")
    )
    conditions = np.nan_to_num(np.array(json_tree["split_conditions"], np.float32)).tolist()
    segment_indices = {node_id: index for index, node_id in enumerate(json_tree.get("categories_nodes", ()))}
    nodes, pending_nodes, visited_ids = {}, [("", 0)], set()
    for path, node_id in pending_nodes:
        if node_id in visited_ids or node_id < 0 or H[node_id] < 0:
            raise InputError("a tree has a cycle, a negative child index or a negative sum_hessian")
        if len(path) > MAX_TREE_DEPTH:
            raise ModelFormatError(f"This model has a tree deeper than the limit of {MAX_TREE_DEPTH}.")
        visited_ids.add(node_id)
        if json_tree["left_children"][node_id] == -1:
            nodes[path] = Node(
                path, 0, 0, H[node_id], 0, 0, weights[node_id], conditions[node_id], stop=Stop.NOT_SAVED
            )
            continue
        feature, threshold = range(n_features).index(json_tree["split_indices"][node_id]), conditions[node_id]
        if node_id in segment_indices:
            start, size = (
                json_tree["categories_segments"][segment_indices[node_id]],
                json_tree["categories_sizes"][segment_indices[node_id]],
            )
            threshold = CategorySet(
                0, map(range(MAX_CODE_COUNT).index, json_tree["categories"][start : start + size])
            )
        split = Split(feature, threshold, bool(json_tree["default_left"][node_id]), gains[node_id])
        nodes[path] = Node(path, 0, 0, H[node_id], 0, 0, weights[node_id], 0, best=split)
        pending_nodes += [
            (path + "L", json_tree["left_children"][node_id]),
            (path + "R", json_tree["right_children"][node_id]),
        ]
    # XGBoost numbers the children in the order of the splits, which under `lossguide` is not by level.
    left_ids = {
        path: json_tree["left_children"][node_id]
        for path, node_id in pending_nodes
        if not nodes[path].is_leaf
    }
    if sorted(left_ids.values()) != [*left_ids.values()] and all(
        left_ids[path] > left_ids[path[:-1]] for path in left_ids if path
    ):
        paths = sorted(
            nodes, key=lambda path: (left_ids[path], 0) if path in left_ids else (left_ids[path[:-1]], 1)
        )
        nodes = {path: nodes[path] for path in paths}
    return Tree(nodes)


def recover_weight(node: Node, eta: float) -> float:
    """Return T*. A leaf's stored base weight includes η only in some releases, so its value is used instead."""
    return node.value / eta if node.is_leaf and eta else node.weight


def derive_node_stats(node: Node, node_params: NodeParams, n_rows: int = 0, G: float | None = None) -> Node:
    """Return `node` with its derived statistics. If `G` is None, it is computed from T*."""
    T = recover_weight(node, node_params.learning_rate)
    if G is None:
        G = -T * (node.H + node_params.reg_lambda) - ((T > 0) - (T < 0)) * node_params.reg_alpha
    score = (
        float(formulas.compute_score(G, node.H, node_params))
        if node_params.bounded
        else T * T * (node.H + node_params.reg_lambda)
    )
    value = node.value if node.is_leaf else T * node_params.learning_rate
    objective = formulas.compute_objective(score, node_params)
    return node._replace(n_rows=n_rows, G=G, score=score, objective=objective, weight=T, value=value)
