"""The pickled state of a `Run`: builtins, NumPy arrays and a pandas index, with a format version.

The keys and tuple layouts here are a file format. To change one, increment `FORMAT_VERSION` and keep reading
the earlier versions. Version 1 pickled the classes themselves; `migration.py` reads it. Version 2 lacked
the samples, which `legacy_sampling.py` recomputes.
"""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from numpy.typing import NDArray

from ..data.dataset import Feature
from ..engine.errors import InputError
from ..engine.losses import LOSSES, Loss
from ..engine.node import CategorySet, Node, Split, Stop
from ..engine.origin import LazyGradients, ModelMetadata, Origin
from ..engine.params import Params
from ..engine.record import Rows, TrainingRecord
from ..engine.tree import Tree
from ..engine.tree_sample import TreeSample
from ..engine.weights import RowWeights
from ..interop.original_units import Scaling, UnitConversion
from ..interop.pipeline_schema import PipelineSchema
from ..training.schema import FeatureSchema
from .compatibility import IdentityLinkObjective, TruncatedNameSchema, preserve_loss_criterion
from .legacy_sampling import restore_samples

# Numba and pandas are slow to import.
lazy from ..data.encoding import Encoding
lazy from ..engine.exact import SortedColumns
lazy from ..engine.hist import BinnedColumns
lazy from ..engine.search import Columns
lazy from ..interop.loading import UnsupportedObjective
lazy from ..typed_loss import TypedLoss, parse_loss

type State = dict[str, Any]

FORMAT_VERSION = 3

# The attributes that are stored unchanged, under their own names.
_RECORD_KEYS = ("base_score", "margins", "held_out_margins")
_SCHEMA_KEYS = ("index", "target", "classes", "labels", "integer_columns", "missing_value")
_ORIGIN_KEYS = ("verdict", "notes", "differing", "has_gradients", "rivals", "early_stopping_note")
_METADATA_KEYS = ("version", "feature_names", "feature_types", "best_round")
# Sorted columns are stored, not rebuilt, as the order of tied values depends on the CPU.
_SORTED_COLUMN_KEYS = ("spans", "blocks", "values", "scans_both_directions")


def serialize_run(record: TrainingRecord, schema: FeatureSchema) -> State:
    """Return the state of a run. It shares the run's arrays."""
    return {
        "format_version": FORMAT_VERSION,
        **_get_attributes(record, _RECORD_KEYS),
        "params": serialize_params(record.params),
        "loss": _serialize_loss(record.loss),
        "train": tuple(record.train),
        "held_out": record.held_out and tuple(record.held_out),
        "columns": record.columns and _serialize_columns(record.columns),
        "trees": [_serialize_tree(tree) for tree in record.trees],
        "gradients": None if isinstance(record.g, LazyGradients) else (record.g, record.h),
        "forced": {
            address: (feature, _serialize_threshold(threshold), *side)
            for address, (feature, threshold, *side) in record.forced.items()
        },
        "weights": _serialize_weights(record.weights),
        "categories": dict(record.categories),
        "origin": record.origin and _serialize_origin(record.origin),
        "samples": [*map(tuple, record.samples)],
        "schema": _serialize_schema(schema),
    }


def deserialize_run(state: State) -> tuple[TrainingRecord, FeatureSchema]:
    """Invert `serialize_run`."""
    _check_version(state)
    loss, train, weights = (
        _deserialize_loss(state["loss"]),
        Rows(*state["train"]),
        _deserialize_weights(state["weights"]),
    )
    g, h = state["gradients"] or (
        LazyGradients(index, loss, train.y, state["margins"], weights) for index in (0, 1)
    )
    forced: dict[Any, Any] = {
        address: (feature, _deserialize_threshold(threshold), *side)
        for address, (feature, threshold, *side) in state["forced"].items()
    }
    params = deserialize_params(state["params"])
    if state["held_out"] and "eval_metric" not in state["params"]["settings"]:
        params = preserve_loss_criterion(params, loss)
    record = TrainingRecord(
        **_select_keys(state, _RECORD_KEYS),
        params=params,
        loss=loss,
        train=train,
        held_out=state["held_out"] and Rows(*state["held_out"]),
        columns=state["columns"] and deserialize_columns(state["columns"], train.X, state["categories"]),
        trees=tuple(map(_deserialize_tree, state["trees"])),
        g=g,
        h=h,
        forced=forced,
        weights=weights,
        categories=state["categories"],
        origin=state["origin"] and _deserialize_origin(state["origin"]),
        samples=tuple(TreeSample(*sample) for sample in state.get("samples", ())),
    )
    if "samples" not in state:
        record = restore_samples(record)
    return record, _deserialize_schema(state["schema"])


def serialize_params(params: Params) -> State:
    return {"format_version": FORMAT_VERSION, "settings": asdict(params)}


def deserialize_params(state: State) -> Params:
    _check_version(state)
    return Params(**state["settings"])


def _check_version(state: State) -> None:
    if (version := state["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"This pickle has format version {version}, and this release of xgb_edu reads versions up to "
            f"{FORMAT_VERSION}. Upgrade xgb_edu to load it."
        )


def _get_attributes(instance: object, names: Iterable[str]) -> State:
    return {name: getattr(instance, name) for name in names}


def _select_keys(state: Mapping[str, Any], keys: Iterable[str]) -> State:
    return {key: state[key] for key in keys}


def _serialize_loss(loss: Loss) -> State:
    """Compare exact types, because an instance of the user's own subclass is pickled as it is."""
    for name, builtin_loss in LOSSES.items():
        if type(loss) is type(builtin_loss):
            return {"kind": "builtin", "name": name, "settings": dict(vars(loss))}
    if type(loss) is TypedLoss:
        return {"kind": "formula", "formula": loss.name}
    if type(loss) is IdentityLinkObjective:
        return {"kind": "identity_link", "name": loss.name}
    if type(loss) is UnsupportedObjective:
        return {"kind": "unsupported", "name": loss.name, "version": loss.version}
    return {"kind": "custom", "instance": loss}


def _deserialize_loss(state: State) -> Loss:
    match state["kind"]:
        case "builtin":
            loss = copy.copy(LOSSES[state["name"]])
            vars(loss).update(state["settings"])
            return loss
        case "formula":
            return parse_loss(state["formula"])
        case "identity_link":
            return IdentityLinkObjective(state["name"])
        case "unsupported":
            return UnsupportedObjective(state["name"], state["version"])
        case _:
            return state["instance"]


def _serialize_weights(weights: RowWeights) -> State:
    """Omit `scaled` if it is `train`. Callers test that identity, and joblib does not preserve it."""
    scaled = None if weights.scaled is weights.train else weights.scaled
    return {"train": weights.train, "held_out": weights.held_out, "scaled": scaled}


def _deserialize_weights(state: State) -> RowWeights:
    scaled = state["train"] if state["scaled"] is None else state["scaled"]
    return RowWeights(state["train"], state["held_out"], scaled)


def _serialize_columns(columns: Columns) -> State:
    if isinstance(columns, BinnedColumns):
        return {"kind": "binned", "cuts": columns.cuts}
    return {"kind": "sorted", **_get_attributes(columns, _SORTED_COLUMN_KEYS)}


def deserialize_columns(state: State, X: NDArray, categories: Mapping[int, int]) -> Columns:
    if state["kind"] == "binned":
        return BinnedColumns(X, state["cuts"], categories)
    columns = object.__new__(SortedColumns)
    vars(columns).update(_select_keys(state, _SORTED_COLUMN_KEYS))
    return columns


def _serialize_threshold(threshold: float) -> Any:
    return (float(threshold), threshold.codes) if isinstance(threshold, CategorySet) else threshold


def _deserialize_threshold(state: Any) -> float:
    return CategorySet(*state) if isinstance(state, tuple) else state


def _serialize_split(split: Split | None) -> tuple[Any, ...] | None:
    return split and (split.feature, _serialize_threshold(split.threshold), split.missing_left, split.gain)


def _deserialize_split(state: tuple[Any, ...] | None) -> Split | None:
    if state is None:
        return None
    feature, threshold, missing_left, gain = state
    return Split(feature, _deserialize_threshold(threshold), missing_left, gain)


def _serialize_node(node: Node) -> State:
    return node._asdict() | {
        "best": _serialize_split(node.best),
        "stop": node.stop and node.stop.value,
        "forced_split": _serialize_split(node.forced_split),
        "forced_candidate": _serialize_split(node.forced_candidate),
    }


def _deserialize_node(state: State) -> Node:
    values: State = {
        "best": _deserialize_split(state["best"]),
        "stop": state["stop"] and Stop(state["stop"]),
        "forced_split": _deserialize_split(state["forced_split"]),
        "forced_candidate": _deserialize_split(state["forced_candidate"]),
    }
    return Node(**state | values)


def _serialize_tree(tree: Tree) -> State:
    return {"nodes": [*map(_serialize_node, tree.nodes.values())], "pruned_paths": tree.pruned_paths}


def _deserialize_tree(state: State) -> Tree:
    return Tree({node["path"]: _deserialize_node(node) for node in state["nodes"]}, state["pruned_paths"])


def _serialize_origin(origin: Origin) -> State:
    state = _get_attributes(origin, _ORIGIN_KEYS) | {"metadata": None}
    if metadata := origin.metadata:
        state["metadata"] = _get_attributes(metadata, _METADATA_KEYS) | {
            "objective": dict(metadata.objective),
            "categories": {feature: tuple(entry) for feature, entry in metadata.categories.items()},
        }
    return state


def _deserialize_origin(state: State) -> Origin:
    metadata = state["metadata"] and ModelMetadata(**state["metadata"])
    return Origin(**_select_keys(state, _ORIGIN_KEYS), metadata=metadata)


def _serialize_schema(schema: FeatureSchema) -> State:
    return _get_attributes(schema, _SCHEMA_KEYS) | {
        "encoding": schema.encoding and asdict(schema.encoding),
        "category_types": dict(schema.category_types),
        "unnamed_categories": dict(schema.unnamed_categories),
        "name_patterns": dict(schema.name_patterns) if isinstance(schema, TruncatedNameSchema) else {},
        "pipeline": _serialize_pipeline(schema) if isinstance(schema, PipelineSchema) else None,
    }


def _serialize_pipeline(schema: PipelineSchema) -> State:
    """The steps are the caller's own transformers, which are pickled as they are."""
    return {
        "steps": list(schema.steps),
        "features": [*map(asdict, schema.features)],
        "conversions": {
            index: (tuple(scaling), *thresholds)
            for index, (scaling, *thresholds) in schema.conversions.items()
        },
    }


def _deserialize_schema(state: State) -> FeatureSchema:
    values = _select_keys(state, (*_SCHEMA_KEYS, "category_types", "unnamed_categories"))
    if encoding := state["encoding"]:
        values["encoding"] = Encoding(
            features=tuple(Feature(**feature) for feature in encoding["features"]),
            missing_is_zero=encoding["missing_is_zero"],
            baselines=tuple(Feature(**feature) for feature in encoding["baselines"]),
        )
    if pipeline := state.get("pipeline"):
        return PipelineSchema(
            **values,
            steps=pipeline["steps"],
            features=tuple(Feature(**feature) for feature in pipeline["features"]),
            conversions={
                index: UnitConversion(Scaling(*scaling), *thresholds)
                for index, (scaling, *thresholds) in pipeline["conversions"].items()
            },
        )
    if state["name_patterns"]:
        return TruncatedNameSchema(**values, name_patterns=state["name_patterns"])
    return FeatureSchema(**values)
