"""Load pickles of format version 1, which commit 4877613 wrote. No other module knows that commit's names.

Such a pickle refers to internal classes by module and name. Its first reference is to `RUN_MODULE`, which no
longer exists, so an import hook supplies that module and registers the other legacy names at the same time.
The legacy `Run` constructor is then a function that converts its arguments to the current classes.
"""

import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from ..engine import losses, node, origin, releases, tree, weights
from ..engine.origin import LazyGradients, ModelMetadata, Origin
from ..engine.params import PARAM_SPECS, Params
from ..engine.record import Rows, TrainingRecord
from ..interop.export import OLDEST_VERSION
from ..training.schema import FeatureSchema
from .compatibility import (
    UNKNOWN_CATEGORY_TYPE,
    IdentityLinkObjective,
    NamePatterns,
    TruncatedNameSchema,
    preserve_loss_criterion,
)
from .legacy_sampling import restore_samples
from .run import Run
from .serialization import deserialize_columns

# Numba and pandas are slow to import.
lazy from ..data.encoding import Encoding
lazy from ..engine.search import Columns
lazy from ..interop.loading import UnsupportedObjective

RUN_MODULE = "xgb_edu.notebook.run"
# The positional arguments of the legacy `Run`, without the last, which is its `Names`.
_RECORD_FIELDS = (
    *("params", "loss", "train", "held_out", "columns", "base_score", "trees", "margins", "g", "h"),
    *("held_out_margins", "train_loss", "held_out_loss", "forced", "weights", "categories", "origin"),
)
# The legacy export of these objectives was invalid, so `to_xgboost` asks for the model to be loaded again.
_UNEXPORTABLE_OBJECTIVES = ("binary:hinge", "survival:aft")


class _LegacyObject:
    """Receives the attributes of a `Names`, a `Lacking` or a `Derived`."""


class _LegacyCache(tuple[Any, ...]):
    """Receives a `Release` or a `Rules`, which `Params` cached in its `__dict__`. The values are not used."""

    def __new__(cls, *values: Any) -> _LegacyCache:
        return super().__new__(cls, values)


class _LegacyNode(node.Node):
    """Receives a `Node`. Protocols 0 and 1 bypass the constructor, so the tuple lacks the later fields."""

    feature_mask = None


class _TruncatedName(str):
    """Receives a `Cut`: the placeholder of a category name, with the name's prefix and full length."""

    start: str
    length: int


class _LegacyModuleFinder:
    """The finder and loader of `RUN_MODULE`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == RUN_MODULE else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _register_legacy_names()
        vars(module).update(Run=_migrate_run, ShownTree=_migrate_tree)


def install_import_hook() -> None:
    """Make version 1 pickles loadable. The finder is last, so a successful import never reaches it."""
    sys.meta_path.append(_LegacyModuleFinder())
    vars(releases)["__getattr__"] = _resolve_release_attribute


def _resolve_release_attribute(name: str) -> Any:
    """Resolve `Release`, the first legacy name in a pickle of `run.params`, which never refers to `RUN_MODULE`."""
    if name != "Release":
        raise AttributeError(f"module {releases.__name__!r} has no attribute {name!r}")
    _register_legacy_names()
    return _LegacyCache


def _register_legacy_names() -> None:
    removed_modules: dict[str, dict[str, Any]] = {
        "xgb_edu.engine.rules": {"Rules": _LegacyCache},
        "xgb_edu.engine.run": {"Rows": Rows},
        "xgb_edu.library": {},
        "xgb_edu.library.category_names": {"Cut": _TruncatedName},
        "xgb_edu.library.opening": {"Lacking": _LegacyObject},
        "xgb_edu.notebook.names": {"Names": _LegacyObject},
    }
    for name, attributes in removed_modules.items():
        vars(sys.modules.setdefault(name, ModuleType(name))).update(attributes)
    vars(losses)["Share"] = losses.LogisticRegressionLoss
    vars(origin)["Derived"] = _LegacyObject
    vars(tree).update(Categories=node.CategorySet, Node=_LegacyNode, Split=node.Split, Stop=node.Stop)
    vars(weights)["Weights"] = weights.RowWeights


def _migrate_run(*arguments: Any) -> Run:
    """Build a `Run`. The arguments are not modified, because a pickle passes the same objects to two runs."""
    *values, names = arguments
    fields = dict(zip(_RECORD_FIELDS, values, strict=True))
    schema = _migrate_schema(names)
    fields["params"] = Params(**{name: getattr(fields["params"], name) for name in PARAM_SPECS})
    if fields["held_out"]:
        fields["params"] = preserve_loss_criterion(fields["params"], fields["loss"])
    fields["columns"] = fields["columns"] and _migrate_columns(
        fields["columns"], fields["train"].X, fields["categories"]
    )
    fields["trees"] = tuple(map(_migrate_nodes, fields["trees"]))
    del fields["train_loss"], fields["held_out_loss"]  # the record derives them from the margins
    metadata = None
    if isinstance(fields["loss"], _LegacyObject):
        objective = vars(fields["loss"])["name"]
        fields["loss"] = _migrate_objective(objective)
        if objective not in _UNEXPORTABLE_OBJECTIVES:
            feature_names = tuple(feature.name for feature in schema.encoded_features)
            metadata = ModelMetadata(OLDEST_VERSION, {}, feature_names, (), {}, None)
    if isinstance(fields["g"], _LegacyObject):
        fields["g"], fields["h"] = (
            LazyGradients(index, fields["loss"], fields["train"].y, fields["margins"], fields["weights"])
            for index in (0, 1)
        )
    if fields["origin"]:
        attributes = dict(vars(fields["origin"]))
        attributes["early_stopping_note"] = attributes.pop("stopping")
        fields["origin"] = Origin(**attributes, metadata=metadata)
    return Run._from_record(restore_samples(TrainingRecord(**fields)), schema)


def _migrate_nodes(legacy_tree: tree.Tree) -> tree.Tree:
    nodes = {path: node.Node(*values) for path, values in legacy_tree.nodes.items()}
    return tree.Tree(nodes, legacy_tree.pruned_paths)


def _migrate_tree(nodes: object, pruned_paths: object, run: Run, index: int) -> tree.Tree:
    return run.trees[index]


def _migrate_columns(columns: object, X: NDArray, categories: Mapping[int, int]) -> Columns:
    state = {**vars(columns), "kind": "binned"}
    if "both_ways" in state:
        state |= {"kind": "sorted", "scans_both_directions": state["both_ways"]}
    return deserialize_columns(state, X, categories)


def _migrate_objective(name: str) -> losses.Loss:
    """Keep the legacy predictions, which applied a link for these three objectives only."""
    if name in ("binary:hinge", "survival:aft", "survival:cox"):
        return UnsupportedObjective(name)
    return IdentityLinkObjective(name)


def _migrate_schema(names: Any) -> FeatureSchema:
    encoding = None
    if names.encoding:
        features = tuple(
            replace(feature, codes=tuple(map(str, feature.codes))) for feature in names.encoding.features
        )
        encoding = Encoding(features, names.encoding.missing_is_zero)
    schema = FeatureSchema(
        encoding=encoding,
        index=names.index,
        target=names.target,
        classes=names.classes,
        labels=names.labels,
        category_types=_migrate_category_types(names),
        integer_columns=names.numbered,
        missing_value=names.missing,
        unnamed_categories={index: () for index, decodings in names.unsettled.items() if not decodings[0]},
    )
    name_patterns = {
        index: tuple(map(_migrate_category_names, decodings))
        for index, decodings in names.unsettled.items()
        if len(decodings) > 1 or any(isinstance(name, _TruncatedName) for name in decodings[0])
    }
    return TruncatedNameSchema(**vars(schema), name_patterns=name_patterns) if name_patterns else schema


def _migrate_category_types(names: Any) -> dict[str, str]:
    """Convert `kinds`. Its "number" and "bool" do not determine a dtype, and only "text" was exported by name."""
    category_types = {}
    for feature in names.encoding.features if names.encoding else ():
        if feature.codes or feature.column in names.kinds:
            is_truncated = any(isinstance(name, _TruncatedName) for name in feature.codes)
            is_text = names.kinds.get(feature.column) == "text" and not is_truncated
            category_types[feature.column] = "string" if is_text else UNKNOWN_CATEGORY_TYPE
    return category_types


def _migrate_category_names(names: tuple[str, ...]) -> NamePatterns:
    return tuple(
        (name.start, name.length) if isinstance(name, _TruncatedName) else (name, len(name)) for name in names
    )
