"""The special case in which the gain is proportional to the decrease in Gini impurity."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...analysis import Lesson, train_lesson
from ...data.dataset import Dataset
from ...formatting.latex import to_latex
from ...formatting.names import shorten_text
from ...formatting.notation import symbols
from ...formatting.numbers import format_count, format_number
from ...rendering import canvas, marks, palette
from ...rendering.names import format_feature_name, format_feature_thresholds
from ...scenes import Panels, SceneContext, UnsupportedDataError

MAX_ROW_COUNT = 2000
STUMP_SETTINGS = {"n_estimators": 1, "max_depth": 1, "reg_lambda": 0, "min_child_weight": 0}


class GiniSweep(NamedTuple):
    stump: Lesson
    thresholds: NDArray
    gains: NDArray  # The engine computes these.
    impurity_decreases: NDArray  # These are computed from label counts.
    row_counts: NDArray  # The shape is (3, thresholds), for the parent, left and right nodes.
    positive_counts: NDArray  # The shape is that of `row_counts`.


def compute_gini_sweep(dataset: Dataset, feature: int) -> GiniSweep:
    """Score each root split on `feature` by gain and by decrease in Gini impurity.

    Label 1 is the positive class of a binary target, the first class of a multiclass target, or a
    regression target above its median.
    """
    X, y = dataset.X[~dataset.is_held_out, feature].astype(np.float32), dataset.y[~dataset.is_held_out]
    rows = np.flatnonzero(~np.isnan(X))
    rows = rows[canvas.downsample_indices(len(rows), MAX_ROW_COUNT)]
    is_positive = y == (dataset.task == "binary") if dataset.classes else y > np.median(y)
    values, labels = X[rows], is_positive[rows].astype(float)
    no_split_error = UnsupportedDataError(
        "This feature has no two values to split between. Choose another feature."
    )
    if len(np.unique(values)) < 2:
        raise no_split_error
    stump = train_lesson(
        Dataset("", "", values[:, None], labels, (dataset.features[feature],), ""), STUMP_SETTINGS
    )
    sweep, order = stump.run.sweep(0, "", 0), np.argsort(values)
    n_left, first_indices = np.unique(np.searchsorted(values[order], sweep.threshold), return_index=True)
    is_valid_split = (n_left > 0) & (n_left < len(rows))
    if not is_valid_split.any():
        raise no_split_error
    # Accumulate the row count and the positive count in order of feature value.
    cumulative_counts = np.array([np.arange(len(rows)) + 1, np.cumsum(labels[order])], int)
    parent_counts, left_counts = np.broadcast_arrays(
        cumulative_counts[:, -1:], cumulative_counts[:, n_left[is_valid_split] - 1]
    )
    row_counts, positive_counts = np.stack([parent_counts, left_counts, parent_counts - left_counts], axis=1)
    parent, left, right = 2 * positive_counts * (1 - positive_counts / row_counts)
    return GiniSweep(
        stump,
        sweep.threshold[first_indices[is_valid_split]],
        sweep.gain[first_indices[is_valid_split]],
        parent - left - right,
        row_counts,
        positive_counts,
    )


def draw_gini_comparison(context: SceneContext) -> Panels:
    dataset, axes = context.dataset.encode_categories(as_codes=False), context.create_axes()
    if not len(dataset.y):
        raise UnsupportedDataError(
            "This figure needs the rows of a dataset, and the model was opened without one."
        )
    context.reset_on_change("feature", "threshold")
    feature = context.add_choice(
        "feature",
        "Feature",
        {index: dataset.short_names(column.name) for index, column in enumerate(dataset.features)},
    )
    stump, x, gains, impurity_decreases, row_counts, positive_counts = context.get_cached(
        compute_gini_sweep, dataset, feature
    )
    slider_indices = np.union1d(canvas.downsample_indices(len(x), 200), [gains.argmax()])
    threshold_labels = dict(
        zip(x[slider_indices].tolist(), format_feature_thresholds(stump, 0, x[slider_indices]), strict=True)
    )
    threshold = context.add_slider(
        "threshold", "Threshold", threshold_labels, float(x[gains.argmax()]), threshold_labels.__getitem__
    )
    selected_index = int(np.abs(x - threshold).argmin())
    axes.set(xlim=canvas.compute_limits(x), ylim=(0, 1.2 * max(impurity_decreases.max(), 1e-3)))
    # When the two points are close, the gain's label goes below its point so that the labels do not overlap.
    gain_label_offset = 12 if gains[selected_index] > 0.5 * gains.max() else -24
    for scores, color, linestyle, name, label, y_offset in (
        (impurity_decreases, palette.LEFT, "--", "fall", "impurity decrease", 12),
        (gains, palette.ACCENT, "-", "gain", symbols.gain, gain_label_offset),
    ):
        canvas.draw_line(axes, x, scores, color, linestyle=linestyle)
        marks.draw_cursor(
            axes,
            x[selected_index],
            scores[selected_index],
            f"{label} {format_number(scores[selected_index])}",
            color,
            name,
            y_offset,
        )
    canvas.set_labels(
        axes, "Two scores for each split of the root", x=f"threshold on {format_feature_name(stump, 0)}"
    )
    terms = (
        rf"{n:,} \cdot 2 \cdot \tfrac{{{k:,}}}{{{n:,}}} \cdot \tfrac{{{n - k:,}}}{{{n:,}}}"
        for n, k in zip(row_counts[:, selected_index], positive_counts[:, selected_index], strict=True)
    )
    positive_label = (
        shorten_text(dataset.classes[dataset.task == "binary"])
        if dataset.classes
        else f"{shorten_text(dataset.target)} above its median"
    )
    return Panels(
        [
            context.render_figure(
                axes, "The gain and the decrease in Gini impurity at each threshold", x="threshold"
            )
        ],
        Markup(
            "The {}, <b>{}</b>, is half the impurity decrease, <b>{}</b>, so both scores choose the same "
            "split."
        ).format(
            symbols.gain,
            format_number(gains[selected_index]),
            format_number(impurity_decreases[selected_index]),
        ),
        Markup(
            "If a fraction q of a node's rows have the label 1, the node's <b>Gini impurity</b> is "
            "2q(1\xa0−\xa0q). An ordinary tree (CART) weights each node's impurity by its number of rows, "
            "and chooses the split that most decreases the total weighted impurity."
        ),
        [rf"\text{{decrease}} = {' - '.join(terms)} = {to_latex(impurity_decreases[selected_index])}"],
        "This holds for the first tree with 0/1 labels, "
        f"squared error{', no row weights' if dataset.weights is not None else ''} "
        f"and λ = 0. Here the label 1 means “{positive_label}”, and the figure uses "
        f"{'a subset of ' if row_counts[0, 0] == MAX_ROW_COUNT else ''}{format_count(row_counts[0, 0], 'row')}.",
    )
