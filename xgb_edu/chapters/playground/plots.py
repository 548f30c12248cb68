"""Draw the points over the model's prediction at every grid coordinate."""

import json
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from ...engine.record import TrainingRecord
from ...rendering import canvas, palette
from ...rendering.model import to_class_probabilities
from .points import (
    AXIS_LENGTH,
    CANVAS_FULL_MESSAGE,
    CLASSES,
    DIGITS,
    GRID_SIZE,
    GRID_VALUES,
    MAX_POINT_COUNT,
    Points,
    encode_points,
)

CLASS_LABELS = tuple(f"{sign} {name}" for sign, name in zip("●▲■", CLASSES, strict=True))
HALF_PIXEL = AXIS_LENGTH / (GRID_SIZE - 1) / 2  # A grid coordinate is the center of its pixel.


def predict_grid(run: TrainingRecord, rounds: int) -> tuple[NDArray, list[NDArray]]:
    """Return a prediction per cell between thresholds, and per feature the cell of each grid coordinate.

    A leaf is a block of cells. Adding to blocks is much faster than routing each grid point through each tree.
    """
    trees = run.trees[: rounds * run.n_outputs]
    splits = [{node.path: node.split for node in tree.splits} for tree in trees]
    split_points = {(split.feature, split.threshold) for tree in splits for split in tree.values()}
    thresholds = [
        sorted(threshold for feature, threshold in split_points if feature == feature_index)
        for feature_index in range(run.n_features)
    ]
    cell_after_threshold = {
        (feature_index, threshold): cell_index + 1
        for feature_index, feature_thresholds in enumerate(thresholds)
        for cell_index, threshold in enumerate(feature_thresholds)
    }
    margin = np.tile(
        run.base_margin, (*(len(feature_thresholds) + 1 for feature_thresholds in thresholds), 1)
    )
    for tree_index, tree in enumerate(trees):
        output = margin[..., tree_index % run.n_outputs]
        blocks = {"": [slice(None)] * run.n_features}
        for path, split in splits[tree_index].items():
            left, feature_index, cell_index = (
                blocks.pop(path),
                split.feature,
                cell_after_threshold[split.feature, split.threshold],
            )
            right = left.copy()
            left[feature_index], right[feature_index] = (
                slice(left[feature_index].start, cell_index),
                slice(cell_index, left[feature_index].stop),
            )
            blocks[path + "L"], blocks[path + "R"] = left, right
        for path, block in blocks.items():
            output[tuple(block)] += tree.nodes[path].value
    cells = [
        np.searchsorted(np.array(feature_thresholds, np.float32), GRID_VALUES.astype(np.float32), "right")
        for feature_thresholds in thresholds
    ]
    return run.loss.link(margin.reshape(-1, run.n_outputs)).reshape(margin.shape), cells


def draw_model(axes: Axes, points: Points, run: TrainingRecord, rounds: int) -> None:
    cell_predictions, cells = predict_grid(run, rounds)
    if run.n_features == 1:
        curve, (y, x) = cell_predictions[cells[0], 0], points[:, 1:].T
        canvas.draw_segments(
            axes, (GRID_VALUES[x], curve[x]), (GRID_VALUES[x], GRID_VALUES[y]), palette.G + "88", 1.5
        )
        canvas.draw_line(
            axes,
            (GRID_VALUES[:, None] + [-HALF_PIXEL, HALF_PIXEL]).ravel(),
            curve.repeat(2),
            palette.ACCENT,
            3,
            zorder=3,
        )
        return
    probabilities = to_class_probabilities(cell_predictions.reshape(-1, run.n_outputs))
    colors = np.array(
        [to_rgb(palette.get_class_color(class_index)) for class_index in np.unique(points[:, 0])]
    )
    uniform_probability = 1 / len(colors)
    confidence = ((probabilities.max(axis=1) - uniform_probability) / (1 - uniform_probability)).clip(0, 1)
    rgba = (255 * np.column_stack([colors[probabilities.argmax(axis=1)], 0.4 * confidence**0.6])).astype(
        np.uint8
    )
    pixels = rgba.reshape(*cell_predictions.shape[:2], 4).swapaxes(0, 1).take(cells[1], 0).take(cells[0], 1)
    axes.imshow(
        pixels,
        extent=(-HALF_PIXEL, AXIS_LENGTH + HALF_PIXEL) * 2,
        origin="lower",
        aspect="auto",
        interpolation="none",
    )


def draw_points(axes: Axes, points: Points, is_classification: bool) -> None:
    (y, x), size = GRID_VALUES[points[:, 1:].T], 10 if axes.bbox.width > 400 else 7
    axes.set(xlim=(-HALF_PIXEL, AXIS_LENGTH + HALF_PIXEL), ylim=(-HALF_PIXEL, AXIS_LENGTH + HALF_PIXEL))
    if not is_classification:
        canvas.draw_points(axes, x, y, palette.MUTED, size, clip_on=False)
        canvas.set_labels(axes, "y", x="x")
        canvas.draw_legend(
            axes, [("● points", palette.MUTED), ("│ residuals", palette.G), ("─ model", palette.ACCENT)]
        )
        return
    present_classes = np.unique(points[:, 0]).tolist()
    for class_index in present_classes:
        mask = points[:, 0] == class_index
        canvas.draw_line(
            axes,
            x[mask],
            y[mask],
            palette.get_class_color(class_index),
            0,
            linestyle="",
            clip_on=False,
            marker=palette.get_class_marker(class_index),
            markersize=size,
            markeredgecolor=palette.FOREGROUND,
            markeredgewidth=0.7,
        )
    canvas.set_labels(axes, "x2", x="x1")
    canvas.draw_legend(
        axes,
        [
            (CLASS_LABELS[class_index], palette.get_class_color(class_index))
            for class_index in present_classes
        ],
    )


def build_sketch_attribute(axes: Axes, points: Points, key: str, tool: str) -> str:
    """Return the attribute that lets sketch.js edit the points. `tool` is a class index or "erase"."""
    sketch = {
        "key": key,
        "text": encode_points(points),
        "tool": tool,
        "digits": DIGITS,
        "places": GRID_SIZE,
        "most": MAX_POINT_COUNT,
        "full": f"{CANVAS_FULL_MESSAGE} Erase some first.",
        "corners": canvas.to_pixels(axes, [0, AXIS_LENGTH], [0, AXIS_LENGTH]).tolist(),
    }
    return f' data-sketch="{escape(json.dumps(sketch))}"'
