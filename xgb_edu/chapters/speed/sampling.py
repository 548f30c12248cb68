"""Column subsampling: the features that each node can search."""

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...data.dataset import Dataset
from ...engine.record import TrainingRecord
from ...formatting.numbers import format_count
from ...rendering import canvas, marks, palette
from ...rendering.names import format_feature_name
from ...scenes import Panels, SceneContext, UnsupportedDataError

DEFAULT_FRACTIONS = {"tree": 0.8, "level": 0.75, "node": 0.5}
FRACTION_OPTIONS = (0.25, 0.5, 0.75, 0.8, 1.0)
N_ROUNDS, DEPTH, MAX_ROW_COUNT, MAX_FEATURE_COUNT = 3, 3, 1000, 16


def find_sampled_features(run: TrainingRecord, tree: int, path: str) -> tuple[NDArray, NDArray, NDArray]:
    """Return the features sampled for the tree, for the node's level and for the node at `path`."""
    level_features = run.samples[tree].get_features(run.n_features, len(path))
    return run.drawn_features(tree), level_features, run.drawn_features(tree, path)


def draw_column_sampling(context: SceneContext) -> Panels:
    if len(context.dataset.features) < 2:
        raise UnsupportedDataError("This dataset has one feature, so there is nothing to subsample.")
    shares = {
        f"colsample_by{scope}": context.add_slider(
            scope, f"By {scope}", FRACTION_OPTIONS, default, "{:.0%}".format
        )
        for scope, default in DEFAULT_FRACTIONS.items()
    }
    is_large = len(context.dataset.y) > MAX_ROW_COUNT
    dataset = (
        context.get_cached(Dataset.sample_rows, context.dataset, MAX_ROW_COUNT)
        if is_large
        else context.dataset
    )
    lesson = context.train_variant(
        dataset, n_estimators=N_ROUNDS, max_depth=DEPTH, early_stopping_rounds=None, **shares
    )
    run, tree = lesson.run, context.select_tree(lesson)
    paths = sorted(
        (path for path in run.trees[tree].nodes if len(path) < DEPTH), key=lambda path: (len(path), path)
    )
    sampled_features, visible_count = (
        [find_sampled_features(run, tree, path) for path in paths],
        min(run.n_features, MAX_FEATURE_COUNT),
    )

    axes = context.create_axes(left=120 if context.is_narrow else 190)
    axes.set(xlim=(-0.5, len(paths) - 0.5), ylim=(visible_count - 0.5, -0.5))
    axes.set_xticks(range(len(paths)), [path or "root" for path in paths])
    axes.set_yticks(
        range(visible_count),
        [
            format_feature_name(lesson, feature, 16 if context.is_narrow else 26)
            for feature in range(visible_count)
        ],
    )
    height = min(axes.bbox.height / visible_count, axes.bbox.width / len(paths), 44)
    tree_cells, level_cells, node_cells = (
        np.array([(x, feature) for x, features in enumerate(features_by_node) for feature in features]).T
        for features_by_node in zip(*sampled_features, strict=True)
    )
    for (x, y), color, share in (
        (tree_cells, palette.MUTED + "33", 0.9),
        (level_cells, palette.LEFT + "66", 0.7),
    ):
        canvas.draw_segments(axes, (x - 0.5, y), (x + 0.5, y), color, share * height)
    canvas.draw_points(axes, node_cells[0], node_cells[1], palette.FOREGROUND, 0.45 * height)
    level_boundaries = np.flatnonzero(np.diff([len(path) for path in paths])) + 0.5
    marks.draw_vertical_lines(axes, level_boundaries, palette.BACKGROUND, 6)
    canvas.set_labels(axes, x="node (L: left, R: right)")
    canvas.draw_legend(
        axes,
        [
            ("■ by tree", palette.MUTED),
            ("■ by level", palette.LEFT),
            ("● by node", palette.FOREGROUND),
        ],
    )
    return Panels(
        [context.render_figure(axes, "The features selected for the tree, for each level and for each node")],
        Markup(
            "Of {}, the tree keeps {}, each level keeps {}, and each node searches only <b>{}</b>."
        ).format(format_count(run.n_features, "feature"), *map(len, sampled_features[0]))
        if len(sampled_features[0][2]) < run.n_features
        else Markup(
            "No feature is left out, so each node searches <b>all {}</b> features. Lower a percentage to "
            "leave some out."
        ).format(run.n_features),
        Markup(
            "With <b>column subsampling</b>, each tree uses a random subset of the features. Each level of "
            "the tree can select a smaller subset from those, and each node can select again. A dot marks "
            "a feature that a node searches."
        ),
        note="Histograms reduce the number of thresholds, while column subsampling reduces the number of "
        "features. It also reduces overfitting (paper, §2.3)."
        + (f" The first {visible_count} features are shown." if visible_count < run.n_features else "")
        + (f" The model is trained on a subset of {MAX_ROW_COUNT:,} rows." if is_large else ""),
    )
