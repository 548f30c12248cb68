"""Plots that share one feature as their x axis."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from ..analysis.feature_column import FeatureColumn, ThresholdScan
from . import canvas

MAX_STEP_COUNT = 300


def create_stacked_plots(
    size: tuple[float, float], height_fractions: Mapping[str, float], column: FeatureColumn, name: str
) -> list[Axes]:
    """Return one axes per title in `height_fractions`, from top to bottom."""
    (width, top), limits = size, canvas.compute_limits(column.values, 0.03)
    figure, available_height, plots = canvas.create_figure(*size), top - 40 - 30 * len(height_fractions), []
    for title, fraction in height_fractions.items():
        top -= 30 + fraction * available_height
        axes = canvas.add_axes(figure, 50, top, width - 64, fraction * available_height)
        axes.set_xlim(limits)
        plots.append(axes)
        if len(plots) < len(height_fractions):
            axes.set_xticks([])
        canvas.set_labels(axes, title, name if len(plots) == len(height_fractions) else "")
    return plots


def draw_gain_curve(
    axes: Axes, column: FeatureColumn, scan: ThresholdScan, color: str, linestyle: str = "-"
) -> None:
    """Draw the gain, downsampled but including its maximum. It is constant between adjacent feature values."""
    indices = np.union1d(
        canvas.downsample_indices(len(scan.gain), MAX_STEP_COUNT), [scan.best_index] if scan.best_gain else []
    )
    indices, (low, high) = indices.astype(int), axes.get_xlim()
    sorted_values = np.concatenate([[low], column.values[column.sorted_rows], [high]])
    steps = sorted_values[np.add.outer(column.count_rows_below(scan.threshold[indices]), [0, 1])]
    canvas.draw_line(axes, steps.ravel(), scan.gain[indices].repeat(2), color, 1.8, linestyle=linestyle)


def mark_best_split(axes: Axes, scan: ThresholdScan, label: str, color: str, y_offset: float = 10) -> None:
    if scan.best_gain:
        x = float(np.clip(scan.threshold[scan.best_index], *axes.get_xlim()))
        canvas.draw_labeled_point(axes, x, scan.best_gain, label, color, y_offset)
