"""Plot a model's predictions on its data, and its loss per round."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_hex, to_rgb
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from ..analysis import Lesson
from ..engine.early_stopping import get_stopping_metric
from ..formatting.names import shorten_text
from ..formatting.numbers import format_count
from . import canvas, palette
from .names import format_class_name, format_feature_name

WIDTH, HEIGHT = 300, 200
GRID_SIZE, CURVE_POINT_COUNT = 100, 400  # Points per side of a 2D grid, and along a curve.


def to_class_probabilities(predictions: NDArray) -> NDArray:
    """Return shape (n_rows, n_classes), also if `predictions` holds only the positive class."""
    columns = predictions.reshape(len(predictions), -1)
    return np.column_stack([1 - columns, columns]) if columns.shape[1] == 1 else columns


def find_single_feature(lesson: Lesson) -> int | None:
    """Return the only feature that the model splits on, or None if there are several or it is categorical."""
    run, features = lesson.run, set[int]()
    for tree in run.trees:
        nodes = tree.arrays.nodes
        features.update(nodes["feature"][nodes["left"] > 0].tolist())
        if len(features) > 1:
            return None
    if not features:
        return 0 if run.n_features == 1 and not run.categories else None
    (feature,) = features
    return None if feature in run.categories else feature


def has_two_numeric_features(lesson: Lesson) -> bool:
    return lesson.run.n_features == 2 and not lesson.run.categories


def build_grid_1d(lesson: Lesson, feature: int, n_points: int) -> NDArray:
    X = np.zeros((n_points, lesson.run.n_features))
    X[:, feature] = np.linspace(*canvas.compute_limits(lesson.run.train.X[:, feature]), n_points)
    return X


def build_grid_2d(lesson: Lesson, n_points: int) -> NDArray:
    """Return the pixel centers of an `n_points` × `n_points` grid, in row-major order from the bottom."""
    centers = (np.arange(n_points) + 0.5) / n_points
    grid = np.meshgrid(
        *(low + centers * (high - low) for low, high in map(canvas.compute_limits, lesson.run.train.X.T))
    )
    return np.column_stack([coordinates.ravel() for coordinates in grid])


class ModelPlot(NamedTuple):
    figure: Figure
    axes: Axes


def plot_model(lesson: Lesson, rounds: int, width: float = WIDTH, height: float = HEIGHT) -> ModelPlot:
    """Plot a fitted curve for one feature, decision regions for two, or each row's prediction for more."""
    run = lesson.run
    feature = find_single_feature(lesson)
    has_wide_labels = (
        feature is None and not has_two_numeric_features(lesson) and bool(lesson.dataset.classes)
    )
    figure, axes = canvas.create_plot(width, height, left=76 if has_wide_labels else 58)
    rows = canvas.downsample_indices(len(run.train.y))
    if lesson.followed_row is not None:
        rows = np.union1d(rows, [lesson.followed_row])
    title = f"Model after {format_count(rounds, 'round')}"
    figure.text(0.02, 1 - 16 / height, title, weight="bold", **canvas.TEXT_STYLE)
    if len(rows) < len(run.train.y):
        canvas.draw_legend(axes, [(f"{len(rows)} rows shown", palette.MUTED)])
    if feature is not None:
        _draw_fitted_curve(axes, lesson, rounds, rows, feature)
    elif has_two_numeric_features(lesson):
        _draw_decision_regions(axes, lesson, rounds, rows)
    elif lesson.dataset.classes:
        _draw_true_class_probabilities(axes, lesson, rounds, rows)
    else:
        _draw_predicted_vs_actual(axes, lesson, rounds, rows)
    return ModelPlot(figure, axes)


def _mark_rows(axes: Axes, lesson: Lesson, rows: NDArray, x: NDArray, y: NDArray) -> None:
    canvas.register_row_points(axes, lesson.dataset.row_numbers[rows], x, y)
    for index in np.flatnonzero(rows == lesson.followed_row):
        canvas.highlight_point(axes, x[index], y[index])


def _draw_class_points(axes: Axes, x: NDArray, y: NDArray, index: int, n_rows: int) -> None:
    size = canvas.choose_marker_size(n_rows) - 0.5
    color = palette.get_class_color(index)
    axes.plot(x, y, palette.get_class_marker(index), color=color, markersize=size, markeredgewidth=0)


def _draw_fitted_curve(axes: Axes, lesson: Lesson, rounds: int, rows: NDArray, feature: int) -> None:
    run, classes = lesson.run, lesson.dataset.classes
    x, y = run.train.X[rows, feature], run.train.y[rows]
    X = build_grid_1d(lesson, feature, CURVE_POINT_COUNT)
    grid, curve = X[:, feature], run.predict(X, rounds=rounds)
    if not classes:
        size, predictions = (
            canvas.choose_marker_size(len(rows)),
            run.loss.link(run.margins[rounds, rows])[:, 0],
        )
        canvas.draw_segments(axes, (x, predictions), (x, y), palette.G + "66", size / 4, gid="move-sticks")
        canvas.draw_points(axes, x, y, palette.MUTED, size, gid="move-rows")
        canvas.draw_line(axes, grid, curve, palette.ACCENT, 2.2, gid="move-model")
        axes.set_ylim(canvas.compute_limits(np.append(y, curve)))
        name = shorten_text(lesson.dataset.target, 24)
    else:
        for class_index in range(len(classes)):
            height = class_index if len(classes) == 2 else 1.04
            _draw_class_points(
                axes, x[y == class_index], np.full((y == class_index).sum(), height), class_index, len(rows)
            )
            if run.n_outputs > 1:
                axes.plot(
                    grid, curve[:, class_index], color=palette.get_class_color(class_index), linewidth=2
                )
        if run.n_outputs == 1:
            axes.plot(grid, curve, color=palette.ACCENT, linewidth=2.2)
        axes.set_ylim(-0.08, 1.1)
        name = f"p({format_class_name(lesson, 1, 20)})" if len(classes) == 2 else "probability"
    _mark_rows(axes, lesson, rows, x, np.full(len(y), 1.04) if run.n_outputs > 1 else y)
    axes.set_xlim(grid[0], grid[-1])
    canvas.set_labels(axes, x=format_feature_name(lesson, feature), y=name)


def _draw_decision_regions(axes: Axes, lesson: Lesson, rounds: int, rows: NDArray) -> None:
    run, classes = lesson.run, lesson.dataset.classes
    X, y = run.train.X[rows], run.train.y[rows]
    x_limits, y_limits = (canvas.compute_limits(column) for column in run.train.X.T)
    predictions = run.predict(build_grid_2d(lesson, GRID_SIZE), rounds=rounds)
    if classes:
        probabilities = to_class_probabilities(predictions)
        colors = np.array(
            [to_rgb(palette.get_class_color(class_index)) for class_index in range(probabilities.shape[1])]
        )
        uniform_probability = 1 / probabilities.shape[1]
        confidence = (probabilities.max(axis=1) - uniform_probability) / (1 - uniform_probability)
        image = np.column_stack([colors[probabilities.argmax(axis=1)], 0.5 * confidence.clip(0, 1) ** 0.6])
        for class_index in range(len(classes)):
            _draw_class_points(axes, X[y == class_index, 0], X[y == class_index, 1], class_index, len(rows))
        listed_count = len(classes) if len(classes) <= 3 else 2
        legend_entries = [
            (
                f"{'●▲■'[class_index]} {format_class_name(lesson, class_index, 9)}",
                palette.get_class_color(class_index),
            )
            for class_index in range(listed_count)
        ]
        if listed_count < len(classes):
            legend_entries.append((f"and {len(classes) - listed_count} more", palette.FOREGROUND))
        canvas.draw_legend(axes, legend_entries, y_offset=-9)
    else:
        normalize, viridis = Normalize(y.min(), y.max()), colormaps["viridis"]
        levels = (np.asarray(normalize(y)) * 7).round() / 7
        for level in np.unique(levels):
            x1, x2 = X[levels == level].T
            canvas.draw_points(
                axes, x1, x2, to_hex(viridis(float(level))), canvas.choose_marker_size(len(rows))
            )
        image = viridis(normalize(predictions), alpha=0.55)
        canvas.draw_legend(
            axes,
            [(f"yellow: high {shorten_text(lesson.dataset.target, 16)}", palette.FOREGROUND)],
            y_offset=-9,
        )
    _mark_rows(axes, lesson, rows, X[:, 0], X[:, 1])
    pixels = (image.reshape(GRID_SIZE, GRID_SIZE, 4) * 255).astype(np.uint8)
    axes.imshow(pixels, extent=(*x_limits, *y_limits), origin="lower", aspect="auto", interpolation="none")
    legend_height = 16 / axes.bbox.height * (y_limits[1] - y_limits[0])
    axes.set(xlim=x_limits, ylim=(y_limits[0], y_limits[1] + legend_height))
    canvas.set_labels(axes, x=format_feature_name(lesson, 0), y=format_feature_name(lesson, 1, 24))


def _draw_true_class_probabilities(axes: Axes, lesson: Lesson, rounds: int, rows: NDArray) -> None:
    """Draw each row's predicted probability of its true class, which training increases."""
    run, n_classes = lesson.run, len(lesson.dataset.classes)
    y = run.train.y[rows].astype(int)
    probabilities = to_class_probabilities(run.loss.link(run.margins[rounds, rows]))
    true_probabilities, is_misclassified = (
        probabilities[np.arange(len(y)), y],
        probabilities.argmax(axis=1) != y,
    )
    heights = y + np.random.default_rng(0).uniform(-0.33, 0.33, len(y))
    for class_index in range(n_classes):
        mask = (y == class_index) & ~is_misclassified
        canvas.draw_points(
            axes,
            true_probabilities[mask],
            heights[mask],
            palette.get_class_color(class_index),
            canvas.choose_marker_size(len(rows)),
        )
    axes.plot(
        true_probabilities[is_misclassified],
        heights[is_misclassified],
        "x",
        color=palette.MUTED,
        markersize=5,
    )
    _mark_rows(axes, lesson, rows, true_probabilities, heights)
    labeled_classes = range(0, n_classes, 1 + n_classes // 13)
    axes.set_yticks(
        labeled_classes,
        [format_class_name(lesson, class_index, 10) for class_index in labeled_classes],
        parse_math=False,
    )
    axes.set(xlim=(-0.02, 1.03), ylim=(n_classes - 0.5, -0.5 - 16 / axes.bbox.height * n_classes))
    canvas.set_labels(axes, x="probability of the true class")
    canvas.draw_legend(
        axes, [(f"× {is_misclassified.sum():,} of {len(y):,} misclassified", palette.FOREGROUND)], y_offset=-9
    )


def _draw_predicted_vs_actual(axes: Axes, lesson: Lesson, rounds: int, rows: NDArray) -> None:
    y, predictions = lesson.run.train.y[rows], lesson.run.loss.link(lesson.run.margins[rounds, rows])[:, 0]
    canvas.draw_points(axes, y, predictions, palette.ACCENT, canvas.choose_marker_size(len(rows)))
    _mark_rows(axes, lesson, rows, y, predictions)
    # The margin estimates y only if g is 0 there. Under a typed Poisson loss it estimates ln y and needs its
    # own scale.
    with np.errstate(all="ignore"):
        is_on_y_scale = bool(lesson.run.loss.link_latex) or np.allclose(
            lesson.run.loss.gradients(y, y[:, None])[0], 0, atol=1e-4
        )
    limits = canvas.compute_limits(np.append(y, predictions) if is_on_y_scale else y)
    if is_on_y_scale:
        axes.plot(limits, limits, "--", color=palette.MUTED, linewidth=1)
    axes.set(
        xlim=limits, ylim=limits if is_on_y_scale else canvas.compute_limits(lesson.run.margins[:, rows])
    )
    canvas.set_labels(
        axes,
        x=f"actual {shorten_text(lesson.dataset.target, 24)}",
        y="predicted" if is_on_y_scale else "margin ŷ",
    )


class PlotRegion(NamedTuple):
    """The data region of a curve or decision-region plot, used to overlay a node's outline."""

    features: tuple[int, ...]  # The x feature and, optionally, the y feature.
    data_limits: NDArray  # Shape (2, 2): the lower and upper limit of each axis.
    pixel_limits: NDArray  # The same limits in SVG coordinates.
    size: tuple[float, float]

    @classmethod
    def from_axes(cls, lesson: Lesson, axes: Axes) -> PlotRegion | None:
        feature = find_single_feature(lesson)
        if feature is None and not has_two_numeric_features(lesson):
            return None
        values = np.reshape(axes.images[0].get_extent() if axes.images else axes.axis(), (2, 2))
        features = (0, 1) if feature is None else (feature,)
        return cls(features, values, canvas.to_pixels(axes, *values).T, axes.figure.bbox.size)

    def _to_pixels(self, feature: int, thresholds: ArrayLike) -> NDArray:
        axis = self.features.index(feature)
        return np.round(np.interp(thresholds, self.data_limits[axis], self.pixel_limits[axis]), 1)  # type: ignore[arg-type]

    def compute_bounds(self, lesson: Lesson, tree: int, path: str) -> NDArray:
        bounds = self.pixel_limits.copy()
        for depth, side in enumerate(path):
            feature, threshold, *_ = lesson.run.node(tree, path[:depth]).split
            bounds[self.features.index(feature), int(side == "L")] = self._to_pixels(feature, threshold)
        return bounds

    def build_split_paths(self, bounds: NDArray, feature: int, thresholds: ArrayLike) -> list[str]:
        """Return an SVG path across `bounds` for each of `thresholds`."""
        (left, right), (bottom, top) = bounds.tolist()
        is_vertical = feature == self.features[0]
        return [
            f"M{pixel} {top}V{bottom}" if is_vertical else f"M{left} {pixel}H{right}"
            for pixel in self._to_pixels(feature, thresholds).tolist()
        ]

    def render_overlay(self, bounds: NDArray, split_path: str) -> str:
        (left, right), (bottom, top) = bounds.tolist()
        return (
            f'<svg viewBox="0 0 {self.size[0]:g} {self.size[1]:g}" aria-hidden="true" fill="none"><g id="move-region">'
            f'<path d="M{left} {top}H{right}V{bottom}H{left}z" stroke="currentColor" stroke-width="1.5" stroke-dasharray="5 3"/>'
            f'</g><path class="cut" d="{split_path}" stroke="{palette.ACCENT}" stroke-width="3"/></svg>'
        )


def plot_loss(
    lesson: Lesson, rounds: int, width: float = WIDTH, height: float = HEIGHT, greedy: Lesson | None = None
) -> Figure:
    """Plot the losses up to `rounds`, with limits that fit all rounds. `greedy` is the lesson without forced
    splits.
    """
    run = lesson.run
    figure, axes = canvas.create_plot(width, height, left=52)
    curves = [("─ training", run.train_loss, palette.FOREGROUND, "-")]
    if run.held_out:
        curves.append(("╌ validation", run.held_out_loss, palette.HELD_OUT, "--"))
    if greedy:
        curves.insert(0, ("┄ greedy", greedy.run.train_loss, palette.MUTED, ":"))
    for _, losses, color, linestyle in curves:
        visible_losses = losses[: rounds + 1]
        canvas.draw_line(axes, np.arange(len(visible_losses)), visible_losses, color, linestyle=linestyle)
        canvas.draw_points(axes, [rounds], visible_losses[-1:], color, 8)
    all_losses = np.concatenate([*(losses for _, losses, _, _ in curves), [0]])
    axes.set(xlim=canvas.compute_limits([0, run.n_rounds], 0.04), ylim=canvas.compute_limits(all_losses))
    canvas.use_integer_ticks(axes)
    if run.params.early_stopping_rounds and run.best_round and rounds >= run.best_round:
        metric = get_stopping_metric(run.loss, run.params)
        axes.axvline(run.best_round, color=palette.HELD_OUT, linewidth=1)
        axes.text(
            run.best_round,
            0.8,
            f"best {metric} " if metric else "best ",
            ha="right",
            transform=axes.get_xaxis_transform(),
            **canvas.TEXT_STYLE,
        )
    canvas.set_labels(axes, "Loss" if greedy else "Mean loss", x="round")
    canvas.draw_legend(axes, [(name, color) for name, _, color, _ in curves])
    return figure
