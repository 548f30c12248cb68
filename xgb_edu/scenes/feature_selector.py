"""A feature menu for scenes that show one column."""

from typing import NamedTuple

import numpy as np

from ..analysis import Lesson
from ..analysis.feature_column import FeatureColumn
from ..formatting.numbers import format_count
from ..rendering.canvas import MAX_POINT_COUNT
from ..rendering.names import format_class_name, format_feature_name
from ..rendering.selection import rank_features
from .context import SceneContext
from .scene import UnsupportedDataError

MAX_FEATURE_OPTIONS = 30


class FeatureSelection(NamedTuple):
    feature: int
    name: str
    column: FeatureColumn
    source_note: str  # A sentence that states which rows g and h come from.


def select_root_feature(
    context: SceneContext, lesson: Lesson, tree: int = 0, last_feature: int | None = None
) -> FeatureSelection:
    """Add a menu of the highest-gain features that vary at the root of `tree`, and return the selection.

    One-hot features show little, so they are listed after numeric ones. Feature `last` is listed last.
    """
    run, features = lesson.run, context.get_cached(_find_varying_features, lesson, tree)
    if not features:
        raise UnsupportedDataError(
            "No feature has two different values among the sampled rows, so there is nothing to split."
        )
    features = sorted(
        features, key=lambda f: (f == last_feature, lesson.dataset.features[f].category is not None)
    )
    feature = context.add_choice("column", "Feature", {f: format_feature_name(lesson, f) for f in features})
    column = context.get_cached(FeatureColumn.from_node, run, tree, "", feature)
    source = f"The figure uses {format_count(len(column.g), 'row')} at the root of round {lesson.get_round_index(tree) + 1}"
    if run.n_outputs > 1:
        source += f", in the tree for class {format_class_name(lesson, lesson.get_output_index(tree))}"
    source += f"; at most {MAX_POINT_COUNT} are plotted." if len(column.g) > MAX_POINT_COUNT else "."
    return FeatureSelection(feature, format_feature_name(lesson, feature), column, source)


def _find_varying_features(lesson: Lesson, tree: int) -> list[int]:
    run = lesson.run
    ranked_features = (rank_features(run.feature_gains(tree, "")) or list(range(run.n_features)))[
        :MAX_FEATURE_OPTIONS
    ]
    X = run.train.X[np.ix_(run.drawn_rows(tree), np.array(ranked_features))]
    return [
        f for f, varies in zip(ranked_features, np.fmin.reduce(X) < np.fmax.reduce(X), strict=True) if varies
    ]
