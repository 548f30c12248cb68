"""Select the features and example rows that a step displays."""

import numpy as np
from numpy.typing import NDArray

from ..analysis import Lesson
from ..analysis.timeline import Step
from ..engine import constraints
from ..engine.node import Split
from ..engine.sweep import Sweep


def rank_features(gains: NDArray | None) -> list[int]:
    """Return the feature indices by descending gain. Ties go to the lower index."""
    return [] if gains is None else np.argsort(-gains, kind="stable").tolist()


def list_searched_features(lesson: Lesson, step: Step) -> list[int]:
    """Return the features sampled for the step's node, by descending gain."""
    if not step.has_node:
        return []
    sampled_features = set(lesson.run.drawn_features(step.tree, step.path).tolist())
    return [f for f in rank_features(lesson.run.feature_gains(step.tree, step.path)) if f in sampled_features]


def list_disallowed_features(lesson: Lesson, tree: int, path: str) -> list[int]:
    """Return the features that the interaction constraints exclude at a node."""
    run = lesson.run
    is_allowed = constraints.find_allowed_features(
        run.params.interaction_constraints, run.used_features(tree, path), run.n_features
    )
    return np.flatnonzero(~is_allowed).tolist()


def to_sweep_coordinates(sweep: Sweep, values: NDArray) -> NDArray:
    """Return the coordinates of `values` along `sweep`. A category maps to its index in the sweep's order."""
    if not sweep.categories:
        return values
    index_by_code = np.append(np.argsort(sweep.categories), np.nan)
    return index_by_code[np.nan_to_num(values, nan=-1).astype(int)]


def find_candidate_index(sweep: Sweep, split: Split) -> int:
    """Return the index of `split` in `sweep`.

    At a node without missing values, the sweep may hold only the equivalent candidate of the other scan
    direction.
    """
    return int(
        (sweep.match_split(split) * 2 - np.tanh(abs(sweep.threshold - float(split.threshold)))).argmax()
    )


def list_splittable_features(lesson: Lesson, step: Step) -> list[int]:
    """Return the searched features that have at least one allowed candidate."""
    gains = lesson.run.feature_gains(step.tree, step.path)
    return (
        [] if gains is None else [f for f in list_searched_features(lesson, step) if not np.isnan(gains[f])]
    )


def find_unsampled_rows(lesson: Lesson, tree: int, path: str) -> NDArray:
    """Return the rows that reach the node but that row sampling excluded from `tree`."""
    run = lesson.run
    unsampled_rows = np.setdiff1d(np.arange(len(run.train.y)), run.drawn_rows(tree), assume_unique=True)
    return run.rows(tree, path, among=unsampled_rows)


def find_leaf_path(lesson: Lesson, tree: int, row: int) -> str:
    rows_by_leaf = lesson.run.trees[tree].route_rows(lesson.run.train.X[[row]])
    return next(path for path, rows in rows_by_leaf.items() if len(rows))


def find_runner_up(lesson: Lesson, tree: int, path: str) -> tuple[int, float] | None:
    """Return the best feature other than the node's split feature, and its gain."""
    gains, split_feature = lesson.run.feature_gains(tree, path), lesson.run.node(tree, path).split.feature
    other_features = [feature for feature in rank_features(gains) if feature != split_feature]
    if not other_features or gains is None or np.isnan(gains[other_features[0]]):
        return None
    return other_features[0], float(gains[other_features[0]])


def choose_axis_feature(lesson: Lesson, step: Step) -> int:
    """Return the feature to plot a step's rows against: the node's split feature, or else its parent's."""
    node = lesson.run.node(step.tree, step.path)
    if node.stop is None:
        return node.split.feature
    if step.path:
        return lesson.run.node(step.tree, step.path[:-1]).split.feature
    return next(iter(rank_features(node.feature_gains)), 0)


def select_example_rows(lesson: Lesson, max_count: int = 5) -> NDArray:
    """Return a fixed set of training rows at evenly spaced target quantiles, with the followed row first."""
    y = lesson.run.train.y
    rows = np.arange(len(y))
    if len(y) > max_count + 1:
        rows = np.sort(
            np.argsort(y, kind="stable")[((np.arange(max_count) + 0.5) * len(y) / max_count).astype(int)]
        )
    if lesson.followed_row is None:
        return rows
    return np.append(lesson.followed_row, rows[rows != lesson.followed_row])[: len(rows)]
