"""Scenes on binary classification: margin, probability, log loss, gradients, leaf values and cover."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from ...analysis import Lesson
from ...analysis.timeline import format_node_address
from ...engine.losses import Logistic
from ...formatting.latex import to_latex
from ...formatting.names import shorten_text
from ...formatting.notation import symbols
from ...formatting.numbers import find_required_digits, format_count, format_exact, format_number
from ...rendering import canvas, formulas, marks, palette, row_formulas
from ...rendering.names import format_class_name, format_condition
from ...scenes import Panels, SceneContext
from .models import (
    build_derivation_links,
    build_page_links,
    format_model_note,
    load_binary_lesson,
    select_next_round,
)
from .step_controls import select_leaf, select_round_count, select_tree

INITIAL_MARGINS = np.array([-3.0, 0.0, 3.0])  # The same leaf value is added to each of these.
MAX_CONDITION_COUNT = 4  # This limits the conditions listed on the path to a leaf.


class LogLossValues(NamedTuple):
    p: NDArray
    L: NDArray
    g: NDArray
    h: NDArray


def evaluate_log_loss(margins: ArrayLike, y: float = 1) -> LogLossValues:
    loss, column = Logistic(), np.asarray(margins, float).reshape(-1, 1)
    labels = np.full(len(column), y)
    g, h = loss.gradients(labels, column)
    return LogLossValues(loss.link(column)[:, 0], loss.value(labels, column), g[:, 0], h[:, 0])


def format_row_formulas(margin: float, y: float) -> tuple[str, str]:
    """Return LaTeX for the loss and for g and h, with enough digits to reproduce the results."""
    p, loss, g, h = (float(values[0]) for values in evaluate_log_loss(margin, y))
    digits = find_required_digits(
        lambda p: np.array([-np.log(p if y else 1 - p), p - y, p * (1 - p)]), [p], [loss, g, h]
    )
    p_latex, complement_prefix = to_latex(p, digits.max()), "" if y else "1 - "
    return (
        rf"L = {{-\ln}}({complement_prefix}p) = {{-\ln}}({complement_prefix}{p_latex}) = {to_latex(loss)}",
        rf"g = p - y = {p_latex} - {to_latex(y)} = {to_latex(g)} \qquad h = p(1 - p) = {p_latex}(1 - {p_latex}) = {to_latex(h)}",
    )


def _create_margin_axes(
    context: SceneContext, margins: NDArray, title: str, limits: tuple[float, float]
) -> tuple[Axes, NDArray]:
    """Return axes and a grid that span `margins`. The range is a multiple of 6, so it rarely changes."""
    axes, half_width = context.create_axes(), 6 * (1 + np.abs(margins).max() // 6)
    axes.set(xlim=(-half_width, half_width), ylim=limits)
    canvas.set_labels(axes, title, x="margin ŷ")
    return axes, np.linspace(-half_width, half_width, 121)


def _draw_latest_value(
    axes: Axes, x: NDArray, y: NDArray, name: str, color: str, y_offset: float = 14
) -> None:
    """Mark the last point of `x` and `y`, which is the row's value after the latest round."""
    marks.draw_cursor(axes, x[-1], y[-1], f"{name} = {format_number(y[-1])}", color, name, y_offset)


def _select_row(context: SceneContext, lesson: Lesson, round_count: int) -> tuple[int, NDArray, int]:
    """Return the selected row's index, its margins up to `round_count`, and its label y."""
    row = context.select_row(lesson)
    return row, lesson.run.margins[: round_count + 1, row, 0], int(lesson.run.train.y[row])


def draw_margin(context: SceneContext) -> Panels:
    lesson = load_binary_lesson(context)
    run, axes = lesson.run, context.create_axes(left=20)
    round_count, rows = select_round_count(context, lesson, 10), canvas.downsample_indices(len(run.train.y))
    margins, y = run.margins[round_count, :, 0], run.train.y[rows]
    heights = y + np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
    axes.set(
        xlim=canvas.compute_limits([run.margins.min(), run.margins.max(), -1, 1]), ylim=(-0.4, 1.6), yticks=[]
    )
    marks.draw_vertical_lines(axes, [0, 1], palette.MUTED, linestyle="--")
    canvas.draw_annotation(axes, 0.5, 1.6, "probabilities: 0 to 1")
    for class_index in (0, 1):
        color = palette.get_class_color(class_index)
        canvas.draw_points(
            axes,
            margins[rows][y == class_index],
            heights[y == class_index],
            color,
            7,
            gid=f"move-class{class_index}",
        )
        canvas.draw_annotation(
            axes,
            axes.get_xlim()[class_index],
            class_index + 0.3,
            f"y = {class_index}: {format_class_name(lesson, class_index)}",
            color,
        )
    canvas.set_labels(axes, x="base score + one leaf value from each tree")
    outside_count = int(((margins < 0) | (margins > 1)).sum())
    return Panels(
        [context.render_figure(axes, f"Each row's sum after {format_count(round_count, 'round')}")],
        Markup(
            "The trees raise the sum for rows with y = 1 and lower it for the others. Of {} sums, {} outside the range "
            "from 0 to 1. The sum can be any real number, so it is not a probability. It is the raw score, or "
            "<b>margin</b>, ŷ."
        ).format(f"{len(margins):,}", format_count(outside_count, "lies", "lie")),
        Markup(
            "Each dot is a row of “{}”, placed at the sum of its leaf values and the base score. "
            "In <b>binary classification</b>, the target is one of two classes, which we "
            "encode as y: 1 for “{}” and 0 for “{}”."
        ).format(
            shorten_text(lesson.dataset.title, 48), format_class_name(lesson, 1), format_class_name(lesson, 0)
        ),
        note=format_model_note(
            context, lesson, f"The plot shows {len(rows)} rows." if len(rows) < len(margins) else ""
        ),
    )


def draw_sigmoid(context: SceneContext) -> Panels:
    lesson = load_binary_lesson(context)
    row, row_margins, _ = _select_row(context, lesson, select_round_count(context, lesson, 2))
    name, p = format_class_name(lesson, 1), evaluate_log_loss(row_margins).p
    axes, grid = _create_margin_axes(
        context, lesson.run.margins[:, row], f"Probability p of “{name}”", (0, 1.1)
    )
    canvas.draw_line(axes, grid, evaluate_log_loss(grid).p, palette.FOREGROUND)
    canvas.draw_line(
        axes,
        [row_margins[-1], row_margins[-1], grid[0]],
        [0, p[-1], p[-1]],
        palette.ACCENT,
        1,
        gid="move-guide",
    )
    _draw_latest_value(axes, row_margins, p, "p", palette.ACCENT)
    return Panels(
        [context.render_figure(axes, "One row on an S-shaped curve from margin to probability")],
        Markup(
            "This row's margin of {} becomes a probability of {} for “{}”. The S-shaped curve is the <b>sigmoid</b> "
            "function. Its inverse, ŷ = ln(p/(1\u00a0−\u00a0p)), is called the <b>logit</b>, or log-odds."
        ).format(format_number(row_margins[-1]), format_number(p[-1]), name),
        "The curve maps any margin to a probability between 0 and 1. A margin of 0 gives p = ½. "
        "The dot is one row. Press Play to follow that row during training.",
        [row_formulas.build_link_formula(lesson.run, row_margins[-1:])],
        format_model_note(context, lesson),
    )


def draw_log_loss(context: SceneContext) -> Panels:
    lesson, axes = load_binary_lesson(context), context.create_axes()
    _, row_margins, y = _select_row(context, lesson, select_round_count(context, lesson, 2))
    row_values, curve = (
        evaluate_log_loss(row_margins, y),
        evaluate_log_loss(np.linspace(-1, 1, 121) * max(7, np.abs(row_margins).max()), y),
    )
    axes.set(xlim=(-0.02, 1.02), ylim=(0, max(4, 1.15 * row_values.L.max())))
    canvas.draw_line(axes, curve.p, curve.L, palette.FOREGROUND)
    _draw_latest_value(axes, row_values.p, row_values.L, "L", palette.ACCENT)
    canvas.set_labels(
        axes,
        f"Loss {symbols.loss} for a row with y = {y}",
        x=f"probability p of “{format_class_name(lesson, 1)}”",
    )
    return Panels(
        [context.render_figure(axes, "The loss of one row against its predicted probability")],
        Markup(
            "This row's true class, “{}”, has a probability of {} = {}, so the loss is {}. This loss function is "
            "the <b>log loss</b>, or cross-entropy. It replaces squared error in classification."
        ).format(
            format_class_name(lesson, y),
            "p" if y else "1 − p",
            format_number(row_values.p[-1] if y else 1 - row_values.p[-1]),
            format_number(row_values.L[-1]),
        ),
        "The loss is the negative logarithm of the probability of the true class. It is near 0 for a confident, correct "
        "prediction, and grows without limit for a confident, wrong one.",
        [format_row_formulas(float(row_margins[-1]), y)[0]],
        format_model_note(context, lesson),
    )


def draw_gradients(context: SceneContext) -> Panels:
    lesson = load_binary_lesson(context)
    round_count = select_next_round(context, lesson, 2)
    row, row_margins, y = _select_row(context, lesson, round_count)
    limits = (-1.05, 0.45) if y else (-0.05, 1.15)
    axes, grid = _create_margin_axes(context, lesson.run.margins[:, row], "Gradient g and Hessian h", limits)
    curve, row_values = evaluate_log_loss(grid, y), evaluate_log_loss(row_margins, y)
    canvas.draw_zero_line(axes)
    canvas.draw_line(axes, grid, curve.g, palette.G)
    canvas.draw_line(axes, grid, curve.h, palette.H, linestyle="--")
    _draw_latest_value(axes, row_margins, row_values.g, "g", palette.G)
    _draw_latest_value(axes, row_margins, row_values.h, "h", palette.H, 14 if y else -24)
    return Panels(
        [context.render_figure(axes, "One row's gradient and Hessian against its margin")],
        f"This row has y = {y}, so tree {round_count + 1} can reduce the row's loss by "
        f"{'raising' if y else 'lowering'} its margin of {format_number(row_margins[-1])}. "
        f"The row's Hessian is {format_number(row_values.h[-1])}, and the maximum possible is ¼.",
        "A tree uses the loss only through g and h. As with squared error, the gradient is the prediction, here p, minus "
        "the target. The Hessian is no longer constant: it is largest at p = ½, where the model is least certain.",
        [format_row_formulas(float(row_margins[-1]), y)[1]],
        format_model_note(context, lesson),
        build_derivation_links(context, lesson, round_count, row),
    )


def _describe_leaf_path(lesson: Lesson, tree: int, path: str) -> str:
    """Describe the leaf at `path` by the split conditions that lead to it."""
    if not path:
        return "This tree is a single leaf."
    answers = [
        f"“{format_condition(lesson, tree, path[:depth], lesson.run.node(tree, path[:depth]).split)}” "
        + ("(yes)" if path[depth] == "L" else "(no)")
        for depth in range(len(path))[-MAX_CONDITION_COUNT:]
    ]
    return f"The path to this leaf {'ends with' if len(answers) < len(path) else 'is'} {', '.join(answers)}."


def draw_leaf_step(context: SceneContext) -> Panels:
    lesson = load_binary_lesson(context)
    run, tree = lesson.run, select_tree(context, lesson)
    leaves = sorted(run.trees[tree].leaves, key=lambda leaf: -abs(leaf.value))
    labels = {
        leaf_node.path: f"adds {format_number(leaf_node.value)} to {format_count(leaf_node.n_rows, 'row')}"
        for leaf_node in leaves
    }
    node = run.node(tree, select_leaf(context, lesson, tree, labels))
    final_margins = INITIAL_MARGINS + node.value
    initial_p, final_p = evaluate_log_loss(INITIAL_MARGINS).p, evaluate_log_loss(final_margins).p
    axes, grid = _create_margin_axes(context, final_margins, "Probability p", (0, 1.1))
    canvas.draw_line(axes, grid, evaluate_log_loss(grid).p, palette.MUTED)
    # Each step is drawn horizontally, and then vertically to the curve.
    corners = np.tile(final_margins, 2), np.tile(initial_p, 2)
    canvas.draw_segments(
        axes,
        corners,
        ([*INITIAL_MARGINS, *final_margins], [*initial_p, *final_p]),
        palette.ACCENT,
        3,
        gid="move-steps",
    )
    canvas.draw_points(axes, INITIAL_MARGINS, initial_p, palette.FOREGROUND, 8)
    canvas.draw_points(axes, final_margins, final_p, palette.ACCENT, 12)
    for margin, p_before, p_after in zip(final_margins, initial_p, final_p, strict=True):
        canvas.draw_annotation(
            axes,
            margin,
            max(p_before, p_after),
            f"{format_number(p_before, 3)} → {format_number(p_after, 3)}",
            palette.ACCENT,
            14,
        )
    changes = "{}, {} and {}".format(*(format_number(change, 3) for change in final_p - initial_p))
    odds_factor = rf"e^{{{to_latex(node.value)}}}" + (
        f" = {to_latex(np.exp(float(node.value)))}" if node.value < 80 else ""
    )
    return Panels(
        [
            context.render_figure(
                axes, f"A leaf value of {format_number(node.value)} added to three different margins"
            )
        ],
        f"The leaf value of {format_number(node.value)} changes the three probabilities by {changes}. "
        "The margin is the log-odds, so the leaf multiplies the odds p/(1 − p) by the same factor in all three cases.",
        "A leaf value is added to the margin, not to the probability. The figure adds the selected leaf's value to three "
        f"margins. {_describe_leaf_path(lesson, tree, node.path)}",
        [
            formulas.build_weight_formula(node, run.params),
            rf"{formulas.build_value_formula(node, run.params).latex} \qquad \text{{odds factor}} = {odds_factor}",
        ],
        format_model_note(context, lesson),
        build_page_links(
            context, "See this leaf in the player", "train", lesson, step=format_node_address(tree, node.path)
        ),
    )


def draw_cover(context: SceneContext) -> Panels:
    lesson, axes = load_binary_lesson(context), context.create_axes()
    run, tree = lesson.run, select_next_round(context, lesson, 7)
    root, min_child_weight = run.node(tree, ""), run.params.min_child_weight
    h, mean_h = np.sort(run.gradients(tree)[1][run.drawn_rows(tree)])[::-1], root.H / root.n_rows
    edges = np.linspace(0, len(h), min(len(h), 400) + 1).astype(int)
    marks.draw_histogram(axes, edges, h[edges[:-1]], color=palette.H, alpha=0.45, gid="move-area")
    axes.set(xlim=(0, len(h)), ylim=(0, 0.29))
    canvas.draw_line(axes, [0, len(h)], [0.25, 0.25], palette.MUTED, linestyle="--")
    canvas.draw_annotation(axes, len(h), 0.25, f"if every p were ½: H = {format_number(len(h) / 4)}")
    canvas.draw_annotation(axes, len(h) / 3, 0, f"area: H = {format_number(root.H)}")
    canvas.set_labels(axes, "Hessian h of each row", x="rows, from least to most confident")
    canvas.use_integer_ticks(axes)
    requirement_text = (
        " The hyperparameter min_child_weight requires each child of a split to have a cover of at least "
        f"{format_exact(min_child_weight)}. At the mean Hessian of {format_number(mean_h)}, a child needs "
        f"{format_count(int(np.ceil(min_child_weight / mean_h)), 'row')}."
    )
    return Panels(
        [context.render_figure(axes, f"The Hessian of each row in round {tree + 1}")],
        Markup(
            "The shaded area is the sum of the Hessians, H = {}, which XGBoost calls the <b>cover</b>.{}"
        ).format(format_number(root.H), requirement_text if min_child_weight else ""),
        "A row with p = ½ has h = ¼, whereas a row with p = 0.99 has h ≈ 0.01, whether or not the prediction is correct. "
        "As H decreases, λ shrinks the leaf weights more strongly.",
        [
            rf"H = \sum_i p_i(1 - p_i) = \text{{rows}} \times \text{{mean Hessian}} = "
            rf"{to_latex(root.n_rows)} \times {to_latex(mean_h, 5)} = {to_latex(root.H)}"
        ],
        format_model_note(context, lesson),
    )
