"""A run's tables as DataFrames."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..analysis import Lesson
from ..analysis.timeline import Step, StepKind
from ..engine.importance import IMPORTANCE_TYPES
from ..engine.node import CategorySet, Node, Split
from ..rendering import tables
from ..rendering.names import format_category_test


def _to_dataframe(table: tables.NamedColumns, index: Any = None) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for name, values in table:
        while name in columns:  # A feature can have the name of another column, such as "g".
            name += " (feature)"
        columns[name] = values
    return pd.DataFrame(columns, index)


def build_gradient_table(lesson: Lesson, tree: int, index: Any) -> pd.DataFrame:
    lesson.run.node(tree, "")
    return _to_dataframe(tables.build_row_table(lesson, Step(StepKind.GRADIENTS, tree)), index)


def build_candidate_table(lesson: Lesson, tree: int, path: str, features: list[int]) -> pd.DataFrame:
    return _to_dataframe(tables.build_candidate_table(lesson, tree, path, features))


def build_node_table(lesson: Lesson, trees: Iterable[int]) -> pd.DataFrame:
    rows = []
    for tree in trees:
        lesson.run.node(tree, "")
        reachable_paths = {node.path for node in lesson.run.trees[tree].reachable_nodes}
        rows += [
            _build_node_row(lesson, tree, node, node.path in reachable_paths)
            for node in lesson.run.trees[tree].nodes.values()
        ]
    return pd.DataFrame(rows)


def _format_threshold(lesson: Lesson, split: Split) -> float | str:
    if isinstance(split.threshold, CategorySet):
        return format_category_test(lesson, split.feature, split.threshold, float("inf"))
    return split.threshold


def _build_node_row(lesson: Lesson, tree: int, node: Node, is_reachable: bool) -> dict[str, Any]:
    split = node.split if node.stop is None else None
    return {
        "tree": tree,
        "path": node.path,
        "kind": "removed" if not is_reachable else "leaf" if node.is_leaf else "split",
        "rows": node.n_rows,
        "G": node.G,
        "H": node.H,
        "T*": node.weight,
        "η·T*": node.value,
        "feature": split and lesson.dataset.features[split.feature].name,
        "threshold": _format_threshold(lesson, split) if split else float("nan"),
        "missing go": split and ("left" if split.missing_left else "right"),
        "gain": split.gain if split else float("nan"),
        "forced": node.forced,
        "not split because": "pruned" if node.pruned else node.stop and node.stop.value,
    }


def build_importance_table(lesson: Lesson) -> pd.DataFrame:
    names = pd.Index([feature.name for feature in lesson.dataset.features], name="feature")
    return pd.DataFrame({kind: lesson.run.importance(kind) for kind in IMPORTANCE_TYPES}, names)
