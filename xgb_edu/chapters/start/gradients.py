"""Scenes that restate leaves and gains in XGBoost's notation, one symbol at a time: g, G, h, H and λ."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from ...engine.node import Node
from ...formatting.latex import to_latex, to_latex_operand
from ...formatting.notation import format_gain, is_paper_notation, latex_symbols, symbols
from ...formatting.numbers import format_number
from ...rendering import apartments, canvas, marks, palette
from ...rendering.apartments import format_integer, format_signed
from ...scenes import Panels, SceneContext
from .common import (
    FULL_HEIGHT,
    ONE_FORMULA_HEIGHT,
    THRESHOLDS,
    TWO_FORMULA_HEIGHT,
    compute_side_colors,
    create_side_axes,
    draw_reference_steps,
    draw_residual_plot,
    draw_residual_squares,
    draw_threshold_line,
    format_gain_formula,
    format_markup,
    format_sum,
    format_sum_of_squares,
)
from .models import AREA, RENT, train_unshrunk, train_with_forced_split

PREDICTIONS = range(100, 1101, 50)
UNBALANCED_THRESHOLD = 45.0  # This threshold leaves few apartments on one side.


def _draw_loss_parabola(axes: Axes, grid: NDArray, targets: NDArray, prediction: float) -> None:
    """Draw the total loss of `targets` over `grid`, and its tangent at `prediction`."""
    losses = np.sum((targets - grid[:, None]) ** 2, axis=1) / 2
    loss, slope = np.sum((targets - prediction) ** 2) / 2, np.sum(prediction - targets)
    axes.set(xlim=grid[[0, -1]], ylim=(-0.1 * losses.max(), 1.1 * losses.max()))
    tangent_offsets = np.ptp(grid) * np.array([-0.14, 0.14])
    canvas.draw_line(axes, grid, losses, palette.FOREGROUND, gid="move-bowl")
    canvas.draw_line(
        axes,
        prediction + tangent_offsets,
        loss + slope * tangent_offsets,
        palette.ACCENT,
        3,
        gid="move-tangent",
    )
    canvas.draw_points(axes, prediction, loss, palette.ACCENT, 14, gid="move-here", zorder=5)
    label = f"slope = {format_integer(slope)}"  # The label goes inside the parabola, clear of the lines.
    apartments.draw_label(
        axes, prediction, loss, label, palette.ACCENT, 32, -105 if slope > 0 else 8 if slope < 0 else 0
    )


def _plot_gradients(context: SceneContext, height: float, colors: ArrayLike = palette.MUTED) -> Axes:
    """Plot the residuals of the base score, with each apartment's g in a row above them."""
    g = train_unshrunk(context).run.gradients(0)[0]
    axes = draw_residual_plot(context.create_axes(height=height), -g, colors, limits=(-700, 900))
    axes.set(yticks=range(-500, 501, 250))
    apartments.draw_label(axes, apartments.AREA_EDGES[0], 800, "g", palette.FOREGROUND, 0, -20)
    for area, value in zip(AREA, g, strict=True):
        apartments.draw_label(axes, area, 800, format_signed(value), palette.FOREGROUND, 0)
    return axes


def _format_gain_from_scores(root: Node, leaves: Sequence[Node], lambda_term: str = "") -> str:
    """Return the three scores and the gain in LaTeX. `lambda_term` is appended to each H."""
    left, right, parent = (
        rf"\frac{{{to_latex_operand(node.G)}^2}}{{{to_latex(node.H)}{lambda_term}}}"
        for node in (*leaves, root)
    )
    return format_gain_formula(f"{left} + {right} - {parent}", root.split.gain)


def draw_gradient(context: SceneContext) -> Panels:
    prediction, rent = context.add_slider("prediction", "Prediction", PREDICTIONS, 1000), RENT[0]
    axes, zoom_axes = (
        context.create_axes(0.68, TWO_FORMULA_HEIGHT),
        create_side_axes(context, TWO_FORMULA_HEIGHT),
    )
    _draw_loss_parabola(axes, np.linspace(-100, 1200, 66), RENT[:1], prediction)
    canvas.set_labels(axes, "One sample's loss", x="prediction")
    canvas.draw_points(axes, rent, 0, palette.MUTED, 14, gid="move-flat-0", zorder=4)
    apartments.draw_label(axes, rent, 0, f"actual rent {format_integer(rent)}", palette.FOREGROUND, -16)
    endpoints = np.array([prediction, prediction + 1])
    losses = (endpoints - rent) ** 2 / 2
    loss_change = losses[1] - losses[0]
    zoom_axes.set(
        xlim=(prediction - 0.2, prediction + 1.7),
        ylim=losses.mean() + np.array([-450, 450]),
        xticks=endpoints,
        yticks=[],
    )
    canvas.set_labels(zoom_axes, "Close-up", x="prediction")
    canvas.draw_line(zoom_axes, endpoints[[0, 1, 1]], losses[[0, 0, 1]], palette.MUTED, 1.5, linestyle="--")
    canvas.draw_line(zoom_axes, endpoints, losses, palette.ACCENT, 3)
    canvas.draw_points(zoom_axes, prediction, losses[0], palette.ACCENT, 14)
    apartments.draw_label(
        zoom_axes, prediction + 0.5, losses[0], "+1", palette.FOREGROUND, -13 * np.sign(loss_change)
    )
    apartments.draw_label(
        zoom_axes,
        prediction + 1,
        losses.mean(),
        ("+" if loss_change > 0 else "") + format_number(loss_change),
        palette.FOREGROUND,
        0,
        6,
    )
    return Panels(
        [
            context.render_figure(
                axes, "One sample's loss is a parabola with its minimum at the actual rent", x="prediction"
            ),
            context.render_figure(zoom_axes, "The change in its loss as the prediction rises by 1"),
        ],
        format_markup(
            "Raising the prediction by 1 changes this sample's loss by about {}. That rate of change is "
            "the slope, or derivative, of the curve. It is called the sample's *gradient*, written *g*.",
            format_signed(prediction - rent),
        ),
        "Consider only the smallest apartment. The curve shows its loss for every possible "
        "prediction. Drag the orange dot along the curve.",
        [
            rf"\text{{prediction {format_integer(endpoint)}:}} \quad \text{{loss}} = "
            rf"({format_integer(rent)} - {to_latex(endpoint)})^2 \div 2 = {to_latex(value, 9)}"
            for endpoint, value in zip(endpoints, losses, strict=True)
        ],
    )


def draw_gradient_descent(context: SceneContext) -> Panels:
    return Panels(
        [
            context.render_figure(
                _plot_gradients(context, FULL_HEIGHT),
                "Each apartment's residual from the base score, below its gradient g",
            )
        ],
        format_markup(
            "Each residual equals −g, so it points in the direction that lowers the sample's loss. Moving "
            "the predictions in that direction is called *gradient descent*. Doing so by adding trees is "
            "called *gradient boosting*."
        ),
        "The figure shows each apartment's residual from the base score, with its gradient g in the "
        "top line. Compare their signs.",
        note=format_markup(
            "Other tasks, such as predicting yes or no, define a sample's loss differently. Each tree is then "
            "still fitted to −g, which is called the *pseudo-residual*."
        ),
    )


def draw_gradient_sum(context: SceneContext) -> Panels:
    run = train_unshrunk(context).run
    threshold, node = run.node(0, "").split.threshold, run.node(0, "L")
    axes = _plot_gradients(context, ONE_FORMULA_HEIGHT, compute_side_colors(AREA, threshold))
    draw_threshold_line(axes, threshold)
    return Panels(
        [context.render_figure(axes, "The gradients of the samples in tree 1's left leaf")],
        format_markup(
            "The sum of the leaf's gradients, written *G*, is the slope of its total loss. Raising all {} "
            "predictions by 1 would raise the total loss by about {}, so this leaf should lower its "
            "predictions.",
            node.n_rows,
            format_integer(node.G),
        ),
        format_markup(
            "A leaf adds the same number to the predictions of all its samples. Consider tree 1's left leaf, "
            "whose samples are blue. The sum of their losses is the leaf's *total loss*."
        ),
        [f"G = {format_sum(run.gradients(0)[0][run.rows(0, 'L')])} = {to_latex(node.G)}"],
    )


def draw_hessian(context: SceneContext) -> Panels:
    run, axes = train_unshrunk(context).run, context.create_axes(height=ONE_FORMULA_HEIGHT)
    node, predictions = run.node(0, "L"), run.base_margin[0] + np.arange(-3, 2)
    g = predictions - RENT[0]
    axes.set(
        xlim=canvas.compute_limits(predictions, 0.12),
        ylim=canvas.compute_limits(g, 0.2),
        xticks=predictions,
        yticks=g,
    )
    canvas.set_labels(axes, "The smallest apartment's gradient g", x="prediction")
    canvas.draw_line(axes, predictions, g, palette.MUTED, 1.5, linestyle="--", drawstyle="steps-post")
    canvas.draw_line(axes, predictions, g, palette.FOREGROUND)
    canvas.draw_points(axes, predictions, g, palette.FOREGROUND, 12)
    for x, y in zip(predictions[1:], g[1:], strict=True):
        apartments.draw_label(axes, x, y - 0.5, "h = 1", palette.H, 0, 5)
    return Panels(
        [context.render_figure(axes, "The gradient g rises by 1 whenever the prediction rises by 1")],
        format_markup(
            "The sum of the Hessians in a leaf is written *H*. Here each sample's loss is half of its "
            "squared error, so every h is 1 and H equals the number of samples in the leaf."
        ),
        format_markup(
            "When a prediction rises by 1, its gradient g also rises by 1. This rate of change is the "
            "second derivative of the sample's loss. It is called the *Hessian*, written *h*."
        ),
        [
            r"\text{for the samples in the left leaf: } "
            f"H = {format_sum(run.gradients(0)[1][run.rows(0, 'L')])} = {to_latex(node.H)}"
        ],
        note="With a yes-or-no target, h differs from sample to sample. G gives the direction of a leaf's "
        "correction, and H will help determine its size.",
    )


def draw_leaf_weight(context: SceneContext) -> Panels:
    run = train_unshrunk(context).run
    node, g = run.node(0, "L"), run.gradients(0)[0][run.rows(0, "L")]
    leaf_weight, axes = (
        context.add_slider("value", f"Leaf weight {symbols.weight}", range(-600, 101, 50), 0),
        context.create_axes(height=ONE_FORMULA_HEIGHT),
    )
    _draw_loss_parabola(axes, np.linspace(-750, 200, 66), -g.astype(float), leaf_weight)
    canvas.set_labels(
        axes, f"Total loss of the left leaf's {node.n_rows} samples", x=f"leaf weight {symbols.weight}"
    )
    min_loss = np.sum((g + node.weight) ** 2) / 2
    canvas.draw_points(axes, node.weight, min_loss, palette.FOREGROUND, 10)
    apartments.draw_label(
        axes, node.weight, min_loss, f"lowest at {format_integer(node.weight)}", palette.FOREGROUND, -18
    )
    return Panels(
        [
            context.render_figure(
                axes, "A leaf's total loss is a parabola with its minimum at the mean residual", x="value"
            )
        ],
        format_markup(
            "At weight 0 the slope is G = {}. Lowering the weight by 1 lowers the slope by H = {}, so the "
            "slope reaches 0 at −G/H = {}. This optimal weight equals the leaf's mean residual.",
            *map(format_integer, (node.G, node.H, node.weight)),
        ),
        format_markup(
            "The number that a leaf outputs, before shrinkage, is its *leaf weight*, written {}. Drag the weight "
            "to the point where the slope is 0 and the total loss is lowest.",
            symbols.weight,
        ),
        [
            rf"{latex_symbols.optimal_weight} = \frac{{-G}}{{H}} = \frac{{{to_latex(-node.G)}}}{{{to_latex(node.H)}}} = "
            rf"{to_latex(node.weight)}"
        ],
        note=f"The optimal weight is written {symbols.optimal_weight}. The star means “optimal”, not "
        "multiplication.",
    )


def draw_leaf_score(context: SceneContext) -> Panels:
    run, (width, height) = (
        train_unshrunk(context).run,
        context.compute_figure_size(height=TWO_FORMULA_HEIGHT - 30),
    )
    node, residuals_before = run.node(0, "L"), -run.gradients(0)[0][run.rows(0, "L")]
    residuals_after, axes = residuals_before - node.weight, marks.create_blank_axes(width, height)
    axes.set(xlim=(0, width), ylim=(0, height))
    x = width * (np.arange(len(residuals_before)) + 0.5) / len(residuals_before)
    scale = min(0.9 * x[0] * 2, 0.4 * height) / np.abs(residuals_before).max()
    for name, residuals, baseline in (
        ("before", residuals_before, 0.48 * height),
        ("after", residuals_after, 26),
    ):
        draw_residual_squares(axes, x, residuals, scale, baseline, name)
        apartments.draw_label(
            axes,
            0,
            baseline + scale * np.abs(residuals).max(),
            f"Squared residuals {name} adding the leaf",
            palette.FOREGROUND,
            16,
            2,
        )
    squares_before, squares_after, step_size = (
        format_integer(np.sum(residuals_before**2)),
        format_integer(np.sum(residuals_after**2)),
        format_integer(abs(node.weight)),
    )
    return Panels(
        [
            context.render_figure(
                axes, "The left leaf's squared residuals, before and after its weight is added"
            )
        ],
        format_markup(
            "The optimal weight always lowers this sum by H × weight², here {} × {}². That weight is "
            "−G/H, so the decrease equals G²/H. This quantity is called the leaf's *similarity score*.",
            format_integer(node.H),
            step_size,
        ),
        f"The left leaf lowers its samples' predictions by {step_size}. The sum of their squared "
        f"residuals falls from {squares_before} to {squares_after}, even though one residual grows.",
        [
            rf"\text{{before: }} {format_sum_of_squares(residuals_before)} \qquad \text{{after: "
            rf"}} {format_sum_of_squares(residuals_after)}",
            rf"\text{{similarity score}} = H \times (G / H)^2 = G^2 / H = {to_latex(node.G)}^2 / {to_latex(node.H)} = "
            rf"{format_integer(node.G**2 / node.H)} = {squares_before} - {squares_after}",
        ],
        note="The total loss is half of the sum of squares, so it falls by half of the similarity score.",
    )


def draw_gain_from_sums(context: SceneContext) -> Panels:
    best_threshold = train_unshrunk(context).run.node(0, "").split.threshold
    threshold = context.add_slider("threshold", "Threshold", THRESHOLDS, best_threshold, animated=True)
    run, axes = (
        train_with_forced_split(context, 0, 0, threshold).run,
        _plot_gradients(context, TWO_FORMULA_HEIGHT, compute_side_colors(AREA, threshold)),
    )
    root, left, right = (run.node(0, path) for path in ("", "L", "R"))
    draw_threshold_line(axes, threshold)
    return Panels(
        [
            context.render_figure(
                axes, "Each apartment's residual and gradient, on either side of the split", x="threshold"
            )
        ],
        format_markup(
            "The left leaf has G = {} and H = {}, the right leaf has G = {} and H = {}, and the parent "
            "has G = {} and H = {}. The gain is {}, the same as we found from the squared residuals.",
            *map(format_integer, (left.G, left.H, right.G, right.H, root.G, root.H)),
            format_gain(root.split.gain, gamma=0),
        ),
        "To measure what a split achieves, add the similarity scores of its two leaves. Then subtract the score "
        "of the parent node, which holds all eight samples before the split."
        + (" Half of the result is the gain." if is_paper_notation() else ""),
        [_format_gain_from_scores(root, (left, right))],
        note="The parent's score is 0 here because the base score is the mean rent. At other nodes it is "
        "rarely 0.",
    )


def draw_regularization(context: SceneContext) -> Panels:
    reg_lambda = context.add_slider("lambda", "λ", range(11), 3)
    unregularized_run, run = (
        train_with_forced_split(context, 0, 0, UNBALANCED_THRESHOLD, reg_lambda=float(value)).run
        for value in (0, reg_lambda)
    )
    leaves = run.node(0, "L"), run.node(0, "R")
    values = [node.weight for node in leaves]
    axes = draw_residual_plot(
        context.create_axes(height=TWO_FORMULA_HEIGHT),
        RENT - run.base_margin[0],
        compute_side_colors(AREA, UNBALANCED_THRESHOLD),
        None,
    )
    draw_reference_steps(axes, unregularized_run.trees[0].predict(run.train.X), "with λ = 0")
    apartments.draw_step_function(axes, np.where(AREA < UNBALANCED_THRESHOLD, *values))
    apartments.draw_label(
        axes, UNBALANCED_THRESHOLD - 10, values[0], format_number(values[0]), palette.ACCENT, 14
    )
    apartments.draw_label(
        axes,
        UNBALANCED_THRESHOLD + 10,
        unregularized_run.node(0, "R").weight,
        format_number(values[1]),
        palette.ACCENT,
        14,
    )
    retained_percentages = [f"{node.H / (node.H + reg_lambda):.0%}" for node in leaves]
    leaf_formulas = (
        rf"\text{{{name}}} = \frac{{{to_latex(-node.G)}}}{{{to_latex(node.H)} + {reg_lambda}}} = {to_latex(value)}"
        for name, node, value in zip(("left", "right"), leaves, values, strict=True)
    )
    gain_formula = _format_gain_from_scores(run.node(0, ""), leaves, f" + {reg_lambda}")
    return Panels(
        [
            context.render_figure(
                axes,
                f"Two leaf weights, shrunk toward zero by λ = {reg_lambda}"
                if reg_lambda
                else "Two leaves, with λ = 0",
            )
        ],
        f"The leaf with {leaves[0].n_rows} samples keeps {retained_percentages[0]} of its weight, and "
        f"the leaf with {leaves[1].n_rows} keeps {retained_percentages[1]}. "
        + (
            "The smaller leaf shrinks more. That is useful, because a mean of few samples is less reliable."
            if reg_lambda
            else "With λ = 0, neither weight shrinks. Raise λ to see which shrinks more."
        ),
        format_markup(
            "To reduce overfitting, XGBoost adds a hyperparameter *λ* (“lambda”) to H. Dividing by H + λ "
            "shrinks each leaf weight toward zero, which is a form of *regularization*. Here the split is at {} m².",
            format_integer(UNBALANCED_THRESHOLD),
        ),
        [
            r" \qquad ".join(
                [rf"{latex_symbols.optimal_weight} = \frac{{-G}}{{H + \lambda}}", *leaf_formulas]
            ),
            rf"\text{{similarity score}} = \frac{{G^2}}{{H + \lambda}} \qquad {gain_formula}",
        ],
        note=format_markup(
            "λ also lowers the similarity scores. With λ = 0, this split's gain would be {}.",
            format_gain(unregularized_run.node(0, "").split.gain, gamma=0),
        ),
    )
