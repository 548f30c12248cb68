"""Scenes on multiclass classification: one tree per class, softmax, its g and h, and decision regions."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...analysis import Lesson
from ...formatting.latex import to_latex
from ...formatting.notation import latex_symbols, symbols
from ...formatting.numbers import find_required_digits, format_count, format_number
from ...rendering import canvas, palette, row_formulas
from ...rendering.model import plot_model
from ...rendering.names import format_class_name
from ...rendering.selection import find_leaf_path
from ...rendering.tree import GrowthState, build_tree_diagram
from ...scenes import Panels, SceneContext
from ...scenes.player_links import link_to_leaf
from ...scenes.unsupported_options import CATEGORIES, INTERACTION, MONOTONE, reject_options
from .figures import render_class_bars, render_tree_grid
from .models import (
    build_derivation_links,
    format_model_note,
    load_multiclass_lesson,
    require_classification_dataset,
    select_next_round,
    select_top_two_features,
)

STEP_MULTIPLES = np.linspace(0, 3, 31)
RELEASE_SECTION = (
    "<p>XGBoost 3.2 to 3.4 uses h = 2p(1 − p) for softmax. XGBoost 3.5 uses h = |p − y| instead.</p>"
)


def draw_class_trees(context: SceneContext) -> Panels:
    lesson = load_multiclass_lesson(context)
    run, tree, row = lesson.run, context.select_tree(lesson), context.select_row(lesson)
    growth = GrowthState.from_finished_tree(run.trees[tree], find_leaf_path(lesson, tree, row))
    description = (
        f"The tree of round {lesson.get_round_index(tree) + 1} for "
        f"{format_class_name(lesson, lesson.get_output_index(tree))}"
    )
    return Panels(
        [render_tree_grid(context, lesson, row, tree)],
        f"With {format_count(run.n_rounds, 'round')} and {run.n_outputs} classes, the model has {len(run.trees):,} trees. "
        "All gradients are computed at the start of a round, so the trees of that round do not depend on each other.",
        "In multiclass classification, each class has its own margin, and every boosting round adds one tree per class. "
        "The bold paths show which leaf the selected row reaches in each tree.",
        note=format_model_note(context, lesson),
        links=[link_to_leaf(context, lesson, tree, row)],
        sections={
            "The framed tree": lambda: context.render_figure(
                build_tree_diagram(lesson, tree, growth), description
            )
        },
    )


def draw_softmax(context: SceneContext) -> Panels:
    lesson = load_multiclass_lesson(context)
    run, round_count, row = lesson.run, context.select_round_count(lesson, 2), context.select_row(lesson)
    true_class, margins = int(run.train.y[row]), run.margins[round_count, row]
    p, top_classes = run.loss.link(margins[None])[0], np.flatnonzero(margins == margins.max())
    loss = run.loss.value(run.train.y[[row]], margins[None].astype(float))[0]
    top_class_text = (
        f"“{format_class_name(lesson, top_classes[0])}” has the highest probability"
        if len(top_classes) == 1
        else "Several classes tie for the highest probability"
    )
    plots = {"Margin ŷ": (margins, run.margins[:, row]), "Probability p": (p, np.ones(1))}
    return Panels(
        render_class_bars(context, lesson, row, round_count, plots),
        Markup(
            "{}, {}. The function from margins to probabilities is the <b>softmax</b>, which generalizes the sigmoid. "
            "The log loss depends only on the probability of the true class c, “{}”."
        ).format(top_class_text, format_number(p.max()), format_class_name(lesson, true_class)),
        "We exponentiate each margin and divide by the total. The resulting probabilities sum to 1, and depend only on "
        "the differences between the margins.",
        [
            rf"{row_formulas.build_link_formula(run, margins, true_class).latex} \qquad "
            rf"{latex_symbols.loss} = {{-\ln}} p_c = {to_latex(loss)}"
        ],
        format_model_note(context, lesson),
    )


def draw_class_gradients(context: SceneContext) -> Panels:
    lesson = load_multiclass_lesson(context)
    run, round_count, row = lesson.run, select_next_round(context, lesson, 2), context.select_row(lesson)
    true_class, g, h = int(run.train.y[row]), run.g[round_count, row], run.h[round_count, row]
    p = run.loss.link(run.margins[round_count, [row]])[0, true_class]
    p_latex = to_latex(
        p,
        find_required_digits(
            lambda p: np.array([p - 1, 2 * p * (1 - p)]), [p], [g[true_class], h[true_class]]
        ).max(),
    )
    if run.loss.uses_bounded_h:
        h_rule, max_h = "uses h = |g| in place of the second derivative", 1.0
        h_formula = rf"|p_c - y_c| = |{p_latex} - 1|"
    else:
        h_rule, max_h = "sets h to twice the second derivative", 0.5
        h_formula = rf"2p_c(1 - p_c) = 2 \times {p_latex}(1 - {p_latex})"
    plots = {"Gradient g": (g, run.g[:, row]), "Hessian h": (h, np.array([max_h]))}
    return Panels(
        render_class_bars(context, lesson, row, round_count, plots),
        f"The gradient for “{format_class_name(lesson, true_class)}” is g = {format_number(g[true_class])}, so raising "
        f"that margin reduces this row's loss, as does lowering the other {run.n_outputs - 1} margins. "
        "The gradients sum to 0.",
        "Each class has its own gradient and Hessian, with y = 1 for the true class c and y = 0 for the others. "
        f"All margins change at once, which could overshoot the minimum. To take smaller steps, XGBoost {h_rule}.",
        [
            rf"g_c = p_c - y_c = {p_latex} - 1 = {to_latex(g[true_class])} \qquad h_c = {h_formula} = {to_latex(h[true_class])}"
        ],
        format_model_note(context, lesson),
        build_derivation_links(context, lesson, round_count * run.n_outputs + true_class, row),
        {"XGBoost releases": lambda: RELEASE_SECTION},
    )


def draw_decision_regions(context: SceneContext) -> Panels:
    n_features = require_classification_dataset(context).X.shape[1]
    if n_features > 2:  # Dropping features would change the indices that constraints refer to.
        reject_options(context, (MONOTONE, INTERACTION, CATEGORIES))
    # A forced split refers to a column of the full dataset, so the two-feature model omits forced splits.
    lesson = (
        context.lesson
        if n_features <= 2
        else context.train_variant(context.get_cached(select_top_two_features, context.train_variant()))
    )
    run, round_count = lesson.run, context.select_round_count(lesson, 2)
    validation_text = (
        f", and {format_number(run.held_out_loss[round_count])} on the validation set" if run.held_out else ""
    )
    mean_label = "mean" if run.weights.train is None else "weighted mean"
    return Panels(
        [
            context.render_figure(
                plot_model(lesson, round_count, *context.compute_figure_size()).figure,
                f"Class probabilities after {format_count(round_count, 'round')}",
            )
        ],
        f"After {format_count(round_count, 'round')}, the {mean_label} log loss is "
        f"{format_number(run.train_loss[round_count])} on the training set{validation_text}.",
        "With one feature, the probability is a step function, and each step is at a threshold of one of the trees."
        if n_features == 1
        else "The color shows the most probable class, and a stronger color means a higher probability. Every decision "
        "boundary is parallel to an axis, because every split tests one feature.",
        note=format_model_note(
            context,
            lesson,
            "This model is trained only on the two features shown." if n_features > 2 else "",
        ),
    )


class StepDerivatives(NamedTuple):
    """Derivatives of the mean loss along one round's step."""

    slope: float
    diagonal_curvature: float  # This uses p(1 − p) alone.
    true_curvature: float  # This includes the cross terms.
    xgboost_curvature: float  # This uses XGBoost's h.


def evaluate_joint_step(lesson: Lesson, round_index: int, rows: NDArray) -> tuple[NDArray, StepDerivatives]:
    """Return the mean loss and its derivatives when all trees of a round are applied together.

    There is one loss for each multiple of T* in `STEP_MULTIPLES`.
    """
    run = lesson.run
    X, y, margins = run.train.X[rows], run.train.y[rows], run.margins[round_index, rows].astype(float)
    steps = np.zeros_like(margins)
    for output, tree in enumerate(run.trees[round_index * run.n_outputs :][: run.n_outputs]):
        for path, leaf_rows in tree.route_rows(X).items():
            steps[leaf_rows, output] = tree[path].weight
    p, (g, h) = run.loss.link(margins), run.loss.gradients(y, margins)
    centered_steps = steps - (p * steps).sum(axis=1, keepdims=True)
    terms = g * steps, p * (1 - p) * steps**2, p * centered_steps**2, h * steps**2
    losses = np.array([run.loss.value(y, margins + multiple * steps).mean() for multiple in STEP_MULTIPLES])
    return losses, StepDerivatives(*(float(term.sum(axis=1).mean()) for term in terms))


def draw_doubled_hessian(context: SceneContext) -> Panels:
    lesson, axes = load_multiclass_lesson(context), context.create_axes()
    rows = canvas.downsample_indices(len(lesson.run.train.y))
    losses, (slope, diagonal_curvature, true_curvature, doubled_curvature) = evaluate_joint_step(
        lesson, select_next_round(context, lesson, 0), rows
    )
    y_scale = losses[0] or 1
    axes.set(xlim=(0, 3), ylim=(-0.5 * y_scale, 1.3 * y_scale))
    canvas.draw_line(axes, STEP_MULTIPLES, losses, palette.FOREGROUND, 3, gid="move-real")
    canvas.draw_annotation(axes, 3, losses[-1], "actual loss")
    for curvature, color, name, y_offset in (
        (diagonal_curvature, palette.ACCENT, "diagonal", -22),
        (doubled_curvature, palette.H, "doubled", 12),
    ):
        parabola = losses[0] + slope * STEP_MULTIPLES + curvature * STEP_MULTIPLES**2 / 2
        canvas.draw_line(axes, STEP_MULTIPLES, parabola, color, linestyle="--", gid=f"move-{name}")
        if curvature > 0:
            vertex = -slope / curvature
            canvas.draw_labeled_point(
                axes,
                vertex,
                losses[0] + slope * vertex / 2,
                f"{name} h: minimum at {format_number(vertex, 3)}",
                color,
                y_offset,
            )
    canvas.set_labels(
        axes, "Mean loss and two approximations", x=f"leaf weights, as a multiple of {symbols.optimal_weight}"
    )
    weight_latex = f"{latex_symbols.weight}_c"
    return Panels(
        [
            context.render_figure(
                axes, "The actual loss and two quadratic approximations along one round's step"
            )
        ],
        f"The actual curvature is {format_number(true_curvature / diagonal_curvature, 3)} times the diagonal estimate, "
        f"so p(1 − p) {'underestimates the curvature' if true_curvature > diagonal_curvature else 'is sufficient in this round'}."
        if diagonal_curvature > 0
        else "This round changes no probability, so there is no step to measure.",
        "The diagonal Hessian, p(1 − p), assumes that only one margin changes. When all margins change together, the "
        "curvature can be up to twice as large. Doubling h gives a cautious step, which may stop before the minimum.",
        [
            rf"\text{{diagonal}} = \sum_c p_c(1 - p_c) {weight_latex}^2 = {to_latex(diagonal_curvature)} \qquad "
            rf"\text{{actual}} = \sum_c p_c {weight_latex}^2 - (\sum_c p_c {weight_latex})^2 = "
            rf"{to_latex(true_curvature)} \qquad \text{{doubled}} = {to_latex(doubled_curvature)}"
        ],
        format_model_note(context, lesson, f"The values are averages over {format_count(len(rows), 'row')}."),
        sections={"XGBoost releases": lambda: RELEASE_SECTION},
    )
