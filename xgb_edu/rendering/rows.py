"""Plots for the steps other than splits: base score, gradients, leaf and update."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..analysis import Lesson
from ..engine import formulas
from ..engine.metrics import compute_mean_loss
from ..engine.node import Node
from ..engine.params import Params
from ..engine.record import TrainingRecord
from ..formatting.names import shorten_text
from ..formatting.notation import symbols
from ..formatting.numbers import format_number
from . import canvas, palette
from .feature_axis import FeatureAxis
from .formulas import compute_unbounded_weight, is_weight_clipped
from .model import CURVE_POINT_COUNT
from .names import format_class_name, get_residual_name
from .selection import find_unsampled_rows
from .split import DEFAULT_SIZE, FigureSize, create_stacked_axes


def plot_base_score(lesson: Lesson, size: FigureSize) -> Figure:
    """Plot the target's distribution, and the mean loss of each constant initial margin."""
    run, classes = lesson.run, lesson.dataset.classes
    y = run.train.y
    figure, top, bottom = create_stacked_axes(size)
    if classes:
        sizes = np.bincount(y.astype(int), minlength=len(classes))
        top.bar(
            range(len(classes)),
            sizes,
            color=[palette.get_class_color(class_index) for class_index in range(len(classes))],
        )
        labeled_classes = range(len(classes) if len(classes) <= 8 else 0)
        top.set_xticks(
            labeled_classes,
            [format_class_name(lesson, class_index, 32 // len(classes)) for class_index in labeled_classes],
            parse_math=False,
        )
        canvas.set_labels(top, "Rows in each class")
    else:
        counts, edges = np.histogram(y.astype(float), 24, canvas.compute_limits(y, 0.02))
        top.stairs(counts, edges, fill=True, color=palette.MUTED)
        top.axvline(run.base_score[0], color=palette.ACCENT, linewidth=2)
        canvas.set_labels(top, f"Rows by {shorten_text(lesson.dataset.target, 28)}")
    canvas.use_integer_ticks(top, "y")

    start, has_link = float(run.base_margin[0]), bool(classes or run.loss.link_latex)
    grid = np.linspace(
        *((start - 3, start + 3) if has_link else canvas.compute_limits(np.append(y, [start]), 0.02)), 41
    )
    losses = _compute_constant_losses(run, grid)
    # A typed loss can grow very large or overflow within y's range, so narrow the grid until its minimum is
    # visible.
    for _ in range(20):
        if np.abs(losses - run.train_loss[0]).max() <= 1000 * max(abs(run.train_loss[0]), 1):
            break
        grid = start + np.linspace(-1, 1, 41) * np.ptp(grid) / 6
        losses = _compute_constant_losses(run, grid)
    bottom.plot(grid, losses, color=palette.FOREGROUND, linewidth=2)
    canvas.draw_points(bottom, [start], [run.train_loss[0]], palette.ACCENT, 12)
    class_suffix = f" for {format_class_name(lesson, 0, 16)}" if run.n_outputs > 1 else ""
    canvas.set_labels(
        bottom,
        "Mean loss",
        x=f"constant {'margin' if has_link else 'prediction'}{class_suffix or ' for all rows'}",
    )
    canvas.draw_legend(bottom, [("● base score", palette.ACCENT)])
    return figure


def _compute_constant_losses(run: TrainingRecord, grid: NDArray) -> NDArray:
    """Return the mean loss with every row's first margin set to each value of `grid`."""
    margins, losses = run.margins[0].astype(float), []
    with np.errstate(all="ignore"):
        for margin in grid:
            margins[:, 0] = margin
            losses.append(compute_mean_loss(run.loss, run.train.y, margins, run.weights.train))
    return np.array(losses)


def plot_gradients(
    lesson: Lesson, tree: int, feature: int, size: FigureSize = DEFAULT_SIZE, always_plot_h: bool = False
) -> Figure:
    """Plot g and h. Unless `always_plot_h` is set, a constant h is stated in the legend instead."""
    axis = FeatureAxis(lesson, feature, lesson.run.drawn_rows(tree), find_unsampled_rows(lesson, tree, ""))
    g, h = lesson.run.gradients(tree)
    if np.ptp(h) or always_plot_h:
        figure, top, bottom = create_stacked_axes(size)
        axis.configure_axes(bottom, labeled=True)
        axis.plot_values(bottom, h, palette.H)
        canvas.set_labels(bottom, axis.format_title("h"))
    else:
        figure, top = canvas.create_plot(*size)
        canvas.draw_legend(top, [(f"h = {format_number(h[0])} for every row", palette.H)])
    axis.configure_axes(top, labeled=len(figure.axes) == 1)
    axis.plot_values(top, g, palette.G, gid="move-g")
    title_suffix = " (faint: not sampled)" if len(axis.background_rows) else ""
    canvas.set_labels(top, axis.format_title("g") + title_suffix)
    return figure


def plot_residuals(lesson: Lesson, tree: int, leaf: str | None, feature: int, size: FigureSize) -> Figure:
    """Plot the residuals. If `leaf` is a path, highlight its rows and draw its value."""
    run, all_rows = lesson.run, np.arange(len(lesson.run.train.y))
    rows = all_rows if leaf is None else run.rows(tree, leaf)
    axis = FeatureAxis(lesson, feature, rows, np.setdiff1d(all_rows, rows))
    figure, axes = canvas.create_plot(*size)
    axis.configure_axes(axes, labeled=True)
    heights, plotted_rows = axis.compute_y(-run.gradients(tree)[0]), canvas.downsample_indices(len(all_rows))
    if not axis.uses_bars:
        x = axis.compute_x(plotted_rows)
        canvas.draw_segments(
            axes,
            (x, 0),
            (x, heights[plotted_rows]),
            palette.G + "66",
            axis.marker_size / 4,
            gid="move-sticks",
        )
        axis.draw_rows(
            axes, heights, palette.G if leaf is None else palette.MUTED + "55", plotted_rows, gid="move-rows"
        )
    if leaf is None:
        # Use as many points as the model's curve, so that the frontend can interpolate between the two.
        x = np.linspace(axis.low, axis.high, CURVE_POINT_COUNT)
        canvas.draw_line(axes, x, np.zeros(CURVE_POINT_COUNT), palette.ACCENT, 2.2, gid="move-model")
    if leaf is not None or axis.uses_bars:
        axis.draw_rows(axes, heights, palette.G, gid="rows-leaf")
    # All rounds share the first round's scale, which shows the residuals shrinking.
    initial_residuals = -run.gradients(lesson.get_output_index(tree))[0]
    axis.finalize_axes(
        axes, heights, extra_y=() if axis.uses_bars else (initial_residuals.min(), initial_residuals.max())
    )
    # With h = 1, a leaf's value is on the residuals' scale.
    is_same_scale = (run.gradients(tree)[1] == 1).all()
    if leaf is not None and len(rows) and is_same_scale:
        node, x_range = run.node(tree, leaf), axis.compute_x(rows)
        x_range = np.array([x_range.min(), x_range.max()]) + np.array([-0.03, 0.03]) * (axis.high - axis.low)
        canvas.draw_line(axes, x_range, [node.weight] * 2, palette.FOREGROUND, 1.5, linestyle="--")
        canvas.draw_line(axes, x_range, [node.value] * 2, palette.ACCENT, 3)
        weight_label, value_label = (
            f"╌ leaf weight: {format_number(node.weight)}",
            f"━ leaf value: {format_number(node.value)}",
        )
        canvas.draw_legend(axes, [(weight_label, palette.FOREGROUND), (value_label, palette.ACCENT)])
    canvas.set_labels(axes, axis.format_title(get_residual_name(lesson)))
    return figure


def plot_update(lesson: Lesson, tree: int, feature: int, size: FigureSize) -> Figure:
    """Plot g before and after the round's update."""
    run, (figure, axes) = lesson.run, canvas.create_plot(*size)
    axis = FeatureAxis(lesson, feature, np.arange(len(run.train.y)))
    axis.configure_axes(axes, labeled=True)
    g_before = axis.compute_y(run.gradients(tree)[0])
    gradients = run.loss.gradients(run.train.y, run.margins[lesson.get_round_index(tree) + 1])
    g_after = run.weights.scale_gradients(*gradients)[0][:, lesson.get_output_index(tree)]
    axis.draw_rows(axes, g_before, palette.MUTED + "66")
    axis.draw_rows(axes, axis.compute_y(g_after), palette.G)
    axis.finalize_axes(axes, axis.compute_y(g_after), extra_y=(g_before.min(), g_before.max()))
    canvas.set_labels(axes, axis.format_title("g"))
    canvas.draw_legend(axes, [("● before", palette.MUTED), ("● after", palette.G)])
    return figure


def plot_leaf(lesson: Lesson, tree: int, path: str, feature: int, size: FigureSize = DEFAULT_SIZE) -> Figure:
    """Plot the leaf's rows among all rows, and the parabola whose vertex is T*."""
    run, rows = lesson.run, lesson.run.rows(tree, path)
    figure, top, bottom = create_stacked_axes(size)
    axis = FeatureAxis(lesson, feature, rows, np.setdiff1d(np.arange(len(run.train.y)), rows))
    axis.configure_axes(top, labeled=True)
    top.set_xlabel("")
    axis.plot_values(top, run.gradients(tree)[0], palette.G)
    canvas.set_labels(
        top,
        f"{axis.format_title('g')}, by {lesson.dataset.short_names(lesson.dataset.features[feature].column, 20)}",
    )
    if not axis.uses_bars:
        canvas.draw_legend(top, [("● in this leaf", palette.G)])
    _draw_parabola(bottom, run.node(tree, path), run.params)
    return figure


def _draw_parabola(axes: Axes, node: Node, params: Params) -> None:
    vertex = compute_unbounded_weight(node, params) if is_weight_clipped(node, params) else node.weight
    radius = max(abs(vertex), abs(vertex - node.weight)) or 1.0
    grid = vertex + np.linspace(-1.4, 1.4, 57) * radius
    if vertex != node.weight:
        axes.axvspan(
            node.weight, grid[-1 if vertex > node.weight else 0], color=palette.MUTED, alpha=0.2, linewidth=0
        )
        canvas.draw_legend(axes, [("▒ out of bounds", palette.MUTED)])
    marked_values = np.array([node.weight, node.value])
    curve, heights = (
        formulas.evaluate_leaf_objective(node.G, node.H, T, params.root_params) for T in (grid, marked_values)
    )
    axes.plot(grid, curve, color=palette.FOREGROUND, linewidth=2)
    canvas.draw_zero_line(axes)
    value_offset = (22 if node.weight >= 0 else -22, 2)
    if vertex != node.weight:  # The two points are then close together.
        value_offset = 0, -20
    labels = (
        (symbols.optimal_weight, palette.FOREGROUND, (0, 10)),
        (f"η·{symbols.optimal_weight}", palette.ACCENT, value_offset),
    )
    for (name, color, offset), T, height in zip(labels, marked_values, heights, strict=True):
        canvas.draw_points(axes, [T], [height], color, 11)
        style = canvas.build_text_style(color=color, ha="center")
        axes.annotate(name, (T, height), offset, textcoords="offset points", **style)
    axes.set_ylim(canvas.compute_limits(curve, 0.09))
    weight = symbols.weight
    l1_term = f" + α|{weight}|" if params.reg_alpha else ""
    canvas.set_labels(axes, f"G·{weight} + ½(H + λ)·{weight}²{l1_term}", x=f"leaf weight {weight}")
