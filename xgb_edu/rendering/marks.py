"""Plot elements shared by several chapters. Most depend on the axis limits, so set those first."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from ..formatting.numbers import format_number
from . import canvas, palette


def create_blank_axes(width: float, height: float) -> Axes:
    """Return axes that fill a new figure and have no visible axis, for a diagram."""
    axes = canvas.add_axes(canvas.create_figure(width, height), 0, 0, width, height)
    axes.set_axis_off()
    return axes


def set_limits_with_zero(axes: Axes, values: ArrayLike, margin: float = 0.12) -> None:
    canvas.draw_zero_line(axes)
    axes.set_ylim(canvas.compute_limits(np.append(values, 0), margin))


def draw_vertical_lines(axes: Axes, x: ArrayLike, color: str, width: float = 1, **style: Any) -> None:
    """Draw a full-height line at each `x`."""
    low, high = axes.get_ylim()
    canvas.draw_segments(axes, (x, low), (x, high), color, width, **style)


def draw_cursor(
    axes: Axes, x: float, y: float, label: str, color: str, name: str, y_offset: float = 13
) -> None:
    """Draw a labeled point that the frontend animates when a control moves it."""
    canvas.draw_points(axes, x, y, color, 14, gid=f"move-{name}", zorder=5)
    canvas.draw_annotation(axes, x, y, label, color, y_offset)


def draw_residual(axes: Axes, x: float, actual: float, predicted: float) -> None:
    canvas.draw_line(axes, [x, x], [actual, predicted], palette.ACCENT, 4, gid="move-gap")
    canvas.draw_points(axes, x, [actual, predicted], palette.ACCENT, 11, gid="move-ends")


def draw_rows(axes: Axes, x: NDArray, y: NDArray, colors: ArrayLike) -> None:
    """Draw a point per row, downsampled if there are many. `colors` is one color or one per row."""
    indices, row_colors = canvas.downsample_indices(len(x)), np.broadcast_to(colors, len(x))
    for color in np.unique(row_colors[indices]).tolist():
        color_indices = indices[row_colors[indices] == color]
        canvas.draw_points(axes, x[color_indices], y[color_indices], color, canvas.choose_marker_size(len(x)))


def draw_histogram(axes: Axes, edges: NDArray, heights: NDArray, **style: Any) -> None:
    """Draw adjacent bars as one filled polygon."""
    axes.fill(edges.repeat(2), np.pad(heights.repeat(2), 1), **style)


def draw_bars(
    axes: Axes,
    names: Sequence[str],
    heights: NDArray,
    colors: Sequence[str],
    group: str,
    format_value: Callable[[float], str] = format_number,
) -> None:
    """Draw vertical bars labeled with their values. `group` makes their gids unique across plots."""
    axes.set_xlim(-0.6, len(names) - 0.4)
    axes.set_xticks(range(len(names)), names)
    width = 0.6 * axes.bbox.width / (len(names) + 0.2)
    for x, (height, color) in enumerate(zip(heights, colors, strict=True)):
        canvas.draw_segments(axes, (x, 0), (x, height), color, width, gid=f"move-{group}-{x}")
        canvas.draw_annotation(axes, x, height, format_value(height), y_offset=7 if height >= 0 else -18)
