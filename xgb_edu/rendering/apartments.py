"""Plot the eight apartments with residuals to a model's predictions.

Artists keep their gids across scenes, so the frontend can animate between them.
"""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from ..data.dataset import Dataset
from ..formatting.numbers import format_number
from . import canvas, palette, svg
from .html import render_template

AREA_EDGES = np.arange(25.0, 106, 10)  # Each apartment's area lies midway between two edges.
MIN_WIDTH_FOR_LARGE_FONT = 400  # The axes width in pixels at which a label fits between two residuals.
MIN_WIDTH_FOR_SIDE_LABELS = 700  # The width at which it also clears a threshold between them.
RENT_LIMITS = (350, 1650)
RESIDUAL_LIMITS = (-650, 650)  # The same span as RENT_LIMITS, so that a residual keeps its length.


def format_integer(value: float) -> str:
    return format_number(round(float(value)), 9)


def format_signed(value: float) -> str:
    return ("+" if round(float(value)) > 0 else "") + format_integer(value)


def configure_axes(
    axes: Axes, title: str = "Monthly rent", limits: tuple[float, float] = RENT_LIMITS
) -> Axes:
    axes.set(xlim=AREA_EDGES[[0, -1]], ylim=limits, xticks=AREA_EDGES[1:] - 5)
    canvas.set_labels(axes, title, x="area in m²")
    return axes


def draw_label(
    axes: Axes, x: float, y: float, text: str, color: str, y_offset: float, x_offset: float = 0
) -> None:
    """Draw `text` at a pixel offset from (x, y), in the largest font that fits between two apartments."""
    font_size = 16 if axes.bbox.width > MIN_WIDTH_FOR_LARGE_FONT else 12
    label_x, label_y = axes.transData.inverted().transform(
        np.add(axes.transData.transform((x, y)), (x_offset, y_offset - 0.35 * font_size))
    )
    style = canvas.build_text_style(
        color=color, fontsize=font_size, weight="bold", ha="left" if x_offset else "center"
    )
    axes.text(label_x, label_y, text, gid=svg.HALO_GID, zorder=6, **style)


def draw_points(
    axes: Axes,
    x: NDArray,
    y: NDArray,
    colors: ArrayLike = palette.MUTED,
    predictions: ArrayLike | None = None,
) -> None:
    """Draw a point per row. With `predictions`, label each with its y, on the side opposite its prediction."""
    for row, color in enumerate(np.broadcast_to(colors, len(x)).tolist()):
        canvas.draw_points(axes, x[row], y[row], color, 14, gid=f"move-flat-{row}", zorder=4)
    if predictions is not None:
        for point_x, value, is_above in zip(x, y, y >= np.round(np.asarray(predictions)), strict=True):
            draw_label(
                axes, point_x, value, format_integer(value), palette.FOREGROUND, 18 if is_above else -18
            )


def draw_residuals(axes: Axes, x: NDArray, y: NDArray, predictions: ArrayLike) -> None:
    canvas.draw_segments(axes, (x, predictions), (x, y), palette.G, 3, gid="move-sticks")


def draw_labeled_residuals(axes: Axes, x: NDArray, y: NDArray, predictions: ArrayLike) -> None:
    """Draw each residual with a label beside it or, if it is short or the plot is narrow, across the prediction
    line.
    """
    draw_residuals(axes, x, y, predictions)
    for point_x, end, start in zip(x, y, np.broadcast_to(predictions, len(x)), strict=True):
        if abs(end - start) > 175 and axes.bbox.width > MIN_WIDTH_FOR_SIDE_LABELS:
            draw_label(axes, point_x, (start + end) / 2, format_signed(end - start), palette.G, 0, 4)
        else:
            draw_label(
                axes,
                point_x,
                start,
                format_signed(end - start),
                palette.G,
                -17 if end >= round(start) else 17,
            )


def draw_step_function(axes: Axes, heights: ArrayLike, edges: NDArray = AREA_EDGES) -> None:
    """Draw the model as a step function with one of `heights` between each pair of `edges`."""
    levels = np.broadcast_to(heights, len(edges) - 1).repeat(2)
    canvas.draw_line(axes, edges.repeat(2)[1:-1], levels, palette.ACCENT, 3, gid="move-model", zorder=3)


def draw_fit(axes: Axes, dataset: Dataset, predictions: ArrayLike, colors: ArrayLike = palette.MUTED) -> Axes:
    """Draw the rents, `predictions` and the residuals."""
    area, rent = dataset.X[:, 0], dataset.y
    draw_step_function(configure_axes(axes), predictions)
    draw_labeled_residuals(axes, area, rent, predictions)
    draw_points(axes, area, rent, colors, predictions)
    return axes


def render_stacked(figure: str, strip: str) -> Markup:
    return render_template("rendering/above.html", figure=Markup(figure), strip=Markup(strip))
