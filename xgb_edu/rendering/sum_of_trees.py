"""Plot base + tree 1 + tree 2 + … = model as tiles on a common scale."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..analysis import Lesson
from . import canvas, marks, palette
from .model import build_grid_1d, build_grid_2d, find_single_feature, has_two_numeric_features

MIN_TILE_WIDTH, OPERATOR_WIDTH = 66, 20  # The minimum width of a tile, and the width of an operator.
GRID_SIZE = 32  # Points per side of a 2D grid.


def plot_tree_sum(lesson: Lesson, rounds: int, output: int, width: float, height: float) -> Figure:
    """Plot each tree's contribution over one feature, over two, or else over the rows sorted by prediction."""
    run, feature = lesson.run, find_single_feature(lesson)
    is_2d = feature is None and has_two_numeric_features(lesson)
    if feature is not None:
        X = build_grid_1d(lesson, feature, 80)
    elif is_2d:
        X = build_grid_2d(lesson, GRID_SIZE)
    else:
        rows = canvas.downsample_indices(len(run.train.y), 80)
        X = run.train.X[rows[np.argsort(run.margins[-1, rows, output], kind="stable")]]
    X = X.astype(np.float32)
    contributions = [run.trees[k * run.n_outputs + output].predict(X) for k in range(rounds)]
    max_term_count = max(1, min(7, int((width + OPERATOR_WIDTH) / (MIN_TILE_WIDTH + OPERATOR_WIDTH)) - 2))
    terms = [(f"tree {k * run.n_outputs + output + 1}", values) for k, values in enumerate(contributions)]
    if rounds > max_term_count:  # Merge the excess trees into one tile.
        merge_start = max(0, max_term_count - 2)
        merge_end = rounds - (max_term_count > 1)
        terms[merge_start:merge_end] = [
            (
                f"{merge_end - merge_start} {'more' if merge_start else 'trees'}",
                np.sum(contributions[merge_start:merge_end], axis=0),
            )
        ]
    base = np.full(len(X), run.base_margin[output])
    total_label = "model" if feature is not None or is_2d else "each row"
    tiles = [
        ("base score" if width >= 400 else "base", base),
        *terms,
        (total_label, base + np.sum(contributions, axis=0)),
    ]

    axes = marks.create_blank_axes(width, height)
    tile_width = min(1.6 * height, (width + OPERATOR_WIDTH) / (max_term_count + 2) - OPERATOR_WIDTH - 1)
    all_margins = np.concatenate([run.margins[[0, -1], :, output].ravel(), tiles[-1][1]])
    scale = max(np.abs(all_margins - base[0]).max(), *(np.abs(values).max() for _, values in terms), 1e-9)
    for index, (name, values) in enumerate(tiles):
        left, is_tree = 1 + index * (tile_width + OPERATOR_WIDTH), 0 < index < len(tiles) - 1
        normalized_values = (values - (0 if is_tree else base[0])) / scale
        _draw_tile(axes, normalized_values, (left, left + tile_width, 1, height - 20), is_2d, is_tree)
        axes.text(
            left + tile_width / 2, height - 14, name, ha="center", **canvas.build_text_style(fontsize=13)
        )
        if index:
            operator = "+" if is_tree else "="
            axes.text(
                left - OPERATOR_WIDTH / 2,
                height / 2 - 16,
                operator,
                ha="center",
                **canvas.build_text_style(fontsize=20),
            )
    axes.set(xlim=(0, width), ylim=(0, height))
    return cast(Figure, axes.figure)


def _draw_tile(
    axes: Axes,
    normalized_values: NDArray,
    extent: tuple[float, float, float, float],
    is_2d: bool,
    is_tree: bool,
) -> None:
    """Draw one tile. `normalized_values` range from −1 to 1."""
    left, right, bottom, top = extent
    canvas.draw_line(
        axes, [left, right, right, left, left], [bottom, bottom, top, top, bottom], palette.MUTED, 0.8
    )
    if is_2d:
        negative_color, positive_color = (to_rgb(palette.get_class_color(c)) for c in (0, 1))
        image = np.column_stack(
            [
                np.where(normalized_values[:, None] < 0, negative_color, positive_color),
                np.abs(normalized_values).clip(0, 1) ** 0.6,
            ]
        )
        pixels = (255 * image).astype(np.uint8).reshape(GRID_SIZE, GRID_SIZE, 4)
        axes.imshow(pixels, extent=extent, origin="lower", aspect="auto", interpolation="none")
        return
    heights = (top + bottom) / 2 + 0.46 * (top - bottom) * normalized_values
    canvas.draw_line(
        axes,
        np.linspace(left, right, len(normalized_values)),
        heights,
        palette.FOREGROUND if is_tree else palette.ACCENT,
        2,
    )
