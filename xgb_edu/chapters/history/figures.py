"""Drawing helpers and controls that the chapter's scenes share."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from ...formatting.numbers import format_number
from ...rendering import canvas, palette
from ...scenes import SceneContext
from .dataset import FEATURE_NAMES, ROUND_COUNT, X, Y
from .methods import Stump

ADABOOST_COLOR, GRADIENT_BOOSTING_COLOR, XGBOOST_COLOR = palette.RIGHT, palette.LEFT, palette.ACCENT
CLASS_COLORS = (palette.get_class_color(0), palette.get_class_color(1))
BINARY_LEGEND = (("● y = 0", CLASS_COLORS[0]), ("▲ y = 1", CLASS_COLORS[1]))
SIGN_LEGEND = (("● y = −1", CLASS_COLORS[0]), ("▲ y = +1", CLASS_COLORS[1]))
FEATURE_LIMITS = (-0.5, 13.5)
FEATURE_TICKS = range(2, 13, 2)
MARKER_SIZE = 15
_MARKER_SCALES = (0.9, 1.128)  # A circle and a triangle of one size then have equal areas.
FIGURE_HEIGHT = 430
LAMBDA_VALUES = (0, 0.5, 1, 2, 5)
# A stump's thresholds are half-integers, so a model is constant on the unit cell around each grid point.
_GRID_VALUES = np.arange(14.0)
GRID = np.stack(np.meshgrid(_GRID_VALUES, _GRID_VALUES), axis=-1).reshape(-1, 2)


def select_round(context: SceneContext, default: int) -> int:
    """Add the round slider and return the 1-based round number."""
    return context.add_slider("round", "Boosting round", range(1, ROUND_COUNT + 1), default, animated=True)


def select_lambda(context: SceneContext) -> float:
    return float(context.add_slider("lambda", "XGBoost's λ", LAMBDA_VALUES, 0))


def format_split(feature: int, threshold: float) -> str:
    return f"{FEATURE_NAMES[feature]} < {format_number(threshold)}"


def describe_stump(stump: Stump) -> str:
    """Return the split condition, with non-breaking spaces."""
    return format_split(stump.feature, stump.threshold).replace(" ", "\N{NO-BREAK SPACE}")


def create_feature_plane(context: SceneContext, title: str, width_fraction: float = 0.5) -> Axes:
    axes = context.create_axes(width_fraction, FIGURE_HEIGHT)
    axes.set(xlim=FEATURE_LIMITS, ylim=FEATURE_LIMITS, xticks=FEATURE_TICKS, yticks=FEATURE_TICKS)
    canvas.set_labels(axes, title, *FEATURE_NAMES)
    axes.xaxis.set_label_coords(0.5, -18 / axes.bbox.height)  # The default offset clips the subscript.
    return axes


def shade_predictions(axes: Axes, scores: NDArray) -> None:
    """Shade each cell of `GRID` by class. `scores` runs from −1 for class 0 to +1 for class 1."""
    colors = to_rgba_array(list(CLASS_COLORS))[(scores > 0).astype(int)]
    colors[:, 3] = 0.05 + 0.25 * np.abs(scores).clip(max=1)
    axes.imshow(
        colors.reshape(len(_GRID_VALUES), -1, 4),
        extent=(*FEATURE_LIMITS, *FEATURE_LIMITS),
        origin="lower",
        aspect="auto",
        interpolation="none",
    )


def compute_marker_sizes(weights: NDArray) -> NDArray:
    """Return marker diameters whose areas are proportional to `weights`."""
    return 18 * np.sqrt(weights / weights.mean())


def compute_ring_sizes(marker_sizes: NDArray) -> NDArray:
    return 1.5 * marker_sizes + 5


def draw_samples(
    axes: Axes, x: NDArray, y: NDArray, sizes: ArrayLike = MARKER_SIZE, classes: NDArray = Y
) -> None:
    for x_value, y_value, size, label in zip(
        x, y, np.broadcast_to(sizes, len(x)), classes.astype(int), strict=True
    ):
        canvas.draw_line(
            axes,
            x_value,
            y_value,
            CLASS_COLORS[label],
            0,
            marker=palette.get_class_marker(label),
            markersize=size * _MARKER_SCALES[label],
            markeredgecolor=palette.BACKGROUND,
            clip_on=False,
            zorder=4,
        )


def draw_rings(axes: Axes, mask: NDArray, sizes: ArrayLike = MARKER_SIZE) -> None:
    """Draw a ring around each sample in `mask`, outside its marker of diameter `sizes`."""
    for (x, y), size in zip(X[mask], np.broadcast_to(sizes, len(X))[mask], strict=True):
        canvas.draw_line(
            axes,
            x,
            y,
            palette.FOREGROUND,
            0,
            marker="o",
            markersize=compute_ring_sizes(size),
            markeredgewidth=1.5,
            fillstyle="none",
            clip_on=False,
            zorder=5,
        )


def label_samples(
    axes: Axes,
    values: NDArray,
    format_value: Callable[[float], str],
    stumps: Sequence[Stump],
    sizes: ArrayLike = MARKER_SIZE,
) -> None:
    """Write each of `values` beside its sample in the feature plane, clear of the split lines of `stumps`."""
    splits = {(stump.feature, stump.threshold) for stump in stumps}
    for (x, y), value, size in zip(X, values, np.broadcast_to(sizes, len(X)), strict=True):
        x_offset = 9 * (((0, x - 0.5) in splits) - ((0, x + 0.5) in splits))
        y_offset = size / 2 + 4 if (1, y - 0.5) in splits else -size / 2 - 13
        transform = axes.transData + Affine2D().translate(x_offset, y_offset)
        style = canvas.build_text_style(fontsize=13, ha="center", transform=transform, zorder=6)
        axes.text(x, y, format_value(value), **style)


def draw_split(axes: Axes, stump: Stump, color: str, width: float = 3, **style: object) -> None:
    coordinates = [(stump.threshold, stump.threshold), FEATURE_LIMITS]
    canvas.draw_line(axes, coordinates[stump.feature], coordinates[1 - stump.feature], color, width, **style)
